"""The variants of one exam: the files that they are saved as, and the grading of a class."""

from pathlib import Path
from typing import Any, SupportsIndex, overload

from ..documents import save_documents
from ..utils.files import PathLike, write_atomic
from ..utils.validation import validate_boolean
from . import sheets
from .exactness import DECIMAL_PLACES
from .exercise import Exercise
lazy from ..utils.spreadsheets import encode_csv
lazy from .class_results import ClassResults
lazy from .moodle import render_quiz
lazy from .storage import decode_exercises, encode_exercises
lazy from .submissions import has_submissions, read_submissions


class ExerciseSet(tuple[Exercise, ...]):
    """What `generate_exercises` returns. A slice keeps the variants' numbers."""

    __slots__ = ()

    @overload
    def __getitem__(self, index: SupportsIndex) -> Exercise: ...
    @overload
    def __getitem__(self, index: slice) -> ExerciseSet: ...
    def __getitem__(self, index: Any) -> Exercise | ExerciseSet:
        item: Any = super().__getitem__(index)
        return ExerciseSet(item) if isinstance(index, slice) else item

    @property
    def fingerprint(self) -> str:
        """Six characters that identify the exam's numbers, questions and points."""
        return self[0].exam.fingerprint

    def save(
        self,
        path: PathLike,
        answers: bool = False,
        *,
        formulas: bool = False,
        solutions: bool = True,
        title: str | None = None,
        overwrite: bool = False,
    ) -> None:
        """Write the sheets as .pdf, .html, .tex, .md or .txt, or Moodle questions as .xml.

        A .json file stores the exam for `load_exercises`, and a .csv file is the empty table for
        `grade_submissions`. `answers` writes the key instead: one table, and then the worked
        solutions unless `solutions` is false. `formulas` prints each question's formula.
        `overwrite` replaces a .tex or .md file that was edited, or a table that was filled in.
        """
        suffix = sheets.validate_document_path(path, title, overwrite, ".xml", ".json", ".csv")
        validate_boolean("answers", answers)
        validate_boolean("formulas", formulas)
        validate_boolean("solutions", solutions)
        if not self:
            raise ValueError("there is no variant to save: the slice is empty")
        if suffix == ".json":
            write_atomic(path, encode_exercises(self))
        elif suffix == ".xml":
            write_atomic(path, render_quiz(self, title, formulas).encode())
        elif suffix == ".csv":
            if not overwrite and has_submissions(path):
                raise ValueError(
                    f"{path} is filled in; choose another name, or pass overwrite=True"
                )
            write_atomic(path, self._encode_table(answers))
        else:
            if answers:
                pages = [sheets.build_key_table(self, title)]
                pages += [sheets.build_key(each, title) for each in self if solutions]
            else:
                pages = [sheets.build_sheet(each, title, formulas) for each in self]
            save_documents(pages, path, self[0].style, overwrite=overwrite)

    def _encode_table(self, is_key: bool) -> bytes:
        """The key has decimals, since a spreadsheet would turn its fractions into dates."""
        style, names = self[0].style, [*self[0].points]
        rows: list[list[str | float]] = [[style.translate("exercises.variant column"), *names]]
        for each in self:
            key = [x if each.is_exact else round(x, DECIMAL_PLACES) for x in each.answers.values()]
            rows.append([each.number, *(x if is_key else "" for x in key)])
        if not is_key:
            students = [style.translate("exercises.student column"), *[""] * len(self)]
            rows = [[student, *row] for student, row in zip(students, rows)]
        return encode_csv(rows, style.translate("steps.decimal mark"))

    def grade_submissions(self, path: PathLike, *, lang: str | None = None) -> ClassResults:
        """Grade a CSV table with the columns `student`, `variant`, and one for each question.

        An unreadable cell, a duplicate student or an unknown variant raises a `ValueError`, which
        lists all of them.
        """
        submissions = read_submissions(path, self)
        return ClassResults(
            {x.student: x.exercise.grade_by_key(x.answers, lang) for x in submissions},
            {x.student: x.exercise for x in submissions},
            Path(path).resolve(),
        )

    def __repr__(self) -> str:
        if not self:
            return "ExerciseSet(0 variants)"
        variants = f"{len(self)} variant{'s' * (len(self) != 1)}"
        precision = "exact" if all(exercise.is_exact for exercise in self) else "rounded"
        return f"ExerciseSet({variants} of {self[0].describe_questions()}, {precision})"


def load_exercises(path: PathLike) -> ExerciseSet:
    """Return the exam that `save` wrote to a .json file. Every later release loads it.

    >>> from tempfile import TemporaryDirectory
    >>> from micrograd_cz import generate_exercises
    >>> with TemporaryDirectory() as directory:
    ...     generate_exercises("a*b + c", count=2).save(f"{directory}/exam.json")
    ...     load_exercises(f"{directory}/exam.json")
    ExerciseSet(2 variants of a*b + c, 6 questions, exact)
    """
    try:
        return ExerciseSet(decode_exercises(Path(path).read_text("utf-8-sig")))
    except KeyError as error:
        raise ValueError(f"cannot load {path} as an exam: it has no entry {error}") from None
    except (ValueError, TypeError, AttributeError, ArithmeticError) as error:
        raise ValueError(f"cannot load {path} as an exam: {error}") from None
