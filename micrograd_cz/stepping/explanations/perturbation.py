"""`perturb_input`: the change that the derivatives predict, beside the actual one."""

import math
from dataclasses import replace
from typing import NamedTuple, SupportsFloat

from ...derivatives.modes import compute_tangents
from ...derivatives.subgraph import find_dependent_nodes
from ...engine import Value
from ...protocols import to_float
from ...symbolic.elision import VERTICAL_ELLIPSIS, elide
from ...symbolic.equation import Equation
from ...symbolic.expressions import Call, Expression, Line, Number, Quantity, Symbol
from ...symbolic.noise import add_with_noise
from ...symbolic.style import Style
from ...symbolic.text import to_text
from ..graph.table import MAX_ROWS, NodeTable
from .recomputation import repeat_operations
from .report import Explanation, Paragraph

DEFAULT_DELTA = 0.001


class NodeChange(NamedTuple):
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

    The graph is not changed. As in `recompute`, a Python `if` is not decided again. If a `.data`
    has changed since the forward pass, the comparison starts from the graph computed again.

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
        nodes, self.delta = self.graph.nodes, delta
        # A stale node has lost the inputs that its numbers come from, so a copy is perturbed.
        self._is_copy = any(map(self.graph.numbers.is_stale, nodes))
        if self._is_copy:
            copies = repeat_operations(nodes, {})
            super().__init__(copies[y], copies[self.variable], lang, digits, fractions)
        self.graph_changes = _compute_changes(self.root, self.variable, delta)  # of `self.graph`
        originals = dict(zip(self.graph.nodes, nodes))
        self.changes = {originals[node]: change for node, change in self.graph_changes.items()}
        _, self.predicted, self.actual, _ = self.changes[y]

    def get_paragraphs(self, style: Style) -> list[Paragraph]:
        columns = "node", "value", "derivative", "predicted", "actual"
        rows = [[self.format_phrase(f"{column} column", style) for column in columns]]
        rows += map(self._format_row, elide(list(self.graph_changes), MAX_ROWS))
        *notices, heading, predicted, actual = self.format_summary(style)
        return [
            *((notice, []) for notice in notices),
            (heading, [NodeTable(rows, "<>>>>")]),
            (self.format_phrase("result change", style), [predicted, actual]),
        ]

    def _format_row(self, node: Value | None) -> list[Line]:
        if node is None:
            return [[VERTICAL_ELLIPSIS], [], [], [], []]
        numbers = self.graph.numbers.get_value(node), *self.graph_changes[node][:3]
        return [[self.graph.names.get_definition(node)], *([Number(number)] for number in numbers)]

    def format_summary(self, style: Style) -> list[Line]:
        """Return the change of x, and the predicted and the actual change of y."""
        change, x = self.graph_changes[self.root], self.x_symbol
        y = self.y_symbol if isinstance(self.y_symbol, Symbol) else Symbol(to_text(self.y_symbol))
        dx, dy = Quantity(_prefix_delta(x), self.delta), _prefix_delta(self.y_symbol)
        slope = self.make_gradient(self.variable, change.derivative)
        predicted = Equation(Quantity(dy, change.predicted, role="gradient"), slope * dx, "≈")
        old_y = Quantity(Call((x,), y), self.graph.numbers.get_value(self.root))
        new_y = Quantity(Call((x + dx.symbol,), y), change.new_value)
        actual = Equation(Quantity(dy, change.actual), new_y - old_y)
        return [
            *([self.format_phrase("recomputed", style)] if self._is_copy else []),
            self.format_phrase("perturbation", style, Equation(dx).to_chain(style)),
            self.format_phrase("predicted", style, predicted.to_chain(style)),
            self.format_phrase("actual", style, actual.to_chain(style)),
        ]


def _compute_changes(y: Value, x: Value, delta: float) -> dict[Value, NodeChange]:
    if not math.isfinite(x.data + delta) or x.data + delta == x.data:
        raise ValueError(f"delta must change x = {x.data} to another finite float; got {delta}")
    order = [x, *find_dependent_nodes([y], [x])]
    copies = repeat_operations(order, {x: x.data + delta})
    tangents = compute_tangents([y], {x: 1.0})
    changes = {}
    for node in [*order, y]:
        tangent, new_value = tangents.get(node, 0.0), copies.get(node, node).data
        actual = add_with_noise(new_value, -node.data)
        changes[node] = NodeChange(tangent, tangent * delta or 0.0, actual, new_value)
    return changes


def _prefix_delta(symbol: Expression) -> Expression:
    if isinstance(symbol, Symbol) and not symbol.is_compound:
        return replace(symbol, name=f"Δ{symbol.name}")
    return Call((symbol,), Symbol("Δ"))
