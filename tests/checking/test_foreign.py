"""The copy of another engine's graph. The expected gradients are calculated by hand."""

import math

import pytest
from pytest import approx

from micrograd_cz import Stepper
from micrograd_cz.derivatives.foreign import get_expected_gradient, get_original, import_graph
from micrograd_cz.engine import toposort
from tests.checking.mutants import load_engine


def find_marks(root):
    nodes = toposort(import_graph(root))
    return {get_original(x): g for x in nodes if (g := get_expected_gradient(x)) is not None}


def build_graph(cls):
    a, b = cls(2.0), cls(-3.0)
    u = a * a
    v = (u - b).sigmoid()
    y = 1 / v * u
    y.backward()
    return a, u, y


@pytest.mark.parametrize("engine", ["closures", "partials"])
def test_correct_graph_keeps_its_numbers_and_has_no_mark(engine):
    a, _, y = build_graph(load_engine(engine))
    nodes = toposort(import_graph(y))
    assert all((x.data, x.grad) == (get_original(x).data, get_original(x).grad) for x in nodes)
    assert all(x.op.is_builtin for x in nodes if x.op)
    assert find_marks(y) == {}
    stepper = Stepper(nodes[-1])
    stepper.run()
    leaf = next(x for x in nodes if get_original(x) is a)
    assert a.grad == approx(4 * (1 - 3 * math.exp(-7))) == stepper.grad(leaf)
    assert all(map(str, stepper))


def test_first_wrong_gradient_is_marked_and_steps_use_the_wrong_derivative():
    cls = load_engine("closures", ("1 - out.data**2", "1 - out.data"))
    x = cls(0.25, label="x")
    u = x * 2
    y = u.tanh() * 3
    assert find_marks(y) == {}
    y.backward()
    assert find_marks(y) == {u: approx(3 / math.cosh(0.5) ** 2)}
    stepper = Stepper(import_graph(y))
    stepper.run()
    assert stepper.grad("x") == approx(6 * (1 - math.tanh(0.5))) == x.grad


@pytest.mark.parametrize(
    ("engine", "edit"),
    [("closures", ("b.grad += a.data", "b.grad = a.data")), ("partials", ("grad +=", "grad ="))],
)
def test_overwritten_gradient_is_marked(engine, edit):
    a = load_engine(engine, edit)(3.0)
    y = a * a
    y.backward()
    assert (find_marks(y), a.grad) == ({a: 6}, 3)


def test_node_that_is_missing_from_the_children_is_left_unchanged():
    cls = load_engine("closures", ('(a, b), "*"', '(a,), "*"'))
    a, b = cls(2.0), cls(3.0)
    y = a * b
    y.backward()
    import_graph(y)
    assert (a.grad, b.grad, y.grad) == (3, 2, 1)


def test_update_kink_and_unknown_operation_give_no_mark():
    cls = load_engine("closures", ("if self.data > 0", "if self.data >= 0"), ('"exp"', '"mine"'))
    w, x = cls(2.0), cls(3.0)
    y = (w * x - 6).relu().exp()
    y.backward()
    w.data -= 0.1 * w.grad
    assert find_marks(y) == {}


def test_graph_without_known_attributes_is_refused():
    with pytest.raises(TypeError, match="Node from the module dispatch must have _prev"):
        import_graph(load_engine("dispatch")(1.0))
