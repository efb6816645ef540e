"""The steps of a `Stepper`: the value of a node, and the chain rule along one edge."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from ...engine import Value
from ...symbolic.equation import Equation, Form
from ...symbolic.expressions import (
    Expression,
    Line,
    Number,
    Quantity,
    Summation,
    Symbol,
    make_chain,
    make_derivative,
)
from ...symbolic.style import Style
from ..keys import NodeKey
from ..steps import Phase, Step

if TYPE_CHECKING:
    from .stepper import Stepper

MAX_RULE_INPUTS = 64  # past it, a rule that involves every input is not printed


class NodeEquations:
    """What the steps at one node share. It is built once, since a node may have many inputs."""

    def __init__(self, stepper: Stepper, node: Value) -> None:
        self.node = node
        self.formula = stepper.names.get_formula(node, stepper.get_operand)
        self.rules = stepper.names.get_rules(node, stepper.get_operand)
        self.input_counts = Counter(node.inputs)


class GraphStep(Step):
    """A step at `node`. Steps are equal if they have the same node, number and key."""

    def __init__(self, stepper: Stepper, number: int, node: Value) -> None:
        super().__init__(number, len(stepper), stepper.style, stepper.shows_general)
        self.node, self._stepper = node, stepper

    def __eq__(self, other: object) -> bool:
        is_same_node = isinstance(other, GraphStep) and self.node is other.node
        return is_same_node and hash(self) == hash(other)

    def __hash__(self) -> int:
        return hash((self.number, self.key))

    def get_lines(self, style: Style) -> list[Line]:
        first, *others = self.get_formulas(style)
        general = self.get_general_formulas(style) if self.shows_general else []
        return [[f"{self.get_heading(style)}: ", *first], *general, *others]


class ValueStep(GraphStep):
    """The forward pass computes `result`, the value of `node`."""

    @property
    def key(self) -> NodeKey:
        return self._stepper.get_value_key(self.node)

    @property
    def phase(self) -> Phase:
        return "forward"

    @property
    def result(self) -> float:
        return self._stepper.numbers.get_value(self.node)

    @property
    def equation(self) -> Equation:
        stepper = self._stepper
        return Equation(
            stepper.get_value_quantity(self.node), stepper.get_equations(self.node).formula
        )


class EdgeRecord(NamedTuple):
    """The numbers of one edge. `ordinal` counts the contributions to its target, from 1."""

    node: Value
    slot: int
    upstream: float
    local: float
    contribution: float
    total: float
    ordinal: int


class EdgeStep(GraphStep):
    """`contribution` = `upstream` · `local` is added to the derivative of `target`, giving `total`.

    `local` is ∂node/∂input, where `input` is `node.inputs[slot]`. In reverse mode `upstream` is the
    gradient of `node`; in forward mode it is the tangent of `input`.
    """

    def __init__(self, stepper: Stepper, number: int, record: EdgeRecord) -> None:
        super().__init__(stepper, number, record.node)
        _, self.slot, self.upstream, self.local, self.contribution, self.total, _ = record
        self.input, self._ordinal = record.node.inputs[record.slot], record.ordinal
        self._is_forward = stepper.mode == "forward"
        ends = self.node, self.input
        self.source, self.target = ends[::-1] if self._is_forward else ends

    @property
    def key(self) -> NodeKey:
        return self._stepper.get_local_key(self.node, self.slot)

    @property
    def phase(self) -> Phase:
        return "tangent" if self._is_forward else "backward"

    @property
    def result(self) -> float:
        return self.total

    @property
    def equation(self) -> Equation:
        return self.equations[1]

    @cached_property
    def equations(self) -> Sequence[Equation]:
        """The local derivative, the contribution, and the running sum."""
        stepper, names = self._stepper, self._stepper.names
        local = Quantity(make_derivative(names[self.node], names[self.input]), self.local, self.key)
        rule = stepper.get_equations(self.node).rules[self.slot]
        if len(self.node.inputs) > MAX_RULE_INPUTS and not isinstance(rule, Quantity | Number):
            rule = None
        upstream = self._get_derivative(self.source, self.upstream, self.number)
        total = self._get_derivative(self.target, self.total, self.number)
        key = NodeKey("contribution", stepper.get_node_index(self.target), self._ordinal)
        contribution = replace(total, value=self.contribution, key=key)
        previous = stepper.grad(self.target, self.number - 1) or 0.0
        running_sum: Expression = contribution
        if self._ordinal > 1:
            running_sum = (
                self._get_derivative(self.target, previous, self.number - 1) + contribution
            )
        return [
            Equation(local, rule),
            Equation(
                contribution, local * upstream if self._is_forward else upstream * local, "+="
            ),
            Equation(total, running_sum, "←"),
        ]

    def _get_derivative(self, node: Value, value: float, position: int) -> Quantity:
        symbol = self._stepper.get_derivative_symbol(node)
        return Quantity(symbol, value, self._stepper.get_derivative_key(node, position), "gradient")

    @property
    def general(self) -> Expression:
        j, r, i = (Symbol("u", subscript) for subscript in "jri")
        derivative = self._stepper.to_derivative_symbol
        if self._is_forward:
            total = Summation((make_derivative(j, i) * derivative(i),), "i ∈ j←")
        else:
            total = Summation((derivative(r) * make_derivative(r, j),), "r ∈ j→")
        return make_chain(derivative(j), total)

    def get_formulas(self, style: Style, form: Form = "full") -> list[Line]:
        """Return "u = a · b, so ∂u/∂a = b = −3" and the chain rule with its running sum."""
        local, contribution, total = self.equations
        so = f", {style.translate('steps.so')} "
        equations = self._stepper.get_equations(self.node)
        definition = make_chain(self._stepper.names[self.node], equations.formula)
        rule = local.to_chain(style, "short" if form == "full" else form)
        first: list[str | Expression] = [definition, so, rule]
        if equations.input_counts[self.input] > 1:
            first.append(f" ({style.translate('steps.repeated', self.slot + 1)})")
        second: list[str | Expression] = [contribution.to_chain(style, form)]
        if form == "full" and not self.contribution and math.isinf(self.upstream + self.local):
            second.append(f" ({style.translate('steps.inactive')})")
        if form != "symbols":
            second += [so, Equation(total.left).to_chain(style, form)]
        return [first, second]
