"""`record_training`: a run of `train`, with the weights of some epochs kept as frames."""

import copy
import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, overload

import numpy as np

from ..data import Array, ArrayLike, Dataset, to_real_array, validate_inputs
from ..engine import to_value
from ..matrix import MatrixMLP
from ..network import Module, Network, NeuronGraph
from ..network.module import assign_weights
from ..utils.validation import validate_integer
from .history import History, WeightSnapshot
from .loop import evaluate_model, to_model, train
from .optimizers import LearningRate

MAX_FRAME_COUNT = 500
MAX_RECORDED_WEIGHTS = 20_000_000  # in all frames; the candidates for them take up to 640 MB
MAX_KEPT_SAMPLES = 500  # of each set, for the pictures

type Metrics = tuple[float, float | None]  # the loss, and the accuracy of a classifier


@dataclass(frozen=True, eq=False)
class TrainingFrame:
    """The state after `epoch` epochs. The metrics are those of `weights` on the whole set."""

    epoch: int
    loss: float
    accuracy: float | None
    validation_loss: float | None
    validation_accuracy: float | None
    weights: WeightSnapshot = field(repr=False)  # of a custom Module: a vector of its parameters
    _model: Module = field(repr=False)

    @property
    def net(self) -> Any:
        """A new copy of the network, with this frame's weights."""
        net = copy.deepcopy(self._model)
        _write_weights(net, self.weights)
        return net

    def predict(self, X: ArrayLike) -> Array:
        """Return the network's outputs under this frame's weights, with the shape (p, m)."""
        with _substitute_weights(self._model, self.weights):
            return self._model.predict(X)


@dataclass(frozen=True, eq=False, repr=False)
class TrainingRun(Sequence[TrainingFrame]):
    """The result of `record_training`: a sequence of frames, for `draw` and `save_steps`."""

    frames: Sequence[TrainingFrame]
    history: History
    diverged: bool
    epochs: int  # the number that was requested
    options: dict[str, Any]  # the other arguments of `train`, without the data
    graph: NeuronGraph | None  # None if neurons and edges do not describe the model
    samples: Dataset
    validation_samples: Dataset | None

    @overload
    def __getitem__(self, index: int) -> TrainingFrame: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[TrainingFrame]: ...
    def __getitem__(self, index: int | slice) -> TrainingFrame | Sequence[TrainingFrame]:
        return self.frames[index]

    def __len__(self) -> int:
        return len(self.frames)

    def __repr__(self) -> str:
        first, last = self[0], self[-1]
        return (
            f"TrainingRun({len(self)} frames of {last.epoch} epochs: loss {first.loss:.4g} to "
            f"{last.loss:.4g}{', diverged' if self.diverged else ''})"
        )


def record_training(
    net: Module,
    X: ArrayLike,
    D: ArrayLike,
    learning_rate: LearningRate | None = None,
    epochs: int = 20,
    *,
    frame_count: int = 60,
    callback: Callable[[int, History], object] | None = None,
    **options: Any,
) -> TrainingRun:
    """Train `net` as `train` does with the same arguments, and keep up to `frame_count` frames.

    Frame 0 is before the first update. The others are after an epoch, closer together where the
    loss moves fast. Where `train` raises on a divergence, this warns and returns the frames so far.

    >>> line = MatrixMLP.from_weights([[[0, 0]]], output="identity")
    >>> run = record_training(line, [[0]], [2], learning_rate=0.5, epochs=2)
    >>> [(frame.epoch, frame.loss) for frame in run]
    [(0, 2.0), (1, 0.5), (2, 0.125)]
    """
    model = to_model(net)
    validate_integer("frame_count", frame_count, 2, MAX_FRAME_COUNT)
    graph = None
    with suppress(ValueError):
        graph = model.graph if isinstance(model, Network) else None
    recorder = _Recorder(partial(_read_weights, model, as_vector=graph is None), frame_count)

    def record_epoch(epoch: int, history: History) -> object:
        should_stop = None if callback is None else callback(epoch, history)
        recorder.add_epoch(epoch, history)
        return should_stop

    try:
        history = train(net, X, D, learning_rate, epochs, callback=record_epoch, **options)
        diverged = history.diverged
    except FloatingPointError as error:
        warnings.warn(str(error), RuntimeWarning, stacklevel=2)
        history, diverged = recorder.history, True

    validation = options.pop("validation", None)

    def evaluate(data: tuple[ArrayLike, ArrayLike]) -> Metrics:
        return evaluate_model(model, *data, options.get("loss"), options.get("reduction"))

    # A copy keeps later edits of `net` out of the frames. A custom Module may not survive one.
    frame_model = copy.deepcopy(model) if graph else model
    frames: list[TrainingFrame] = []
    for epoch, _, weights in recorder.select_candidates(frame_count):
        with _substitute_weights(model, weights):
            metrics = evaluate((X, D))
            val_loss, val_accuracy = evaluate(validation) if validation else (None, None)
        if frames and not math.isfinite(metrics[0]):
            diverged = True
            break
        frames.append(TrainingFrame(epoch, *metrics, val_loss, val_accuracy, weights, frame_model))
    samples = _select_samples(model, X, D)
    validation_samples = _select_samples(model, *validation) if validation else None
    options["learning_rate"] = learning_rate
    return TrainingRun(
        frames, history, diverged, epochs, options, graph, samples, validation_samples
    )


class _Recorder:
    """Keeps candidates for the frames, and thins them out so that their number stays bounded."""

    def __init__(self, read_weights: Callable[[], WeightSnapshot], frame_count: int) -> None:
        self._read_weights, self._frame_count = read_weights, frame_count
        self.history = History()
        weights = read_weights()
        weight_count = len(weights) if isinstance(weights, dict) else sum(W.size for W in weights)
        if frame_count * weight_count > MAX_RECORDED_WEIGHTS:
            raise ValueError(
                f"{frame_count} frames of {weight_count:,} weights are past the limit of "
                f"{MAX_RECORDED_WEIGHTS:,} weights in all; lower frame_count"
            )
        self._candidates = [(0, 0.0, weights)]  # the epoch, the loss's path length, the weights

    def add_epoch(self, epoch: int, history: History) -> None:
        self.history = history
        # The scale is linear up to the first loss and logarithmic above it, for a divergence.
        levels = [math.asinh(loss / (abs(history.loss[0]) or 1)) for loss in history.loss[-2:]]
        path_length = self._candidates[-1][1] + min(abs(levels[-1] - levels[0]), 1.0)
        self._candidates.append((epoch, path_length, self._read_weights()))
        if len(self._candidates) > 4 * self._frame_count:
            self._candidates = self.select_candidates(2 * self._frame_count)

    def select_candidates(self, count: int) -> list[tuple[int, float, WeightSnapshot]]:
        """Return `count` candidates, evenly spaced in the sum of elapsed time and path length."""
        if (surplus := len(self._candidates) - count) <= 0:
            return self._candidates
        epochs, path_lengths = np.array([candidate[:2] for candidate in self._candidates]).T
        progress = epochs / epochs[-1] + path_lengths / (path_lengths[-1] or 1)
        targets = np.linspace(0, progress[-1], count)
        nearest = np.interp(targets, progress, range(len(progress))).round().astype(int)
        skipped = np.maximum.accumulate(nearest - range(count))  # so that no index repeats
        return [self._candidates[k] for k in np.minimum(skipped, surplus) + range(count)]


def _is_vector(weights: WeightSnapshot) -> bool:
    return isinstance(weights, list) and weights[0].ndim == 1


def _read_weights(model: Any, as_vector: bool) -> Any:
    if as_vector and not isinstance(model, MatrixMLP):
        return [np.array([to_value(parameter).data for parameter in model.parameters()])]
    return model.weights()


def _write_weights(model: Any, weights: Any) -> None:
    if _is_vector(weights):
        assign_weights(model.parameters(), weights[0].tolist())
    else:
        model.set_weights(weights)


@contextmanager
def _substitute_weights(model: Module, weights: WeightSnapshot) -> Iterator[None]:
    """Use `model` itself and not a copy, since a custom loss may read its parameters."""
    original_weights = _read_weights(model, _is_vector(weights))
    try:
        _write_weights(model, weights)
        yield
    finally:
        _write_weights(model, original_weights)


def _select_samples(model: Module, X: ArrayLike, D: ArrayLike) -> Dataset:
    """Return a copy of the samples, or of a random subset of many."""
    inputs = validate_inputs(X, model.get_input_count(), names=model.feature_names)
    column_count = max(to_real_array(D, "D").size // len(inputs), 1)
    names = model.target_names if column_count == len(model.target_names or ()) else None
    data = Dataset.from_data(
        X, D, inputs.shape[1], column_count, feature_names=model.feature_names, target_names=names
    )
    rows = np.sort(np.random.default_rng(0).permutation(len(data))[:MAX_KEPT_SAMPLES])
    return Dataset(data.X[rows], data.D[rows], column_count, data.feature_names, data.target_names)
