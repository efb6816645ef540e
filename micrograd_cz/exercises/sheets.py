"""Exam sheets and their keys, as documents of `stepping.documents`."""

import base64
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from ..checking.networks.trace_replay import TraceEquations
from ..drawing.options import Options
from ..drawing.writers.images import ImageFormat
from ..stepping.documents import Document, Format, Markup, Section, render_documents
from ..stepping.keys import QuantityKey
from ..stepping.network.trace import BackpropTrace
from ..stepping.worksheet import FORMATS_BY_SUFFIX, build_sections
from ..symbolic.equation import Equation
from ..symbolic.expressions import Line
from ..symbolic.latex import to_latex_paragraph, to_markdown
from ..symbolic.mathml import to_html
from ..symbolic.style import Style
from ..viz import draw
from .exercise import Exercise, build_error_definition
from .questions import Question
from .requirements import DECIMAL_PLACES

WORKING_DECIMAL_PLACES = DECIMAL_PLACES + 2
MAX_WEIGHT_ROWS = 24
PICTURE_FORMATS: dict[Format, ImageFormat] = {"latex": "pdf", "html": "svg", "markdown": "svg"}


def render_sheets(
    exercises: Sequence[Exercise], path: Path, title: str | None, answers: bool, formulas: bool
) -> tuple[str, dict[Path, bytes]]:
    """Return the source of the file `path`, and the pictures that must be written beside it."""
    format = FORMATS_BY_SUFFIX[path.suffix.lower()]
    picture_format = PICTURE_FORMATS[format]
    documents, pictures = [], {}
    for number, exercise in enumerate(exercises, 1):
        content = draw_givens(exercise, picture_format)
        if format == "html":
            location = f"data:image/svg+xml;base64,{base64.b64encode(content).decode()}"
        else:
            location = f"{_encode_file_name(path.stem)}-variant-{number}.{picture_format}"
            pictures[path.with_name(location)] = content
        picture = build_picture(exercise, location)
        heading = format_title(exercise, title, number)
        documents.append(
            _build_key(exercise, heading, picture)
            if answers
            else _build_sheet(exercise, heading, picture, formulas)
        )
    return render_documents(documents, format, get_style(exercises[0])), pictures


def get_style(exercise: Exercise) -> Style:
    return replace(exercise.trace.style, max_terms=None)


def format_title(exercise: Exercise, title: str | None, number: int) -> str:
    style = get_style(exercise)
    return style.translate("exercises.variant", title or exercise.trace.get_title(style), number)


def draw_givens(exercise: Exercise, format: ImageFormat) -> bytes:
    """Return the network with its weights, or without numbers if they would be too small."""
    options: Options = {"theme": "print", "title": "", "legend": False, "givens_only": True}
    if _count_weight_rows(exercise) > MAX_WEIGHT_ROWS:
        options["detail"] = "schematic"
    return draw(exercise.trace, **options).pipe(format)


def _count_weight_rows(exercise: Exercise) -> int:
    """Return the largest number of weights that a picture lists between two layers."""
    graph = exercise.trace.graph
    return max(sum(len(graph.get_predecessors(j)) for j in layer) for layer in graph.layers)


def build_picture(exercise: Exercise, location: str) -> Markup:
    height = 6 + 1.6 * min(_count_weight_rows(exercise), MAX_WEIGHT_ROWS)  # in em
    description = get_style(exercise).translate("exercises.picture")
    size = rf"width=\linewidth,height={height:g}em,keepaspectratio"
    return Markup(
        {
            "latex": rf"{{\centering\includegraphics[{size}]{{{location}}}\par}}",
            "html": f'<img src="{location}" alt="{description}" style="display: block; '
            f'margin: auto; max-width: 100%; max-height: {height:g}em">',
            "markdown": f"![{description}]({location})",
        }
    )


def build_givens(exercise: Exercise, picture: Markup) -> Section:
    trace, style = exercise.trace, get_style(exercise)
    blocks: list[Line | Markup] = [
        picture,
        trace.get_introduction(style),
        *build_error_definition(trace),
        *trace.get_given_lines(style),
    ]
    return Section(style.translate("steps.givens"), blocks)


def build_solution(exercise: Exercise) -> list[Section]:
    """Return each equation up to the last one that a question asks for."""
    trace = exercise.trace
    step_count = max(_find_step_number(trace, question.key) for question in exercise.questions)
    return build_sections(trace[:step_count], get_style(exercise), general=trace.shows_general)


def group_questions(exercise: Exercise) -> Iterator[tuple[str, list[tuple[Question, Equation]]]]:
    """Yield each heading, such as "Forward pass", with its questions and their equations."""
    equations, style = TraceEquations(exercise.trace), get_style(exercise)
    trace = equations.trace  # in the neuron form, which has a step for each single number

    def get_heading(question: Question) -> str:
        return trace[_find_step_number(trace, question.key) - 1].get_section_heading(style)

    for heading, questions in groupby(exercise.questions, key=get_heading):
        yield heading, [(question, equations.get_equation(question.key)) for question in questions]


def _find_step_number(trace: BackpropTrace, key: QuantityKey) -> int:
    """Return the step of `key`. A neuron has steps for δ or for its factors, and not for both."""
    keys = key, key._replace(kind="slope"), key._replace(kind="dE_dxi")
    return next(filter(None, map(trace.get_step_number, keys)))


def _build_sheet(exercise: Exercise, title: str, picture: Markup, formulas: bool) -> Document:
    style = get_style(exercise)
    phrase = "exact" if exercise.is_exact else "rounded"
    task = style.translate(f"exercises.{phrase}", DECIMAL_PLACES, WORKING_DECIMAL_PLACES)

    def format_question(equation: Equation) -> Line:
        return [(equation if formulas else Equation(equation.left)).to_chain(style, "blank")]

    sections = [
        Section("", [_build_name_field(exercise)]),
        build_givens(exercise, picture),
        Section(style.translate("exercises.task"), [[task]]),
        *_build_questions(exercise, format_question, in_columns=not formulas),
    ]
    return Document(title, sections)


def _build_key(exercise: Exercise, title: str, picture: Markup) -> Document:
    style = get_style(exercise)
    total = style.translate("exercises.total", sum(exercise.points.values()))
    answers = _build_questions(
        exercise, lambda equation: [equation.to_chain(style, "result")], True
    )
    solution = style.translate("exercises.solution")
    sections = [
        build_givens(exercise, picture),
        Section(style.translate("exercises.answers"), [[total]]),
        *answers,
        *(replace(s, heading=f"{solution}: {s.heading}") for s in build_solution(exercise)),
    ]
    return Document(style.translate("exercises.key", title), sections)


def _build_questions(
    exercise: Exercise, format_question: Callable[[Equation], Line], in_columns: bool
) -> Iterator[Section]:
    style = get_style(exercise)
    for heading, group in group_questions(exercise):
        lines: list[Line] = [
            [
                *format_question(equation),
                " " + style.translate("exercises.point count", exercise.points[question.name]),
            ]
            for question, equation in group
        ]
        yield Section(heading, [_arrange_in_columns(lines, style)] if in_columns else lines)


def _arrange_in_columns(lines: Sequence[Line], style: Style) -> Markup:
    latex_cells = (
        rf"\makebox[0.333\linewidth][l]{{{to_latex_paragraph(x, style)}}}" for x in lines
    )
    html_cells = "".join(f"<div>{to_html(line, style)}</div>" for line in lines)
    columns = "grid-template-columns: repeat(auto-fill, minmax(13em, 1fr)); align-items: baseline"
    return Markup(
        {
            "latex": r"{\lineskip=8pt\lineskiplimit=8pt "
            + "\\allowbreak\n".join(latex_cells)
            + r"\par}",
            "html": f'<div style="display: grid; {columns}; gap: .6em 0">{html_cells}</div>',
            "markdown": "\n".join(f"- {to_markdown(line, style)}" for line in lines),
        }
    )


def _build_name_field(exercise: Exercise) -> Markup:
    style, total = get_style(exercise), sum(exercise.points.values())
    name, points = style.translate("exercises.name"), style.translate("exercises.points")

    def join_fields(make_line: Callable[[int], str], gap: str) -> str:
        return f"{name}: {make_line(18)}{gap}{points}: {make_line(3)} / {total}"

    html_line = '<span style="display: inline-block; width: {}em; border-bottom: 1px solid"></span>'
    return Markup(
        {
            "latex": r"\setcounter{page}{1}\bigskip "
            + join_fields(lambda em: rf"\rule{{{em}em}}{{0.4pt}}", r"\hfill "),
            "html": f"<p>{join_fields(html_line.format, ' &emsp; ')}</p>",
            "markdown": join_fields(lambda em: r"\_" * 2 * em, " &emsp; "),
        }
    )


def _encode_file_name(name: str) -> str:
    """Replace each character that LaTeX or a URL may misread with its code."""
    return re.sub(r"[^\w.-]", lambda match: f"+{ord(match[0]):02X}", name)
