"""`Module`, the base class of everything that has parameters, and its inputs and outputs."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, wraps
from itertools import repeat
from typing import Any

lazy import numpy as np

from ..data import (
    Array,
    ArrayLike,
    Dataset,
    DTypeLike,
    Names,
    require_probabilities,
    to_sample_items,
    validate_inputs,
    validate_names,
)
from ..engine import Operand, Value
from ..functions import Sample, to_values
from ..losses import Objective
from ..utils.formatting import format_subscript
from .overrides import PACKAGE_PREFIX, find_replaced_method
lazy from ..tracing.batch import BatchFunction

type Inputs = Operand | Iterable[Operand]
type Outputs = Any  # a Value for one output and else a list, which no static type can determine


class Module:
    """Anything with parameters. With `__call__` for one sample, it can be trained and predict.

    >>> class Line(Module):
    ...     def __init__(self):
    ...         self.slope = Value(2)
    ...     def __call__(self, x):
    ...         return self.slope * x[0]
    ...     def parameters(self):
    ...         return [self.slope]
    >>> Line().predict([1, 3]).tolist()
    [[2.0], [6.0]]
    """

    _feature_names: Names | None = None
    _target_names: Names | None = None
    trained_input_count = 0  # the columns of X in the last call to `train`, or 0 before any

    def __init_subclass__(cls, **options: object) -> None:
        super().__init_subclass__(**options)
        is_own_class = cls.__module__.startswith(PACKAGE_PREFIX)  # `make_weight` marks its weights
        if not is_own_class and callable(method := vars(cls).get("parameters")):
            cls.parameters = _mark_parameters(method)  # type: ignore[method-assign, assignment]

    def __call__(self, x: Any) -> Outputs:
        """Return the outputs for one sample: a list of Values, or a bare Value if there is one."""
        raise NotImplementedError(f"{type(self).__name__} must define __call__(self, x)")

    def parameters(self) -> list[Value]:
        return []

    def zero_grad(self) -> None:
        for parameter in self.parameters():
            parameter.grad = 0.0

    def compute_outputs(self, x: Inputs) -> tuple[Value, ...]:
        """Return the result of a call as a tuple, for any number of outputs."""
        outputs = self(Sample(to_inputs(x, self.feature_names)))
        return to_values(outputs if isinstance(outputs, Iterable) else [outputs])

    def predict(self, X: ArrayLike) -> Array:
        """Return the outputs for p samples, with the shape (p, m), from a trace of one call."""
        inputs = validate_inputs(X, self.get_input_count(), names=self.feature_names)
        known_count = len(self.feature_names or ()) or self.trained_input_count
        if inputs.shape[1] == 1 < known_count and np.ndim(X) == 1:  # the vector is one sample
            inputs = validate_inputs(inputs[:, 0], known_count)
        return BatchFunction(self.compute_outputs).compute_outputs(inputs.T)

    @property
    def feature_names(self) -> Names | None:
        """The names by which the pandas columns of X are matched. None matches by position."""
        return self._feature_names

    @feature_names.setter
    def feature_names(self, names: Iterable[str] | None) -> None:
        self._feature_names = validate_names("feature_names", names, self.get_input_count())

    @property
    def target_names(self) -> Names | None:
        """The names by which the pandas columns of D are matched. None matches by position."""
        return self._target_names

    @target_names.setter
    def target_names(self, names: Iterable[str] | None) -> None:
        self._target_names = validate_names("target_names", names, self.get_output_count())

    @property
    def overrides_forward(self) -> bool:
        """Whether the forward pass calls a method that is not the package's own."""
        return bool(find_replaced_method(self))

    def get_unsupported_reason(self) -> str:
        """Return why this model cannot run on weight matrices, or "" if it can."""
        return "it is not an MLP"

    def get_input_count(self) -> int | None:
        """Return the number of inputs, or None if only a call can determine it."""
        return None

    def get_output_count(self) -> int | None:
        """Return the number of outputs, or None if only a call can determine it."""
        return None

    def get_output_activation(self) -> str | None:
        """Return the name of the outputs' activation, or None if it is unknown or they differ."""
        return None

    def validate_dataset(
        self,
        X: object,
        D: object,
        objective: Objective,
        dtype: DTypeLike = float,
        *,
        training_data: Dataset | None = None,
    ) -> Dataset:
        """Return the samples, validated for this model and `objective`.

        pandas columns are matched to the names of `training_data` if given, and else the model's.
        """
        names = self if training_data is None else training_data
        data = Dataset.from_data(
            X,
            D,
            self.get_input_count() if training_data is None else training_data.X.shape[1],
            objective.output_count,
            classes=objective.has_class_targets,
            dtype=dtype,
            feature_names=names.feature_names,
            target_names=names.target_names,
        )
        spec = objective.spec
        if spec and spec.takes_probabilities and not objective.has_class_targets:
            require_probabilities(data.D, f"under {objective.name}, D")
        return data


def _mark_parameters(
    get_parameters: Callable[[Module], Iterable[Value]],
) -> Callable[[Module], Iterable[Value]]:
    """Make `parameters()` set `is_parameter`, so that `p -= 0.1 * p.grad` can warn."""

    @wraps(get_parameters)
    def parameters(self: Module, *arguments: object, **options: object) -> Iterable[Value]:
        values = list(get_parameters(self, *arguments, **options))
        for value in values:
            if isinstance(value, Value):
                value.is_parameter = True
        return values

    return parameters


def make_weight(number: float, *indices: int) -> Value:
    """Return a parameter, which is labeled w_ji if it has the `indices` j and i."""
    weight = Value(number, label="w" + format_subscript(*indices) if indices else "")
    weight.is_parameter = True
    return weight


def assign_weights(weights: Iterable[Value], numbers: Iterable[float]) -> None:
    """Set the `data` of each weight, or of none if a tied weight would get two numbers."""
    new_values: dict[Value, float] = {}
    for weight, number in zip(weights, numbers, strict=True):
        if new_values.setdefault(weight, number) != number:
            raise ValueError(f"a tied weight cannot be both {new_values[weight]} and {number}")
    for weight, number in new_values.items():
        weight.data = number


def to_inputs(x: Any, names: Names | None = None) -> tuple[Value, ...]:
    """Return one sample as Values. A plain number becomes a leaf labeled xᵢ, or with its name."""
    items = to_sample_items(x, names)
    if all(map(isinstance, items, repeat(Value))):
        return tuple(items)
    labels = names if names and len(names) == len(items) else _get_input_labels(len(items))
    try:
        return tuple(
            [a if isinstance(a, Value) else Value(a, label=b) for a, b in zip(items, labels)]
        )
    except TypeError as error:
        if not any(isinstance(item, Iterable) for item in items):
            raise
        raise TypeError(f"{error}; a call takes one sample, and predict(X) takes many") from None


@lru_cache(maxsize=16)
def _get_input_labels(count: int) -> Names:
    return tuple("x" + format_subscript(i) for i in range(1, count + 1))


def to_outputs(values: Sequence[Value], names: Names | None = None) -> Value | Sample:
    """Return a bare Value or a `Sample`. With `names`, a loss can match pandas targets by name."""
    if names and len(values) > 1:
        for value, name in zip(values, names):
            value.target_name = name
    return values[0] if len(values) == 1 else Sample(values)
