"""The Hessian of the Rosenbrock function, graph building included. The peers use arrays."""

from functools import partial
from itertools import pairwise

import autograd
import numpy as np
import torch
from harness import format_duration, format_ratio, print_row, print_table_header, time_interleaved

from micrograd_cz import Value, compute_hessian


def compute_rosenbrock(x):
    return (100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum()


def compute_scalar_hessian(point):
    xs = [Value(x) for x in point.tolist()]
    return compute_hessian(sum(100 * (b - a**2) ** 2 + (1 - a) ** 2 for a, b in pairwise(xs)), xs)


def main():
    print_table_header(
        "Hessian of the Rosenbrock function",
        *("variables", "micrograd_cz", "HIPS autograd", "ratio", "torch.func.hessian", "ratio"),
    )
    for size in (5, 50, 500):
        point = np.random.default_rng(0).normal(size=size)
        jobs = [
            partial(compute_scalar_hessian, point),
            partial(autograd.hessian(compute_rosenbrock), point),
            partial(torch.func.hessian(compute_rosenbrock), torch.tensor(point)),
        ]
        for job in jobs[1:]:
            np.testing.assert_allclose(jobs[0](), job(), rtol=1e-12)
        own_time, autograd_time, torch_time = time_interleaved(dict(enumerate(jobs)), 15).values()
        print_row(
            size,
            format_duration(own_time),
            format_duration(autograd_time),
            format_ratio(autograd_time / own_time, 2 if size == 50 else None),
            format_duration(torch_time),
            format_ratio(torch_time / own_time),
        )


if __name__ == "__main__":
    main()
