"""The loss and the accuracy of each epoch, and their chance levels."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np

from ..data import Array, Dataset
from ..data.arrays import format_first_entry
from ..losses import LossSpec, Objective
from ..primitives import ARRAYS
from .history import Evaluation, History

type AccuracyFunction = Callable[[Array, Array], Array]  # (Y, D) -> whether each column is correct

CHUNK_ROWS = 4096  # a pass over the targets needs no copy of all of them


class MetricAccumulator:
    """Sums the evaluations of samples into the history's numbers for each epoch."""

    def __init__(self, objective: Objective, data: Dataset, batch_size: int) -> None:
        self._is_mean, self._p, self._batch_size = objective.is_mean, len(data), batch_size
        self._labels = _find_binary_labels(objective, data)
        self._is_correct: AccuracyFunction | None = None
        if objective.has_class_targets:
            self._is_correct = _compare_argmax
        elif self._labels:
            has_probabilities = self._labels == (0, 1) and not objective.from_logits
            self._is_correct = partial(_compare_threshold, 0.5 if has_probabilities else 0.0)
        self._epoch_sums: Array | float = 0.0
        self.history = History(
            loss_name=objective.name,
            loss_function=objective.loss,
            reduction=objective.reduction,
            sample_count=self._p,
        )
        self._set_chance_levels(objective, data)

    def require_training_labels(self, D: Array) -> None:
        """Raise if the accuracy on the targets `D` would be meaningless."""
        if self._labels and (is_invalid := ~np.isin(D, self._labels)).any():
            raise ValueError(
                f"D must have the labels of the training data, {self._labels[0]} and "
                f"{self._labels[1]}; got {format_first_entry(D, is_invalid)}"
            )

    def add_training(self, evaluation: Evaluation, epoch_count: int, ends_epoch: bool) -> None:
        history = self.history
        if history.initial_loss is None:
            initial_mean = float(evaluation.losses[: self._batch_size].mean(dtype=float))
            history.initial_loss = self._scale_mean(initial_mean)
        self._epoch_sums = sums = self._epoch_sums + self._sum_epochs(evaluation, epoch_count)
        if ends_epoch:
            self._append_epochs(sums, self._p, history.loss, history.accuracy)
            self._epoch_sums = 0.0

    def add_validation(self, evaluations: Iterable[Evaluation], p: int) -> None:
        with np.errstate(all="ignore"):
            sums = np.sum([self._sum_epochs(evaluation, 1) for evaluation in evaluations], axis=0)
        self._append_epochs(sums, p, self.history.validation_loss, self.history.validation_accuracy)

    def _sum_epochs(self, evaluation: Evaluation, epoch_count: int) -> Array:
        """Return a column for each epoch, with its loss and its number of correct samples."""
        metrics = np.zeros((2, len(evaluation.losses)))
        metrics[0] = evaluation.losses
        if self._labels and len(evaluation.Y) != len(evaluation.D):  # under a custom loss
            self._labels = self._is_correct = self.history.chance_accuracy = None
        if self._is_correct:
            metrics[1] = self._is_correct(evaluation.Y, evaluation.D)
        return metrics.reshape(2, epoch_count, -1).sum(axis=2)

    def _append_epochs(
        self, sums: Array, p: int, losses: list[float], accuracies: list[float]
    ) -> None:
        loss_sums, correct_counts = sums.tolist()
        losses += [loss / p for loss in loss_sums] if self._is_mean else loss_sums
        if self._is_correct:
            accuracies += [count / p for count in correct_counts]

    def _scale_mean(self, mean_loss: float) -> float:
        return mean_loss if self._is_mean else mean_loss * self._p

    def _set_chance_levels(self, objective: Objective, data: Dataset) -> None:
        """Evaluate the mean target, which is the best constant output under each built-in loss."""
        with np.errstate(all="ignore"):
            if objective.has_class_targets and data.D.size == self._p:
                mean = np.unique_counts(data.D).counts / self._p
            else:
                mean = data.D.sum(axis=0, dtype=float) / self._p
            if objective.spec:
                constant_loss = _compute_constant_loss(objective.spec, mean, data.D)
                self.history.chance_loss = self._scale_mean(constant_loss)
        if objective.has_class_targets:
            self.history.chance_accuracy = float(mean.max())
        elif self._labels and len(mean) == 1:
            positive_fraction = float(mean[0] - self._labels[0]) / (1 - self._labels[0])
            self.history.chance_accuracy = max(positive_fraction, 1 - positive_fraction)


def _compute_constant_loss(spec: LossSpec, mean: Array, D: Array) -> float:
    """Return the mean loss of the constant outputs `mean`, which is the mean of the targets."""
    if spec.is_categorical:
        return float(-ARRAYS.xlogy(mean, mean).sum())
    if spec.takes_probabilities:  # linear in the target, so its mean can stand for all
        return float(spec.term.kernel(mean, mean).sum())
    if D.ndim == 1:  # squared error on the one-hot rows of class indices
        return float(0.5 * (1 - mean @ mean))
    return float(sum(spec.term.kernel(mean, rows).sum() for rows in _split_rows(D)) / len(D))


def _split_rows(array: Array) -> Iterator[Array]:
    return (array[start : start + CHUNK_ROWS] for start in range(0, len(array), CHUNK_ROWS))


def _find_binary_labels(objective: Objective, data: Dataset) -> tuple[int, int] | None:
    """Return the negative and the positive label, if each output is a binary classifier."""
    if objective.has_class_targets:
        return None
    takes_probabilities = objective.spec is not None and objective.spec.takes_probabilities
    negative = 0 if objective.output == "sigmoid" or takes_probabilities else -1
    is_binary = all(((negative == D) | (D == 1)).all() for D in _split_rows(data.D))
    return (negative, 1) if is_binary else None


def _compare_threshold(threshold: float, Y: Array, D: Array) -> Array:
    return np.asarray(((threshold < Y) == (D > 0)).all(axis=0))


def _compare_argmax(Y: Array, D: Array) -> Array:
    if len(D) < len(Y):  # class indices
        return np.asarray(Y.argmax(axis=0) == D[0])
    is_largest = Y.max(axis=0) == Y
    if np.count_nonzero(is_largest) > len(Y.T):  # argmax along columns is slow, but breaks ties
        return np.asarray(Y.argmax(axis=0) == D.argmax(axis=0))
    return np.asarray((is_largest & (D.max(axis=0) == D)).any(axis=0))
