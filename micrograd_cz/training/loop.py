"""`train`: full-batch, online and minibatch gradient descent."""

import math
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..data import ArrayLike, Dataset, to_real_array, validate_inputs
from ..locales import LANGUAGES
from ..losses import LossChoice, Objective, Reduction, get_default_loss
from ..matrix import MatrixMLP
from ..network import Network
from ..nn import MLP, Module
from ..ops import Op
from ..tracing.batch import DISCONNECTED_GRAPH
from ..tracing.bytecode import TRUSTED_PATH_PREFIXES
from ..utils.progress import Progress
from ..utils.validation import validate_choice, validate_integer
from .batches import load_blocks
from .engines import Engine, EngineChoice, make_engine
from .history import History
from .metrics import MetricAccumulator
from .optimizers import LearningRate, OptimizerName, make_optimizer
from .trainer import DivergenceError, Trainer

DEFAULT_LEARNING_RATE = 0.1
MAX_FINAL_LOSS_ROWS = 1000  # a larger set is sampled, so that the measurement costs no epoch


def train(
    net: Module,
    X: ArrayLike,
    D: ArrayLike,
    learning_rate: LearningRate | None = None,
    epochs: int = 20,
    loss: LossChoice = None,
    reduction: Reduction | None = None,
    batch_size: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    optimizer: OptimizerName = "sgd",
    momentum: float = 0,
    weight_decay: float = 0,
    validation: tuple[ArrayLike, ArrayLike] | None = None,
    engine: EngineChoice = "auto",
    progress: bool | None = None,
    callback: Callable[[int, History], object] | None = None,
    record_weights: bool = False,
    lang: str = "en",
) -> History:
    """Train a network in place: Δw = −ε(t) Σ ∇E_k over each batch.

    `net` is a `MatrixMLP`, or any object with `__call__` for one sample and `parameters()`.
    `learning_rate` is a number, or ε(t) with t = 1, 2, … counting updates. Without one, SGD steps
    by 0.1 times the gradient of the batch's mean loss. `batch_size` None is full batch, and 1 is
    online. `loss` is one of `losses`, its name, a function (y, d) of one sample, or None for the
    one that matches the output. `validation` is a pair (X, D). `callback(epoch, history)` runs
    after epoch 1, 2, …, and stops the run by returning True.

    >>> net = MLP(1, [1], seed=0)
    >>> history = train(net, [-1, 0, 1], [-1, 1, 3], epochs=200)
    >>> net.predict([2]).round(3).tolist()
    [[5.0]]
    """
    net = to_model(net)
    if callback is not None and not callable(callback):
        raise TypeError(f"callback must be a function (epoch, history); got {callback!r:.60}")
    epochs = validate_integer("epochs", epochs, minimum=0)
    seed = None if seed is None else validate_integer("seed", seed, minimum=0)
    objective, validate_dataset = _resolve_objective(net, X, D, loss, reduction)
    data = validate_dataset(X, D)
    p = len(data)
    batch_size = p if batch_size is None else min(validate_integer("batch_size", batch_size), p)
    metrics = MetricAccumulator(objective, data, batch_size)
    history = metrics.history
    history.lang = validate_choice("lang", lang, LANGUAGES)
    history.output_op = None if net.overrides_forward else _get_output_op(net)
    validation_data = _validate_pair(
        validation, partial(validate_dataset, training_data=data), metrics
    )

    backend = make_engine(engine, net, objective, data)
    backend.averages_gradient = objective.is_mean or (learning_rate is None and optimizer == "sgd")
    initial_weights = backend.weights.copy()
    update_rule = make_optimizer(
        optimizer, backend.weights, backend.compute_gradient, momentum, weight_decay
    )
    rate = DEFAULT_LEARNING_RATE if learning_rate is None else learning_rate
    trainer = Trainer(backend, update_rule, rate, history.weights if record_weights else None)
    blocks = load_blocks(
        data,
        epochs,
        batch_size,
        np.random.default_rng(seed) if shuffle and batch_size < p else None,
        output_count=objective.output_count,
        dtype=backend.weights.dtype,
        capacity=backend.block_capacity,
        needs_epoch_boundary=callback is not None or validation is not None,
    )
    initial_names = net.feature_names, net.target_names
    net.feature_names, net.target_names = data.feature_names, data.target_names
    net.trained_input_count = data.X.shape[1]
    _report_engine(backend, history)

    update_count = epochs * math.ceil(p / batch_size)
    try:
        with trainer, Progress(update_count, "training", progress) as bar:
            for block, ends_epoch in blocks:
                metrics.add_training(trainer.run_block(block), block.epoch_count, ends_epoch)
                _report_engine(backend, history)
                bar.advance(len(block.batches), history.format_progress)
                is_disconnected = backend.function and not backend.function.is_connected
                if ends_epoch and is_disconnected and history.loss[-1]:
                    raise ValueError(f"no sample's loss depends on a weight; {DISCONNECTED_GRAPH}")
                if ends_epoch and validation_data is not None:
                    metrics.add_validation(backend.evaluate(validation_data), len(validation_data))
                if ends_epoch and callback is not None:
                    with trainer.synchronize_parameters():
                        should_stop = callback(len(history.loss), history)
                    if should_stop is True or should_stop is np.True_:
                        break
        # An extra evaluation must consume no draw, and advance no state.
        if epochs and not (backend.function and backend.function.has_side_effects):
            _measure_final_loss(history, backend, data)
            if history.engine == "scalar":  # the user's code may have set a weight
                backend.write_to_network()
        _check_divergence(history, is_default_rate=learning_rate is None)
    except DivergenceError as error:
        if learning_rate is None:  # the caller did not ask to see a divergence
            backend.weights[...] = initial_weights
            backend.write_to_network()
            net.feature_names, net.target_names = initial_names
            # An explicit rate multiplies the gradient of the loss, which may be a sum.
            is_rescaled = backend.averages_gradient and not objective.is_mean
            equivalent_rate = DEFAULT_LEARNING_RATE / (batch_size if is_rescaled else 1)
            remedy = (
                "Scale the inputs and the targets to a standard deviation near 1, or pass a "
                f"learning_rate below {equivalent_rate:.3g}. The network is unchanged"
            )
        else:
            remedy = "Lower the learning rate, or scale the data. The network keeps finite weights"
        raise FloatingPointError(f"{error}. {remedy}") from error.__cause__
    return history


class _ModuleAdapter(Module):
    """A model that has the methods of a Module, but not the base class."""

    def __init__(self, net: Any) -> None:
        self.net = net

    def __call__(self, x: Any) -> Any:
        return self.net(x)

    def parameters(self) -> list[Any]:
        return list(self.net.parameters())


def to_model(net: object) -> Module:
    """Return `net`, or a Module that calls it and shares its parameters."""
    if isinstance(net, Module):
        return net
    if isinstance(net, type) or not (callable(net) and callable(getattr(net, "parameters", None))):
        raise TypeError(f"net must be an object with __call__ and parameters(); got {net!r:.60}")
    return _ModuleAdapter(net)


def evaluate_model(
    net: Module,
    X: ArrayLike,
    D: ArrayLike,
    loss: LossChoice = None,
    reduction: Reduction | None = None,
) -> tuple[float, float | None]:
    """Return the loss and the accuracy of the current weights, as a History measures them."""
    net = to_model(net)
    objective, validate_dataset = _resolve_objective(net, X, D, loss, reduction)
    data = validate_dataset(X, D)
    metrics = MetricAccumulator(objective, data, len(data))
    try:
        metrics.add_validation(make_engine("auto", net, objective, data).evaluate(data), len(data))
    except OverflowError:
        return math.inf, None
    return metrics.history.validation_loss[0], next(iter(metrics.history.validation_accuracy), None)


def _resolve_objective(
    net: Module,
    X: ArrayLike,
    D: ArrayLike,
    loss: LossChoice,
    reduction: Reduction | None,
) -> tuple[Objective, Callable[..., Dataset]]:
    """Return the objective, and a function (X, D) that validates data for it."""
    output_count, output = net.get_output_count(), net.get_output_activation()
    if loss is None and isinstance(net, MLP):  # also for a subclass with its own __call__
        op = _get_output_op(net)
        loss = get_default_loss("softmax" if net.softmax else op.name if op else None)
    objective = data_objective = Objective(loss, reduction, output, output_count or 1)
    if output_count is None or (objective.function and not objective.has_class_targets):
        row_count = len(validate_inputs(X, net.get_input_count(), None, net.feature_names))
        target_count = max(to_real_array(D, "D").size // row_count, 1)
        if output_count is None:  # calling `net` to find out could consume a draw or advance state
            objective = data_objective = Objective(loss, reduction, output, target_count)
        if target_count == 1 and (objective.has_class_targets or objective.function):
            data_objective = Objective("squared_error", None, None, 1)  # keeps class indices
    dtype = net.dtype if isinstance(net, MatrixMLP) else float
    return objective, partial(net.validate_dataset, objective=data_objective, dtype=dtype)


def _get_output_op(net: Module) -> Op | None:
    """Return the activation of the output neurons, if they have one in common."""
    ops: set[Any] = set()
    if isinstance(net, MLP):
        ops = {getattr(neuron, "op", None) for neuron in getattr(net.layers[-1], "neurons", ())}
    elif isinstance(net, Network):
        with suppress(ValueError):  # as for tied weights
            ops = set(map(net.graph.get_activation, net.graph.outputs))
    return ops.pop() if len(ops) == 1 else None


def _validate_pair(
    validation: object, validate_dataset: Callable[..., Dataset], metrics: MetricAccumulator
) -> Dataset | None:
    if validation is None:
        return None
    if not isinstance(validation, (tuple, list)) or len(validation) != 2:
        raise TypeError(f"validation must be a pair (X, D); got {validation!r:.60}")
    try:
        data = validate_dataset(*validation)
        metrics.require_training_labels(data.D)
    except ValueError as error:
        raise ValueError(f"in the validation data, {error}") from None
    return data


def _report_engine(engine: Engine, history: History) -> None:
    history.engine = engine.name
    if function := engine.function:
        program = function.program if engine.name == "traced" else None
        history.program = program.listing if program else None
        history.fallback_reason = function.fallback_reason
        if function.fallback_reason:
            history.engine = "scalar"


def _measure_final_loss(history: History, engine: Engine, data: Dataset) -> None:
    """Set `history.final_loss` from a sample of `data`, or from all if it indicates divergence."""
    for step in dict.fromkeys([math.ceil(len(data) / MAX_FINAL_LOSS_ROWS), 1]):
        sample, loss_sum = replace(data, X=data.X[::step], D=data.D[::step]), math.inf
        with np.errstate(all="ignore"), suppress(OverflowError):
            try:
                loss_sum = sum(float(each.losses.sum()) for each in engine.evaluate(sample))
            except ValueError, ZeroDivisionError:  # the run is valid, though another would not be
                return
        scale = len(data) if history.reduction == "sum" else 1
        history.final_loss = loss_sum / len(sample) * scale
        if not history.diverged:
            return


def _check_divergence(history: History, is_default_rate: bool) -> None:
    if not history.diverged:
        return
    change = f"the loss rose from {history.initial_loss:.4g} to {history.measured_losses[-1]:.4g}"
    if is_default_rate:
        raise DivergenceError(f"training diverged at the default learning rate: {change}")
    warnings.warn(
        f"training diverged: {change}. Lower learning_rate, or scale the inputs",
        RuntimeWarning,
        skip_file_prefixes=TRUSTED_PATH_PREFIXES,
    )
