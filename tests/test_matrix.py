import numpy as np
import pytest
from hypothesis import given, settings
from numpy.testing import assert_allclose
from pytest import approx

from micrograd_cz import MatrixMLP, Value, assert_gradients, losses
from tests.helpers import assert_same_weights, generate_problems


@settings(max_examples=200)
@given(generate_problems())
def test_matrix_and_scalar_gradients_agree(problem):
    net, X, D, loss, reduction = problem
    mlp = net.to_mlp()
    E = getattr(losses, loss)([mlp(x) for x in X], D, reduction)
    E.backward()
    expected = [[[w.grad for w in (n.b, *n.w)] for n in layer.neurons] for layer in mlp.layers]
    actual, gradients = net.gradient(X, D, loss, reduction)
    assert actual == approx(E.data, rel=1e-10, abs=1e-10)
    assert_same_weights(gradients, expected, 1e-10)
    assert_allclose(net.predict(X), mlp.predict(X), 1e-10, 1e-10)


@settings(max_examples=40)
@given(generate_problems())
def test_gradient_matches_finite_differences(problem):
    net, *rest = problem

    def compute_gradient(*weights):
        net.set_weights(weights)
        return net.gradient(*rest)

    assert_gradients(
        lambda *w: compute_gradient(*w)[0], net.weights(), grad=lambda *w: compute_gradient(*w)[1]
    )


@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-9), ("float32", 1e-6)])
def test_gradient_matches_mazurs_example(mazur, dtype, tolerance):
    net = MatrixMLP.from_mlp(mazur, dtype)
    E, gradients = net.gradient([0.05, 0.10], [0.01, 0.99], "squared_error")
    expected = (0.298371109, 0.082167041, 0.000438568)
    assert (E, gradients[1][0, 1], gradients[0][0, 1]) == approx(expected, abs=tolerance)
    assert gradients[0].dtype == net.predict([0, 0]).dtype == dtype


def test_gradient_sums_over_several_chunks():
    X = np.random.default_rng(0).normal(size=(10_001, 2))
    E, (grad,) = MatrixMLP.from_weights([[[1, 2, 3]]], output="identity").gradient(X, X[:, 0])
    error = 1 + X @ [1, 3]
    assert approx(error @ error / 2) == E
    assert_allclose(grad[0], [error.sum(), *(error @ X)])


def test_large_logits_do_not_overflow():
    net = MatrixMLP.from_weights([[[0, 1000], [0, -1000]]], output="softmax")
    E, (grad,) = net.gradient([1], [1])
    assert (E, grad.tolist()) == (2000, [[1, 1], [-1, -1]])


@pytest.mark.parametrize(
    ("output", "loss"),
    [("identity", "cross_entropy"), ("sigmoid", "cross_entropy"), ("tanh", "binary_cross_entropy")],
)
def test_loss_with_incompatible_output_raises(output, loss):
    with pytest.raises(ValueError, match=f"{loss} needs a .* output, not {output}"):
        MatrixMLP(1, [2], output=output).gradient([1], [0, 1], loss)


def test_overflow_raises():
    with pytest.raises(FloatingPointError):
        MatrixMLP.from_weights([[[0, 1e200]]], output="identity").predict([1e200])


@pytest.mark.parametrize("sizes", [(1, 1), (2, 3), (40, 1), (40, 300, 2)])
@pytest.mark.parametrize("row_count", [1, 600])
def test_predict_rejects_nonfinite_inputs_even_under_zero_weights(sizes, row_count):
    net = MatrixMLP(sizes[0], sizes[1:], activation="tanh", seed=0)
    X = np.random.default_rng(0).normal(size=(row_count, sizes[0]))
    expected = X
    for index, W in enumerate(net.weights()):
        expected = (np.tanh(expected) if index else expected) @ W[:, 1:].T + W[:, 0]
    np.testing.assert_allclose(net.predict(X), expected, atol=1e-12)
    net.set_weights([np.zeros_like(W) for W in net.weights()])
    X[-1, -1] = np.inf
    with pytest.raises(ValueError, match=f"inf in row {row_count - 1}"):
        net.predict(X)


def test_predict_uses_an_overridden_call():
    class DoubledMatrixMLP(MatrixMLP):
        def __call__(self, X):
            return 2 * super().__call__(X)

    assert DoubledMatrixMLP.from_weights([[[1, 2]]], output="identity").predict([3]) == [[14]]


def test_parameters_raises_instead_of_returning_an_empty_list():
    with pytest.raises(TypeError, match=r"no Values.*to_mlp"):
        MatrixMLP(2, [1]).parameters()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("offset", [-1e4, -500, -52, 0, 52, 480, 1e4])
def test_softmax_does_not_depend_on_a_shift_of_the_logits(dtype, offset):
    net = MatrixMLP.from_weights([[[0, 1], [1, 1]]], output="softmax", dtype=dtype)
    assert_allclose(net.predict([offset]), np.array([[1, np.e]]) / (1 + np.e), rtol=1e-6)


def test_gradient_of_a_disconnected_loss_raises():
    net = MatrixMLP.from_weights([[[0, 1]]], output="identity")
    with pytest.raises(ValueError, match="disconnected"):
        net.gradient([1], [3], loss=lambda y, d: Value((y.data - d.data) ** 2))
