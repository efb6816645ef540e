import itertools
import math
import pickle
import random
from types import SimpleNamespace

import pytest
from pytest import approx

from micrograd_cz import Stepper, compute_gradient, draw, nn, viz
from micrograd_cz.engine import Value, toposort


def multiply(a, b, make_closure=None):
    out = Value(a.data * b.data, (a, b), "times")

    def propagate_gradient():
        a.grad += b.data * out.grad
        b.grad += a.data * out.grad

    out._backward = make_closure(a, out) if make_closure else propagate_gradient
    return out


def test_figures_match_micrograd_readme():
    a, b = Value(-4.0), Value(2.0)
    c = 4 * (a + b) + 3 - a
    d = 3 * (a * b + b**3) + (b + a).relu()
    f = (c - (4 * d + (b - a).relu())) ** 2
    g = f / 2 + 10 / f
    g.backward()
    assert (g.data, a.grad, b.grad) == approx((24.7041, 138.8338, 645.5773), abs=5e-5)


def test_a_closure_defines_an_operation():
    a, b = Value(2), Value(5)
    multiply(a, b).tanh().log().backward()
    slope = 1 / (math.sinh(10) * math.cosh(10))
    assert (a.grad, b.grad) == approx((5 * slope, 2 * slope))


def test_a_closure_over_one_child_twice_counts_once():
    x = Value(3)
    multiply(x, x).backward()
    assert x.grad == 6


def test_backward_can_be_called_node_by_node():
    a, b = Value(2), Value(5)
    y = multiply(a + 1, b) * a
    y.grad = 1.0
    for node in reversed(toposort(y)):
        node._backward()
    assert (a.grad, b.grad) == (25, 6)


@pytest.mark.parametrize(
    ("new_grad", "message_pattern"),
    [
        (lambda a, out: 5 * out.grad, "overwrites"),
        (lambda a, out: a.grad + 5, "ignores out.grad"),
        (lambda a, out: a.grad + min(5 * out.grad, 100), "clip"),
    ],
)
def test_invalid_closure_runs_as_in_micrograd_but_has_no_steps(new_grad, message_pattern):
    a = Value(2)
    y = multiply(a, Value(5), lambda a, out: lambda: setattr(a, "grad", new_grad(a, out)))
    with pytest.raises(ValueError, match=f"'times'.*{message_pattern}"):
        Stepper(y + a)
    assert a.grad == 0
    (y * 30 + a).backward()
    assert a.grad == new_grad(SimpleNamespace(grad=1), SimpleNamespace(grad=30))


def test_children_without_a_closure_can_be_drawn_but_not_differentiated():
    y = Value(6, (Value(2, label="a"), Value(3, label="b")), "*", label="c")
    assert "c = a · b" in draw(y).source
    with pytest.raises(ValueError, match=r"'\*'.*no _backward"):
        y.backward()


def test_private_names_and_reprs_match_micrograd():
    a, b = Value(2.0), Value(3.0)
    assert [(a + b)._op, (a * b)._op, (a**2)._op, a.relu()._op, a._op] == [
        "+",
        "*",
        "**2",
        "ReLU",
        "",
    ]
    assert (a * b)._prev == {a, b}
    assert repr(a) == "Value(data=2.0, grad=0)"
    assert repr(nn.MLP(2, [2, 1])) == (
        "MLP of [Layer of [ReLUNeuron(2), ReLUNeuron(2)], Layer of [LinearNeuron(2)]]"
    )


def test_initial_weights_come_from_the_global_random_in_order():
    random.seed(5)
    u = [random.uniform(-1, 1) for _ in range(6)]
    random.seed(5)
    actual = [p.data for p in nn.MLP(2, [2, 1]).parameters()]
    assert actual == [u[0], u[1], 0, u[2], u[3], 0, u[4], u[5], 0]


def test_micrograd_drawing_notebook_runs(tmp_path):
    x = Value(1.0)
    y = (x * 2 + 1).relu()
    y.backward()
    nodes, edges = viz.trace(y)
    assert (len(nodes), len(edges)) == (6, 5)
    assert viz.draw_dot(y, rankdir="TB").render(tmp_path / "gout") == str(tmp_path / "gout.svg")
    assert [path.name for path in tmp_path.iterdir()] == ["gout.svg"]


def test_closure_that_changes_a_non_child_has_no_steps_and_leaves_no_trial_gradient():
    factor, x = Value(3), Value(2)
    out = Value(6, (x,), "scale")

    def propagate_gradient():
        x.grad += 3 * out.grad
        factor.grad += x.data * out.grad

    out._backward = propagate_gradient
    with pytest.raises(ValueError, match=r"'scale'.*not among its children"):
        Stepper(multiply(out, factor))
    assert compute_gradient(out, x).data == 3
    assert (factor.grad, x.grad) == (0, 0)
    out.backward()
    assert (factor.grad, x.grad) == (2, 3)


def test_leaf_with_a_closure_accumulates_as_in_micrograd():
    w, observed = Value(3), []
    w._backward = lambda: observed.append(w.grad)
    (w * 2).backward()
    (w * 5).backward()
    assert (w.grad, observed) == (7, [2, 7])


def test_microgpt_form_takes_the_partials():
    x = Value(4)
    Value(math.log(4), (x,), (0.25,)).backward()
    assert x.grad == 0.25
    Value(16, (x, x), (4, 4)).backward()
    assert x.grad == 8.25
    with pytest.raises(ValueError, match="2 local derivatives for 1 children"):
        Value(1, (x,), (1, 2))


def test_children_name_and_closure_can_be_assigned_in_any_order():
    for names in itertools.permutations(["_prev", "_backward", "_op"]):
        a, b, out = Value(2), Value(5), Value(10)

        def propagate_gradient(a=a, b=b, out=out):
            a.grad += b.data * out.grad
            b.grad += a.data * out.grad

        fields = {"_prev": {a, b}, "_backward": propagate_gradient, "_op": "times"}
        for name in names:
            setattr(out, name, fields[name])
        (3 * out).backward()
        assert (a.grad, b.grad, out._prev, out._op) == (15, 6, {a, b}, "times")


def test_closure_variable_may_be_bound_late():
    x = Value(2)
    out = Value(10, (x,), "scale")
    out._backward = lambda: setattr(x, "grad", x.grad + factor * out.grad)
    factor = 5
    out.backward()
    assert x.grad == 5


def test_closure_does_not_run_before_a_pass():
    x = Value(0, label="x")
    out = Value(0, (x,), "root")
    out._backward = lambda: setattr(x, "grad", x.grad + out.grad / out.data)
    assert "root" in draw(out + 1).source
    with pytest.raises(ZeroDivisionError):
        (out + 1).backward()


def test_side_effects_of_a_closure_see_only_the_real_gradient(capsys):
    x = Value(2)
    out = x * 3
    original, observed, state = out._backward, [], SimpleNamespace(total=0)

    def observe_gradient():
        original()
        observed.append(out.grad)
        state.total += out.grad
        print(out.grad)

    out._backward = observe_gradient
    (out * 7).backward()
    assert (x.grad, observed, state.total, capsys.readouterr().out) == (21, [7], 7, "7.0\n")


def test_copy_of_a_graph_has_the_partials_of_its_closures():
    a = Value(2)
    copied_a, copied_y = pickle.loads(pickle.dumps((a, multiply(a, Value(5)))))
    copied_y.backward()
    assert (a.grad, copied_a.grad) == (0, 5)


def test_infinite_partial_of_a_closure_times_zero_raises():
    x = Value(0)
    root = Value(0, (x,), "root")

    def propagate_gradient():
        x.grad += math.inf * root.grad

    root._backward = propagate_gradient
    with pytest.raises(ValueError, match=r"undetermined: root\(0.0\)"):
        compute_gradient(root**2, x)
