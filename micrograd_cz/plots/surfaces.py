"""The error surface of one neuron with one input, and paths of descent over it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

lazy import numpy as np

from ..data import Array, ArrayLike, Dataset, require_probabilities, to_real_array
from ..drawing.theme import ThemeName
from ..losses import LossChoice, Objective
from ..network import BIAS, Architecture
from ..network.activations import IDENTITY, get_activation_ops
from ..ops import Op
from ..utils.validation import validate_integer
from .canvas import MARKERS, Axes, Canvas
from .models import make_grid, validate_plot_samples
lazy from ..matrix import MatrixMLP
lazy from ..stats.logistic import logistic_regression
lazy from ..stats.widrow_hoff import AdalineFit, max_learning_rate
lazy from ..training.history import History, WeightSnapshot
lazy from ..training.loop import train

GRID_SIZE = 100


def error_surface(
    X: ArrayLike,
    d: ArrayLike,
    paths: Mapping[str, AdalineFit | History | ArrayLike] | None = None,
    *,
    output: str | None = None,
    loss: LossChoice = None,
    learning_rate: float | None = None,
    epochs: int = 12,
    start: Sequence[float] = (0, 0),
    seed: int = 0,
    ax: Axes | None = None,
    lang: str = "en",
    theme: ThemeName = "light",
) -> Axes:
    """Plot the contours of E(w₀, w₁) for one neuron of one input, with paths of descent.

    By default these are full-batch, minibatch and online descent from `start`, each at a rate that
    is stable for it. `paths` may name others: each a `stats.adaline` result, a `History` with
    weights, or an array of rows (w₀, w₁). The neuron and the loss are those that the paths were
    trained with, or else those of `output` and `loss`: by default linear, with squared error.

    >>> error_surface([-1, 0, 1, 2], [0, 1, 0, 1], output="sigmoid").figure.savefig("surface.png")
    """
    canvas, data = Canvas(ax, lang, theme), validate_plot_samples(None, X, d, 1)
    if not (paths is None or isinstance(paths, Mapping)):
        raise TypeError(f"paths must be a dict from a name to each path; got {paths!r:.60}")
    trajectories = {name: _to_trajectory(path) for name, path in (paths or {}).items()}
    op, objective = _resolve_neuron((paths or {}).values(), output, loss)
    if objective.spec and objective.spec.takes_probabilities:
        require_probabilities(data.D, f"under {objective.name}, d")
    if paths is None:
        descents = _run_descents(data, op, loss, learning_rate, epochs, start, seed)
        trajectories = {canvas.translate(name): rows for name, rows in descents}
    minima = _find_minima(data, op, objective)
    points = np.vstack([*minima, *trajectories.values()] or [np.array(start)])
    w0, w1 = np.meshgrid(*(make_grid(column, GRID_SIZE, 0.25) for column in points.T))
    errors = _compute_errors(data, op, objective, w0, w1)
    lowest, highest = errors.min(), errors[np.isfinite(errors)].max()
    ax = canvas.open_axes()
    if lowest < highest:
        levels = lowest + (highest - lowest) * np.linspace(0.03, 1, 18) ** 2
        ax.contour(w0, w1, errors, levels, colors=canvas.colors["muted_edge"])
    for i, (name, rows) in enumerate(trajectories.items()):
        style = {"marker": MARKERS[i % 10], "ms": 3 + 3 * min(i, 2), "lw": 1.5 + i / 2}
        canvas.add_curve(rows[:, 0], rows[:, 1], i, str(name), **style)
    color, outline = canvas.colors["foreground"], canvas.colors["background"]
    for minimum in minima:
        label = None if canvas.first_series else canvas.translate("minimum")
        ax.plot(*minimum, "*", color=color, ms=22, mec=outline, label=label)
    x, y, title = map(canvas.translate, ("bias w₀", "weight w₁", "contours of the error E"))
    return canvas.label_axes(x, y, title, legend_outside=True)


def _resolve_neuron(
    paths: Iterable[object], output: str | None, loss: LossChoice
) -> tuple[Op, Objective]:
    """Return the activation and the loss, on which the arguments and all paths must agree."""
    ops: set[Op | None] = set(get_activation_ops([output], 1) if output else ())
    losses: set[LossChoice] = {loss} if loss else set()
    for path in paths:
        if isinstance(path, History):
            ops.add(path.output_op)
            losses.add(path.loss_function or path.loss_name)
        elif isinstance(path, AdalineFit):
            ops.add(IDENTITY)
            losses.add("squared_error")
    if None in ops:
        raise ValueError("a path is of a network with its own forward pass, so E is not known")
    op = next(iter(ops), None) or IDENTITY
    has_one_op = len({(each.name, each.parameter) for each in ops if each}) <= 1
    objectives = [Objective(each, "sum", op.name, 1) for each in losses or [None] if has_one_op]
    if len({each.spec.term if each.spec else each.function for each in objectives}) != 1:
        raise ValueError(
            "the paths, output and loss must have one activation and one loss, since they share "
            "one surface; plot the others on axes of their own"
        )
    return op, objectives[0]


def _is_least_squares(op: Op, objective: Objective) -> bool:
    return op.name == "identity" and objective.has_canonical_link


def _find_minima(data: Dataset, op: Op, objective: Objective) -> list[Array]:
    """Return the one minimum of a convex E, and otherwise none."""
    if _is_least_squares(op, objective):
        return [np.linalg.lstsq(np.insert(data.X.astype(float), 0, 1, axis=1), data.D[:, 0])[0]]
    if objective.has_canonical_link:
        with suppress(ValueError):  # separable classes have no minimum
            fit = logistic_regression(data.X, data.D, op.steepness)
            return [np.array([fit.b, *fit.w])]
    return []


def _compute_errors(data: Dataset, op: Op, objective: Objective, w0: Array, w1: Array) -> Array:
    """Return E at each point of the grid, apart from a constant."""
    x, d = data.X[:, 0].astype(float), data.D[:, 0].astype(float)
    if _is_least_squares(op, objective):  # a quadratic form, which takes no time for each sample
        offsets = np.stack([w0, w1], axis=-1) - _find_minima(data, op, objective)[0]
        design = np.stack([np.ones_like(x), x])
        return np.asarray(np.einsum("...i,ij,...j", offsets, design @ design.T, offsets) / 2)
    errors, D = np.empty_like(w0), np.tile(d, GRID_SIZE)[None]
    with np.errstate(all="ignore"):
        for row in range(GRID_SIZE):
            xi = (w0[row, :, None] + w1[row, :, None] * x).reshape(1, -1)
            Y = op.steepness * xi if objective.from_logits else op.kernel(xi)
            errors[row] = objective.compute_sample_losses(Y, D).reshape(GRID_SIZE, -1).sum(axis=1)
    return np.nan_to_num(errors, nan=np.inf, posinf=np.inf)


def _run_descents(
    data: Dataset,
    op: Op,
    loss: LossChoice,
    learning_rate: float | None,
    epochs: int,
    start: Sequence[float],
    seed: int,
) -> Iterator[tuple[str, Array]]:
    validate_integer("epochs", epochs)
    if np.shape(start) != (2,):
        raise ValueError(f"start must be a pair (w₀, w₁); got {start!r:.60}")
    X, p = data.X, len(data)
    curvature = 1 / 4 if op.name == "sigmoid" else 1  # the largest ∂²E_k/∂ξ²
    for name, size in {"online": 1, "minibatch": max(p // 4, 2), "full batch": p}.items():
        # A smaller batch is stable at a larger rate: its λ_max is at most size · max |(1, x)|².
        bound = max(max_learning_rate(X), 2 / (size * (1 + float(abs(X).max()) ** 2)))
        rate = bound / curvature / 4 if learning_rate is None else learning_rate
        net = MatrixMLP.from_architecture(Architecture((1, 1), (op,), False), [[start]])
        history = train(
            net, X, data.D, rate, epochs, loss, "sum", size, seed=seed, record_weights=True
        )
        yield name, np.vstack([start, _to_trajectory(history)])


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
