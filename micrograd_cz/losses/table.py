"""The table of losses. The formula and derivative of each term are a row of `ops.py`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

lazy import numpy as np

from .. import ops
from ..data import SUM_TOLERANCE, require_distributions, require_probabilities
from ..engine import Value, apply
from ..functions import total
from ..tracing.guards import is_in_range, is_sum_in_range
from ..utils.validation import validate_choice

type Reduction = Literal["sum", "mean"]


@dataclass(frozen=True)
class LossSpec:
    """One row of the table."""

    name: str
    default_reduction: Reduction
    canonical_output: str  # the activation under which ∂E_k/∂ξ_j is y_j − d_j, times a sigmoid's λ
    term: ops.Op  # E_k is the sum of term(y_j, d_j) over the outputs, unless `is_categorical`
    logit_term: ops.Op | None = None  # the same as a function of the logits
    valid_outputs: tuple[str, ...] = ()  # empty if any activation is valid
    is_categorical: bool = False  # E_k is one term of all outputs, and y and d each sum to 1

    @property
    def takes_probabilities(self) -> bool:
        return bool(self.valid_outputs)

    def get_term(self, from_logits: bool) -> ops.Op:
        return self.logit_term if from_logits and self.logit_term else self.term

    def compute_sample_loss(
        self, y: Sequence[Value], d: Sequence[Value], from_logits: bool = False
    ) -> Value:
        """Return E_k for the outputs `y`, or the logits, and the targets `d` of one sample."""
        if self.takes_probabilities:
            self._require_probabilities(d, "targets")
            if not from_logits:
                hint = f". Pass {self.canonical_output} outputs, or logits with from_logits=True"
                self._require_probabilities(y, "outputs", hint)
        term = self.get_term(from_logits)
        if self.is_categorical:
            return apply(term, (*y, *d))
        return sum_losses([apply(term, pair) for pair in zip(y, d, strict=True)])

    def _require_probabilities(self, values: Sequence[Value], role: str, hint: str = "") -> None:
        is_valid = is_in_range(values, 0, 1) and (
            not self.is_categorical or is_sum_in_range(values, 1 - SUM_TOLERANCE, 1 + SUM_TOLERANCE)
        )
        if is_valid:
            return
        require = require_distributions if self.is_categorical else require_probabilities
        try:
            require(np.array([value.data for value in values]), f"the {role} of {self.name}")
        except ValueError as error:
            raise ValueError(f"{error}{hint}") from None


# fmt: off
LOSSES = {spec.name: spec for spec in [
    LossSpec("squared_error", "sum", "identity", ops.SQUARED_ERROR),
    LossSpec("mean_squared_error", "mean", "identity", ops.SQUARED_ERROR),
    LossSpec("binary_cross_entropy", "sum", "sigmoid", ops.BINARY_CROSS_ENTROPY,
             ops.BCE_WITH_LOGITS, valid_outputs=("sigmoid", "softmax")),
    LossSpec("cross_entropy", "mean", "softmax", ops.CROSS_ENTROPY,
             ops.CROSS_ENTROPY_WITH_LOGITS, valid_outputs=("softmax",), is_categorical=True),
]}
# fmt: on


def get_default_loss(output: str | None) -> str:
    """Return the loss whose canonical output is `output`, and otherwise squared error."""
    names = (spec.name for spec in LOSSES.values() if spec.canonical_output == output)
    return next(names, "squared_error")


def resolve_reduction(reduction: str | None, default: Reduction) -> Reduction:
    if reduction is None:
        return default
    return "mean" if validate_choice("reduction", reduction, ("sum", "mean")) == "mean" else "sum"


def sum_losses(terms: Sequence[Value]) -> Value:
    """Return the sum of `terms`, without a node for a sum of one."""
    return terms[0] if len(terms) == 1 else total(terms)
