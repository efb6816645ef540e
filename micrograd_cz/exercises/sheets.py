"""Exam sheets and their keys, as documents."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from itertools import groupby
from pathlib import Path

from ..documents import FORMATS_BY_SUFFIX, Columns, Document, Image, Section, Table, WorkingSpace
from ..symbolic.expressions import Blank, Expression, Line, Number, make_chain
from ..symbolic.style import Style
from ..utils.files import PathLike, validate_destination
from ..utils.validation import validate_choice
from .calculation import Question
from .exactness import DECIMAL_PLACES, WORKING_DECIMAL_PLACES
from .exam import Variant

ANSWER_LENGTH = 7  # in handwritten characters, as of −0.1234
WORKING_HEIGHT, MAX_WORKING_HEIGHT = 1, 18  # in em, for one question and for all
MAX_PORTRAIT_QUESTIONS, MAX_LANDSCAPE_QUESTIONS = 10, 24  # in the table of all answers


def validate_document_path(path: PathLike, title: object, overwrite: bool, *others: str) -> str:
    """Return the suffix of `path`, which is that of a document or one of `others`."""
    suffixes = [*FORMATS_BY_SUFFIX, *others]
    suffix = validate_choice(f"the suffix of {path}", Path(path).suffix.lower(), suffixes)
    if not isinstance(title, str | None):
        raise TypeError(f"title must be a string or None; got {title!r:.60}")
    validate_destination(path, overwrite)
    return suffix


def format_title(variant: Variant, title: str | None, style: Style) -> str:
    title = title or variant.calculation.trace.get_title(style)
    return style.translate("exercises.variant", title, variant.number)


def format_footer(variant: Variant, style: Style) -> str:
    exam = style.translate("exercises.exam", variant.exam.fingerprint)
    return style.translate("exercises.variant", exam, variant.number)


def build_sheet(variant: Variant, title: str | None = None, formulas: bool = False) -> Document:
    style = variant.style
    fields: Line = [
        *(f"{style.translate('exercises.name')}: ", Blank(22)),
        *(f"  {style.translate('exercises.points')}: ", Blank(3)),
        f" / {sum(variant.points.values())}",
    ]
    phrase = "exact" if variant.is_exact else "rounded"
    task = style.translate(f"exercises.{phrase}", DECIMAL_PLACES, WORKING_DECIMAL_PLACES)

    def format_question(question: Question) -> Line:
        prompt = build_prompt(variant, question, formulas)
        return [make_chain(prompt, Blank(ANSWER_LENGTH)), _format_points(question, style)]

    working_height = min(WORKING_HEIGHT * len(variant.questions), MAX_WORKING_HEIGHT)
    sections = [
        Section("", [fields]),
        build_givens(variant, variant.calculation.build_image(style)),
        Section(style.translate("exercises.task"), [[task]]),
        *build_questions(variant, format_question, has_long_lines=formulas),
        Section(style.translate("exercises.working"), [WorkingSpace(working_height)]),
    ]
    return Document(format_title(variant, title, style), sections, format_footer(variant, style))


def build_key(variant: Variant, title: str | None) -> Document:
    style = variant.style

    def format_answer(question: Question) -> Line:
        relation = "=" if variant.is_exact else "≈"
        answer = f" {relation} {variant.format_answer(question.value)}"
        return [build_prompt(variant, question), answer, _format_points(question, style)]

    sections = [
        build_givens(variant),
        Section(style.translate("exercises.answers"), []),
        *build_questions(variant, format_answer, has_long_lines=False),
        *build_solution(variant),
    ]
    heading = style.translate("exercises.key", format_title(variant, title, style))
    return Document(heading, sections, format_footer(variant, style))


def build_key_table(variants: Sequence[Variant], title: str | None) -> Document:
    """Return a row for each variant. If it is too wide, the answers that all share stand above."""
    first, style = variants[0], variants[0].style
    is_too_wide = len(first.questions) > MAX_LANDSCAPE_QUESTIONS and len(variants) > 1
    names = (style.translate(f"exercises.{x} column") for x in ("variant", "points"))
    columns: list[list[str | Line]] = [[*names, *(str(each.number) for each in variants)]]
    shared_labels = defaultdict(list)  # by answer and points
    for index, question in enumerate(first.questions):
        label = first.calculation.format_label(question.key, style)
        cells = [each.format_answer(each.questions[index].value) for each in variants]
        if is_too_wide and len(set(cells)) == 1:
            shared_labels[cells[0] + _format_points(question, style)].append(label)
        else:
            heading = [build_prompt(first, question)] if first.calculation.is_one_pass else label
            columns.append([heading, str(question.points), *cells])
    header, *rows = zip(*columns)
    shared_answers = [" = ".join([*labels, answer]) for answer, labels in shared_labels.items()]
    lines = [["; ".join(shared_answers)]] if shared_answers else []
    return Document(
        style.translate("exercises.key", title or first.calculation.trace.get_title(style)),
        [Section("", [*lines, Table(header, rows)])],
        style.translate("exercises.exam", first.exam.fingerprint),
        is_landscape=len(columns) > MAX_PORTRAIT_QUESTIONS + 1,
    )


def build_givens(variant: Variant, *images: Image) -> Section:
    lines = variant.calculation.build_given_lines(variant.exam.points, variant.style)
    captions = [[image.description] for image in images if variant.calculation.has_caption]
    return Section(
        variant.style.translate("steps.givens"), [*images, *captions, *filter(None, lines)]
    )


def build_prompt(variant: Variant, question: Question, has_formula: bool = False) -> Expression:
    equation = variant.calculation.get_equation(question.key, variant.style)
    if not has_formula or isinstance(equation.right, Number):  # a number would be the answer
        return equation.left
    return equation.to_chain(variant.style, "symbols")


def build_questions(
    variant: Variant, format_question: Callable[[Question], Line], has_long_lines: bool
) -> list[Section]:
    """Return the questions, under headings if those must tell the samples and updates apart."""
    calculation, style = variant.calculation, variant.style

    def get_heading(question: Question) -> str:
        return "" if calculation.is_one_pass else calculation.get_heading(question.key, style)

    sections = []
    for heading, group in groupby(variant.questions, get_heading):
        lines = [*map(format_question, group)]
        sections.append(Section(heading, lines if has_long_lines else [Columns(lines)]))
    return sections


def build_solution(variant: Variant) -> list[Section]:
    """Return the equation of each question, after those of all quantities that it reads."""
    calculation, style = variant.calculation, variant.style
    required_keys: set[Hashable] = {*variant.exam.points}
    for key in reversed([*calculation.keys]):
        if key in required_keys:
            required_keys |= {x.key for x in calculation.get_equation(key, style).operands}
    sections = calculation.build_matrix_solution(variant.exam.points, style)
    keys = [key for key in calculation.keys if key in required_keys]
    printed_formulas: set[Expression | None] = set()
    for heading, group in groupby(keys, lambda key: calculation.get_heading(key, style)):
        lines: list[Line] = []
        for key in group:
            if calculation.trace.shows_general:
                formula = calculation.get_general_formula(key)
                if formula is not None and formula not in printed_formulas:
                    lines.append([f"{style.translate('steps.in general')}: ", formula])
                printed_formulas.add(formula)
            lines.append([calculation.get_solution(key, style)])
        sections.append(Section(heading, lines))
    return [Section(style.translate("exercises.solution", s.heading), s.blocks) for s in sections]


def _format_points(question: Question, style: Style) -> str:
    return " " + style.translate("exercises.point count", question.points)
