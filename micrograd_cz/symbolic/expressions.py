"""The nodes of an expression tree. Python's arithmetic operators build them."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

type ExpressionLike = Expression | float
type Role = Literal["", "value", "gradient"]  # selects the color in pictures
type Line = Sequence[str | Expression]  # prose and formulas


class Expression:
    """An immutable tree. A plain 0 as a term, or a plain 1 as a factor, is dropped.

    >>> from micrograd_cz.symbolic.text import to_text
    >>> y = Symbol("y", subscript="3")
    >>> to_text(1 * y * (1 - y) + 0)
    'y₃ · (1 − y₃)'
    """

    __slots__ = ()

    def __add__(self, other: ExpressionLike) -> Expression:
        return make_sum((self, other))

    def __radd__(self, other: float) -> Expression:
        return make_sum((other, self))

    def __sub__(self, other: ExpressionLike) -> Expression:
        return self if _is_zero(other) else self + Negation((to_expression(other),))

    def __rsub__(self, other: float) -> Expression:
        return other + -self

    def __neg__(self) -> Expression:
        return Negation((self,))

    def __mul__(self, other: ExpressionLike) -> Expression:
        factors = self.operands if isinstance(self, Product) and self.operator == "·" else (self,)
        return self if other == 1 else Product((*factors, to_expression(other)))

    def __rmul__(self, other: float) -> Expression:
        if other == 0:
            return ZERO
        return self if other == 1 else Number(other) * self

    def __truediv__(self, other: ExpressionLike) -> Expression:
        return self if other == 1 else Quotient((self, to_expression(other)))

    def __rtruediv__(self, other: float) -> Expression:
        return Number(other) / self

    def __pow__(self, other: ExpressionLike) -> Expression:
        return Power((self, to_expression(other)))

    def __rpow__(self, other: float) -> Expression:
        return Number(other) ** self


@dataclass(frozen=True, slots=True)
class Number(Expression):
    """A literal, or the value that was substituted for the quantity `key`."""

    value: float
    key: Hashable = None
    role: Role = ""
    digits: int | None = None  # overrides the style's
    is_result: bool = False


@dataclass(frozen=True, slots=True)
class Symbol(Expression):
    """A name without a value, such as w₃₁⁽²⁾. The scripts are plain text: "31" and "(2)"."""

    name: str
    subscript: str = ""
    superscript: str = ""
    is_compound: bool = False  # a label such as "a+b", which needs parentheses as an operand


@dataclass(frozen=True, slots=True)
class Quantity(Expression):
    """A symbol with a value. `key` identifies it, and `str(key)` is its id in MathML."""

    symbol: Expression
    value: float
    key: Hashable = None
    role: Role = ""


@dataclass(frozen=True, slots=True)
class Blank(Expression):
    """The line on which a student writes a result of `length` characters."""

    length: int = 8


@dataclass(frozen=True, slots=True)
class Operation(Expression):
    """A node with children."""

    operands: tuple[Expression, ...]

    def with_operands(self, operands: Iterable[Expression]) -> Self:
        return replace(self, operands=tuple(operands))


class Sum(Operation):
    """a + b + …; a term that is a `Negation` is subtracted."""


class Negation(Operation):
    """−a"""


@dataclass(frozen=True, slots=True)
class Product(Operation):
    """a · b · …; of matrices, "·" is the matrix product and "⊙" the elementwise one."""

    operator: Literal["·", "⊙"] = "·"


class Quotient(Operation):
    """a / b"""


class Power(Operation):
    """aᵇ"""


@dataclass(frozen=True, slots=True)
class Indicator(Operation):
    """[a > b], which is 1 if the comparison holds and otherwise 0."""

    comparison: Literal[">", "≤", "="]


@dataclass(frozen=True, slots=True)
class Call(Operation):
    """name(a, b, …). Without a `function` it can only be printed."""

    name: Symbol
    function: Callable[..., Any] | None = field(default=None, compare=False)
    is_exact: bool = False  # `function` involves no approximation, like abs and unlike exp
    is_columnwise: bool = False  # `function` maps a matrix's column to a column, like softmax


class Derivative(Operation):
    """The symbol ∂a/∂b. With a third operand, ∂²a/∂b∂c."""


@dataclass(frozen=True, slots=True)
class Summation(Operation):
    """Σ over an index set such as "r ∈ j→", in a general formula."""

    index_set: str


@dataclass(frozen=True, slots=True)
class Matrix(Operation):
    """Entries in row-major order. It prints as `symbol`, if it has one, until substituted."""

    column_count: int = 1
    symbol: Expression | None = None
    full_shape: tuple[int, int] | None = None  # before any elision

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.operands) // self.column_count, self.column_count


class Transpose(Operation):
    """Aᵀ"""


@dataclass(frozen=True, slots=True)
class Chain(Operation):
    """a = b ≈ c, with one relation between each two operands."""

    relations: tuple[str, ...]


SQUARE_ROOT = Symbol("√")
ZERO = Number(0)  # the result of a plain 0 as a factor, which a sum drops


def _is_zero(operand: ExpressionLike) -> bool:
    return operand is ZERO or operand == 0


def to_expression(operand: ExpressionLike) -> Expression:
    return operand if isinstance(operand, Expression) else Number(operand)


def get_terms(expression: Expression) -> tuple[Expression, ...]:
    return expression.operands if isinstance(expression, Sum) else (expression,)


def make_sum(terms: Iterable[ExpressionLike]) -> Expression:
    """Return the sum of `terms`, in time linear in their number."""
    first, *others = [to_expression(term) for term in terms if not _is_zero(term)] or [ZERO]
    return Sum((*get_terms(first), *others)) if others else first


def make_product(factors: Iterable[ExpressionLike]) -> Expression:
    operands = tuple(to_expression(factor) for factor in factors if factor != 1)
    return Product(operands) if len(operands) > 1 else operands[0] if operands else Number(1)


def make_derivative(numerator: Expression, denominator: Expression) -> Derivative:
    """Return the symbol ∂numerator/∂denominator. A quantity stands for its symbol."""
    return Derivative((get_symbol(numerator), get_symbol(denominator)))


def make_chain(left: Expression, right: Expression, relation: str = "=") -> Chain:
    return Chain((left, right), (relation,))


def get_symbol(expression: Expression) -> Expression:
    return expression.symbol if isinstance(expression, Quantity) else expression


def iterate_nodes(expression: Expression) -> Iterator[Expression]:
    """Yield every node in preorder. A `Quantity` is a leaf."""
    stack = [expression]
    while stack:
        node = stack.pop()
        yield node
        if isinstance(node, Operation):
            stack += reversed(node.operands)


def find_quantities(expression: Expression) -> list[Quantity]:
    return [node for node in iterate_nodes(expression) if isinstance(node, Quantity)]


def rewrite(expression: Expression, rule: Callable[[Expression], Expression]) -> Expression:
    """Return the tree with `rule` applied to each node, children first."""
    if isinstance(expression, Operation):
        expression = expression.with_operands([rewrite(x, rule) for x in expression.operands])
    return rule(expression)
