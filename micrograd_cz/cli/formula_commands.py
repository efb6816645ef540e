"""The subcommands that take a formula: draw, steps and check."""

import sys
from typing import Any

from ..engine import Value
from ..formulas import build_graph, parse_assignments
from ..utils.formatting import encode_for_console
from .options import pop_options, reject_options
from .outputs import write_picture, write_steps
lazy from ..checking.gradients.check import gradcheck
lazy from ..stepping.graph.stepper import Stepper


def _build_graph(formula: str, assignments: list[str]) -> Value:
    numbers = parse_assignments(assignments)
    return build_graph(formula, {name: Value(number) for name, number in numbers.items()})


def run_draw(
    formula: str, values: list[str], path: str, forward: bool = False, **options: Any
) -> None:
    result = _build_graph(formula, values)
    if not forward:
        result.backward()
    write_picture(result, path, options)


def run_check(formula: str, values: list[str]) -> int:
    _build_graph(formula, values)  # an error in the formula is invalid input, not a failed check
    point = parse_assignments(values)
    report = gradcheck(lambda **variables: build_graph(formula, variables), point)
    print(report)
    return 0 if report else 1


def run_steps(formula: str, values: list[str], path: str | None = None, **options: Any) -> None:
    stepper_options = pop_options(options, "mode", "wrt", "include_forward_pass", "general", "lang")
    result = _build_graph(formula, values)
    if path is not None or options.keys() & {"worksheet", "format", "blank", "steps"}:
        write_steps(Stepper(result, **stepper_options), path, options)
        return
    stepper = Stepper(result, **stepper_options, **pop_options(options, "digits", "fractions"))
    reject_options(options, "applies to files; add -o")
    if sys.stdin.isatty() and sys.stdout.isatty():
        _run_interactive_stepper(stepper)
    else:
        stepper.run()
        print(*stepper, stepper, sep="\n\n")


def _run_interactive_stepper(stepper: Stepper) -> None:
    print(stepper, end="\n\n")
    while stepper.position < len(stepper):
        try:
            command = input(encode_for_console(stepper.style.translate("steps.prompt")))
        except EOFError:
            return
        match command.strip().lower()[:1]:
            case "q":
                return
            case "b":
                undone_step = stepper.back()
                print(stepper if undone_step else undone_step, end="\n\n")
            case "t":
                print(stepper, end="\n\n")
            case "r":
                print(stepper.run(), end="\n\n")
            case _:
                print(stepper.step(), end="\n\n")
    print(stepper)
