"""Plots of one quantity against another: losses, activations, layers and finite differences."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Number

lazy import numpy as np

from ..data import ArrayLike, to_real_array
from ..data.labels import is_frame
from ..drawing.theme import ThemeName
from ..engine import Operand, Value, to_value
from ..network import get_activation_op
from ..primitives import ARRAYS
from ..utils.validation import validate_positive
from .canvas import LINE_STYLES, MARKERS, Axes, Canvas
lazy from ..derivatives import compute_jvp
lazy from ..stats.widrow_hoff import AdalineFit
lazy from ..training.diagnostics import TrainingDiagnosis
lazy from ..training.history import History
lazy from ..training.recording import TrainingRun

LOG_SCALE_RATIO = 30  # of the largest number to the smallest, above which an axis is logarithmic


type Run = History | TrainingRun | AdalineFit | ArrayLike


def loss_curves(
    runs: Run | Sequence[Run] | Mapping[str, Run],
    *,
    log: bool | None = None,
    ax: Axes | None = None,
    lang: str = "en",
    theme: ThemeName = "light",
) -> Axes:
    """Plot the loss in each epoch, of one `History`, a list of them, or a dict that names them.

    By default the scale is logarithmic if the loss spans more than a factor of 30.

    >>> loss_curves({"fast": [9, 1, 0.1], "slow": [9, 8, 7]}).figure.savefig("loss.png")
    """
    canvas = Canvas(ax, lang, theme)
    named_runs: Mapping[str, object]
    if isinstance(runs, Mapping) or is_frame(runs):
        named_runs = dict(runs.items())
    elif isinstance(runs, (list, tuple)) and runs and not isinstance(runs[0], Number):
        named_runs = {f"{canvas.translate('run')} {i}": run for i, run in enumerate(runs, 1)}
    else:
        named_runs = {canvas.translate("training"): runs}
    curves = []
    for i, (name, run) in enumerate(named_runs.items()):
        run = getattr(run, "history", run)
        line_style = LINE_STYLES[(canvas.first_series + i) % 3]
        curves.append((str(name), getattr(run, "loss", run), i, line_style))
        if validation_loss := getattr(run, "validation_loss", None):
            label = canvas.translate("validation")
            label, color_index = (f"{name}, {label}", i) if len(named_runs) > 1 else (label, 1)
            curves.append((label, validation_loss, color_index, ":"))
    series = [to_real_array(losses, "a run") for _, losses, _, _ in curves]
    if not series or any(losses.ndim != 1 or not losses.size for losses in series):
        raise ValueError("each run must be a History, or a list of losses, of one epoch or more")
    ax = canvas.open_axes()
    for (label, _, color_index, line_style), losses in zip(curves, series):
        epochs, marker = np.arange(1, len(losses) + 1), "o" if len(losses) < 15 else ""
        canvas.add_curve(epochs, losses, color_index, label, ls=line_style, marker=marker)
    all_losses = np.concatenate(series)
    if 0 < LOG_SCALE_RATIO * all_losses.min() < all_losses.max() if log is None else log:
        ax.set_yscale("log")
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    return canvas.label_axes(canvas.translate("epoch"), canvas.translate("error E"))


def activation(
    name: str = "sigmoid",
    steepness: float | Iterable[float] = 1,
    *,
    ax: Axes | None = None,
    lang: str = "en",
    theme: ThemeName = "light",
) -> Axes:
    """Plot an activation and, dashed, its derivative. A sigmoid may have several steepnesses λ.

    >>> activation("sigmoid", [0.5, 1, 3], lang="cs").figure.savefig("sigmoids.png")
    """
    canvas = Canvas(ax, lang, theme)
    steepnesses = [
        validate_positive("steepness", λ)
        for λ in (steepness if isinstance(steepness, Iterable) else [steepness])
    ]
    if not steepnesses:
        raise ValueError("steepness must be a number or a non-empty list; got an empty one")
    if name != "sigmoid" and steepnesses != [1]:
        raise ValueError(f"steepness applies only to a sigmoid; got the activation {name!r}")
    ops, xi = [get_activation_op(name, λ) for λ in steepnesses], np.linspace(-5, 5, 1000)
    ax = canvas.open_axes()
    for i, op in enumerate(ops):
        with np.errstate(all="ignore"):
            y = op.kernel(xi)
            dy_dxi = np.where(np.isnan(y), np.nan, op.derivative(ARRAYS, y, xi)[0])
        suffix = "" if steepnesses == [1] else f", λ = {canvas.style.format_number(op.steepness)}"
        canvas.add_curve(xi, y, i, f"{name}(ξ){suffix}")
        canvas.add_curve(xi, dy_dxi, i, f"{name}′(ξ){suffix}", ls="--")
    ax.grid(color=canvas.colors["header"])
    return canvas.label_axes(canvas.translate("inner potential ξ"), "", "", len(ax.lines) > 2)


def layer_statistics(
    diagnosis: TrainingDiagnosis,
    *,
    ax: Axes | None = None,
    lang: str = "en",
    theme: ThemeName = "light",
) -> Axes:
    """Plot the size of the activations and of the gradient by layer, from `diagnose_training`.

    >>> from micrograd_cz import MatrixMLP, diagnose_training
    >>> net = MatrixMLP(1, [4] * 8 + [1], activation="sigmoid", seed=0)
    >>> layer_statistics(diagnose_training(net, [1, 2], [0, 1])).figure.savefig("layers.png")
    """
    canvas = Canvas(ax, lang, theme)
    if not isinstance(diagnosis, TrainingDiagnosis):
        raise TypeError(f"diagnosis must be a result of diagnose_training; got {diagnosis!r:.60}")
    series = {
        "activation y": [layer.activation_rms for layer in diagnosis.layers],
        "gradient δ = ∂E/∂ξ": [layer.gradient_rms for layer in diagnosis.layers],
    }
    numbers = range(1, len(diagnosis.layers) + 1)
    ax = canvas.open_axes()
    for i, (label, sizes) in enumerate(series.items()):
        style = {"marker": MARKERS[i], "ms": 12, "ls": LINE_STYLES[i]}
        canvas.add_curve(numbers, sizes, i, canvas.translate(label), **style)
    all_sizes = [*sizes for sizes in series.values()]
    if 0 in all_sizes:  # a dead layer must stay visible
        ax.set_yscale("symlog", linthresh=min(filter(None, all_sizes), default=1))
    elif max(all_sizes) > LOG_SCALE_RATIO * min(all_sizes):
        ax.set_yscale("log")
    else:
        ax.set_ylim(bottom=0)
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    ax.grid(color=canvas.colors["header"])
    return canvas.label_axes(canvas.translate("layer"), canvas.translate("root mean square"))


def finite_difference_error(
    f: Callable[[Value], Operand],
    x: float,
    *,
    ax: Axes | None = None,
    lang: str = "en",
    theme: ThemeName = "light",
) -> Axes:
    """Plot the error of the finite differences of a function of one Value, against the step h.

    >>> finite_difference_error(Value.sin, 1).figure.savefig("differences.png")
    """
    canvas = Canvas(ax, lang, theme)
    variable = Value(x)
    y = to_value(f(variable))
    derivative, steps = compute_jvp(y, variable, 1), np.geomspace(1e-16, 1, 161)

    def evaluate(point: float) -> float:
        try:
            return to_value(f(Value(point))).data
        except ArithmeticError, ValueError:
            return math.nan

    right, left = (np.array([evaluate(x + sign * h) for h in steps]) for sign in (1, -1))
    quotients = [
        ("one-sided", "(f(x + h) − f(x)) / h", (right - y.data) / steps),
        ("central", "(f(x + h) − f(x − h)) / 2h", (right - left) / (2 * steps)),
    ]
    ax = canvas.open_axes()
    for i, (name, formula, quotient) in enumerate(quotients):
        errors = np.where(quotient == derivative, np.nan, abs(quotient - derivative))
        label = f"{canvas.translate(name)}: {formula}"
        canvas.add_curve(steps, errors, i, label, ls=LINE_STYLES[1 - i])
    ax.set(xscale="log", yscale="log")
    x_label, y_label = map(canvas.translate, ("step h", "error of the derivative"))
    title = canvas.translate("rounding error on the left, truncation error on the right")
    return canvas.label_axes(x_label, y_label, title)
