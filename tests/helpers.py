"""Independent references, and strategies for random graphs and networks."""

import os
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import autograd.numpy as anp
import numpy as np
from hypothesis import strategies as st

from micrograd_cz import MatrixMLP, Value, dot, logsumexp, maximum, minimum, total

ROOT = Path(__file__).parent.parent


def _make_positive(x):
    return x * x + 0.5


# For each row of the table: its use on Values, and the same in HIPS autograd. All stay in domain.
REFERENCE_OPS = {
    "add": (lambda a, b: a + b,) * 2,
    "sub": (lambda a, b: a - b,) * 2,
    "mul": (lambda a, b: a * b,) * 2,
    "div": (lambda a, b: a / _make_positive(b),) * 2,
    "pow": (
        lambda a, b: _make_positive(a.sin()) ** b.sin(),
        lambda a, b: _make_positive(anp.sin(a)) ** anp.sin(b),
    ),
    "power": (lambda a, b: a**2 + _make_positive(b) ** -1.5,) * 2,
    "maximum": (maximum, anp.maximum),
    "minimum": (minimum, anp.minimum),
    "identity": (lambda a, b: +a, lambda a, b: a),
    "neg": (lambda a, b: -a,) * 2,
    "abs": (lambda a, b: abs(a), lambda a, b: anp.abs(a)),
    "exp": (lambda a, b: a.sin().exp(), lambda a, b: anp.exp(anp.sin(a))),
    "log": (lambda a, b: _make_positive(a).log(), lambda a, b: anp.log(_make_positive(a))),
    "sqrt": (lambda a, b: _make_positive(a).sqrt(), lambda a, b: anp.sqrt(_make_positive(a))),
    "sin": (lambda a, b: a.sin(), lambda a, b: anp.sin(a)),
    "cos": (lambda a, b: a.cos(), lambda a, b: anp.cos(a)),
    "tanh": (lambda a, b: a.tanh(), lambda a, b: anp.tanh(a)),
    "sigmoid": (lambda a, b: a.sigmoid(1.7), lambda a, b: (1 + anp.tanh(0.85 * a)) / 2),
    "relu": (lambda a, b: a.relu(), lambda a, b: a * (a > 0)),
    "leaky_relu": (lambda a, b: a.leaky_relu(0.2), lambda a, b: a * (1 if a > 0 else 0.2)),
    "softplus": (lambda a, b: a.softplus(), lambda a, b: anp.logaddexp(0.0, a)),
    "dot": (lambda a, b: dot([a, 2], [b, a], b), lambda a, b: a * b + 2 * a + b),
    "total": (lambda a, b: total([a, b, a, 1]), lambda a, b: a + b + a + 1),
    "logsumexp": (
        lambda a, b: logsumexp([a, b, 0]),
        lambda a, b: anp.logaddexp(anp.logaddexp(a, b), 0.0),
    ),
}
SMOOTH_OPS = sorted(set(REFERENCE_OPS) - {"maximum", "minimum", "abs", "relu", "leaky_relu"})

points = st.lists(st.integers(-2000, 2000).map(lambda n: n / 1009 + 1e-4), min_size=3, max_size=3)


def generate_programs(names=tuple(REFERENCE_OPS), max_length=8):
    """Generate lists of (operation, index of an earlier node, index of an earlier node)."""
    index = st.integers(0, 99)
    return st.lists(
        st.tuples(st.sampled_from(names), index, index), min_size=1, max_size=max_length
    )


def execute_program(program, xs, reference=False):
    nodes = list(xs)
    for name, a, b in program:
        nodes.append(REFERENCE_OPS[name][reference](nodes[a % len(nodes)], nodes[b % len(nodes)]))
    return sum(nodes[len(xs) :]) + 0.5 * nodes[0] * nodes[1] - nodes[2]


_ELEMENTWISE = ["sigmoid", "tanh", "relu", "leaky_relu", "softplus", "identity", "sin"]


@st.composite
def generate_problems(draw):
    """Generate a network, samples, a loss that is valid for its output, and a reduction."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    hidden = draw(st.lists(st.sampled_from(_ELEMENTWISE), max_size=2))
    output = draw(st.sampled_from(["softmax", "softmax", "sigmoid", *_ELEMENTWISE]))
    sizes = [draw(st.integers(1, 3)) for _ in range(len(hidden) + 2)]
    sizes[-1] += output == "softmax"
    steepness = draw(st.sampled_from([1, 0.5, 2.5])) if "sigmoid" in (*hidden, output) else 1
    weights = [rng.uniform(-1, 1, (b, a + 1)) for a, b in pairwise(sizes)]
    net = MatrixMLP.from_weights(weights, activation=hidden, output=output, steepness=steepness)
    p = draw(st.integers(1, 4))
    D = rng.uniform(0, 1, (p, sizes[-1]))
    if output == "softmax":
        D = D / D.sum(1, keepdims=True) if draw(st.booleans()) else np.eye(sizes[-1])[D.argmax(1)]
    names = ["squared_error", "mean_squared_error"]
    if output in ("sigmoid", "softmax"):
        names.append("binary_cross_entropy")
    if output == "softmax":
        names.append("cross_entropy")
    loss, reduction = (
        draw(st.sampled_from(names[::-1])),
        draw(st.sampled_from([None, "sum", "mean"])),
    )
    return net, rng.normal(size=(p, sizes[0])), D, loss, reduction


def build_square_example():
    """L = (a·b + a)² at a = 2 and b = −3, where ∂L/∂a = 16 and ∂L/∂b = −16."""
    a, b = Value(2, label="a"), Value(-3, label="b")
    u = a * b
    s = u + a
    L = s**2
    u.label, s.label, L.label = "u", "s", "L"
    return a, b, L


def build_chain(length):
    x = y = Value(1.0)
    for _ in range(length):
        y = y + x
    return x, y


def run_python(*arguments, env=None, **options):
    """Run a fresh interpreter that finds this checkout."""
    env = (
        os.environ | {"PYTHONPATH": str(ROOT), "MPLBACKEND": "agg", "PYTHONUTF8": "1"} | (env or {})
    )
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(
        command, env=env, capture_output=True, encoding="utf-8", timeout=120, **options
    )


def assert_same_weights(actual, expected, tolerance=0.0):
    for a, b in zip(actual, expected, strict=True):
        np.testing.assert_allclose(a, b, rtol=tolerance, atol=tolerance, strict=False)
