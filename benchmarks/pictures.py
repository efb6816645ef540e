"""The time of one picture, with the choice of level, and the text size that it reaches."""

import contextlib
import random
import statistics
import sys
import tempfile
import time
from itertools import count, islice
from pathlib import Path

import graphviz
from harness import (
    format_duration,
    format_ratio,
    format_time_with_limit,
    measure_median_time,
    print_row,
    print_table_header,
    time_interleaved,
)

from micrograd_cz import MLP, MatrixMLP, Stepper, Value, backprop, draw, total, viz
from micrograd_cz.drawing.views import build_figure
from micrograd_cz.engine import toposort

sys.path.append(str(Path(__file__).parent.parent))
from tests.drawing import samples

SEEDS = range(1000, 1100)  # the tests use others


def build_large_graph(node_count):
    """Return the loss of one neuron over a batch, with about `node_count` nodes."""
    w, b = Value(0.5, label="w"), Value(0.1, label="b")
    return total(((w * Value(i % 7) + b).tanh()) ** 2 for i in range(node_count // 5))


def build_dense_graph(node_count, input_count):
    """Return a graph in which each node sums the previous one and random earlier ones."""
    rng = random.Random(0)
    nodes = [Value(rng.random()) for _ in range(20)]
    while len(nodes) < node_count:
        nodes.append(total([nodes[-1], *rng.sample(nodes, input_count - 1)]))
    return samples.run_backward(nodes[-1])


def draw_like_micrograd(root):
    """Return the PNG of micrograd's notebook: a record for each node, rendered by `dot`."""
    nodes, edges = viz.trace(root)
    dot = graphviz.Digraph(format="png", graph_attr={"rankdir": "LR"})
    for node in nodes:
        label = f"{{ data {node.data:.4f} | grad {node.grad:.4f} }}"
        dot.node(str(id(node)), label, shape="record")
        if node._op:
            dot.node(f"{id(node)}op", node._op)
            dot.edge(f"{id(node)}op", str(id(node)))
    for source, target in edges:
        dot.edge(str(id(source)), f"{id(target)}op")
    return dot.pipe()


def print_comparison():
    """Each call draws another graph, so that Typst's cache does not help."""
    roots = (samples.build_random_graph(seed, 22) for seed in count())
    roots = [*islice((samples.run_backward(r) for r in roots if len(toposort(r)) == 20), 32)]
    theirs, ours, displayed = iter(roots), iter(roots), iter(roots[16:])
    jobs = {
        "micrograd": lambda: draw_like_micrograd(next(theirs)),
        "png": lambda: draw(next(ours)).pipe("png"),
        "jupyter": lambda: draw(next(displayed))._repr_mimebundle_(),
    }
    times = time_interleaved(jobs, rounds=15)
    print_table_header("A graph of 20 nodes", "micrograd's PNG", "our PNG", "ratio", "in Jupyter")
    print_row(
        format_duration(times["micrograd"]),
        format_duration(times["png"]),
        format_ratio(times["micrograd"] / times["png"], 1.5),
        format_time_with_limit(times["jupyter"], 0.08),
    )


def print_limit_times():
    print_table_header("An SVG at the node limit", "graph", "circuit", "full")
    chain = samples.run_backward(samples.build_operation_chain(999))
    for name, root in {"a chain": chain, "4,900 edges": build_dense_graph(1000, 5)}.items():
        cells = []
        for detail in ("circuit", "full"):
            start = time.perf_counter()
            draw(root, detail=detail).pipe("svg")
            cells.append(format_time_with_limit(time.perf_counter() - start, 10))
        print_row(name, *cells)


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
    def build_graph(max_node_count):
        return lambda seed: samples.run_backward(samples.build_random_graph(seed, max_node_count))

    cases = [
        ("formulas of up to 20 nodes", build_graph(20), False, 28),
        ("formulas of up to 35 nodes", build_graph(35), False, 24),
        ("their steps", lambda seed: Stepper(samples.build_random_graph(seed)), True, 24),
        ("steps of dense graphs", lambda seed: Stepper(samples.build_dense_graph(seed)), True, 20),
        ("steps of networks of up to 12 neurons", samples.build_random_trace, True, 24),
    ]
    title = f"Text on a 1920×1080 slide, {len(SEEDS)} random inputs each"
    print_table_header(title, "pictures", "target", "reach it, no summary", "median", "smallest")
    for name, build, is_stepped, target in cases:
        figures = (build_figure(build(seed), {}, is_stepped=is_stepped) for seed in SEEDS)
        results = [(figure.text_pixels, figure.view.detail) for figure in figures]
        fraction = statistics.fmean(
            size >= target and level != "summary" for size, level in results
        )
        sizes = [size for size, _ in results]
        median, smallest = statistics.median(sizes), min(sizes)
        print_row(name, f"{target} px", f"{fraction:.0%}", f"{median:.0f} px", f"{smallest:.1f} px")


def main():
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        print_comparison()
        print_times()
        print_limit_times()
    print_legibility()


if __name__ == "__main__":
    main()
