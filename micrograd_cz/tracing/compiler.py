"""One traced call of a function: it gives a program, or else the scalar engine's result."""

import gc
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from ..data import Array
from ..engine import Value, toposort_interior_nodes
from ..singularities import has_finite_partials
from .effects import SideEffectMonitor
from .ir import Graph, Program
from .scheduling import compile_graph
from .snapshot import Snapshot
from .tracer import Trace, find_replaced_operator

_TRACE_LOCK = threading.RLock()  # a trace changes its parameters, and the interpreter's monitoring


class TracedCall(NamedTuple):
    """Without a program, the arguments and outputs are ordinary Values, and `reason` says why."""

    arguments: list[Value]
    outputs: Sequence[Value]
    leaves: list[Value]  # the parameters, then the captured Values
    leaf_values: Array
    monitor: SideEffectMonitor
    extracts_number: bool  # whether it read a computed Value's `.data`
    program: Program | None = None
    reason: str = ""
    may_be_transient: bool = False  # a side effect may only have filled a cache


def compile_call(
    function: Callable[[list[Value]], Sequence[Value]],
    numbers: list[float],
    variable_count: int,
    parameters: Sequence[Value],
    differentiate_captured: bool,
    is_traced: bool,
) -> TracedCall:
    """Call `function` once on the values `numbers`: as Tracers, or else only to monitor it."""
    with _TRACE_LOCK, _pause_garbage_collection():
        trace = Trace(differentiate_captured)
        monitor = SideEffectMonitor(function, trace, parameters)
        try:
            trace.add_parameters(parameters)
            arguments = [trace.add_argument(x, i < variable_count) for i, x in enumerate(numbers)]
            if method_name := find_replaced_operator():
                trace.prevent_compilation(f"runs while {method_name} is replaced")
            if method_name or not is_traced:
                trace.concretize()
            with monitor:
                outputs = function(arguments.copy())
            graph_outputs = tuple(trace.get_indices(outputs))
            trace.restore_parameters()
        except BaseException:
            trace.concretize()
            raise
        leaves = list(map(trace.values.__getitem__, trace.uniform_leaves))
        leaf_values = np.fromiter(map(trace.numbers.__getitem__, trace.uniform_leaves), float)
        call = TracedCall(arguments, outputs, leaves, leaf_values, monitor, trace.extracts_number)
        reason = trace.fallback_reason or _find_captured_dependency(
            leaves, parameters, differentiate_captured
        )
        if reason or (side_effect := monitor.find_side_effect()):
            trace.concretize()
            return call._replace(reason=reason or side_effect, may_be_transient=not reason)
        trace.values.clear()  # breaks the reference cycles between the trace and its Tracers
        return call._replace(program=compile_graph(Graph(tuple(trace.nodes), graph_outputs)))


class WatchedCallback:
    """A function that is called between the runs of a program, and may invalidate its trace."""

    def __init__(self, function: Callable[[int], float], watched: Sequence[object]) -> None:
        self._function, snapshot = function, Snapshot(function)
        self.refers_to_watched, self.is_pure = snapshot.refers_to(watched), snapshot.is_immutable

    def call(self, argument: int) -> tuple[float, bool]:
        """Return the function's result, and whether the call had a side effect."""
        with _TRACE_LOCK, _pause_garbage_collection():
            monitor = SideEffectMonitor(self._function, Trace(differentiate_captured=False), ())
            with monitor:
                result = self._function(argument)
            return result, bool(monitor.find_side_effect())


def _find_captured_dependency(
    leaves: list[Value], parameters: Sequence[Value], differentiate_captured: bool
) -> str:
    """Return why a captured interior node cannot be treated as a leaf, if one cannot."""
    visited: set[Value] = set()
    ancestors = [*toposort_interior_nodes(leaf, visited) for leaf in leaves if leaf.op is not None]
    if differentiate_captured and not has_finite_partials(ancestors):
        return "uses a Value with an infinite derivative"
    if ancestors and not {*node.inputs for node in ancestors}.isdisjoint(parameters):
        return "uses a Value that was computed from a parameter before the call"
    return ""


@contextmanager
def _pause_garbage_collection() -> Iterator[None]:
    """Disable collection, which would free no Tracer, and whose callbacks look like effects."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
