"""The result of a gradient check, as a table for a terminal or for Jupyter."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from ...symbolic.style import Style
from ..tables import MAX_ROWS, CheckReport, Status
from .verdict import Entry

# An unresolved entry, such as a weight of a saturated unit, does not prevent a pass if its error
# bound is negligible both absolutely and relative to the largest confirmed derivative.
NEGLIGIBLE_ABSOLUTE_ERROR, NEGLIGIBLE_RELATIVE_ERROR = 0.1, 0.01


@dataclass(frozen=True, repr=False)
class Report(CheckReport):
    """`entries` keep their order; the printed table has the worst first."""

    section = "checking"
    entries: list[Entry]
    culprits: list[str]  # the names of the operations whose derivatives are wrong
    notes: list[str]
    style: Style
    _argument_names: Sequence[str] = ()  # of each entry

    @property
    def status(self) -> Status:
        return "fail" if self.culprits else self._get_status(self.entries)

    @property
    def arguments(self) -> dict[str, Status]:
        """The status of each number or array in `at` that has a checked entry."""
        groups = groupby(zip(self._argument_names, self.entries), key=lambda pair: pair[0])
        return {name: self._get_status([entry for _, entry in pairs]) for name, pairs in groups}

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
        details = ", ".join(
            self._translate("count", n, self._translate(v)) for v, n in counts.items()
        )
        title = self._translate("title", self._translate(self.status))
        return f"{title} ({details})" if details else title

    def _format_header(self) -> dict[str, str]:
        return dict(zip(self._translate("header").split("|"), "<>><<"))

    def _format_rows(self) -> Iterable[tuple[list[str], bool]]:
        for entry in self._sort_by_severity()[:MAX_ROWS]:
            numbers = [self.style.format_number(x, 8) for x in (entry.claimed, entry.measured)]
            bound = f"± {self.style.format_number(entry.bar, 2)}"
            cells = [entry.name, *numbers, bound, self._translate(entry.verdict)]
            yield cells, entry.verdict == "wrong"

    def _format_remarks(self) -> Iterable[str]:
        if (hidden_count := len(self.entries) - MAX_ROWS) > 0:
            yield self._translate("more", hidden_count)
        if any(entry.verdict == "kink" for entry in self.entries):
            yield self._translate("at kink")
        if any(e.verdict == "wrong" and e.is_consistent_with(e.claimed) for e in self.entries):
            yield self._translate("no subgradient")
        if unresolved := [entry for entry in self.entries if entry.verdict == "unresolved"]:
            yield self._translate("too flat")
        if any(abs(entry.claimed - entry.measured) > entry.bar for entry in unresolved):
            yield self._translate("rescale")
        if not self and 1 < len(self.arguments) < len(self.entries):
            statuses = [f"{name}: {self._translate(x)}" for name, x in self.arguments.items()]
            yield self._translate("by argument", ", ".join(statuses))
        yield from self.notes
