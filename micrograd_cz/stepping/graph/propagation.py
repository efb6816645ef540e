"""The chain rule over a graph, edge by edge: the numbers that a `Stepper` steps through."""

import string
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count
from typing import NamedTuple

from ...engine import Value
from ...singularities import validate_backward_pass, validate_forward_pass
from ...symbolic.expressions import Derivative, Expression, Symbol, make_derivative
from ...symbolic.noise import add_with_noise, multiply_with_noise
from ...symbolic.text import to_text
from ..keys import NodeKey
from .quantities import GraphQuantities

DOT_ABOVE, COMBINING_DOT_ABOVE = "\u02d9", "\u0307"


class EdgeRecord(NamedTuple):
    """The numbers of one edge. `ordinal` counts the contributions to its target, from 1."""

    node: Value
    slot: int
    upstream: float
    local: float
    contribution: float
    total: float
    ordinal: int


class Propagation(GraphQuantities):
    """The backward pass, or forward mode from `wrt`. A `position` is a number of steps taken.

    Edges are processed on demand, so that a large graph is quick to open.
    """

    position: int

    def __init__(
        self, nodes: Sequence[Value], wrt: Value | str | None, include_forward_pass: bool
    ) -> None:
        super().__init__(nodes)
        self.wrt = None if wrt is None else self.names.find_node(wrt, "wrt")
        self.seed = self.root if self.wrt is None else self.wrt
        self.value_steps = [node for node in nodes if node.op] if include_forward_pass else []
        self._edge_nodes: list[Value] = []  # an edge is a node, and the slot of one of its inputs
        self._edge_slots: list[int] = []
        self._edge_counts = Counter(self._list_edges())  # by target
        self._records: list[EdgeRecord] = []
        self._step_numbers: dict[Value, list[int]] = defaultdict(list)  # by target

    def _list_edges(self) -> list[Value]:
        """Fill in the edges that get a step, in order, and return the target of each."""
        if self.wrt is None:
            validate_backward_pass(self.nodes)
            targets = []
            for node in reversed(self.nodes):
                for slot, input in enumerate(node.inputs):
                    if not input.is_constant:
                        self._edge_nodes.append(node)
                        self._edge_slots.append(slot)
                        targets.append(input)
            return targets
        validate_forward_pass(self.nodes, {self.wrt: 1.0})
        dependent_nodes = {self.wrt}
        for node in self.nodes:
            for slot, input in enumerate(node.inputs):
                if input in dependent_nodes:
                    self._edge_nodes.append(node)
                    self._edge_slots.append(slot)
                    dependent_nodes.add(node)
        return self._edge_nodes

    def __len__(self) -> int:
        return len(self.value_steps) + len(self._edge_nodes)

    def _process_next_edge(self) -> None:
        """Apply the chain rule as the engine does, and record its numbers."""
        node, slot = self._edge_nodes[len(self._records)], self._edge_slots[len(self._records)]
        input = node.inputs[slot]
        source, target = (node, input) if self.wrt is None else (input, node)
        upstream, local = self._get_latest_total(source), self.numbers.get_local(node, slot)
        contribution = multiply_with_noise(upstream, local)
        total = add_with_noise(self._get_latest_total(target), contribution)
        numbers = self._step_numbers[target]
        record = EdgeRecord(node, slot, upstream, local, contribution, total, len(numbers) + 1)
        numbers.append(len(self.value_steps) + len(self._records) + 1)
        self._records.append(record)

    def _get_latest_total(self, node: Value) -> float:
        if numbers := self._step_numbers.get(node):
            return self.get_record(numbers[-1]).total
        return 1.0 if node is self.seed else 0.0

    def get_record(self, step_number: int) -> EdgeRecord:
        index = step_number - len(self.value_steps) - 1
        while len(self._records) <= index:
            self._process_next_edge()
        return self._records[index]

    def find_contribution(self, node: Value, ordinal: int | None = None) -> int | None:
        """Return the number of the step that adds contribution `ordinal`, or else the last."""
        ordinal = self._edge_counts[node] if ordinal is None else ordinal
        while len(self._step_numbers[node]) < ordinal:
            self._process_next_edge()
        return self._step_numbers[node][ordinal - 1] if ordinal else None

    # The state of a node after `position` steps

    def count_contributions(self, node: Value, position: int | None = None) -> tuple[int, int]:
        """Return how many contributions `node` has received, and how many it will have in all."""
        position = self.position if position is None else position
        if position > len(self.value_steps):
            self.get_record(position)
        return bisect_right(self._step_numbers.get(node, ()), position), self._edge_counts[node]

    def grad(self, node: Value | str, position: int | None = None) -> float | None:
        """Return the node's gradient so far, or None if the pass has not reached it.

        In forward mode this is its tangent ∂node/∂wrt, which is 0 if it does not depend on `wrt`.
        """
        if not (isinstance(node, Value) and node in self.node_indices):
            node = self.names.find_node(node, "node")
        if node is self.seed:
            return 1.0
        received_count, edge_count = self.count_contributions(node, position)
        if received_count:
            return self.get_record(self._step_numbers[node][received_count - 1]).total
        return 0.0 if self.wrt is not None and not edge_count else None

    def has_value(self, node: Value, position: int | None = None) -> bool:
        position = self.position if position is None else position
        return self._value_step_numbers.get(node, 0) <= position

    @cached_property
    def _value_step_numbers(self) -> dict[Value, int]:
        return dict(zip(self.value_steps, count(1)))

    # Keys and symbols

    def get_derivative_key(self, node: Value, position: int | None = None) -> NodeKey:
        received_count, _ = self.count_contributions(node, position)
        return NodeKey("derivative", self.node_indices[node], received_count)

    def get_step_number(self, key: Hashable) -> int | None:
        assert isinstance(key, NodeKey)
        node = self.nodes[key.node_index]
        if key.kind == "value":
            return self._value_step_numbers.get(node)
        if key.kind != "local":
            return self.find_contribution(node, key.ordinal)
        target = node.inputs[key.ordinal] if self.wrt is None else node
        self.find_contribution(target)
        numbers = self._step_numbers[target]
        return next((n for n in numbers if self.get_record(n)[:2] == (node, key.ordinal)), None)

    def get_derivative_symbol(self, node: Value) -> Expression:
        """Return ∂L/∂u, or in forward mode u̇. The root ∂y/∂x gives ∂²y/∂x∂z at a leaf z."""
        root = self.names[self.root]
        is_variable = node.op is None and node is not self.root
        if self.wrt is None and isinstance(root, Derivative) and is_variable:
            return Derivative((*root.operands, self.names[node]))
        return self.to_derivative_symbol(self.names[node])

    def to_derivative_symbol(self, symbol: Expression) -> Expression:
        if self.wrt is None:
            return make_derivative(self.names[self.root], symbol)
        if isinstance(symbol, Symbol) and len(symbol.name.rstrip(string.digits)) == 1:  # x, or x1
            return replace(symbol, name=symbol.name[0] + COMBINING_DOT_ABOVE + symbol.name[1:])
        return Symbol(f"({to_text(symbol)}){DOT_ABOVE}")
