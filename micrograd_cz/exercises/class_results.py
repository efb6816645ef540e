"""The result of `grade_submissions`: a class's points, its common mistakes, and the feedback."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import mean, median

from ..checking.tables import TableReport
from ..documents import Document, Section, Table, save_documents
from ..symbolic.expressions import Line
from ..symbolic.style import Style
from ..utils.files import PathLike, write_atomic
from ..utils.formatting import truncate_text
from ..utils.spreadsheets import encode_csv
from .exercise import Exercise
from .grading_report import GradedAnswer, Grading
from .sheets import format_footer, format_title, validate_document_path

MAX_PRINTED_STUDENTS = 60
MAX_PRINTED_COUNTS = 5
MAX_EXPLAINED_ERRORS = 4  # so that the feedback fits one page


@dataclass(frozen=True, repr=False)
class ClassResults(TableReport):
    """`gradings` and `exercises` are by student, in the order of the table."""

    gradings: Mapping[str, Grading]
    exercises: Mapping[str, Exercise]
    _source_path: Path
    _style: Style

    @property
    def points(self) -> dict[str, int]:
        return {student: grading.points for student, grading in self.gradings.items()}

    @property
    def mistake_counts(self) -> dict[str, int]:
        """The number of students who made each known mistake, the most common first."""
        return _count_names(map(_list_mistakes, self.gradings.values()))

    @property
    def error_counts(self) -> dict[str, int]:
        """The number of students without points for each question, the most common first."""
        return _count_names(
            [name for name, entry in grading.entries.items() if not entry.is_accepted]
            for grading in self.gradings.values()
        )

    def save(self, path: PathLike, *, title: str | None = None, overwrite: bool = False) -> None:
        """Write the points as .csv, or the feedback as .pdf, .html, .tex, .md or .txt."""
        if validate_document_path(path, title, overwrite, ".csv") != ".csv":
            pages = [self._build_feedback(student, title) for student in self.gradings]
            save_documents(pages, path, self._style, overwrite=overwrite)
        elif Path(path).resolve() == self._source_path and not overwrite:
            raise ValueError(f"{path} holds the answers; save the points under another name")
        else:
            decimal_mark = self._style.translate("steps.decimal mark")
            write_atomic(path, encode_csv(self._iterate_point_rows(), decimal_mark))

    def _iterate_point_rows(self) -> Iterator[list[str | float]]:
        *headings, remarks = self._format_header()
        yield [*headings, *self._first_exercise.points, remarks]
        for student, grading in self.gradings.items():
            number, points = self.exercises[student].number, grading.earned_points.values()
            yield [student, number, grading.points, *points, self._describe_errors(grading)]

    def _build_feedback(self, student: str, title: str | None) -> Document:
        grading, exercise, style = self.gradings[student], self.exercises[student], self._style
        earned_points, max_points = grading.earned_points, exercise.points
        rows = [
            [self._labels[name], *entry.format_cells()[:3], f"{earned_points[name]} / {max_points[name]}"]
            for name, entry in grading.entries.items()
        ]
        *header, _ = style.translate("exercises.header").split("|")
        header.append(style.translate("exercises.points column"))
        total = style.translate("exercises.earned points", grading.points, grading.total_points)
        summary: list[Line] = [[f"{format_title(exercise, title, style)}; {total}"]]
        summary += [[grading.note]] if grading.note else []
        if any(entry.status == "follow_through" for entry in grading.entries.values()):
            summary.append([style.translate("exercises.follow-through note")])
        sections = [Section("", [*summary, Table(header, rows)])]
        errors = [entry for entry in grading.entries.values() if entry.status == "incorrect"]
        # A repeated mistake is explained once, which leaves room for the others.
        distinct_errors = {e.mistake or e.key: e.key for e in reversed(errors)}.values()
        if explained := [e for e in errors if e.key in distinct_errors][:MAX_EXPLAINED_ERRORS]:
            lines = [*_explain_entry(entry) for entry in explained]
            sections.append(Section(style.translate("exercises.errors"), lines))
        return Document(student, sections, format_footer(exercise, style))

    @property
    def _first_exercise(self) -> Exercise:
        return next(iter(self.exercises.values()))

    @cached_property
    def _labels(self) -> dict[str, str]:
        return {name: e.label for name, e in next(iter(self.gradings.values())).entries.items()}

    def _get_mistake_title(self, name: str) -> str:
        return self._first_exercise.calculation.get_mistake_title(name, self._style)

    def _describe_errors(self, grading: Grading) -> str:
        if grading.fitting_variant:
            return self._style.translate("exercises.fits", grading.fitting_variant)
        return " / ".join(map(self._get_mistake_title, _list_mistakes(grading)))

    def _format_title(self) -> str:
        points, exam = self.points.values(), self._first_exercise.exam
        averages = (Style(self._style.lang, 3).format_number(f(points)) for f in (mean, median))
        total = sum(exam.points.values())
        return self._style.translate(
            "exercises.class", exam.fingerprint, len(points), *averages, total
        )

    def _format_header(self) -> dict[str, str]:
        names = "student", "variant", "points", "mistakes"
        return dict(zip((self._style.translate(f"exercises.{x} column") for x in names), "<>><"))

    def _format_rows(self) -> Iterable[tuple[list[str], bool]]:
        for student, grading in [*self.gradings.items()][:MAX_PRINTED_STUDENTS]:
            cells = (
                student,
                self.exercises[student].number,
                grading.points,
                self._describe_errors(grading),
            )
            yield [truncate_text(str(cell), 48) for cell in cells], bool(grading.fitting_variant)

    def _format_remarks(self) -> Iterable[str]:
        if (omitted_count := len(self.gradings) - MAX_PRINTED_STUDENTS) > 0:
            yield self._style.translate("steps.omitted", omitted_count)
        for phrase, counts, describe in [
            ("common mistakes", self.mistake_counts, self._get_mistake_title),
            ("common errors", self.error_counts, self._labels.__getitem__),
        ]:
            if items := [f"{describe(x)} ({n})" for x, n in counts.items()][:MAX_PRINTED_COUNTS]:
                yield self._style.translate(f"exercises.{phrase}", ", ".join(items))


def _explain_entry(entry: GradedAnswer) -> list[Line]:
    first, *others = entry.explain_error()
    return [[f"{entry.label}: ", *first], *others] if entry.mistakes else others


def _list_mistakes(grading: Grading) -> list[str]:
    return [*dict.fromkeys(entry.mistake for entry in grading.entries.values() if entry.mistake)]


def _count_names(groups: Iterable[Iterable[str]]) -> dict[str, int]:
    return dict(Counter([*group for group in groups]).most_common())
