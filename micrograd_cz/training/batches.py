"""The batch loader: samples in the order of training, a block of batches at a time.

A small network pays for each NumPy call, not for the arithmetic. So whatever need not be done for
each batch is done once for a block: gathering rows, summing losses, checking for overflow. A block
is a part of one epoch, or several whole epochs.
"""

from collections.abc import Iterator
from itertools import chain, repeat
from typing import Literal, NamedTuple

import numpy as np

from ..data import Array, Dataset, DTypeLike

MIN_BATCHES, MAX_BATCHES = 4, 512  # in one block
MIN_BLOCK_REUSES = 8  # the views of a block of several epochs take time to make


class Minibatch(NamedTuple):
    """Views into a block's arrays, with a column for each sample."""

    X: Array  # with a first row of ones
    D: Array
    Y: Array  # a buffer for the outputs
    losses: Array  # a buffer for each E_k
    row_numbers: Array  # in the caller's data
    size: int


class BatchBlock:
    """Buffers for `row_count` rows of each of `epoch_count` epochs, split into batches."""

    def __init__(
        self,
        data: Dataset,
        epoch_count: int,
        row_count: int,
        batch_size: int,
        output_count: int,
        dtype: DTypeLike,
    ) -> None:
        self.epoch_count = epoch_count
        size = epoch_count * row_count
        self._X = np.ones((size, 1 + data.X.shape[1]), dtype)
        # This order keeps a batch's targets contiguous, or at least in long runs.
        order: Literal["C", "F"] = "F" if batch_size < data.output_count else "C"
        self._D = np.empty((data.output_count, size), dtype, order)
        self._Y = np.empty((output_count, size), dtype, order)
        self._losses, self._row_numbers = np.empty(size), np.empty(size, np.intp)
        self._data = data
        self._loaded_rows: Array | slice | None = None
        self.all_samples = self._make_view(0, size)
        self.batches = [
            self._make_view(start, min(start + batch_size, epoch_start + row_count))
            for epoch_start in range(0, size, row_count)
            for start in range(epoch_start, epoch_start + row_count, batch_size)
        ]

    def _make_view(self, start: int, stop: int) -> Minibatch:
        rows = slice(start, stop)
        X, D, Y = self._X[rows].T, self._D[:, rows], self._Y[:, rows]
        return Minibatch(X, D, Y, self._losses[rows], self._row_numbers[rows], stop - start)

    def load(self, rows: Array | slice) -> None:
        """Copy `rows` of the data into the buffers. A slice is repeated for each epoch."""
        if rows is self._loaded_rows:
            return
        self._loaded_rows = rows
        X, D = self._data.get_batch(rows)
        self._X.reshape(-1, len(X), self._X.shape[1])[..., 1:] = X
        self._D.reshape(len(self._D), -1, len(X), copy=False)[...] = D.T[:, None]
        row_numbers = np.arange(rows.start, rows.stop) if isinstance(rows, slice) else rows
        self._row_numbers.reshape(-1, len(X))[...] = row_numbers


def load_blocks(
    data: Dataset,
    epoch_count: int,
    batch_size: int,
    rng: np.random.Generator | None,
    *,
    output_count: int,
    dtype: DTypeLike,
    capacity: int,
    needs_epoch_boundary: bool,
) -> Iterator[tuple[BatchBlock, bool]]:
    """Yield blocks of about `capacity` samples, each with whether it ends an epoch."""
    p = len(data)
    capacity = min(capacity, MAX_BATCHES * batch_size)
    rows_per_block = min(max(capacity // batch_size, MIN_BATCHES) * batch_size, p)
    max_epochs_per_block = min(capacity // p, epoch_count // MIN_BLOCK_REUSES)
    epochs_per_block = 1 if needs_epoch_boundary else max(max_epochs_per_block, 1)
    full_block_count, remainder = divmod(epoch_count, epochs_per_block)
    parts = [slice(start, min(start + rows_per_block, p)) for start in range(0, p, rows_per_block)]
    blocks: dict[tuple[int, int], BatchBlock] = {}  # by shape, so that buffers are reused
    for block_epochs in chain(repeat(epochs_per_block, full_block_count), repeat(1, remainder)):
        order = None if rng is None else _draw_permutations(rng, block_epochs, p)
        for part in parts:
            shape = block_epochs, part.stop - part.start
            if shape not in blocks:
                blocks[shape] = BatchBlock(data, *shape, batch_size, output_count, dtype)
            blocks[shape].load(part if order is None else order[:, part].ravel())
            yield blocks[shape], part.stop == p


def _draw_permutations(rng: np.random.Generator, epoch_count: int, p: int) -> Array:
    order = np.empty((epoch_count, p), np.min_scalar_type(p))
    order[...] = np.arange(p, dtype=order.dtype)
    return rng.permuted(order, axis=1, out=order)
