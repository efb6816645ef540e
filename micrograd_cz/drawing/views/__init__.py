"""Views turn an object into pictures. `select_figure` chooses the one that reads best."""

from collections.abc import Iterable, Sequence
from typing import cast

from ...engine import Value
from ...network import Network
from ...nn import Layer, Neuron
from ...stepping.explanations.gradient import GradientExplanation
from ...stepping.explanations.perturbation import Perturbation
from ...stepping.graph.stepper import Stepper
from ...stepping.network.trace import BackpropTrace
from ..figure import MIN_TEXT_PIXELS, Figure, Subject, View
from ..geometry import Size
from ..options import DrawOptions, validate_options
from .explanations import create_explanation_views
from .graphs import create_graph_views
lazy from ...training.recording import TrainingRun
lazy from .networks import create_network_views
lazy from .runs import Runs, create_run_views

type Drawable = (
    Value
    | Sequence[Value]
    | Stepper
    | Network
    | Neuron
    | Layer
    | BackpropTrace
    | GradientExplanation
    | Perturbation
    | Runs
)


def create_views(
    drawable: Drawable, options: DrawOptions, is_stepped: bool
) -> tuple[Subject, Iterable[View]]:
    """Return the views that `options` allow, from the most detailed to the coarsest.

    With `is_stepped` their frames are those of positions 0, 1, …; otherwise the one frame is None.
    """
    validate_options(options)
    match drawable:
        case Network() | Neuron() | Layer() | BackpropTrace():
            return create_network_views(drawable, options, is_stepped)
        case GradientExplanation() | Perturbation():
            return create_explanation_views(drawable, options)
        case Value() | Stepper() | [Value(), *_]:
            pass  # the next case would import NumPy
        case TrainingRun() | [TrainingRun(), *_] | dict():
            return create_run_views(cast(Runs, drawable), options)
    return create_graph_views(drawable, options, is_stepped)


def select_figure(
    subject: Subject, views: Iterable[View], options: DrawOptions, picture_area: Size | None = None
) -> Figure:
    """Return the figure of the first of `views` that is legible on a slide."""
    figures: list[Figure] = []
    for view in views:
        if view.is_fallback and any(each.text_pixels >= MIN_TEXT_PIXELS for each in figures):
            break
        figure = Figure(subject, view, options, picture_area)
        if figure.text_pixels >= view.required_pixels:
            return figure
        figures.append(figure)
    best = max(figures, key=lambda figure: min(figure.text_pixels, MIN_TEXT_PIXELS))
    variants = [figure for figure in figures if figure.view.detail == best.view.detail]
    return max(variants, key=lambda figure: figure.text_pixels)


def build_figure(drawable: Drawable, options: DrawOptions, *, is_stepped: bool = False) -> Figure:
    return select_figure(*create_views(drawable, options, is_stepped), options)
