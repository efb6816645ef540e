"""An equation as a student writes it: in symbols, then in numbers, then the result."""

import math
from dataclasses import dataclass, replace
from typing import Literal
lazy from fractions import Fraction

from .evaluation import Leaf, evaluate, evaluate_entries, evaluate_entries_exactly
from .expressions import (
    Blank,
    Chain,
    Expression,
    Matrix,
    Number,
    Operation,
    Quantity,
    Quotient,
    find_quantities,
    iterate_nodes,
    make_chain,
)
from .noise import RoundingNoise
from .style import DEFAULT_STYLE, MAX_DIGITS, Style

type Form = Literal["full", "short", "numbers", "symbols", "blank", "result"]

MAX_RELATIVE_ERROR = 0.005  # of the printed operands' result, if it rounds to another last digit
ZERO_TOLERANCE = 1e-6  # relative to the operands, of a result that is printed as 0


@dataclass(frozen=True, slots=True)
class Equation:
    """`left` `relation` `right`. The value of `left` is the engine's, and never computed here.

    A given has no `right`.

    >>> from micrograd_cz.symbolic.expressions import Symbol
    >>> from micrograd_cz.symbolic.text import to_text
    >>> y, slope = Quantity(Symbol("y"), 0.5), Quantity(Symbol("s"), 0.75)
    >>> style = Style(fractions=True)
    >>> to_text(Equation(slope, 1 - y**2).to_chain(style), style)
    's = 1 − y² = 1 − (1/2)² = 3/4'
    """

    left: Quantity | Matrix
    right: Expression | None = None
    relation: str = "="

    @property
    def results(self) -> list[Quantity]:
        """The quantities that the equation produces: one, or the entries of a matrix."""
        return find_quantities(self.left)

    @property
    def operands(self) -> list[Quantity]:
        """The quantities that the equation reads."""
        return [] if self.right is None else find_quantities(self.right)

    def to_chain(self, style: Style, form: Form = "full") -> Chain:
        """Return the expression to print, with ≈ wherever a number was rounded.

        "full" is left = symbols = numbers = result; "short" omits the numbers, and "numbers" the
        symbols. "result" is left = result, "symbols" is left = symbols, and "blank" adds a line.
        """
        left, right = self.left, self.right
        is_literal = isinstance(right, Number)
        if form == "symbols":
            return Chain((left,), ()) if right is None else make_chain(left, right, self.relation)
        if form == "blank":
            field: Expression = Blank(max(style.digits, DEFAULT_STYLE.digits) + len("0."))
            if isinstance(left, Matrix):
                field = replace(left, operands=(field,) * len(left.operands), symbol=None)
            if right is None or is_literal:
                return make_chain(left, field)
            return Chain((left, right, field), (self.relation, "="))

        result = substitute(left, is_result=True)
        is_exact = all(style.is_exact(_get_value(x)) for x in self.results)
        relation = "=" if is_exact else "≈"
        is_copy = isinstance(right, Quantity | Matrix)
        if right is None or is_literal or form == "result" or (is_copy and form == "numbers"):
            return make_chain(left, result, relation)
        if is_copy:
            return Chain((left, right, result), (self.relation, relation))

        leaves = [node for node in iterate_nodes(right) if isinstance(node, Quantity | Number)]
        digits, show_noise = self._select_precision(right, style)
        if is_exact and not self._is_satisfied(right, style, digits, show_noise):
            relation = "≈"
        if form == "short" or not any(isinstance(leaf, Quantity) for leaf in leaves):
            return Chain((left, right, result), (self.relation, relation))
        numbers = substitute(right, digits, show_noise=show_noise)
        values = (_get_value(leaf, show_noise) for leaf in leaves)
        substitution = "=" if all(style.is_exact(x, digits) for x in values) else "≈"
        if form == "numbers":
            return Chain((left, numbers, result), (substitution, relation))
        return Chain((left, right, numbers, result), (self.relation, substitution, relation))

    def to_given(self, style: Style) -> Expression:
        """Return left = value, with enough digits for a student to reach the answers from it."""
        digits = max(style.digits, DEFAULT_STYLE.digits)
        style = style.override(digits=digits)
        chain = self.to_chain(style, "short")
        return chain.with_operands([*chain.operands[:-1], substitute(self.left, digits)])

    def _select_precision(self, right: Expression, style: Style) -> tuple[int, bool]:
        """Return the fewest digits with which the printed operands give the printed result.

        Also return whether rounding noise must be shown, as in relu′(1e-17) = 1.
        """
        expected = [style.round_number(_get_value(result)) for result in self.results]
        largest_operand = max((abs(operand.value) for operand in self.operands), default=0)
        zero_tolerance = ZERO_TOLERANCE * min(largest_operand, 1)
        denominators = [x.operands[1] for x in iterate_nodes(right) if isinstance(x, Quotient)]
        for show_noise in (False, True):
            for digits in range(style.digits, MAX_DIGITS + 1):
                if any(0 in _evaluate_rounded(x, style, digits, show_noise) for x in denominators):
                    continue
                actual = _evaluate_rounded(right, style, digits, show_noise)
                if all(_is_match(*pair, style, zero_tolerance) for pair in zip(actual, expected)):
                    return digits, show_noise
                if digits == style.digits and math.isnan(evaluate(right)):
                    return digits, False  # more digits cannot make it computable
        return style.digits, False

    def _is_satisfied(self, right: Expression, style: Style, digits: int, show_noise: bool) -> bool:
        """Return whether the printed numbers satisfy the equation in exact arithmetic."""

        def to_printed_fraction(x: float, digits: int) -> Fraction:
            return style.find_fraction(x) or Fraction(repr(style.round_number(x, digits)))

        actual = evaluate_entries_exactly(
            right, lambda leaf: to_printed_fraction(_get_value(leaf, show_noise), digits)
        )
        results = [_get_value(result) for result in self.results]
        if not all(map(math.isfinite, results)):
            return False
        return actual == [to_printed_fraction(x, style.digits) for x in results]


def substitute(
    expression: Expression,
    digits: int | None = None,
    *,
    show_noise: bool = False,
    is_result: bool = False,
) -> Expression:
    """Return the tree with each quantity replaced by its value, which keeps the key and role."""

    def visit(node: Expression) -> Expression:
        match node:
            case Quantity():
                return Number(_get_value(node, show_noise), node.key, node.role, digits, is_result)
            case Number() if digits:
                return Number(node.value, node.key, node.role, digits)
            case Matrix(entries):
                return replace(node, operands=tuple(map(visit, entries)), symbol=None)
            case Operation(operands):
                return node.with_operands(map(visit, operands))
        return node

    return visit(expression)


def _get_value(leaf: Leaf, show_noise: bool = False) -> float:
    return 0.0 if type(leaf.value) is RoundingNoise and not show_noise else float(leaf.value)


def _evaluate_rounded(right: Expression, style: Style, digits: int, noise: bool) -> list[float]:
    return evaluate_entries(right, lambda leaf: style.round_number(_get_value(leaf, noise), digits))


def _is_match(actual: float, printed: float, style: Style, zero_tolerance: float) -> bool:
    """Return whether `actual` is within one unit of the last digit of `printed`."""
    if style.round_number(actual) == printed:
        return True
    if printed == 0 or not math.isfinite(printed):
        return abs(actual - printed) <= zero_tolerance
    unit = 10.0 ** (math.floor(math.log10(abs(printed))) + 1 - style.digits)
    return abs(actual - printed) <= min(unit, MAX_RELATIVE_ERROR * abs(printed))
