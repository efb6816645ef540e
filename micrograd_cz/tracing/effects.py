"""Detection of side effects, which a compiled program would not repeat for each sample.

Two checks run during the traced call. Each C function that the user's code calls, or passes as a
first argument as to `map`, must be from a module that is known to be deterministic, which exposes
random numbers, clocks and output. And every object that the function can reach must be unchanged
afterward, which exposes state. Both may report an effect where there is none: that costs speed, and
never changes a result.

The checks cannot see:

- C code that only other C code calls, as in `sorted(xs, key=os.urandom)`, or that an operator runs;
- state inside a C object, such as the counters of `lru_cache`, or in another thread or process;
- a change that C code makes inside a large container (see `snapshot.py`), unless the changed object
  is the call's `self`, first argument or NumPy output: as by `for` over one of hundreds of
  iterators in a list.
"""

import builtins
import inspect
import sys
import threading
from collections.abc import Iterator, Sequence
from functools import partial
from sys import monitoring
from types import BuiltinFunctionType, CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from ..engine import Value
from .arguments import Proxy
from .bytecode import (
    find_user_location,
    format_location,
    is_trusted,
    may_pass_output_array,
    summarize_code,
)
from .snapshot import Snapshot, State, get_state_reader, is_same_state
from .tracer import Trace, Tracer

_FREE_TOOL_IDS = (3, 4)  # `sys.monitoring` reserves the others for debuggers and profilers
_MUTATING_FUNCTIONS = {"backward", "zero_grad", "set_weights"}  # of this package
_DETERMINISTIC_MODULES = {
    "abc", "bisect", "builtins", "collections", "functools", "heapq", "itertools", "math", "numpy",
    "operator",
}  # fmt: skip


class SideEffectMonitor:
    """A context in which `function` is called. Afterward, ask `find_side_effect`.

    Large containers are read only before code with an assignment starts, so that a call's cost does
    not depend on data that it merely refers to. Until then, the operand of each C call and of each
    `x += …` is watched on its own, in case it is a part of such a container.
    """

    def __init__(self, function: object, trace: Trace, parameters: Sequence[Value]) -> None:
        self.snapshot, self._trace = Snapshot(function, parameters), trace
        trace.tests_identity = self.snapshot.tests_identity
        self._effect = ""
        self._started_code: set[CodeType] = set()
        self._operands: dict[int, tuple[Any, State]] = {}  # by id
        self._call_sites: dict[int, tuple[CodeType, int]] = {}  # by the id of the first argument
        self._updated_locals: dict[int, dict[int, str]] = {}  # by the id of the code
        self._thread_id = threading.get_ident()

    def __enter__(self) -> None:
        self._tool_id = next((i for i in _FREE_TOOL_IDS if monitoring.get_tool(i) is None), 0)
        if not self._tool_id:
            self._effect = "cannot be monitored, since sys.monitoring has no free tool id"
            return
        tool_id, events = self._tool_id, monitoring.events
        monitoring.use_tool_id(tool_id, "micrograd_cz")
        monitoring.register_callback(tool_id, events.CALL, self._check_call)
        monitoring.register_callback(tool_id, events.PY_START, self._watch_code)
        monitoring.register_callback(tool_id, events.INSTRUCTION, self._watch_update)
        monitoring.set_events(tool_id, events.CALL | events.PY_START)

    def __exit__(self, *exception: object) -> None:
        if self._tool_id:
            monitoring.free_tool_id(self._tool_id)

    def find_side_effect(self) -> str:
        """Return what the function did besides computing its result, or an empty string."""
        if self._effect:
            return self._effect
        if self.snapshot.iterators:
            return f"refers to an iterator ({type(self.snapshot.iterators[0]).__name__})"
        if not (changed := self.snapshot.find_changed_objects() or self._find_changed_operands()):
            return ""
        sites = [
            (name, code, line)
            for code in self._started_code
            for name, line in summarize_code(code).stores
            if any(_can_store_into(obj, name, code) for obj in changed)
        ]
        if not sites and id(changed[0]) in self._call_sites:
            code, offset = self._call_sites[id(changed[0])]
            sites = [
                ("", code, line) for start, end, line in code.co_lines() if start <= offset < end
            ]
        names = ", ".join(sorted({name for name, _, _ in sites if name}))
        locations = "; ".join(sorted({format_location(code, line) for _, code, line in sites}))
        effect = f"changes {names or f'an object of the type {type(changed[0]).__name__}'}"
        return f"{effect} ({locations})" if locations else effect

    def _find_changed_operands(self) -> list[Any]:
        """Return the operands that changed, except temporaries, to which nothing else refers."""
        operands, count = self._operands, None
        while count != (count := len(operands)):  # one temporary may hold another
            for key in list(operands):
                is_view = getattr(operands[key][0], "base", None) is not None
                if not is_view and sys.getrefcount(operands[key][0]) <= 2:
                    del operands[key]
        return [
            obj
            for obj, state in operands.values()
            if isinstance(obj, Iterator) or not is_same_state(_read_state(obj), state)
        ]

    def _check_call(self, code: CodeType, offset: int, callee: object, argument: object) -> object:
        if is_trusted(code):
            return monitoring.DISABLE
        if not self._is_active():
            return None
        if callee is type and isinstance(argument, Tracer):  # as in `type(x) is Value`
            argument.trace.concretize()
        for function in (callee, argument) if callable(argument) else (callee,):
            if not _is_deterministic(function):
                name = getattr(function, "__qualname__", type(function).__name__)
                self._effect = f"calls {name} ({find_user_location()})"
        if type(callee) is not FunctionType and callee is not len:
            for operand in (callee, argument):
                operand = getattr(operand, "__self__", None) if callable(operand) else operand
                self._call_sites[id(operand)] = code, offset
                self._watch_operand(operand)
            if self.snapshot.large_containers and may_pass_output_array(code, offset, callee):
                self._prepare_for_write()
        return None

    def _watch_code(self, code: CodeType, offset: int) -> object:
        if is_trusted(code) and code.co_name not in _MUTATING_FUNCTIONS:
            return monitoring.DISABLE
        if is_trusted(code):
            if self._is_active():
                self._prepare_for_write()
        elif code not in self._started_code and self._is_active():
            self._started_code.add(code)
            self.snapshot.add_globals(code, sys._getframe(1).f_globals)
            summary = summarize_code(code)
            self._trace.tests_identity = self.snapshot.tests_identity
            if summary.stores:
                self._prepare_for_write()
            if summary.updated_locals and self.snapshot.large_containers:
                self._updated_locals[id(code)] = summary.updated_locals
                monitoring.set_local_events(self._tool_id, code, monitoring.events.INSTRUCTION)
        return None

    def _prepare_for_write(self) -> None:
        if not self._trace.fallback_reason:
            self.snapshot.add_large_containers()
        elif self.snapshot.large_containers:  # reading them could no longer save the program
            self._effect = "may change a large container"

    def _watch_update(self, code: CodeType, offset: int) -> object:
        if (name := self._updated_locals.get(id(code), {}).get(offset)) is None:
            return monitoring.DISABLE
        self._watch_operand(sys._getframe(1).f_locals.get(name))
        return None

    def _watch_operand(self, obj: object) -> None:
        if isinstance(obj, (Proxy, float, int, ModuleType)) or obj is None or callable(obj):
            return
        is_watched = id(obj) in self._operands or id(obj) in self.snapshot.parameter_ids
        if self.snapshot.large_containers and not is_watched:
            self._operands[id(obj)] = obj, _read_state(obj)

    def _is_active(self) -> bool:
        return not self._effect and threading.get_ident() == self._thread_id


def _read_state(obj: Any) -> State:
    return get_state_reader(obj.__class__)(obj)


def _can_store_into(obj: Any, name: str, code: CodeType) -> bool:
    """Return whether an assignment to `name` in `code` could have changed `obj`."""
    if isinstance(obj, CellType):
        return name in code.co_freevars
    if not name:
        return hasattr(obj, "__setitem__")
    is_key = isinstance(obj, dict) and name in obj  # a namespace
    return is_key or inspect.getattr_static(obj, name, code) is not code


def _is_deterministic(callee: Any) -> bool:
    """Return whether `callee` is Python code, which is monitored itself, or known C code."""
    if type(callee) is type or type(callee) is FunctionType:
        return True
    if type(callee) is BuiltinFunctionType and callee.__self__ is builtins:
        return callee is not print and callee is not input
    if isinstance(callee, partial):
        return _is_deterministic(callee.func)
    if isinstance(callee, MethodType):
        return _is_deterministic(callee.__func__)
    if isinstance(callee, type) or type(type(callee).__call__) is FunctionType:
        return True
    owner = getattr(callee, "__objclass__", getattr(callee, "__self__", None))
    if not isinstance(owner, (ModuleType, type)):
        owner = type(callee if owner is None else owner)
    module_name = owner.__name__ if isinstance(owner, ModuleType) else owner.__module__
    package_name = module_name.lstrip("_").partition(".")[0]
    return package_name in _DETERMINISTIC_MODULES and not module_name.startswith("numpy.random")
