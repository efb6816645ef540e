"""Image writers, registered by format. Each returns the file content of every frame.

The frames of one call have one size and one theme.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from html import escape
from itertools import batched
from pathlib import Path
from typing import Literal

from ...symbolic.compiler import compile_template
from ...utils.files import PathLike, validate_output_path
from ...utils.progress import Progress
from ...utils.validation import validate_choice
from ..elements import Element
from ..figure import SLIDE_SIZE
from ..geometry import Size
from ..text import TEMPLATE
from .encoding import encode_element
from .frame import Frame

type ImageFormat = Literal["png", "svg", "pdf", "dot"]
type ImageWriter = Callable[[Sequence[Frame]], list[bytes]]

_BATCH_SIZE = 30  # frames in one document
_MAX_PNG_SIDE = 32_000
_MAX_PNG_PIXELS = 50_000_000
_MIN_PNG_SCALE, _READABLE_PNG_SCALE, _MAX_PNG_SCALE = 0.5, 0.8, 4  # pixels per point
_MAX_PDF_SIZE = Size(14_000, 14_000)  # PDF readers stop at 14,400 points, pdflatex at 16,384
_NOTEBOOK_SCALE = 0.8  # CSS pixels per point; the text is sized for a slide
_PREVIEW_PIXEL_RATIO, _MAX_PREVIEW_SIDE = 1.5, 4000


def _encode_document(
    frames: Sequence[Frame],
    page_size: Size,
    *,
    has_groups: bool = False,
    title: str = "",
    bookmarks: Sequence[str] = (),
) -> dict[str, object]:
    """Return the data of picture.typ, with each frame scaled to fit its page, and centered."""
    size, theme = frames[0].size, frames[0].theme
    scale = size.compute_scale(page_size)
    indices: dict[Element, int] = {}  # most elements recur in many frames
    pages = [
        [indices.setdefault(each, len(indices)) for each in frame.elements] for frame in frames
    ]
    return {
        "elements": [list(encode_element(element, has_groups)) for element in indices],
        "pages": pages,
        "bookmarks": bookmarks,
        "title": title,
        "size": size,
        "page": page_size,
        "scale": scale,
        "offset": [(page_side - scale * side) / 2 for page_side, side in zip(page_size, size)],
        "colors": theme.colors,
        "italic": theme.italic_colors,
        "background": None if theme.transparent else "background",
    }


def _render_pages(
    frames: Sequence[Frame],
    format: Literal["png", "svg"],
    scale: float = 1,
    has_groups: bool = False,
) -> list[bytes]:
    contents: list[bytes] = []
    with Progress(len(frames), "drawing", None if len(frames) > _BATCH_SIZE else False) as progress:
        for batch in batched(frames, _BATCH_SIZE, strict=False):
            data = _encode_document(batch, batch[0].size, has_groups=has_groups)
            contents += compile_template(TEMPLATE, data, format, pixels_per_point=scale)
            progress.advance(len(batch))
    return contents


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
    return _render_pages(frames, "png", _choose_png_scale(frames[0]))


def render_svg(frames: Sequence[Frame], *, has_groups: bool = True) -> list[bytes]:
    """Text becomes outlines, which need no font. A <title> and a <desc> have it in words."""
    contents = []
    for frame, svg in zip(frames, _render_pages(frames, "svg", has_groups=has_groups)):
        tags = "><title>{}</title><desc>{}</desc>".format(*map(escape, frame.describe()))
        contents.append(svg.replace(b">", tags.encode(), 1))
    return contents


def render_pdf(frames: Sequence[Frame]) -> list[bytes]:
    return [render_pdf_document([frame]) for frame in frames]


def render_pdf_document(
    frames: Sequence[Frame],
    page_size: Size | None = None,
    title: str = "",
    bookmarks: Sequence[str] = (),
) -> bytes:
    """Return a PDF with a page for each frame, of `page_size` points or else of its own size."""
    scale = min(frames[0].size.compute_scale(_MAX_PDF_SIZE), 1)
    page_size = page_size or Size(*(scale * side for side in frames[0].size))
    data = _encode_document(frames, page_size, title=title, bookmarks=bookmarks)
    return compile_template(TEMPLATE, data, "pdf")[0]


def encode_dot(frames: Sequence[Frame]) -> list[bytes]:
    return [frame.write_dot().encode() for frame in frames]


IMAGE_WRITERS: dict[ImageFormat, ImageWriter] = {
    "png": render_png,
    "svg": partial(render_svg, has_groups=False),  # only the player needs the labels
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
