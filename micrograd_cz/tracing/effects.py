"""Detection of side effects, which a compiled program would not repeat for each sample.

Two checks run during the traced call. Each call of a C function must be to a module that is known
to be deterministic, which exposes random numbers, clocks and output. And every object that the
function can reach must be unchanged afterward, which exposes state. Both may report an effect where
there is none: that costs speed, and never changes a result.
"""

import array
import builtins
import operator
import pickle
import random
import sys
import threading
import zlib
from collections.abc import Callable
from functools import lru_cache, partial
from io import IOBase
from pathlib import Path
from sys import monitoring
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, Self

import numpy as np

from ..data import Array
from ..engine import Value
from ..ops import Op
from ..utils.snapshots import ObjectFinder, get_referents
from .tracer import Tracer

_FREE_TOOL_IDS = (3, 4)  # `sys.monitoring` reserves the others for debuggers and profilers
_TRUSTED_DIRECTORIES = Path(__file__).parent.parent, Path(np.__file__).parent
_TRUSTED_PATH_PREFIXES = tuple(str(path / "_").removesuffix("_") for path in _TRUSTED_DIRECTORIES)
_DETERMINISTIC_MODULES = {
    "abc", "bisect", "builtins", "collections", "functools", "heapq", "itertools", "math", "numpy",
    "operator",
}  # fmt: skip

type State = tuple[list[Any], object]  # the objects referred to, and a digest of any other content


class SideEffectMonitor(ObjectFinder):
    """A context in which `function` is called. Afterward, ask `find_side_effect`."""

    def __init__(self, function: object) -> None:
        super().__init__()
        self._effect = ""
        self._states: list[tuple[object, State]] = []
        self._values: list[Value] = []  # most objects are Values, so they are compared in bulk
        self._value_states: list[tuple[float, float]] = []
        self._started_code: set[CodeType] = set()
        self._thread_id = threading.get_ident()
        self._tool_id = next((i for i in _FREE_TOOL_IDS if monitoring.get_tool(i) is None), None)
        self.add_objects([function])

    def __enter__(self) -> Self:
        if self._tool_id is None:
            self._effect = "cannot be monitored, since sys.monitoring has no free tool id"
            return self
        events = monitoring.events
        monitoring.use_tool_id(self._tool_id, "micrograd_cz")
        monitoring.register_callback(self._tool_id, events.CALL, self._check_call)
        monitoring.register_callback(self._tool_id, events.PY_START, self._watch_globals)
        monitoring.set_events(self._tool_id, events.CALL | events.PY_START)
        return self

    def __exit__(self, *exception: object) -> None:
        if self._tool_id is not None:
            monitoring.free_tool_id(self._tool_id)

    def find_side_effect(self) -> str:
        """Return what the function did besides computing its result, or an empty string."""
        if self._effect:
            return self._effect
        for (_, name), (namespace, value) in self.variables.items():
            if namespace.get(name) is not value:
                return f"changes the global variable {name}"
        if [(value._data, value.grad) for value in self._values] != self._value_states:
            return "changes a Value"
        for obj, (old_referents, old_digest) in self._states:
            referents, digest = _get_state(obj)
            is_same_shape = digest == old_digest and len(referents) == len(old_referents)
            if not (is_same_shape and all(map(operator.is_, referents, old_referents))):
                return f"changes an object of the type {type(obj).__name__}"
        return ""

    def visit_object(self, obj: Any) -> list[Any]:
        if isinstance(obj, Value):
            if not isinstance(obj, Tracer):
                self._values.append(obj)
                self._value_states.append((obj._data, obj.grad))
            return []
        if hasattr(type(obj), "__next__"):
            if isinstance(obj, IOBase) and (obj.closed or not obj.readable()):
                return []  # writing to it is a call, which is monitored
            self._effect = f"refers to an iterator ({type(obj).__name__})"  # of unknown position
        state = _get_state(obj)
        self._states.append((obj, state))
        return state[0]

    def _check_call(self, code: CodeType, offset: int, callee: object, argument: object) -> object:
        if code.co_filename.startswith(_TRUSTED_PATH_PREFIXES):
            return monitoring.DISABLE
        if callee is type and isinstance(argument, Tracer):  # as in `type(x) is Value`
            argument.trace.concretize()
        if not _is_deterministic(callee) and self._is_active():
            self._effect = f"calls {getattr(callee, '__qualname__', type(callee).__name__)}"
        return None

    def _watch_globals(self, code: CodeType, offset: int) -> object:
        if code.co_filename.startswith(_TRUSTED_PATH_PREFIXES):
            return monitoring.DISABLE
        if code not in self._started_code and self._is_active():
            self._started_code.add(code)
            self.add_objects(self.read_globals(code, sys._getframe(1).f_globals))
        return None

    def _is_active(self) -> bool:
        return not self._effect and threading.get_ident() == self._thread_id


def _get_state(obj: Any) -> State:
    return _get_state_reader(obj.__class__)(obj)


@lru_cache
def _get_state_reader(cls: type) -> Callable[[Any], State]:
    if issubclass(cls, Op):
        return lambda op: ([] if op.is_builtin else [op.forward, op.derivative], None)
    if issubclass(cls, np.ndarray):
        return _get_array_state
    if issubclass(cls, (bytearray, array.array)):
        return lambda buffer: ([], bytes(buffer))
    if issubclass(cls, random.Random) and not issubclass(cls, random.SystemRandom):
        return lambda generator: ([], generator.getstate())
    if hasattr(cls, "random_raw"):  # a NumPy BitGenerator; isinstance would import numpy.random
        return lambda generator: ([], pickle.dumps(generator.state))
    return lambda obj: (get_referents(obj), None)


def _get_array_state(array: Array) -> State:
    if array.dtype.hasobject:
        return list(array.flat), None
    return [], zlib.crc32(np.asarray(array).ravel("K").view(np.uint8).data)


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
