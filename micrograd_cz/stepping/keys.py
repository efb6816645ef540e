"""The keys that identify quantities and steps. `str(key)` is the id of a number in MathML."""

from typing import Literal, NamedTuple

UPDATED_KINDS = "w", "velocity"


class QuantityKey(NamedTuple):
    """A quantity of a trace, or with `layer` > 0 a matrix of them.

    `sample` is an index within the batch of update `iteration`. A weight or a velocity belongs to
    the update that reads it, so update k computes those of iteration k + 1.
    """

    kind: str
    j: int = 0
    i: int = 0
    sample: int = 0
    iteration: int = 0
    layer: int = 0

    @property
    def is_updated(self) -> bool:
        """Whether it is the result of an update: a new weight or a new velocity."""
        return self.iteration > 0 and self.kind in UPDATED_KINDS

    @property
    def source_iteration(self) -> int:
        """The index of the iteration that computes it."""
        return self.iteration - self.is_updated

    def __str__(self) -> str:
        return "-".join(map(str, self))


class NodeKey(NamedTuple):
    """A quantity of a `Stepper`. `node_index` is an index in its `nodes`.

    `ordinal` is the slot of a "local", and for the others the number of contributions so far.
    """

    kind: Literal["value", "local", "contribution", "derivative"]
    node_index: int
    ordinal: int = 0

    def __str__(self) -> str:
        return "-".join(map(str, self))
