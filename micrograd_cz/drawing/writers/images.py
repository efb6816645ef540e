"""Image writers, registered by format. Each returns the file content of every frame."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from ...utils.files import PathLike, validate_output_path
from ...utils.validation import validate_choice
from ..figure import SLIDE_SIZE
from ..geometry import Size
from ..theme import CSS_FONT_FAMILY, FONT_FAMILY
from .frame import Frame
from .render import run_graphviz

type ImageFormat = Literal["png", "svg", "pdf", "dot"]
type ImageWriter = Callable[[Sequence[Frame]], list[bytes]]

_POINTS_PER_INCH = 72
_MAX_PNG_SIDE = 32_000  # cairo silently shrinks an image past 32,767 pixels
_MAX_PNG_PIXELS = 50_000_000
_MIN_PNG_SCALE, _READABLE_PNG_SCALE, _MAX_PNG_SCALE = 0.5, 0.8, 4  # pixels per point
_MAX_PDF_SIZE = Size(14_000, 14_000)  # PDF readers stop at 14,400 points, pdflatex at 16,384
_NOTEBOOK_SCALE = 0.65  # CSS pixels per point; the text is sized for a slide
_PREVIEW_PIXEL_RATIO, _MAX_PREVIEW_SIDE = 2, 4000


def _scale_source(frame: Frame, scale: float, canvas_size: Size | None = None) -> str:
    """Return the DOT of `frame` at `scale`, centered on `canvas_size` if that is given."""
    attributes = f'margin=0 dpi="{_POINTS_PER_INCH * scale:.4f}"'
    if canvas_size is not None:
        x_padding, y_padding = (
            max(canvas_side / scale - side, 0) / 2 / _POINTS_PER_INCH
            for canvas_side, side in zip(canvas_size, frame.size)
        )
        attributes += f' pad="{x_padding:.4f},{y_padding:.4f}"'
    statements, _, _ = frame.source.rpartition("}")
    return f"{statements}\ngraph [{attributes}]\n}}"


def _choose_png_scale(frame: Frame) -> float:
    """Return the scale that fills a slide, or a larger one if the text would be unreadable."""
    if frame.pixel_bounds is not None:
        return frame.size.compute_scale(frame.pixel_bounds)
    width, height = frame.size
    max_scale = min(_MAX_PNG_SIDE / max(width, height), math.sqrt(_MAX_PNG_PIXELS / width / height))
    if max_scale < _MIN_PNG_SCALE:
        raise ValueError(
            f"a picture of {width:,.0f} × {height:,.0f} points is too large for a PNG with "
            "readable text; save it as .svg or .pdf, or pass a coarser detail= or a depth="
        )
    scale = max(frame.size.compute_scale(SLIDE_SIZE), _READABLE_PNG_SCALE)
    return min(scale, _MAX_PNG_SCALE, max_scale)


def render_png(frames: Sequence[Frame]) -> list[bytes]:
    sources = []
    for frame in frames:
        scale = _choose_png_scale(frame)
        # A background that ends inside the last pixel would leave that pixel translucent.
        canvas_size = Size(*(round(scale * side) + 0.25 for side in frame.size))
        sources.append(_scale_source(frame, scale, canvas_size))
    return run_graphviz(sources, "png")


def render_svg(frames: Sequence[Frame]) -> list[bytes]:
    # Graphviz takes one font name, but the machine that displays the SVG may lack that font.
    font, font_list = (f'font-family="{name}"'.encode() for name in (FONT_FAMILY, CSS_FONT_FAMILY))
    svgs = run_graphviz([frame.source for frame in frames], "svg")
    return [svg.replace(font, font_list) for svg in svgs]


def render_pdf(frames: Sequence[Frame], page_size: Size | None = None) -> list[bytes]:
    """Each page has the size of its frame, or else `page_size` in points."""
    sources = [
        _scale_source(frame, frame.size.compute_scale(page_size), page_size)
        if page_size
        else _scale_source(frame, min(1, frame.size.compute_scale(_MAX_PDF_SIZE)))
        for frame in frames
    ]
    return [_strip_creation_date(pdf) for pdf in run_graphviz(sources, "pdf")]


def _strip_creation_date(pdf: bytes) -> bytes:
    """Make the output reproducible. Padding with spaces keeps the byte offsets valid."""
    return re.sub(rb"/CreationDate \([^)]*\)", lambda match: b" " * len(match[0]), pdf)


def encode_dot(frames: Sequence[Frame]) -> list[bytes]:
    return [frame.source.encode() for frame in frames]


IMAGE_WRITERS: dict[ImageFormat, ImageWriter] = {
    "png": render_png,
    "svg": render_svg,
    "pdf": render_pdf,
    "dot": encode_dot,
}


def validate_image_path(path: PathLike) -> ImageFormat:
    """Return the image format that the suffix of the writable `path` names."""
    validate_output_path(path)
    formats = {f".{format}": format for format in IMAGE_WRITERS}
    return formats[validate_choice(f"the suffix of {path}", Path(path).suffix.lower(), formats)]


def compute_notebook_size(frame: Frame) -> tuple[int, int]:
    """Return the size of `frame` in a notebook cell, in CSS pixels."""
    return round(_NOTEBOOK_SCALE * frame.size.width), round(_NOTEBOOK_SCALE * frame.size.height)


def render_preview(frame: Frame) -> bytes:
    """Return a PNG of `frame` for a notebook cell."""
    sides = (_PREVIEW_PIXEL_RATIO * side for side in compute_notebook_size(frame))
    pixel_bounds = Size(*(min(side, _MAX_PREVIEW_SIDE) for side in sides))
    return render_png([replace(frame, pixel_bounds=pixel_bounds)])[0]
