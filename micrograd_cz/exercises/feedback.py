"""The page of feedback that a student gets back."""

from ..documents import Block, Document, Section, Table
from ..symbolic.expressions import Line
from .exam import Variant
from .grading_report import GradedAnswer, Grading
from .sheets import format_footer, format_title

MAX_EXPLAINED_ERRORS = 4  # so that the feedback fits one page


def build_feedback(student: str, grading: Grading, variant: Variant, title: str | None) -> Document:
    """Name the correct answers, tabulate the others, and explain the first errors."""
    style, entries = grading.style, grading.entries.values()
    blocks: list[Block] = [[format_title(variant, title, style)]]
    if labels := [entry.label for entry in entries if entry.status == "correct"]:
        blocks.append([style.translate("exercises.correct answers", ", ".join(labels))])
    rows = []
    for entry in entries:
        if entry.status != "correct":
            label, answer, expected, status, _ = entry.format_cells()
            earned = style.translate("exercises.point count", entry.points)
            rows.append([label, answer, expected, f"{status} {earned}"])
    if rows:
        blocks.append(Table(style.translate("exercises.header").split("|")[:4], rows))
    if any(entry.status == "follow_through" for entry in entries):
        blocks.append([style.translate("exercises.follow-through note")])
    if grading.note:
        blocks.append([grading.note])
    sections = [Section("", blocks)]
    if lines := _explain_errors([e for e in entries if e.status == "incorrect"]):
        sections.append(Section(style.translate("exercises.errors"), lines))
    total = style.translate("exercises.score", grading.points, grading.total_points)
    return Document(f"{student}, {total}", sections, format_footer(variant, style))


def _explain_errors(entries: list[GradedAnswer]) -> list[Line]:
    """Explain a repeated mistake once, which leaves room for the others."""
    distinct_entries: dict[object, GradedAnswer] = {}
    for entry in entries:
        distinct_entries.setdefault(entry.mistake or entry.key, entry)
    lines: list[Line] = []
    for entry in [*distinct_entries.values()][:MAX_EXPLAINED_ERRORS]:
        cause, *others = entry.explain_error()
        lines += [[f"{entry.label}: ", *cause], *others] if entry.mistakes else others
    return lines
