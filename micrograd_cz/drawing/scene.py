"""What a picture contains at one step: nodes, edges and labels, with no positions."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from .elements import STROKE_WIDTH
from .text import Spans

MAX_NODES = 1_000
MAX_EDGES = 5_000

# A "gate" is an operation, a "leaf" an input, and a "shared" one is drawn at each of its uses:
# their fields stand outside their outlines. A "box" contains its fields,
# and so does a "stack", which stands for several nodes. "text" has no outline.
type NodeShape = Literal["gate", "leaf", "shared", "box", "stack", "circle", "text"]
# "active" receives the result of a step, and "involved" supplies an operand. The inputs of a
# "truncated" node are elsewhere, and a "marked" one has a fault that the legend names.
type NodeState = Literal["plain", "active", "involved", "muted", "truncated", "blocked", "marked"]
# "forward" and "backward" are highlighted; "backward" has its arrowhead at the source.
type EdgeState = Literal["plain", "muted", "forward", "backward", "positive", "negative", "blocked"]
# Where the fields of a gate or a leaf are. "around" has the first above it and the others below,
# and "narrow" also has the first one's name on a line of its own. "left" and "right" have the first
# above the edge on that side, and the others below it.
type FieldSide = Literal["around", "narrow", "left", "right"]


class NodeField(NamedTuple):
    """One line of a node. In a box, `name` is on the left and `numbers` on the right."""

    name: Spans
    numbers: Spans


class SceneNode(NamedTuple):
    id: str  # letters, digits and underscores; the same at every step
    header: Sequence[Spans]
    fields: Sequence[NodeField] = ()
    shape: NodeShape = "box"
    state: NodeState = "plain"
    column_count: int = 1  # of a box's grid of fields, which is filled row by row
    field_side: FieldSide = "around"
    name: Spans = ()  # by which a later row refers to the node


class SceneEdge(NamedTuple):
    id: str
    source: str
    target: str
    label: Sequence[Spans] = ()  # the layout reserves space for it
    state: EdgeState = "plain"
    width: float = STROKE_WIDTH  # in points, unless it is highlighted
    has_arrowhead: bool = True

    @property
    def is_highlighted(self) -> bool:
        return self.state in ("forward", "backward")


class Callout(NamedTuple):
    """An opaque label for which no space is reserved. It may cover edges, but no text."""

    anchor: str  # the id of a node or of an edge
    lines: Sequence[Spans]
    fraction: float = 0.5  # the preferred position along an edge, from its source
    is_highlighted: bool = True


class NodeGroup(NamedTuple):
    """A named frame around some nodes."""

    id: str
    title: Spans
    node_ids: Sequence[str]


class Scene(NamedTuple):
    nodes: Sequence[SceneNode]
    edges: Sequence[SceneEdge]
    callouts: Sequence[Callout] = ()
    groups: Sequence[NodeGroup] = ()
