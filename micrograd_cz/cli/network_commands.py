"""The subcommands that take a network: network, practice and exam."""

from typing import Any

from .network_parser import build_network
from .options import Options, parse_flag_numbers, pop_options, reject_options
from .outputs import is_picture, is_worksheet, report_output, write_picture, write_steps
lazy from ..exercises.exercise_set import ExerciseSet
lazy from ..exercises.generation import generate_exercises
lazy from ..stepping.network.backprop import backprop
lazy from ..stepping.network.trace import BackpropTrace
lazy from .practice import run_practice_session

# fmt: off
_SAMPLE_OPTIONS = (
    "loss", "reduction", "form", "learning_rate", "iterations", "batch_size", "momentum",
    "weight_decay", "general",
)
# fmt: on
BACKPROP_OPTIONS = (*_SAMPLE_OPTIONS, "notation", "lang", "bias")
_EXERCISE_OPTIONS = "seed", "count", "max_denominator", "sample_count", "digits", "fractions"


def run_network(path: str | None = None, **options: Any) -> None:
    if "x" in options or "d" in options:
        is_whole_worksheet = is_worksheet(path, options) and "steps" not in options
        write_steps(build_trace(options, is_whole_worksheet), path, options)
        return
    net = build_network(options)
    reject_options(pop_options(options, *_SAMPLE_OPTIONS), "needs a sample: add --x and --d")
    if path is None:
        reject_options(options, "needs --x and --d, or -o")
        print(net.summary())
    elif is_picture(path, options):
        write_picture(net, path, options)
    else:
        raise ValueError(f"{path} needs a sample: add --x and --d")


def run_practice(**options: Any) -> None:
    number_format = pop_options(options, "digits", "fractions")
    if options.keys() & {"x", "d", "weights", "init"}:
        run_practice_session(build_trace(options, for_worksheet=True, **number_format))
    else:
        next_seed = options.get("seed", 0) + 1
        (exercise,) = _generate_exercises(options | number_format | {"count": 1})
        run_practice_session(exercise.trace, next_seed)


def run_exam(path: str, **options: Any) -> None:
    save_options = pop_options(options, "answers", "formulas", "title")
    _generate_exercises(options).save(path, **save_options)
    report_output(path)


def build_trace(options: Options, for_worksheet: bool, **number_format: Any) -> BackpropTrace:
    if "x" not in options or "d" not in options:
        raise ValueError("a sample needs both --x and --d")
    x, d = (
        [parse_flag_numbers(name, " ".join(words)) for words in options.pop(name)] for name in "xd"
    )
    pass_count = min(len(x), options.get("batch_size", len(x))) * options.get("iterations", 1)
    net = build_network(options, pass_count, for_worksheet)
    for sample in x:
        if len(sample) != net.get_input_count():
            raise ValueError(
                f"--x must have {net.get_input_count()} input(s), separated by spaces; got {sample}"
            )
    return backprop(net, x, d, **number_format, **pop_options(options, *BACKPROP_OPTIONS))


def _generate_exercises(options: Options) -> ExerciseSet:
    settings = pop_options(options, *_EXERCISE_OPTIONS)
    if "questions" in options:
        settings["questions"] = dict(map(_parse_question, options.pop("questions")))
    net = build_network(options, for_worksheet=True, needs_weights=False)
    return generate_exercises(net, **settings, **pop_options(options, *BACKPROP_OPTIONS))


def _parse_question(text: str) -> tuple[str, int]:
    """Return the name and the points of "dE/dw3,1=2". The default is one point."""
    name, separator, points = text.rpartition("=")
    if separator and not points.strip().isdecimal():
        raise ValueError(f"in --questions, points must be an integer, as in E=2; got {text!r}")
    return (name, int(points)) if separator else (text, 1)
