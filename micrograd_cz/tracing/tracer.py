"""Recording of a function's operations while it runs on one sample.

A trace is valid for other samples only if the function never saw a number that differs between
them. So a `Tracer` notices when its number is read, as by `if x > 0`. Such a trace is
*concretized*: each Tracer becomes the ordinary Value that the scalar engine would have made, and
the call counts as the first iteration of a scalar loop. Nothing runs twice, so tracing consumes no
random draw and advances no state.
"""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from ..engine import Constant, Operand, Value, apply, apply_operator, to_value
from ..ops import Op
from ..protocols import Node
from . import ir
from .arguments import HashedValue, SampleArgument
from .frames import find_user_location, get_call_site

MAX_TRACE_NODES = 5_000_000


class ConcretizationError(TypeError):
    """A function was required to run on arrays, but only the scalar engine gives its result."""


def _make_concretizing_property(name: str) -> Any:
    """Return a property whose use concretizes the trace, and then acts on the ordinary Value."""

    def get_attribute(tracer: Tracer) -> Any:
        tracer.trace.concretize()
        return getattr(tracer, name)

    def set_attribute(tracer: Tracer, value: object) -> None:
        tracer.trace.concretize()
        setattr(tracer, name, value)

    return property(get_attribute, set_attribute)


def _make_operator(op: Op, is_reflected: bool) -> Any:
    """Return a fast path of `Trace.record`, for an operator that cannot raise."""
    forward = op.forward

    def record_operator(self: Tracer, other: Operand) -> Value:
        trace, b = self.trace, None
        if isinstance(other, Tracer) and other.trace is trace:
            b = other.index
        elif type(other) in (Value, float, int):
            b = trace.capture(to_value(other))
        a, numbers = self.index, trace.numbers
        if b is None or (index := len(numbers)) > MAX_TRACE_NODES:
            if is_reflected:
                return apply(op, (to_value(other), self))
            return apply_operator(op, self, other)
        if is_reflected:
            a, b = b, a
        result = object.__new__(Tracer)
        result.trace, result.index = trace, index
        numbers.append(forward(numbers[a], numbers[b]))
        trace.nodes.append((op, a, b))
        trace.values.append(result)
        return result

    return record_operator


class Tracer(Value):
    """A Value that records the operations on it. Its `_data` is None, so `apply` calls its hook."""

    __slots__ = ()  # the layout is that of Value, so that an object can change between the two

    # The trace, and the index of this node in it. They use two slots that are otherwise unused,
    # since an instance dict would make tracing a third slower.
    trace: Trace = vars(Node)["grad"]
    index: int = vars(Node)["locals"]
    label = ""  # in place of the slot, which would have to be filled for each node
    _data = None  # type: ignore[assignment]
    is_key = False  # whether it has been hashed

    def record_operation(self, op: Op, inputs: tuple[Value, ...]) -> Value:
        return self.trace.record(op, inputs)

    __add__ = __iadd__ = _make_operator(ir.ADD, is_reflected=False)
    __radd__ = _make_operator(ir.ADD, is_reflected=True)
    __sub__ = __isub__ = _make_operator(ir.SUB, is_reflected=False)
    __rsub__ = _make_operator(ir.SUB, is_reflected=True)
    __mul__ = __imul__ = _make_operator(ir.MUL, is_reflected=False)
    __rmul__ = _make_operator(ir.MUL, is_reflected=True)

    def detach(self) -> Value:
        return self.trace.record(ir.DETACH, (self,))

    def _read_number(self) -> float:
        self.trace.note_number_read()
        return self.trace.numbers[self.index]

    data = _make_concretizing_property("data").getter(_read_number)
    locals = _make_concretizing_property("locals")
    closure = _make_concretizing_property("closure")
    grad = _make_concretizing_property("grad")
    op = _make_concretizing_property("op")
    inputs = _make_concretizing_property("inputs")
    backward = _make_concretizing_property("backward")

    def __eq__(self, other: object) -> bool:
        """Answer as an ordinary Value does, and raise where a number would answer differently."""
        if other is self or (self.is_key and getattr(other, "is_key", False)):
            return other is self
        if isinstance(other, (ArgumentTracer, SampleArgument)):
            return other == self
        is_lookup = self.is_key and self._hash_site == get_call_site()
        if not (is_lookup or isinstance(other, Value)):
            return self.data == other  # type: ignore[no-any-return]
        self.trace.compares_identity = True
        if self.data == (other.data if isinstance(other, Value) else other):
            raise TypeError(
                f"a computed Value of {self.data!r} is compared with an equal Value or looked up "
                "among numbers, but Values compare and hash by identity; use its .data, or `is`"
            )
        return False

    def __hash__(self) -> int:
        """Hash the number, so that a lookup among numbers reaches `__eq__`."""
        self.is_key = self.trace.compares_identity = True
        self._hash_site = get_call_site()  # a lookup hashes and compares in one instruction
        return hash(self.data)


class ArgumentTracer(Tracer):
    """An input or a target. It compares and hashes as its number does."""

    __slots__ = ()
    __eq__ = SampleArgument.__eq__
    __hash__ = SampleArgument.__hash__


class ParameterTracer(Tracer):
    """What a parameter is during a trace that must stay valid while its number changes."""

    __slots__ = ()
    trace = index = None  # type: ignore[assignment]  # in the instance dict, to preserve `.grad`
    label = vars(Node)["label"]
    __eq__ = Value.__eq__
    __hash__ = Value.__hash__


@lru_cache
def _get_parameter_tracer_type(cls: type[Value]) -> type:
    """Return the class for a parameter of the type `cls`, with the methods of a user's subclass."""
    return ParameterTracer if cls is Value else type(cls.__name__, (cls, ParameterTracer), {})


class Trace:
    """The nodes of one call. Node i has the number `numbers[i]`, and is the object `values[i]`."""

    def __init__(self, differentiate_captured: bool) -> None:
        self.nodes: list[ir.Node] = []
        self.numbers: list[float] = []
        self.values: list[Any] = []
        self.uniform_leaves: list[int] = []  # parameters and captured Values
        self.user_partials: dict[int, tuple[float, ...]] = {}  # of the nodes from `define_op`
        self.read_location = ""  # of the first read of a number, which prevents compilation
        self.compares_identity = False  # whether it compared or hashed a computed Value
        self._captured_node = (ir.PARAMETER if differentiate_captured else ir.CONSTANT,)
        self._captured_indices: dict[object, int] = {}
        self._parameter_types: list[type] = []

    def add_parameters(self, parameters: Iterable[Any]) -> None:
        """Make `parameters` the first nodes, and turn them into Tracers until they are restored."""
        for parameter in parameters:
            self._parameter_types.append(type(parameter))
            index = self._add_node((ir.PARAMETER,), parameter._data, parameter)
            self.uniform_leaves.append(index)
            parameter.__class__ = _get_parameter_tracer_type(parameter.__class__)
            parameter.trace, parameter.index = self, index

    def restore_parameters(self) -> None:
        for parameter, cls in zip(self.values, self._parameter_types):
            if isinstance(parameter, Tracer):
                parameter.__class__ = cls
                del parameter.trace, parameter.index

    def add_argument(self, number: float, is_variable: bool) -> Value:
        leaf = ir.VARIABLE if is_variable else ir.ARGUMENT
        argument = self._add_tracer(ArgumentTracer, (leaf,), number)
        argument.is_constant = not is_variable
        return argument

    def capture(self, value: Value) -> int:
        """Return the index of the leaf for a Value from outside the trace, adding it if needed."""
        if isinstance(value, Tracer):  # of an enclosing trace
            value.trace.concretize()
        number = value._data
        if value.is_constant:  # equal constants share a leaf
            key: object = number, math.copysign(1, number)
            leaf = (ir.CONSTANT if number else ir.ZERO,)
        else:
            key, leaf = (id(value), id(number)), self._captured_node
        index = self._captured_indices.setdefault(key, len(self.nodes))
        if index == len(self.nodes):
            self.uniform_leaves.append(index)
            self._add_node(leaf, number, value)
        return index

    def get_indices(self, values: Iterable[Value]) -> list[int]:
        return [
            value.index
            if isinstance(value, Tracer) and value.trace is self
            else self.capture(value)
            for value in values
        ]

    def record(self, op: Op, inputs: Sequence[Value]) -> Value:
        """Add a node. Its number is computed too, so that an error is raised where it occurs."""
        if len(self.nodes) > MAX_TRACE_NODES and not self.read_location:
            raise ValueError(
                f"one sample must take at most {MAX_TRACE_NODES:,} operations to be traced; use "
                'dot and total for long sums, or engine="scalar"'
            )
        indices = self.get_indices(inputs)
        xs = [self.numbers[index] for index in indices]
        try:
            y = op.forward(*xs)
            if not op.is_builtin:  # the user's derivative must run here, to expose side effects
                self.user_partials[len(self.nodes)] = op.compute_partials(y, xs)
        except BaseException as error:
            self.concretize()  # the function may catch the error, which is a branch on data
            if isinstance(error, (ArithmeticError, ValueError)):
                raise op.make_domain_error(error, xs) from None
            raise
        return self._add_tracer(Tracer, (op, *indices), y)

    def note_number_read(self) -> None:
        self.read_location = self.read_location or find_user_location()

    def concretize(self) -> None:
        """Turn each Tracer into the Value that the scalar engine would have computed."""
        self.note_number_read()
        self.restore_parameters()
        for index, (value, (op, *indices)) in enumerate(zip(self.values, self.nodes)):
            if not isinstance(value, Tracer):
                continue
            number, label = self.numbers[index], value.label
            value_type: Any = HashedValue if value.is_key else Value
            if op in ir.BATCHED_LEAVES:
                value.__class__ = SampleArgument  # type: ignore[assignment]
                SampleArgument.__init__(value, number, is_variable=op is ir.VARIABLE)  # type: ignore[arg-type]
            elif op in ir.NON_DIFFERENTIABLE_OPS:
                value.__class__ = value_type if op is ir.DETACH else Constant  # type: ignore[assignment]
                Value.__init__(value, number)
            else:
                xs = [self.numbers[i] for i in indices]
                partials = self.user_partials.get(index) or op.compute_partials(number, xs)
                value.__class__ = value_type
                inputs = tuple(self.values[i] for i in indices)
                Value.__init__(value, number)
                value.op, value.inputs, value.locals = op, inputs, partials
            value.label = label

    def _add_tracer(self, cls: type[Tracer], node: ir.Node, number: float) -> Tracer:
        tracer = object.__new__(cls)
        tracer.trace, tracer.index = self, self._add_node(node, number, tracer)
        return tracer

    def _add_node(self, node: ir.Node, number: float, value: Value) -> int:
        self.nodes.append(node)
        self.numbers.append(number)
        self.values.append(value)
        return len(self.nodes) - 1
