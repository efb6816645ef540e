"""The check of value.py. For a whole class, run `micrograd-cz check-engine submissions/`."""

import pytest
from value import Value

from micrograd_cz import check_engine

REQUIRED_OPERATORS = "add", "mul", "pow", "neg", "sub", "truediv", "radd", "rmul", "rsub"


def test_engine_has_the_required_operations():
    required = {"exp", "tanh", *(f"__{name}__" for name in REQUIRED_OPERATORS)}
    assert required <= set(check_engine(Value).operations)


def test_values_and_gradients_are_correct():
    if not (report := check_engine(Value)):
        pytest.fail(str(report), pytrace=False)
