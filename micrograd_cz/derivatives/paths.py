"""A derivative as a sum over paths: ∂y/∂x = Σ_paths Π local derivatives.

The paths may be exponentially many, so none is visited that is not returned. One backward pass
gives each node the number of its paths to y, and the largest product among them.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from operator import itemgetter
from typing import NamedTuple

from ..engine import Value
from ..singularities import validate_backward_pass
from ..symbolic.noise import (
    MAX_NOISE,
    RoundingNoise,
    add_with_noise,
    mark_noise,
    multiply_with_noise,
)
from .subgraph import find_dependent_nodes

MAX_PATHS = 10_000
MAX_LISTED_EDGES = 10_000_000
# A score is ln |product|, which cannot underflow. A factor of 0 outweighs any other, even ∞.
_ZERO_SCORE, _INFINITE_SCORE = -1e15, 1e7


class Use(NamedTuple):
    """An edge into the input `slot` of `node`. `best_score` is that of the best path along it."""

    node: Value
    slot: int
    local: float
    local_score: float
    best_score: float


class Path(NamedTuple):
    """`locals[k]` is ∂nodes[k + 1]/∂nodes[k], through the input `slots[k]` of that node."""

    nodes: tuple[Value, ...]
    slots: tuple[int, ...]
    locals: tuple[float, ...]
    product: float


class PathSum:
    """The paths from `x` to `y`: their `count`, and the sum of their |product|, `magnitude`.

    `gradients` has ∂y/∂node for `x`, and for each node that depends on it.

    >>> x = Value(3)
    >>> paths = PathSum(x * x + x, x, lambda node, slot: node.locals[slot])
    >>> paths.count, [path.product for path in paths.find_largest(2)], paths.gradients[x]
    (3, [3.0, 3.0], 7.0)
    """

    def __init__(self, y: Value, x: Value, get_local: Callable[[Value, int], float]) -> None:
        order = find_dependent_nodes([y], [x])
        validate_backward_pass(order, {x})
        self._x, self._y = x, y
        gradients = self.gradients = {node: float(node is y) for node in (x, *order)}
        self.uses: dict[Value, list[Use]] = defaultdict(list)  # of each node, the best one first
        counts, magnitudes = defaultdict(int, {y: 1}), defaultdict(float, {y: 1.0})
        for node in reversed(order):
            path_count, magnitude = counts.pop(node), magnitudes.pop(node)
            best_score = 0.0 if node is y else self.uses[node][0].best_score
            for slot, input in enumerate(node.inputs):
                if input in gradients:
                    local = get_local(node, slot)
                    contribution = multiply_with_noise(gradients[node], local)
                    gradients[input] = add_with_noise(gradients[input], contribution)
                    counts[input] += path_count
                    magnitudes[input] += multiply_with_noise(magnitude, abs(local))
                    score, uses = _score_factor(local), self.uses[input]
                    uses.append(Use(node, slot, local, score, score + best_score))
                    if uses[-1].best_score > uses[0].best_score:
                        uses[0], uses[-1] = uses[-1], uses[0]
        self.count, self.magnitude = counts[x], magnitudes[x]

    def find_largest(self, max_paths: int) -> list[Path]:
        """Return the paths with the largest |product|, in descending order.

        Each path follows an earlier one, branches off by one edge, and then takes the best edges.
        """
        paths: list[Path] = []
        path_count, tiebreakers = min(max_paths, self.count), count(1)
        candidates: list[tuple[float, int, Sequence[Use], int, Sequence[Use]]] = [(0, 0, (), 0, ())]
        while len(paths) < path_count:
            *_, earlier_edges, common_count, branch = heapq.heappop(candidates)
            edges = [*earlier_edges[:common_count], *branch]
            start, node = len(edges), branch[0].node if branch else self._x
            while node is not self._y:
                edges.append(self.uses[node][0])
                node = edges[-1].node
            if path_count > MAX_PATHS or path_count * len(edges) > MAX_LISTED_EDGES:
                raise ValueError(
                    f"at most {MAX_PATHS:,} paths with {MAX_LISTED_EDGES:,} edges in all can be "
                    f"listed; got max_paths={max_paths:,}, and a path of {len(edges):,} edges"
                )
            paths.append(self._make_path(edges))
            branches = self._iterate_branches(paths[-1].nodes, edges, start)
            for cost, index, use in heapq.nsmallest(
                path_count - len(paths), branches, itemgetter(0)
            ):
                heapq.heappush(candidates, (cost, next(tiebreakers), edges, index, (use,)))
        return sorted(paths, key=lambda path: -abs(path.product))  # logarithms round differently

    def _iterate_branches(
        self, nodes: Sequence[Value], edges: Sequence[Use], start: int
    ) -> Iterator[tuple[float, int, Use]]:
        """Yield each edge that leaves a path from index `start` on, after its −score and index."""
        score = 0.0
        for index, edge in enumerate(edges):
            if index >= start:
                for use in self.uses[nodes[index]][1:]:
                    yield -score - use.best_score, index, use
            score += edge.local_score

    def _make_path(self, edges: Sequence[Use]) -> Path:
        factors = tuple([edge.local for edge in edges])
        product = math.prod(reversed(factors), start=1.0) if all(factors) else 0.0
        if RoundingNoise in map(type, factors):
            product = mark_noise(product, MAX_NOISE)
        nodes = self._x, *[edge.node for edge in edges]
        return Path(nodes, tuple([edge.slot for edge in edges]), factors, product)


def _score_factor(local: float) -> float:
    if not local:
        return _ZERO_SCORE
    return math.log(abs(local)) if math.isfinite(local) else _INFINITE_SCORE
