"""The result of `grade_answers`, in the language of the trace."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from ..checking.tables import TableReport
from ..symbolic.style import Style
from ..utils.formatting import truncate_text

type AnswerStatus = Literal["correct", "follow_through", "incorrect"]

MAX_ANSWER_WIDTH = 24


@dataclass(frozen=True)
class GradedAnswer:
    """`mistakes` reproduce an incorrect answer equally well. The most common one comes first."""

    label: str
    answer: str
    expected: float
    status: AnswerStatus
    mistakes: list[str]
    feedback: str

    @property
    def mistake(self) -> str | None:
        return self.mistakes[0] if self.mistakes else None


@dataclass(frozen=True, repr=False)
class Grading(TableReport):
    """`entries` has each answer under the name that it was given, in the order of the trace."""

    entries: dict[str, GradedAnswer]
    _style: Style

    @property
    def score(self) -> float:
        """The share of the answers that are not incorrect."""
        return self._count_accepted() / len(self.entries)

    @property
    def first_error(self) -> str | None:
        """The name of the first incorrect answer."""
        return next((name for name, e in self.entries.items() if e.status == "incorrect"), None)

    def _count_accepted(self) -> int:
        return sum(entry.status != "incorrect" for entry in self.entries.values())

    def _format_title(self) -> str:
        return self._style.translate("exercises.score", self._count_accepted(), len(self.entries))

    def _format_header(self) -> dict[str, str]:
        return dict(zip(self._style.translate("exercises.header").split("|"), "<>><<", strict=True))

    def _format_rows(self) -> Iterable[tuple[list[str], bool]]:
        for entry in self.entries.values():
            cells = [
                entry.label,
                truncate_text(entry.answer, MAX_ANSWER_WIDTH),
                self._style.format_number(entry.expected),
                self._style.translate(f"exercises.{entry.status}"),
                " / ".join(entry.mistakes),
            ]
            yield cells, entry.status == "incorrect"

    def _format_remarks(self) -> Iterable[str]:
        if (name := self.first_error) is not None:
            entry = self.entries[name]
            yield f"{self._style.translate('exercises.first error', entry.label)} {entry.feedback}"


def format_feedback(
    status: AnswerStatus,
    mistakes: Sequence[str],
    expected: float,
    follow_through_value: float,
    equation: str,
    style: Style,
) -> str:
    """Return the status as a sentence. An incorrect answer also gets its cause and `equation`."""
    summary = style.translate(f"exercises.{status} feedback", style.format_number(expected))
    if status != "incorrect":
        return summary
    causes = [style.translate(f"mistakes.{name}") for name in mistakes]
    if len(causes) > 1:
        lines = [
            f"{summary} {style.translate('exercises.alternatives')}",
            *(f"- {c}" for c in causes),
        ]
    else:
        lines = [" ".join([summary, *causes])]
    lines.append(equation)
    if follow_through_value != expected and math.isfinite(follow_through_value):
        lines.append(
            style.translate("exercises.earlier answers", style.format_number(follow_through_value))
        )
    return "\n".join(lines)
