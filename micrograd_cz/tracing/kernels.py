"""Instructions bound to arrays. Each has a forward and a backward pass of a few NumPy calls.

Views and buffers are made once, because on small arrays that costs as much as the arithmetic.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial

import numpy as np

from ..data import Array
from ..primitives import ARRAYS
from . import ir
from .ir import GradientTarget, Instruction, SlotOperand

# Multiplications in one sample's matrix product. `einsum` gains on BLAS as a block gets more rows.
MIN_BLAS_SIZE_PER_ROW = 16


def _make_view(array: Array, slots: Array, strides: tuple[int, ...]) -> Array:
    """Return `array[slots]` without a copy."""
    row_bytes, item_bytes = array.shape[1] * array.itemsize, array.itemsize
    shape = *slots.shape, array.shape[1]
    byte_strides = *(stride * row_bytes for stride in strides), item_bytes
    return np.ndarray(shape, float, array.data, slots.item(0) * row_bytes, byte_strides)


class Reader:
    """Provides `values[operand.slots]` in `array`, which is a view where that is possible."""

    def __init__(self, values: Array, operand: SlotOperand) -> None:
        self._values, self._slots, self.is_view = values, operand.slots, bool(operand.strides)
        if operand.strides:
            self.array = _make_view(values, operand.slots, operand.strides)
        else:
            self.array = np.empty((*operand.slots.shape, values.shape[1]))

    def read(self) -> Array:
        if not self.is_view:
            self._values.take(self._slots, 0, self.array, "clip")  # "raise" would buffer the result
        return self.array


class Accumulator:
    """Implements `grads[target.slots] += contribution`, also where a slot occurs repeatedly.

    A kernel may compute its contribution into `buffer`, which saves a copy.
    """

    def __init__(self, grads: Array, target: GradientTarget) -> None:
        self._grads, self._target = grads, target
        self._view = _make_view(grads, target.slots, target.strides) if target.strides else None
        if self._view is not None and target.is_first_write:
            self.buffer = self._view
        else:
            self.buffer = np.empty((*target.slots.shape, grads.shape[1]))

    def add(self, contribution: Array) -> None:
        view = self._view
        if contribution is view:
            return
        if view is not None and self._target.is_first_write:
            view[...] = contribution
        elif view is not None:
            view += contribution
        elif self._target.duplicates:
            rows = contribution.reshape(self._target.slots.size, -1)
            for slots, positions in self._target.duplicates:
                self._scatter(slots, np.add.reduce(rows.take(positions, 0), 1))
        else:
            self._scatter(self._target.slots, contribution)

    def _scatter(self, slots: Array, contribution: Array) -> None:
        if not self._target.is_first_write:
            contribution = contribution + self._grads.take(slots, 0)
        self._grads[slots] = contribution


class Kernel(ABC):
    """`y` is the instruction's result, and `upstream` the gradient with respect to it."""

    def __init__(self, instruction: Instruction, values: Array, grads: Array) -> None:
        self.op = instruction.op
        slots = slice(instruction.start, instruction.start + math.prod(instruction.shape))
        self.y = values[slots].reshape(*instruction.shape, -1)
        self.upstream = grads[slots].reshape(self.y.shape)

    @abstractmethod
    def forward(self) -> None: ...

    @abstractmethod
    def backward(self) -> None: ...


def _make_accumulator(grads: Array, operand: SlotOperand) -> Accumulator | None:
    return Accumulator(grads, operand.gradient_target) if operand.gradient_target else None


class ElementwiseKernel(Kernel):
    """Any operation of the table, by its own array function and derivative rule."""

    def __init__(self, instruction: Instruction, values: Array, grads: Array) -> None:
        super().__init__(instruction, values, grads)
        readers = [Reader(values, operand) for operand in instruction.operands]
        self._xs = [reader.array for reader in readers]
        self._gathers = [reader for reader in readers if not reader.is_view]
        self._accumulators = [_make_accumulator(grads, operand) for operand in instruction.operands]
        self._takes_out = self.op.arity == 1 or isinstance(self.op.kernel, np.ufunc)

    def forward(self) -> None:
        for reader in self._gathers:
            reader.read()
        if self._takes_out:
            self.op.kernel(*self._xs, out=self.y)
        else:
            self.y[...] = self.op.kernel(*self._xs)

    def backward(self) -> None:
        partials = self.op.derivative(ARRAYS, self.y, *self._xs)
        for accumulator, local in zip(self._accumulators, partials):
            if accumulator is None:
                continue
            if type(local) is float and local == 1:
                accumulator.add(self.upstream)
            else:
                accumulator.add(np.multiply(self.upstream, local, accumulator.buffer))


class ReductionKernel(Kernel):
    """TOTAL or MAX over the first axis of one operand."""

    def __init__(self, instruction: Instruction, values: Array, grads: Array) -> None:
        super().__init__(instruction, values, grads)
        self._reader = Reader(values, instruction.operands[0])
        self._accumulator = _make_accumulator(grads, instruction.operands[0])
        self._ufunc: np.ufunc = np.maximum if self.op is ir.MAX else np.add

    def forward(self) -> None:
        self._ufunc.reduce(self._reader.read(), 0, None, self.y)

    def backward(self) -> None:
        if accumulator := self._accumulator:
            accumulator.buffer[...] = self.upstream
            accumulator.add(accumulator.buffer)


class MatmulKernel(Kernel):
    """Y = W·X for each group's matrix W. X has a column for each sample, and each use of W on it.

    The backward pass is the textbook's: ∂E/∂W = δ·Xᵀ and ∂E/∂X = Wᵀ·δ, where δ = ∂E/∂Y.
    """

    def __init__(
        self, instruction: Instruction, values: Array, grads: Array, W: Array, dW: Array
    ) -> None:
        super().__init__(instruction, values, grads)
        weights, inputs = instruction.operands
        self._X, self._dX = Reader(values, inputs), _make_accumulator(grads, inputs)
        X, Y, δ = map(_to_matrices, (self._X.array, self.y, self.upstream))
        self._compute_Y = _bind_product(W, X, Y)
        if self._dX:  # only the first rows of X need a gradient
            dX = _to_matrices(self._dX.buffer)
            self._compute_dX = _bind_product(W.mT[:, : dX.shape[1]], δ, dX)
        self._dW = dW if weights.gradient_target else None
        if self._dW is not None:
            self._dW_term = np.empty_like(dW)  # a tied matrix gets a term from each instruction
            self._compute_dW_term = _bind_product(δ, X.mT, self._dW_term)

    def forward(self) -> None:
        self._X.read()
        self._compute_Y()

    def backward(self) -> None:
        if self._dW is not None:
            self._compute_dW_term()
            self._dW += self._dW_term
        if self._dX:
            self._compute_dX()
            self._dX.add(self._dX.buffer)


def _to_matrices(array: Array) -> Array:
    """Return a view of (groups, rows, uses, samples) as (groups, rows, columns)."""
    return array.reshape(*array.shape[:2], -1, copy=False)


def _bind_product(A: Array, B: Array, out: Array) -> Callable[[], object]:
    """Return the fastest call that writes the stacked matrix product A·B into `out`."""
    # `dot` has the least overhead, but skips a 1×1 factor of 0, which would hide 0 · ∞.
    if len(out) == 1 and out.flags.c_contiguous and min(A.size, B.size) > 1:
        return partial(A[0].dot, B[0], out[0])
    return partial(np.multiply if A.shape[2] == 1 else np.matmul, A, B, out)


class InnerKernel(Kernel):
    """Y = L·R for each sample and group, where both matrices depend on the sample."""

    def __init__(self, instruction: Instruction, values: Array, grads: Array) -> None:
        super().__init__(instruction, values, grads)
        self._left, self._right = (Reader(values, each) for each in instruction.operands)
        self._d_left, self._d_right = (_make_accumulator(grads, x) for x in instruction.operands)
        product_size = math.prod(instruction.shape[1:]) * self._left.array.shape[2]
        self._uses_blas = product_size >= MIN_BLAS_SIZE_PER_ROW * max(values.shape[1], 32)

    def forward(self) -> None:
        self._L, self._R = self._stack(self._left.read()), self._stack(self._right.read())
        self._multiply(self._L, self._R, self.y)

    def backward(self) -> None:
        δ = self._stack(self.upstream)
        if d_left := self._d_left:
            d_left.add(self._multiply(δ, self._R.mT, d_left.buffer))
        if d_right := self._d_right:
            L = self._L[..., : d_right.buffer.shape[1]]  # only the first rows of R need a gradient
            d_right.add(self._multiply(L.mT, δ, d_right.buffer))

    def _stack(self, array: Array) -> Array:
        """Return `array` as a matrix for each sample and group. BLAS needs those contiguous."""
        matrices = array.transpose(3, 0, 1, 2)
        return matrices.copy() if self._uses_blas else matrices

    def _multiply(self, A: Array, B: Array, out: Array) -> Array:
        if self._uses_blas:
            out[...] = (A @ B).transpose(1, 2, 3, 0)
        else:
            np.einsum("sgik,sgkj->gijs", A, B, out=out)
        return out
