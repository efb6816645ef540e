"""The same programs on `Value` and on its peers, with plain floats and the collector enabled."""

import gc
import math
import random
import statistics
import sys
from functools import partial
from itertools import pairwise

import micrograd.engine
import micrograd.nn
from harness import (
    format_duration,
    format_ratio,
    load_example,
    make_python_job,
    measure_peak_memory,
    print_row,
    print_table_header,
    time_interleaved,
)
from minimal_value import MinimalValue

import micrograd_cz

sys.setrecursionlimit(100_000)  # micrograd sorts its graph by recursion


def run_chain(Value, length=1000, repeats=10):
    for _ in range(repeats):
        x = y = Value(0.5)
        for _ in range(length // 2):
            y = y * 0.999 + x
        y.backward()
    return x.grad


def run_rosenbrock(Value, n=100, repeats=10):
    for _ in range(repeats):
        xs = [Value(0.01 * i) for i in range(n)]
        y = sum(100 * (b - a**2) ** 2 + (1 - a) ** 2 for a, b in pairwise(xs))
        y.backward()
    return xs[1].grad


def run_tiny_graphs(Value, repeats=3000):
    for _ in range(repeats):
        w, x, b = Value(0.5), Value(2.0), Value(-0.5)
        y = (w * x + b).relu()
        (y * y).backward()
    return w.grad


def run_closures(Value, length=1000, repeats=10):
    def scale(x):
        out = Value(0.999 * x.data, (x,), "scale")

        def propagate_gradient():
            x.grad += 0.999 * out.grad

        out._backward = propagate_gradient
        return out

    for _ in range(repeats):
        y = Value(0.5)
        for _ in range(length):
            y = scale(y)
        y.backward()


def make_moons_step(library):
    """One step as micrograd's demo writes it, with `sum` and not our `total`."""
    X, d = (array.tolist() for array in load_example("moons").make_moons())
    random.seed(1337)
    net = library.nn.MLP(2, [16, 16, 1])

    def step():
        scores = [net([*map(library.engine.Value, x)]) for x in X]
        errors = [(1 + -target * y).relu() for target, y in zip(d, scores)]
        loss = sum(errors) * (1.0 / len(X)) + 1e-4 * sum(w * w for w in net.parameters())
        net.zero_grad()
        loss.backward()
        for w in net.parameters():
            w.data -= 0.01 * w.grad

    return step


def make_layers_step(Value, width, sample_count=4):
    """Return a forward and backward pass over three layers written with `sum(w * x ...)`."""
    rng = random.Random(0)
    layers = [
        [[Value(rng.gauss(0, width**-0.5)) for _ in range(width)] for _ in range(width)]
        for _ in range(3)
    ]
    samples = [[rng.gauss(0, 1) for _ in range(width)] for _ in range(sample_count)]

    def step():
        for sample in samples:
            xs = [Value(x) for x in sample]
            for layer in layers:
                xs = [sum(w * x for w, x in zip(row, xs)).relu() for row in layer]
            sum(x * x for x in xs).backward()
        return sum(w.grad for row in layers[0] for w in row)

    return step


def measure_bytes_per_node(Value, count=20_000):
    def build():
        x = y = Value(0.5)
        for _ in range(count):
            y = y * x + x

    return measure_peak_memory(build) / (2 * count)


def main():
    print_table_header("Scalars", "program", "micrograd_cz", "micrograd", "ratio")
    classes = micrograd_cz.Value, micrograd.engine.Value
    ratios = []

    def compare(name, jobs, target=None, repeats=20):
        def repeat_and_collect(job):
            """micrograd's graphs wait for the collector, so freeing them is timed for both."""
            for _ in range(repeats):
                job()
            gc.collect()

        runs = {job: partial(repeat_and_collect, job) for job in jobs}
        candidate_time, baseline_time = (
            t / repeats for t in time_interleaved(runs, 5, freeze=False).values()
        )
        print_row(
            name,
            format_duration(candidate_time),
            format_duration(baseline_time),
            format_ratio(baseline_time / candidate_time, target),
        )
        return baseline_time / candidate_time

    programs = {
        "10 chains of 1,000 operations": run_chain,
        "10 Rosenbrock functions of 100 variables": run_rosenbrock,
        "3,000 graphs of 4 operations": run_tiny_graphs,
    }
    for name, program in programs.items():
        assert math.isclose(*map(program, classes))
        ratios.append(compare(name, [partial(program, c) for c in classes], 2))
    print_row(
        "geometric mean of those three",
        "",
        "",
        format_ratio(statistics.geometric_mean(ratios), 2.5),
    )
    compare("10 chains of 1,000 closures", [partial(run_closures, c) for c in classes], 0.7)
    compare("one chain of 20,000", [partial(run_chain, c, 20_000, 1) for c in classes])
    compare(
        "a step of the two-moons demo",
        map(make_moons_step, (micrograd_cz, micrograd)),
        22,
        repeats=10,
    )
    candidate_bytes, baseline_bytes = map(measure_bytes_per_node, classes)
    print_row(
        "memory for a node",
        f"{candidate_bytes:.0f} B",
        f"{baseline_bytes:.0f} B",
        format_ratio(baseline_bytes / candidate_bytes),
    )

    print_table_header("Layers", "width", "micrograd_cz", "microgpt style", "ratio")
    for width in (8, 16, 32, 64):
        steps = [make_layers_step(cls, width) for cls in (micrograd_cz.Value, MinimalValue)]
        assert math.isclose(*(step() for step in steps))
        compare(width, steps, repeats=max(2, 4096 // width**2))

    print_table_header("Starting Python and importing", "statement", "time")
    statements = ["pass", "import micrograd_cz", "from micrograd_cz import MLP", "import numpy"]
    for statement, t in time_interleaved(
        {s: make_python_job("-c", s) for s in statements}, 11
    ).items():
        print_row(f"`{statement}`", format_duration(t))


if __name__ == "__main__":
    main()
