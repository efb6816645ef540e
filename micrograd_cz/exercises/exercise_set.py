"""The variants of one exam, and the files that they are saved as."""

from pathlib import Path

from ..utils.files import PathLike, validate_output_path, write_atomic
from ..utils.validation import validate_boolean
from .exercise import Exercise, describe_exercises
lazy from ..drawing.writers.signatures import write_signed_files
lazy from .moodle import render_quiz
lazy from .sheets import render_sheets

SHEET_SUFFIXES = (".tex", ".html", ".md", ".xml")


class ExerciseSet(tuple[Exercise, ...]):
    """What `generate_exercises` returns: a sequence of variants, numbered from 1 on the sheets."""

    __slots__ = ()

    def save(
        self,
        path: PathLike,
        answers: bool = False,
        *,
        formulas: bool = False,
        title: str | None = None,
    ) -> None:
        """Write the sheets as .tex, .html or .md, or as Moodle questions in .xml.

        `answers` writes the key, with the worked solutions; Moodle questions always contain it.
        `formulas` prints each question's formula. A .tex or .md file gets its pictures beside it.
        """
        suffix = Path(path).suffix.lower()
        if suffix not in SHEET_SUFFIXES:
            raise ValueError(
                f"path must end in one of {', '.join(SHEET_SUFFIXES)} (pdflatex turns .tex into a "
                f"PDF); got {path}"
            )
        validate_boolean("answers", answers)
        validate_boolean("formulas", formulas)
        if not isinstance(title, str | None):
            raise TypeError(f"title must be a string or None; got {title!r:.60}")
        output_path = validate_output_path(path)
        if suffix == ".xml":
            source = render_quiz(self, title, formulas)
        else:
            source, pictures = render_sheets(self, output_path, title, answers, formulas)
            write_signed_files(pictures)
        write_atomic(path, source.encode())

    def __repr__(self) -> str:
        variants = "1 variant" if len(self) == 1 else f"{len(self)} variants"
        return f"ExerciseSet({variants} of {describe_exercises(self)})"
