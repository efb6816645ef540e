"""Values that stand for a number or for another Value, and so do not compare by identity."""

import sys
from typing import Any

from ..engine import Constant, Value
from ..functions import NUMERIC_VALUE_TYPES
from ..ops import TABLE
from .bytecode import is_trusted


def has_priority(other: object, proxy: Value, op_name: str) -> bool:
    """Return whether Python would call the reflected operator of `other` before a plain Value's."""
    if type(other) is Value or not isinstance(other, Value):
        return False
    method, own_method = (getattr(type(each), f"__r{op_name}__") for each in (other, proxy))
    code = getattr(method, "__code__", None)
    return method is not own_method and not (code and is_trusted(code))


def _make_deferring_operator(op_name: str) -> Any:
    method_name = f"__{op_name}__"

    def apply_operator(self: Value, other: object) -> Any:
        if has_priority(other, self, op_name):
            return NotImplemented
        return getattr(Value, method_name)(self, other)

    return apply_operator


class Proxy(Value):
    """It stands for a plain Value, so it defers to a user's subclass, as in `x[0] * w`."""

    __slots__ = ()
    __add__, __sub__, __mul__, __truediv__, __pow__ = map(
        _make_deferring_operator, ("add", "sub", "mul", "truediv", "pow")
    )


class SampleArgument(Proxy):
    """An input or a target during the call, so that `x == d` and `class_weights[d]` work."""

    __slots__ = ()

    is_key = False  # whether it has been hashed

    def __init__(self, number: float, is_variable: bool) -> None:
        super().__init__(number)
        self.is_constant = not is_variable

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Value):
            return self.data == other
        if self.is_key and getattr(other, "is_key", False):
            return self is other  # a set of graph nodes must keep two equal inputs apart
        return self.data == other.data

    def __hash__(self) -> int:
        self.is_key = True
        return hash(self.data)


NUMERIC_VALUE_TYPES.add(SampleArgument)


class HashedValue(Value):
    """An ordinary Value that keeps the hash of its number, since a set may already contain it."""

    __slots__ = ()

    def __hash__(self) -> int:
        return hash(self.data)


class SelectedItem(Proxy):
    """What `take` returned before a trace was concretized. A loop would have `item` itself."""

    __slots__ = ()

    item: Value

    def __init__(self, item: Value) -> None:
        super().__init__(item.data)
        self.op, self.inputs, self.locals = TABLE["identity"], (item,), (1.0,)

    def __getattr__(self, name: str) -> object:
        return object.__getattribute__(self if name == "item" else self.item, name)

    def __setattr__(self, name: str, value: object) -> None:
        if name == "data" or not hasattr(Value, name):
            setattr(self.item, name, value)
        if hasattr(Value, name):
            super().__setattr__(name, value)

    def __eq__(self, other: object) -> bool:
        return self.item == other

    def __hash__(self) -> int:
        """Be the item in the user's sets, but a node of its own in the package's graphs."""
        return object.__hash__(self) if is_trusted(sys._getframe(1).f_code) else hash(self.item)


def release_arguments(arguments: list[Value]) -> None:
    """Turn SampleArguments into ordinary leaves, once the call has returned."""
    for argument in arguments:
        if getattr(argument, "is_key", False):
            argument.__class__ = HashedValue
        else:
            argument.__class__ = Constant if argument.is_constant else Value
