"""The result of `check_engine`: feedback with the smallest failing code."""

import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from numbers import Real
from pathlib import Path

from ...symbolic.style import Style
from ...utils.formatting import truncate_text
from ..tables import Status, TableReport, format_mistake_name
from .attribution import Finding

MAX_EXAMPLES = 3  # of one mistake
# The line that assigns the gradient is not where these are fixed.
INDIRECT_MISTAKES = "missing_input", "missing_seed", "wrong_order", "repeated_node"
MAX_TEXT_LENGTH = 200  # of a message or a line from the code under test


@dataclass(frozen=True, repr=False)
class EngineReport(TableReport):
    """True only on a pass. `operations` are the methods that were found and tested."""

    class_name: str
    operations: list[str]
    findings: list[Finding]
    notes: list[str]
    style: Style

    @property
    def status(self) -> Status:
        return "fail" if self.findings else "pass" if self.operations else "inconclusive"

    @property
    def mistakes(self) -> list[str]:
        return list(dict.fromkeys(finding.mistake for finding in self.findings))

    @property
    def failing_operations(self) -> list[str]:
        """The operations at fault, without those that are only built on them."""
        return [finding.method for finding in self.findings if finding.method in self.operations]

    def __bool__(self) -> bool:
        return self.status == "pass"

    def _format_cause(self, mistake: str) -> str:
        methods = ", ".join(f.method for f in self.findings if f.mistake == mistake)
        return self.style.translate(
            "engine.cause", format_mistake_name(mistake, self.style), methods
        )

    def format_causes(self) -> str:
        return "; ".join(map(self._format_cause, self.mistakes))

    def _format_title(self) -> str:
        title = self.style.translate(
            "engine.title", self.style.translate(f"checking.{self.status}")
        )
        return f"{title} ({self.format_causes()})" if self.findings else title

    def _format_remarks(self) -> Iterable[str]:
        for mistake in self.mistakes:
            yield f"{self._format_cause(mistake)}: {self.style.translate(f'mistakes.{mistake}')}"
            findings = [f for f in self.findings if f.mistake == mistake][:MAX_EXAMPLES]
            examples = ("\n".join(self._format_example(finding)) for finding in findings)
            yield textwrap.indent("\n\n".join(examples), "    ")
        yield from self.notes
        key = "engine.tested" if self.operations else "engine.no operations"
        yield self.style.translate(key, ", ".join(self.operations))

    def _format_example(self, finding: Finding) -> Iterator[str]:
        """Yield code to paste. Its comments have the numbers, and the line to look at."""
        failure, translate = finding.failure, self.style.translate
        actual, location = failure.actual, failure.location
        yield from failure.program.format_code(self.class_name, failure.is_in_backward_pass)
        if isinstance(actual, Exception):
            message = f"{type(actual).__name__}: {actual}".rstrip(": ")
            yield f"# {truncate_text(message, MAX_TEXT_LENGTH)}"
        else:
            expected, got = f"{failure.expected:z.6g}", truncate_text(repr(actual), MAX_TEXT_LENGTH)
            if isinstance(actual, Real):
                got = f"{float(actual):z.6g}"
            if "." not in failure.expression:
                expected = f"{self.class_name}({expected})"
            yield f"print({failure.expression})  # {translate('engine.numbers', expected, got)}"
        if not (location and location.line) or finding.mistake in INDIRECT_MISTAKES:
            return
        if location.name == finding.method or isinstance(actual, Exception):
            file, line = Path(location.filename).name, truncate_text(location.line, MAX_TEXT_LENGTH)
            yield f"# {translate('engine.line', file, location.lineno, line)}"
