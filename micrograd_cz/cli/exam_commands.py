"""The subcommands that set or grade exercises: practice, exam and grade."""

from collections.abc import Sequence
from typing import Any

from .network_commands import BACKPROP_OPTIONS, build_trace
from .network_parser import build_network
from .options import Options, pop_options, reject_options
from .outputs import report_output
lazy from ..exercises.exercise_set import ExerciseSet, load_exercises
lazy from ..exercises.formulas import is_formula
lazy from ..exercises.generation import generate_exercises
lazy from ..exercises.grading import to_calculation
lazy from .practice import run_practice_session

_EXERCISE_OPTIONS = "seed", "count", "max_denominator", "sample_count", "digits", "fractions"


def run_practice(**options: Any) -> None:
    if options.keys() & {"x", "d", "weights", "init"}:
        number_format = pop_options(options, "digits", "fractions")
        run_practice_session(to_calculation(build_trace(options, True, **number_format)))
    else:
        (exercise,) = _generate_exercises(options | {"count": 1})
        run_practice_session(exercise.calculation, next_seed=options.get("seed", 0) + 1)


def run_exam(paths: Sequence[str], **options: Any) -> None:
    save_options = pop_options(options, "answers", "formulas", "solutions", "title", "overwrite")
    if options.get("sizes", "").lower().endswith(".json"):
        exercises = load_exercises(options.pop("sizes"))
        reject_options(options, "cannot change a stored exam")
    else:
        exercises = _generate_exercises(options)
    for path in paths:
        exercises.save(path, **save_options)
        report_output(path)


def run_grade(exam_path: str, answers_path: str, paths: Sequence[str] = (), **options: Any) -> None:
    exercises = load_exercises(exam_path)
    results = exercises.grade_submissions(answers_path, **pop_options(options, "lang"))
    print(results)
    for path in paths:
        results.save(path, **options)
        report_output(path)


def _generate_exercises(options: Options) -> ExerciseSet:
    settings = pop_options(options, *_EXERCISE_OPTIONS)
    if "questions" in options:
        settings["questions"] = dict(map(_parse_question, options.pop("questions")))
    if is_formula(options.get("sizes", "")):
        formula = options.pop("sizes")
        settings |= pop_options(options, "lang")
        reject_options(options, "applies to a network, not to a formula")
        return generate_exercises(formula, **settings)
    net = build_network(options, for_worksheet=True, needs_weights=False)
    return generate_exercises(net, **settings, **pop_options(options, *BACKPROP_OPTIONS))


def _parse_question(text: str) -> tuple[str, int]:
    """Return the name and the points of "dE/dw3,1=2". The default is one point."""
    name, separator, points = text.rpartition("=")
    if separator and not points.strip().isdecimal():
        raise ValueError(f"in --questions, points must be an integer, as in E=2; got {text!r}")
    return (name, int(points)) if separator else (text, 1)
