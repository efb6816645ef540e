"""`Stepper`: the chain rule over a graph of Values, one edge at a time."""

import string
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property
from itertools import count
from typing import Literal

from ...engine import Value, toposort
from ...protocols import resolve_partials
from ...singularities import validate_backward_pass, validate_forward_pass
from ...symbolic.equation import Equation
from ...symbolic.expressions import (
    Derivative,
    Expression,
    Line,
    Number,
    Quantity,
    Symbol,
    make_derivative,
)
from ...symbolic.noise import add_with_noise, multiply_with_noise
from ...symbolic.style import Style
from ...symbolic.text import to_text
from ...utils.validation import validate_boolean, validate_choice
from ..cursor import Cursor
from ..keys import NodeKey
from ..worksheet import format_givens
from .names import NodeNames
from .numbers import GraphNumbers
from .steps import EdgeRecord, EdgeStep, NodeEquations, ValueStep
from .table import format_node_table

type Mode = Literal["reverse", "forward"]
type Edge = tuple[Value, int]  # a node, and the slot of one of its inputs

MAX_PRINTED_TERMS = 6
DOT_ABOVE, COMBINING_DOT_ABOVE = "\u02d9", "\u0307"


class Stepper(Cursor[ValueStep | EdgeStep, Value | str]):
    """The backward pass from `loss`, edge by edge. It reads the graph, and changes no `.grad`.

    `step()`, `back()`, `run()`, `run(until=node)` and `reset()` move it, and printing it shows the
    state of each node. `include_forward_pass` adds a step for each node's value. `mode="forward"`
    propagates tangents from the node `wrt`. `general` prints the general formula in each step.
    `lang` is "en" or "cs"; `digits` defaults to 6.

    >>> x = Value(3, label="x")
    >>> Stepper(x**2).step()
    Step 1 of 1: y = x², so ∂y/∂x = 2 · x = 6
    ∂y/∂x += ∂y/∂y · ∂y/∂x = 1 · 6 = 6, so ∂y/∂x = 6
    """

    def __init__(
        self,
        loss: Value,
        lang: str = "en",
        *,
        digits: int | None = None,
        fractions: bool = False,
        include_forward_pass: bool = False,
        mode: Mode = "reverse",
        wrt: Value | str | None = None,
        general: bool = False,
    ) -> None:
        if not isinstance(loss, Value):
            raise TypeError(f"loss must be a Value; got {loss!r:.60}. For a network, use backprop")
        style = Style(lang, fractions=fractions, max_terms=MAX_PRINTED_TERMS)
        super().__init__(style, digits, general)
        self.mode = validate_choice("mode", mode, ("reverse", "forward"))
        if (mode == "forward") != (wrt is not None):
            raise ValueError(
                'mode="forward" needs wrt, the node to differentiate by, and mode="reverse" takes '
                f"none; got mode={mode!r} and wrt={wrt!r:.60}"
            )
        self.include_forward_pass = validate_boolean("include_forward_pass", include_forward_pass)
        self.root, self.nodes = loss, resolve_partials(toposort(loss))
        self.names, self.numbers = NodeNames(self.nodes), GraphNumbers(self.nodes)
        self._node_indices = dict(zip(self.nodes, count()))
        self.wrt = None if wrt is None else self._find_node(wrt, "wrt")
        self._seed = loss if self.wrt is None else self.wrt
        if include_forward_pass:
            self.numbers.validate_values()
        self._value_steps = [node for node in self.nodes if node.op] if include_forward_pass else []
        self._edges = self._list_edges()
        self._edge_counts = Counter(map(self._get_target, self._edges))
        # Edges are processed on demand, so that a large graph is quick to open.
        self._records: list[EdgeRecord] = []
        self._step_numbers: dict[Value, list[int]] = defaultdict(list)  # by target
        self._equations: NodeEquations | None = None  # of the node that was printed last

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_equations": None}  # its trees refer to lambdas

    def _list_edges(self) -> list[Edge]:
        """Return the edges that get a step, in order."""
        if self.wrt is None:
            validate_backward_pass(self.nodes)
            return [
                (node, slot)
                for node in reversed(self.nodes)
                for slot, input in enumerate(node.inputs)
                if not input.is_constant
            ]
        validate_forward_pass(self.nodes, {self.wrt: 1.0})
        edges, dependent_nodes = [], {self.wrt}
        for node in self.nodes:
            for slot, input in enumerate(node.inputs):
                if input in dependent_nodes:
                    edges.append((node, slot))
                    dependent_nodes.add(node)
        return edges

    def _get_target(self, edge: Edge) -> Value:
        node, slot = edge
        return node.inputs[slot] if self.wrt is None else node

    def _process_next_edge(self) -> None:
        """Apply the chain rule as the engine does, and record its numbers."""
        node, slot = edge = self._edges[len(self._records)]
        source, target = node if self.wrt is None else node.inputs[slot], self._get_target(edge)
        upstream, local = self._get_latest_total(source), self.numbers.get_local(node, slot)
        contribution = multiply_with_noise(upstream, local)
        total = add_with_noise(self._get_latest_total(target), contribution)
        numbers = self._step_numbers[target]
        record = EdgeRecord(node, slot, upstream, local, contribution, total, len(numbers) + 1)
        numbers.append(len(self._value_steps) + len(self._records) + 1)
        self._records.append(record)

    def _get_latest_total(self, node: Value) -> float:
        if numbers := self._step_numbers.get(node):
            return self._get_record(numbers[-1]).total
        return 1.0 if node is self._seed else 0.0

    def _get_record(self, step_number: int) -> EdgeRecord:
        index = step_number - len(self._value_steps) - 1
        while len(self._records) <= index:
            self._process_next_edge()
        return self._records[index]

    def __len__(self) -> int:
        return len(self._value_steps) + len(self._edges)

    def _get_step(self, index: int) -> ValueStep | EdgeStep:
        if index < len(self._value_steps):
            return ValueStep(self, index + 1, self._value_steps[index])
        return EdgeStep(self, index + 1, self._get_record(index + 1))

    def _find_node(self, node: Value | str, name: str) -> Value:
        if not isinstance(node, Value | str):
            raise TypeError(f"{name} must be a node of the graph or its name; got {node!r:.60}")
        if isinstance(node, str):
            node = next((x for x in self.nodes if self.names.get_text(x) == node), node)
        if isinstance(node, str) or node not in self._node_indices or self.names.is_literal(node):
            raise ValueError(f"{name}={node!r:.60} is not a node of this graph, or is a constant")
        return node

    def _find_position(self, target: Value | str) -> int:
        if target == "forward" and self.include_forward_pass:
            return len(self._value_steps)
        node = self._find_node(target, "until")
        return self._find_contribution(node, self._edge_counts[node]) or len(self._value_steps)

    def _find_contribution(self, node: Value, ordinal: int) -> int | None:
        """Return the number of the step that adds contribution `ordinal` to `node`."""
        while len(self._step_numbers[node]) < ordinal:
            self._process_next_edge()
        return self._step_numbers[node][ordinal - 1] if ordinal else None

    # The state of a node after `position` steps

    def count_contributions(self, node: Value, position: int | None = None) -> tuple[int, int]:
        """Return how many contributions `node` has received, and how many it will have in all."""
        position = self.position if position is None else position
        if position > len(self._value_steps):
            self._get_record(position)
        return bisect_right(self._step_numbers.get(node, ()), position), self._edge_counts[node]

    def grad(self, node: Value | str, position: int | None = None) -> float | None:
        """Return the node's gradient so far, or None if the pass has not reached it.

        In forward mode this is its tangent ∂node/∂wrt, which is 0 if it does not depend on `wrt`.
        """
        if not (isinstance(node, Value) and node in self._node_indices):
            node = self._find_node(node, "node")
        if node is self._seed:
            return 1.0
        received_count, edge_count = self.count_contributions(node, position)
        if received_count:
            return self._get_record(self._step_numbers[node][received_count - 1]).total
        return 0.0 if self.mode == "forward" and not edge_count else None

    def has_value(self, node: Value, position: int | None = None) -> bool:
        position = self.position if position is None else position
        return self._value_step_numbers.get(node, 0) <= position

    @cached_property
    def _value_step_numbers(self) -> dict[Value, int]:
        return dict(zip(self._value_steps, count(1)))

    # Keys, symbols and formulas

    def get_node_index(self, node: Value) -> int:
        return self._node_indices[node]

    def get_value_key(self, node: Value) -> NodeKey:
        return NodeKey("value", self._node_indices[node])

    def get_local_key(self, node: Value, slot: int) -> NodeKey:
        return NodeKey("local", self._node_indices[node], slot)

    def get_derivative_key(self, node: Value, position: int | None = None) -> NodeKey:
        received_count, _ = self.count_contributions(node, position)
        return NodeKey("derivative", self._node_indices[node], received_count)

    def get_step_number(self, key: Hashable) -> int | None:
        assert isinstance(key, NodeKey)
        node = self.nodes[key.node_index]
        if key.kind == "value":
            return self._value_step_numbers.get(node)
        if key.kind != "local":
            return self._find_contribution(node, key.ordinal)
        target = node if self.mode == "forward" else node.inputs[key.ordinal]
        self._find_contribution(target, self._edge_counts[target])
        numbers = self._step_numbers[target]
        return next((n for n in numbers if self._get_record(n)[:2] == (node, key.ordinal)), None)

    def get_derivative_symbol(self, node: Value) -> Expression:
        """Return ∂L/∂u, or in forward mode u̇. The root ∂y/∂x gives ∂²y/∂x∂z at a leaf z."""
        root = self.names[self.root]
        is_variable = node.op is None and node is not self.root
        if self.mode == "reverse" and isinstance(root, Derivative) and is_variable:
            return Derivative((*root.operands, self.names[node]))
        return self.to_derivative_symbol(self.names[node])

    def to_derivative_symbol(self, symbol: Expression) -> Expression:
        if self.mode == "reverse":
            return make_derivative(self.names[self.root], symbol)
        if isinstance(symbol, Symbol) and len(symbol.name.rstrip(string.digits)) == 1:  # x, or x1
            return replace(symbol, name=symbol.name[0] + COMBINING_DOT_ABOVE + symbol.name[1:])
        return Symbol(f"({to_text(symbol)}){DOT_ABOVE}")

    def get_value_quantity(self, node: Value) -> Quantity:
        value = self.numbers.get_value(node)
        return Quantity(self.names[node], value, self.get_value_key(node), "value")

    def get_operand(self, node: Value) -> Expression:
        return Number(node.data) if self.names.is_literal(node) else self.get_value_quantity(node)

    def get_equations(self, node: Value) -> NodeEquations:
        if self._equations is None or self._equations.node is not node:
            self._equations = NodeEquations(self, node)
        return self._equations

    # Printing

    def get_title(self, style: Style) -> str:
        return style.translate(f"steps.{self.mode} title")

    def get_introduction(self, style: Style) -> Line:
        key = self.get_derivative_key(self._seed, 0)
        seed = Quantity(self.get_derivative_symbol(self._seed), 1.0, key, "gradient")
        return [f"{style.translate(f'steps.{self.mode} start')} ", Equation(seed).to_given(style)]

    def get_given_lines(self, style: Style) -> list[Line]:
        self.numbers.validate_values()
        named_nodes = [node for node in self.nodes if not self.names.is_literal(node)]
        leaves = [self.get_value_quantity(node) for node in named_nodes if node.op is None]
        lines: list[Line] = [format_givens(leaves, style)] if leaves else []
        for node in named_nodes:
            if node.op and not self.include_forward_pass:
                formula = self.names.get_formula(node, self.get_operand)
                equation = Equation(self.get_value_quantity(node), formula)
                lines.append([equation.to_given(style)])
        return [*lines, self.get_introduction(style)]

    def to_text(self) -> str:
        return format_node_table(self)
