"""A Value as an index gives what an integer gives in a plain loop."""

import math
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pytest import approx

from micrograd_cz import (
    MLP,
    Value,
    compile_batch_loss,
    compute_batch_loss,
    compute_gradient,
    losses,
    softmax,
    take,
    total,
    train,
    vectorize,
)
from tests.helpers import ROOT, assert_same_weights, run_python

X, D = [[0, 0.5], [2, -1], [1, 2], [2, 0.25]], [2, 0, 1, 1]

# Each is a function of a network, a table of three rows of Values, and a sample.
COMPILED = {
    "network": lambda net, table, x, d: -net(x)[d].log(),
    "softmax": lambda net, table, x, d: softmax([w * x[1] for w in net(x)])[d],
    "slice": lambda net, table, x, d: net(x)[::-1][d],
    "computed_index": lambda net, table, x, d: net(x)[2 - d],
    "embedding": lambda net, table, x, d: net(take(table, x[0]))[0],
    "bigram": lambda net, table, x, d: take(table, x[0])[d * (2 - d)] ** 2,
    "class_weights": lambda net, table, x, d: take([0, 1, 5], d) * net(x)[1],
    "array_rows": lambda net, table, x, d: net(take(np.arange(6).reshape(3, 2), d))[0],
    "negative_index": lambda net, table, x, d: net(x)[d - 1],
    "infinite_item": lambda net, table, x, d: take([*net(x), -math.inf], d),
}
FALLBACK = {
    "int": lambda net, table, x, d: net(x)[int(d)],
    "plain_list": lambda net, table, x, d: net(table[x[0]])[0],
    "array": lambda net, table, x, d: np.array([0.5, 1, 5])[d] * net(x)[0],
    "ragged_rows": lambda net, table, x, d: (
        total(take([table[0], table[1][:1], []], d)) + net(x)[0]
    ),
    "equality": lambda net, table, x, d: (y := net(x))[0] * (y[d] == y[2]),
    "maximum": lambda net, table, x, d: (y := net(x))[0] * (y[d] != max(y)),
    "index": lambda net, table, x, d: (y := net(x))[0] * y.index(y[d]),
    "set": lambda net, table, x, d: (y := net(x))[0] * len({y[d], y[2]}),
    "identity": lambda net, table, x, d: (lambda y: total(v for v in y if v is not y[d]))(net(x)),
    "id": lambda net, table, x, d: (y := net(x))[0] * (id(y[d]) == id(y[2])),
    "later_branch": lambda net, table, x, d: max((y := net(x))[d] * y[0] + y[1] * y[2], 0),
    "inner_gradient": lambda net, table, x, d: compute_gradient((y := net(x))[d] * y[2], y[2]),
    "new_leaves": lambda net, table, x, d: net(list(map(Value, x)))[0],
}


def make_model():
    table = [[Value(0.3 * i - 0.2 * j) for j in range(2)] for i in range(3)]
    return MLP(2, [3], output="softmax", seed=1), table


@pytest.mark.parametrize("name", COMPILED | FALLBACK)
def test_loss_and_gradient_are_those_of_a_loop_over_plain_numbers(name):
    sample_loss, results = (COMPILED | FALLBACK)[name], []
    for is_batched in (False, True):
        net, table = make_model()
        function = lambda x, d, net=net, table=table: sample_loss(net, table, x, d)  # noqa: E731
        loss = compute_batch_loss(function, X, D, "sum") if is_batched else sum(map(function, X, D))
        loss.backward()
        results.append([loss.data, *(w.grad for w in net.parameters() + [*row for row in table])])
    assert_allclose(*results, atol=1e-12)
    if name in COMPILED:
        assert "equal" in compile_batch_loss(function, X, D)


@pytest.mark.parametrize("name", ["int", "plain_list", "array"])
def test_fallback_names_take_and_the_line(name):
    net, table = make_model()
    with pytest.raises(TypeError, match=r"test_indexing.py, line \d+.*take\(items, index\)"):
        compile_batch_loss(lambda x, d: FALLBACK[name](net, table, x, d), X, D)


@pytest.mark.parametrize("row", [0, 2])
@pytest.mark.parametrize(
    ("index", "error_type", "message"),
    [(3, IndexError, "index 3 is out of range for 3"), (0.5, TypeError, "integer; got 0.5")],
)
def test_invalid_index_names_its_row(row, index, error_type, message):
    indices = np.where(np.arange(4) == row, index, 1)
    with pytest.raises(error_type, match=rf"(?s){message}.*in row {row}"):
        vectorize(lambda i: take([1, 2, 3], i))(indices)


def test_take_returns_the_item_itself_and_rejects_labeled_items():
    items = [Value(1), Value(2)]
    assert take(items, 1) is take(items, Value(-1)) is items[1]
    with pytest.raises(TypeError, match="items must be a sequence"):
        take({0: 1}, 0)
    with pytest.raises(TypeError, match="labels and positions"):
        take(pd.Series([1, 2], [1, 0]), 0)


def test_changes_to_a_selected_item_reach_it():
    counts = [Value(0), Value(0)]
    for count in counts:
        count.visits = 0

    def count_class(d):
        take(counts, d).data += 1
        take(counts, d).visits += 10
        return d

    def mark_class(d):
        take(counts, d).is_marked = True
        return d

    vectorize(count_class)([1, 0, 1])
    vectorize(mark_class)([1, 0])
    assert [(v.data, v.visits, v.is_marked) for v in counts] == [(1, 10, True), (2, 20, True)]


def test_table_beyond_the_limit_runs_on_the_scalar_engine():
    table = np.arange(100_002.0).reshape(-1, 2)
    assert vectorize(lambda i: take(table, i))([7, 50_000]).tolist() == [[14, 15], [1e5, 1e5 + 1]]
    with pytest.raises(TypeError, match="at most 100,000"):
        compile_batch_loss(lambda x, d: take(table, d)[0], [0], [0])


@pytest.mark.parametrize("engine", ["matrix", "traced", "scalar"])
@pytest.mark.parametrize("output", ["softmax", "identity"])
def test_custom_loss_indexes_the_outputs_by_class(engine, output):
    net, reference = (MLP(2, [3], output=name, seed=0) for name in (output, "softmax"))
    get_probabilities = softmax if output == "identity" else lambda y: y
    history = train(net, X, D, 0.1, 3, lambda y, d: -get_probabilities(y)[d].log(), engine=engine)
    assert history.loss == approx(train(reference, X, D, 0.1, 3, losses.cross_entropy).loss)
    assert_same_weights(net.weights(), reference.weights(), 1e-12)


@pytest.mark.parametrize("engine", ["auto", "scalar"])
@pytest.mark.parametrize(
    "get_weight", [lambda d: 5 * (d == 1), lambda d: 5 - 5 * (d != 1), lambda d: {1: 5}.get(d, 0)]
)
def test_one_hot_target_compares_as_its_class(engine, get_weight):
    net = make_model()[0]
    expected = -5 * np.log(net.predict(X[2:])[:, 1]).sum() / len(X)
    history = train(net, X, D, 0.1, 1, lambda y, d: -get_weight(d) * y[d].log(), engine=engine)
    assert history.loss == approx([expected])


def test_soft_label_is_no_index():
    with pytest.raises(ValueError, match="one-hot"):
        train(make_model()[0], X[:2], [[0, 1, 0], [0.5, 0, 0.5]], loss=lambda y, d: y[d])


def test_character_example_is_traced_and_approaches_the_entropy(tmp_path):
    output = run_python(ROOT / "examples" / "characters.py", cwd=tmp_path).stdout
    loss, entropy = map(float, re.findall(r"\d+\.\d+", output))
    assert output.startswith("engine traced")
    assert entropy < loss < 1.1 * entropy
