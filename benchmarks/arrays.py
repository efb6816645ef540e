"""`vectorize`, the memory of training, Fashion-MNIST, and weights exchanged with PyTorch.

Every library has its default number of threads, as its users do. The garbage collector is on in
every job, and runs to completion before each, outside the timed part.
"""

from functools import partial
from pathlib import Path

import autograd
import autograd.numpy as anp
import numpy as np
import torch
from harness import (
    format_duration,
    format_ratio,
    load_example,
    measure_peak_memory,
    print_row,
    print_table_header,
    time_interleaved,
)
from training import make_torch_model

from micrograd_cz import MatrixMLP, Value, from_state_dict, to_state_dict, train, vectorize


def compute_surface(xp, x, y):
    return xp.tanh(x * y + 0.5) * xp.exp(-x * x) + (y - x * x) ** 2 / (1 + y * y)


def benchmark_vectorize():
    print_table_header(
        "`vectorize`, with gradients", "points", "micrograd_cz", "its scalar loop", "HIPS autograd"
    )
    vectorized = vectorize(lambda x, y: compute_surface(Value, x, y)).value_and_grad
    reference = autograd.elementwise_grad(lambda x, y: compute_surface(anp, x, y), (0, 1))

    def run_loop(xs, ys):
        for x, y in zip(xs.tolist(), ys.tolist()):
            compute_surface(Value, Value(x), Value(y)).backward()

    for count in (1_000, 100_000, 1_000_000):
        points = np.random.default_rng(0).normal(size=(2, count))
        np.testing.assert_allclose(vectorized(*points)[1], reference(*points), atol=1e-12)
        loop_count = min(count, 10_000)  # the loop's time is scaled up
        jobs = {
            "vectorized": partial(vectorized, *points),
            "loop": partial(run_loop, *points[:, :loop_count]),
            "autograd": partial(reference, *points),
        }
        times = time_interleaved(jobs, 5)
        seconds = times["vectorized"]
        target = 100 if count == 100_000 else None
        print_row(
            f"{count:,}",
            format_duration(seconds),
            format_ratio(times["loop"] * count / loop_count / seconds, target),
            format_ratio(times["autograd"] / seconds),
        )


def benchmark_memory():
    sizes = 10_000, 100_000
    print_table_header(
        "Memory of training beyond the data", "784-128-10", *(f"{p:,} samples" for p in sizes)
    )
    for dtype in ("uint8", "float32", "float64"):
        peaks = []
        for p in sizes:
            X, d = np.ones((p, 784), dtype), np.arange(p) % 10
            net = MatrixMLP(784, [128, 10], output="softmax", dtype="float32", seed=0)
            peaks.append(measure_peak_memory(partial(train, net, X, d, 1e-3, 1, batch_size=64)))
        print_row(f"X of {dtype}", *(f"{peak / 1e6:.1f} MB" for peak in peaks))


def compare_state_dicts():
    print_table_header(
        "Predictions in PyTorch", "network", "largest difference, exported and imported"
    )
    X = np.random.default_rng(0).normal(size=(100, 5))
    for activation, steepness in (("relu", 1), ("tanh", 1), ("sigmoid", 2.5)):
        options = {"activation": activation, "output": "softmax"}
        net = MatrixMLP(5, [7, 6, 3], steepness=steepness, seed=0, **options)
        model = make_torch_model((5, 7, 6, 3), "float64", activation)
        model.load_state_dict({key: torch.from_numpy(W) for key, W in to_state_dict(net).items()})
        exported = model(torch.from_numpy(X)).softmax(1).detach().numpy()
        imported = from_state_dict(model.state_dict(), **options).predict(X)
        print_row(repr(net), f"{abs(np.array([exported, imported]) - net.predict(X)).max():.1g}")


def benchmark_fashion_mnist():
    example = load_example("fashion_mnist")
    if not Path(example.DEBIAN_DIRECTORY).is_dir():
        return print("\nFashion-MNIST is skipped: install Debian's dataset-fashion-mnist.")
    (X, d), (test_X, test_d) = (
        example.read_dataset(example.DEBIAN_DIRECTORY, p) for p in ("train", "t10k")
    )
    inputs, targets = torch.from_numpy(X), torch.tensor(d, dtype=torch.long)
    trained = {}

    def train_candidate():
        trained["micrograd_cz"] = example.train_network(X, d)

    def train_pytorch():
        torch.manual_seed(0)
        model, rate, t = (
            make_torch_model((784, 128, 10), "float32"),
            example.make_schedule(len(X)),
            0,
        )
        optimizer = torch.optim.SGD(model.parameters(), example.LEARNING_RATE)
        for _ in range(example.EPOCHS):
            for rows in torch.randperm(len(X)).split(example.BATCH_SIZE):
                optimizer.param_groups[0]["lr"] = rate(t := t + 1)
                optimizer.zero_grad()
                torch.nn.functional.cross_entropy(model(inputs[rows]), targets[rows]).backward()
                optimizer.step()
        state = model.state_dict()
        trained["PyTorch"] = from_state_dict(state, activation="relu", output="softmax")

    print_table_header("Fashion-MNIST, 784-128-10", "library", "test accuracy", "time", "ratio")
    times = time_interleaved(
        {"micrograd_cz": train_candidate, "PyTorch": train_pytorch}, 3, cooldown_seconds=0.2
    )
    for name, net in trained.items():
        accuracy = np.mean(net.predict(test_X).argmax(axis=1) == test_d)
        ratio = (
            format_ratio(times[name] / times["micrograd_cz"], 2) if name != "micrograd_cz" else ""
        )
        print_row(name, f"{accuracy:.2%}", format_duration(times[name]), ratio)


if __name__ == "__main__":
    benchmark_vectorize()
    benchmark_memory()
    compare_state_dicts()
    benchmark_fashion_mnist()
