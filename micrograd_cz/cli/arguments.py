"""The subcommands and their flags. A flag has the name and the meaning of a Python option."""

import argparse
import importlib
import re
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

_EXAMPLES = """examples:
  micrograd-cz draw "tanh(w*x + b)" w=0.5 x=2 b=-0.5 -o neuron.png
  micrograd-cz steps "n = a*b + a; L = n^2" a=2 b=-3
  micrograd-cz check "x*ln(x)" x=0.3
  micrograd-cz network 2-2-1 --x 1 2 --d 1 --learning-rate 1/2 -o deck.pptx
  micrograd-cz practice 2-2-1
  micrograd-cz exam 2-2-1 -o exam.pdf
  micrograd-cz grade exam.json answers.csv -o points.csv -o feedback.pdf
  micrograd-cz train circles 2-4-1 -o circles.html
  micrograd-cz check-engine submissions/
"""
_COMMANDS = {  # the module that defines run_<command>, and the summary
    "draw": ("formula_commands", "draw the graph of a formula, with its gradients"),
    "steps": ("formula_commands", "step through the derivative of a formula, edge by edge"),
    "check": ("formula_commands", "compare the gradient of a formula with finite differences"),
    "network": ("network_commands", "backpropagate through a network, equation by equation"),
    "practice": ("exam_commands", "enter each number of a backpropagation, and get feedback"),
    "exam": ("exam_commands", "write variants of an exercise in small numbers, or their key"),
    "grade": ("exam_commands", "mark a class's table of answers, with feedback"),
    "train": ("train_command", "train a network on a toy dataset, and draw how it learns"),
    "check-engine": ("check_engine_command", "check students' Value classes; this RUNS each file"),
}
_ATTACHED_OUTPUT = re.compile(r"-o.*(\.[A-Za-z]+|/)")  # -oa.png, which no formula resembles


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(message)


def parse_arguments(arguments: Sequence[str]) -> tuple[Callable[..., int | None], dict[str, Any]]:
    """Return the subcommand's function, and the options that were given."""
    namespace, extra_words = _build_parser().parse_known_args(_escape_minus_signs(arguments))
    options = vars(namespace)
    if extra_words:
        if "values" not in options or any(word.startswith("-") for word in extra_words):
            raise ValueError(f"unrecognized arguments: {' '.join(extra_words)}")
        options["values"] += extra_words
    command = options.pop("command")
    module = importlib.import_module(f".{_COMMANDS[command][0]}", __package__)
    return getattr(module, f"run_{command.replace('-', '_')}"), options


def _escape_minus_signs(arguments: Sequence[str]) -> list[str]:
    """Give a formula such as -x^2 a Unicode minus, or argparse would take it for a flag."""

    def is_flag(index: int, word: str) -> bool:
        is_output = word.startswith("-o") and (index > 1 or _ATTACHED_OUTPUT.fullmatch(word))
        return bool(is_output) or word in ("-o", "-h") or word.startswith("--")

    return [
        word
        if is_flag(index, word) or previous in ("-o", "--title")
        else re.sub(r"^-(?![\d.])", "−", word)
        for index, (previous, word) in enumerate(zip(["", *arguments], arguments))
    ]


def _normalize_choice(text: str) -> str:
    return text.strip().lower().replace("-", "_")


def _build_parser() -> _Parser:
    parser = _Parser(
        prog="micrograd-cz",
        description="Draw backpropagation, step through it, check it, and set exercises on it.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    subparsers = parser.add_subparsers(dest="command", required=True)
    # An option that is not given is absent, so that the library's own default applies.
    settings: dict[str, Any] = {"argument_default": argparse.SUPPRESS, "allow_abbrev": False}
    draw, steps, check, network, practice, exam, grade, train, check_engine = (
        subparsers.add_parser(name, help=summary, description=summary, **settings)
        for name, (_, summary) in _COMMANDS.items()
    )
    for command in (draw, steps, check):
        command.add_argument("formula", help='such as "n = a*b + a; L = n^2"')
        command.add_argument("values", nargs="*", default=[], metavar="name=number")
    draw.add_argument("-o", dest="path", required=True, help="a .png, .svg, .pdf or .dot file")
    draw.add_argument("--forward", action="store_true", help="omit the backward pass")
    _add_stepper_options(steps)
    for command in (network, practice, exam):
        _add_network_options(command)
        _add_backprop_options(command)
    for command in (network, practice):
        _add_sample_options(command)
    _add_exam_options(exam)
    _add_grade_options(grade)
    _add_train_options(train)
    _add_check_engine_options(check_engine)
    for command in (steps, network):
        _add_output_options(command)
    for command in (steps, network, train):
        _add_frame_options(command)
    for command in subparsers.choices.values():
        command.add_argument("--lang", type=_normalize_choice, help="en or cs")
    for command in (draw, steps, network, practice, exam, train):
        command.add_argument("--digits", type=int, help="significant digits")
    for command in (steps, network, exam, grade, train):
        command.add_argument("--overwrite", action="store_true", help="replace an edited file")
    for command in (draw, steps, network, practice):
        command.add_argument("--fractions", action="store_true", help="write -1/16 where exact")
    for command in (draw, steps, network):
        _add_detail_options(command, is_network=command is network)
    for command in (draw, steps, network, train):
        _add_appearance_options(command)
    return parser


def _add_stepper_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the pass").add_argument
    add("--mode", type=_normalize_choice, help="reverse (default) or forward")
    add("--wrt", metavar="NAME", help="the variable of forward mode")
    add("--include-forward-pass", action="store_true", help="start by computing the values")


def _add_network_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sizes",
        nargs="?",
        help="of the layers, such as 2-2-1; for an exercise also a formula or a .json",
    )
    add = parser.add_argument_group("the network").add_argument
    add("--edges", help='in place of sizes, each weight as j,i=w: "3,1=1/2 3,2=-1 3,0=0"')
    add(
        "--activation",
        type=_normalize_choice,
        help="sigmoid (default), tanh, relu, ...; by layer: relu,tanh; by neuron: 3=relu,4=tanh",
    )
    add("--output", type=_normalize_choice, help="sigmoid (default), identity, softmax, ...")
    add("--steepness", help="lambda of the sigmoids")
    add("--seed", type=int, help="of random numbers (default: 0)")


def _add_sample_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("weights and samples").add_argument
    add("--weights", help="bias first, with ; between neurons and | between layers")
    add("--init", type=_normalize_choice, help="uniform (default), small, glorot, he or auto")
    add("--x", nargs="+", action="append", help="a sample's inputs; repeat for more samples")
    add("--d", nargs="+", action="append", help="its targets, or its class index from 0")


def _add_backprop_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("backpropagation").add_argument
    add("--loss", type=_normalize_choice, help="squared_error, binary_cross_entropy, ...")
    add("--reduction", type=_normalize_choice, help="over the samples: sum or mean")
    add("--form", type=_normalize_choice, help="neuron (default) or matrix")
    add("--notation", type=_normalize_choice, help="course (default), bishop, aima or nielsen")
    add("--no-bias", dest="bias", action="store_false", help="omit biases, which must be 0")
    add("--learning-rate", help="adds the new weights")
    add("--iterations", type=int, help="the number of updates")
    add("--batch-size", type=int, help="samples per update, taken in order")
    add("--momentum", help="mu in v = mu v + gradient")
    add("--weight-decay", help="adds this times w to each gradient")


def _add_exam_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        dest="paths",
        action="append",
        required=True,
        help="sheets (.pdf .tex .html .md), Moodle .xml, the stored .json, or a .csv table",
    )
    add = parser.add_argument_group("the exam").add_argument
    add("--count", type=int, help="of variants (default: 6)")
    add("--max-denominator", type=int, help="of every number (default: 64)")
    add("--sample-count", type=int, help="in each variant (default: 1)")
    add("--questions", nargs="+", metavar="NAME", help="with any points: forward E=2 dE/dw3,1=3")
    add("--title", help="of each sheet")
    add("--formulas", action="store_true", help="print each question's formula")
    add("--general", action="store_true", help="show the general formulas in the key")
    add("--answers", action="store_true", help="write the key, with the worked solutions")
    add("--no-solutions", dest="solutions", action="store_false", help="a key of answers only")


def _add_grade_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("exam_path", metavar="EXAM", help="the .json file that exam wrote")
    add("answers_path", metavar="ANSWERS", help="a .csv with a row for each student")
    add("-o", dest="paths", action="append", help="points as .csv; feedback as .pdf or .html")
    add("--title", help="of the feedback")


def _add_check_engine_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="Python files or directories; no sandbox is used")
    add("-o", dest="path", help="a .csv, or a directory for a report on each file")
    add("--class", dest="class_name", help="default: Value, or the only class with backward()")
    add("--timeout", type=float, help="seconds for each file (default: 10)")
    add("--seed", type=int, help="of the random graphs (default: 0)")


def _add_train_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dataset", type=_normalize_choice, help="xor, circles, moons or spirals")
    parser.add_argument("sizes", help="of the layers, inputs first, such as 2-4-1")
    parser.add_argument("-o", dest="path", help="a player (.html), a deck, a .gif or a picture")
    add = parser.add_argument_group("training").add_argument
    add("--activation", nargs="+", type=_normalize_choice, help="tanh, or several to compare")
    add("--learning-rate", nargs="+", help="one, or several to compare")
    add("--epochs", type=int, help="default: 300")
    add("--batch-size", type=int, help="samples per update")
    add("--optimizer", type=_normalize_choice, help="sgd (default) or adam")
    add("--momentum", help="mu in v = mu v + gradient")
    add("--weight-decay", help="adds this times w to each gradient")
    add("--loss", type=_normalize_choice, help="squared_error, binary_cross_entropy, ...")
    add("--reduction", type=_normalize_choice, help="over the samples: sum or mean")
    add("--init", type=_normalize_choice, help="uniform, small, glorot, he or auto")
    add("--seed", type=int, help="of the data and the weights (default: 0)")
    add("--sample-count", type=int, help="of the dataset")
    add("--noise", help="of the dataset")
    add("--frame-count", type=int, help="default: 60")


def _add_output_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("output").add_argument
    add(
        "-o",
        dest="path",
        help="a picture (.png .svg .pdf .dot), a worksheet (.tex .md .txt), a player (.html), "
        "a .pptx, a .gif, or a directory of frames",
    )
    add("--worksheet", action="store_true", help="write a .html or a .pdf as a worksheet")
    add("--practice", action="store_true", help="start the player with each result hidden")
    add("--fragment", dest="standalone", action="store_false", help="a worksheet with no preamble")
    add("--general", action="store_true", help="show each general formula before its instance")


def _add_frame_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("steps and frames").add_argument
    add("--deck", action="store_true", help="write a .pdf or a .tex as slides, one for each step")
    add(
        "--format",
        type=_normalize_choice,
        help="of frames: png, svg, pdf; of a worksheet: text, markdown, latex, html, pdf",
    )
    add("--step", type=int, help="the step that a picture shows")
    add("--steps", metavar="FIRST-LAST", help="write only these steps, counted from 1")
    add("--seconds", help="the duration of a frame in playback")


def _add_detail_options(parser: argparse.ArgumentParser, is_network: bool) -> None:
    add = parser.add_argument_group("what a picture shows").add_argument
    add("--blank", action="store_true", help="an exercise: omit the computed numbers")
    add("--detail", type=_normalize_choice, help="full, circuit, labeled, summary or schematic")
    add("--direction", type=str.upper, help="LR, RL, TB or BT")
    if is_network:
        add("--givens-only", action="store_true", help="draw only inputs, weights and targets")
        add("--compact", action="store_true", help="draw weights as color and width")
    else:
        add("--depth", type=int, help="the number of levels drawn, counted from the result")


def _add_appearance_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("appearance").add_argument
    add("--theme", type=_normalize_choice, help="light, dark or print")
    add("--transparent", action="store_true", help="no background")
    add("--title", help='of a picture; "" for none')
    add("--no-legend", dest="legend", action="store_false", help="of a picture")
    add("--size", type=int, nargs=2, metavar=("WIDTH", "HEIGHT"), help="of a PNG, in pixels")
