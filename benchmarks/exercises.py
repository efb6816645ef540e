"""The time to generate exam variants, and to save them."""

import tempfile
from functools import partial
from pathlib import Path

from harness import (
    format_duration,
    format_time_with_limit,
    measure_median_time,
    print_row,
    print_table_header,
)

from micrograd_cz import DAGNetwork, generate_exercises

RELU = {"activation": "relu", "output": "identity"}
SKIP_EDGES = [(3, 0), (3, 1), (3, 2), (4, 0), (4, 3), (5, 0), (5, 1), (5, 3), (5, 4)]
CASES = {
    "2-2-1, sigmoids": ("2-2-1", {}),
    "2-3-3-2, sigmoids, one update": ("2-3-3-2", {"learning_rate": 0.5}),
    "4-6-6-2, ReLU": ("4-6-6-2", RELU),
    "skip connections": (DAGNetwork(dict.fromkeys(SKIP_EDGES, 0)), {}),
    "2-2-1, sigmoids, three samples": ("2-2-1", {"sample_count": 3}),
    "2-2-1, ReLU, two updates with momentum": (
        "2-2-1",
        {"iterations": 2, "learning_rate": 0.25, "momentum": 0.5, **RELU},
    ),
    "2-3-3, tanh and softmax": ("2-3-3", {"activation": "tanh", "output": "softmax"}),
}


def report_generation():
    print_table_header("Generating 30 variants", "network", "time", "exact variants")
    for name, (architecture, options) in CASES.items():
        generate = partial(generate_exercises, architecture, 30, **options)
        exact_count = sum(exercise.is_exact for exercise in generate())
        print_row(name, format_time_with_limit(measure_median_time(generate, 1), 3), exact_count)


def report_scaling():
    print_table_header("Variants of 2-2-1", "count", "generate", ".tex", ".html", ".xml")
    with tempfile.TemporaryDirectory() as directory:
        for count in (3, 30):
            generate = partial(generate_exercises, "2-2-1", count)
            paths = [Path(directory, f"exam{suffix}") for suffix in (".tex", ".html", ".xml")]
            jobs = [generate, *(partial(generate().save, path) for path in paths)]
            print_row(count, *(format_duration(measure_median_time(job, 1)) for job in jobs))


if __name__ == "__main__":
    report_generation()
    report_scaling()
