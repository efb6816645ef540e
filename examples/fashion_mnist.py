"""Train 784-128-10 on Fashion-MNIST (Xiao, Rasul and Vollgraf, Zalando Research, 2017).

    python examples/fashion_mnist.py [DATA_DIRECTORY]

DATA_DIRECTORY holds the four *-ubyte.gz files. The default is that of Debian's package
dataset-fashion-mnist.
"""

import gzip
import math
import sys
import time
from pathlib import Path

import numpy as np

from micrograd_cz import MatrixMLP, train

DEBIAN_DIRECTORY = "/usr/share/datasets/fashion-mnist"
EPOCHS, BATCH_SIZE, LEARNING_RATE = 12, 64, 0.25


def read_dataset(data_directory, part):
    """Return the images, as rows of numbers from 0 to 1, and their classes."""

    def read_bytes(kind, header_size):
        compressed = Path(data_directory, f"{part}-{kind}-ubyte.gz").read_bytes()
        return np.frombuffer(gzip.decompress(compressed), np.uint8, offset=header_size)

    images = read_bytes("images-idx3", 16).reshape(-1, 784) / np.float32(255)
    return images, read_bytes("labels-idx1", 8)


def make_schedule(sample_count):
    """Return ε(t), which falls linearly from LEARNING_RATE to 0."""
    update_count = EPOCHS * math.ceil(sample_count / BATCH_SIZE)
    return lambda t: LEARNING_RATE * (1 - (t - 1) / update_count)


def train_network(X, d):
    net = MatrixMLP(784, [128, 10], output="softmax", dtype="float32", seed=0)
    train(net, X, d, make_schedule(len(X)), EPOCHS, batch_size=BATCH_SIZE, seed=0)
    return net


if __name__ == "__main__":
    data_directory = sys.argv[1] if len(sys.argv) > 1 else DEBIAN_DIRECTORY
    try:
        X, d = read_dataset(data_directory, "train")
        test_X, test_d = read_dataset(data_directory, "t10k")
    except OSError as error:
        sys.exit(f"{error}\nInstall dataset-fashion-mnist, or name a directory with its files.")
    start = time.perf_counter()
    net = train_network(X, d)
    print(f"{EPOCHS} epochs in {time.perf_counter() - start:.1f} s")
    accuracy = np.mean(net.predict(test_X).argmax(axis=1) == test_d)
    print(f"test accuracy {accuracy:.2%}, expected at least 88%")
