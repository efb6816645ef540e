"""Plots of a model over its samples."""

import math
from collections.abc import Callable
from typing import Protocol

lazy import numpy as np

from ..data import Array, ArrayLike, Dataset, require_probabilities, select_columns, validate_inputs
from ..drawing.theme import ThemeName
from ..network import Network
from .canvas import Axes, Canvas
lazy from ..stats.logistic import LogisticFit


class Predictor(Protocol):
    def predict(self, X: Array, /) -> ArrayLike: ...


type Model = Predictor | Callable[[Array], ArrayLike]


def _predict(model: Model, X: Array) -> Array:
    if not callable(predict := getattr(model, "predict", model)):
        raise TypeError(f"model must be a network, a fit or a function of X; got {model!r:.60}")
    return np.asarray(predict(X), float).reshape(len(X), -1)


def validate_plot_samples(
    model: Model | None, X: ArrayLike, D: ArrayLike, feature_count: int
) -> Dataset:
    """Return the samples, with pandas columns in the order of the model's names."""
    feature_names = getattr(model, "feature_names", None)
    inputs = validate_inputs(select_columns(X, feature_names, "X"), None)
    if inputs.shape[1] != feature_count:
        raise ValueError(f"this plot shows {feature_count} feature(s), but X has {inputs.shape[1]}")
    output_count = 1 if model is None else _predict(model, inputs[:1]).shape[1]
    if feature_count == 1 and output_count != 1:
        raise ValueError(f"model must have one output for a curve; got {output_count}")
    return Dataset.from_data(
        X,
        D,
        feature_count,
        output_count,
        classes=output_count > 1,
        feature_names=feature_names,
        target_names=getattr(model, "target_names", None),
    )


def _has_sigmoid_output(model: Model) -> bool:
    if isinstance(model, Network):
        return model.get_output_activation() == "sigmoid"
    return isinstance(model, LogisticFit)


def make_grid(values: Array, point_count: int, margin: float = 0.1) -> Array:
    low, high = float(values.min()), float(values.max())
    padding = margin * (high - low) or 1.0
    return np.linspace(low - padding, high + padding, point_count)


def decision_boundary(
    model: Model,
    X: ArrayLike,
    D: ArrayLike,
    *,
    probabilities: bool = False,
    label: str | None = None,
    ax: Axes | None = None,
    lang: str = "en",
    theme: ThemeName = "light",
) -> Axes:
    """Plot the decision regions of a classifier of two features, and the samples.

    A single output has its threshold halfway between the two targets: ½ for 0 and 1. With
    `probabilities`, each class is shaded by its probability. A later call with the same `ax` and
    samples adds only its boundary.

    >>> from micrograd_cz import MLP
    >>> net = MLP.from_weights([[[0, 1, -1]]], output="sigmoid")
    >>> decision_boundary(net, [[1, 0], [0, 1]], [1, 0]).figure.savefig("boundary.png")
    """
    canvas, data = Canvas(ax, lang, theme), validate_plot_samples(model, X, D, 2)
    is_binary = data.output_count == 1
    labels = data.D[:, 0] if is_binary else data.get_targets().argmax(axis=1)
    classes: Array = np.unique(labels).astype(float) if is_binary else np.arange(data.output_count)
    if is_binary and len(classes) != 2:
        raise ValueError(f"D must have 2 classes for a model with one output; got {len(classes)}")
    if is_binary and _has_sigmoid_output(model):  # other labels would shift the threshold
        require_probabilities(labels, "for a model with a sigmoid output, D")
    xs, ys = np.meshgrid(make_grid(data.X[:, 0], 300), make_grid(data.X[:, 1], 300))
    outputs = _predict(model, np.column_stack([xs.ravel(), ys.ravel()]))
    if probabilities:
        require_probabilities(outputs, "with probabilities=True, the model's outputs")
    if is_binary:  # the two scores are equal at the threshold
        outputs = np.column_stack([(1 if probabilities else classes.sum()) - outputs, outputs])
    class_names = [f"{canvas.translate('class')} {canvas.style.format_number(c)}" for c in classes]
    if data.target_names and not is_binary:
        class_names = list(data.target_names)
    ax, line_color = canvas.open_axes(), canvas.colors["foreground"]
    for i, class_name in enumerate(class_names):
        (x1, x2), size = data.X[labels == classes[i]].T, 110 if len(data) < 500 else 30
        scores = outputs[:, i].reshape(xs.shape)
        margin = scores - np.delete(outputs, i, axis=1).max(axis=1).reshape(xs.shape)
        color = canvas.get_series_color(i)
        if not canvas.add_samples(x1, x2, i, class_name, size) and canvas.first_series:
            line_color = canvas.get_series_color(0)
        elif probabilities:
            _shade_probabilities(canvas, xs, ys, scores, color)
        elif margin.max() > 0:
            ax.contourf(xs, ys, margin, [0, math.inf], colors=color, alpha=0.16)
        if margin.min() < 0 < margin.max():
            ax.contour(xs, ys, margin, [0], colors=line_color, linewidths=2)
    if label or canvas.first_series:  # a contour has no entry of its own in a legend
        canvas.add_curve([], [], 0, label or canvas.translate("boundary"), color=line_color)
    if probabilities:
        label = f"P = {canvas.style.format_number(0.9)}"
        canvas.add_curve([], [], 0, label, color=canvas.colors["muted"], ls="--", lw=1.5)
    x_label, y_label = data.feature_names or ("x₁", "x₂")
    return canvas.label_axes(x_label, y_label, legend_outside=True)


def _shade_probabilities(canvas: Canvas, xs: Array, ys: Array, scores: Array, color: str) -> None:
    """Shade a class in steps of 0.1 from the probability ½, with a dashed line at 0.9."""
    ax, colors = canvas.open_axes(), [(color, alpha) for alpha in np.linspace(0.06, 0.42, 5)]
    ax.contourf(xs, ys, scores, np.linspace(0.5, 1, 6), colors=colors)
    if scores.min() < 0.9 < scores.max():
        ax.contour(xs, ys, scores, [0.9], colors=canvas.colors["muted"], linestyles="--")


def fitted_curve(
    model: Model,
    X: ArrayLike,
    D: ArrayLike,
    *,
    label: str | None = None,
    ax: Axes | None = None,
    lang: str = "en",
    theme: ThemeName = "light",
) -> Axes:
    """Plot a model of one feature and one output as a curve, and the samples.

    >>> fitted_curve(lambda X: 2 * X + 1, [1, 2, 3], [3.2, 4.9, 7.1]).figure.savefig("curve.png")
    """
    canvas, data = Canvas(ax, lang, theme), validate_plot_samples(model, X, D, 1)
    grid = make_grid(data.X, 400, margin=0.05)
    curve = _predict(model, grid[:, None])
    has_new_samples = canvas.add_samples(data.X, data.D, 0, canvas.translate("targets d"), 90)
    canvas.add_curve(grid, curve, int(has_new_samples), label or canvas.translate("model y"))
    return canvas.label_axes((data.feature_names or ["x"])[0], (data.target_names or ["d, y"])[0])
