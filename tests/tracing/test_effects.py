"""A function with side effects runs once for each row, exactly as in a loop."""

import itertools
import os
import random
import sys
import time
from collections import Counter, deque
from functools import partial
from types import ModuleType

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


def make_appender(items):
    return lambda: items.append(0) or len(items)


def make_global_source(seed_generator, draw):
    seed_generator(0)
    return draw


def make_mapped_source(rng):
    return lambda: sum(map(rng.normal, [0, 1]))


SOURCES = {
    "random": lambda: make_global_source(random.seed, lambda: random.random()),
    "gauss": lambda: make_global_source(random.seed, lambda: random.gauss()),
    "rare_draw": lambda: make_global_source(random.seed, lambda: random.random() < 0.3),
    "numpy_global": lambda: make_global_source(np.random.seed, lambda: np.random.rand()),
    "numpy_generator": lambda: np.random.default_rng(0).normal,
    "mapped_generator": lambda: make_mapped_source(np.random.default_rng(0)),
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


@pytest.mark.parametrize(
    ("sample_loss", "message_pattern"),
    [
        (lambda x, d: max(x[0], d), r"branches.*test_effects.py, line \d+"),
        (lambda x, d: d * random.random(), "random"),
    ],
)
def test_compilation_error_names_the_cause(sample_loss, message_pattern):
    with pytest.raises(ConcretizationError, match=message_pattern):
        compile_batch_loss(sample_loss, [1], [1])
    assert "micrograd_cz" not in map(sys.monitoring.get_tool, range(6))
