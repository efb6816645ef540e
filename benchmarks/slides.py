"""Decks and the player. The player's step time needs Chromium on PATH."""

import contextlib
import shutil
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

from harness import (
    format_duration,
    format_time_with_limit,
    measure_median_time,
    print_row,
    print_table_header,
)
from playwright.sync_api import sync_playwright

from micrograd_cz import MLP, backprop, datasets, record_training, save_steps

MAX_PDF_SECONDS, MAX_DECK_SECONDS, MAX_STEP_SECONDS, MAX_RUN_SECONDS = 1, 3, 0.05, 5
# A task that is queued from an animation frame runs after that frame has been painted.
MEASURE_STEP_TIMES = """async () => {
    const waitForPaint = () => new Promise(done => requestAnimationFrame(() => setTimeout(done)));
    const times = [];
    for (let index = 0; index < document.getElementById("slider").max; index++) {
        await waitForPaint();
        const start = performance.now();
        document.getElementById("next").click();
        await waitForPaint();
        times.push((performance.now() - start) / 1000);
    }
    return times;
}"""


def build_trace(input_count, layer_sizes, sample_count):
    net = MLP(input_count, layer_sizes, activation="sigmoid", output="softmax", seed=0)
    X = [[(row + 1) / (column + 2) for column in range(input_count)] for row in range(sample_count)]
    return backprop(net, X, [row % 2 for row in range(sample_count)], learning_rate=0.5)


def print_deck_times():
    trace = build_trace(3, [4, 2], 4)
    print_table_header("Decks of a 3-4-2 network", "output", "slides", "time")
    for path in ("frames/", "deck.pdf", "deck.tex", "deck.pptx", "deck.gif", "deck.html"):
        seconds = measure_median_time(partial(save_steps, trace, path, steps=range(30)), 3)
        limit = MAX_PDF_SECONDS if path == "deck.pdf" else MAX_DECK_SECONDS
        print_row(f"`{path}`", 30, format_time_with_limit(seconds, limit))
    for path in ("deck.pdf", "deck.html"):
        seconds = measure_median_time(partial(save_steps, trace, path, steps=range(300)), 1)
        print_row(f"`{path}`", 300, format_duration(seconds))


def record_run():
    net = MLP(2, [8, 8, 1], activation="tanh", output="sigmoid", seed=0)
    return record_training(net, *datasets.make_circles(), epochs=200, frame_count=60)


def print_player_figures(page):
    columns = ("content", "frames", "time to write", "file size", "median step", "slowest step")
    print_table_header("The player", *columns)
    cases = {  # how to build it, and the limits in seconds and in kilobytes
        "3-4-2, two samples": (partial(build_trace, 3, [4, 2], 2), None, 1000),
        "6-10-8-3, one sample": (partial(build_trace, 6, [10, 8, 3], 1), None, None),
        "training 2-8-8-1": (record_run, MAX_RUN_SECONDS, 4000),
    }
    for index, (name, (build, max_seconds, max_kilobytes)) in enumerate(cases.items()):
        path, start = Path(f"player-{index}.html").absolute(), time.perf_counter()
        save_steps(build(), path)
        seconds, kilobytes = time.perf_counter() - start, path.stat().st_size / 1000
        page.goto(path.as_uri())
        times = page.evaluate(MEASURE_STEP_TIMES)
        size = f"{kilobytes:.0f} kB"
        if max_kilobytes is not None:
            size += f" (< {max_kilobytes} kB{'' if kilobytes < max_kilobytes else ', missed'})"
        print_row(
            name,
            len(times) + 1,
            format_time_with_limit(seconds, max_seconds)
            if max_seconds
            else format_duration(seconds),
            size,
            format_duration(statistics.median(times)),
            format_time_with_limit(max(times), MAX_STEP_SECONDS),
        )


def main():
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        print_deck_times()
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            print_player_figures(browser.new_page(viewport={"width": 1920, "height": 1080}))


if __name__ == "__main__":
    main()
