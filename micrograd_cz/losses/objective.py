"""A loss and a reduction, resolved for a network's output activation.

Arrays here have a column for each sample, as in `matrix.py`.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

lazy import numpy as np

from ..data import Array
from ..engine import Value
from ..functions import Sample, dot
from ..primitives import ARRAYS
from ..tracing.guards import is_in_range
from ..utils.validation import validate_choice
from . import functions
from .table import LOSSES, LossSpec, get_default_loss, resolve_reduction
lazy from ..tracing.batch import BatchFunction
lazy from ..tracing.batch_loss import require_loss_value

type LossChoice = str | Callable[..., Value] | None


class ClassTargets(Sample):
    """A classifier's row of targets. In `y[d]`, `d == 2` and `if d`, it stands for its class."""

    @property
    def class_index(self) -> Value:
        if not is_in_range([dot(self, self)], 1, 1):
            raise ValueError(f"as a class, d must be one-hot; got {[d.data for d in self]}")
        return dot(range(len(self)), self)

    def __index__(self) -> int:
        return self.class_index.__index__()

    def __bool__(self) -> bool:
        return bool(self.class_index)

    def __eq__(self, other: object) -> bool:
        return super().__eq__(other) if isinstance(other, list) else other == self.class_index.data

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:  # type: ignore[override]
        return self.__index__()


class Objective:
    """The arguments `loss` and `reduction`, for a network with `output_count` outputs.

    `output` names their activation, or is None if it is unknown. `spec` is None for a custom loss.
    """

    def __init__(
        self, loss: LossChoice, reduction: str | None, output: str | None, output_count: int
    ) -> None:
        self.output, self.output_count = output, output_count
        self.loss = loss = get_default_loss(output) if loss is None else loss
        self.spec = spec = _find_spec(loss)
        self.function = loss if callable(loss) and spec is None else None
        inner = loss.func if isinstance(loss, partial) else loss
        inner_spec = _find_spec(inner)
        self.name: str = spec.name if spec else getattr(inner, "__name__", type(inner).__name__)
        self.reduction = resolve_reduction(reduction, spec.default_reduction if spec else "mean")
        self.is_mean = self.reduction == "mean"
        if spec and spec.valid_outputs and output and output not in spec.valid_outputs:
            raise ValueError(
                f"{spec.name} needs a {' or '.join(spec.valid_outputs)} output, not {output}; "
                f'build the network with output="{spec.canonical_output}", or use squared_error'
            )
        self.has_canonical_link = spec is not None and spec.canonical_output == output
        self.from_logits = self.has_canonical_link and output != "identity"
        self.has_class_targets = output == "softmax" or bool(
            inner_spec and inner_spec.is_categorical
        )

    def compute_sample_loss(self, y: Sequence[Value], d: Sequence[Value]) -> Value:
        """Return E_k on Values. If `from_logits` is set, `y` holds the logits."""
        if self.spec:
            return self.spec.compute_sample_loss(y, d, self.from_logits)
        assert self.function is not None
        target_type = ClassTargets if self.has_class_targets else Sample
        outputs, targets = (
            y[0] if len(y) == 1 else Sample(y),
            d[0] if len(d) == 1 else target_type(d),
        )
        return require_loss_value(self.function(outputs, targets))

    def compute_sample_losses(self, Y: Array, D: Array) -> Array:
        """Return E_k for each sample. If `from_logits` is set, `Y` holds the logits."""
        losses: Array
        if self.spec is None:
            losses = self.trace_loss().compute_outputs(np.concatenate([Y, D]))[:, 0]
        elif self.spec.is_categorical and self.from_logits:  # ln Σ exp(ξ_j) − Σ d_j ξ_j
            largest = Y.max(axis=0)
            shifted = Y - largest
            losses = np.log(np.exp(shifted, shifted).sum(axis=0))
            losses += largest - np.einsum("jk,jk->k", D, Y)
        else:
            losses = self.spec.get_term(self.from_logits).kernel(Y, D).sum(axis=0)
        return losses

    def compute_output_gradient(self, Y: Array, D: Array) -> Array:
        """Return ∂E_k/∂y_j for each output and sample. `Y` holds the outputs."""
        if self.spec is None:
            return self.trace_loss().compute_row_gradients(np.concatenate([Y, D]))[1]
        dE_dy: Array = self.spec.term.derivative(ARRAYS, None, Y, D)[0]
        return dE_dy

    def trace_loss(self, **options: Any) -> BatchFunction:
        """Return E_k as a function of the column y₁, …, y_m, d₁, …, d_m, differentiable in y."""
        m = self.output_count
        return BatchFunction(
            lambda values: self.compute_sample_loss(values[:m], values[m:]),
            variable_count=m,
            **options,
        )


def _find_spec(loss: str | Callable[..., Value]) -> LossSpec | None:
    """Return the row for a name or for a function of `losses`. A custom function has none."""
    if callable(loss):
        return next(
            (spec for name, spec in LOSSES.items() if getattr(functions, name) is loss), None
        )
    return LOSSES[validate_choice("loss", loss, LOSSES)]
