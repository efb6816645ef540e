"""A student's calculation by hand, independent of the package's equations."""

import csv
import math


def solve_network(exercise, write=lambda name, x: x):
    """Backpropagate through sigmoids. The student continues with `write(name, x)` in place of x."""
    weights, numbers = exercise.net.get_edge_weights(), {}
    neurons, y, dE_dy, slope = sorted({j for j, _ in weights}), {0: 1}, {}, {}
    y |= enumerate(exercise.x, 1)

    def record(name, x):
        return numbers.setdefault(name, write(name, x))

    for j in neurons:
        xi = record(f"xi{j}", sum(w * y[i] for (r, i), w in weights.items() if r == j))
        y[j] = record(f"y{j}", 1 / (1 + math.exp(-xi)))
    error = y[neurons[-1]] - exercise.d[0]
    record("E", error**2 / 2)
    for j in reversed(neurons):
        terms = [dE_dy[r] * slope[r] * w for (r, i), w in weights.items() if i == j]
        dE_dy[j] = record(f"dE/dy{j}", sum(terms) if terms else error)
        slope[j] = record(f"sigma'(xi{j})", y[j] * (1 - y[j]))
    for (j, i), w in weights.items():
        gradient = record(f"dE/dw{j},{i}", dE_dy[j] * slope[j] * y[i])
        if exercise.trace.learning_rate:
            record(f"new w{j},{i}", w - exercise.trace.learning_rate * gradient)
    return numbers


def flip_sign(name, x):
    return -x if name == "dE/dy5" else x


def write_table(path, rows, **options):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, **options).writerows(rows)
    return path


def read_table(path, **options):
    return [*csv.reader(path.read_text("utf-8-sig").splitlines(), **options)]
