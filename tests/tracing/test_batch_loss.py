import math
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pytest import approx

from micrograd_cz import (
    MLP,
    Value,
    assert_gradients,
    compile_batch_loss,
    compute_batch_loss,
    compute_gradient,
    compute_hessian,
    define_op,
    gradcheck,
    losses,
    softmax,
    vectorize,
)
from micrograd_cz.engine import toposort
from micrograd_cz.tracing import tracer
from micrograd_cz.utils import progress


def test_inputs_are_the_captured_values_and_a_penalty_can_be_added():
    w = Value(3)
    square = w * w
    loss = compute_batch_loss(lambda x, d: square * x[0] + 2 * d, [1, 3], [1, 1])
    assert loss.inputs == (square,)
    (loss + w**2).backward()
    assert (loss.data, w.grad) == (20, 18)


def test_targets_of_a_matrix_are_a_list():
    loss = compute_batch_loss(
        lambda x, d: x[1] * d[0] + len(d), [[0, 2], [0, 3]], [[1], [10]], "sum"
    )
    assert loss.data == 34


def test_targets_of_a_sample_make_a_flat_list_of_outputs_one_sample():
    net = MLP.from_weights([[[1, 0], [4, 0]]], output="identity")

    def compute_sample_loss(x, d):
        return losses.mean_squared_error([y.relu() for y in net(x)], d)

    assert compute_batch_loss(compute_sample_loss, [0], [[0, 0]]).data == (1 + 16) / 2


def test_targets_of_a_sample_may_be_the_classes_of_a_sequence():
    def compute_sample_loss(x, d):
        return losses.cross_entropy([[0.5, 0.5], [0.25, 0.75]], d, "sum")

    assert compute_batch_loss(compute_sample_loss, [0], [[0, 1]]).data == approx(-math.log(0.375))


def test_loss_from_plain_numbers_can_be_read_but_not_differentiated():
    w = Value(2)
    loss = compute_batch_loss(lambda x, d: Value((w * x[0]).data ** 2), [1, 2], [0, 0])
    assert loss.data == 10
    with pytest.raises(ValueError, match="graph is disconnected"):
        loss.backward()


def test_each_call_uses_the_current_weights_and_constants():
    w = Value(1)
    for k in (2.0, 3.0, 0.0, 5.0):
        w.data, w.grad = w.data + 1, 0
        loss = compute_batch_loss(lambda x, d, k=k: k * w * x[0], [1], [0])
        loss.backward()
        assert (loss.data, w.grad) == (k * w.data, k)


def test_program_prints_the_matrix_form():
    net = MLP(2, [16, 16, 1], activation="tanh", seed=0)
    program = compile_batch_loss(lambda x, d: losses.squared_error(net(x), d), [[1, 2]], [1])
    assert str(program) == (
        "matmul 16×2, tanh 16, matmul 16×16, tanh 16, matmul 1×16, squared_error 1"
    )


def test_class_indices_compile_and_invalid_ones_name_the_row():
    w = Value(0.5)

    def compute_sample_loss(x, d):
        return losses.cross_entropy([w * x[0], x[0] * 0], d, from_logits=True)

    assert "cross_entropy" in str(compile_batch_loss(compute_sample_loss, [2], [0]))
    loss = compute_batch_loss(compute_sample_loss, [2, 2], [0, 1], "sum")
    assert loss.data == approx(2 * math.log(1 + math.e) - 1)
    with pytest.raises(ValueError, match=r"row 2 .*class index"):
        compute_batch_loss(compute_sample_loss, [2, 2, 2], [0, 1, 0.5])


@pytest.mark.parametrize(
    ("sample_loss", "error_type", "message_pattern"),
    [
        (lambda x, d: (x[0] - 0.5).log(), ValueError, r"log\(-0.5\)"),
        (lambda x, d: (1 / x[0]).tanh(), ZeroDivisionError, "division by zero"),
        (lambda x, d: (1000 - 1000 * x[0]).exp(), OverflowError, "too large"),
        (lambda x, d: (x[0].log(), d)[1], ValueError, r"log\(0.0\)"),
        (lambda x, d: losses.binary_cross_entropy(d, 2 - x[0]), ValueError, "from 0 to 1"),
    ],
)
@pytest.mark.parametrize("row", [0, 9000])
def test_domain_errors_name_the_row(sample_loss, error_type, message_pattern, row):
    X = np.ones(10_000)
    X[row] = 0
    with pytest.raises(error_type, match=rf"row {row} .*{message_pattern}"):
        compute_batch_loss(sample_loss, X, np.full(len(X), 0.5))


@pytest.mark.parametrize("X", [[-1, math.e], [math.e, -1]])
def test_caught_domain_error_is_a_branch(X):
    def compute_sample_loss(x, d):
        try:
            return x[0].log()
        except ValueError:
            return d

    assert compute_batch_loss(compute_sample_loss, X, [5, 5], "sum").data == 6


@pytest.mark.parametrize("X", [[0, 4], [4, 0]])
def test_zero_times_infinity_is_as_on_the_scalar_engine(X):
    w = Value(0)
    with pytest.raises(ValueError, match="undetermined: sqrt"):
        compute_batch_loss(lambda x, d: (x[0] + w).sqrt() ** 2, X, [0, 0]).backward()
    w.grad = 0
    compute_batch_loss(lambda x, d: (x[0] + w).relu().sqrt(), X, [0, 0], "sum").backward()
    assert w.grad == 0.25


def test_captured_infinite_derivative_behind_an_inactive_branch_gives_zero():
    w = Value(0)
    root = w.sqrt()
    compute_batch_loss(lambda x, d: (root - x[0]).relu(), [1, 2], [0, 0]).backward()
    assert w.grad == 0


def test_nested_calls_and_derivatives_match_their_formulas():
    w = Value(2)

    def compute_sample_loss(x, d):
        inner_sum = compute_batch_loss(lambda u, _: u[0] * x[0] * w, [1, 2], [0, 0], "sum")
        return inner_sum + compute_gradient(w * x[0] ** 2 + x[1], x[0])

    loss = compute_batch_loss(compute_sample_loss, [[1, 1], [3, 3], [2, 0]], [0, 0, 0], "sum")
    loss.backward()
    assert (loss.data, w.grad) == (60, 30)  # Σ (3 + 2) · w · x


def test_memory_is_bounded_by_blocks():
    net = MLP(1, [100, 1], seed=0)
    X = np.linspace(0, 1, 100_000)
    tracemalloc.start()
    loss = compute_batch_loss(lambda x, d: net(x), X, X)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 20e6  # the values and gradients of all rows would take 320 MB
    assert_allclose(loss.data, net.predict(X).mean())


def test_long_chains_need_no_recursion_and_the_trace_has_a_limit(monkeypatch):
    f = vectorize(lambda x: sum(i * x for i in range(5000)).relu())
    assert f.value_and_grad([2.0])[1][0] == 4999 * 5000 / 2
    monkeypatch.setattr(tracer, "MAX_TRACE_NODES", 1000)
    for g in (f, vectorize(lambda x: sum([x] * 2000))):
        with pytest.raises(ValueError, match="at most 1,000 operations"):
            g([2.0])


@pytest.mark.parametrize(
    ("changes", "error_type", "message_pattern"),
    [
        ({"D": [1, 2, 3]}, ValueError, "shape"),
        ({"D": [1, math.nan]}, ValueError, "nan in row 1"),
        ({"X": pd.Series([1, 2], [1, 0]), "D": pd.Series([1, 2])}, ValueError, "indexes"),
        ({"reduction": "max"}, ValueError, "reduction"),
        ({"sample_loss": "mse"}, TypeError, "sample_loss"),
        ({"sample_loss": lambda x, d: d.data}, TypeError, "must return a Value"),
    ],
)
def test_invalid_arguments_raise(changes, error_type, message_pattern):
    with pytest.raises(error_type, match=message_pattern):
        compute_batch_loss(**{"sample_loss": lambda x, d: d, "X": [1, 2], "D": [1, 2]} | changes)


def test_infinite_mask_stays_on_arrays():
    w = Value(1)
    loss = compute_batch_loss(lambda x, d: softmax([w * x[0], d, d - math.inf])[0], [1, 1], [1, 1])
    loss.backward()
    assert (loss.inputs, loss.data, w.grad) == ((w,), 0.5, 0.25)


def test_gradient_can_be_checked_but_not_differentiated():
    wrong_square = define_op("wrong_square", lambda x: x * x, lambda x: x)

    def compute_loss(w, square=lambda x: x * x):
        return compute_batch_loss(lambda x, d: square(w * x[0] - d), [1, 2], [3, 1])

    assert_gradients(compute_loss, 0.3)
    assert not gradcheck(lambda w: compute_loss(w, wrong_square), 0.3)
    w = Value(0.3)
    with pytest.raises(ValueError, match="batch_loss"):
        compute_hessian(compute_loss(w), [w])


def test_long_run_shows_a_progress_bar(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_is_interactive", lambda: True)
    monkeypatch.setattr(progress, "DISPLAY_DELAY_SECONDS", 0)
    compute_batch_loss(lambda x, d: x[0] * d, [1, 2, 3], [1, 2, 3])
    assert "3/3" in capsys.readouterr().err


def test_hinge_written_with_max_may_return_a_plain_zero():
    w = Value(1)
    loss = compute_batch_loss(lambda x, d: max(0, 1 - d * w * x[0]), [2, 0.5], [1, 1], "sum")
    loss.backward()
    assert (loss.data, w.grad) == (0.5, -0.5)


def test_labels_can_be_read_and_survive_a_fallback():
    w = Value(2, label="w")

    def compute_sample_loss(x, d):
        y = w * x[0]
        y.label = y.label or "y"
        return y if y > 0 else d

    loss = compute_batch_loss(compute_sample_loss, [1, 2], [0, 0])
    assert [node.label for node in toposort(loss) if node.label] == ["w", "y", "y"]
