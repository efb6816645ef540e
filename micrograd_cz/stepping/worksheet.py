"""A stepper or a trace as a page: the title, the givens and the equations."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from pathlib import Path

from ..documents import (
    FORMATS_BY_SUFFIX,
    Block,
    Document,
    Format,
    Section,
    WorkingSpace,
    render_documents,
    render_pdf,
)
from ..symbolic.equation import Equation
from ..symbolic.expressions import Expression, Matrix, Quantity
from ..symbolic.style import Style
from ..utils.files import PathLike, save_file
from ..utils.formatting import Text
from .steps import Step

MAX_EQUATIONS, MAX_PDF_EQUATIONS = 20_000, 3_000
MAX_SPACE_ROWS = 6
SPACE_ROW_HEIGHT = 2.2  # of a handwritten line, in em


class _Sheet:
    """What a worksheet has in every format. Jupyter typesets its equations."""

    _format: Format
    _repr_markdown_: Callable[[], str]

    def save(self, path: PathLike, overwrite: bool = False) -> None:
        """Write the PDF, or the text in UTF-8. The suffix of `path` must not name another format.

        Without `overwrite`, a .tex or .md file that has been edited is not replaced.
        """
        format = self._format
        named_format = FORMATS_BY_SUFFIX.get(Path(path).suffix.lower(), format)
        if named_format != format and (named_format != "text" or format == "pdf"):
            raise ValueError(
                f'a {format} worksheet cannot be saved as {path}; use worksheet("{named_format}")'
            )
        save_file(path, self if isinstance(self, bytes) else str(self).encode(), overwrite)


class Worksheet(_Sheet, Text):
    """A string that prints without quotes."""

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (self.to_text(),)


class PdfWorksheet(_Sheet, bytes):
    """The content of a PDF file."""

    def __repr__(self) -> str:
        return '<PDF worksheet: .save("name.pdf") writes it>'

    __str__ = __repr__

    def __reduce__(self) -> tuple[type[bytes], tuple[bytes]]:
        return bytes, (bytes(self),)


def render_worksheet(
    document: Document, format: Format, style: Style, standalone: bool
) -> Worksheet | PdfWorksheet:
    worksheet: Worksheet | PdfWorksheet
    if format != "pdf":
        worksheet = Worksheet(render_documents([document], format, style, standalone))
    elif standalone:
        worksheet = PdfWorksheet(render_pdf([document], style))
    else:
        raise ValueError('standalone=False applies to "latex" and "html"; got the format "pdf"')
    worksheet._format = format
    worksheet._repr_markdown_ = lambda: render_documents([document], "markdown", style)
    return worksheet


def build_sections(
    steps: Iterable[Step],
    style: Style,
    blank: bool = False,
    general: bool = False,
    has_space: bool = False,
) -> list[Section]:
    """Return the equations of `steps` under their headings. A general formula appears once.

    With `has_space`, room for the calculation follows each equation.
    """
    sections = []
    printed_formulas: set[Expression | None] = set()
    for heading, group in groupby(steps, key=lambda step: step.get_section_heading(style)):
        lines: list[Block] = []
        for step in group:
            if general and (formula := step.general) not in printed_formulas:
                printed_formulas.add(formula)
                lines += step.get_general_formulas(style)
            lines += step.get_formulas(style, "blank" if blank else "full")
            if has_space:
                row_count = min(len(step.equation.results), MAX_SPACE_ROWS)
                lines.append(WorkingSpace(row_count * SPACE_ROW_HEIGHT))
        sections.append(Section(heading, lines))
    return sections


def format_givens(quantities: Sequence[Quantity | Matrix], style: Style) -> list[str | Expression]:
    """Return "a = 1, b = 2", for example."""
    line: list[str | Expression] = []
    for quantity in quantities:
        line += [style.translate("steps.separator"), Equation(quantity).to_given(style)]
    return line[1:]


def validate_equation_count(count: int, format: Format = "text") -> None:
    limit = MAX_PDF_EQUATIONS if format == "pdf" else MAX_EQUATIONS
    if count > limit:
        raise ValueError(
            f"a {'PDF ' * (format == 'pdf')}worksheet holds at most {limit:,} equations; got at "
            f"least {count:,}. Use a smaller graph or network, or fewer samples and updates"
        )


def select_step_numbers(steps: object, step_count: int, first: int = 1) -> range:
    """Return the printed step numbers that `steps` selects. None selects all from `first`."""
    numbers = range(first, step_count + 1)
    if steps is None:
        return numbers
    if not isinstance(steps, range):
        raise TypeError(f"steps must be a range, such as range(10, 20); got {steps!r:.60}")
    if not steps or steps.step < 0 or steps.start not in numbers:
        raise ValueError(
            "steps must be an increasing range of printed step numbers within "
            f"[{first}, {step_count}]; got {steps}"
        )
    return range(steps.start, min(steps.stop, numbers.stop), steps.step)
