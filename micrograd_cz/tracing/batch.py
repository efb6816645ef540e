"""A function of one sample, applied to many: by its program where that is exact, else by a loop.

The whole function runs on the scalar engine if it reads traced numbers or has side effects.
Otherwise only those samples do for which the program may have met a domain error or 0 · ∞. The
scalar engine then decides between a result and an error.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

lazy import numpy as np

from ..data import Array
from ..engine import Operand, Value
from ..functions import compute_node_gradients, to_values, total
from ..utils.progress import Progress
from .arguments import SampleArgument, release_arguments
from .ir import Program
from .tracer import ConcretizationError
lazy from .compiler import TracedCall, compile_call
lazy from .effects import SideEffectMonitor
lazy from .executor import Executor, get_executor

MAX_TRACE_ATTEMPTS = 2
SCALAR_ROWS_PER_PASS = 256  # bounds the memory of the scalar engine's graph
DISCONNECTED_GRAPH = (
    "the graph is disconnected: the result was computed from plain numbers, as by math.exp(v.data) "
    "or Value(number), so it has no gradient. Compute it with the Values, as in v.exp()"
)

type Outputs = Operand | Iterable[Operand]
type SampleFunction = Callable[[list[Value]], Outputs]


class ArrayResult(NamedTuple):
    """Samples that the program computed. The executor's arrays are valid until the next result."""

    rows: slice | Array
    executor: Executor


class ScalarResult(NamedTuple):
    """A sample that the scalar engine computed."""

    rows: int
    arguments: list[Value]
    outputs: Sequence[Value]


class BatchFunction:
    """`function`, traced on the first sample that it is given, and again after `reset`.

    Gradients are those of its first output, with respect to its first `variable_count` arguments,
    to `parameters` (whose numbers may change between runs), and with `differentiate_captured`, to
    every other Value that it uses. With `require_program`, a function that cannot be compiled
    raises a ConcretizationError. Without `is_traced`, it always runs on the scalar engine.
    `refers_to_watched` is false once a trace has shown that it cannot reach any of `watched`.
    """

    def __init__(
        self,
        function: SampleFunction,
        *,
        variable_count: int = 0,
        parameters: Sequence[Value] = (),
        differentiate_captured: bool = False,
        require_program: bool = False,
        is_traced: bool = True,
        watched: Sequence[object] = (),
    ) -> None:
        self._function, self._variable_count = partial(_call_function, function), variable_count
        self._parameters, self._differentiate_captured = parameters, differentiate_captured
        self._require_program, self._is_traced = require_program, is_traced
        self._watched = watched
        self.returns_list = False
        self.extracts_number = False  # whether a trace read the `.data` of a computed Value
        self.is_connected = False  # whether any gradient came from the variables or the parameters
        self._monitor: SideEffectMonitor | None = None  # of the last trace without a program
        self._had_side_effects = False  # before that trace
        self._executors: dict[int, Executor] = {}  # by the number of rows
        self.reset()

    def reset(self) -> None:
        """Discard the trace, since something that the function reads may have changed."""
        self.program: Program | None = None
        self.fallback_reason = ""  # why there is no program
        self.leaves: list[Value] = []  # the parameters, then the captured Values
        self._remaining_attempts = MAX_TRACE_ATTEMPTS
        self._parameter_values: Array | None = None  # if they are newer than each `.data`
        self.refers_to_watched, self.is_reset = bool(self._watched), True

    @property
    def has_side_effects(self) -> bool:
        """Whether any call so far may have drawn a number or changed an object."""
        return self._had_side_effects or bool(self._monitor and self._monitor.find_side_effect())

    def set_parameter_values(self, numbers: Array) -> None:
        """Use `numbers` for the parameters. Their `.data` is set only before a scalar call."""
        self._parameter_values = numbers
        if self.program is not None:
            self._leaf_values[: len(numbers)] = numbers

    def run(
        self, columns: Array, row_numbers: Array | range | None = None, *, backward: bool = False
    ) -> Iterator[ArrayResult | ScalarResult]:
        """Yield results that cover each sample (a column of `columns`) once.

        `row_numbers` are the samples' rows in the caller's data, for error messages. Without them,
        `columns` is a whole job, and a long one shows a progress bar.
        """
        if row_numbers is None:
            return self._run_with_progress(columns, backward)
        return self._run_rows(columns, row_numbers, backward)

    def compute_outputs(self, columns: Array, row_numbers: range | None = None) -> Array:
        """Return a row of outputs for each sample."""
        outputs = None
        for result in self.run(columns, row_numbers):
            outputs = _store_outputs(result, outputs, columns.shape[1])
        return np.empty((0, 1)) if outputs is None else outputs.T.copy()

    def compute_row_gradients(
        self,
        columns: Array,
        row_numbers: Array | range | None = None,
        parameter_gradient: Array | None = None,
    ) -> tuple[Array, Array]:
        """Return a column of outputs for each sample, and one with its gradient for the variables.

        The gradient for the parameters is summed over the samples, into `parameter_gradient`.
        """
        variable_count, row_count = self._variable_count, columns.shape[1]
        outputs, gradients = None, np.empty((variable_count, row_count))
        pending: list[ScalarResult] = []
        for result in self.run(columns, row_numbers, backward=True):
            outputs = _store_outputs(result, outputs, row_count)
            if isinstance(result, ArrayResult):
                gradients[:, result.rows] = result.executor.argument_grads[:variable_count]
                if parameter_gradient is not None and self._parameter_count:
                    parameter_gradient += result.executor.leaf_grads[: self._parameter_count]
            elif variable_count:  # a later sample may depend on this one's variables
                try:
                    gradients[:, result.rows] = self._backpropagate([result], parameter_gradient)
                except Exception as error:
                    row = result.rows
                    _add_row_number(error, row if row_numbers is None else row_numbers[row])
                    raise
            else:
                pending.append(result)
                if len(pending) == SCALAR_ROWS_PER_PASS:
                    self._backpropagate(pending, parameter_gradient)
                    pending.clear()
        if pending:
            self._backpropagate(pending, parameter_gradient)
        return np.empty((1, 0)) if outputs is None else outputs, gradients

    def _backpropagate(
        self, results: list[ScalarResult], parameter_gradient: Array | None
    ) -> list[float]:
        """Differentiate the summed first outputs. Return the gradient for the first's variables."""
        roots = [result.outputs[0] for result in results]
        grads = compute_node_gradients(roots[0] if len(roots) == 1 else total(roots))
        variables = results[0].arguments[: self._variable_count]
        if parameter_gradient is not None:
            parameter_gradient += [grads.get(parameter, 0.0) for parameter in self._parameters]
        if not self.is_connected:
            computed_outputs = [y for result in results for y in result.outputs[1:] if y.op]
            sources = *variables, *self._parameters, *computed_outputs
            self.is_connected = not grads.keys().isdisjoint(sources)
        return [grads.get(x, 0.0) for x in variables]

    def format_fallback(self) -> str:
        """Return why the scalar engine runs, for a progress bar."""
        return self.fallback_reason and f"scalar engine: the function {self.fallback_reason}"

    def _run_with_progress(
        self, columns: Array, backward: bool
    ) -> Iterator[ArrayResult | ScalarResult]:
        with Progress(columns.shape[1], "samples") as progress:
            for result in self._run_rows(columns, range(columns.shape[1]), backward):
                yield result
                row_count = (
                    result.executor.outputs.shape[1] if isinstance(result, ArrayResult) else 1
                )
                progress.advance(row_count, self.format_fallback)

    def _run_rows(
        self, columns: Array, row_numbers: Array | range, backward: bool
    ) -> Iterator[ArrayResult | ScalarResult]:
        start, row_count = 0, columns.shape[1]
        while self.program is None and start < row_count:
            if result := self._call_row(columns, start, row_numbers):
                yield result
                start += 1
        while self.program is not None and start < row_count:
            block = slice(start, min(start + self.program.rows_per_block, row_count))
            start = block.stop
            executor = self._get_executor(self.program, block.stop - block.start)
            if executor.run(self._leaf_values, columns[:, block], backward):
                yield ArrayResult(block, executor)
                continue
            rows = np.arange(block.start, block.stop)
            if len(finite_rows := rows[executor.find_finite_rows()]):
                executor = Executor(self.program, len(finite_rows))
                if executor.run(self._leaf_values, columns[:, finite_rows], backward):
                    yield ArrayResult(finite_rows, executor)
                    rows = np.setdiff1d(rows, finite_rows)
            for row in rows.tolist():
                if result := self._call_row(columns, row, row_numbers):
                    yield result

    def _get_executor(self, program: Program, row_count: int) -> Executor:
        executor = self._executors.get(row_count)
        if executor is None or executor.program is not program:
            executor = self._executors[row_count] = get_executor(program, row_count)
        return executor

    def _call_row(
        self, columns: Array, row: int, row_numbers: Array | range
    ) -> ScalarResult | None:
        """Call the function on one sample. Return None if that was a trace, and gave a program."""
        numbers = list(map(float, columns[:, row].tolist()))
        if self._parameter_values is not None:
            write_parameters(self._parameters, self._parameter_values)
            self._parameter_values = None
        is_trace = self.program is None and self._remaining_attempts > 0
        try:
            if is_trace:
                arguments, outputs, *_ = self._trace(numbers)
            else:
                count = self._variable_count
                arguments = [SampleArgument(x, i < count) for i, x in enumerate(numbers)]
                outputs = self._function(arguments.copy())
        except Exception as error:
            _add_row_number(error, row_numbers[row])
            raise
        self.returns_list = isinstance(outputs, list)
        if is_trace and self.program is not None:
            return None
        release_arguments(arguments)
        return ScalarResult(row, arguments, outputs)

    def _trace(self, numbers: list[float]) -> TracedCall:
        had_side_effects, self.is_reset = self.has_side_effects, False
        # A function of variables seldom uses the parameters. If it compiles, it can run again.
        call = self._compile_call(numbers, () if self._variable_count else self._parameters)
        if call.program and self.refers_to_watched and self._variable_count and self._parameters:
            call = self._compile_call(numbers, self._parameters)
        self.program, self._monitor = call.program, None if call.program else call.monitor
        self._had_side_effects = had_side_effects and not call.program
        self.fallback_reason = call.reason if self._is_traced else ""
        self.leaves, self._leaf_values = call.leaves, call.leaf_values
        self._remaining_attempts = self._remaining_attempts - 1 if call.may_be_transient else 0
        self.extracts_number |= call.extracts_number
        self.is_connected |= call.program is not None  # it read no number, so it lost no edge
        if self._require_program and call.program is None and not self._remaining_attempts:
            raise ConcretizationError(
                f"the function cannot run on arrays, since it {call.reason}; "
                'it needs engine="scalar"'
            )
        return call

    def _compile_call(self, numbers: list[float], parameters: Sequence[Value]) -> TracedCall:
        self._parameter_count = len(parameters)
        options = self._variable_count, parameters, self._differentiate_captured, self._is_traced
        call = compile_call(self._function, numbers, *options)
        if self._watched:
            self.refers_to_watched = call.monitor.snapshot.refers_to(self._watched)
        return call


def write_parameters(parameters: Sequence[Value], numbers: Array) -> None:
    for parameter, number in zip(parameters, numbers.tolist()):
        parameter._data = number


def _call_function(function: SampleFunction, arguments: list[Value]) -> Sequence[Value]:
    """Return the outputs of `function`: a list if it returned a sequence, and else a tuple."""
    result: Any = function(arguments)
    is_sequence = not isinstance(result, Value) and np.iterable(result)
    if result is None or not (outputs := to_values(result if is_sequence else [result])):
        raise TypeError(f"the function must return a Value or a list of them; got {result!r}")
    return list(outputs) if is_sequence else outputs


def _store_outputs(
    result: ArrayResult | ScalarResult, columns: Array | None, row_count: int
) -> Array:
    """Write the outputs of `result` into its samples' columns, which the first result allocates."""
    outputs: Any
    if isinstance(result, ArrayResult):
        outputs = result.executor.outputs
    else:
        outputs = [y._data for y in result.outputs]
    if columns is None:
        columns = np.empty((len(outputs), row_count))
    if len(outputs) != len(columns):
        raise ValueError(
            "the function must return the same number of outputs for each sample; "
            f"got {len(columns)} and {len(outputs)}"
        )
    columns[:, result.rows] = outputs
    return columns


def _add_row_number(error: Exception, row_number: int) -> None:
    location = f"in row {row_number} (counting from 0)"
    if type(error) in (ValueError, ZeroDivisionError, OverflowError):
        error.args = (f"{location}: {error}",)
    elif not isinstance(error, ConcretizationError):
        error.add_note(location)
