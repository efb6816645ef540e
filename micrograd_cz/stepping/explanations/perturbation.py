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
from ...symbolic.expressions import Call, Expression, Line, Number, Quantity, Symbol, make_chain
from ...symbolic.noise import add_with_noise
from ...symbolic.style import Style
from ...symbolic.text import to_text
from ..graph.table import MAX_ROWS, Table
from .report import Explanation, Paragraph


class Change(NamedTuple):
    """`predicted` is `derivative` · delta, and `actual` is `new_value` minus the old one."""

    derivative: float
    predicted: float
    actual: float
    new_value: float


def perturb_input(
    y: Value,
    x: Value | str,
    delta: SupportsFloat = 0.001,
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
        x = self.graph.names[self.variable]
        header: list[Line] = [
            [style.translate("steps.node")],
            [style.translate("steps.value")],
            *(
                style.translate_line(f"explanations.{key} column", x)
                for key in ("derivative", "predicted", "actual")
            ),
        ]
        rows = [
            [[VERTICAL_ELLIPSIS], [], [], [], []] if node is None else self._format_row(node)
            for node in elide(list(self.changes), MAX_ROWS)
        ]
        heading, *lines = self.format_summary(style)
        return [
            (heading, [Table([header, *rows], "<>>>>")]),
            (
                style.translate_line("explanations.result change", self.graph.names[self.root]),
                lines,
            ),
        ]

    def _format_row(self, node: Value) -> list[Line]:
        numbers = self.graph.numbers.get_value(node), *self.changes[node][:3]
        return [[self.graph.names.get_definition(node)], *([Number(number)] for number in numbers)]

    def format_summary(self, style: Style) -> list[Line]:
        """Return the change of x, and the predicted and the actual change of y."""
        change, y = self.changes[self.root], self.graph.get_value_quantity(self.root)
        delta = Quantity(self._get_change_symbol(self.variable), self.delta)
        slope = self.make_gradient(self.variable, change.derivative)
        predicted = Equation(
            Quantity(self._get_change_symbol(self.root), change.predicted), slope * delta, "≈"
        )
        new_y = Quantity(
            Call((self.graph.names[self.variable] + delta.symbol,), Symbol(to_text(y.symbol))),
            change.new_value,
        )
        old_y = replace(
            y, symbol=Call((self.graph.names[self.variable],), Symbol(to_text(y.symbol)))
        )
        actual = Equation(
            Quantity(self._get_change_symbol(self.root), change.actual), new_y - old_y
        )
        return [
            style.translate_line(
                "explanations.perturbation",
                self.graph.names[self.variable],
                make_chain(delta, Number(self.delta)),
            ),
            [f"{style.translate('explanations.predicted')}: ", predicted.to_chain(style)],
            [f"{style.translate('explanations.actual')}: ", actual.to_chain(style)],
        ]

    def _get_change_symbol(self, node: Value) -> Expression:
        symbol = self.graph.names[node]
        if isinstance(symbol, Symbol) and not symbol.is_compound:
            return replace(symbol, name=f"Δ{symbol.name}")
        return Call((symbol,), Symbol("Δ"))
