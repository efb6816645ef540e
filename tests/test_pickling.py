import copy
import pickle

import pytest

from micrograd_cz import MLP, define_op
from micrograd_cz import Value as V
from tests.helpers import build_chain, build_square_example, run_python

COPIERS = [copy.deepcopy, lambda obj: pickle.loads(pickle.dumps(obj))]


@pytest.mark.parametrize("duplicate", COPIERS)
def test_deep_graph_is_copied(duplicate):
    x, y = build_chain(100_000)
    new_y, new_x = duplicate((y, x))
    new_y.backward()
    assert (new_x.grad, x.grad) == (100_001, 0)


@pytest.mark.parametrize("duplicate", COPIERS)
def test_copy_keeps_labels_attributes_parameters_and_user_operations(duplicate):
    x = V(0, label="x")
    x.color = "red"
    triple = define_op("triple", lambda x: 3 * x, lambda x: 3)
    x, y = duplicate([x, triple(x.sigmoid(4))])
    y.backward()
    assert (x.label, x.color, x.grad) == ("x", "red", 3)


@pytest.mark.parametrize("duplicate", COPIERS)
def test_network_copy_is_independent(duplicate):
    net = MLP(2, [3, 1], activation="tanh", seed=0)
    copied = duplicate(net)
    assert copied([1, 2]).data == net([1, 2]).data
    assert set(copied.parameters()).isdisjoint(net.parameters())


def test_a_graph_is_extended_in_another_process(tmp_path):
    (tmp_path / "graph").write_bytes(pickle.dumps(build_square_example()))
    program = "import pickle; a, b, L = pickle.load(open('graph', 'rb')); (L * a).backward()"
    assert (
        run_python("-c", program + "; print(a.grad, b.grad)", cwd=tmp_path).stdout == "48.0 -32.0\n"
    )
