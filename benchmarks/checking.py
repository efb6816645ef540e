"""The accuracy and the cost of `gradcheck`, beside other checkers, and of the other checks.

    python benchmarks/checking.py [FILE]

This project chose the cases. FILE may add others: a list CASES of objects with `f`, `at`, `grad`
and `correct`.
"""

import math
import runpy
import sys
import time
import warnings
from collections import Counter
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import autograd.extend
import autograd.test_util
import jax
import jax.test_util
import mpmath
import numpy as np
import scipy.optimize
import torch
from harness import (
    format_duration,
    load_example,
    measure_median_time,
    print_row,
    print_table_header,
)

from micrograd_cz import (
    MLP,
    MatrixMLP,
    check_engine,
    diagnose_gradient,
    gradcheck,
    gradcheck_parameters,
    total,
)

jax.config.update("jax_enable_x64", True)

CASES_PER_ROW = 200
injected, mutants = (
    SimpleNamespace(**runpy.run_path(Path(__file__).parent.parent / f"tests/checking/{name}.py"))
    for name in ("injected", "mutants")
)

# A function of x with a difficulty s, where m is math or mpmath; and its point, for u in [0.5, 1].
FUNCTION_KINDS = {
    "ordinary": (lambda m, x, s: m.sin(x) * m.exp(x / s), lambda u, s: u),
    "huge input": (lambda m, x, s: x * m.sin(x), lambda u, s: u * 10**s),
    "tiny input": (lambda m, x, s: x * m.sqrt(x), lambda u, s: u * 10 ** -(s + 3)),
    "large offset": (lambda m, x, s: 10**s + m.exp(x), lambda u, s: u),
    "domain boundary": (lambda m, x, s: m.log(x - 2), lambda u, s: 2 + u * 10**-s),
    "near a pole": (lambda m, x, s: 1 / (x - 1), lambda u, s: 1 + u * 10**-s),
    "oscillating": (lambda m, x, s: m.cos(6**s * x), lambda u, s: u),
    "near overflow": (lambda m, x, s: m.exp(85 * s * x), lambda u, s: u),
    "saturated": (lambda m, x, s: m.tanh(x), lambda u, s: s + u),
    "near a kink": (lambda m, x, s: abs(x - 1) * (x + 2), lambda u, s: 1 - u * 10**-s),
}


def generate_cases():
    """Yield each kind at five difficulties, with the derivative from mpmath and a wrong one."""
    rng = np.random.default_rng(2027)
    for g, get_point in FUNCTION_KINDS.values():
        for s in range(4, 9):
            x = get_point(rng.uniform(0.5, 1), s)
            with mpmath.workdps(80):
                derivative = float(mpmath.diff(lambda t: g(mpmath, t, s), mpmath.mpf(x)))  # noqa: B023
            for factor in (1, rng.choice([-1, 0, 0.5, 1.01, 1.001])):
                yield SimpleNamespace(
                    f=lambda at, g=g, s=s: g(math, float(at[0]), s),
                    at=np.array([x]),
                    grad=np.array([factor * derivative]),
                    correct=factor == 1,
                )


# Each peer gets f as an operation whose derivative is `case.grad`. It accepts that, or raises.


def check_with_pytorch(case):
    class CaseFunction(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            return torch.tensor(case.f(x.detach().numpy()), dtype=torch.float64)

        @staticmethod
        def backward(context, upstream):
            return upstream * torch.from_numpy(case.grad)

    return torch.autograd.gradcheck(CaseFunction.apply, torch.tensor(case.at, requires_grad=True))


def check_with_jax(case):
    def f(x):
        return jax.numpy.asarray(case.f(np.asarray(x)))

    primitive = jax.custom_vjp(f)
    primitive.defvjp(lambda x: (f(x), None), lambda _, upstream: (upstream * case.grad,))
    jax.test_util.check_grads(primitive, (case.at,), order=1, modes=["rev"])
    return True


def check_with_autograd(case):
    primitive = autograd.extend.primitive(case.f)
    autograd.extend.defvjp(primitive, lambda y, x: lambda upstream: upstream * case.grad)
    np.random.seed(0)
    autograd.test_util.check_grads(primitive, modes=["rev"], order=1)(case.at)
    return True


def check_with_scipy(case):
    """`check_grad` gives a distance and no status, so this allows 1e-4 of the gradient's norm."""
    distance = scipy.optimize.check_grad(case.f, lambda x: case.grad, case.at)
    return distance <= 1e-4 * math.hypot(*case.grad)


def check_with_cs231n_rule(case):
    """Central differences with h = 1e-5, and a relative error of at most 1e-4 in each entry."""
    steps = 1e-5 * np.eye(len(case.at))
    numerical = np.array([(case.f(case.at + h) - case.f(case.at - h)) / 2e-5 for h in steps])
    return (abs(numerical - case.grad) <= 1e-4 * np.maximum(abs(numerical), abs(case.grad))).all()


def make_status_function(check):
    def get_status(case):
        try:
            return "pass" if check(case) else "fail"
        except AssertionError, ArithmeticError, ValueError, RuntimeError:
            return "fail"

    return get_status


CHECKERS = {
    "`gradcheck`": lambda case: gradcheck(case.f, case.at, grad=case.grad).status,
    "PyTorch": make_status_function(check_with_pytorch),
    "JAX": make_status_function(check_with_jax),
    "HIPS autograd": make_status_function(check_with_autograd),
    "SciPy": make_status_function(check_with_scipy),
    "the CS231n rule": make_status_function(check_with_cs231n_rule),
}


def print_checker_accuracy(cases):
    columns = "checker", "correct", "false alarms", "misses", "inconclusive"
    print_table_header(f"Statuses on {len(cases)} ill-conditioned cases", *columns)
    for name, get_status in CHECKERS.items():
        with warnings.catch_warnings(action="ignore"):
            counts = Counter((bool(case.correct), get_status(case)) for case in cases)
        correct_count = counts[True, "pass"] + counts[False, "fail"]
        error_counts = counts[True, "fail"], counts[False, "pass"]
        print_row(
            name, correct_count, *error_counts, len(cases) - correct_count - sum(error_counts)
        )


def print_checker_cost():
    print_table_header("The cost of a check", "function", "entries", "evaluations for each", "time")

    def measure_check(name, f, check):
        calls = []
        start = time.process_time()
        report = check(lambda *xs: calls.append(None) or f(*xs))
        duration = format_duration(time.process_time() - start)
        assert report, report
        entry_count = len(report.entries)
        print_row(name, entry_count, f"{len(calls) / entry_count:.1f}", duration)

    for size in (20, 200, 2000):
        at = np.random.default_rng(0).normal(size=size)
        check = partial(gradcheck, at=at, grad=np.cos(at))
        measure_check("Σ sin x, by hand", lambda x: np.sin(x).sum(), check)
    moons, net = load_example("moons"), MLP(2, [16, 16, 1], seed=1337)
    X, d = (array[:10].tolist() for array in moons.make_moons())
    measure_check(
        "the two-moons network on 10 samples",
        lambda: total((1 - target * net(x)).relu() for x, target in zip(X, d)),
        lambda f: gradcheck_parameters(f, net.parameters()),
    )


def print_diagnosis_accuracy():
    """A report that offers the injected mistake among alternatives counts only as ambiguous."""
    title = f"`diagnose_gradient` on {CASES_PER_ROW} injected cases for each row"
    print_table_header(title, "injected", "mistakes", "named", "ambiguous reports", "wrong names")
    rows = {
        "one mistake, in all layers": {"names": injected.ALL_BUGS},
        "one mistake, in one layer": {"names": injected.LAYER_BUGS, "in_one_layer": True},
        "two mistakes": {"names": injected.ALL_BUGS, "count": 2},
        "a mistake outside the catalog": {"names": injected.UNKNOWN_BUGS},
    }
    rng, roundings = np.random.default_rng(2027), list(injected.ROUNDINGS.values())
    for row_name, options in rows.items():
        counts = Counter()
        for index in range(CASES_PER_ROW):
            problem, bugs, grads = injected.inject_bugs(rng, **options)
            rounded = [*map(roundings[index % len(roundings)], grads)]
            report = diagnose_gradient(*problem.make_arguments(rounded))
            counts["injected"] += len(bugs)
            if report.is_ambiguous and set(bugs) & set(report.mistakes):
                counts["ambiguous"] += 1
            else:
                counts.update("named" if name in bugs else "wrong" for name in report.mistakes)
        fraction = f"{counts['named'] / counts['injected']:.1%}"
        print_row(row_name, counts["injected"], fraction, counts["ambiguous"], counts["wrong"])


def print_diagnosis_cost():
    columns = "network", "samples", "correct", "one mistake", "two mistakes", "no match"
    print_table_header("The time of `diagnose_gradient`", *columns)
    rng = np.random.default_rng(0)
    for sizes, p in ([2, 2, 1], 5), ([784, 128, 10], 100), ([784, 128, 10], 1000), ([32] * 21, 100):
        net = MatrixMLP(sizes[0], sizes[1:], activation="tanh", seed=0)
        X, D = rng.normal(size=(p, sizes[0])), rng.normal(size=(p, sizes[-1]))
        _, (first, *others) = net.gradient(X, D)
        first_layers = first, first / p, np.c_[0 * first[:, 0], first[:, 1:] / p], 1.37 * first
        jobs = [partial(diagnose_gradient, net, X, D, [grad, *others]) for grad in first_layers]
        assert [len(job().mistakes) for job in jobs] == [0, 1, 2, 0]
        name = net.graph.name if len(sizes) < 5 else f"{len(sizes) - 1} layers of {sizes[0]}"
        print_row(name, p, *(format_duration(measure_median_time(job, 3)) for job in jobs))


def print_engine_accuracy():
    """A mutant is named if the report has its mistake and its method, and nothing else."""
    columns = "engine", "false alarms in 20 seeds", "time", "mutants", "found", "named"
    print_table_header("`check_engine`", *columns)
    for engine in mutants.CLASS_NAMES:
        cls = mutants.load_engine(engine)
        false_alarm_count = sum(not check_engine(cls, seed) for seed in range(20))
        duration = format_duration(measure_median_time(partial(check_engine, cls)))
        cases = [(m, check_engine(m.load_class())) for m in mutants.MUTANTS if m.engine == engine]
        found_count = sum(report.status == "fail" for _, report in cases)
        named_count = sum(
            [fault[:2] for fault in report.faults] == [(m.method, m.mistake)] for m, report in cases
        )
        print_row(engine, false_alarm_count, duration, len(cases), found_count, named_count)


if __name__ == "__main__":
    print_checker_accuracy(list(generate_cases()))
    for path in sys.argv[1:]:
        print_checker_accuracy(runpy.run_path(path)["CASES"])
    print_checker_cost()
    print_diagnosis_accuracy()
    print_diagnosis_cost()
    print_engine_accuracy()
