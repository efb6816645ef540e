"""The updates of one run. However the run ends, the network has the finite weights of a step."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Self

import numpy as np

from ..data import is_finite
from ..tracing.compiler import WatchedCallback
from ..utils.validation import validate_positive
from .batches import BatchBlock, Minibatch
from .engines import Engine
from .history import Evaluation, WeightSnapshot
from .optimizers import SGD, LearningRate


class DivergenceError(FloatingPointError):
    """The loss or a weight has overflowed, or the loss has exploded at the default rate."""


class Trainer:
    """Updates the engine's weights. Leaving it as a context writes them to the network.

    `snapshots`, if given, receives the weights after each update.
    """

    def __init__(
        self,
        engine: Engine,
        optimizer: SGD,
        learning_rate: LearningRate,
        snapshots: list[WeightSnapshot] | None,
    ) -> None:
        if not callable(learning_rate):
            learning_rate = validate_positive("learning_rate", learning_rate)
        self._engine, self._optimizer, self._learning_rate = engine, optimizer, learning_rate
        self._snapshots = snapshots
        self._t = self._checkpoint_t = 0  # the number of updates
        self._checkpoint = [array.copy() for array in optimizer.state]
        self._is_network_current = True
        self._coupled_schedule = None  # one that may read the weights, or change the loss
        if callable(learning_rate):
            schedule = WatchedCallback(learning_rate, [engine.net, *engine.parameters])
            if schedule.refers_to_watched or (engine.function and not schedule.is_pure):
                self._coupled_schedule = schedule

    def run_block(self, block: BatchBlock) -> Evaluation:
        """Update once for each batch. Return each sample's evaluation just before its update."""
        batches = block.batches
        learning_rates: Iterable[float] = (self._get_next_rate() for _ in batches)
        with np.errstate(all="ignore"):
            if self._engine.is_repeatable and not self._coupled_schedule:
                learning_rates = self._get_learning_rates(len(batches))
                with suppress(ArithmeticError, ValueError):  # the loop below raises it again
                    if result := self._run_updates(batches, learning_rates, block.all_samples):
                        return result  # one check for the whole block
                self._roll_back()
            evaluations = list(map(self._run_checked_update, batches, learning_rates))
        losses, outputs, _ = zip(*evaluations)
        return Evaluation(np.concatenate(losses), np.hstack(outputs), block.all_samples.D)

    def _get_next_rate(self) -> float:
        if not (schedule := self._coupled_schedule):
            return self._get_learning_rates(1)[0]
        if schedule.refers_to_watched:
            self._update_network()
        learning_rate, has_changed_state = schedule.call(self._t + 1)
        if has_changed_state:
            self._update_network()
            self._engine.read_from_network()
        return _validate_rate(learning_rate, self._t + 1)

    def _run_checked_update(self, batch: Minibatch, learning_rate: float) -> Evaluation:
        cause = None
        try:
            if evaluation := self._run_updates([batch], [learning_rate], batch):
                return evaluation
        except OverflowError as error:
            cause = error
        self._roll_back()
        raise DivergenceError(
            f"training diverged at step {self._t + 1}: the loss or a weight is no longer finite"
        ) from cause

    def _run_updates(
        self, batches: Sequence[Minibatch], learning_rates: Sequence[float], samples: Minibatch
    ) -> Evaluation | None:
        """Return the evaluation of `samples`, or None if a loss or a weight is not finite."""
        self._save_checkpoint()
        self._is_network_current = False
        engine, update = self._engine, self._optimizer.update
        for batch, learning_rate in zip(batches, learning_rates):
            update(batch, learning_rate, self._t + 1)
            self._t += 1
            if self._snapshots is not None:
                self._snapshots.append(engine.copy_weights())
        evaluation = engine.get_evaluation(samples)
        arrays = evaluation.losses, *self._optimizer.state
        return evaluation if all(map(is_finite, arrays)) else None

    def _get_learning_rates(self, count: int) -> list[float]:
        if not callable(schedule := self._learning_rate):
            return [schedule] * count
        return [_validate_rate(schedule(t), t) for t in range(self._t + 1, self._t + count + 1)]

    def _save_checkpoint(self) -> None:
        self._checkpoint_t = self._t
        for saved, array in zip(self._checkpoint, self._optimizer.state):
            saved[...] = array

    def _roll_back(self) -> None:
        self._t = self._checkpoint_t
        for saved, array in zip(self._checkpoint, self._optimizer.state):
            array[...] = saved
        if self._snapshots is not None:
            del self._snapshots[self._t :]

    def _update_network(self) -> None:
        if not self._is_network_current:
            if not np.isfinite(self._engine.weights).all():  # interrupted before the check
                self._roll_back()
            self._engine.write_to_network()
            self._is_network_current = True

    @contextmanager
    def synchronize_parameters(self) -> Iterator[None]:
        """Write the weights to the network for a callback, and read its changes afterward."""
        self._update_network()
        yield
        self._engine.read_from_network()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        try:
            self._update_network()
        finally:  # Ctrl-C may have interrupted the first attempt
            self._update_network()


def _validate_rate(learning_rate: float, t: int) -> float:
    if type(learning_rate) is float and 0 < learning_rate < math.inf:
        return learning_rate
    may_be_zero = t > 1  # a schedule may decay to 0
    return validate_positive(f"learning_rate({t})", learning_rate, allow_zero=may_be_zero)
