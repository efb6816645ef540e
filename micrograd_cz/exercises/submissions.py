"""A class's table of answers, as people save it from a spreadsheet."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..locales import LANGUAGES, translate
from ..stepping.keys import QuantityKey
from ..utils.files import PathLike
from ..utils.numbers import parse_number
from .answers import parse_answer
from .calculation import Question
from .exercise import Exercise

MAX_ANSWERS = 200_000  # students × questions
MAX_LISTED_PROBLEMS = 20
DATE_SERIALS = range(43_831, 73_051)  # the days from 2020 to 2099, as a spreadsheet counts them

# 01.08, 1.8.2027, 1/8/27, 2027-01-08, 8-Jan, 1.VIII and Jan-16, but not 1.8 or 1/8
_DATE = re.compile(r"0\d\.\d\d|\d+([-./]) ?(\d+\1.*|[^\W\d]{3}.*|[IVX]+)|[^\W\d]{3}[-.]\d+")

type _Row = tuple[int, list[str]]  # a line number and the cells


class Submission(NamedTuple):
    student: str
    exercise: Exercise
    answers: dict[QuantityKey, str]


class _Table(NamedTuple):
    header: list[str]
    student_index: int
    variant_index: int
    rows: list[_Row]  # only those with a student or an answer
    delimiter: str


def read_submissions(path: PathLike, exercises: Sequence[Exercise]) -> list[Submission]:
    """Return the rows of the CSV file `path`, or raise a `ValueError` that lists its problems."""
    try:
        table = _read_table(path)
        if not table.rows:
            raise ValueError("it has no student")
        if (count := len(table.rows) * len(exercises[0].questions)) > MAX_ANSWERS:
            raise ValueError(f"a table has at most {MAX_ANSWERS:,} answers; got {count:,}")
        return _parse_rows(table, exercises)
    except UnicodeDecodeError:
        raise ValueError(f'cannot grade {path}: it is not UTF-8; save it as "CSV UTF-8"') from None
    except (ValueError, csv.Error) as error:
        raise ValueError(f"cannot grade {path}: {error}") from None


def has_submissions(path: PathLike) -> bool:
    with suppress(OSError, ValueError, csv.Error):
        return bool(_read_table(path).rows)
    return False


def _read_table(path: PathLike) -> _Table:
    """The header is the first row that has both columns. It also decides the delimiter."""
    text = Path(path).read_text("utf-8-sig")
    for delimiter in ",;\t":
        rows = _iterate_rows(text, delimiter)
        for _, header in rows:
            student, variant = _find_column(header, "student"), _find_column(header, "variant")
            if student is not None and variant is not None:
                filled_rows = [row for row in rows if any(row[1][:variant] + row[1][variant + 1 :])]
                return _Table(header, student, variant, filled_rows, delimiter)
    raise ValueError('no row has the headings "student" and "variant"')


def _iterate_rows(text: str, delimiter: str) -> Iterator[_Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        yield reader.line_num, [" ".join(unicodedata.normalize("NFC", x).split()) for x in cells]


def _find_column(header: list[str], name: str) -> int | None:
    headings = {translate(lang, f"exercises.{name} column") for lang in LANGUAGES}
    return next((index for index, cell in enumerate(header) if cell.casefold() in headings), None)


def _find_question_columns(header: list[str], exercise: Exercise) -> dict[QuantityKey, int]:
    """Return the column of each question. Other columns, such as an email, are ignored."""
    columns: dict[QuantityKey, int] = {}
    for index, heading in enumerate(header):
        keys = exercise.calculation.find_matching_keys(heading)
        if len(keys) == 1 and columns.setdefault(keys[0], index) != index:
            raise ValueError(
                f"the columns {header[columns[keys[0]]]!r} and {heading!r} are the same"
            )
    if missing_names := [q.name for q in exercise.questions if q.key not in columns]:
        raise ValueError(
            f"it has no column for {'; '.join(missing_names)}. Start from the empty table that "
            "the exam saves as .csv, and quote a heading that contains the delimiter"
        )
    return columns


def _parse_rows(table: _Table, exercises: Sequence[Exercise]) -> list[Submission]:
    columns = _find_question_columns(table.header, exercises[0])
    variants: dict[float, Exercise] = {exercise.number: exercise for exercise in exercises}
    first_lines: dict[str, int] = {}
    submissions, problems = [], []
    for line, cells in table.rows:
        extra_cells = cells[len(table.header) :]
        cells += [""] * len(table.header)
        student, variant = cells[table.student_index], cells[table.variant_index]
        location, exercise = f"line {line}, student {student!r:.60}", None
        with suppress(ValueError):
            exercise = variants.get(parse_number(variant).value)
        if not student:
            problems.append(f"line {line} has answers, but no student")
        elif (first_line := first_lines.setdefault(student.casefold(), line)) != line:
            problems.append(f"{location}: a duplicate of the student on line {first_line}")
        if any(extra_cells) or (extra_cells and table.delimiter == ","):
            problems.append(f"{location}: more cells than headings; quote any decimal comma")
        elif exercise is None:
            problems.append(
                f"{location}: unknown variant {variant!r:.40}; "
                f"the exam has {min(variants)} to {max(variants)}"
            )
        else:
            answers = {q.key: cells[columns[q.key]].removeprefix("'") for q in exercise.questions}
            for question in exercise.questions:
                if problem := _find_cell_problem(answers[question.key], question, exercise):
                    problems.append(f"{location}: {problem}")
            submissions.append(Submission(student, exercise, answers))
    if problems:
        listed_problems = [*problems[:MAX_LISTED_PROBLEMS], "…"][: len(problems)]
        raise ValueError("\n".join([f"it has {len(problems)} problem(s):", *listed_problems]))
    return submissions


def _find_cell_problem(cell: str, question: Question, exercise: Exercise) -> str | None:
    is_serial = cell.isdecimal() and int(cell[:9]) in DATE_SERIALS and abs(question.value) < 1e4
    if is_serial or _DATE.fullmatch(cell):
        return (
            f"the answer for {question.name!r} is the date {cell!r:.40}, which a spreadsheet may "
            "have made of a fraction; format the cells as text, and type it again"
        )
    try:
        parse_answer(question.name, cell, question.value, exercise.calculation.trace.style.lang)
    except ValueError as error:
        return str(error)
    return None
