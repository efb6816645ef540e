"""An exam as one .json file. docs/exams.md describes the format."""

import json
import math
from collections.abc import Sequence
from typing import Any

from ..utils.validation import validate_integer
from .exactness import MAX_DENOMINATOR
from .exam import MAX_VARIANTS, Exam, select_questions
from .exercise import Exercise
from .formulas import FormulaTemplate
from .networks.template import NetworkTemplate
from .template import Template

FORMAT_VERSION = 1


def encode_exercises(exercises: Sequence[Exercise]) -> bytes:
    exam = exercises[0].exam
    entries = {
        "format_version": FORMAT_VERSION,
        "fingerprint": exam.fingerprint,
        **exam.template.encode_json(),
        "max_denominator": exam.max_denominator,
        "points": exercises[0].points,
        "variants": [
            {"number": x.number, "givens": x.givens, "answers": x.answers} for x in exercises
        ],
    }
    text = json.dumps(entries, indent=1, ensure_ascii=False, default=_encode_number)
    return f"{text}\n".encode()


def _encode_number(x: Any) -> float:
    return int(x) if x == int(x) else float(x)


def decode_exercises(text: str) -> list[Exercise]:
    entries = json.loads(text)
    if (version := validate_integer("format_version", entries["format_version"])) > FORMAT_VERSION:
        raise ValueError(
            f"its format version {version} is newer than {FORMAT_VERSION}; upgrade micrograd_cz"
        )
    template: Template[Any] = (
        FormulaTemplate(entries["formula"], entries["options"])
        if "formula" in entries
        else NetworkTemplate.decode_json(entries)
    )
    variants = entries["variants"]
    validate_integer("the number of variants", len(variants), 1, MAX_VARIANTS)
    points = select_questions(template.solve_givens(variants[0]["givens"]), entries["points"])
    limit = validate_integer("max_denominator", entries["max_denominator"], 1, MAX_DENOMINATOR)
    exam, exercises = Exam(template, points, limit, str(entries["fingerprint"])), []
    for variant in variants:
        number, givens = validate_integer("number", variant["number"]), variant["givens"]
        if number in exam.answer_keys:
            raise ValueError(f"it has variant {number} twice")
        exercises.append(Exercise(exam, number, givens, template.solve_givens(givens)))
        for name, answer in exercises[-1].answers.items():
            if not math.isclose(answer, variant["answers"][name], abs_tol=1e-12):
                raise ValueError(
                    f"variant {number} has {name} = {variant['answers'][name]}, but its givens "
                    f"give {answer}; restore the file that was saved with the sheets"
                )
    return exercises
