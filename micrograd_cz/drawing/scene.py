"""What a picture contains at one step: nodes, edges and a caption, with no positions or colors."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from .theme import Color

MAX_NODES = 1_000
MAX_EDGES = 5_000
NOT_REACHED = "–"  # a number that the pass has not computed yet, which is not the same as 0
BLANK = "_____"  # a number that an exercise asks for

# "box" has a shaded header, "card" a plain one, "stack" stands for several nodes, "chip" is a
# small box with no bold text, and "text" has no border.
type NodeShape = Literal["box", "card", "stack", "chip", "circle", "text"]
# "active" receives the result of a step, and "involved" supplies an operand.
type NodeState = Literal["plain", "active", "involved", "muted", "truncated", "blocked"]
# "forward" and "backward" are highlighted; "backward" has its arrowhead at the source.
type EdgeState = Literal["plain", "muted", "forward", "backward", "positive", "negative", "blocked"]


class Span(NamedTuple):
    """A run of text in one color."""

    text: str
    color: Color = "foreground"
    source_step: int | None = None  # the step, from 1, whose equation gives this number
    break_penalty: int | None = None  # of a line break before the span; None forbids it
    cells: Sequence[Sequence[Line]] = ()  # the rows of a matrix, whose shape is then `text`
    superscript: str = ""  # of a matrix: the T of its transpose


type Line = Sequence[Span]


class NodeField(NamedTuple):
    """One cell of a node: `name` on the left and `text` on the right, or `text` alone."""

    name: str
    text: str
    color: Color = "foreground"
    source_step: int | None = None
    is_highlighted: bool = False  # the number occurs in the step's equation


class SceneNode(NamedTuple):
    id: str  # letters, digits and underscores; the same at every step
    header: str  # "\n" separates its lines
    fields: Sequence[NodeField] = ()
    shape: NodeShape = "box"
    state: NodeState = "plain"
    column_count: int = 1  # of the grid of fields, which is filled row by row
    is_inline: bool = False  # the header is beside the fields, and not above them


class SceneEdge(NamedTuple):
    id: str
    source: str
    target: str
    label: Sequence[Line] = ()  # the layout reserves space for it
    state: EdgeState = "plain"
    width: float = 1.8  # in points, unless it is highlighted
    has_arrowhead: bool = True


class Callout(NamedTuple):
    """An opaque label for which no space is reserved. It may cover edges, but no text."""

    anchor: str  # the id of a node or of an edge
    lines: Sequence[Line]
    fraction: float = 0.5  # the preferred position along an edge, from its source
    is_highlighted: bool = True


class Scene(NamedTuple):
    nodes: Sequence[SceneNode]
    edges: Sequence[SceneEdge]
    callouts: Sequence[Callout] = ()


def join_spans(line: Line) -> str:
    return "".join(span.text for span in line)
