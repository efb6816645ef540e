"""The command line, Jupyter's display, growth with the size of the job, and refusals at limits."""

import contextlib
import copy
import gc
import pickle
import tempfile
from functools import partial, reduce

import numpy as np
from harness import (
    format_duration,
    format_ratio,
    format_time_with_limit,
    make_python_job,
    measure_median_time,
    measure_peak_memory,
    print_row,
    print_table_header,
)
from IPython.core.formatters import DisplayFormatter
from matplotlib import pyplot
from stepping import build_graph

import micrograd_cz as cz
from micrograd_cz import (
    MLP,
    DAGNetwork,
    MatrixMLP,
    Stepper,
    Value,
    backprop,
    formulas,
    plots,
    stats,
)

NEURON = ["tanh(w*x + b)", "w=0.5", "x=2", "b=-0.5"]
LONG_FORMULA = ["+".join(f"sin({i}*x)" for i in range(1, 201)), "x=0.3"]
SMALL_NETWORK = ["network", "2-2-1", "--x", "1", "2", "--d", "1"]
LARGE_NETWORK = ["network", "20-50-10", "--x", *"1" * 20, "--d", *"1" * 10]


def print_command_line_table():
    print_table_header("The command line, start-up included", "command", "small", "large")
    help_time = measure_median_time(make_python_job("-m", "micrograd_cz", "--help"), 11)
    print_row("`--help`", format_time_with_limit(help_time, 0.15), "")
    for name, *inputs in [
        ("draw -o x.svg", ["draw", *NEURON], ["draw", *LONG_FORMULA]),
        ("steps", ["steps", *NEURON], ["steps", *LONG_FORMULA]),
        ("check", ["check", *NEURON], ["check", *LONG_FORMULA]),
        ("network", SMALL_NETWORK, LARGE_NETWORK),
        ("network --form matrix --step 3 -o x.png", SMALL_NETWORK, LARGE_NETWORK),
        ("network -o x.tex", SMALL_NETWORK, LARGE_NETWORK),
        ("network -o x.png", SMALL_NETWORK, LARGE_NETWORK),
        ("network -o x.html --steps 0-20", SMALL_NETWORK, LARGE_NETWORK),
        ("network -o x.pptx --steps 0-20", SMALL_NETWORK, LARGE_NETWORK),
        ("train -o x.html", ["train", "xor", "2-4-1"], ["train", "spirals", "2-32-32-3"]),
        ("exam -o exam.pdf", ["exam", "2-2-1"], ["exam", "3-3-2", "--count", "30"]),
    ]:
        flags = name.split()[1:]
        jobs = (make_python_job("-m", "micrograd_cz", *words, *flags) for words in inputs)
        print_row(f"`{name}`", *(format_duration(measure_median_time(job, 1)) for job in jobs))


def build_trace(*sizes):
    net = MatrixMLP(sizes[0], sizes[1:], activation="sigmoid", output="sigmoid", seed=0)
    return backprop(net, [0.5] * sizes[0], [1] * sizes[-1])


def grade_all_outputs(trace):
    return cz.grade_answers(trace, {f"y{j}": trace.y[j] for j in trace.xi})


def print_jupyter_table():
    print_table_header("Building and displaying in Jupyter", "object", "small", "large")
    display = DisplayFormatter().format
    graphs = build_graph(6), build_graph(900)
    traces = build_trace(2, 2, 1), build_trace(20, 50, 10)
    points = np.arange(3.0), np.arange(300.0)
    for name, build, inputs in [
        ("`draw(value)`", cz.draw, graphs),
        ("`Stepper(value).run()`", lambda root: Stepper(root).run(), graphs),
        ("`format_graph`", cz.format_graph, graphs),
        ("`draw(trace)`", cz.draw, traces),
        ("a trace", lambda trace: trace, traces),
        ("a worksheet", lambda trace: trace.worksheet(), traces),
        ("a player of 20 frames", lambda trace: cz.save_steps(trace, steps=range(20)), traces),
        ("`gradcheck`", lambda x: cz.gradcheck(lambda x: x @ x, x, grad=2 * x), points),
        ("`grade_answers`", grade_all_outputs, traces),
    ]:
        jobs = (lambda each=each, build=build: display(build(each)) for each in inputs)
        print_row(name, *(format_duration(measure_median_time(job, 3)) for job in jobs))


def make_samples(sample_count):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(sample_count, 2))
    return X, 1.0 * (X[:, 0] > rng.logistic(size=sample_count))


def make_classifier(network_type=MatrixMLP):
    return network_type(2, [16, 1], output="sigmoid", seed=0)


def make_skip_edges(neuron_count):
    """Return a chain in which each neuron also reads the one before its predecessor."""
    return {(j, i): 0.5 for j in range(3, neuron_count + 1) for i in (0, j - 2, j - 1)}


def build_graph_with_leaf(node_count):
    x = y = Value(0.5)
    for _ in range(node_count // 2):
        y = (y * x).sin()
    return y, x


def run_backward_without_collector(node_count):
    gc.disable()
    build_graph(node_count).backward()
    gc.enable()


def save_and_load(net):
    cz.save(net, "net.npz")
    cz.load("net.npz")


def plot_boundary(samples):
    figure = plots.decision_boundary(make_classifier(), *samples).figure
    figure.savefig("x.png")
    pyplot.close(figure)


def train_one_epoch(samples, engine):
    cz.train(make_classifier(MLP), *samples, 1e-3, 1, batch_size=32, engine=engine)


def differentiate_batch_loss(samples):
    net = make_classifier(MLP)
    cz.compute_batch_loss(lambda x, d: (net(x) - d) ** 2, *samples).backward()


def diagnose_flipped_gradient(samples):
    net = make_classifier()
    cz.diagnose_gradient(net, *samples, [-array for array in net.gradient(*samples)[1]])


# For each job: its usual size, the function that prepares its input for a size, and the job.
# fmt: off
GROWTH_JOBS = {
    "building a graph, and `backward()`": (30_000, int, lambda n: build_graph(n).backward()),
    "… with the collector off": (30_000, int, run_backward_without_collector),
    "`pickle` of a graph": (5_000, build_graph, lambda root: pickle.loads(pickle.dumps(root))),
    "`deepcopy` of a graph": (2_000, build_graph, copy.deepcopy),
    "`compute_gradient`": (3_000, build_graph_with_leaf, lambda pair: cz.compute_gradient(*pair)),
    "`compute_jvp`": (10_000, build_graph_with_leaf, lambda pair: cz.compute_jvp(*pair, 1)),
    "`explain_gradient`":
        (5_000, build_graph_with_leaf, lambda pair: str(cz.explain_gradient(*pair))),
    "`perturb_input`": (5_000, build_graph_with_leaf, lambda pair: str(cz.perturb_input(*pair))),
    "`record_training`":
        (300, make_samples, lambda data: cz.record_training(make_classifier(), *data)),
    "`Stepper`, every step": (3_000, build_graph, lambda root: list(Stepper(root))),
    "`draw`, SVG": (99, build_graph, lambda root: cz.draw(root, "x.svg")),
    "`worksheet`": (20, lambda n: build_trace(10, n, 2), lambda trace: trace.worksheet("latex")),
    "`backprop` of a `DAGNetwork`":
        (200, make_skip_edges, lambda edges: backprop(DAGNetwork(edges), [1, 2], 1)),
    "`generate_exercises`": (6, int, lambda count: cz.generate_exercises("2-2-1", count)),
    "`grade_answers`": (10, lambda n: build_trace(10, n, 2), grade_all_outputs),
    "`MLP(100, [n, 10])`": (100, int, lambda n: MLP(100, [n, 10])),
    "`MLP.predict`": (100_000, make_samples, lambda data: make_classifier(MLP).predict(data[0])),
    "`MatrixMLP.gradient`": (100_000, make_samples, lambda data: make_classifier().gradient(*data)),
    "`compute_batch_loss`": (10_000, make_samples, differentiate_batch_loss),
    '`train(engine="matrix")`': (30_000, make_samples, partial(train_one_epoch, engine="matrix")),
    '`train(engine="traced")`': (10_000, make_samples, partial(train_one_epoch, engine="traced")),
    '`train(engine="scalar")`': (300, make_samples, partial(train_one_epoch, engine="scalar")),
    "`diagnose_gradient`": (1_000, make_samples, diagnose_flipped_gradient),
    "`diagnose_training`":
        (500, make_samples, lambda data: cz.diagnose_training(make_classifier(), *data)),
    "`save` and `load`": (1_000, lambda n: MatrixMLP(784, [n, 10]), save_and_load),
    "`adaline`": (1_000, make_samples, lambda data: stats.adaline(*data)),
    "`logistic_regression`": (100_000, make_samples, lambda data: stats.logistic_regression(*data)),
    "`decision_boundary`, PNG": (1_000, make_samples, plot_boundary),
}
# fmt: on


def print_growth_table():
    print_table_header("Ten times the size", "job", "usual n", "time", "time grows", "memory grows")
    for name, (size, prepare, job) in GROWTH_JOBS.items():
        jobs = [partial(job, prepare(n)) for n in (size, 10 * size)]
        usual_time, large_time = (measure_median_time(each, 3) for each in jobs)
        usual_memory, large_memory = map(measure_peak_memory, jobs)
        ratios = map(format_ratio, (large_time / usual_time, large_memory / usual_memory))
        print_row(name, f"{size:,}", format_duration(usual_time), *ratios)


def expect_refusal(job):
    with contextlib.suppress(ValueError):
        job()
        raise AssertionError("the input was not refused")


def print_refusal_table():
    print_table_header("Refusals past a limit", "input", "time", "memory")
    long_trace, wide_net = build_trace(100, 200, 2), MatrixMLP(784, [128, 10])
    stepper, images = Stepper(build_graph(100_000)), np.zeros((100, 784))
    formula, x = "x+" * 10**6 + "x", Value(1)
    doubled = reduce(lambda y, _: y + y, range(30), x)
    cz.save(MatrixMLP(2, [1]), "net.npz")
    np.savez("huge.npz", **dict(np.load("net.npz")) | {"sizes": [10**6, 10**6]})
    for name, job in {
        "over 100,000 frames": lambda: cz.save_steps(stepper, "x.html"),
        "`backprop` of 10 million derivatives": lambda: backprop(wide_net, images, images[:, :10]),
        "`backprop` of a billion updates": (
            lambda: backprop(make_classifier(), [1, 2], 1, learning_rate=1, iterations=10**9)
        ),
        "a worksheet of 21,000 equations": long_trace.worksheet,
        "a Hessian of 20,000 variables": lambda: cz.compute_hessian(x, [x] * 20_000),
        "a million listed paths": lambda: cz.explain_gradient(doubled, x, 10**6),
        "a run of a million frames": (
            lambda: cz.record_training(make_classifier(), *make_samples(9), frame_count=10**6)
        ),
        "an exam on 999-999-1": lambda: cz.generate_exercises("999-999-1"),
        "an exam of a million variants": lambda: cz.generate_exercises("2-2-1", 10**6),
        "a formula of 2 million characters": lambda: formulas.build_graph(formula, {}),
        "a file that claims 10¹² weights": lambda: cz.load("huge.npz"),
    }.items():
        refusal = partial(expect_refusal, job)
        duration = format_duration(measure_median_time(refusal, 1))
        print_row(name, duration, f"{measure_peak_memory(refusal) / 1e3:.0f} kB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        print_command_line_table()
        print_jupyter_table()
        print_growth_table()
        print_refusal_table()
