"""Whole `train()` calls beside PyTorch, scikit-learn and JAX, on the same data and dtype.

Every library has its default number of threads, as its users do. The garbage collector is on in
every job, and runs to completion before each, outside the timed part.
"""

import time
import warnings
from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np
import torch
from harness import format_duration, format_ratio, print_row, print_table_header, time_interleaved
from sklearn.neural_network import MLPClassifier

from micrograd_cz import MatrixMLP, train

jax.config.update("jax_enable_x64", True)
warnings.filterwarnings("ignore", module="sklearn")

LEARNING_RATE = 0.01
# sizes, batch_size, dtype, samples, epochs, targets against PyTorch, scikit-learn and a jitted step
CASES = [
    ((2, 4, 3), 1, "float64", 300, 10, (12, 8, 2)),
    ((2, 16, 16, 3), 100, "float64", 1000, 100, (7, 4, 1.5)),
    ((64, 64, 10), 32, "float64", 1792, 20, (6, 3, 1.5)),
    ((784, 128, 10), 64, "float32", 12800, 3, (2, 2, 1.5)),
    ((784, 512, 512, 10), 256, "float32", 10240, 2, (None, None, None)),
]


def make_data(sizes, p, dtype):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(p, sizes[0])).astype(dtype)
    return X, (X @ rng.normal(size=(sizes[0], sizes[-1]))).argmax(axis=1)


def make_net(sizes, dtype, activation="relu"):
    options = {"activation": activation, "output": "softmax", "dtype": dtype, "seed": 0}
    return MatrixMLP(sizes[0], sizes[1:], **options)


def make_train_job(sizes, X, d, batch_size, epochs, activation="relu", shuffle=False, **options):
    net = make_net(sizes, X.dtype, activation)
    return lambda: train(
        net, X, d, LEARNING_RATE, epochs, batch_size=batch_size, shuffle=shuffle, **options
    )


def make_torch_model(sizes, dtype, activation="relu"):
    activation_type = {"relu": torch.nn.ReLU, "tanh": torch.nn.Tanh, "sigmoid": torch.nn.Sigmoid}[
        activation
    ]
    modules = [*(torch.nn.Linear(a, b), activation_type()) for a, b in pairwise(sizes)][:-1]
    return torch.nn.Sequential(*modules).to(getattr(torch, str(dtype)))


def make_pytorch_job(sizes, X, d, batch_size, epochs, activation="relu", shuffle=False, **options):
    """Run eager PyTorch on slices of tensors in memory, which is faster than a DataLoader."""
    model = make_torch_model(sizes, X.dtype, activation)
    inputs, targets = torch.from_numpy(X), torch.from_numpy(d)
    if options.pop("optimizer", "sgd") == "adam":
        optimizer = torch.optim.Adam(model.parameters(), LEARNING_RATE, fused=True)
    else:
        optimizer = torch.optim.SGD(model.parameters(), LEARNING_RATE, **options)

    def run_steps():
        for _ in range(epochs):
            order = torch.randperm(len(X)) if shuffle else None
            for start in range(0, len(X), batch_size):
                rows = (
                    order[start : start + batch_size]
                    if shuffle
                    else slice(start, start + batch_size)
                )
                optimizer.zero_grad()
                torch.nn.functional.cross_entropy(model(inputs[rows]), targets[rows]).backward()
                optimizer.step()

    return run_steps


def make_sklearn_job(sizes, X, d, batch_size, epochs):
    model = MLPClassifier(
        sizes[1:-1],
        solver="sgd",
        alpha=0,
        batch_size=batch_size,
        learning_rate_init=LEARNING_RATE,
        momentum=0,
    )
    model.set_params(max_iter=epochs, n_iter_no_change=epochs, shuffle=False)
    return lambda: model.fit(X, d)


def take_jax_step(params, batch):
    def compute_loss(params):
        y, d = batch
        for W, b in params[:-1]:
            y = jax.nn.relu(y @ W + b)
        log_y = jax.nn.log_softmax(y @ params[-1][0] + params[-1][1])
        return -jnp.mean(jnp.sum(log_y * d, axis=1))

    value, grads = jax.value_and_grad(compute_loss)(params)
    return jax.tree.map(lambda w, g: w - LEARNING_RATE * g, params, grads), value


def make_jax_jobs(sizes, X, d, batch_size, epochs):
    """Return jobs for a jitted step on batches that are on the device, and for a `scan`."""
    initial_params = [
        (jnp.array(W[:, 1:].T), jnp.array(W[:, 0])) for W in make_net(sizes, X.dtype).weights()
    ]
    D = np.eye(sizes[-1], dtype=X.dtype)[d]
    stacked = tuple(jnp.array(a.reshape(-1, batch_size, a.shape[1])) for a in (X, D))
    batches = list(zip(*stacked))
    step = jax.jit(take_jax_step)

    def run_stepwise():
        params = initial_params
        for _ in range(epochs):
            for each in batches:
                params, _ = step(params, each)
        jax.block_until_ready(params)

    @jax.jit
    def run_scan(params, data):
        return jax.lax.scan(
            lambda p, _: jax.lax.scan(take_jax_step, p, data), params, length=epochs
        )

    return run_stepwise, lambda: jax.block_until_ready(run_scan(initial_params, stacked))


def make_products_job(sizes, X, batch_size, epochs):
    """Compute only the matrix products of each step, into preallocated arrays."""
    weights = [np.full((b, a), 1 / a, X.dtype) for a, b in pairwise(sizes)]
    grads = [np.empty_like(W) for W in weights]
    ys = [np.ones((size, batch_size), X.dtype) for size in sizes]
    deltas = [np.ones_like(y) for y in ys]

    def run_steps():
        for start in list(range(0, len(X), batch_size)) * epochs:
            ys[0] = X[start : start + batch_size].T
            for i, W in enumerate(weights):
                np.matmul(W, ys[i], ys[i + 1])
            for i, W in reversed(list(enumerate(weights))):
                np.matmul(deltas[i + 1], ys[i].T, grads[i])
                if i:
                    np.matmul(W.T, deltas[i + 1], deltas[i])

    return run_steps


def format_case(sizes, batch_size, dtype):
    return f"{'-'.join(map(str, sizes))}, {batch_size}, {dtype}"


def benchmark_sgd():
    columns = ["PyTorch", "scikit-learn", "jitted JAX step", "JAX scan, cold", "JAX scan, warm"]
    print_table_header(
        "Training", "network, batch, dtype", "micrograd_cz step", *columns, "bare products"
    )
    for sizes, batch_size, dtype, p, epochs, targets in CASES:
        X, d = make_data(sizes, p, dtype)
        case = sizes, X, d, batch_size, epochs
        run_stepwise, scan = make_jax_jobs(*case)
        start = time.perf_counter()
        scan()
        cold_seconds = time.perf_counter() - start
        jobs = {
            "candidate": make_train_job(*case),
            "torch": make_pytorch_job(*case),
            "sklearn": make_sklearn_job(*case),
        }
        jobs |= {
            "step": run_stepwise,
            "scan": scan,
            "bare": make_products_job(sizes, X, batch_size, epochs),
        }
        times = time_interleaved(jobs, rounds=5, cooldown_seconds=0.15)
        print_row(
            format_case(sizes, batch_size, dtype),
            format_duration(times["candidate"] / (epochs * p / batch_size)),
            *map(
                format_ratio,
                (times[peer] / times["candidate"] for peer in ("torch", "sklearn", "step")),
                targets,
            ),
            format_ratio(cold_seconds / times["candidate"]),
            format_ratio(times["scan"] / times["candidate"]),
            format_ratio(times["bare"] / times["candidate"], None if targets[0] else 0.85),
        )


if __name__ == "__main__":
    benchmark_sgd()
