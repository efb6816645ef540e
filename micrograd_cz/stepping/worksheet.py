"""A stepper or a trace as a page: the title, the givens and the equations."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from ..symbolic.equation import Equation
from ..symbolic.expressions import Expression, Line, Matrix, Quantity
from ..symbolic.style import Style
from ..utils.files import PathLike, write_atomic
from ..utils.formatting import Text
from ..utils.validation import validate_boolean, validate_choice
from .documents import WRITERS, Document, Format, Section, render_documents
from .steps import Step

if TYPE_CHECKING:
    from .cursor import Cursor

MAX_EQUATIONS = 20_000
FORMATS_BY_SUFFIX: dict[str, Format] = {
    ".txt": "text",
    ".md": "markdown",
    ".tex": "latex",
    ".html": "html",
    ".htm": "html",
}


class Worksheet(Text):
    """A string that prints without quotes, and that Jupyter typesets."""

    _format: Format
    _repr_markdown_: Callable[[], str]

    @classmethod
    def from_document(
        cls, document: Document, format: Format, style: Style, standalone: bool
    ) -> Self:
        worksheet = cls(render_documents([document], format, style, standalone))
        worksheet._format = format
        worksheet._repr_markdown_ = lambda: render_documents([document], "markdown", style)
        return worksheet

    def save(self, path: PathLike) -> None:
        """Write the worksheet in UTF-8. The suffix of `path` must not name another format."""
        suffix = Path(path).suffix.lower()
        format = FORMATS_BY_SUFFIX.get(suffix, self._format)
        if suffix == ".pdf" or format not in ("text", self._format):
            raise ValueError(
                f"a {self._format} worksheet cannot be saved as {path}: use .tex for latex (which "
                "pdflatex turns into a PDF), .md for markdown, .html for html, or .txt for any"
            )
        write_atomic(path, self.encode())

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (self.to_text(),)


def write_worksheet(
    cursor: Cursor[Any, Any],
    style: Style,
    format: Format,
    blank: bool,
    standalone: bool,
    general: bool,
    steps: range | None,
) -> Worksheet:
    validate_choice("format", format, WRITERS)
    validate_boolean("standalone", standalone)
    style = replace(style, max_terms=None)
    document = build_document(cursor, style, blank, general, steps)
    return Worksheet.from_document(document, format, style, standalone)


def build_document(
    cursor: Cursor[Any, Any],
    style: Style,
    blank: bool = False,
    general: bool = False,
    steps: range | None = None,
) -> Document:
    """Return the whole worksheet, or with `steps` only those equations under their headings."""
    validate_boolean("blank", blank)
    validate_boolean("general", general)
    indices = range(len(cursor)) if steps is None else _validate_steps(steps, len(cursor))
    validate_equation_count(len(indices))
    cursor.validate_worksheet()
    givens = cursor.get_given_lines(style) if steps is None else []
    sections = build_sections((cursor[index] for index in indices), style, blank, general)
    if steps is not None:
        return Document("", sections)
    sections[:0] = (
        Section("", cursor.get_settings(style)),
        Section(style.translate("steps.givens"), givens),
    )
    if summary := cursor.get_summary(style, blank):
        sections.append(Section(style.translate("steps.error change"), summary))
    return Document(cursor.get_title(style), sections)


def build_sections(
    steps: Iterable[Step], style: Style, blank: bool = False, general: bool = False
) -> list[Section]:
    """Return the equations of `steps` under their headings. A general formula appears once."""
    sections = []
    printed_formulas: set[Expression | None] = set()
    for heading, group in groupby(steps, key=lambda step: step.get_section_heading(style)):
        lines: list[Line] = []
        for step in group:
            if general and (formula := step.general) not in printed_formulas:
                printed_formulas.add(formula)
                lines += step.get_general_formulas(style)
            lines += step.get_formulas(style, "blank" if blank else "full")
        sections.append(Section(heading, lines))
    return sections


def format_givens(quantities: Sequence[Quantity | Matrix], style: Style) -> list[str | Expression]:
    """Return "a = 1, b = 2", for example."""
    line: list[str | Expression] = []
    for quantity in quantities:
        line += [style.translate("steps.separator"), Equation(quantity).to_given(style)]
    return line[1:]


def validate_equation_count(count: int) -> None:
    if count > MAX_EQUATIONS:
        raise ValueError(
            f"a worksheet holds at most {MAX_EQUATIONS:,} equations; got at least {count:,}. "
            "Use a smaller graph or network, or fewer samples and updates"
        )


def _validate_steps(steps: object, step_count: int) -> range:
    if not isinstance(steps, range):
        raise TypeError(
            f"steps must be a range of indices, such as range(7, 13); got {steps!r:.60}"
        )
    if not (steps and steps.step > 0 and steps[0] >= 0 and steps[-1] < step_count):
        raise ValueError(
            f"steps must be an increasing range within [0, {step_count - 1}]; got {steps}"
        )
    return steps
