"""The input of every image writer: one finished picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from ...utils.validation import validate_integer
from ..figure import Figure
from ..geometry import Size
from .dot import write_dot

_MIN_SIDE_PIXELS, _MAX_SIDE_PIXELS = 100, 8000


@dataclass(frozen=True)
class Frame:
    source: str  # DOT, with every position fixed
    size: Size  # in points
    pixel_bounds: Size | None = None  # of a PNG; None leaves the choice to the writer

    @classmethod
    def from_figure(cls, figure: Figure, position: int | None, pixel_bounds: Size | None) -> Self:
        return cls(write_dot(figure, position), figure.size, pixel_bounds)


def validate_pixel_bounds(size: Sequence[int] | None) -> Size | None:
    """Return the option `size` as a Size."""
    if size is None:
        return None
    if not isinstance(size, tuple | list) or len(size) != 2:
        raise TypeError(f"size must be a pair (width, height) in pixels; got {size!r:.60}")
    width, height = (
        validate_integer(f"the {name} in size", side, _MIN_SIDE_PIXELS, _MAX_SIDE_PIXELS)
        for name, side in zip(Size._fields, size)
    )
    return Size(width, height)
