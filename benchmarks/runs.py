"""Recording a training run, and writing its frames in each format."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import (
    format_duration,
    format_time_with_limit,
    measure_median_time,
    print_row,
    print_table_header,
)

from micrograd_cz import MLP, datasets, record_training, save_steps, train

X, D = datasets.make_spirals()


def run_training(function):
    net = MLP(2, [8, 8, 1], activation="tanh", output="sigmoid", seed=0)
    return function(net, X, D, 0.03, 500, optimizer="adam")


def write_run(path):
    save_steps(run_training(record_training), path)


def main():
    print_table_header("60 frames of 2-8-8-1, with 500 epochs of training", "job", "time", "size")
    for function in (train, record_training):
        seconds = measure_median_time(partial(run_training, function), 3)
        print_row(f"`{function.__name__}`", format_duration(seconds), "")
    with TemporaryDirectory() as directory:
        for suffix in (".html", ".pdf", ".gif"):
            path = Path(directory, "run" + suffix)
            seconds = measure_median_time(partial(write_run, path), 1)
            is_player = suffix == ".html"
            time = format_time_with_limit(seconds, 5) if is_player else format_duration(seconds)
            print_row(suffix, time, f"{path.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
