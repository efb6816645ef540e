"""Validation of scalar options, so that every function reports an invalid one in the same words."""

import math
from collections.abc import Collection
from numbers import Integral, Real


def validate_choice[T: str](name: str, value: object, choices: Collection[T]) -> T:
    """Return the element of `choices` that equals `value`."""
    for choice in choices:
        if isinstance(value, str) and choice == value:
            return choice
    raise ValueError(f"{name} must be one of {', '.join(choices)}; got {value!r}")


def validate_integer(name: str, value: object, minimum: int = 1, maximum: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be an integer; got {value!r}")
    if not minimum <= int(value) <= maximum:
        bounds = f"at least {minimum}" if maximum == math.inf else f"from {minimum} to {maximum}"
        raise ValueError(f"{name} must be {bounds}; got {value}")
    return int(value)


def validate_positive(name: str, value: object, allow_zero: bool = False) -> float:
    if not isinstance(value, Real):
        raise TypeError(f"{name} must be a number; got {value!r}")
    number = float(value)
    if not (0 < number < math.inf or (allow_zero and number == 0)):
        expected_sign = "zero or positive" if allow_zero else "positive"
        raise ValueError(f"{name} must be {expected_sign} and finite; got {value}")
    return number


def validate_boolean(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise TypeError(f"{name} must be True or False; got {value!r:.60}")
    return value
