"""Navigation through a sequence of steps."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence, Sized
from dataclasses import replace
from typing import Any, overload

from ..documents import FORMATS_BY_SUFFIX, Document, Format, Section
from ..symbolic.expressions import Line
from ..symbolic.style import Style
from ..utils.formatting import Printable, Text
from ..utils.validation import validate_boolean, validate_choice
from .steps import Step
from .worksheet import (
    PdfWorksheet,
    Worksheet,
    build_sections,
    render_worksheet,
    select_step_numbers,
    validate_equation_count,
)

MAX_PRINTED_STEPS = 60
EXCERPT_STEP_COUNT = 8  # at each end of a longer sequence


class BoundaryMessage(Text):
    """What a step past either end returns. It is false, so `while s.step():` ends."""

    __slots__ = ()

    def __bool__(self) -> bool:
        return False


def select_excerpt[T](items: Sequence[T]) -> Sequence[T | None]:
    """Return `items`, or if there are too many to print, both ends with None between them."""
    if len(items) <= MAX_PRINTED_STEPS:
        return items
    return [*items[:EXCERPT_STEP_COUNT], None, *items[-EXCERPT_STEP_COUNT:]]


def format_omission(items: Sized, style: Style) -> str:
    return style.translate("steps.omitted", len(items) - 2 * EXCERPT_STEP_COUNT)


class Cursor[S: Step, Target](Printable, ABC):
    """An immutable sequence of steps, and a `position`: the number of steps taken."""

    def __init__(self, style: Style, digits: int | None, general: bool) -> None:
        self.style = style.override(digits=digits)
        self.has_explicit_digits = digits is not None
        self.shows_general = validate_boolean("general", general)
        self.position = 0

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def _get_step(self, index: int) -> S: ...

    @abstractmethod
    def _find_position(self, target: Target) -> int: ...

    @abstractmethod
    def get_step_number(self, key: Hashable) -> int | None:
        """Return the number of the step that produces the quantity `key`, or None for a given."""

    @abstractmethod
    def get_title(self, style: Style) -> str: ...

    @abstractmethod
    def get_introduction(self, style: Style) -> Line:
        """Return the caption of position 0."""

    @abstractmethod
    def get_given_lines(self, style: Style) -> list[Line]:
        """Return the numbers from which a student can compute every step."""

    def validate_worksheet(self) -> None:
        """Raise if the equations cannot be printed in full."""

    def get_settings(self, style: Style) -> list[Line]:
        return []

    def get_summary(self, style: Style, blank: bool = False) -> list[Section]:
        """Return what follows the last step."""
        return []

    @overload
    def __getitem__(self, index: int) -> S: ...
    @overload
    def __getitem__(self, index: slice) -> StepRange[S]: ...
    def __getitem__(self, index: int | slice) -> S | StepRange[S]:
        if isinstance(index, slice):
            return StepRange(self, range(len(self))[index])
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"index {index} is out of range for {len(self)} steps, counted from 0")
        return self._get_step(operator.index(index) % len(self))

    def __iter__(self) -> Iterator[S]:
        """Yield every step from the first, without changing `position`."""
        return map(self._get_step, range(len(self)))

    def step(self) -> S | BoundaryMessage:
        """Take the next step, and return it."""
        if self.position == len(self):
            return BoundaryMessage(self.style.translate("steps.at end"))
        self.position += 1
        return self[self.position - 1]

    def back(self) -> S | BoundaryMessage:
        """Undo the latest step, and return it."""
        if self.position == 0:
            return BoundaryMessage(self.style.translate("steps.at start"))
        self.position -= 1
        return self[self.position]

    def run(self, until: Target | None = None) -> StepRange[S]:
        """Advance to the end, or until `until` is complete, and return the steps taken."""
        start = self.position
        self.position = max(start, len(self) if until is None else self._find_position(until))
        return self[start : self.position]

    def format_progress(self) -> str:
        return self.style.translate("steps.progress", self.position, len(self))

    def reset(self) -> None:
        """Set `position` to 0."""
        self.position = 0

    def worksheet(
        self,
        format: Format = "text",
        blank: bool = False,
        *,
        standalone: bool = True,
        digits: int | None = None,
        fractions: bool | None = None,
        general: bool | None = None,
        steps: range | None = None,
    ) -> Worksheet | PdfWorksheet:
        """Return the givens and every equation, as "text", "markdown", "latex", "html" or "pdf".

        `blank` omits every computed number, and leaves room to calculate on a standalone page.
        `standalone=False` makes LaTeX and HTML a fragment. `general` prints each general formula
        before its first use. `steps` selects equations by their printed step numbers, in place of
        the whole sheet.

        >>> from micrograd_cz import Stepper, Value
        >>> stepper = Stepper(Value(3, label="x") ** 2, include_forward_pass=True)
        >>> print(stepper.worksheet(blank=True).splitlines()[7])
          y = x² = ________
        """
        validate_choice("format", format, dict.fromkeys(FORMATS_BY_SUFFIX.values()))
        validate_boolean("blank", blank)
        validate_boolean("standalone", standalone)
        general = self.shows_general if general is None else validate_boolean("general", general)
        style = replace(self.style.override(digits=digits, fractions=fractions), max_terms=None)
        self.validate_worksheet()
        numbers = select_step_numbers(steps, len(self))
        validate_equation_count(len(numbers), format)
        selected = (self[number - 1] for number in numbers)
        sections = build_sections(selected, style, blank, general, blank and standalone)
        if steps is not None:
            return render_worksheet(Document("", sections), format, style, standalone)
        settings = Section("", self.get_settings(style))
        givens = Section(style.translate("steps.givens"), self.get_given_lines(style))
        sections = [settings, givens, *sections, *self.get_summary(style, blank)]
        document = Document(self.get_title(style), sections)
        return render_worksheet(document, format, style, standalone)


class StepRange[S: Step](Printable, Sequence[S]):
    """A slice of a cursor, such as the steps that `run()` took. Each is built when it is read."""

    def __init__(self, cursor: Cursor[S, Any], indices: range) -> None:
        self._cursor, self._indices = cursor, indices

    def __len__(self) -> int:
        return len(self._indices)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return StepRange(self._cursor, self._indices[index])
        return self._cursor[self._indices[index]]

    def _render_steps(self, render: Callable[[S], str]) -> list[str]:
        omission = format_omission(self, self._cursor.style)
        parts = [render(step) if step else omission for step in select_excerpt(self)]
        return parts or [self._cursor.format_progress()]

    def to_text(self) -> str:
        return "\n".join(self._render_steps(Step.to_text))

    def _repr_markdown_(self) -> str:
        return "\n\n".join(self._render_steps(Step._repr_latex_))
