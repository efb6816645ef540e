"""Execution of a program, forward and backward, on a block of samples."""

import threading
from functools import lru_cache

import numpy as np

from ..data import Array, is_finite
from ..ops import Op
from . import ir
from .ir import Instruction, Program, Stage
from .kernels import ElementwiseKernel, InnerKernel, Kernel, MatmulKernel, Reader, ReductionKernel

_KERNEL_TYPES: dict[Op, type[Kernel]] = {
    ir.INNER: InnerKernel,
    ir.TOTAL: ReductionKernel,
    ir.MAX: ReductionKernel,
}

# These treat inf and nan as the scalar engine does. Any other may return one in place of an error.
_NEVER_RAISING_OPS = {
    "add", "sub", "mul", "neg", "abs", "identity", "maximum", "minimum", "relu", "leaky_relu",
    "tanh", "sigmoid", "softplus", "total", "matmul", "inner", "max", "detach", "equal",
}  # fmt: skip


class _WeightMatrices:
    """The weights of all matrix products, in one vector. A tied matrix is stored once."""

    def __init__(self, stage: Stage) -> None:
        matrices = [each.operands[0].slots for each in stage.instructions if each.op is ir.MATMUL]
        distinct = {matrix.tobytes(): matrix.ravel() for matrix in matrices}
        sizes = [matrix.size for matrix in distinct.values()]
        self._starts = dict(zip(distinct, np.cumulative_sum([0, *sizes]).tolist()))
        self.slots = np.concatenate([np.empty(0, np.intp), *distinct.values()])
        self.values, self.grads = np.zeros((2, len(self.slots)))

    def get_views(self, slots: Array) -> tuple[Array, Array]:
        """Return the matrix of the uniform `slots`, and its gradient."""
        start = self._starts[slots.tobytes()]
        entries = slice(start, start + slots.size)
        return self.values[entries].reshape(slots.shape), self.grads[entries].reshape(slots.shape)


class _StageExecutor:
    """The value and the gradient of each slot of a stage, for `column_count` samples."""

    def __init__(self, stage: Stage, column_count: int) -> None:
        self.values = np.empty((stage.slot_count, column_count))
        self.grads = np.zeros((stage.slot_count, column_count))
        self.weights = _WeightMatrices(stage)
        self._accumulator_slots = stage.accumulator_slots
        self._kernels = list(map(self._make_kernel, stage.instructions))
        pairs = zip(self._kernels, stage.instructions)
        self._backward_kernels = [kernel for kernel, each in pairs if each.is_differentiated][::-1]
        self._checked_results = [
            kernel.y
            for kernel in self._kernels
            if not (kernel.op.is_builtin and kernel.op.name in _NEVER_RAISING_OPS)
        ]

    def _make_kernel(self, instruction: Instruction) -> Kernel:
        if instruction.op is ir.MATMUL:
            W, dW = self.weights.get_views(instruction.operands[0].slots)
            return MatmulKernel(instruction, self.values, self.grads, W, dW)
        kernel_type = _KERNEL_TYPES.get(instruction.op, ElementwiseKernel)
        return kernel_type(instruction, self.values, self.grads)

    def forward(self) -> bool:
        for kernel in self._kernels:
            kernel.forward()
        return all(map(is_finite, self._checked_results))

    def backward(self) -> None:
        if len(self._accumulator_slots):
            self.grads[self._accumulator_slots] = 0
        for kernel in self._backward_kernels:
            kernel.backward()


class Executor:
    """A program with its arrays, for blocks of `row_count` samples. Each run overwrites them."""

    def __init__(self, program: Program, row_count: int) -> None:
        self.program = program
        self._uniform = _StageExecutor(program.uniform, 1)
        self._batched = _StageExecutor(program.batched, row_count)
        self._uniform_values = self._uniform.values[:, 0]
        self._arguments = self._batched.values[: program.argument_count]
        self._batched.values[program.argument_count] = 1.0
        self._outputs = Reader(self._batched.values, program.outputs)
        self._batched.grads[program.outputs.slots[0]] = 1.0  # nothing adds to this seed
        self.outputs = self._outputs.array  # a column for each sample
        self.argument_grads = self._batched.grads[: program.argument_count]
        self.leaf_grads = self._uniform.grads[:, 0]  # summed over the samples; leaves come first

    def run(self, leaf_values: Array, columns: Array, backward: bool) -> bool:
        """Compute `outputs`, and with `backward` the gradients of the first output.

        Return False if the scalar engine might raise an error for a sample, or mask an inf or nan.
        """
        with np.errstate(all="ignore"):
            try:
                return self._forward(leaf_values, columns) and (not backward or self._backward())
            except ArithmeticError, ValueError:  # from the derivative of a `define_op`
                return False

    def _forward(self, leaf_values: Array, columns: Array) -> bool:
        weights = self._batched.weights
        self._uniform_values[: len(leaf_values)] = leaf_values
        is_valid = self._uniform.forward()
        self._uniform_values.take(weights.slots, 0, weights.values, "clip")
        self._arguments[...] = columns
        is_valid &= self._batched.forward()
        self._outputs.read()
        return is_valid

    def _backward(self) -> bool:
        weights = self._batched.weights
        weights.grads.fill(0)
        self._batched.backward()
        if ir.VARIABLE in self.program.differentiated_leaves and not is_finite(self.argument_grads):
            return False
        if ir.PARAMETER not in self.program.differentiated_leaves:
            return True
        self.leaf_grads[:] = np.bincount(weights.slots, weights.grads, len(self.leaf_grads))
        self._uniform.backward()
        return is_finite(self.leaf_grads)

    def find_finite_rows(self) -> Array:
        """Return a mask of the samples whose values and gradients are all finite."""
        is_finite_entry = np.isfinite(self._batched.values) & np.isfinite(self._batched.grads)
        return np.asarray(is_finite_entry.all(axis=0))


def get_executor(program: Program, row_count: int) -> Executor:
    """Return an executor. A small one is shared, since making it takes longer than running it."""
    if program.uniform.slot_count + program.numbers_per_sample * row_count > 2 * ir.BLOCK_NUMBERS:
        return Executor(program, row_count)
    return _get_shared_executor(program, row_count, threading.get_ident())


@lru_cache(maxsize=4)
def _get_shared_executor(program: Program, row_count: int, thread_id: int) -> Executor:
    """Return the executor of one thread: `thread_id` is part of the cache key."""
    return Executor(program, row_count)
