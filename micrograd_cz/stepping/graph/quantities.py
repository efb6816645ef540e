"""The numbers of a graph with their symbols: the operands of its equations."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import count
from typing import NamedTuple

from ...engine import Value
from ...symbolic.equation import Equation, Form
from ...symbolic.expressions import Expression, Line, Number, Quantity, make_derivative
from ...symbolic.style import Style
from ..keys import NodeKey
from .names import NodeNames
from .numbers import GraphNumbers

MAX_RULE_INPUTS = 64  # past it, a rule that involves every input is not printed


class NodeEquations(NamedTuple):
    """What the edges into one node share. It is built once, since a node may have many inputs."""

    node: Value
    is_stale: bool
    formula: Expression
    rules: Sequence[Expression | None]
    input_counts: Counter[Value]


class GraphQuantities:
    """`nodes` is in topological order, with the root last."""

    def __init__(self, nodes: Sequence[Value]) -> None:
        self.root, self.nodes = nodes[-1], nodes
        self.names, self.numbers = NodeNames(nodes), GraphNumbers(nodes)
        self._equations: NodeEquations | None = None  # of the node that was printed last

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_equations": None}  # its trees refer to lambdas

    @cached_property
    def node_indices(self) -> dict[Value, int]:
        return dict(zip(self.nodes, count()))

    def get_value_key(self, node: Value) -> NodeKey:
        return NodeKey("value", self.node_indices[node])

    def get_local_key(self, node: Value, slot: int) -> NodeKey:
        return NodeKey("local", self.node_indices[node], slot)

    def get_value_quantity(self, node: Value) -> Quantity:
        value = self.numbers.get_value(node)
        return Quantity(self.names[node], value, self.get_value_key(node), "value")

    def get_local_quantity(self, node: Value, slot: int) -> Quantity:
        symbol = make_derivative(self.names[node], self.names[node.inputs[slot]])
        return Quantity(symbol, self.numbers.get_local(node, slot), self.get_local_key(node, slot))

    def get_operand(self, node: Value) -> Expression:
        return Number(node.data) if self.names.is_literal(node) else self.get_value_quantity(node)

    def _get_equations(self, node: Value) -> NodeEquations:
        if self._equations is None or self._equations.node is not node:
            is_stale, input_counts = self.numbers.is_stale(node), Counter(node.inputs)
            formula = self.names.get_formula(node, self.get_operand)
            rules = self.names.get_rules(node, self.get_operand)
            self._equations = NodeEquations(node, is_stale, formula, rules, input_counts)
        return self._equations

    def get_value_equation(self, node: Value) -> Equation:
        """A stale node has no right side here or below, since its inputs would contradict it."""
        equations = self._get_equations(node)
        formula = None if equations.is_stale else equations.formula
        return Equation(self.get_value_quantity(node), formula)

    def get_local_equation(self, node: Value, slot: int) -> Equation:
        equations = self._get_equations(node)
        rule = equations.rules[slot]
        is_long = len(node.inputs) > MAX_RULE_INPUTS and not isinstance(rule, Quantity | Number)
        is_omitted = is_long or equations.is_stale
        return Equation(self.get_local_quantity(node, slot), None if is_omitted else rule)

    def format_edge(self, node: Value, slot: int, style: Style, form: Form = "short") -> Line:
        """Return "u = a · b, so ∂u/∂a = b = −3"."""
        equations = self._get_equations(node)
        line: list[str | Expression] = [
            self.names.define_node(node, equations.formula),
            f", {style.translate('steps.so')} ",
            self.get_local_equation(node, slot).to_chain(style, form),
        ]
        if equations.input_counts[node.inputs[slot]] > 1:
            line.append(f" ({style.translate('steps.repeated', slot + 1)})")
        return [*line, *self.format_stale_mark(node, style)]

    def format_stale_mark(self, node: Value, style: Style) -> Line:
        is_stale = self._get_equations(node).is_stale
        return [f" ({style.translate('steps.stale')})"] if is_stale else []
