"""The result of `grade_submissions`: a class's points, its common mistakes, and the feedback."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median

from ..checking.tables import TableReport
from ..documents import save_documents
from ..symbolic.style import Style
from ..utils.files import PathLike, write_atomic
from ..utils.formatting import truncate_text
from ..utils.spreadsheets import encode_csv
from .exercise import Exercise
from .feedback import build_feedback
from .grading_report import Grading
from .sheets import validate_document_path

MAX_PRINTED_STUDENTS = 60
MAX_PRINTED_COUNTS = 5


@dataclass(frozen=True, repr=False)
class ClassResults(TableReport):
    """`gradings` and `exercises` are by student, in the order of the table."""

    gradings: Mapping[str, Grading]
    exercises: Mapping[str, Exercise]
    _source_path: Path

    @property
    def _style(self) -> Style:
        return next(iter(self.gradings.values())).style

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
            pages = [
                build_feedback(student, grading, self.exercises[student], title)
                for student, grading in self.gradings.items()
            ]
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
            number = self.exercises[student].number
            points = [entry.points for entry in grading.entries.values()]
            yield [student, number, grading.points, *points, self._describe_errors(grading)]

    @property
    def _first_exercise(self) -> Exercise:
        return next(iter(self.exercises.values()))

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
            number, remark = self.exercises[student].number, self._describe_errors(grading)
            cells = [truncate_text(str(x), 48) for x in (student, number, grading.points, remark)]
            yield cells, bool(grading.fitting_variant)

    def _format_remarks(self) -> Iterable[str]:
        if (omitted_count := len(self.gradings) - MAX_PRINTED_STUDENTS) > 0:
            yield self._style.translate("steps.omitted", omitted_count)
        entries = next(iter(self.gradings.values())).entries
        for phrase, counts, describe in [
            ("common mistakes", self.mistake_counts, self._get_mistake_title),
            ("common errors", self.error_counts, lambda name: entries[name].label),
        ]:
            if items := [f"{describe(x)} ({n})" for x, n in counts.items()][:MAX_PRINTED_COUNTS]:
                yield self._style.translate(f"exercises.{phrase}", ", ".join(items))


def _list_mistakes(grading: Grading) -> list[str]:
    return [*dict.fromkeys(entry.mistake for entry in grading.entries.values() if entry.mistake)]


def _count_names(groups: Iterable[Iterable[str]]) -> dict[str, int]:
    return dict(Counter([*group for group in groups]).most_common())
