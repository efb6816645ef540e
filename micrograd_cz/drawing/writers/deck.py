"""The input of every deck writer: one figure, and the text of each of its steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...symbolic.expressions import Line
from ...symbolic.style import Style
from ...symbolic.text import to_text
from ...utils.files import validate_replaceable, write_signed_files
from ..figure import Figure, Slide
from ..geometry import Size
from .frame import Frame
from .images import render_pdf_document

_PAGE_SIZE = Size(960, 540)  # in points


@dataclass(frozen=True)
class Deck:
    figure: Figure
    slides: Sequence[Slide]
    title_line: Line  # also where the figure omits its title
    subtitle_line: Line
    style: Style
    seconds: float  # the duration of a slide during playback
    follows_system_theme: bool
    starts_in_practice_mode: bool
    overwrite: bool

    @property
    def title(self) -> str:
        return to_text(self.title_line, self.style)

    def build_frames(self, default_pixel_bounds: Size | None = None) -> list[Frame]:
        positions = (slide.position for slide in self.slides)
        return [Frame.from_figure(self.figure, each, default_pixel_bounds) for each in positions]

    def describe_slide(self, slide: Slide) -> str:
        """Return the heading and the equations of `slide` as plain text."""
        return "\n".join([slide.heading, *(to_text(line, self.style) for line in slide.lines)])


def write_pdf(deck: Deck, path: Path) -> None:
    """Write a 16:9 page for each slide."""
    validate_replaceable(path, deck.overwrite)
    headings = [slide.heading for slide in deck.slides]
    content = render_pdf_document(deck.build_frames(), _PAGE_SIZE, deck.title, headings)
    write_signed_files({path: content}, deck.overwrite)
