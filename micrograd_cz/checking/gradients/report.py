"""The result of a gradient check, as a table for a terminal or for Jupyter."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from ...utils.formatting import format_number
from ..tables import MAX_ROWS, TableReport
from .verdict import Entry

type Status = Literal["pass", "fail", "inconclusive"]

# An unresolved entry, such as a weight of a saturated unit, does not prevent a pass if its error
# bound is negligible both absolutely and relative to the largest confirmed derivative.
NEGLIGIBLE_ABSOLUTE_ERROR, NEGLIGIBLE_RELATIVE_ERROR = 0.1, 0.01


@dataclass(frozen=True, repr=False)
class Report(TableReport):
    """True only on a pass. `entries` keep their order; the printed table has the worst first."""

    entries: list[Entry]
    culprits: list[str]  # the names of the operations whose derivatives are wrong
    notes: list[str]
    _entries_by_argument: Mapping[str, Sequence[Entry]] = field(default_factory=dict)

    @property
    def status(self) -> Status:
        return "fail" if self.culprits else self._get_status(self.entries)

    @property
    def arguments(self) -> dict[str, Status]:
        """The status of each argument of `f` that has a checked entry."""
        groups = self._entries_by_argument
        return {name: self._get_status(entries) for name, entries in groups.items()}

    def __bool__(self) -> bool:
        return self.status == "pass"

    def _get_status(self, entries: Sequence[Entry]) -> Status:
        if any(entry.verdict == "wrong" for entry in entries):
            return "fail"
        return "pass" if entries and all(map(self._is_acceptable, entries)) else "inconclusive"

    def _is_acceptable(self, entry: Entry) -> bool:
        return entry.verdict != "unresolved" or (
            entry.is_consistent_with(entry.claimed) and entry.bar <= self._negligible_error
        )

    @cached_property
    def _negligible_error(self) -> float:
        sizes = [abs(e.measured) + e.bar for e in self.entries if e.verdict in ("ok", "kink")]
        return min(NEGLIGIBLE_ABSOLUTE_ERROR, NEGLIGIBLE_RELATIVE_ERROR * max(sizes, default=0))

    def _sort_by_severity(self) -> list[Entry]:
        # Only rounding error distinguishes the correct entries, so they keep their order.
        return sorted(
            self.entries, key=lambda e: e.severity if e.verdict != "ok" else (0, 0), reverse=True
        )

    def _format_title(self) -> str:
        counts = Counter(entry.verdict for entry in self._sort_by_severity())
        details = ", ".join(f"{count} {verdict}" for verdict, count in counts.items())
        return f"gradient check: {self.status}" + (f" ({details})" if details else "")

    def _format_header(self) -> dict[str, str]:
        return {"name": "<", "claimed": ">", "measured": ">", "± bar": "<", "verdict": "<"}

    def _format_rows(self) -> Iterable[tuple[list[str], bool]]:
        for entry in self._sort_by_severity()[:MAX_ROWS]:
            numbers = format_number(entry.claimed, 8), format_number(entry.measured, 8)
            cells = [entry.name, *numbers, f"± {format_number(entry.bar, 2)}", entry.verdict]
            yield cells, entry.verdict == "wrong"

    def _format_remarks(self) -> Iterable[str]:
        if (hidden_count := len(self.entries) - MAX_ROWS) > 0:
            yield f"… and {hidden_count} more, none worse; see .entries."
        verdicts = {entry.verdict for entry in self.entries}
        if "kink" in verdicts:
            yield "At a kink, any subgradient is accepted."
        if any(e.verdict == "wrong" and e.is_consistent_with(e.claimed) for e in self.entries):
            yield (
                "At this kink, each entry lies between its one-sided derivatives, "
                "but together they are not a subgradient."
            )
        if "unresolved" in verdicts:
            yield "Unresolved: f is too flat, noisy or discontinuous there for finite differences."
        if any(
            entry.verdict == "unresolved" and abs(entry.claimed - entry.measured) > entry.bar
            for entry in self.entries
        ):
            yield "Much larger steps contradict an unresolved entry; rescale f and check it again."
        if not self and 1 < len(self.arguments) < len(self.entries):
            statuses = [f"{name}: {status}" for name, status in self.arguments.items()]
            yield f"By argument: {', '.join(statuses)}."
        yield from self.notes
