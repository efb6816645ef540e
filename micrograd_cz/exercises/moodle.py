"""Moodle XML: a cloze question for each variant, with feedback for each known mistake."""

import base64
import re
from collections.abc import Sequence
from html import escape
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..documents import Image, Section
from ..documents.html import HtmlWriter
from ..symbolic.expressions import Expression, Line
from ..symbolic.latex import to_latex_rows
from ..utils.formatting import truncate_text
from . import sheets
from .calculation import Question
from .exactness import DECIMAL_PLACES, WORKING_DECIMAL_PLACES, find_denominator
from .exam import Variant

MAX_NAME_LENGTH = 255  # Moodle's limit
EXACT_TOLERANCE = 10**-DECIMAL_PLACES  # accepts truncation as well as rounding
ROUNDED_TOLERANCE = 5 * EXACT_TOLERANCE  # also accepts the error of rounded intermediate results
PICTURE_NAME = "picture.png"
ROW_WIDTH = 60  # in digits; MathJax does not break a formula
# A field is as wide as its longest alternative, so this one hides the length of the answer.
WIDEST_ANSWER, MAX_MISTAKE_MAGNITUDE = "%0%-9999999.999999:0", 1e6


class _MoodleWriter(HtmlWriter):
    r"""Writes formulas in \( \), for Moodle's MathJax filter."""

    heading_template = "<h4>{}</h4>"

    def render_inline(self, line: Line) -> str:
        def render_part(part: str | Expression) -> str:
            if isinstance(part, str):
                return escape(part, quote=False)
            rows = to_latex_rows(part, self.style, ROW_WIDTH)
            return "<br>".join(rf"\({escape(row, quote=False)}\)" for row in rows)

        return "".join(map(render_part, line))

    def locate_image(self, image: Image) -> str:
        return f"@@PLUGINFILE@@/{PICTURE_NAME}"


def render_quiz(variants: Sequence[Variant], title: str | None, formulas: bool) -> str:
    quiz, style = Element("quiz"), variants[0].style
    exam = style.translate("exercises.exam", variants[0].exam.fingerprint)
    category = truncate_text(f"{exam}, {title}" if title else exam, MAX_NAME_LENGTH)
    path = f"$course$/top/{category.replace('/', '//')}"  # a random slot draws from a category
    _add_text(SubElement(quiz, "question", type="category"), "category", path)
    writer = _MoodleWriter(style)
    for variant in variants:
        question = SubElement(quiz, "question", type="cloze")
        name = truncate_text(sheets.format_title(variant, title, style), MAX_NAME_LENGTH)
        _add_text(question, "name", name)
        image = variant.calculation.build_image(style)
        text = writer.render_sections(_build_task(variant, image, formulas))
        question_text = _add_text(question, "questiontext", text, format="html")
        file = SubElement(question_text, "file", name=PICTURE_NAME, path="/", encoding="base64")
        file.text = base64.b64encode(image.render("png")).decode()
        solution = writer.render_sections(sheets.build_solution(variant))
        _add_text(question, "generalfeedback", solution, format="html")
    indent(quiz)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(quiz, "unicode")}\n'


def _add_text(parent: Element, tag: str, text: str, **attributes: str) -> Element:
    element = SubElement(parent, tag, attributes)
    SubElement(element, "text").text = text
    return element


def _build_task(variant: Variant, image: Image, formulas: bool) -> list[Section]:
    task = [variant.style.translate("exercises.decimals", DECIMAL_PLACES)]
    if not variant.is_exact:
        task += [" ", variant.style.translate("exercises.precision", WORKING_DECIMAL_PLACES)]

    def format_question(question: Question) -> Line:
        prompt = sheets.build_prompt(variant, question, formulas)
        return [prompt, " = ", _render_field(variant, question)]

    return [
        sheets.build_givens(variant, image),
        Section(variant.style.translate("exercises.task"), [task]),
        *sheets.build_questions(variant, format_question, has_long_lines=True),
    ]


def _render_field(variant: Variant, question: Question) -> str:
    """Return a numerical cloze field. Mistakes with the same answer share one feedback."""
    style, calculation = variant.style, variant.calculation
    tolerance = EXACT_TOLERANCE if variant.is_exact else ROUNDED_TOLERANCE
    causes: dict[float, list[str]] = {}
    # Moodle reads -1/2 as -1, so that a right fraction must not get the feedback of a mistake.
    if variant.is_exact and (denominator := find_denominator(question.value)) > 1:
        causes[round(question.value * denominator)] = [style.translate("exercises.fraction")]
    for name, replay in calculation.mistake_replays.items():
        value = replay.compute_value(question.key)
        if abs(value - question.value) > 2 * tolerance and abs(value) < MAX_MISTAKE_MAGNITUDE:
            answer = next((x for x in causes if abs(x - value) <= 2 * tolerance), value)
            causes.setdefault(answer, []).append(calculation.describe_mistake(name, style))

    def render_answer(prefix: str, value: float, feedback: str) -> str:
        text = re.sub(r"[}#~]", r"\\\g<0>", feedback)
        return f"{prefix}{_format_decimal(value)}:{_format_decimal(tolerance)}#{text}"

    answers = [render_answer("=", question.value, style.translate("exercises.correct feedback"))]
    conjunction = style.translate("exercises.or")
    answers += [render_answer("%0%", x, conjunction.join(texts)) for x, texts in causes.items()]
    return f"{{{question.points}:NUMERICAL:{'~'.join([*answers, WIDEST_ANSWER])}}}"


def _format_decimal(x: float) -> str:
    """Return `x` with an ASCII minus and no exponent, as Moodle's import requires."""
    return f"{x:z.6f}".rstrip("0").removesuffix(".")
