"""The steps of a `Stepper`: the value of a node, and the chain rule along one edge."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ...engine import Value
from ...symbolic.equation import Equation, Form
from ...symbolic.expressions import (
    Expression,
    Line,
    Quantity,
    Summation,
    Symbol,
    make_chain,
    make_derivative,
)
from ...symbolic.style import Style
from ..keys import NodeKey
from ..steps import Step
from .propagation import Propagation


class GraphStep(Step[Propagation]):
    """A step at `node`."""

    node: Value

    def get_lines(self, style: Style) -> list[Line]:
        first, *others = self.get_formulas(style)
        general = self.get_general_formulas(style) if self.shows_general else []
        return [[f"{self.get_heading(style)}: ", *first], *general, *others]


@dataclass(eq=False, repr=False)
class ValueStep(GraphStep):
    """The forward pass computes `result`, the value of `node`."""

    def __post_init__(self) -> None:
        graph = self._pass
        self.node, self.phase = graph.value_steps[self.number - 1], "forward"
        self.key, self.result = graph.get_value_key(self.node), graph.numbers.get_value(self.node)

    @property
    def equation(self) -> Equation:
        return self._pass.get_value_equation(self.node)

    def get_formulas(self, style: Style, form: Form = "full") -> list[Line]:
        mark = self._pass.format_stale_mark(self.node, style)
        return [[self.equation.to_chain(style, form), *mark]]


@dataclass(eq=False, repr=False)
class EdgeStep(GraphStep):
    """`contribution` = `upstream` · `local` is added to the derivative of `target`, giving `total`.

    `local` is ∂node/∂input, where `input` is `node.inputs[slot]`. In reverse mode `upstream` is the
    gradient of `node`; in forward mode it is the tangent of `input`.
    """

    def __post_init__(self) -> None:
        graph = self._pass
        record = graph.get_record(self.number)
        self.node, self.slot, self.upstream, self.local, self.contribution, self.total, _ = record
        self.input, self._ordinal = self.node.inputs[self.slot], record.ordinal
        self.key, self.result = graph.get_local_key(self.node, self.slot), self.total
        if graph.wrt is None:
            self.phase, self.source, self.target = "backward", self.node, self.input
        else:
            self.phase, self.source, self.target = "tangent", self.input, self.node

    @property
    def equation(self) -> Equation:
        return self.equations[1]

    @cached_property
    def equations(self) -> Sequence[Equation]:
        """The local derivative, the contribution, and the running sum."""
        graph = self._pass
        local = graph.get_local_equation(self.node, self.slot)
        upstream = self._get_derivative(self.source, self.number)
        total = self._get_derivative(self.target, self.number)
        key = NodeKey("contribution", graph.node_indices[self.target], self._ordinal)
        contribution = replace(total, value=self.contribution, key=key)
        product = upstream * local.left if self.phase == "backward" else local.left * upstream
        running_sum: Expression = contribution
        if self._ordinal > 1:
            running_sum = self._get_derivative(self.target, self.number - 1) + contribution
        return [local, Equation(contribution, product, "+="), Equation(total, running_sum, "←")]

    def _get_derivative(self, node: Value, position: int) -> Quantity:
        graph = self._pass
        value, key = graph.grad(node, position) or 0.0, graph.get_derivative_key(node, position)
        return Quantity(graph.get_derivative_symbol(node), value, key, "gradient")

    @property
    def general(self) -> Expression:
        j, r, i = (Symbol("u", subscript) for subscript in "jri")
        derivative = self._pass.to_derivative_symbol
        if self.phase == "backward":
            total = Summation((derivative(r) * make_derivative(r, j),), "r ∈ j→")
        else:
            total = Summation((make_derivative(j, i) * derivative(i),), "i ∈ j←")
        return make_chain(derivative(j), total)

    def get_formulas(self, style: Style, form: Form = "full") -> list[Line]:
        """Return the local derivative, and the chain rule with its running sum."""
        _, contribution, total = self.equations
        edge_form = "short" if form == "full" else form
        edge = self._pass.format_edge(self.node, self.slot, style, edge_form)
        line: list[str | Expression] = [contribution.to_chain(style, form)]
        if form == "full" and not self.contribution and math.isinf(self.upstream + self.local):
            line.append(f" ({style.translate('steps.inactive')})")
        if form != "symbols":
            running_sum = Equation(total.left).to_chain(style, form)
            line += [f", {style.translate('steps.so')} ", running_sum]
        return [edge, line]
