"""A Beamer deck: a .tex file with the equations, and beside it a PDF with a page for each step."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from string import Template

from ...symbolic.expressions import Line, Matrix, iterate_nodes
from ...symbolic.latex import escape_latex, to_latex_paragraph, to_latex_rows
from ...symbolic.style import Style
from ...utils.files import format_side_file_name, save_file, validate_destination
from ..figure import Slide
from ..geometry import Size
from .deck import Deck
from .images import render_pdf_document

_PIXELS_PER_MM = 12  # on a slide of 160 × 90 mm
_BODY_WIDTH_MM, _BODY_HEIGHT_MM, _HEADING_HEIGHT_MM = 152, 76, 7
_ROW_HEIGHT_MM, _MATRIX_ROW_HEIGHT_MM, _MAX_EQUATION_HEIGHT_MM = 8, 4, 32
_ROW_WIDTH = 120  # in digits


def write_beamer(deck: Deck, path: Path) -> None:
    validate_destination(path, deck.overwrite)
    pictures = render_pdf_document(deck.build_frames())
    name = format_side_file_name(path.stem, pictures, "pdf")
    save_file(path, _render_document(deck, name).encode(), deck.overwrite, {name: pictures})


def compute_picture_area(slides: Sequence[Slide], style: Style) -> Size:
    height = _compute_picture_height(_estimate_equation_height(slides, style))
    return Size(_PIXELS_PER_MM * _BODY_WIDTH_MM, _PIXELS_PER_MM * height)


def _compute_picture_height(equation_height: int) -> int:
    """A deck without equations has no headings either, since its pictures have their own."""
    return (
        _BODY_HEIGHT_MM - equation_height
        if equation_height
        else _BODY_HEIGHT_MM + _HEADING_HEIGHT_MM
    )


def _estimate_equation_height(slides: Sequence[Slide], style: Style) -> int:
    """Return the millimeters that every slide reserves. LaTeX shrinks a taller equation."""
    heights = [
        sum(_estimate_line_height(line, style) for line in slide.lines)
        for slide in slides
        if slide.position > 0  # the start has prose, whose rows are lower
    ]
    min_height = _ROW_HEIGHT_MM if any(slide.lines for slide in slides) else 0
    return min(max([min_height, *heights]), _MAX_EQUATION_HEIGHT_MM)


def _estimate_line_height(line: Line, style: Style) -> int:
    matrix_row_counts = [
        node.shape[0] + 1  # the shape is printed below
        for part in line
        if not isinstance(part, str)
        for node in iterate_nodes(part)
        if isinstance(node, Matrix)
    ]
    row_height = max(_ROW_HEIGHT_MM, _MATRIX_ROW_HEIGHT_MM * max(matrix_row_counts, default=0))
    return row_height * len(_break_into_rows([line], style))


def _break_into_rows(lines: Sequence[Line], style: Style) -> list[str]:
    return [*to_latex_rows(line, style, _ROW_WIDTH, "pdflatex") for line in lines]


def _render_document(deck: Deck, picture_file: str) -> str:
    equation_height = _estimate_equation_height(deck.slides, deck.style)
    frames = []
    for page, slide in enumerate(deck.slides, 1):
        commands = [rf"\steppicture{{{page}}}"]
        if equation_height:
            equation = " \\\\{}\n    ".join(_break_into_rows(slide.lines, deck.style))
            heading = escape_latex(slide.heading)
            commands = [rf"\stepheading{{{heading}}}", *commands, rf"\stepequation{{{equation}}}"]
        frames.append("\n  ".join(["\n\\begin{frame}", *commands]) + "\n\\end{frame}\n")
    colors = deck.figure.theme.colors
    return Template(files(__package__).joinpath("beamer.tex").read_text("utf-8")).substitute(
        background=colors["background"].removeprefix("#"),
        foreground=colors["foreground"].removeprefix("#"),
        title=to_latex_paragraph(deck.title_line, deck.style),
        picture_file=picture_file,
        picture_height=_compute_picture_height(equation_height),
        equation_height=equation_height,
        frames="".join(frames),
    )
