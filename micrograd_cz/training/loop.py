"""`train`: full-batch, online and minibatch gradient descent."""

import math
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ..data import ArrayLike, Dataset, to_real_array, validate_inputs
from ..losses import LossChoice, Objective, Reduction, get_default_loss
from ..matrix import MatrixMLP
from ..network import LayeredNetwork
from ..nn import MLP, Module
from ..utils.progress import Progress
from ..utils.validation import validate_integer
from .batches import load_blocks
from .engines import Engine, EngineChoice, make_engine
from .history import History
from .metrics import MetricAccumulator
from .optimizers import LearningRate, OptimizerName, make_optimizer
from .trainer import DivergenceError, Trainer

DEFAULT_LEARNING_RATE = 0.1
MAX_SHORT_RUN_EPOCHS, MAX_SHORT_RUN_UPDATES = 3, 32  # it can diverge before its history shows it


def train(
    net: Module | MatrixMLP,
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
) -> History:
    """Train any `Module`, or a `MatrixMLP`, in place: Δw = −ε(t) Σ ∇E_k over each batch.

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
    if not isinstance(net, (Module, MatrixMLP)):
        raise TypeError(f"net must be a micrograd_cz.Module or a MatrixMLP; got {net!r:.60}")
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
                bar.advance(len(block.batches), history.format_latest)
                if ends_epoch and validation_data is not None:
                    metrics.add_validation(backend.evaluate(validation_data), len(validation_data))
                if ends_epoch and callback is not None:
                    with trainer.synchronize_parameters():
                        should_stop = callback(len(history.loss), history)
                    if should_stop is True or should_stop is np.True_:
                        break
        _check_divergence(history, is_default_rate=learning_rate is None)
        is_short = (
            0 < len(history.loss) <= MAX_SHORT_RUN_EPOCHS and update_count <= MAX_SHORT_RUN_UPDATES
        )
        if learning_rate is None and is_short and _has_no_side_effects(net, objective, history):
            _check_divergence(_append_final_loss(history, backend, data), is_default_rate=True)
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


def _resolve_objective(
    net: Module | MatrixMLP,
    X: ArrayLike,
    D: ArrayLike,
    loss: LossChoice,
    reduction: Reduction | None,
) -> tuple[Objective, Callable[..., Dataset]]:
    """Return the objective, and a function (X, D) that validates data for it."""
    output_count = net.get_output_count()
    is_count_known = output_count is not None
    if output_count is None:  # calling `net` to find out could consume a draw or advance its state
        row_count = len(validate_inputs(X, net.get_input_count(), None, net.feature_names))
        output_count = max(to_real_array(D, "D").size // row_count, 1)
    if loss is None and isinstance(net, MLP):  # also for a subclass with its own __call__
        names = {"softmax"} if net.softmax else {each.op.name for each in net.layers[-1].neurons}
        loss = get_default_loss(names.pop() if len(names) == 1 else None)
    objective = Objective(loss, reduction, net.get_output_activation(), output_count)
    data_objective = objective
    if objective.has_class_targets and not is_count_known and output_count == 1:
        data_objective = Objective("squared_error", None, None, 1)  # class indices stay a column
    dtype = net.dtype if isinstance(net, MatrixMLP) else float
    return objective, partial(net.validate_dataset, objective=data_objective, dtype=dtype)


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


def _has_no_side_effects(net: Module | MatrixMLP, objective: Objective, history: History) -> bool:
    """Return whether an extra evaluation is known to consume no draw and to advance no state."""
    if history.engine != "scalar":
        return True
    return isinstance(net, LayeredNetwork) and not (
        objective.function or net.get_unsupported_reason()
    )


def _append_final_loss(history: History, engine: Engine, data: Dataset) -> History:
    """Return a copy of `history` that ends with the loss of the final weights."""
    with np.errstate(all="ignore"):
        loss_sum = sum(float(evaluation.losses.sum()) for evaluation in engine.evaluate(data))
    final_loss = loss_sum / len(data) if history.reduction == "mean" else loss_sum
    return replace(history, loss=[*history.loss, final_loss])


def _check_divergence(history: History, is_default_rate: bool) -> None:
    if not history.diverged:
        return
    change = f"the loss rose from {history.initial_loss:.4g} to {history.loss[-1]:.4g}"
    if is_default_rate:
        raise DivergenceError(f"training diverged at the default learning rate: {change}")
    warnings.warn(
        f"training diverged: {change}. Lower learning_rate, or scale the inputs",
        RuntimeWarning,
        skip_file_prefixes=(str(Path(__file__).parent.parent / "_")[:-1],),
    )
