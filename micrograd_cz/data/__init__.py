"""Validation of the inputs X and the targets D, for every caller. Their data is never modified."""

from .arrays import (
    SUM_TOLERANCE,
    Array,
    ArrayLike,
    DTypeLike,
    is_finite,
    require_class_indices,
    require_distributions,
    require_finite,
    require_probabilities,
    to_real_array,
)
from .dataset import Dataset, validate_inputs, validate_targets
from .labels import (
    Names,
    align_outcomes,
    get_column_names,
    require_same_index,
    select_columns,
    select_target_columns,
    validate_names,
)
from .samples import to_items, to_sample_items

__all__ = [
    "SUM_TOLERANCE",
    "Array",
    "ArrayLike",
    "DTypeLike",
    "Dataset",
    "Names",
    "align_outcomes",
    "get_column_names",
    "is_finite",
    "require_class_indices",
    "require_distributions",
    "require_finite",
    "require_probabilities",
    "require_same_index",
    "select_columns",
    "select_target_columns",
    "to_items",
    "to_real_array",
    "to_sample_items",
    "validate_inputs",
    "validate_names",
    "validate_targets",
]
