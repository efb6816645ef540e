"""`perturb_input`: the change that the derivatives predict, beside the actual one."""

import math
from dataclasses import replace
from typing import NamedTuple, SupportsFloat

from ...derivatives.modes import compute_tangents
from ...derivatives.recomputation import repeat_operations, validate_unchanged
from ...derivatives.subgraph import find_dependent_nodes
from ...engine import Value
from ...protocols import to_float
from ...symbolic.elision import VERTICAL_ELLIPSIS, elide
from ...symbolic.equation import Equation
from ...symbolic.expressions import Call, Expression, Line, Number, Quantity, Symbol
from ...symbolic.noise import add_with_noise
from ...symbolic.style import Style
from ...symbolic.text import to_text
from ..graph.table import MAX_ROWS, Table
from .report import Explanation, Paragraph

DEFAULT_DELTA = 0.001


class Change(NamedTuple):
    """`predicted` is `derivative` · delta, and `actual` is `new_value` minus the old one."""

    derivative: float
    predicted: float
    actual: float
    new_value: float


def perturb_input(
    y: Value,
    x: Value | str,
    delta: SupportsFloat = DEFAULT_DELTA,
    *,
    lang: str = "en",
    digits: int = 6,
    fractions: bool = False,
) -> Perturbation:
    """Add `delta` to `x`, a node or its label, and compare each node's change with its derivative.

    The graph is not changed. As in `recompute`, a Python `if` is not decided again.

    >>> x = Value(3, label="x")
    >>> perturbation = perturb_input(x**2, x, delta=0.5)
    >>> perturbation.predicted, perturbation.actual
    (3.0, 3.25)
    """
    return Perturbation(y, x, to_float(delta), lang, digits, fractions)


class Perturbation(Explanation):
    """The `predicted` and the `actual` change of y. `changes` has each node that depends on x."""

    def __init__(
        self, y: Value, x: Value | str, delta: float, lang: str, digits: int, fractions: bool
    ) -> None:
        super().__init__(y, x, lang, digits, fractions)
        x, self.delta = self.variable, delta
        if not math.isfinite(x.data + delta) or x.data + delta == x.data:
            raise ValueError(f"delta must change x = {x.data} to another finite float; got {delta}")
        order = find_dependent_nodes([y], [x])
        for node in order:
            validate_unchanged(node)
        copies = repeat_operations([x, *order], {x: x.data + delta})
        tangents = compute_tangents([y], {x: 1.0})
        self.changes: dict[Value, Change] = {}
        for node in [x, *order, y]:
            tangent, new_value = tangents.get(node, 0.0), copies.get(node, node).data
            actual = add_with_noise(new_value, -node.data)
            self.changes[node] = Change(tangent, tangent * delta or 0.0, actual, new_value)
        _, self.predicted, self.actual, _ = self.changes[y]

    def get_paragraphs(self, style: Style) -> list[Paragraph]:
        columns = "node", "value", "derivative", "predicted", "actual"
        rows = [[self.format_phrase(f"{column} column", style) for column in columns]]
        for node in elide(list(self.changes), MAX_ROWS):
            rows.append(
                [[VERTICAL_ELLIPSIS], [], [], [], []] if node is None else self._format_row(node)
            )
        heading, *lines = self.format_summary(style)
        table = Table(rows, "<>>>>")
        return [(heading, [table]), (self.format_phrase("result change", style), lines)]

    def _format_row(self, node: Value) -> list[Line]:
        numbers = self.graph.numbers.get_value(node), *self.changes[node][:3]
        return [[self.graph.names.get_definition(node)], *([Number(number)] for number in numbers)]

    def format_summary(self, style: Style) -> list[Line]:
        """Return the change of x, and the predicted and the actual change of y."""
        change, x = self.changes[self.root], self.x_symbol
        y = self.y_symbol if isinstance(self.y_symbol, Symbol) else Symbol(to_text(self.y_symbol))
        dx, dy = Quantity(_prefix_delta(x), self.delta), _prefix_delta(self.y_symbol)
        slope = self.make_gradient(self.variable, change.derivative)
        predicted = Equation(Quantity(dy, change.predicted, role="gradient"), slope * dx, "≈")
        old_y = Quantity(Call((x,), y), self.graph.numbers.get_value(self.root))
        new_y = Quantity(Call((x + dx.symbol,), y), change.new_value)
        actual = Equation(Quantity(dy, change.actual), new_y - old_y)
        return [
            self.format_phrase("perturbation", style, Equation(dx).to_chain(style)),
            self.format_phrase("predicted", style, predicted.to_chain(style)),
            self.format_phrase("actual", style, actual.to_chain(style)),
        ]


def _prefix_delta(symbol: Expression) -> Expression:
    if isinstance(symbol, Symbol) and not symbol.is_compound:
        return replace(symbol, name=f"Δ{symbol.name}")
    return Call((symbol,), Symbol("Δ"))
