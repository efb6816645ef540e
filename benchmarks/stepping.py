"""The cost of a step with its printing, and of building a stepper, a trace or a worksheet."""

import time
from functools import partial

import numpy as np
from harness import (
    format_duration,
    format_ratio,
    format_time_with_limit,
    measure_median_time,
    measure_peak_memory,
    print_row,
    print_table_header,
    time_interleaved,
)

from micrograd_cz import (
    MatrixMLP,
    Stepper,
    Value,
    backprop,
    explain_gradient,
    format_graph,
    perturb_input,
    recompute,
)

STEP_TIME_LIMIT = 1e-3
MAX_TIMED_STEPS = 300


def build_graph(node_count):
    x = y = Value(0.5, label="x")
    for _ in range(node_count // 3):
        y = (y * x + x).tanh()
    return y


def build_problem(sizes, sample_count):
    rng = np.random.default_rng(0)
    net = MatrixMLP(sizes[0], sizes[1:], activation="sigmoid", output="sigmoid", seed=0)
    return net, rng.normal(size=(sample_count, sizes[0])), rng.random((sample_count, sizes[-1]))


def measure_step_time(cursor, indices):
    """Return the mean time to build and print the steps at `indices`."""
    start = time.perf_counter()
    for index in indices:
        str(cursor[index])
    return (time.perf_counter() - start) / len(indices)


def format_first_step(root):
    return str(Stepper(root).step())


def print_explanation_table():
    functions = {
        "explain_gradient": lambda root: str(explain_gradient(root, "x")),
        "perturb_input": lambda root: str(perturb_input(root, "x")),
        "recompute": lambda root: recompute(root, {"x": 1}),
        "format_graph": format_graph,
    }
    print_table_header("Explanations", "nodes", *functions)
    for node_count in (30, 10_000, 100_000):
        root = build_graph(node_count)
        times = [measure_median_time(partial(function, root), 3) for function in functions.values()]
        print_row(f"{node_count:,}", *map(format_duration, times))


def print_stepper_table():
    columns = (
        "reverse step",
        "forward-mode step",
        "node table",
        "construction and first step, in backward passes",
    )
    print_table_header("`Stepper`", "nodes", *columns)
    for node_count in (1_000, 30_000, 300_000):
        root = build_graph(node_count)
        times = time_interleaved(
            {"stepper": partial(format_first_step, root), "pass": root.backward}, 3
        )
        steppers = Stepper(root), Stepper(root, mode="forward", wrt="x")
        step_times = [measure_step_time(stepper, range(MAX_TIMED_STEPS)) for stepper in steppers]
        print_row(
            f"{node_count:,}",
            *(format_time_with_limit(seconds, STEP_TIME_LIMIT) for seconds in step_times),
            format_duration(measure_median_time(steppers[0].to_text)),
            format_ratio(times["stepper"] / times["pass"]),
        )


def print_trace_step_table():
    print_table_header("A step of a trace", "network", "form", "steps", "mean step", "first step")
    cases = [(sizes, "neuron") for sizes in ((2, 2, 1), (20, 50, 10), (784, 128, 10))]
    cases += [(sizes, "matrix") for sizes in ((2, 2, 1), (3, 4, 2), (784, 128, 10))]
    for sizes, form in cases:
        trace = backprop(*build_problem(sizes, 1), learning_rate=0.1, form=form)
        indices = range(0, len(trace), max(len(trace) // MAX_TIMED_STEPS, 1))
        measure_step_time(trace, indices)  # warms up the caches
        times = measure_step_time(trace, indices), measure_step_time(trace, [0] * 20)
        cells = [format_time_with_limit(seconds, STEP_TIME_LIMIT) for seconds in times]
        print_row(trace.graph.name, form, f"{len(trace):,}", *cells)


def print_scaling_table():
    columns = "samples", "updates", "time", "time per derivative", "bytes per derivative"
    print_table_header("Building a trace", "network", *columns)
    for sizes, sample_count, update_count in [
        ((20, 30, 10), 2, 2),
        ((200, 45, 10), 2, 2),
        ((20, 30, 10), 20, 2),
        ((20, 30, 10), 2, 20),
        ((200, 45, 10), 4, 10),
    ]:
        problem = build_problem(sizes, sample_count)

        def build_trace(problem=problem, update_count=update_count):
            return len(backprop(*problem, learning_rate=0.1, momentum=0.5, iterations=update_count))

        derivative_count = problem[0].graph.weight_count * sample_count * update_count
        seconds = measure_median_time(build_trace, 1)
        is_small = derivative_count < 100_000  # tracemalloc is slow
        memory = f"{measure_peak_memory(build_trace) / derivative_count:.0f}" if is_small else ""
        times = map(format_duration, (seconds, seconds / derivative_count))
        print_row(problem[0].graph.name, sample_count, update_count, *times, memory)


def print_worksheet_table():
    formats = "text", "markdown", "latex", "html"
    print_table_header("Worksheets", "network", "equations", *formats)
    for sizes in ((2, 2, 1), (8, 16, 4)):
        trace = backprop(*build_problem(sizes, 1), learning_rate=0.1)
        times = [measure_median_time(partial(trace.worksheet, format), 3) for format in formats]
        print_row(trace.graph.name, len(trace), *map(format_duration, times))


def main():
    print_stepper_table()
    print_explanation_table()
    print_trace_step_table()
    print_scaling_table()
    print_worksheet_table()


if __name__ == "__main__":
    main()
