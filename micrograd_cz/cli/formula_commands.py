"""The subcommands that take a formula: draw, steps and check."""

import sys
from collections.abc import Mapping
from typing import Any

from ..engine import Value
from ..formulas import build_graph, parse_assignments
from .options import pop_options, reject_options
from .outputs import write_picture, write_steps
lazy from ..checking.gradients.check import gradcheck
lazy from ..stepping.graph.stepper import Stepper
lazy from .debugger import Debugger


def _build_graph(formula: str, numbers: Mapping[str, float]) -> Value:
    return build_graph(formula, {name: Value(number) for name, number in numbers.items()})


def run_draw(
    formula: str, values: list[str], path: str, forward: bool = False, **options: Any
) -> None:
    result = _build_graph(formula, parse_assignments(values))
    if not forward:
        result.backward()
    write_picture(result, path, options)


def run_check(formula: str, values: list[str], lang: str = "en") -> int:
    point = parse_assignments(values)
    _build_graph(formula, point)  # an error in the formula is invalid input, not a failed check
    report = gradcheck(lambda **variables: build_graph(formula, variables), point, lang=lang)
    print(report)
    return 0 if report else 1


def run_steps(formula: str, values: list[str], path: str | None = None, **options: Any) -> None:
    stepper_options = pop_options(options, "mode", "wrt", "include_forward_pass", "general", "lang")

    def build_stepper(numbers: Mapping[str, float]) -> Stepper:
        return Stepper(_build_graph(formula, numbers), **stepper_options)

    numbers = parse_assignments(values)
    if path is not None or options.keys() & {"worksheet", "format", "blank", "steps"}:
        write_steps(build_stepper(numbers), path, options)
        return
    stepper_options |= pop_options(options, "digits", "fractions")
    reject_options(options, "applies to files; add -o")
    if sys.stdin.isatty() and sys.stdout.isatty():
        Debugger(build_stepper, numbers).cmdloop()
    else:
        stepper = build_stepper(numbers)
        stepper.run()
        print(*stepper, stepper, sep="\n\n")
