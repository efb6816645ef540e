"""The prompt of `micrograd-cz steps`."""

import cmd
from collections.abc import Callable, Mapping

from ..formulas import parse_assignments, parse_constant
from ..stepping.explanations.gradient import explain_gradient
from ..stepping.explanations.perturbation import DEFAULT_DELTA, perturb_input
from ..stepping.explanations.tree import format_graph
from ..stepping.graph.stepper import Stepper
from ..utils.formatting import Text

_ALIASES = {command[0]: command for command in ("step", "back", "table", "run", "quit", "help")}
_ALIASES |= {"": "step", "exit": "quit", "eof": "quit"}  # `cmd` reads the end of input as "EOF"


class Debugger(cmd.Cmd):
    """`build_stepper` takes a number for each variable of the formula."""

    prompt = "(steps) "

    def __init__(
        self, build_stepper: Callable[[Mapping[str, float]], Stepper], numbers: Mapping[str, float]
    ) -> None:
        super().__init__()
        self._build_stepper, self._numbers = build_stepper, numbers
        self._stepper = build_stepper(numbers)
        self._style = self._stepper.style
        self._options = {key: getattr(self._style, key) for key in ("lang", "digits", "fractions")}

    def _print_result(self, result: object) -> None:
        print(Text(result), end="\n\n")

    def preloop(self) -> None:
        self._print_result(self._stepper)
        self._print_result(self._style.translate("debugger.introduction"))

    def precmd(self, line: str) -> str:
        command, _, argument = line.strip().partition(" ")
        return f"{_ALIASES.get(command.lower(), command.lower())} {argument}"

    def onecmd(self, line: str) -> bool:
        command, argument, _ = self.parseline(line)
        if command in ("why", "until", "set", "perturb") and not argument:
            self._print_result(self._style.translate("debugger.missing argument", command))
        elif command in ("step", "back", "run", "reset", "table", "graph") and argument:
            self.default(line)
        else:
            try:
                return super().onecmd(line)
            except (ValueError, ArithmeticError) as error:
                self._print_result(error)
        return False

    def default(self, line: str) -> None:
        self._print_result(self._style.translate("debugger.unknown command", line.strip()))

    def do_help(self, _: str) -> None:
        self._print_result(self._style.translate("debugger.help").strip())

    def do_step(self, _: str) -> None:
        self._print_result(self._stepper.step() or self._style.translate("debugger.at end"))

    def do_back(self, _: str) -> None:
        self._stepper.back()
        self._print_result(self._stepper)

    def do_run(self, _: str) -> None:
        self._print_result(self._stepper.run())

    def do_until(self, name: str) -> None:
        self._print_result(self._stepper.run(until=name))

    def do_reset(self, _: str) -> None:
        self._stepper.reset()
        self._print_result(self._stepper)

    def do_table(self, _: str) -> None:
        self._print_result(self._stepper)

    def do_graph(self, _: str) -> None:
        self._print_result(format_graph(self._stepper))

    def do_why(self, name: str) -> None:
        self._print_result(explain_gradient(self._stepper.root, name, **self._options))

    def do_perturb(self, argument: str) -> None:
        name, _, text = argument.partition(" ")
        delta = parse_constant(text) if text else DEFAULT_DELTA
        self._print_result(perturb_input(self._stepper.root, name, delta, **self._options))

    def do_set(self, assignments: str) -> None:
        changes = parse_assignments([assignments])
        if unknown_names := changes.keys() - self._numbers.keys():
            names = ", ".join(sorted(unknown_names)), ", ".join(self._numbers)
            raise ValueError(self._style.translate("debugger.unknown variable", *names))
        numbers = {**self._numbers, **changes}
        stepper = self._build_stepper(numbers)
        stepper.position = self._stepper.position
        self._stepper, self._numbers = stepper, numbers
        self._print_result(stepper)

    def do_quit(self, _: str) -> bool:
        return True
