"""Plots of a model over its samples, and of descent over the error surface."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Protocol

lazy import numpy as np

from ..data import (
    Array,
    ArrayLike,
    Dataset,
    require_probabilities,
    select_columns,
    to_real_array,
    validate_inputs,
)
from ..drawing.theme import ThemeName
from ..network import BIAS, Network
from ..utils.validation import validate_integer
from .canvas import MARKERS, Axes, Canvas
lazy from ..stats.logistic import LogisticFit
lazy from ..stats.widrow_hoff import AdalineFit, adaline, max_learning_rate
lazy from ..training.history import History, WeightSnapshot


class Predictor(Protocol):
    def predict(self, X: Array, /) -> ArrayLike: ...


type Model = Predictor | Callable[[Array], ArrayLike]


def _predict(model: Model, X: Array) -> Array:
    if not callable(predict := getattr(model, "predict", model)):
        raise TypeError(f"model must be a network, a fit or a function of X; got {model!r:.60}")
    return np.asarray(predict(X), float).reshape(len(X), -1)


def _validate_samples(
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


def _make_grid(values: Array, point_count: int, margin: float = 0.1) -> Array:
    low, high = float(values.min()), float(values.max())
    padding = margin * (high - low) or 1.0
    return np.linspace(low - padding, high + padding, point_count)


def decision_boundary(
    model: Model,
    X: ArrayLike,
    D: ArrayLike,
    *,
    ax: Axes | None = None,
    lang: str = "en",
    theme: ThemeName = "light",
) -> Axes:
    """Plot the decision regions of a classifier of two features, and the samples.

    A single output has its threshold halfway between the two targets: ½ for 0 and 1.

    >>> from micrograd_cz import MLP
    >>> net = MLP.from_weights([[[0, 1, -1]]], output="sigmoid")
    >>> decision_boundary(net, [[1, 0], [0, 1]], [1, 0]).figure.savefig("boundary.png")
    """
    canvas, data = Canvas(ax, lang, theme), _validate_samples(model, X, D, 2)
    is_binary = data.output_count == 1
    labels = data.D[:, 0] if is_binary else data.get_targets().argmax(axis=1)
    classes: Array = np.unique(labels).astype(float) if is_binary else np.arange(data.output_count)
    if is_binary and len(classes) != 2:
        raise ValueError(f"D must have 2 classes for a model with one output; got {len(classes)}")
    if is_binary and _has_sigmoid_output(model):  # other labels would shift the threshold
        require_probabilities(labels, "for a model with a sigmoid output, D")
    xs, ys = np.meshgrid(_make_grid(data.X[:, 0], 300), _make_grid(data.X[:, 1], 300))
    outputs = _predict(model, np.column_stack([xs.ravel(), ys.ravel()]))
    if is_binary:
        outputs = np.column_stack([np.full(len(outputs), classes.mean()), outputs])
    class_names = [f"{canvas.translate('class')} {canvas.style.format_number(c)}" for c in classes]
    if data.target_names and not is_binary:
        class_names = list(data.target_names)
    ax = canvas.open_axes()
    for i, label in enumerate(classes.tolist()):
        color = canvas.get_series_color(i)
        margin = (outputs[:, i] - np.delete(outputs, i, axis=1).max(axis=1)).reshape(xs.shape)
        if margin.max() > 0:
            ax.contourf(xs, ys, margin, [0, math.inf], colors=color, alpha=0.16)
        if margin.min() < 0 < margin.max():
            ax.contour(xs, ys, margin, [0], colors=canvas.colors["foreground"], linewidths=2)
        ax.scatter(
            data.X[labels == label, 0],
            data.X[labels == label, 1],
            110 if len(data) < 500 else 30,
            color=color,
            marker=MARKERS[i % len(MARKERS)],
            edgecolor=canvas.colors["background"],
            zorder=3,
            label=class_names[i],
        )
    x_label, y_label = data.feature_names or ("x₁", "x₂")
    return canvas.label_axes(x_label, y_label, legend_outside=True)


def fitted_curve(
    model: Model,
    X: ArrayLike,
    D: ArrayLike,
    *,
    ax: Axes | None = None,
    lang: str = "en",
    theme: ThemeName = "light",
) -> Axes:
    """Plot a model of one feature and one output as a curve, and the samples.

    >>> fitted_curve(lambda X: 2 * X + 1, [1, 2, 3], [3.2, 4.9, 7.1]).figure.savefig("curve.png")
    """
    canvas, data = Canvas(ax, lang, theme), _validate_samples(model, X, D, 1)
    grid = _make_grid(data.X, 400, margin=0.05)
    curve, colors = _predict(model, grid[:, None]), canvas.colors
    ax = canvas.open_axes()
    label = canvas.translate("targets d")
    ax.scatter(data.X, data.D, 90, color=colors["value"], ec=colors["background"], label=label)
    ax.plot(grid, curve, color=colors["gradient"], lw=3, label=canvas.translate("model y"))
    return canvas.label_axes((data.feature_names or ["x"])[0], (data.target_names or ["d, y"])[0])


def _run_descents(
    x: Array, d: Array, learning_rate: float | None, epochs: int, start: Sequence[float], seed: int
) -> Iterator[tuple[str, AdalineFit]]:
    validate_integer("epochs", epochs)
    for name, size in {"online": 1, "minibatch": max(len(x) // 4, 2), "full batch": len(x)}.items():
        # A smaller batch is stable at a larger rate: its λ_max is at most size · max |(1, x)|².
        bound = max(max_learning_rate(x), 2 / (size * (1 + float(abs(x).max()) ** 2)))
        rate = bound / 4 if learning_rate is None else learning_rate
        yield name, adaline(x, d, rate, epochs, batch_size=size, start=start, seed=seed)


def _get_neuron_weights(snapshot: WeightSnapshot) -> list[float]:
    """Return [w₀, w₁, …] of a network with one neuron, and otherwise an empty list."""
    if isinstance(snapshot, dict):
        return [w for _, w in sorted(snapshot.items())] if (2, BIAS) in snapshot else []
    # The vector of a Module's parameters does not tell which one is the bias.
    return snapshot[0].ravel().tolist() if len(snapshot) == 1 and snapshot[0].ndim == 2 else []


def _to_trajectory(path: object) -> Array:
    """Return a row (w₀, w₁) for each point of `path`."""
    if isinstance(path, History):
        rows = np.array([_get_neuron_weights(snapshot) for snapshot in path.weights])
    else:
        rows = to_real_array(getattr(path, "path", path), "a path")
    if rows.ndim != 2 or rows.shape[1] != 2:
        raise ValueError(
            "a path must list pairs (w₀, w₁), or be the History of a network with one input and "
            "one neuron, trained with record_weights=True"
        )
    return rows


def error_surface(
    X: ArrayLike,
    d: ArrayLike,
    paths: Mapping[str, AdalineFit | History | ArrayLike] | None = None,
    *,
    learning_rate: float | None = None,
    epochs: int = 12,
    start: Sequence[float] = (0, 0),
    seed: int = 0,
    ax: Axes | None = None,
    lang: str = "en",
    theme: ThemeName = "light",
) -> Axes:
    """Plot the contours of E(w₀, w₁) for one linear neuron of one input, with paths of descent.

    By default these are full-batch, minibatch and online descent from `start`, each at a rate that
    is stable for it. `paths` may name others: each a `stats.adaline` result, a `History` with
    weights, or an array of rows (w₀, w₁).

    >>> error_surface([-1, 0, 1, 2], [-1, 1, 3, 5]).figure.savefig("surface.png")
    """
    canvas, data = Canvas(ax, lang, theme), _validate_samples(None, X, d, 1)
    x, targets = data.X[:, 0].astype(float), data.D[:, 0].astype(float)
    if paths is None:
        descents = _run_descents(x, targets, learning_rate, epochs, start, seed)
        paths = {canvas.translate(name): fit for name, fit in descents}
    elif not isinstance(paths, Mapping):
        raise TypeError(f"paths must be a dict from a name to each path; got {paths!r:.60}")
    trajectories = [_to_trajectory(path) for path in paths.values()]
    design = np.column_stack([np.ones(len(x)), x])
    minimum = np.linalg.lstsq(design, targets)[0]
    points = np.vstack([minimum, *trajectories])
    w0, w1 = np.meshgrid(_make_grid(points[:, 0], 200, 0.25), _make_grid(points[:, 1], 200, 0.25))
    offsets = np.stack([w0, w1], axis=-1) - minimum  # E is a quadratic form around its minimum
    excess_error = 0.5 * np.einsum("...i,ij,...j", offsets, design.T @ design, offsets)
    levels = excess_error.max() * np.linspace(0.03, 1, 18) ** 2
    ax = canvas.open_axes()
    ax.contour(w0, w1, excess_error, levels, colors=canvas.colors["muted_edge"])
    for i, (name, rows) in enumerate(zip(paths, trajectories)):
        color, marker, size = canvas.get_series_color(i), MARKERS[i % 10], 3 + 3 * min(i, 2)
        ax.plot(*rows.T, color=color, marker=marker, ms=size, lw=1.5 + i / 2, label=str(name))
    color, outline = canvas.colors["foreground"], canvas.colors["background"]
    ax.plot(*minimum, "*", color=color, ms=22, mec=outline, label=canvas.translate("minimum"))
    x_label, y_label, title = map(
        canvas.translate, ("bias w₀", "weight w₁", "contours of the error E")
    )
    return canvas.label_axes(x_label, y_label, title, legend_outside=True)
