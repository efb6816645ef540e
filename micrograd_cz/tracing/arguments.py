"""Values that compare or hash as their numbers do, whereas ordinary Values do so by identity."""

from ..engine import Constant, Value


class SampleArgument(Value):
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


class HashedValue(Value):
    """An ordinary Value that keeps the hash of its number, since a set may already contain it."""

    __slots__ = ()

    def __hash__(self) -> int:
        return hash(self.data)


def release_arguments(arguments: list[Value]) -> None:
    """Turn SampleArguments into ordinary leaves, once the call has returned."""
    for argument in arguments:
        if getattr(argument, "is_key", False):
            argument.__class__ = HashedValue
        else:
            argument.__class__ = Constant if argument.is_constant else Value
