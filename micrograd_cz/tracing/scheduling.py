"""Scheduling: from a graph of scalar operations to a short program of array operations.

Nodes of one depth do not depend on each other, so those with the same operation become one
instruction. Slots are numbered in the order of instructions, so most operands are strided views.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..data import Array
from ..ops import Op
from . import ir
from .ir import GradientTarget, Graph, Instruction, Program, SlotOperand, Stage
from .passes import ONE_INDEX, lower_graph

MAX_SPLIT_NODES = 3  # so few nodes run faster one by one than with a gather and a scatter

type Vector = tuple[int, ...]  # of node indices


class GroupKey(NamedTuple):
    """What the nodes of one instruction have in common."""

    depth: int
    op: Op
    is_batched: bool
    needs_gradient: tuple[bool, ...]  # for each input


@lru_cache(maxsize=16)
def compile_graph(graph: Graph) -> Program:
    return _Scheduler(*lower_graph(graph)).build_program()


class _Scheduler:
    def __init__(self, graph: Graph, is_batched: list[bool]) -> None:
        self._graph, self._is_batched = graph, is_batched
        self._inputs = [node[1:] for node in graph.nodes]
        self._slots = [0] * len(graph.nodes)
        self._slot_counts = {False: 0, True: 0}  # by whether the slots are batched
        self._instructions: dict[bool, list[Instruction]] = {False: [], True: []}

    def build_program(self) -> Program:
        leaves = [i for i, inputs in enumerate(self._inputs) if not inputs and i != ONE_INDEX]
        arguments = [index for index in leaves if self._is_batched[index]]
        self._assign_slots([*arguments, ONE_INDEX], is_batched=True)
        self._assign_slots([index for index in leaves if not self._is_batched[index]], False)
        for key, group in sorted(self._group_nodes().items(), key=lambda item: item[0].depth):
            if key.op in (ir.MATMUL, ir.INNER):
                self._add_products(key, group)
            else:
                self._add_elementwise(key, group)
        outputs = self._make_operand(self._graph.outputs, needs_gradient=False)
        # The backward pass starts with gradients in the first output, and in all uniform slots.
        uniform = self._build_stage(False, initialized_slots=slice(None))
        batched = self._build_stage(True, initialized_slots=outputs.slots[:1])
        kinds = {self._graph.nodes[index][0] for index in leaves} & ir.DIFFERENTIABLE_LEAVES
        return Program(uniform, batched, outputs, len(arguments), frozenset(kinds))

    def _group_nodes(self) -> dict[GroupKey, list[int]]:
        nodes, all_inputs = self._graph.nodes, self._inputs
        depths: list[int] = []
        is_varying: list[bool] = []  # whether the node depends on a differentiable leaf
        for node, inputs in zip(nodes, all_inputs):
            if inputs:
                depths.append(1 + max(map(depths.__getitem__, inputs)))
                has_varying_input = any(map(is_varying.__getitem__, inputs))
                is_varying.append(has_varying_input and node[0] not in ir.NON_DIFFERENTIABLE_OPS)
            else:
                depths.append(0)
                is_varying.append(node[0] in ir.DIFFERENTIABLE_LEAVES)
        groups = defaultdict(list)
        differentiated_ancestors = set(self._graph.outputs[:1])
        for index in reversed(range(len(nodes))):
            if inputs := all_inputs[index]:
                needs_gradient = (False,) * len(inputs)
                if is_varying[index] and index in differentiated_ancestors:
                    differentiated_ancestors.update(inputs)
                    needs_gradient = tuple(map(is_varying.__getitem__, inputs))
                key = depths[index], nodes[index][0], self._is_batched[index], needs_gradient
                groups[key].append(index)
        return {GroupKey(*key): group[::-1] for key, group in groups.items()}

    def _add_elementwise(self, key: GroupKey, group: list[int]) -> None:
        group.sort(key=lambda index: [self._slots[input] for input in self._inputs[index]])
        columns = list(zip(*(self._inputs[index] for index in group)))
        label = f"{key.op.name} {len(group)}"
        if key.op in (ir.TOTAL, ir.MAX):  # one reduction over an (inputs, nodes) operand
            operands = [self._make_operand(columns, any(key.needs_gradient))]
        else:
            operands = list(map(self._make_operand, columns, key.needs_gradient))
            if 1 < len(group) <= MAX_SPLIT_NODES and not all(each.strides for each in operands):
                for index in group:
                    self._add_elementwise(key, [index])
                return
        self._add_instruction(key, group, (len(group),), operands, label)

    def _add_products(self, key: GroupKey, group: list[int]) -> None:
        """Add the instructions for sums of k products, which are rows of matrix products."""
        k = len(key.needs_gradient) // 2
        # Inputs that need a gradient go first, so that the backward pass can skip the others.
        order = sorted(range(k), key=lambda i: not key.needs_gradient[k + i])
        varying_count = sum(key.needs_gradient[k:])
        for lefts, rights, nodes in self._find_grids(group, k):
            left_slots = self._get_slots(lefts)[..., order]
            right_slots = self._get_slots(rights)[..., order].mT.copy()  # as columns
            left = _make_operand(left_slots, left_slots if any(key.needs_gradient[:k]) else None)
            varying_slots = right_slots[:, :varying_count] if varying_count else None
            right = _make_operand(right_slots, varying_slots, is_matrix=key.op is ir.MATMUL)
            shape = len(lefts), len(lefts[0]), len(rights[0])
            label = _format_product(key.op, shape, k - rights[0][0].count(ONE_INDEX))
            self._add_instruction(key, nodes, shape, [left, right], label)

    def _find_grids(
        self, group: list[int], k: int
    ) -> Iterator[tuple[list[Sequence[Vector]], list[Sequence[Vector]], list[int]]]:
        """Yield stacks of equally shaped grids, as left vectors, right vectors and nodes.

        A grid pairs each of some left vectors (the rows of a weight matrix) with each of some right
        vectors (the inputs that the matrix is applied to).
        """
        nodes_by_right = defaultdict(list)
        for index in group:
            nodes_by_right[self._inputs[index][k:]].append(index)
        rights_by_matrix = defaultdict(list)
        for right, nodes in nodes_by_right.items():
            rights_by_matrix[tuple(self._inputs[index][:k] for index in nodes)].append(right)
        matrices_by_shape: dict[tuple[int, int], list[Sequence[Vector]]] = defaultdict(list)
        for matrix, rights in rights_by_matrix.items():
            matrices_by_shape[len(matrix), len(rights)].append(matrix)
        for matrices in matrices_by_shape.values():
            grids: list[Sequence[Vector]] = [rights_by_matrix[tuple(each)] for each in matrices]
            rows = [*zip(*map(nodes_by_right.__getitem__, grid)) for grid in grids]
            yield matrices, grids, [*row for row in rows]

    def _add_instruction(
        self,
        key: GroupKey,
        nodes: list[int],
        shape: tuple[int, ...],
        operands: list[SlotOperand],
        label: str,
    ) -> None:
        start = self._assign_slots(nodes, key.is_batched)
        self._instructions[key.is_batched].append(
            Instruction(key.op, start, shape, tuple(operands), any(key.needs_gradient), label)
        )

    def _assign_slots(self, nodes: list[int], is_batched: bool) -> int:
        start = self._slot_counts[is_batched]
        for slot, index in enumerate(nodes, start):
            self._slots[index] = slot
        self._slot_counts[is_batched] += len(nodes)
        return start

    def _get_slots(self, nodes: Sequence[object]) -> Array:
        indices = np.array(nodes, np.intp)
        slots = map(self._slots.__getitem__, indices.ravel().tolist())
        return np.fromiter(slots, np.intp, indices.size).reshape(indices.shape)

    def _make_operand(self, nodes: Sequence[object], needs_gradient: bool) -> SlotOperand:
        slots = self._get_slots(nodes)
        return _make_operand(slots, slots if needs_gradient else None)

    def _build_stage(self, is_batched: bool, initialized_slots: Array | slice) -> Stage:
        """Follow the backward pass, to find which contributions are the first to their slots."""
        is_written = np.zeros(self._slot_counts[is_batched], bool)
        is_accumulator = is_written.copy()
        is_written[initialized_slots] = True
        instructions = []
        for instruction in reversed(self._instructions[is_batched]):
            operands = list(instruction.operands)
            for i, operand in enumerate(operands):
                target = operand.gradient_target
                if target is None or (instruction.op is ir.MATMUL and i == 0):  # uniform slots
                    continue
                if is_written[target.slots].any():
                    is_accumulator[target.slots] |= ~is_written[target.slots]
                else:
                    first_write = target._replace(is_first_write=True)
                    operands[i] = operand._replace(gradient_target=first_write)
                is_written[target.slots] = True
            instructions.append(instruction._replace(operands=tuple(operands)))
        return Stage(tuple(instructions[::-1]), len(is_written), np.flatnonzero(is_accumulator))


def _make_operand(
    slots: Array, gradient_slots: Array | None, is_matrix: bool = False
) -> SlotOperand:
    strides = _find_strides(slots, is_matrix)
    if gradient_slots is None:
        return SlotOperand(slots, strides)
    gradient_strides = (
        strides if gradient_slots is slots else _find_strides(gradient_slots, is_matrix)
    )
    duplicates = _find_duplicates(gradient_slots)
    target = GradientTarget(
        gradient_slots, None if duplicates else gradient_strides, False, duplicates
    )
    return SlotOperand(slots, strides, target)


def _find_strides(slots: Array, is_matrix: bool) -> tuple[int, ...] | None:
    """Return the step of `slots` along each axis, or None if no view can stand in for them.

    With `is_matrix`, the last axis must be contiguous, since it is merged with the samples.
    """
    strides = []
    for axis, length in enumerate(slots.shape):
        steps = np.diff(slots, axis=axis) if length > 1 else np.ones(1, int)
        stride = int(steps.flat[0])
        is_unsupported_by_blas = slots.ndim > 1 and stride <= 0
        if is_unsupported_by_blas or (steps.size > 1 and (steps != stride).any()):
            return None
        strides.append(stride)
    return None if is_matrix and strides[-1] != 1 else tuple(strides)


def _find_duplicates(slots: Array) -> tuple[tuple[Array, Array], ...]:
    if len(set(slots.ravel().tolist())) == slots.size:
        return ()
    positions = slots.argsort(axis=None, kind="stable")
    distinct, starts, counts = np.unique(
        slots.ravel()[positions], return_index=True, return_counts=True
    )
    return tuple(
        (distinct[counts == m], positions[starts[counts == m][:, None] + np.arange(m)])
        for m in set(counts.tolist())
    )


def _format_product(op: Op, shape: tuple[int, int, int], input_count: int) -> str:
    group_count, left_count, right_count = shape
    if input_count == 0:
        return f"broadcast {math.prod(shape)}"
    if op is ir.MATMUL:
        label, repeat_count = f"matmul {left_count}×{input_count}", group_count * right_count
    else:
        label = f"matmul ({left_count}×{input_count})·({input_count}×{right_count})"
        repeat_count = group_count
    return label if repeat_count == 1 else f"{repeat_count} × {label}"
