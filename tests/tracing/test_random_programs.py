"""The traced result is that of a plain loop over Values, on random programs."""

import itertools
import random

import autograd
import autograd.numpy as anp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from micrograd_cz import (
    Module,
    Value,
    compile_batch_loss,
    compute_batch_loss,
    define_op,
    dot,
    losses,
    maximum,
    softmax,
    take,
    total,
    train,
)
from micrograd_cz.engine import Constant
from tests.helpers import REFERENCE_OPS

hypot = define_op(
    "traced_hypot",
    lambda a, b: (1 + a * a + b * b) ** 0.5,
    lambda a, b: (a / (1 + a * a + b * b) ** 0.5, b / (1 + a * a + b * b) ** 0.5),
)


def split_rows(items, width):
    return list(itertools.batched(items, width, strict=True))


def accumulate_in_place(result, terms):
    for term in terms:
        result += 2 * term
    return result.sin()


def count_use(weight):
    weight.use_count = getattr(weight, "use_count", 0) + 1
    return 1 / weight.use_count


# Each statement maps 12 earlier nodes `v`, 12 parameters `w`, an input `i` from 0 to 2 and the
# model to a list of new nodes.
TRACEABLE_STATEMENTS = {
    **{name: lambda v, w, i, model, f=f: [f(v[0], v[1])] for name, (f, _) in REFERENCE_OPS.items()},
    "layer": lambda v, w, i, model: [
        (sum(a * b for a, b in zip(row, v[:3])) + row[3]).tanh() for row in split_rows(w, 4)
    ],
    "tied_layer": lambda v, w, i, model: [
        dot(row, x).sin() for x in split_rows(v[:9], 3) for row in split_rows(model.w[:6], 3)
    ],
    "convolution": lambda v, w, i, model: [dot(w[:3], v[i : i + 3], v[0]) for i in range(4)],
    "attention": lambda v, w, i, model: [
        sum(a * b for a, b in zip(query, key)).tanh()
        for query in split_rows(v[:6], 3)
        for key in split_rows(v[6:], 3)
    ],
    "prefix_sums": lambda v, w, i, model: list(itertools.accumulate(v[:5])),
    "mixed_sum": lambda v, w, i, model: [
        total([v[0] * w[0], w[1] * w[2], v[1] * v[2], 0, v[3]]) + 2
    ],
    "zeros": lambda v, w, i, model: [total([0, 0]) + 0 * v[0], sum(a * 0 for a in w[:3]) + v[1]],
    "softmax": lambda v, w, i, model: softmax(v[:3]),
    "cross_entropy": lambda v, w, i, model: [losses.cross_entropy(v[:3], 1, from_logits=True)],
    "detach": lambda v, w, i, model: [v[0].detach() * v[1], w[0].detach() * v[2]],
    "define_op": lambda v, w, i, model: [hypot(v[0], v[1]), hypot(w[0], 2)],
    "changing_constant": lambda v, w, i, model: [v[0] * model.constant],
    "take": lambda v, w, i, model: [take(v[:3], i), take([*w[:2], 4], 2 - i)],
    "embedding": lambda v, w, i, model: take(split_rows([*w[:3], *v[:3]], 2), i),
    "indexed_softmax": lambda v, w, i, model: [softmax(v[:3])[i].log()],
    "identity_comparison": lambda v, w, i, model: [v[0] * ((y := v[1].sin()) in [v[2].cos(), y])],
    "set_of_nodes": lambda v, w, i, model: [v[0] * len({v[1].relu(), v[1].relu(), w[0], w[1]})],
    "local_state": lambda v, w, i, model: [accumulate_in_place(w[0], v[:3])],
    "unused_node": lambda v, w, i, model: [(v[0].sin().exp(), v[1])[1]],
}
FALLBACK_STATEMENTS = {
    "branch": lambda v, w, i, model: [v[1] if v[0] > 0 else v[2].sin()],
    "parameter_branch": lambda v, w, i, model: [v[0] if w[0] > 0.1 else -v[0]],
    "data": lambda v, w, i, model: [v[0] * v[1].data],
    "dropout": lambda v, w, i, model: [v[0] * (model.rng.random() > 0.1)],
    "counter": lambda v, w, i, model: [v[0] * (model.count_call() > 3)],
    "plain_indexing": lambda v, w, i, model: [v[i], w[int(i)] * np.arange(3.0)[i]],
    "selected_comparison": lambda v, w, i, model: [v[0] * (take(w[:3], i) == w[1])],
    "tie": lambda v, w, i, model: [v[0] * h.index(max(h)) for h in [[x.relu() for x in v[:3]]]],
    "argmax": lambda v, w, i, model: [
        y * (y == max(h)) for h in [[x.relu() for x in v]] for y in h[:2]
    ],
    "number_comparison": lambda v, w, i, model: [v[0] * (i == 1) + v[1] * (maximum(v[2], 0) == 0)],
    "new_leaf": lambda v, w, i, model: [v[0] * Value(i)],
    "noise": lambda v, w, i, model: [v[0] + sum(map(model.rng.gauss, [0.0]))],
    "weight_attribute": lambda v, w, i, model: [v[0] * count_use(w[0])],
    "running_mean": lambda v, w, i, model: [v[0] - model.update_mean(v[1].data)],
    "filled_cache": lambda v, w, i, model: [v[0] * vars(model).setdefault("cached_scale", 0.7)],
    "captured_node": lambda v, w, i, model: [v[0] * model.captured_node],
    "singular_sqrt": lambda v, w, i, model: [v[0].relu().sqrt()],
    "invalid_log": lambda v, w, i, model: [(v[0] + 1.5).log()],
    "undetermined": lambda v, w, i, model: [
        (v[0] - v[0].detach() + w[0] - w[0].detach()).sqrt() ** 2
    ],
}
STATEMENTS = TRACEABLE_STATEMENTS | FALLBACK_STATEMENTS


class RandomModel(Module):
    def __init__(self, names, seed):
        self.rng = rng = random.Random(seed)
        self.w = [Value(rng.uniform(-1, 1)) for _ in range(8)]
        self.captured_node = self.w[0].exp()
        self.constant, self.call_count, self.mean = 0.5, 0, np.zeros(1)
        self.statements = [
            (
                STATEMENTS[name],
                [int(rng.expovariate(0.2)) for _ in range(12)],
                rng.choices(self.w, k=12),
            )
            for name in names
        ]

    def count_call(self):
        self.call_count += 1
        return self.call_count

    def update_mean(self, number):
        self.mean += 0.1 * (number - self.mean)
        return self.mean.item()

    def __call__(self, x):
        nodes = [*self.w[:2], *x[1:]]
        for statement, offsets, w in self.statements:
            operands = [nodes[-1 - offset % len(nodes)] for offset in offsets]
            nodes += statement(operands, w, x[0], self)
        return sum(nodes[-6:]).sin()

    def compute_sample_loss(self, x, d):
        return (self(x) - d) ** 2

    def parameters(self):
        return self.w


def compute_loop_loss(sample_loss, X, D):
    terms = [sample_loss(list(map(Constant, x)), Constant(d)) for x, d in zip(X, D)]
    return total(terms) / len(terms)


def make_data(seed):
    rng = np.random.default_rng(seed)
    return np.column_stack([rng.integers(0, 3, 5), rng.normal(size=(5, 3))]), rng.normal(size=5)


def descend(compute_loss, model, X, D):
    """Return the losses and the weights of two steps, between which a constant changes."""
    history = []
    for _ in range(2):
        model.zero_grad()
        loss = compute_loss(model.compute_sample_loss, X, D)
        loss.backward()
        history.append(loss.data)
        for w in model.w:
            w.data -= 0.05 * w.grad
        model.constant += 1
    return history + [w.data for w in model.w]


def descend_with_train(model, X, D):
    def change_constant(epoch, history):
        model.constant += 1

    history = train(model, X, D, 0.05, 2, lambda y, d: (y - d) ** 2, callback=change_constant)
    return history.loss + [w.data for w in model.w]


def make_name_lists(names):
    return st.lists(st.sampled_from(list(names)), min_size=1, max_size=7)


@settings(max_examples=200)
@given(make_name_lists(STATEMENTS) | make_name_lists(list(STATEMENTS)[::-1]), st.integers(0, 10**6))
def test_results_and_errors_equal_those_of_the_scalar_loop(names, seed):
    X, D = make_data(seed)
    runs = [lambda model: descend(compute_batch_loss, model, X, D)]
    runs.append(lambda model: descend_with_train(model, X, D))
    reference_model = RandomModel(names, seed)
    try:
        expected = descend(compute_loop_loss, reference_model, X, D)
    except ValueError as error:
        for run in runs:
            with pytest.raises(
                ValueError, match="undetermined" if "undet" in str(error) else "row"
            ):
                run(RandomModel(names, seed))
        return
    for run in runs:
        model = RandomModel(names, seed)
        assert_allclose(run(model), expected, rtol=1e-7, atol=1e-9)
        assert_allclose(model.mean, reference_model.mean)
        assert model.call_count == reference_model.call_count
        assert model.rng.getstate() == reference_model.rng.getstate()


@settings(max_examples=60)
@given(make_name_lists(list(TRACEABLE_STATEMENTS)[::-1]), st.integers(0, 10**6))
def test_pure_programs_compile_and_predict(names, seed):
    X, D = make_data(seed)
    model = RandomModel(names, seed)
    assert "power" in repr(compile_batch_loss(model.compute_sample_loss, X, D))
    expected = [[model(list(map(Value, x))).data] for x in X]
    assert_allclose(model.predict(X), expected, rtol=1e-7, atol=1e-9)
    assert train(model, X, D, 0.01, epochs=1).engine == "traced"


@pytest.mark.parametrize(
    ("token_count", "width", "row_count"), [(2, 3, 4), (6, 16, 3), (6, 16, 40)]
)
def test_attention_matches_autograd(token_count, width, row_count):
    rng = np.random.default_rng(0)
    weights = rng.normal(size=(3, width, width)) / width
    X = rng.normal(size=(row_count, token_count * width))

    def compute_attention(xp, weights, x):
        queries, keys, values = (x.reshape(token_count, width) @ W for W in weights)
        return xp.sum(xp.sin(xp.tanh(queries @ keys.T) @ values))

    expected_loss, expected_gradient = autograd.value_and_grad(
        lambda weights: sum(compute_attention(anp, weights, x) for x in X)
    )(weights)
    values = np.vectorize(Value, otypes="O")(weights)
    loss = compute_batch_loss(
        lambda x, d: compute_attention(np, values, np.array(x)), X, X[:, 0], "sum"
    )
    loss.backward()
    assert loss.op.name == "batch_loss"
    assert_allclose(loss.data, expected_loss)
    assert_allclose([w.grad for w in values.flat], expected_gradient.ravel(), atol=1e-12)
