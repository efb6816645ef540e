"""The grading of one solution."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from ..checking.tables import TableReport
from ..stepping.keys import QuantityKey
from ..symbolic.expressions import Line
from ..symbolic.style import Style
from ..symbolic.text import TERMINAL_WIDTH, to_text
from ..utils.formatting import truncate_text
from .calculation import Calculation
from .exactness import format_answer

type AnswerStatus = Literal["correct", "follow_through", "incorrect", "blank"]

MAX_ANSWER_WIDTH = 24


@dataclass
class GradedAnswer:
    """`mistakes` reproduce an incorrect answer equally well. The most common one comes first."""

    key: QuantityKey
    answer: str
    expected: float
    max_points: int
    status: AnswerStatus
    mistakes: list[str]
    replayed_value: float  # what the student's earlier answers give
    _calculation: Calculation = field(repr=False)
    _style: Style = field(repr=False)
    _is_rounded: bool = field(repr=False)

    @property
    def label(self) -> str:
        return self._calculation.format_label(self.key, self._style)

    @property
    def mistake(self) -> str | None:
        return self.mistakes[0] if self.mistakes else None

    @property
    def is_accepted(self) -> bool:
        return self.status in ("correct", "follow_through")

    @property
    def points(self) -> int:
        return self.max_points if self.is_accepted else 0

    def _format_number(self, x: float) -> str:
        return format_answer(x, self._style, self._is_rounded)

    @property
    def feedback(self) -> str:
        """The status as a sentence. An incorrect answer also gets its cause and its equation."""
        expected = self._format_number(self.expected)
        status = self._style.translate(f"exercises.{self.status} feedback", expected)
        if self.is_accepted:
            return status
        causes, *others = self.explain_error()
        lines = [f"{status} {to_text(causes)}".strip()]
        return "\n".join([*lines, *(to_text(x, self._style, TERMINAL_WIDTH) for x in others)])

    def explain_error(self) -> list[Line]:
        """Return the causes, the right equation, and any result of the earlier answers."""
        style = self._style
        causes = [self._calculation.describe_mistake(name, style) for name in self.mistakes]
        if len(causes) > 1:
            causes = [style.translate("exercises.alternatives"), *(f"- {x}" for x in causes)]
        lines: list[Line] = [[cause] for cause in causes or [""]]
        lines.append([self._calculation.get_solution(self.key, style)])
        if self.replayed_value != self.expected and math.isfinite(self.replayed_value):
            result = self._format_number(self.replayed_value)
            lines.append([style.translate("exercises.earlier answers", result)])
        return lines

    def format_cells(self) -> list[str]:
        """Return the label, the answer, the expected number, the status and the mistakes."""
        titles = (self._calculation.get_mistake_title(x, self._style) for x in self.mistakes)
        return [
            self.label,
            truncate_text(self.answer, MAX_ANSWER_WIDTH),
            self._format_number(self.expected),
            self._style.translate(f"exercises.{self.status}"),
            " / ".join(self.mistakes if self._style.lang == "en" else titles),
        ]


@dataclass(frozen=True, repr=False)
class Grading(TableReport):
    """`entries` has each answer under its name, in the order of the calculation.

    Answers that fit the key of `fitting_variant`, or that need no calculation, earn no
    follow-through.
    """

    entries: dict[str, GradedAnswer]
    fitting_variant: int | None
    _is_withheld: bool
    style: Style

    @property
    def points(self) -> int:
        return sum(entry.points for entry in self.entries.values())

    @property
    def total_points(self) -> int:
        return sum(entry.max_points for entry in self.entries.values())

    @property
    def score(self) -> float:
        """The fraction of the points that the answers earn."""
        return self.points / self.total_points

    @property
    def first_error(self) -> str | None:
        """The name of the first incorrect answer."""
        return next((name for name, e in self.entries.items() if e.status == "incorrect"), None)

    @property
    def note(self) -> str:
        """The reason why the answers earn no follow-through, or ""."""
        if self.fitting_variant:
            return self.style.translate("exercises.fitting variant", self.fitting_variant)
        return self.style.translate("exercises.uncalculated") if self._is_withheld else ""

    def _format_title(self) -> str:
        return self.style.translate("exercises.score", self.points, self.total_points)

    def _format_header(self) -> dict[str, str]:
        return dict(zip(self.style.translate("exercises.header").split("|"), "<>><<", strict=True))

    def _format_rows(self) -> Iterable[tuple[list[str], bool]]:
        return ((e.format_cells(), not e.is_accepted) for e in self.entries.values())

    def _format_remarks(self) -> Iterable[str]:
        if self.note:
            yield self.note
        if (name := self.first_error) is not None:
            entry = self.entries[name]
            yield f"{self.style.translate('exercises.first error', entry.label)} {entry.feedback}"
