import gc
import math
import operator
import re
import weakref
from fractions import Fraction

import numpy as np
import pytest
from pytest import approx

from micrograd_cz import MLP, Module, compute_gradient, compute_jvp, dot, maximum, softmax, train
from micrograd_cz import Value as V
from micrograd_cz.engine import toposort
from tests.helpers import build_chain, build_square_example, run_python


def test_sigmoid_neuron_matches_cs231n():
    w, x = [V(2), V(-3)], [V(-1), V(-2)]
    y = dot(w, x, -3).sigmoid()
    y.backward()
    assert y.data == approx(0.731058579)
    assert [v.grad for v in w + x] == approx([-0.196611933, -0.393223866, 0.393223866, -0.5898358])


def test_backward_on_a_leaf_adds_one():
    x = V(5)
    x.backward()
    x.backward()
    assert x.grad == 2


def test_leaves_accumulate_and_interior_nodes_reset():
    x = V(1)
    y = x * 2 + 1 + 1
    assert [y.backward() or x.grad for _ in range(3)] == [2, 4, 6]
    x = V(3)
    h = x * x
    (2 * h).backward()
    (3 * h).backward()
    assert x.grad == 30


def test_gradient_uses_the_recorded_data():
    a, b = V(2), V(3)
    y = a * b
    b.data = 100
    y.backward()
    assert a.grad == 3


def test_each_node_comes_after_its_inputs():
    order = toposort(build_square_example()[2])
    assert [node.label for node in order] == ["a", "b", "u", "s", "L"]


def test_chain_of_a_million_operations_is_differentiated_and_freed():
    x, y = build_chain(1_000_000)
    y.backward()
    assert x.grad == 1_000_001
    reference = weakref.ref(y)
    del y
    assert reference() is None


def test_graph_has_no_reference_cycles():
    gc.disable()
    try:
        x = V(2)
        y = (x * x).tanh() + 1
        y.backward()
        reference = weakref.ref(x)
        del x, y
        assert reference() is None
    finally:
        gc.enable()


def test_two_runs_give_the_same_bits_steps_and_dot():
    program = (
        "from micrograd_cz import *\n"
        "net = MLP(2, [3, 2], activation='tanh', seed=1)\n"
        "E = losses.squared_error(net([1, 2]), [0, 1]); E.backward()\n"
        "print([p.grad for p in net.parameters()], list(Stepper(E)), draw(E).source)"
    )
    first, second = (run_python("-c", program, env={"PYTHONHASHSEED": s}).stdout for s in "12")
    assert "digraph" in first
    assert first == second


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (V(3.0) - np.uint8(2), 1),
        (np.uint8(2) - V(3.0), -1),
        (np.float32(2) * V(1), 2),
        (V(2) ** np.int64(3), 8),
        (V(Fraction(1, 3)), 1 / 3),
        (V(np.array(2.5)) + np.array(1), 3.5),
        (V(True), 1),
    ],
)
def test_any_real_number_becomes_a_float(result, expected):
    assert type(result.data) is float
    assert result.data == expected


@pytest.mark.parametrize(
    ("f", "grads"),
    [
        (lambda a: np.dot(a, a), [2, 6]),
        (lambda a: a @ np.array([4, 5]), [4, 5]),
        (np.mean, [0.5, 0.5]),
        (np.std, [-0.5, 0.5]),
        (lambda a: np.exp(a).sum(), [math.e, math.e**3]),
        (lambda a: np.tanh(a).sum(), [math.cosh(1) ** -2, math.cosh(3) ** -2]),
        (lambda a: (a[0] * np.array([1, 2])).sum(), [3, 0]),
        (sum, [1, 1]),
        (max, [0, 1]),
        (lambda a: sorted(a)[0], [1, 0]),
    ],
)
def test_numpy_and_builtins_keep_the_gradient(f, grads):
    a = np.array([V(1), V(3)])
    f(a).backward()
    assert [v.grad for v in a] == approx(grads)


@pytest.mark.parametrize("convert", [math.exp, float])
def test_conversion_to_float_raises(convert):
    with pytest.raises(TypeError, match=r"\.exp\(\).*\.data"):
        convert(V(1))


@pytest.mark.parametrize("invalid", ["3", None, [1, 2], 1j, V(1), np.timedelta64(5, "ns")])
def test_non_real_data_raises(invalid):
    with pytest.raises(TypeError, match="number"):
        V(invalid)


def test_assigning_a_value_to_data_raises():
    p = V(1)
    with pytest.raises(TypeError, match=r"\.data"):
        p.data -= V(0.1)
    assert p.data == 1


def test_comparison_and_formatting_use_the_number_and_hashing_the_node():
    two = V(2)
    assert two == 2
    assert two != V(2)
    assert not V(0)
    assert V(1) < two <= 2 < V(3)
    assert len({two, two, V(2)}) == 2
    assert f"{two:.3f}" == "2.000"


def test_repr_has_the_label_if_there_is_one():
    assert repr(V(2, label="w")) == "Value(data=2.0, grad=0, label='w')"
    assert repr(V(2)) == "Value(data=2.0, grad=0)"


def test_integer_value_is_an_index():
    assert ("abc"[V(2)], int(V(2.7))) == ("c", 2)
    with pytest.raises(TypeError, match=r"integer; got 1\.5"):
        "abc"[V(1.5)]


def test_pass_after_an_interrupted_one_is_right():
    def interrupt():
        raise KeyboardInterrupt

    a, b, L = build_square_example()
    interrupted = L * 2
    interrupted._backward = interrupt
    with pytest.raises(KeyboardInterrupt):
        (interrupted + L).backward()
    L.backward()
    assert (a.grad, b.grad) == (16, -16)


@pytest.mark.parametrize(
    ("f", "op_name"),
    [
        (lambda x: x.sqrt() ** 2, "sqrt"),
        (lambda x: x**0.5 * x**0.5, "power"),
        (lambda x: x.sqrt().cos(), "sqrt"),
        (lambda x: (x * x).sqrt(), "sqrt"),
        (lambda x: abs(x.sqrt()) * x.sqrt(), "sqrt"),
        (lambda x: (x ** V(0.5)) ** 2, "pow"),
    ],
)
def test_zero_times_infinity_raises_before_any_change(f, op_name):
    x = V(0)
    with pytest.raises(ValueError, match=rf"undetermined: {op_name}\(0.0"):
        (f(x) + x).backward()
    assert x.grad == 0


@pytest.mark.parametrize(
    "f",
    [
        lambda x: (x.sqrt() - 1).relu(),
        lambda x: (x - 1).relu().sqrt() ** 2,
        lambda x: maximum(x.sqrt(), 1),
        lambda x: 0 * x.sqrt(),
        lambda x: V(0) * x.sqrt(),
        lambda x: (x - 1).relu() * x.sqrt(),
        lambda x: x.sqrt() ** 0,
        lambda x: x ** V(0),
    ],
)
def test_inactive_branch_masks_an_infinite_partial(f):
    x = V(0)
    (f(x) + x).backward()
    assert x.grad == 1


@pytest.mark.parametrize(
    ("symbol", "update"),
    [("-", operator.isub), ("+", operator.iadd), ("*", operator.imul), ("/", operator.itruediv)],
)
def test_augmented_assignment_to_a_parameter_warns_and_builds_a_graph(symbol, update):
    net = MLP.from_weights([[[2, 3]]], output="identity")
    w, _ = net.parameters()
    assert update(w, 0.5).data == update(3, 0.5)
    net([1]).backward()
    with pytest.warns(RuntimeWarning, match=re.escape(f"p.data {symbol}= step")) as records:
        assert update(w, 0.5).data == update(3, 0.5)
    assert (w.data, records[0].filename) == (3, __file__)


def test_value_of_another_engine_is_named():
    class Scalar:
        data, grad, backward = 1.0, 0.0, None

    for use in (V, V(1).__mul__, lambda x: dot([x], [1]), lambda x: compute_gradient(x, V(1))):
        with pytest.raises(TypeError, match=r"Scalar from the module .*test_engine.*check_engine"):
            use(Scalar())


@pytest.mark.parametrize("compute_term", [lambda w: w * 1.0, lambda w: V(2) * 3, lambda w: w * w])
def test_subtraction_from_a_bias_builds_a_graph(compute_term):
    net = MLP(1, [1], seed=0)
    net([1]).backward()
    w, b = net.parameters()
    potential = b
    potential -= compute_term(w)
    assert potential.data == b.data - compute_term(w).data


def test_accumulation_onto_a_bias_is_still_traced():
    class Line(Module):
        def __init__(self):
            self.w, self.b = V(2), V(1)

        def __call__(self, x):
            total = self.b
            total += self.w * x[0]
            return total

        def parameters(self):
            return [self.w, self.b]

    assert train(Line(), [1, 2], [3, 4], epochs=2).engine == "traced"


def test_infinity_minus_infinity_raises_in_every_mode():
    x = V(0)
    y = (x + x * x).sqrt() - x.sqrt()
    for differentiate in (y.backward, lambda: compute_gradient(y, x), lambda: compute_jvp(y, x, 1)):
        with pytest.raises(ValueError, match="gives ∞ − ∞"):
            differentiate()
    assert x.grad == 0


def test_powers_do_not_hide_nan():
    nan = V(math.nan)
    for y in (nan**0, nan ** V(0), V(1) ** nan):
        assert math.isnan(y.data)
        assert np.isnan(y.op.kernel(*(np.array([x.data]) for x in y.inputs))).all()


def test_error_of_a_power_names_the_exponent():
    with pytest.raises(OverflowError, match=r"power\(10.0\) with the parameter 400"):
        V(10) ** 400


def test_augmented_assignment_builds_a_graph_elsewhere():
    net = MLP(1, [1], seed=0)
    net([1]).backward()
    w, b = net.parameters()
    potential = b
    potential += w * 2
    assert potential.data == b.data + 2 * w.data
    x = V(3)
    (x * x).backward()
    x -= 0.5 * x.grad
    assert x.data == 0


@pytest.mark.parametrize(
    ("mistake", "message_pattern"),
    [
        (lambda x: x ^ 2, r"x \*\* 2"),
        (lambda x: 2 ^ x, r"x \*\* 2"),
        (lambda x: softmax([x, 1]).backward(), "list of 2 outputs.*loss"),
        (lambda x: MLP(1, [3])([x]).backward(), "list of 3 outputs.*loss"),
    ],
)
def test_common_mistakes_get_a_remedy(mistake, message_pattern):
    with pytest.raises(TypeError, match=message_pattern):
        mistake(V(1))
