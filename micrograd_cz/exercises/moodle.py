"""Moodle XML: a cloze question for each variant, with feedback for each known mistake."""

import base64
import re
from collections.abc import Mapping, Sequence
from html import escape
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..checking.networks.trace_replay import TraceReplay, replay_mistakes
from ..stepping.documents import Markup, Section
from ..symbolic.equation import Equation
from ..symbolic.expressions import Line
from ..symbolic.latex import to_latex
from ..symbolic.style import Style
from ..utils.formatting import truncate_text
from . import sheets
from .exercise import Exercise
from .questions import Question
from .requirements import DECIMAL_PLACES

MAX_NAME_LENGTH = 255  # Moodle's limit
EXACT_TOLERANCE = 10**-DECIMAL_PLACES  # accepts truncation as well as rounding
ROUNDED_TOLERANCE = 5 * EXACT_TOLERANCE  # also accepts the error of rounded intermediate results


def render_quiz(exercises: Sequence[Exercise], title: str | None, formulas: bool) -> str:
    quiz = Element("quiz")
    for number, exercise in enumerate(exercises, 1):
        question = SubElement(quiz, "question", type="cloze")
        name = truncate_text(sheets.format_title(exercise, title, number), MAX_NAME_LENGTH)
        _add_text(question, "name", name)
        picture_name = f"variant-{number}.png"
        text = _render_question(exercise, picture_name, formulas)
        question_text = _add_text(question, "questiontext", text, format="html")
        file = SubElement(question_text, "file", name=picture_name, path="/", encoding="base64")
        file.text = base64.b64encode(sheets.draw_givens(exercise, "png")).decode()
        solution = _render_sections(sheets.build_solution(exercise), sheets.get_style(exercise))
        _add_text(question, "generalfeedback", solution, format="html")
    indent(quiz)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(quiz, "unicode")}\n'


def _add_text(parent: Element, tag: str, text: str, **attributes: str) -> Element:
    element = SubElement(parent, tag, attributes)
    SubElement(element, "text").text = text
    return element


def _render_question(exercise: Exercise, picture_name: str, formulas: bool) -> str:
    style = sheets.get_style(exercise)
    task = [style.translate("exercises.decimals", DECIMAL_PLACES)]
    if not exercise.is_exact:
        task += [" ", style.translate("exercises.precision", sheets.WORKING_DECIMAL_PLACES)]
    picture = sheets.build_picture(exercise, f"@@PLUGINFILE@@/{picture_name}")
    sections = [
        sheets.build_givens(exercise, picture),
        Section(style.translate("exercises.task"), [task]),
    ]
    replays = replay_mistakes(exercise.trace)
    for heading, group in sheets.group_questions(exercise):
        fields = []
        for question, equation in group:
            prompt = (equation if formulas else Equation(equation.left)).to_chain(style, "symbols")
            field = _render_field(exercise, question, replays)
            fields.append(Markup({"html": f"<p>{_render_line([prompt], style)} = {field}</p>"}))
        sections.append(Section(heading, fields))
    return _render_sections(sections, style)


def _render_field(
    exercise: Exercise, question: Question, replays: Mapping[str, TraceReplay]
) -> str:
    """Return a numerical cloze field. Mistakes with the same answer share one feedback."""
    style = exercise.trace.style
    tolerance = EXACT_TOLERANCE if exercise.is_exact else ROUNDED_TOLERANCE
    causes: dict[float, list[str]] = {}
    for name, replay in replays.items():
        value = replay.compute_value(question.key)
        if 2 * tolerance < abs(value - question.value) < 1e12:
            answer = next((x for x in causes if abs(x - value) <= 2 * tolerance), value)
            causes.setdefault(answer, []).append(style.translate(f"mistakes.{name}"))

    def render_answer(prefix: str, value: float, feedback: str) -> str:
        text = re.sub(r"[}#~]", r"\\\g<0>", escape(feedback, quote=False))
        return f"{prefix}{_format_decimal(value)}:{_format_decimal(tolerance)}#{text}"

    answers = [render_answer("=", question.value, style.translate("exercises.correct feedback"))]
    conjunction = style.translate("exercises.or")
    answers += [render_answer("%0%", x, conjunction.join(texts)) for x, texts in causes.items()]
    return f"{{{exercise.points[question.name]}:NUMERICAL:{'~'.join(answers)}}}"


def _format_decimal(x: float) -> str:
    """Return `x` with an ASCII minus and no exponent, as Moodle's import requires."""
    return f"{x:z.10f}".rstrip("0").removesuffix(".")


def _render_sections(sections: Sequence[Section], style: Style) -> str:
    parts = []
    for section in sections:
        parts.append(f"<h4>{escape(section.heading)}</h4>")
        parts += [
            block.sources["html"]
            if isinstance(block, Markup)
            else f"<p>{_render_line(block, style)}</p>"
            for block in section.blocks
        ]
    return "\n".join(parts)


def _render_line(line: Line, style: Style) -> str:
    r"""Return HTML with formulas in \( \), for Moodle's MathJax filter."""
    parts = (x if isinstance(x, str) else rf"\({to_latex(x, style)}\)" for x in line)
    return escape("".join(parts), quote=False)
