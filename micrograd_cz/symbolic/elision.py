"""Long sums and large matrices, with an ellipsis in place of the middle."""

from collections.abc import Callable, Sequence

from .expressions import Expression, Matrix, Symbol

MAX_LEADING_ITEMS = 4
MAX_MATRIX_SHAPE = 8, 6  # six columns fit a terminal
ELLIPSIS, VERTICAL_ELLIPSIS, DIAGONAL_ELLIPSIS = Symbol("⋯"), Symbol("⋮"), Symbol("⋱")


def elide[T](items: Sequence[T], limit: int | None) -> Sequence[T | None]:
    """Return `items`, or past `limit` only the first few, None and the last.

    >>> elide(range(100), 4)
    [0, 1, None, 99]
    """
    if limit is None or len(items) <= limit:
        return items
    return [*items[: min(max(limit // 2, 1), MAX_LEADING_ITEMS)], None, items[-1]]


def build_matrix(
    shape: tuple[int, int],
    get_entry: Callable[[int, int], Expression],
    symbol: Expression | None,
    is_elided: bool,
) -> Matrix:
    """With `is_elided`, only the corners of a large matrix are built, so it cannot be evaluated."""
    rows, columns = (
        elide(range(count), limit if is_elided else None)
        for count, limit in zip(shape, MAX_MATRIX_SHAPE)
    )

    def get_cell(row: int | None, column: int | None) -> Expression:
        if row is None:
            return DIAGONAL_ELLIPSIS if column is None else VERTICAL_ELLIPSIS
        return ELLIPSIS if column is None else get_entry(row, column)

    entries = tuple(get_cell(row, column) for row in rows for column in columns)
    return Matrix(entries, len(columns), symbol, shape)
