"""The colors of classes and of heat maps."""

from typing import NamedTuple

lazy import numpy as np

from ....data import Array
from ...elements import Raster
from ...geometry import Rect
from ...text import Marker, Span, Spans, make_legend_entry

_ROLES = "value", "gradient", "positive", "negative", "accent", "foreground"
# A translucent tint of each role's hue, which suits both a light and a dark background.
_TINTS = "2F86D6", "F07D1E", "1FA97C", "D460A8", "E0B400", "808A99"
_PRINT_ROLES = "muted_edge", "foreground", "foreground", "muted_edge", "header", "header"
_MAX_ALPHA, _MAX_PRINT_ALPHA = 150, 120


class Palette(NamedTuple):
    """Class 0 has the color of negative numbers, and class 1 that of positive ones."""

    is_grayscale: bool

    def get_color(self, class_index: int) -> str:
        return (_PRINT_ROLES if self.is_grayscale else _ROLES)[class_index % len(_ROLES)]

    def is_round(self, class_index: int) -> bool:
        return (class_index + class_index // len(_ROLES)) % 2 == 0

    def compute_class_pixels(self, classes: Array, strengths: Array, class_count: int) -> Array:
        """Return RGBA for each class index and its strength from 0 to 1."""
        if self.is_grayscale:
            levels = (1 + strengths * (2 * classes / (class_count - 1) - 1)) / 2
            rgb, alpha = np.zeros((len(classes), 3)), _MAX_PRINT_ALPHA * levels
        else:
            tints = np.array([[*bytes.fromhex(tint)] for tint in _TINTS])
            rgb, alpha = tints[classes % len(tints)], _MAX_ALPHA * strengths
        return np.column_stack([rgb, alpha]).round().astype(np.uint8)

    def compute_signed_pixels(self, levels: Array) -> Array:
        """Return RGBA for numbers from −1 to 1."""
        levels = levels.clip(-1, 1)
        return self.compute_class_pixels((levels > 0).astype(int), abs(levels), 2)

    def format_signed_color(self, level: float) -> str:
        return "#" + self.compute_signed_pixels(np.array([level])).tobytes().hex()


def make_heat_map(box: Rect, pixels: Array) -> Raster:
    side = round(len(pixels) ** 0.5)
    return Raster(box, side, side, pixels.tobytes())


def make_key(marker: Marker, text: str, color: str) -> Spans:
    """Return a legend's entry with only its marker in `color`, which may be too light for text."""
    return make_legend_entry(marker, "", color)[0], Span(text)
