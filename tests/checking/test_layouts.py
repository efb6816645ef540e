"""`gradcheck` on programs in the layouts of three courses, and on programs with state."""

import numpy as np
import pytest

from micrograd_cz import gradcheck, gradcheck_parameters
from tests.checking.mutants import load_engine

X = np.array([[0.5, -1.0], [2.0, 0.25]])


def make_parameters():
    rng = np.random.default_rng(0)
    return {
        name: rng.normal(size=(2, 2) if "W" in name else (2, 1))
        for name in ("W1", "b1", "W2", "b2")
    }


def compute_cost(p):
    return 0.5 * np.sum((p["W2"] @ np.tanh(p["W1"] @ X + p["b1"]) + p["b2"]) ** 2)


def backpropagate(p):
    A1 = np.tanh(p["W1"] @ X + p["b1"])
    dZ2 = p["W2"] @ A1 + p["b2"]
    dZ1 = p["W2"].T @ dZ2 * (1 - A1**2)
    db1, db2 = dZ1.sum(1, keepdims=True), dZ2.sum(1, keepdims=True)
    return {"dZ2": dZ2, "dW2": dZ2 @ A1.T, "db2": db2, "dW1": dZ1 @ X.T, "db1": db1}


def test_one_dict_with_gradients_keyed_by_d():
    assert gradcheck(compute_cost, make_parameters(), grad=backpropagate)
    assert gradcheck(compute_cost, make_parameters())
    grads = backpropagate(make_parameters())
    grads["dW1"] = grads["dW1"].T
    report = gradcheck(compute_cost, make_parameters(), grad=grads)
    assert report.notes == ["The gradient of p['W1'] is transposed: its transpose matches."]
    del grads["db1"]
    with pytest.raises(ValueError, match="or with a d before each"):
        gradcheck(compute_cost, make_parameters(), grad=grads)


def test_lists_of_biases_and_weights():
    def compute_listed_cost(biases, weights):
        assert (type(biases), type(weights)) == (list, tuple)
        return compute_cost(dict(zip(["b1", "b2", "W1", "W2"], [*biases, *weights])))

    p, g = make_parameters(), backpropagate(make_parameters())
    at = [p["b1"], p["b2"]], (p["W1"], p["W2"])
    report = gradcheck(compute_listed_cost, at, grad=([g["db1"], -g["db2"]], [g["dW1"], g["dW2"]]))
    assert [name for name, status in report.arguments.items() if status != "pass"] == ["biases[1]"]
    with pytest.raises(ValueError, match=r"grad\[0\] must be a list of 2"):
        gradcheck(compute_listed_cost, at, grad=([g["db1"]], [g["dW1"], g["dW2"]]))


def test_arrays_are_perturbed_in_place_and_restored():
    p = make_parameters()
    assert gradcheck_parameters(lambda: compute_cost(p), p, grad=lambda: backpropagate(p))
    assert gradcheck_parameters(lambda: p["b1"].sum(), iter([p["b1"]]), grad=[[[1], [1]]])
    report = gradcheck_parameters(lambda: compute_cost(p), [[p["b2"]]], grad=[[0 * p["b2"]]])
    assert report.arguments == {"parameters[0][0]": "fail"}
    assert all(np.array_equal(p[name], array) for name, array in make_parameters().items())


def test_array_that_is_listed_twice_has_its_whole_gradient_twice():
    w = np.array([3.0], np.float32)
    assert gradcheck_parameters(lambda: float(w[0]) ** 2, [w, w[:]], grad=[[6], [6]])


@pytest.mark.parametrize("array", [np.array([1, 2]), [1.0, 2.0], np.broadcast_to(1.0, 2)])
def test_array_that_cannot_be_perturbed_is_refused(array):
    with pytest.raises(TypeError, match="writable NumPy array of floats"):
        gradcheck_parameters(lambda: 0, [array], grad=[[0, 0]])


def test_layer_that_returns_an_array():
    W, dout = np.array([[1.0, 2, 3], [4, 5, 6]]), np.array([[1, -2, 0.5], [3, 0, 1]])
    options = {"upstream": dout, "grad": (dout @ W.T, X.T @ dout)}
    assert gradcheck(lambda x, w: x @ w, [X, W], **options)
    assert gradcheck(lambda x, w: x @ w, [X, W], upstream=dout)
    assert gradcheck(lambda x, w: 2 * x @ w, [X, W], **options).status == "fail"
    for f in (lambda x, w: (x @ w)[0], lambda x, w: (x @ w, (x, w))):
        with pytest.raises(TypeError, match="shape of upstream"):
            gradcheck(f, [X, W], **options)


@pytest.mark.parametrize("interrupted_call", [None, 5])
def test_model_with_a_setter_keeps_its_numbers(interrupted_call):
    model, calls = np.array([0.5, -0.8]), []

    def set_and_evaluate(w):
        model[:] = w
        calls.append(None)
        if len(calls) == interrupted_call:
            raise KeyboardInterrupt
        return model[0] ** 2

    try:
        assert gradcheck(set_and_evaluate, model, grad=[1, 0])
    except KeyboardInterrupt:
        assert interrupted_call
    assert model.tolist() == [0.5, -0.8]


def test_ignored_argument_is_reported():
    w = np.array([1.0, 2.0])
    assert "f ignores _" in str(gradcheck(lambda _: np.sum(w**2), w, grad=2 * w))
    assert "ignores" not in str(gradcheck(lambda x: x * x, 0, grad=1))


@pytest.mark.parametrize(
    "check",
    [
        lambda cls: gradcheck(lambda x: (cls(x) * cls(x)).data, 3.0),
        lambda cls: gradcheck(lambda x: cls(x) * cls(x), 3.0, grad=6),
        lambda cls: gradcheck(lambda x: x, cls(3.0)),
        lambda cls: gradcheck_parameters(lambda: 0, [cls(3.0)]),
    ],
)
def test_another_engine_is_refused(check):
    with pytest.raises(TypeError, match=r"Node from the module dispatch.*check_engine"):
        check(load_engine("dispatch"))


def test_czech_report():
    text = str(gradcheck(lambda a, b: a * b, [0.5, 3], grad=[-3, -0.5], lang="cs"))
    assert text.startswith("kontrola gradientu: chyba (2× chybně)")
    assert ("−0,5" in text, text.splitlines()[-1]) == (True, "Gradient má opačné znaménko.")
