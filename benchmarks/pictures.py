"""The time of one picture, with the choice of level, and the text size that it reaches."""

import contextlib
import statistics
import sys
import tempfile
from pathlib import Path

from harness import (
    format_duration,
    format_time_with_limit,
    measure_median_time,
    print_row,
    print_table_header,
)

from micrograd_cz import MLP, MatrixMLP, Stepper, Value, backprop, draw, total
from micrograd_cz.drawing.views import build_figure
from micrograd_cz.engine import toposort

sys.path.append(str(Path(__file__).parent.parent))
from tests.drawing import samples

SEEDS = range(1000, 1200)  # the tests use others


def build_large_graph(node_count):
    """Return the loss of one neuron over a batch, with about `node_count` nodes."""
    w, b = Value(0.5, label="w"), Value(0.1, label="b")
    return total(((w * Value(i % 7) + b).tanh()) ** 2 for i in range(node_count // 5))


def print_times():
    graphs = [samples.build_random_graph(seed) for seed in SEEDS[:40]]
    graph = max(graphs, key=lambda root: len(toposort(root)))
    net = MLP(3, [4, 2], output="softmax", seed=0)
    wide_net = MatrixMLP(784, [128, 10], seed=0)
    matrix_trace = backprop(wide_net, [0.5] * 784, [0] * 10, learning_rate=0.01, form="matrix")
    large_graphs = build_large_graph(10_000), build_large_graph(100_000)
    for root in (graph, *large_graphs):
        root.backward()
    cases = [
        ("a graph of 35 nodes", graph, None, 0.3),
        ("a step of that graph", Stepper(graph), 20, 0.3),
        ("a step of a 3-4-2 network", backprop(net, [1, -2, 0.5], 1, learning_rate=0.5), 17, 0.3),
        ("a 784-128-10 network", wide_net, None, 2),
        ("a step of it in matrix form", matrix_trace, 1, 2),
        ("the summary of 10,000 nodes", large_graphs[0], None, 2),
        ("the summary of 100,000 nodes", large_graphs[1], None, 2),
    ]
    print_table_header("One picture", "picture", "layout only", "SVG file", "PNG file")
    for name, drawable, step, limit in cases:
        times = [
            measure_median_time(lambda: draw(drawable, path, step=step), 3)  # noqa: B023
            for path in (None, "picture.svg", "picture.png")
        ]
        print_row(
            name, format_duration(times[0]), *(format_time_with_limit(t, limit) for t in times[1:])
        )


def print_legibility():
    def build_graph(seed):
        root = samples.build_random_graph(seed)
        root.backward()
        return root

    cases = [
        ("graphs of up to 35 nodes", build_graph, False),
        ("their steps", lambda seed: Stepper(samples.build_random_graph(seed)), True),
        (
            "steps of densely connected graphs",
            lambda seed: Stepper(samples.build_dense_graph(seed)),
            True,
        ),
        ("steps of networks of up to 12 neurons", samples.build_random_trace, True),
    ]
    title = f"Text on a 1920×1080 slide, {len(SEEDS)} random inputs each"
    print_table_header(
        title, "pictures", "24 px, no summary (≥ 95%)", "median", "smallest (≥ 20 px)"
    )
    for name, build, is_stepped in cases:
        figures = (build_figure(build(seed), {}, is_stepped=is_stepped) for seed in SEEDS)
        results = [(figure.text_pixels, figure.view.detail) for figure in figures]
        share = statistics.fmean(size >= 24 and detail != "summary" for size, detail in results)
        sizes = [size for size, _ in results]
        print_row(
            name, f"{share:.1%}", f"{statistics.median(sizes):.0f} px", f"{min(sizes):.1f} px"
        )


def main():
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        print_times()
    print_legibility()


if __name__ == "__main__":
    main()
