"""Rewrites of a traced graph into the operations that run well on arrays.

A chain of additions over products becomes one sum of products, which the scheduler can join with
its neighbors into a matrix product. A uniform operand of a batched operation is broadcast. Each
pass takes time linear in the graph.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ..ops import Op
from . import ir
from .ir import ADD, DOT, MUL, TOTAL, Graph, Node

ONE_INDEX = 0  # of the leaf ONE in a rewritten graph
MIN_INNER_LENGTH = 3  # a shorter sum of products is faster as `mul` and `add`


class Sum(NamedTuple):
    """Σ left[i] · right[i] + Σ addends, as node indices."""

    left: list[int]
    right: list[int]
    addends: list[int]


class GraphBuilder:
    """The rewritten graph. An operation that is added twice is stored once."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.is_batched: list[bool] = []
        self._indices: dict[Node, int] = {}
        self.add_node((ir.ONE,), is_batched=True)

    def add_node(self, node: Node, is_batched: bool) -> int:
        self.nodes.append(node)
        self.is_batched.append(is_batched)
        return len(self.nodes) - 1

    def add_operation(self, op: Op, inputs: Sequence[int]) -> int:
        is_batched = any([self.is_batched[index] for index in inputs])  # noqa: C419
        if is_batched and op is not ir.MATMUL:
            inputs = [
                index if self.is_batched[index] else self.broadcast(index) for index in inputs
            ]
        node = op, *inputs
        index = self._indices.setdefault(node, len(self.nodes))
        return self.add_node(node, is_batched) if index == len(self.nodes) else index

    def broadcast(self, index: int) -> int:
        """Return a batched node with the value of the node `index`."""
        return (
            index if self.is_batched[index] else self.add_operation(ir.MATMUL, (index, ONE_INDEX))
        )

    def add_sum(self, terms: Sum) -> int:
        """Add a MATMUL for the weighted inputs and biases, and INNER for the other products."""
        is_batched = self.is_batched
        weights, inputs = [], []
        pairs: dict[bool, list[tuple[int, int]]] = {False: [], True: []}  # by whether batched
        for a, b in zip(terms.left, terms.right):
            if is_batched[a] is is_batched[b]:
                pairs[is_batched[a]].append((a, b))
            elif is_batched[b]:
                weights.append(a)
                inputs.append(b)
            else:
                weights.append(b)
                inputs.append(a)
        parts = terms.addends + self._add_products(pairs[False]) + self._add_products(pairs[True])
        biases = [index for index in parts if not is_batched[index]]
        if len(weights) == 1 and parts and not biases:  # a scaled term, as in h + 0.5 · y
            parts.append(self.add_operation(MUL, (weights[0], inputs[0])))
        elif weights:
            parts = [index for index in parts if is_batched[index]]
            factors = *weights, *biases, *inputs, *[ONE_INDEX] * len(biases)
            parts.append(self.add_node((ir.MATMUL, *factors), is_batched=True))
        if len(parts) == 1:
            return parts[0]
        return self.add_operation(ADD if len(parts) == 2 else TOTAL, parts)

    def _add_products(self, pairs: list[tuple[int, int]]) -> list[int]:
        """Return nodes whose sum is that of the products of `pairs`."""
        if len(pairs) < MIN_INNER_LENGTH:
            return [self.add_operation(MUL, pair) for pair in pairs]
        left, right = zip(*pairs)
        if all(self.nodes[index][0] is ir.ZERO for index in right):  # an initial state of zeros
            return [right[0]]
        return [self.add_operation(ir.INNER, left + right)]


def lower_graph(graph: Graph) -> tuple[Graph, list[bool]]:
    """Return the rewritten graph, whose outputs are batched, and which of its nodes are batched.

    Leaves keep their order. An unused node is kept too, since it can raise a domain error.
    """
    builder = GraphBuilder()
    new_indices = [0] * len(graph.nodes)
    get_new_index = new_indices.__getitem__
    for index, node in fold_sums(graph):
        if type(node) is Sum:
            new_index = builder.add_sum(Sum(*[list(map(get_new_index, part)) for part in node]))
        elif len(node) == 1:
            new_index = builder.add_node(node, node[0] in ir.BATCHED_LEAVES)
        else:
            new_index = builder.add_operation(node[0], list(map(get_new_index, node[1:])))
        new_indices[index] = new_index
    outputs = tuple(builder.broadcast(new_indices[index]) for index in graph.outputs)
    return Graph(tuple(builder.nodes), outputs), builder.is_batched


def fold_sums(graph: Graph) -> list[tuple[int, Node | Sum]]:
    """Return the nodes with their indices, with each tree of sums and products as one `Sum`."""
    nodes = graph.nodes
    use_counts = [0] * len(nodes)
    for node in (*nodes, (None, *graph.outputs, *graph.outputs)):  # an output is never folded
        for index in node[1:]:
            use_counts[index] += 1
    is_folded = [False] * len(nodes)
    results: list[tuple[int, Node | Sum]] = []
    for root in reversed(range(len(nodes))):
        if is_folded[root]:
            continue
        if nodes[root][0] not in (ADD, TOTAL, DOT):
            results.append((root, nodes[root]))
            continue
        # Terms are collected last to first, so that a chain ((a + b) + c) + d needs no deep stack.
        left, right, addends = [], [], []
        pending = [root]
        use_counts[root] = 1
        while pending:
            index = pending.pop()
            node = nodes[index]
            op = node[0] if use_counts[index] == 1 else None  # a shared sum is computed once
            if op is MUL:
                left.append(node[1])
                right.append(node[2])
            elif op is ADD or op is TOTAL:
                pending += node[1:]
            elif op is DOT:
                n = (len(node) - 1) // 2
                left += node[n:0:-1]
                right += node[2 * n : n : -1]
                pending += node[2 * n + 1 :]
            else:
                if node[0] is not ir.ZERO:
                    addends.append(index)
                continue
            is_folded[index] = True
        if not (left or addends):  # every term is ZERO
            addends.append(index)
        results.append((root, Sum(left[::-1], right[::-1], addends[::-1])))
    return results[::-1]
