"""What explanations share: a graph, a variable, and printing as text, as LaTeX and in Jupyter."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from ...derivatives.subgraph import validate_root
from ...engine import Value, toposort
from ...symbolic.expressions import Expression, Line, Quantity, make_derivative
from ...symbolic.latex import Dialect, to_latex_rows
from ...symbolic.style import Style
from ...symbolic.text import TERMINAL_WIDTH, to_text
from ...utils.formatting import Printable
from ..graph.quantities import GraphQuantities
from ..graph.table import NodeTable
from ..steps import align_rows

MAX_PRINTED_TERMS = 12
INDENT = "  "


type Paragraph = tuple[Line, Sequence[Line | NodeTable]]  # a heading, and what is indented below it


class Explanation(Printable, ABC):
    """A report on how `root` depends on `variable`."""

    def __init__(self, y: Value, x: Value | str, lang: str, digits: int, fractions: bool) -> None:
        self.style = Style(lang, digits, fractions, MAX_PRINTED_TERMS)
        nodes = toposort(validate_root(y))
        if isinstance(x, Value) and x not in set(nodes):
            nodes.insert(-1, x)  # it needs a name, although no path leads from it
        self.graph = GraphQuantities(nodes)
        self.root, self.variable = y, self.graph.names.find_node(x, "x")
        self.x_symbol, self.y_symbol = self.graph.names[self.variable], self.graph.names[y]

    def make_gradient(self, node: Value, value: float) -> Quantity:
        """Return ∂root/∂node."""
        symbol = make_derivative(self.y_symbol, self.graph.names[node])
        return Quantity(symbol, value, role="gradient")

    def format_phrase(self, name: str, style: Style, *arguments: str | Expression) -> Line:
        """Return a phrase in which {0} is x, {1} is y, and the `arguments` follow."""
        return style.translate_line(
            f"explanations.{name}", self.x_symbol, self.y_symbol, *arguments
        )

    @abstractmethod
    def get_paragraphs(self, style: Style) -> list[Paragraph]: ...

    def to_text(self) -> str:
        style, width = self.style, TERMINAL_WIDTH - len(INDENT)
        paragraphs = []
        for heading, blocks in self.get_paragraphs(style):
            lines = [to_text(heading, style, TERMINAL_WIDTH)]
            for block in blocks:
                if isinstance(block, NodeTable):
                    lines += [INDENT + line for line in block.to_text_lines(style, width)]
                else:
                    lines += [INDENT + line for line in to_text(block, style, width).split("\n")]
            paragraphs.append("\n".join(lines))
        return "\n\n".join(paragraphs)

    def to_latex(self) -> str:
        """Return the report in math mode, without $ signs. It needs the amsmath package."""
        return self._render_latex("pdflatex")

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {self._render_latex('mathjax')}$"

    def _render_latex(self, dialect: Dialect) -> str:
        rows: list[str] = []
        for heading, blocks in self.get_paragraphs(self.style):
            rows += [""] if rows else []
            rows += to_latex_rows(heading, self.style, dialect=dialect)
            for block in blocks:
                if isinstance(block, NodeTable):
                    sources = [block.to_latex(self.style, dialect)]
                else:
                    sources = to_latex_rows(block, self.style, dialect=dialect)
                rows += [rf"\quad {source}" for source in sources]
        return align_rows(rows)
