"""The notes on how a wrong gradient relates to the numerical one."""

import numpy as np
import pytest

from micrograd_cz import gradcheck


@pytest.mark.parametrize(
    ("factor", "expected_note"),
    [(-1, "sign flipped"), (2, "factor of 2"), (0.5, "factor of 1/2"), (37, "factor of 37")],
)
def test_constant_factor_is_reported(factor, expected_note):
    at = np.array([0.3, 1.1, -2])
    assert expected_note in str(gradcheck(lambda x: np.sin(x).sum(), at, grad=factor * np.cos(at)))


def test_each_array_has_its_own_status_and_note():
    def f(W, b):
        return np.sin(W).sum() + (b * b).sum()

    W, b = np.array([[0.3, 1.1]]), np.array([2.0, 3.0])
    report = gradcheck(f, [W, b], grad=[np.cos(W), b])
    assert report.arguments == {"W": "pass", "b": "fail"}
    assert "W: pass, b: fail" in str(report)
    assert report.notes == ["The gradient of b is off by a constant factor of 1/2."]
    assert gradcheck(f, [W, b], grad=[np.cos(W) + 3e-4, 2 * b]).notes == []


def test_transposed_gradient_is_recognized():
    square, rectangular = np.array([[0.3, 1.1], [-2, 0.7]]), np.arange(6.0).reshape(2, 3)
    report = gradcheck(lambda W: np.sin(W).sum(), square, grad=np.cos(square).T)
    assert report.notes == ["The gradient of W is transposed: its transpose matches."]
    with pytest.raises(ValueError, match="of W is transposed"):
        gradcheck(lambda W: np.sin(W).sum(), rectangular, grad=np.cos(rectangular).T)


@pytest.mark.parametrize(("grad", "digit_count"), [(1.5729, "five"), (1.57, "three")])
def test_rounded_gradient_is_reported_as_rounded(grad, digit_count):
    (note,) = gradcheck(lambda w: np.tanh(2 * w - 0.5), 0.5, grad=grad).notes
    assert f"agrees to {digit_count} digits, as a rounded number would" in note


def test_note_states_a_factor_without_guessing_its_cause():
    """Every σ′ is ¼ in this network, so omitting the hidden one looks like a sum of 4 samples."""

    def compute_loss(W, v):
        hidden = 1 / (1 + np.exp(-W @ [1, 1, 2]))
        return 0.5 * (1 / (1 + np.exp(-v @ [1, *hidden])) - 1) ** 2

    at = [np.array([[0, 0.5, -0.25], [1, 1, -1]]), np.array([-0.5, 2, -1])]
    grad = [np.outer([-1 / 4, 1 / 8], [1, 1, 2]), [-1 / 8, -1 / 16, -1 / 16]]
    expected_notes = ["The gradient of W is off by a constant factor of 4."]
    assert gradcheck(compute_loss, at, grad=grad).notes == expected_notes
