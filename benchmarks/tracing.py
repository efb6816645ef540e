"""Whole `train()` calls on scalar models, tracing and compiling included, beside four peers.

micrograd and CasADi run the same scalar code. PyTorch and JAX run it vectorized by hand. micrograd
and CasADi are timed on fewer steps, and that time is scaled up.

Every library has its default number of threads, as its users do. The garbage collector stays on
but skips imported objects, and every timed job ends with a collection of its own garbage. That
costs micrograd most, since its graphs have reference cycles.
"""

import gc
import random
import sys
import time
from functools import partial
from math import exp, log, tanh

import casadi
import jax
import jax.numpy as jnp
import micrograd.engine
import micrograd.nn
import numpy as np
import torch
from harness import (
    format_duration,
    format_ratio,
    load_example,
    measure_median_time,
    print_row,
    print_table_header,
    time_interleaved,
)

from micrograd_cz import MLP, Module, Value, compile_batch_loss, compute_batch_loss, train
from micrograd_cz.tracing.scheduling import compile_graph

jax.config.update("jax_enable_x64", True)
sys.setrecursionlimit(100_000)  # micrograd sorts its graph recursively

STEP_COUNT, BATCH_SIZE, BATCH_COUNT, LEARNING_RATE = 400, 32, 10, 0.01
CASADI_STEP_COUNT = 20
WIDTHS = 8, 16, 32
BLOCK_COUNT, SEQUENCE_LENGTH, TOKEN_COUNT = 3, 8, 4


# The scalar models. A matrix is a list of rows, and its last column is the bias.


def apply_layer(W, x):
    return [sum(w * x_i for w, x_i in zip(row, x)) + row[-1] for row in W]


def compute_residual(weights, x):
    W_in, W, W_out = weights
    h = apply_layer(W_in, x)
    for _ in range(BLOCK_COUNT):
        h = [h_j + xi.relu() for h_j, xi in zip(h, apply_layer(W, h))]
    return apply_layer(W_out, h)[0]


def compute_elman(weights, x):
    W, W_out = weights
    h = [0.0] * len(W)
    for x_t in x:
        h = [xi.tanh() for xi in apply_layer(W, [*h, x_t])]
    return apply_layer(W_out, h)[0]


def compute_attention(weights, x):
    *projections, W_out = weights
    width = len(x) // TOKEN_COUNT
    tokens = [x[start : start + width] for start in range(0, len(x), width)]
    queries, keys, values = ([apply_layer(W, token) for token in tokens] for W in projections)
    outputs = []
    for query in queries:
        scores = [(sum(q * k for q, k in zip(query, key)) * width**-0.5).exp() for key in keys]
        denominator = sum(scores)
        shares = [score / denominator for score in scores]
        outputs += [sum(a * v for a, v in zip(shares, column)) for column in zip(*values)]
    return apply_layer(W_out, outputs)[0]


# The same on arrays. `xp` is torch or jax.numpy, `linear` applies a layer (W, b), and x is one
# sample or a batch of them.


def compute_array_residual(xp, linear, layers, x):
    h = linear(x, *layers[0])
    relu = torch.relu if xp is torch else jax.nn.relu
    for _ in range(BLOCK_COUNT):
        h = h + relu(linear(h, *layers[1]))
    return linear(h, *layers[2])[..., 0]


def compute_array_elman(xp, linear, layers, x):
    h = xp.zeros((*x.shape[:-1], len(layers[0][1])), dtype=x.dtype)
    for t in range(SEQUENCE_LENGTH):
        h = xp.tanh(linear(xp.concatenate([h, x[..., t : t + 1]], -1), *layers[0]))
    return linear(h, *layers[1])[..., 0]


def compute_array_attention(xp, linear, layers, x):
    tokens = x.reshape(*x.shape[:-1], TOKEN_COUNT, -1)
    queries, keys, values = (linear(tokens, *layer) for layer in layers[:3])
    softmax = torch.softmax if xp is torch else jax.nn.softmax
    shares = softmax(queries @ keys.mT * tokens.shape[-1] ** -0.5, -1)
    return linear((shares @ values).reshape(x.shape), *layers[3])[..., 0]


# name: the scalar function, the array function, and width -> (input count, matrix shapes)
MODELS = {
    "residual": (compute_residual, compute_array_residual, lambda n: (4, [(n, 4), (n, n), (1, n)])),
    "Elman": (
        compute_elman,
        compute_array_elman,
        lambda n: (SEQUENCE_LENGTH, [(n, n + 1), (1, n)]),
    ),
    "attention": (
        compute_attention,
        compute_array_attention,
        lambda n: (TOKEN_COUNT * n, [(n, n)] * 3 + [(1, TOKEN_COUNT * n)]),
    ),
}


def make_problem(input_count, shapes):
    rng = np.random.default_rng(0)
    matrices = [rng.normal(0, 0.5 / columns**0.5, (rows, columns + 1)) for rows, columns in shapes]
    X = rng.normal(size=(BATCH_COUNT * BATCH_SIZE, input_count))
    return matrices, X, np.sin(X[:, 0] + X[:, -1])


def convert_entries(convert, matrices):
    return [[list(map(convert, row)) for row in W.tolist()] for W in matrices]


def flatten(weights):
    return [w for W in weights for row in W for w in row]


def split_batches(X, D):
    return list(zip(np.split(X, BATCH_COUNT), np.split(D, BATCH_COUNT)))


class ScalarModel(Module):
    def __init__(self, function, matrices):
        self.function, self.weights = function, convert_entries(Value, matrices)

    def __call__(self, x):
        return self.function(self.weights, x)

    def parameters(self):
        return flatten(self.weights)


def train_traced(function, matrices, X, D, step_count=STEP_COUNT):
    compile_graph.cache_clear()
    model = ScalarModel(function, matrices)
    options = {"batch_size": BATCH_SIZE, "shuffle": False, "engine": "traced", "progress": False}
    train(model, X, D, LEARNING_RATE, step_count // BATCH_COUNT, "mean_squared_error", **options)
    return np.array([w.data for w in model.parameters()])


def train_pytorch(function, matrices, X, D):
    layers = [
        [torch.tensor(a, requires_grad=True) for a in (W[:, :-1], W[:, -1])] for W in matrices
    ]
    optimizer = torch.optim.SGD([*layer for layer in layers], LEARNING_RATE / 2)  # for ½ (y − d)²
    batches = [tuple(map(torch.from_numpy, batch)) for batch in split_batches(X, D)]
    for x, d in batches * (STEP_COUNT // BATCH_COUNT):
        optimizer.zero_grad()
        y = function(torch, torch.nn.functional.linear, layers, x)
        torch.nn.functional.mse_loss(y, d).backward()
        optimizer.step()
    return np.concatenate([torch.column_stack(layer).detach().ravel() for layer in layers])


def make_jax_job(function, matrices, X, D):
    """Return a job whose first run compiles `jit(vmap(…))`."""
    predict = jax.vmap(partial(function, jnp, lambda x, W, b: x @ W.T + b), (None, 0))

    @jax.jit
    def update(layers, x, d):
        grads = jax.grad(lambda layers: 0.5 * jnp.mean((predict(layers, x) - d) ** 2))(layers)
        return jax.tree.map(lambda w, g: w - LEARNING_RATE * g, layers, grads)

    def train_jax():
        layers = jax.device_put([(W[:, :-1], W[:, -1]) for W in matrices])
        for x, d in jax.device_put(split_batches(X, D)) * (STEP_COUNT // BATCH_COUNT):
            layers = update(layers, x, d)
        jax.block_until_ready(layers)

    return train_jax


def add_collection(job):
    """Return `job` followed by a garbage collection."""
    return lambda: (job(), gc.collect())


def time_once(job):
    """Return the seconds of a single run, under the conditions of `time_interleaved`."""
    gc.collect()
    gc.freeze()
    start = time.perf_counter()
    add_collection(job)()
    seconds = time.perf_counter() - start
    gc.unfreeze()
    return seconds


def time_casadi(function, matrices, X, D):
    """Return the seconds to build the mapped function and to take all steps, and the weights."""
    casadi.SX.relu = lambda x: casadi.fmax(x, 0)
    gc.collect()
    gc.freeze()
    start = time.perf_counter()
    weights = convert_entries(lambda _: casadi.SX.sym("w"), matrices)
    w, x, d = casadi.vcat(flatten(weights)), casadi.SX.sym("x", X.shape[1]), casadi.SX.sym("d")
    loss = 0.5 * (function(weights, casadi.vertsplit(x)) - d) ** 2
    sample_gradient = casadi.Function("gradient", [w, x, d], [casadi.gradient(loss, w)])
    batch_gradient = sample_gradient.map(BATCH_SIZE, [True, False, False], [True])
    buffer, evaluate = batch_gradient.buffer()  # the interface with no conversions
    numbers = np.concatenate([W.ravel() for W in matrices])
    gradient = np.empty_like(numbers)
    buffer.set_arg(0, memoryview(numbers))
    buffer.set_res(0, memoryview(gradient))
    gc.collect()
    build_end = time.perf_counter()
    for x, d in split_batches(X, D) * (CASADI_STEP_COUNT // BATCH_COUNT):
        buffer.set_arg(1, memoryview(x.ravel()))
        buffer.set_arg(2, memoryview(d))
        evaluate()
        numbers -= LEARNING_RATE / BATCH_SIZE * gradient
    step_seconds = (time.perf_counter() - build_end) / CASADI_STEP_COUNT
    gc.unfreeze()
    return build_end - start + STEP_COUNT * step_seconds, numbers


def add_micrograd_operation(name, forward, derivative):
    """micrograd has no tanh, exp or log. Its lectures add them in this way."""

    def method(self):
        out = micrograd.engine.Value(forward(self.data), (self,), name)

        def propagate_gradient():
            self.grad += derivative(out.data) * out.grad

        out._backward = propagate_gradient
        return out

    setattr(micrograd.engine.Value, name, method)


def time_micrograd(function, matrices, X, D):
    """Scale up a few steps. A large model gets one, on a quarter of a batch, which favors it."""
    weights = convert_entries(micrograd.engine.Value, matrices)
    is_small = len(flatten(weights)) < 300
    step_count, sample_count = (3, BATCH_SIZE) if is_small else (1, BATCH_SIZE // 4)

    def run_steps():
        for x_rows, targets in split_batches(X, D)[:step_count]:
            inputs = convert_entries(micrograd.engine.Value, [x_rows[:sample_count]])[0]
            samples = zip(inputs, targets.tolist())
            loss = sum(0.5 * (function(weights, x) - d) ** 2 for x, d in samples) / sample_count
            loss.backward()
            for w in flatten(weights):
                w.data, w.grad = w.data - LEARNING_RATE * w.grad, 0

    return time_once(run_steps) * STEP_COUNT * BATCH_SIZE / (step_count * sample_count)


def benchmark_models():
    peers = "micrograd", "CasADi SX", "PyTorch", "JAX, compiling", "JAX, compiled"
    title = f"Scalar models, {STEP_COUNT} steps with batches of {BATCH_SIZE}"
    print_table_header(title, "model, width", "micrograd_cz", *peers)
    for name, (scalar_function, array_function, get_shapes) in MODELS.items():
        for width in WIDTHS:
            problem = make_problem(*get_shapes(width))
            jobs = {
                "traced": partial(train_traced, scalar_function, *problem),
                "PyTorch": partial(train_pytorch, array_function, *problem),
                "JAX": make_jax_job(array_function, *problem),
            }
            np.testing.assert_allclose(jobs["traced"](), jobs["PyTorch"](), atol=1e-8)
            casadi_seconds, casadi_weights = time_casadi(scalar_function, *problem)
            traced_weights = train_traced(scalar_function, *problem, CASADI_STEP_COUNT)
            np.testing.assert_allclose(traced_weights, casadi_weights, atol=1e-8)
            cold_jax_seconds = time_once(jobs["JAX"])
            jobs = {library: add_collection(job) for library, job in jobs.items()}
            times = time_interleaved(jobs, 3, cooldown_seconds=0.1)
            seconds = times["traced"]
            print_row(
                f"{name}, {width}",
                format_duration(seconds),
                format_ratio(time_micrograd(scalar_function, *problem) / seconds, 500),
                format_ratio(casadi_seconds / seconds, 2),
                format_ratio(times["PyTorch"] / seconds, 2),
                format_ratio(cold_jax_seconds / seconds),
                format_ratio(times["JAX"] / seconds),
            )


def benchmark_moons(sizes, penalty, target):
    """The steps of micrograd's demo: the hinge loss, the L2 penalty, `backward` and the update."""
    X, D = load_example("moons").make_moons()

    def compute_micrograd_loss(model):
        scores = [model(list(map(micrograd.engine.Value, x))) for x in X.tolist()]
        return sum((1 + -d * y).relu() for d, y in zip(D.tolist(), scores)) * (1 / len(X))

    def compute_traced_loss(model):
        return compute_batch_loss(lambda x, d: (1 + -d * model(x)).relu(), X, D)

    def run_steps(model_type, compute_data_loss, step_count):
        random.seed(1337)
        compile_graph.cache_clear()
        model = model_type(2, sizes)
        for step in range(step_count):
            loss = compute_data_loss(model)
            if penalty:
                loss += penalty * sum(p * p for p in model.parameters())
            model.zero_grad()
            loss.backward()
            for p in model.parameters():
                p.data -= (1 - 0.9 * step / 100) * p.grad

    run_micrograd_steps = partial(run_steps, micrograd.nn.MLP, compute_micrograd_loss)
    jobs = {
        "traced": partial(run_steps, MLP, compute_traced_loss, 100),
        "micrograd": partial(run_micrograd_steps, 3),
    }
    times = time_interleaved({library: add_collection(job) for library, job in jobs.items()}, 2)
    traced_seconds, micrograd_seconds = times["traced"] / 100, times["micrograd"] / 3
    gc.disable()
    pure_seconds = measure_median_time(partial(run_micrograd_steps, 1), 2)
    gc.enable()
    name = "-".join(map(str, [2, *sizes])) + (", with a penalty" if penalty else "")
    print_row(
        name,
        format_duration(traced_seconds),
        format_ratio(micrograd_seconds / traced_seconds, target),
        format_ratio(pure_seconds / traced_seconds),
    )


def benchmark_characters():
    """The example's model. micrograd indexes plain lists, and its one step is scaled up."""
    example = load_example("characters")
    X, D = (rows[: BATCH_COUNT * BATCH_SIZE] for rows in example.make_samples())
    model = example.CharacterModel()
    embeddings = [[micrograd.engine.Value(w.data) for w in row] for row in model.embeddings]
    matrices = [np.roll(W, -1, axis=1) for W in model.mlp.weights()]  # with the biases last
    W_hidden, W_out = convert_entries(micrograd.engine.Value, matrices)

    def run_micrograd_step():
        loss = 0
        for context, d in zip(X[:BATCH_SIZE], D):
            hidden = [xi.tanh() for xi in apply_layer(W_hidden, [*embeddings[i] for i in context])]
            exponentials = [xi.exp() for xi in apply_layer(W_out, hidden)]
            loss -= (exponentials[d] / sum(exponentials)).log() / BATCH_SIZE
        loss.backward()
        for w in flatten([embeddings, W_hidden, W_out]):
            w.data, w.grad = w.data - LEARNING_RATE * w.grad, 0

    def train_model():
        compile_graph.cache_clear()
        arguments = LEARNING_RATE, STEP_COUNT // BATCH_COUNT, example.compute_log_loss
        train(model, X, D, *arguments, batch_size=BATCH_SIZE, engine="traced", progress=False)

    jobs = {"traced": train_model, "micrograd": run_micrograd_step}
    times = time_interleaved({library: add_collection(job) for library, job in jobs.items()}, 3)
    title = f"A character model, {STEP_COUNT} steps with batches of {BATCH_SIZE}"
    print_table_header(title, "micrograd_cz", "micrograd")
    ratio = STEP_COUNT * times["micrograd"] / times["traced"]
    print_row(format_duration(times["traced"]), format_ratio(ratio, 500))


def benchmark_compilation():
    print_table_header("Tracing and compiling", "Elman, width 16", "time", "per operation")
    matrices, _, _ = make_problem(*MODELS["Elman"][2](16))
    model = ScalarModel(compute_elman, matrices)
    for length in (8, 80, 800):

        def compile_model(length=length):
            compile_graph.cache_clear()
            compile_batch_loss(lambda x, d: model(x), np.ones((1, length)), [0])

        seconds = measure_median_time(compile_model, 1)
        operation_count = length * 16 * (2 * 17 + 2)
        print_row(f"{length} steps", *map(format_duration, (seconds, seconds / operation_count)))


if __name__ == "__main__":
    add_micrograd_operation("tanh", tanh, lambda y: 1 - y * y)
    add_micrograd_operation("exp", exp, lambda y: y)
    add_micrograd_operation("log", log, lambda y: exp(-y))
    benchmark_models()
    benchmark_characters()
    print_table_header(
        "A step on two moons", "network", "`compute_batch_loss`", "micrograd", "with its GC off"
    )
    benchmark_moons([16, 16, 1], penalty=1e-4, target=150)
    benchmark_moons([14, 18, 1], penalty=0, target=250)
    benchmark_compilation()
