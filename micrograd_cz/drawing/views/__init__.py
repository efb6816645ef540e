"""Views turn an object into scenes. `build_figure` selects the one to draw."""

from typing import get_args

from ...engine import Value
from ...network import Network
from ...nn import Layer, Neuron
from ...stepping.graph.stepper import Stepper
from ...stepping.network.trace import BackpropTrace
from ...utils.formatting import truncate_text
from ...utils.validation import validate_boolean, validate_choice
from ..figure import MIN_TEXT_PIXELS, SLIDE_SIZE, TARGET_TEXT_PIXELS, Figure
from ..geometry import DIRECTIONS, Size
from ..options import Detail, Options
from ..theme import get_theme
from . import graphs, networks  # each registers its types
from .dispatch import build_views
from .model import get_style

__all__ = ["Drawable", "build_figure", "get_style", "graphs", "networks"]

type Drawable = Value | Stepper | Network | Neuron | Layer | BackpropTrace

_MAX_TITLE_LENGTH = 300


def build_figure(
    drawable: Drawable,
    options: Options,
    *,
    is_stepped: bool = False,
    has_caption: bool = True,
    slide_size: Size = SLIDE_SIZE,
) -> Figure:
    """Return the most detailed figure of `drawable` that is legible in `slide_size` pixels.

    With `is_stepped` its frames are those of positions 0, 1, …; otherwise its one frame is None.
    """
    _validate_options(options)
    theme = get_theme(options.get("theme", "light"), options.get("transparent", False))
    title = options.get("title")
    if title is not None:
        title = truncate_text(str(title), _MAX_TITLE_LENGTH)
    figures: list[Figure] = []
    for view in build_views(drawable, options, is_stepped):
        if view.is_fallback and any(each.text_pixels >= MIN_TEXT_PIXELS for each in figures):
            break
        figure = Figure(
            view,
            theme,
            title=title,
            has_legend=options.get("legend", True),
            has_caption=has_caption,
            slide_size=slide_size,
        )
        if figure.text_pixels >= TARGET_TEXT_PIXELS:
            return figure
        figures.append(figure)
    best = max(figures, key=lambda figure: min(figure.text_pixels, MIN_TEXT_PIXELS))
    variants = [figure for figure in figures if figure.view.detail == best.view.detail]
    return max(variants, key=lambda figure: figure.text_pixels)


def _validate_options(options: Options) -> None:
    for name in options:
        if name not in Options.__optional_keys__:
            known_names = ", ".join(sorted(Options.__optional_keys__))
            raise TypeError(f"there is no option {name}; the options are {known_names}")
    validate_choice("direction", options.get("direction", "LR"), DIRECTIONS)
    if options.get("detail") is not None:
        validate_choice("detail", options["detail"], get_args(Detail.__value__))
    for name in ("transparent", "legend", "fractions", "blank", "givens_only", "bias"):
        validate_boolean(name, options.get(name, False))
    if options.get("compact") is not None:
        validate_boolean("compact", options["compact"])
