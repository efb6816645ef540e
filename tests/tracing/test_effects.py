"""A function with side effects runs once for each row, exactly as in a loop."""

import itertools
import operator
import os
import random
import sys
import time
import tracemalloc
from collections import Counter, deque
from functools import partial
from types import ModuleType, SimpleNamespace

import numpy as np
import pytest

from micrograd_cz import Value, compile_batch_loss, compute_batch_loss, define_op, vectorize
from micrograd_cz.tracing.tracer import ConcretizationError

global_count = 0


def make_global_counter():
    global global_count
    global_count = 0

    def increment():
        global global_count
        global_count += 1
        return global_count

    return increment


def make_nonlocal_counter():
    count = 0

    def increment():
        nonlocal count
        count += 1
        return count

    return increment


def make_class_counter():
    class ClassCounter:
        count = 0

        def __call__(self):
            type(self).count += 1
            return self.count

    return ClassCounter()


def make_module_counter():
    config = ModuleType("config")
    config.count = 0

    def increment():
        config.count += 1
        return config.count

    return increment


def make_item_counter(container):
    def increment():
        container[0] += 1
        return float(container[0])

    return increment


def make_value_counter():
    count = Value(0)

    def increment():
        count.data += 1
        return count

    return increment


def make_attribute_counter(holder):
    holder.count = 0

    def increment():
        holder.count += 1
        return holder.count

    return increment


def make_row_counter(rows, is_method):
    def increment():
        row = rows[-1]
        row += [0]
        return len(row)

    return (lambda: rows[-1].append(0) or len(rows[-1])) if is_method else increment


def make_array_counter(array, increment):
    return lambda: (increment(array), float(array.flat[-1]))[1]


def add_one(array):
    array += 1


def make_appender(items):
    return lambda: items.append(0) or len(items)


def make_global_source(seed_generator, draw):
    seed_generator(0)
    return draw


def make_mapped_source(rng):
    return lambda: sum(map(rng.normal, [0, 1]))


def make_vectorized_source(rng):
    draw = np.vectorize(rng.normal, "d")
    return lambda: float(draw(0))


SOURCES = {
    "random": lambda: make_global_source(random.seed, lambda: random.random()),
    "gauss": lambda: make_global_source(random.seed, lambda: random.gauss()),
    "rare_draw": lambda: make_global_source(random.seed, lambda: random.random() < 0.3),
    "numpy_global": lambda: make_global_source(np.random.seed, lambda: np.random.rand()),
    "numpy_generator": lambda: np.random.default_rng(0).normal,
    "mapped_generator": lambda: make_mapped_source(np.random.default_rng(0)),
    "mapped_global": lambda: make_global_source(np.random.seed, make_mapped_source(np.random)),
    "numpy_wrapper": lambda: make_vectorized_source(np.random.RandomState(0)),
    "partial": lambda: partial(random.Random(0).uniform, 0, 1),
    "iterator": lambda: partial(next, itertools.cycle([1, 1, 1, 2])),
    "generator": lambda: partial(next, (i // 3 for i in range(99))),
    "global": make_global_counter,
    "nonlocal": make_nonlocal_counter,
    "class_attribute": make_class_counter,
    "module_attribute": make_module_counter,
    "list_item": lambda: make_item_counter([0]),
    "dict_item": lambda: make_item_counter(Counter()),
    "array_item": lambda: make_item_counter(np.zeros(3)),
    "value": make_value_counter,
    "list_append": lambda: make_appender([]),
    "deque_append": lambda: make_appender(deque()),
    "value_attribute": lambda: make_attribute_counter(Value(0)),
    "subclass_attribute": lambda: make_attribute_counter(type("Weight", (Value,), {})(0)),
    "large_list_item": lambda: make_item_counter([0] * 1000),
    "large_list_append": lambda: make_appender([0] * 1000),
    "large_array_item": lambda: make_item_counter(np.zeros(1000)),
    "large_array_update": lambda: make_array_counter(np.zeros(1000), add_one),
    "large_array_view": lambda: make_array_counter(np.zeros((99, 9)), lambda a: add_one(a[-1])),
    "large_array_out": lambda: make_array_counter(np.zeros(1000), lambda a: np.add(1, a, out=a)),
    "positional_out": lambda: make_array_counter(np.zeros(1000), lambda a: np.add(1, a, a)),
    "unpacked_out": lambda: make_array_counter(np.zeros(1000), lambda a: np.add(*(1, a, a))),
    "method_out": lambda: make_array_counter(np.zeros(1000), lambda a: (a + 1).cumsum(0, None, a)),
    "bound_method": lambda: partial(
        lambda rows: operator.call(rows[0].append, 0) or len(rows[0]), [[] for _ in range(1000)]
    ),
    "stored_method": lambda: partial(
        lambda rows: (_ := rows[0].append)(0) or len(rows[0]), [[] for _ in range(1000)]
    ),
    "large_array_method": lambda: make_array_counter(np.zeros(1000), lambda a: a.fill(a[0] + 1)),
    "nested_update": lambda: make_row_counter([[] for _ in range(1000)], is_method=False),
    "nested_append": lambda: make_row_counter([[] for _ in range(1000)], is_method=True),
    "iterator_in_a_list": lambda: partial(
        lambda xs: dict(zip("a", xs[0]))["a"], [itertools.count()]
    ),
    "setattr": lambda: partial(
        lambda vs: setattr(vs[0], "data", vs[0].data + 1) or vs[0].data, [Value(0)]
    ),
    "backward": lambda: partial(lambda vs: (2 * vs[0]).backward() or vs[0].grad, [Value(0)]),
    "nested_iterator": lambda: partial(lambda xs: next(xs[0]), [itertools.count()] * 1000),
}


@pytest.mark.parametrize("make_source", SOURCES.values(), ids=SOURCES)
def test_each_row_gets_the_next_draw_or_state(make_source):
    source = make_source()
    expected = [(Value(x) * source()).data for x in range(1, 8)]
    source = make_source()
    actual = vectorize(lambda x: x * source())(range(1, 7)).tolist()
    assert [*actual, (Value(7) * source()).data] == expected


@pytest.mark.parametrize(
    "draw",
    [
        lambda: int.from_bytes(os.urandom(6)),
        lambda: int.from_bytes(*map(os.urandom, [6])),
        lambda: random.SystemRandom().random(),
        lambda: np.random.default_rng().random(),
        lambda: time.sleep(1e-6) or time.perf_counter_ns() % 10**12,
    ],
)
def test_sources_without_visible_state_draw_for_each_row(draw):
    assert len(set(vectorize(lambda x: x + draw())(np.zeros(5)))) == 5


def test_random_operation_draws_once_for_each_row():
    rng, reference = random.Random(0), random.Random(0)
    add_noise = define_op("add_noise", lambda x: x + rng.random(), lambda x: 1.0)
    assert vectorize(add_noise)(np.zeros(4)).tolist() == [reference.random() for _ in range(4)]


def test_print_runs_for_each_row(capsys):
    vectorize(lambda x: print("row") or x)([1, 2, 3])
    assert capsys.readouterr().out == "row\n" * 3


def test_state_that_carries_a_graph_is_differentiated():
    w, state = Value(2), [Value(1)]

    def compute_sample_loss(x, d):
        state[0] = state[0] * w * x[0]
        return state[0]

    loss = compute_batch_loss(compute_sample_loss, [1, 1, 1], [0, 0, 0], "sum")
    loss.backward()
    assert (loss.data, w.grad, state[0].data) == (2 + 4 + 8, 1 + 4 + 12, 8)


def test_unused_generator_local_state_and_filled_cache_do_not_prevent_compilation():
    rng, cache, matrix = np.random.default_rng(0), {}, np.ones((2, 2))

    def compute_sample_loss(x, d, is_training=False):
        terms = []
        terms.append(np.sum(matrix @ np.array(x)) * cache.setdefault("scale", 2.0))
        return terms[0] + (rng.normal() if is_training else d)

    assert "matmul" in repr(compile_batch_loss(compute_sample_loss, [[1, 2]], [0]))


def test_value_that_accumulates_in_an_attribute_of_a_value():
    w = Value(1)
    w.total = 0

    def accumulate(x):
        w.total = w.total + x
        return w.total

    assert vectorize(accumulate)([1, 2, 3, 4]).tolist() == [1, 3, 6, 10]


@pytest.mark.parametrize("convert", [np.array, np.ndarray.tolist, lambda X: dict(enumerate(X))])
def test_data_that_is_only_read_is_not_copied_or_searched(convert):
    w = Value(1)

    def measure_peak_bytes(data):
        def compute_sample_loss(x, d):
            terms, loss = [], 0
            terms.append(w * x[0] * data[0][1])
            loss += sum(terms) / len(data)
            return loss

        tracemalloc.start()
        assert compute_batch_loss(compute_sample_loss, [1, 2], [0, 0]).inputs == (w,)
        peak_bytes = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak_bytes

    *_, small, large = (measure_peak_bytes(convert(np.ones((p, 2)))) for p in (500, 500, 50_000))
    assert large < 1.5 * small


def test_operator_that_is_replaced_on_the_class_is_called(monkeypatch):
    multiply = Value.__mul__
    monkeypatch.setattr(Value, "__mul__", lambda a, b: multiply(a, b) + 1)
    assert vectorize(lambda x: x * 2)([1, 2, 3]).tolist() == [3, 5, 7]


@pytest.mark.parametrize("name", ["add", "sub", "mul", "truediv", "pow"])
@pytest.mark.parametrize("prepare", [lambda x: x, lambda x: x + 0, lambda x: max(x, 0)])
def test_reflected_operator_of_a_subclass_has_priority(name, prepare):
    w = type("Weight", (Value,), {f"__r{name}__": lambda self, other: other * 10})(2)
    assert vectorize(lambda x: getattr(operator, name)(prepare(x), w))([1, 2]).tolist() == [10, 20]


def store_attribute(state, x):
    state.output = x


def store_item(state, x):
    state.items[0] = x


def append_item(state, x):
    state.items.append(x)


def store_weight_attribute(state, x):
    state.weights[-1].last_input = x


def take_maximum(state, x):
    max(x, 0)


def draw_number(state, x):
    random.normalvariate()


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        (store_attribute, "changes output"),
        (store_item, "changes an object of the type list"),
        (append_item, "changes an object of the type list"),
        (store_weight_attribute, "changes last_input"),
        (take_maximum, "branches"),
        (draw_number, "calls Random.random"),
    ],
)
def test_compilation_error_names_the_cause_and_its_line(statement, cause):
    state = SimpleNamespace(items=[0], weights=[Value(0), Value(1)])
    location = rf"\(test_effects.py, line {statement.__code__.co_firstlineno + 1}\)"
    with pytest.raises(ConcretizationError, match=f"{cause}.*{location}"):
        compile_batch_loss(lambda x, d: statement(state, x[0]) or d, [1], [1])
    assert "micrograd_cz" not in map(sys.monitoring.get_tool, range(6))


@pytest.mark.parametrize(
    ("make_counter", "name"),
    [(make_global_counter, "global_count"), (make_nonlocal_counter, "count")],
)
def test_compilation_error_names_a_changed_variable(make_counter, name):
    increment = make_counter()
    with pytest.raises(ConcretizationError, match=rf"changes {name} \(test_effects.py, line"):
        compile_batch_loss(lambda x, d: d * increment(), [1], [1])
