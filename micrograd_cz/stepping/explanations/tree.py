"""`format_graph`: a graph as a tree of text, from its result down to its leaves."""

from collections import deque
from collections.abc import Callable, Iterator
from html import escape
from itertools import islice

from ...derivatives.foreign import import_graph
from ...derivatives.subgraph import validate_root
from ...engine import Value
from ...utils.formatting import Text
from ...utils.validation import validate_integer
from ..graph.stepper import Stepper
from ..graph.table import NodeTable, format_header, format_numbers

MAX_DEPTH = 8  # a deeper node starts a tree of its own, which leaves room for its formula
MAX_ROWS = 10_000
ABOVE, BELOW = " ↑", " ↓"  # where a node has its own row


class GraphText(Text):
    """A string that prints without quotes. `to_latex()` returns it in math mode."""

    to_latex: Callable[[], str]

    def _repr_html_(self) -> str:
        return f"<pre>{escape(self)}</pre>"

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (self.to_text(),)


def format_graph(
    y: Value | Stepper,
    *,
    lang: str | None = None,
    digits: int | None = None,
    fractions: bool | None = None,
    max_rows: int = 200,
) -> GraphText:
    """Return the graph of `y` in 80 columns, with values and gradients; a stepper's, those so far.

    A shared node has one row, to which ↑ or ↓ points from its other uses.

    >>> x = Value(3, label="x")
    >>> format_graph(x**2 + x)
    node        value  gradient of y
    y = u₁ + x     12              1
    ├─ u₁ = x²      9              1
    │  └─ x         3              7
    └─ x ↑
    """
    max_rows = validate_integer("max_rows", max_rows, 1, MAX_ROWS)
    if isinstance(y, Stepper):
        stepper = y
    else:
        stepper = Stepper(validate_root(import_graph(y)))
        stepper.run()
    style = stepper.style.override(lang=lang, digits=digits, fractions=fractions)
    rows = list(islice(_iterate_rows(stepper), max_rows + 1))

    def build_table(format_guides: Callable[[str], str]) -> NodeTable:
        lines = [format_header(stepper, style)]
        for guides, node, pointer in rows[:max_rows]:
            name = (
                stepper.names.get_operand(node) if pointer else stepper.names.get_definition(node)
            )
            numbers = [[], []] if pointer else format_numbers(stepper, node)
            is_stale = not pointer and stepper.numbers.is_stale(node)
            mark = f"({style.translate('steps.stale state')}) " if is_stale else ""
            lines.append([[format_guides(guides) + mark, name, pointer], *numbers])
        if len(rows) > max_rows:
            lines.append([[style.translate("steps.truncated", max_rows)], [], []])
        return NodeTable(lines, "<>>")

    text = GraphText("\n".join(build_table(str).to_text_lines(style)))
    text.to_latex = lambda: build_table(_to_dots).to_latex(style)
    return text


def _to_dots(guides: str) -> str:
    """Return a dot for each level, since LaTeX has no box characters and collapses spaces."""
    return "· " * (len(guides) // len("├─ "))


def _iterate_rows(stepper: Stepper) -> Iterator[tuple[str, Value, str]]:
    """Yield the guide lines of each row, its node, and a pointer if the node's row is another."""
    pointers: dict[Value, str] = {}
    roots = deque([stepper.root])

    def visit(
        node: Value, guides: str, indent: str, depth: int
    ) -> Iterator[tuple[str, Value, str]]:
        if depth == MAX_DEPTH and node.inputs and node not in pointers:
            pointers[node] = BELOW
            roots.append(node)
        if depth and node in pointers:
            yield guides, node, pointers[node]
            return
        pointers[node] = ABOVE
        yield guides, node, ""
        inputs = [input for input in dict.fromkeys(node.inputs) if not input.is_constant]
        for input in inputs:
            branch, continuation = ("└─ ", "   ") if input is inputs[-1] else ("├─ ", "│  ")
            yield from visit(input, indent + branch, indent + continuation, depth + 1)

    while roots:
        yield from visit(roots.popleft(), "", "", 0)
