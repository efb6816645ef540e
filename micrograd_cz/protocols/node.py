"""The base class of `Value`: its storage, its behavior as a Python number, micrograd's names."""

import math
import warnings
from collections.abc import Callable, Iterable, Sequence
from numbers import Real
from typing import Any, Never, Self

from ..ops import Op, make_opaque_op
lazy from ..utils.formatting import encode_for_console

type Closure = Callable[[], object]

FIELDS = ("_data", "grad", "label", "op", "inputs", "locals", "closure")
_MICROGRAD_SYMBOLS = {"add": "+", "sub": "-", "mul": "*", "div": "/", "pow": "**", "relu": "ReLU"}
_MISSING_CLOSURE = "missing"  # a key of the catalog's [closures]


def _make_augmented_assignment(symbol: str) -> Callable[[Node, object], Any]:
    """Return a method such as that of `p -= x`: it may warn, and then Python computes `p - x`."""

    def warn_of_lost_update(self: Node, other: object) -> Any:
        if self.is_parameter and isinstance(other, Real) and self.grad:
            warnings.warn(
                f"`p {symbol}= step` creates a new Value and leaves the parameter p unchanged. To "
                f"update it, write `p.data {symbol}= step`; to compute with it, write "
                f"`p = p {symbol} step`",
                RuntimeWarning,
                stacklevel=2,
            )
        return NotImplemented

    return warn_of_lost_update


class Node:
    """The methods of `Value` that record nothing in the graph."""

    __slots__ = ("__dict__", "__weakref__", *FIELDS)

    _data: float
    grad: float
    label: str
    op: Op | None
    inputs: tuple[Any, ...]
    locals: tuple[float, ...]  # nan where the derivative is not known
    closure: Closure | None
    is_constant = False
    is_parameter = False  # set by `Module.parameters`
    sample_id: object = None  # set by `Sample`
    target_name: str | None = None  # set on the outputs of a network that has `target_names`

    @property
    def data(self) -> float:
        """The number, which is always a Python float."""
        return self._data

    @data.setter
    def data(self, number: Any) -> None:
        self._data = number if type(number) is float else to_float(number)

    def __lt__(self, other: Any) -> bool:
        return self.data < _get_number(other)  # type: ignore[no-any-return]

    def __le__(self, other: Any) -> bool:
        return self.data <= _get_number(other)  # type: ignore[no-any-return]

    def __gt__(self, other: Any) -> bool:
        return self.data > _get_number(other)  # type: ignore[no-any-return]

    def __ge__(self, other: Any) -> bool:
        return self.data >= _get_number(other)  # type: ignore[no-any-return]

    def __eq__(self, other: object) -> bool:
        """Two Values are equal only if they are the same node, so that they can be dict keys."""
        return self is other if isinstance(other, Node) else self.data == other

    __hash__ = object.__hash__

    def __bool__(self) -> bool:
        return bool(self.data)

    def conjugate(self) -> Self:
        """Return the Value itself, as any real number does. NumPy's `std` and `var` call this."""
        return self

    def __format__(self, spec: str) -> str:
        return format(self.data, spec) if spec else repr(self)

    def __repr__(self) -> str:
        label = f", label={encode_for_console(str(self.label))!r}" if self.label else ""
        return f"Value(data={self.data}, grad={self.grad or 0}{label})"

    def __float__(self) -> Never:
        raise TypeError(
            "a Value cannot be converted to a float, which would disconnect the graph; use its "
            "methods, such as v.exp() for math.exp(v), or v.data for the plain number"
        )

    def __int__(self) -> int:
        """Truncate the number. The result is piecewise constant, so no gradient is lost."""
        return int(self.data)

    def __index__(self) -> int:
        if not self.data.is_integer():
            raise TypeError(f"an index must be an integer; got {self.data}")
        return int(self.data)

    def __xor__(self, other: object) -> Never:
        raise TypeError("^ is bitwise XOR in Python; write a power with **, as in x ** 2")

    __rxor__ = __xor__
    __iadd__, __isub__, __imul__, __itruediv__ = map(_make_augmented_assignment, "+-*/")

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        """Fill in a copy, from the state that `pickling.reduce_node` gives."""
        *_, fields, attributes = state
        for name, field in zip(FIELDS, fields):
            setattr(self, name, field)
        if attributes:
            vars(self).update(attributes)

    # micrograd's private names, which its programs and lectures use

    def _declare_operation(self, children: Iterable[Node], op: str | Sequence[float]) -> None:
        """Implement micrograd's `Value(data, children, name)` and microgpt's `(…, partials)`."""
        if isinstance(op, str):
            self._set_children(children, op)
            if not self.inputs:
                self._op = op
            return
        inputs, partials = tuple(children), tuple(map(to_float, op))
        if len(partials) != len(inputs):
            raise ValueError(f"got {len(partials)} local derivatives for {len(inputs)} children")
        self._set_children(inputs, "")
        if inputs:
            self.op, self.inputs, self.locals = make_opaque_op("?"), inputs, partials

    @property
    def _prev(self) -> Iterable[Any]:
        return set(self.inputs)

    @_prev.setter
    def _prev(self, children: Iterable[Node]) -> None:
        self._set_children(children, self._op or self.label)

    def _set_children(self, children: Iterable[Node], name: str) -> None:
        inputs: dict[Node, None] = {}  # an ordered set: one closure serves (x, x) once
        for child in children:
            if not isinstance(child, Node):
                reject_foreign_node(child)
                raise TypeError("the children of a Value must be Values; pass a name as label=")
            inputs[child] = None
        self.inputs, self.locals = tuple(inputs), (math.nan,) * len(inputs)
        error = "" if self.closure else _MISSING_CLOSURE
        self.op = make_opaque_op(name or "?", error) if inputs or self.closure else None

    @property
    def _op(self) -> str:
        if self.op is None:
            return ""
        if self.op.name == "power" and self.op.is_builtin:
            return f"**{self.op.parameter:g}"
        return _MICROGRAD_SYMBOLS.get(self.op.name, self.op.name)

    @_op.setter
    def _op(self, name: str) -> None:
        if self.op is None:
            self.label = self.label or name
        else:
            self.op = make_opaque_op(name or "?", self.op.gradient_error)

    @property
    def _backward(self) -> Closure:
        """A function that propagates this one node's gradient to its inputs."""
        if self.closure:
            return self.closure
        op, edges = self.op, list(zip(self.inputs, self.locals))

        def propagate_gradient() -> None:
            if op is not None:
                op.require_partials()
            for input, local in edges:
                if self.grad and local:
                    input.grad += self.grad * local

        return propagate_gradient

    @_backward.setter
    def _backward(self, closure: Closure) -> None:
        self.closure = closure
        if self.op is not None and self.op.gradient_error == _MISSING_CLOSURE:
            self.op = make_opaque_op(self.op.name)
        else:
            self._set_children(self.inputs, self._op or self.label)


def _get_number(x: Any) -> Any:
    return x.data if isinstance(x, Node) else x


def is_array(x: object) -> bool:
    return getattr(x, "ndim", 0) > 0


def is_foreign_node(x: object) -> bool:
    """Return whether `x` has the interface of a Value, but belongs to another autodiff engine."""
    return not isinstance(x, Node) and all(hasattr(x, a) for a in ("data", "grad", "backward"))


def reject_foreign_node(x: object) -> None:
    if is_foreign_node(x):
        cls = type(x)
        raise TypeError(
            f"got a {cls.__qualname__} from the module {cls.__module__}, which is another autodiff "
            f"engine; use micrograd_cz.Value, or test that class with check_engine({cls.__name__})"
        )


def to_float(x: Any) -> float:
    """Convert a real number of any type to a Python float."""
    if isinstance(x, (float, int)):
        return float(x)
    if isinstance(x, Node):
        if x.is_constant:  # such as an input of a sample loss, which has no gradient to lose
            return x.data
        raise TypeError(f"expected a plain number; got {x!r}. Use its .data")
    number = x.item() if getattr(x, "ndim", None) == 0 else x
    is_time = getattr(getattr(x, "dtype", None), "kind", "") in ("m", "M")  # item() gives ticks
    if is_time or not isinstance(number, Real):
        reject_foreign_node(x)
        raise TypeError(f"expected a real number; got the {type(x).__name__} {x!r:.60}")
    return float(number)
