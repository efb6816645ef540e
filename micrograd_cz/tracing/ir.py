"""The intermediate representation: a graph of scalar operations, and the program made from it.

A node is *batched* if it depends on the sample, and otherwise *uniform*. A program keeps each kind
in one array, with a row (a *slot*) for each node. The batched array has a column for each sample,
and the uniform array has a single column.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

lazy import numpy as np

from ..data import Array
from ..ops import TABLE, Op, make_opaque_op
from ..utils.formatting import Text

BLOCK_NUMBERS = 1 << 18  # intermediate results of one block, so that they stay in the cache
MIN_BLOCK_ROWS, MAX_BLOCK_ROWS = 32, 8192

type Node = tuple[Any, ...]  # an Op, then the index of each input; inputs precede their consumers


class Graph(NamedTuple):
    """The structure of a trace. It contains no numbers, so it is the key of the program cache."""

    nodes: tuple[Node, ...]
    outputs: tuple[int, ...]


# Leaves. Gradients are computed for the two kinds in DIFFERENTIABLE_LEAVES.
ARGUMENT = make_opaque_op("argument")
VARIABLE = make_opaque_op("variable")
ONE = make_opaque_op("one")  # the input that a bias multiplies
PARAMETER = make_opaque_op("parameter")
CONSTANT = make_opaque_op("constant")
ZERO = make_opaque_op("zero")  # the constant with which Python's `sum` starts
BATCHED_LEAVES = {ARGUMENT, VARIABLE, ONE}
DIFFERENTIABLE_LEAVES = {VARIABLE, PARAMETER}

ADD, SUB, MUL, DOT, TOTAL = (TABLE[name] for name in ("add", "sub", "mul", "dot", "total"))

# Sums of products. The inputs are k left factors, then k right factors.
MATMUL = replace(DOT, name="matmul")  # uniform weights times batched inputs
INNER = replace(DOT, name="inner")  # factors of one kind, such as queries and keys

# No gradient flows through these, so their derivative rules are never used.
DETACH = replace(TABLE["identity"], name="detach")
MAX = replace(TOTAL, name="max", forward=lambda *xs: max(xs))
EQUAL = replace(ADD, name="equal", forward=lambda a, b: float(a == b), array_function="equal")
GUARD = replace(
    TOTAL,
    name="guard",  # nan unless low ≤ x ≤ high, which sends the sample to the scalar engine
    forward=lambda x, low, high: 0.0 if low <= x <= high else math.nan,
    array_function=lambda x, low, high: np.where((low <= x) & (x <= high), 0.0, math.nan),
)
NON_DIFFERENTIABLE_OPS = {DETACH, MAX, EQUAL, GUARD}


class SlotOperand(NamedTuple):
    """The slots that an instruction reads."""

    slots: Array
    strides: tuple[int, ...] | None  # in slots, if a strided view can stand in for a gather
    gradient_target: GradientTarget | None = None


class GradientTarget(NamedTuple):
    """The slots to which an instruction's backward pass contributes."""

    slots: Array
    strides: tuple[int, ...] | None
    is_first_write: bool  # so the contribution can be assigned, where otherwise it is added
    # Empty unless a slot repeats. Then, for each multiplicity m: the distinct slots that occur
    # m times, and a row of m positions in `slots.flat` for each.
    duplicates: tuple[tuple[Array, Array], ...]


class Instruction(NamedTuple):
    """One operation on a group of nodes, whose results are consecutive slots from `start`."""

    op: Op
    start: int
    shape: tuple[int, ...]  # (nodes,); for MATMUL and INNER, (groups, rows, columns)
    operands: tuple[SlotOperand, ...]
    is_differentiated: bool
    label: str


class Stage(NamedTuple):
    """The instructions that compute the uniform nodes, or those that compute the batched ones."""

    instructions: tuple[Instruction, ...]
    slot_count: int
    accumulator_slots: Array  # whose gradient starts from 0 in each backward pass


@dataclass(frozen=True, eq=False)
class Program:
    """A compiled function."""

    uniform: Stage
    batched: Stage
    outputs: SlotOperand  # the gradient is that of the first output
    argument_count: int
    differentiated_leaves: frozenset[Op]  # the kinds that the program has

    @cached_property
    def numbers_per_sample(self) -> int:
        """How many numbers a forward pass stores for each sample."""
        operands = [*instruction.operands for instruction in self.batched.instructions]
        gathered = [operand.slots.size for operand in operands if operand.strides is None]
        return self.batched.slot_count + sum(gathered)

    @cached_property
    def rows_per_block(self) -> int:
        return min(max(BLOCK_NUMBERS // self.numbers_per_sample, MIN_BLOCK_ROWS), MAX_BLOCK_ROWS)

    @cached_property
    def listing(self) -> Text:
        """The operations of the forward pass, such as "matmul 16×2, tanh 16"."""
        uniform, batched = (
            ", ".join(instruction.label for instruction in stage.instructions)
            for stage in (self.uniform, self.batched)
        )
        text = f"once: {uniform}; per sample: {batched}" if uniform else batched
        return Text(text or "no operations")
