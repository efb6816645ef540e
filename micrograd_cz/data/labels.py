"""pandas labels: rows must have the same index, and columns and outcomes are matched by name.

pandas is optional and never imported here. An object can be a DataFrame only if it is loaded.
"""

import sys
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from itertools import islice
from typing import TYPE_CHECKING, TypeIs

if TYPE_CHECKING:
    import pandas as pd  # type: ignore[import-untyped, unused-ignore]

type Names = tuple[str, ...]


def is_frame(data: object) -> TypeIs[pd.DataFrame]:
    return isinstance(data, getattr(sys.modules.get("pandas"), "DataFrame", ()))


def is_series(data: object) -> TypeIs[pd.Series]:
    return isinstance(data, getattr(sys.modules.get("pandas"), "Series", ()))


def get_column_names(data: object, *, one_sample: bool = False) -> Names | None:
    """Return the columns of a DataFrame, or the name of a Series, as strings.

    With `one_sample`, a Series is a row, so its index names the columns.
    """
    if is_frame(data):
        return tuple(map(str, data.columns))
    if is_series(data) and one_sample:
        return tuple(map(str, data.index))
    return (str(data.name),) if is_series(data) and data.name is not None else None


def validate_names(name: str, names: Iterable[str] | None, count: int | None) -> Names | None:
    """Return `names` as a tuple of `count` strings. None stays None."""
    if names is None:
        return None
    if isinstance(names, str) or not isinstance(names, Iterable):
        raise TypeError(f"{name} must be a list of strings, or None; got {names!r:.60}")
    result = tuple(map(str, names))
    if count is not None and len(result) != count:
        raise ValueError(f"{name} must have {count} name(s); got {len(result)}")
    return result


def select_columns(
    data: object, names: Names | None, name: str, *, allow_extra: bool = True
) -> object:
    """Return the columns `names` of a DataFrame or of a row given as a Series, in that order.

    Data without labels is returned unchanged, and so is any data if `names` is None.
    """
    if names is None:
        return data
    if set(names) <= set(getattr(data, "_fields", ())):  # a row of `DataFrame.itertuples`
        return [getattr(data, each) for each in names]
    if isinstance(data, (list, tuple)) and data and _is_labeled_row(data[0]):
        return [select_columns(row, names, name, allow_extra=allow_extra) for row in data]
    if is_frame(data):
        labels = get_column_names(data) or ()
        if labels == names:
            return data
        return data.iloc[:, _find_indices(labels, names, name, allow_extra)]
    if is_series(data):
        if len(names) > 1 or names[0] in data.index:
            labels = get_column_names(data, one_sample=True) or ()
            if labels == names:
                return data
            return data.iloc[_find_indices(labels, names, name, allow_extra)]
        _find_indices(get_column_names(data) or names, names, name, allow_extra)
    return data


def _is_labeled_row(row: object) -> bool:
    return is_series(row) or hasattr(row, "_fields")


def _find_indices(labels: Names, names: Names, name: str, allow_extra: bool) -> list[int]:
    indices = {label: index for index, label in enumerate(labels)}
    if missing := [each for each in names if each not in indices]:
        raise ValueError(
            f"{name} has no column {_format_labels(missing)}: columns are matched by name, and "
            f"{name} has {_format_labels(labels)}. Rename them, or pass {name}.to_numpy() to "
            "match by position"
        )
    label_counts, name_counts = Counter(labels), Counter(names)
    if repeated := [each for each in name_counts if label_counts[each] + name_counts[each] > 2]:
        raise ValueError(
            f"the columns of {name} cannot be matched by name: {_format_labels(repeated)} is "
            "repeated. Give each column its own name"
        )
    if not allow_extra and (extra := [each for each in labels if each not in name_counts]):
        raise ValueError(
            f"{name} must have the columns {_format_labels(names)}; "
            f"got also {_format_labels(extra)}"
        )
    return [indices[each] for each in names]


def require_same_index(**arguments: object) -> None:
    """Raise if two pandas arguments have different indexes. The keywords are their names."""
    indexes = [(name, x.index) for name, x in arguments.items() if is_frame(x) or is_series(x)]
    for name, index in indexes[1:]:
        first_name, first_index = indexes[0]
        if not index.equals(first_index):
            raise ValueError(
                f"{first_name} and {name} have different indexes ({_format_labels(first_index)} "
                f"and {_format_labels(index)}), so the pairing of their rows is ambiguous. Pass "
                f"{name}.loc[{first_name}.index] to pair by label, or {name}.to_numpy() to pair "
                "by position"
            )


def select_target_columns(D: object, names: Names | None, sample_count: int, name: str) -> object:
    """Return the targets `D` in the order of `names`. A single column is not matched by name.

    It has no order, and it may hold the class indices of several outputs.
    """
    is_column = getattr(D, "shape", ())[1:] == (1,)
    if is_column or (is_series(D) and (sample_count > 1 or len(D) == 1)):
        return D
    return select_columns(D, names, name, allow_extra=False)


def align_outcomes(p: object, q: object) -> tuple[object, object]:
    """Return two distributions with their outcomes in one order.

    If both are Series or dicts, outcomes match by label, and one that is absent has probability 0.
    """
    by_outcome_p, by_outcome_q = _to_outcome_dict(p, "p"), _to_outcome_dict(q, "q")
    if by_outcome_p is None or by_outcome_q is None:
        return p, q
    outcomes = by_outcome_p | by_outcome_q
    return (
        [by_outcome_p.get(outcome, 0.0) for outcome in outcomes],
        [by_outcome_q.get(outcome, 0.0) for outcome in outcomes],
    )


def _to_outcome_dict(distribution: object, name: str) -> dict[Hashable, object] | None:
    if isinstance(distribution, Mapping):
        return dict(distribution)
    if is_frame(distribution) and distribution.shape[1] == 1:
        distribution = distribution.iloc[:, 0]
    if not is_series(distribution):
        return None
    index = distribution.index
    if not index.is_unique:
        repeated = _format_labels(index[index.duplicated()])
        raise ValueError(f"the outcomes of {name} must be unique; got {repeated} more than once")
    # nan differs from itself, so it would be a different outcome in each distribution.
    is_missing = index.to_flat_index().isna()
    return {
        None if missing else label: x for label, x, missing in zip(index, distribution, is_missing)
    }


def _format_labels(labels: Iterable[object], max_count: int = 6) -> str:
    texts = [repr(label) for label in islice(labels, max_count + 1)]
    return ", ".join(texts if len(texts) <= max_count else [*texts[:max_count], "…"])
