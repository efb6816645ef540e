"""The arguments of the checking functions, and the forms of their report."""

import random
import re

import numpy as np
import pandas as pd
import pytest

from micrograd_cz import MLP, Value, assert_gradients, gradcheck, gradcheck_parameters, losses


@pytest.mark.parametrize(
    ("f", "at", "expected_names"),
    [
        (lambda t: t * t, 3, ["t"]),
        (lambda a, b: a * b, (1, 2), ["a", "b"]),
        (lambda **xs: xs["p"] / xs["q"], {"p": 1, "q": 2}, ["p", "q"]),
        (lambda W: (W * W).sum(), np.array([[1], [2]]), ["W[0, 0]", "W[1, 0]"]),
        (lambda w, b: (w @ w * b).tanh(), [np.array([0.1, 0.2]), 3], ["w[0]", "w[1]", "b"]),
    ],
)
def test_entries_are_named_after_arguments(f, at, expected_names):
    report = gradcheck(f, at)
    assert (report.status, [entry.name for entry in report.entries]) == ("pass", expected_names)


@pytest.mark.parametrize("at", [[], {}, np.zeros(0)])
def test_empty_arguments_are_inconclusive(at):
    assert gradcheck(lambda *xs: Value(1), at).status == "inconclusive"


def test_function_cannot_mutate_the_callers_array():
    def mutate_argument(x):
        x *= 2
        return x.sum()

    at = np.array([1.0, 2.0])
    assert gradcheck(mutate_argument, at, grad=[2, 2])
    assert at.tolist() == [1, 2]


def test_parameters_are_restored_after_an_interrupt():
    w, other = Value(2), Value(3)
    w.grad = other.grad = 7

    def interrupt_when_perturbed():
        if w.data != 2:
            raise KeyboardInterrupt
        return w * other

    assert gradcheck_parameters(lambda: w * other, [w])
    with pytest.raises(KeyboardInterrupt):
        gradcheck_parameters(interrupt_when_perturbed, [w])
    assert (w.data, w.grad, other.grad) == (2, 7, 7)


def test_sample_selects_a_seeded_subset_of_parameters():
    net = MLP(2, [4, 1], activation="tanh", seed=0)

    def run_check(**options):
        return gradcheck_parameters(
            lambda: losses.squared_error(net([1, 2]), 3), net.parameters(), **options
        )

    assert [entry.name for entry in run_check().entries[:3]] == ["w₃₁", "w₃₂", "w₃₀"]
    report = run_check(sample=5)
    assert "sample of 5 of the 17" in str(report)
    assert report.entries == run_check(sample=5).entries != run_check(sample=5, seed=1).entries


@pytest.mark.parametrize(
    ("f", "options", "error_type", "message_pattern"),
    [
        (lambda x: [x, x], {}, TypeError, "scalar"),
        (lambda x: (-x).log(), {}, ValueError, "at the point itself"),
        (lambda x: x + random.random(), {}, ValueError, "two calls"),
        (lambda x: x, {"grad": [1, 2]}, ValueError, "shapes"),
        (Value(1), {}, TypeError, "function"),
    ],
)
def test_invalid_arguments_raise(f, options, error_type, message_pattern):
    with pytest.raises(error_type, match=message_pattern):
        gradcheck(f, 1.0, **options)


def test_report_sorts_by_severity_and_escapes_names():
    at, grad = {"a": 1, "<b>": 2}, {"a": 1, "<b>": 5}
    report = gradcheck(lambda **xs: sum(xs.values()), at, grad=grad)
    assert [line.split()[0] for line in str(report).splitlines()[1:4]] == ["name", "<b>", "a"]
    assert ">&lt;b&gt;</td>" in report._repr_html_()
    with pytest.raises(AssertionError, match="wrong"):
        assert_gradients(lambda **xs: sum(xs.values()), at, grad=grad)


def compute_luminance(color):
    """Return the relative luminance of WCAG 2."""
    channels = np.array([*bytes.fromhex(color)]) / 255
    linear = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722]


def test_html_colors_have_sufficient_contrast_in_any_theme():
    html = gradcheck(lambda a, b: a * b, [2, 3], grad=[3, 5])._repr_html_()
    pairs = re.findall(r"color: #(\w{6}); background: #(\w{6})", html)
    assert len(pairs) == html.count("color:") > 0  # no color relies on the theme's background
    for pair in pairs:
        darker, lighter = sorted(map(compute_luminance, pair))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5


def test_pandas_gradient_is_not_paired_by_position():
    def compute_sum(w):
        return (w * [1, 2]).sum()

    at, grad = pd.Series({"a": 1.0, "b": 1.0}), pd.Series({"b": 2.0, "a": 1.0})
    with pytest.raises(ValueError, match="at and grad have different indexes"):
        gradcheck(compute_sum, at, grad=grad)
    assert gradcheck(compute_sum, at.to_frame().T, grad=grad.to_frame().T)
