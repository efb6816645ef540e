"""The input of every image writer: one finished picture."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

from ...symbolic.text import to_text
from ...utils.formatting import truncate_text
from ..elements import Element, Group, TextBox
from ..figure import Figure
from ..geometry import Size
from ..text import to_plain_text
from ..theme import Theme
from .dot import write_dot

_MAX_DESCRIPTION_LENGTH = 2_000


@dataclass(frozen=True)
class Frame:
    elements: Sequence[Group]
    size: Size  # in points
    theme: Theme
    pixel_bounds: Size | None = None  # of a PNG; None leaves the choice to the writer
    alternative_title: str = ""
    write_dot: Callable[[], str] = str

    @classmethod
    def from_figure(
        cls, figure: Figure, position: int | None, default_pixel_bounds: Size | None = None
    ) -> Self:
        return cls(
            figure.get_elements(position),
            figure.size,
            figure.theme,
            figure.pixel_bounds or default_pixel_bounds,
            figure.subject.alternative_title,
            partial(_export_figure, figure, position),
        )

    def describe(self) -> tuple[str, str]:
        """Return a title, and the caption or else all other text, for a screen reader."""
        texts = [(group.label, text) for group in self.elements if (text := _read_text(group))]
        others = "; ".join(text for label, text in texts if label != "title")
        description = dict(texts).get("caption") or truncate_text(others, _MAX_DESCRIPTION_LENGTH)
        return dict(texts).get("title", self.alternative_title), description


def _read_text(element: Element) -> str:
    if isinstance(element, Group):
        return ", ".join(filter(None, map(_read_text, element.elements)))
    lines = element.lines if isinstance(element, TextBox) else ()
    return "".join(filter(str.isprintable, ", ".join(map(to_plain_text, lines))))


def _export_figure(figure: Figure, position: int | None) -> str:
    scene, subject = figure.view.get_graph(position), figure.subject
    return write_dot(scene, figure.theme, subject.direction, to_text(figure.title, subject.style))
