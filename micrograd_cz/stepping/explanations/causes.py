"""Why a gradient is 0 or tiny, read from the factors of its largest paths."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from ...derivatives.paths import Path
from ...engine import Value
from ...symbolic.noise import remove_noise

TINY = 0.01  # a gradient below it is explained, and so is one below this fraction of a path
SMALL_FRACTION = 0.1  # of an activation's greatest slope, or of the sum of all |product|
_MAX_SLOPES = {"tanh": 1.0, "sigmoid": 0.25, "softplus": 1.0}

type CauseKind = Literal[
    "no_path", "inactive_relu", "saturated_unit", "zero_factor", "small_factor",
    "many_small_factors", "cancellation",
]  # fmt: skip


class Cause(NamedTuple):
    """A cause that lies in one edge has its `node`, and the `slot` of its input."""

    kind: CauseKind
    node: Value | None = None
    slot: int = 0


def find_causes(gradient: float, paths: Sequence[Path], magnitude: float) -> list[Cause]:
    """Return the causes, or none if `gradient` is not tiny. `magnitude` is Σ |product|."""
    if not paths:
        return [Cause("no_path")]
    largest = paths[0]
    if not abs(gradient) < TINY * max(1, abs(largest.product)):
        return []
    causes = [Cause("cancellation")] if abs(gradient) < SMALL_FRACTION * magnitude else []
    if causes and abs(largest.product) >= TINY:
        return causes
    is_zero = not all(largest.locals)  # then every path has a 0, and no other factor matters
    causes_by_node: dict[Value, Cause] = {}
    unexplained_product = 1.0  # of the largest path
    for path in paths:
        for node, slot, local in zip(path.nodes[1:], path.slots, path.locals):
            kind = _classify_edge(node, local)
            if kind and (not local or (path is largest and not is_zero)):
                causes_by_node.setdefault(node, Cause(kind, node, slot))
            elif path is largest:
                unexplained_product *= abs(local)
    causes += causes_by_node.values()
    if not is_zero and (unexplained_product < SMALL_FRACTION or not causes):
        causes.append(Cause("many_small_factors"))
    return causes


def _classify_edge(node: Value, local: float) -> CauseKind | None:
    assert node.op is not None
    name = node.op.name.lower()  # micrograd writes "ReLU"
    local = abs(remove_noise(local))
    if name == "relu" and not local:
        return "inactive_relu"
    if local < SMALL_FRACTION * _MAX_SLOPES.get(name, 0) * abs(node.op.steepness):
        return "saturated_unit"
    if not local:
        return "zero_factor"
    return "small_factor" if local <= TINY else None
