"""A failed check of the engine's gradient names the operation or the detached leaf."""

import math

import pytest

from micrograd_cz import Value, define_op, gradcheck, gradcheck_parameters


def define_closure_op(name, forward, compute_new_grad):
    def apply_operation(x):
        out = Value(forward(x.data), (x,), name)
        out._backward = lambda: setattr(x, "grad", compute_new_grad(x, out))
        return out

    return apply_operation


sinh = define_op("sinh", math.sinh, math.cosh)
cube = define_closure_op("cube", lambda x: x**3, lambda x, out: x.grad + 3 * x.data**2 * out.grad)
WRONG_OPS = [
    define_op("wrong_op", math.atan, lambda x: 1 / (1 + x)),
    define_op("wrong_op", math.atan, lambda x: 1.001 / (1 + x * x)),
    define_op("wrong_op", math.atan, lambda x: math.nan),
    define_closure_op("wrong_op", math.exp, lambda x, out: x.grad + x.data * out.grad),
    define_closure_op("wrong_op", math.exp, lambda x, out: out.data * out.grad),
    define_closure_op("wrong_op", math.exp, lambda x, out: x.grad + out.data),
]


@pytest.mark.parametrize("wrong_op", WRONG_OPS)
def test_only_the_wrong_operation_is_named(wrong_op):
    report = gradcheck(lambda a, b: sinh(wrong_op(cube(a * b)) + b).tanh(), [0.9, -0.7])
    assert (report.status, report.culprits) == ("fail", ["wrong_op"])
    assert "'wrong_op' is wrong" in str(report)


@pytest.mark.parametrize("wrong_op", WRONG_OPS)
@pytest.mark.parametrize("f", [lambda op, x: op(x), lambda op, x: 0 * op(x) + x])
def test_wrong_operation_is_named_even_if_the_gradient_is_correct(wrong_op, f):
    assert gradcheck(lambda x: f(wrong_op, x), 0.4).culprits == ["wrong_op"]


def test_correct_operations_pass():
    assert gradcheck(lambda a, b: sinh(cube(a * b) + cube(b)), [0.9, -0.7])


@pytest.mark.parametrize(
    "f", [lambda x: Value(x.data**2), lambda x: x * x.detach(), lambda x: x.data**2]
)
def test_detached_graph_is_reported(f):
    report = gradcheck(f, 3)
    assert (report.status, report.culprits) == ("fail", [])
    assert "cut" in str(report)


def test_function_that_returns_a_stale_node_is_reported():
    w = Value(3)
    loss = w * w
    report = gradcheck_parameters(lambda: loss, [w])
    assert report.status == "fail"
    assert "must rebuild the graph" in str(report)


def test_first_infinite_number_is_reported():
    assert "local derivative is inf is 'sqrt'" in str(gradcheck(lambda x: x.sqrt().sin() * 2, 0))
    with pytest.raises(ValueError, match="value is inf is 'mul'"):
        gradcheck(lambda x: (x * x) + 1, 1e200)


@pytest.mark.parametrize(
    ("has_child", "owner", "compute_new_grad", "expected_cause"),
    [
        (
            True,
            "input",
            lambda x, out: x.grad + out.grad,
            "'copy' is wrong: its _backward closure is assigned to an input",
        ),
        (False, "result", lambda x, out: x.grad + out.grad, "a Value without children"),
        (True, None, None, "no _backward"),
        (True, "result", lambda x, out: out.grad, "(= for +=)"),
        (True, "result", lambda x, out: x.grad + 1, "ignores out.grad"),
        (True, "result", lambda x, out: x.grad + min(out.grad, 5), "clips"),
    ],
)
def test_malformed_closure_gets_a_sentence(has_child, owner, compute_new_grad, expected_cause):
    def copy_value(x):
        out = Value(x.data, (x,) * has_child, "copy")
        if owner:
            node = x if owner == "input" else out
            node._backward = lambda: setattr(x, "grad", compute_new_grad(x, out))
        return out

    report = gradcheck(copy_value, 3.0)
    assert (report.culprits, len(report.notes)) == (["copy"], 1)
    assert expected_cause in report.notes[0]


def test_closure_that_changes_an_unlisted_node_is_named():
    def add(a, b):
        out = Value(a.data + b.data, (a,), "plus")
        out._backward = lambda: [setattr(x, "grad", x.grad + out.grad) for x in (a, b)]
        return out

    assert "not among its children" in str(gradcheck(lambda a, b: add(a, b) * b, [1, 2]))
