"""The result of `check_engine`: feedback with the smallest failing code."""

import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from numbers import Real
from pathlib import Path

from ...symbolic.style import Style
from ...utils.formatting import truncate_text
from ..tables import CheckReport, Status, format_mistake_name
from .attribution import Fault

MAX_EXAMPLES = 3  # of one mistake
# The line that assigns the gradient is not where these are fixed.
INDIRECT_MISTAKES = "missing_input", "missing_seed", "wrong_order", "repeated_node"
MAX_TEXT_LENGTH = 200  # of a message or a line from the code under test


@dataclass(frozen=True, repr=False)
class EngineReport(CheckReport):
    """`operations` are the methods that were found and tested."""

    section = "engine"
    class_name: str
    operations: list[str]
    faults: list[Fault]
    notes: list[str]
    style: Style

    @property
    def status(self) -> Status:
        return "fail" if self.faults else "pass" if self.operations else "inconclusive"

    @property
    def mistakes(self) -> list[str]:
        return list(dict.fromkeys(fault.mistake for fault in self.faults))

    @property
    def failing_operations(self) -> list[str]:
        """The operations at fault, without those that are only built on them."""
        return [fault.method for fault in self.faults if fault.method in self.operations]

    def _format_cause(self, mistake: str) -> str:
        methods = ", ".join(f.method for f in self.faults if f.mistake == mistake)
        return self._translate("cause", format_mistake_name(mistake, self.style), methods)

    def format_causes(self) -> str:
        return "; ".join(map(self._format_cause, self.mistakes))

    def _format_title(self) -> str:
        title = self._translate("title", self.style.translate(f"checking.{self.status}"))
        return f"{title} ({self.format_causes()})" if self.faults else title

    def _format_remarks(self) -> Iterable[str]:
        for mistake in self.mistakes:
            yield f"{self._format_cause(mistake)}: {self.style.translate(f'mistakes.{mistake}')}"
            faults = [f for f in self.faults if f.mistake == mistake][:MAX_EXAMPLES]
            examples = ("\n".join(self._format_example(fault)) for fault in faults)
            yield textwrap.indent("\n\n".join(examples), "    ")
        yield from self.notes
        yield self._translate(
            "tested" if self.operations else "no operations", ", ".join(self.operations)
        )

    def _format_example(self, fault: Fault) -> Iterator[str]:
        """Yield code to paste. Its comments have the numbers, and the line to look at."""
        failure, translate = fault.failure, self._translate
        actual, location = failure.actual, failure.location
        yield from failure.snippet.format_code(self.class_name, failure.is_in_backward_pass)
        if isinstance(actual, Exception):
            message = f"{type(actual).__name__}: {actual}".rstrip(": ")
            yield f"# {truncate_text(message, MAX_TEXT_LENGTH)}"
        else:
            expected, got = f"{failure.expected:z.6g}", truncate_text(repr(actual), MAX_TEXT_LENGTH)
            if isinstance(actual, Real):
                got = f"{float(actual):z.6g}"
            if "." not in failure.expression:
                expected = f"{self.class_name}({expected})"
            yield f"print({failure.expression})  # {translate('numbers', expected, got)}"
        if failure.is_closure_misplaced:
            yield f"# {translate('misplaced closure')}"
        elif fault.mistake == "wrong_derivative" and not failure.snippet.steps:
            yield f"# {translate('initial gradient')}"
        elif fault.mistake == "wrong_derivative" and actual == 0 and not location:
            yield f"# {translate('never assigned', failure.expression)}"
        if not (location and location.line) or fault.mistake in INDIRECT_MISTAKES:
            return
        if location.name == fault.method or isinstance(actual, Exception):
            file, line = Path(location.filename).name, truncate_text(location.line, MAX_TEXT_LENGTH)
            yield f"# {translate('line', file, location.lineno, line)}"
