"""An equation as a student writes it: in symbols, then in numbers, then the result."""

import math
from dataclasses import dataclass, replace
from typing import Literal

from .evaluation import evaluate, evaluate_entries
from .expressions import (
    Blank,
    Chain,
    Expression,
    Matrix,
    Number,
    Quantity,
    Quotient,
    find_quantities,
    iterate_nodes,
    make_chain,
    rewrite,
)
from .noise import remove_noise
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

        result = _substitute(left, is_result=True)
        relation = "=" if all(style.is_exact(x.value) for x in self.results) else "≈"
        is_copy = isinstance(right, Quantity | Matrix)
        if right is None or is_literal or form == "result" or (is_copy and form == "numbers"):
            return make_chain(left, result, relation)
        if is_copy:
            return Chain((left, right, result), (self.relation, relation))

        operands, digits = self._select_precision(right, style)
        leaves = [node for node in iterate_nodes(operands) if isinstance(node, Quantity | Number)]
        substitution = "=" if all(style.is_exact(x.value, digits) for x in leaves) else "≈"
        if "=" in (substitution, relation):  # 3.001 − 3 is exact, although its float is not
            relation = "=" if self._is_satisfied(operands, style, digits) else "≈"
        if form == "short" or not self.operands:
            return Chain((left, right, result), (self.relation, relation))
        numbers = _substitute(operands, digits)
        if form == "numbers":
            return Chain((left, numbers, result), (substitution, relation))
        return Chain((left, right, numbers, result), (self.relation, substitution, relation))

    def to_given(self, style: Style) -> Expression:
        """Return left = value, with enough digits for a student to reach the answers from it."""
        digits = max(style.digits, DEFAULT_STYLE.digits)
        style = style.override(digits=digits)
        chain = self.to_chain(style, "short")
        return chain.with_operands([*chain.operands[:-1], _substitute(self.left, digits)])

    def _select_precision(self, right: Expression, style: Style) -> tuple[Expression, int]:
        """Return `right`, and the fewest digits with which its operands give the printed result.

        Its rounding noise is unmarked if that decides the result, as in relu′(1e-17) = 1.
        """
        expected = [style.round_number(result.value) for result in self.results]
        largest_operand = max((abs(operand.value) for operand in self.operands), default=0)
        zero_tolerance = ZERO_TOLERANCE * min(largest_operand, 1)
        for shows_noise in (False, True):
            tree = rewrite(right, _unmark_noise) if shows_noise else right
            denominators = [x.operands[1] for x in iterate_nodes(tree) if isinstance(x, Quotient)]
            for digits in range(style.digits, MAX_DIGITS + 1):
                if any(0 in _evaluate_rounded(x, style, digits) for x in denominators):
                    continue
                actual = _evaluate_rounded(tree, style, digits)
                if all(_is_match(*pair, style, zero_tolerance) for pair in zip(actual, expected)):
                    return tree, digits
                if digits == style.digits and math.isnan(evaluate(right)):
                    return right, digits  # more digits cannot make it computable
        return right, style.digits

    def _is_satisfied(self, right: Expression, style: Style, digits: int) -> bool:
        """Return whether the printed numbers satisfy the equation in exact arithmetic."""
        actual = evaluate_entries(right, lambda leaf: style.to_exact(leaf.value, digits))
        if any(isinstance(x, float) and math.isfinite(x) for x in actual):  # it was rounded
            return False
        return actual == [style.to_exact(result.value) for result in self.results]


def _substitute(tree: Expression, digits: int | None = None, is_result: bool = False) -> Expression:
    """Return `tree` with each quantity replaced by its value, which keeps the key and the role."""

    def substitute_node(node: Expression) -> Expression:
        if isinstance(node, Quantity | Number):
            return Number(float(remove_noise(node.value)), node.key, node.role, digits, is_result)
        return replace(node, symbol=None) if isinstance(node, Matrix) else node

    return rewrite(tree, substitute_node)


def _unmark_noise(node: Expression) -> Expression:
    return replace(node, value=float(node.value)) if isinstance(node, Quantity) else node


def _evaluate_rounded(tree: Expression, style: Style, digits: int) -> list[float]:
    return evaluate_entries(tree, lambda leaf: style.round_number(leaf.value, digits))


def _is_match(actual: float, printed: float, style: Style, zero_tolerance: float) -> bool:
    """Return whether `actual` is within one unit of the last digit of `printed`."""
    if style.round_number(actual) == printed:
        return True
    if printed == 0 or not math.isfinite(printed):
        return abs(actual - printed) <= zero_tolerance
    unit = 10.0 ** (math.floor(math.log10(abs(printed))) + 1 - style.digits)
    return abs(actual - printed) <= min(unit, MAX_RELATIVE_ERROR * abs(printed))
