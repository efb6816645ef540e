"""Long sums and large matrices, with an ellipsis in place of the middle."""

from collections.abc import Sequence

from .expressions import Symbol

MAX_LEADING_ITEMS = 4
ELLIPSIS, VERTICAL_ELLIPSIS, DIAGONAL_ELLIPSIS = Symbol("⋯"), Symbol("⋮"), Symbol("⋱")


def elide[T](items: Sequence[T], limit: int | None) -> Sequence[T | None]:
    """Return `items`, or past `limit` only the first few, None and the last.

    >>> elide(range(100), 4)
    [0, 1, None, 99]
    """
    if limit is None or len(items) <= limit:
        return items
    return [*items[: min(max(limit // 2, 1), MAX_LEADING_ITEMS)], None, items[-1]]
