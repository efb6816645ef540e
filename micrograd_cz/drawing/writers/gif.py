"""An animated GIF."""

import io
from collections.abc import Sequence
from pathlib import Path

lazy from PIL import Image

from ...utils.extras import require_extra
from ...utils.files import write_atomic
from ..geometry import Size
from ..theme import Theme
from .deck import Deck
from .images import render_png

_DEFAULT_PIXEL_BOUNDS = Size(1280, 720)
_COLOR_COUNT = 128
_LAST_FRAME_DURATION_FACTOR = 3
_MIN_DURATION_MS, _MAX_DURATION_MS = 20, 655_350  # browsers slow down a shorter frame


def write_gif(deck: Deck, path: Path) -> None:
    """All frames share one palette, so that nothing flickers and only changes are stored."""
    require_extra("PIL", "a GIF")
    if deck.figure.theme.transparent:
        raise ValueError(
            "transparent=True does not apply to a GIF, which has no partial transparency for the "
            "edges of text; write PNG frames to a directory, or omit transparent"
        )
    pngs = render_png(deck.build_frames(_DEFAULT_PIXEL_BOUNDS))
    samples = [_decode_png(pngs[index]) for index in (0, len(pngs) // 2, -1)]
    palette = _compute_palette(samples, deck.figure.theme)
    images = (_decode_png(png).quantize(palette=palette, dither=Image.Dither.NONE) for png in pngs)
    durations = [
        min(max(round(1000 * deck.seconds * factor), _MIN_DURATION_MS), _MAX_DURATION_MS)
        for factor in [1] * (len(pngs) - 1) + [_LAST_FRAME_DURATION_FACTOR]
    ]
    buffer = io.BytesIO()
    next(images).save(
        buffer,
        "GIF",
        save_all=True,
        append_images=images,
        duration=durations if len(pngs) > 1 else durations[0],
        loop=0,
        optimize=False,
    )
    write_atomic(path, buffer.getvalue())


def _decode_png(png: bytes) -> Image.Image:
    return Image.open(io.BytesIO(png)).convert("RGB")


def _compute_palette(images: Sequence[Image.Image], theme: Theme) -> Image.Image:
    """Return the exact colors of `theme`, and colors that cover those of `images`."""
    width, height = images[0].size
    montage = Image.new("RGB", (width, len(images) * height))
    for index, image in enumerate(images):
        montage.paste(image, (0, index * height))
    palette = montage.quantize(_COLOR_COUNT, Image.Quantize.MAXCOVERAGE)
    exact_colors = bytes.fromhex("".join(color[1:] for color in theme.colors.values()))
    palette.putpalette(exact_colors + bytes(palette.getpalette() or ()))
    return palette
