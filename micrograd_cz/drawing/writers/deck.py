"""The input of every deck writer: one figure, and the text of each of its steps."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...symbolic.expressions import Line
from ...symbolic.style import Style
from ...symbolic.text import to_text
from ..figure import Figure
from ..geometry import Size
from .frame import Frame


@dataclass(frozen=True)
class Slide:
    position: int  # the number of steps taken
    heading: str
    lines: Sequence[Line]
    phase: str | None = None
    result_keys: Sequence[str] = ()  # the quantities that the step computes


@dataclass(frozen=True)
class Deck:
    figure: Figure
    slides: Sequence[Slide]
    title: str
    subtitle: str
    style: Style
    seconds: float  # the duration of a slide during playback
    pixel_bounds: Size | None
    follows_system_theme: bool
    starts_in_practice_mode: bool

    def build_frames(self, default_pixel_bounds: Size | None = None) -> list[Frame]:
        pixel_bounds = self.pixel_bounds or default_pixel_bounds
        return [Frame.from_figure(self.figure, each.position, pixel_bounds) for each in self.slides]

    def describe_slide(self, slide: Slide) -> str:
        """Return the heading and the equations of `slide` as plain text."""
        return "\n".join([slide.heading, *(to_text(line, self.style) for line in slide.lines)])
