"""The state of every object that a function can reach, to find out later whether it changed."""

import array
import gc
import operator
import pickle
import random
import sys
import weakref
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from io import IOBase
from numbers import Number
from types import BuiltinFunctionType, CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from ..data import Array
from ..engine import Constant, Value
from ..ops import Op
from .bytecode import summarize_code
from .tracer import Tracer

MAX_SMALL_SIZE = 256  # of a container

_LIBRARY_PACKAGES = sys.stdlib_module_names | {"micrograd_cz", "numpy"}
_ATOMIC_TYPES = {float, int, bool, str, bytes, type(None), CodeType}
_CONTAINER_TYPES = {list, tuple, dict, set, deque, array.array, np.ndarray}
_IMMUTABLE_TYPES = Number, tuple, CellType, ModuleType, FunctionType, BuiltinFunctionType, np.ufunc
_OWN_VALUE_ATTRIBUTES = {"is_constant", "is_parameter", "sample_id", "target_name"}

type State = list[Any] | bytes  # the objects referred to, or a digest of the content


class Snapshot:
    """A transitive search from `function`, which records the state of each object.

    A namespace is searched only for names that occur in the code found so far, since a whole module
    leads to most of the interpreter's objects. Of a large container, only the size is recorded
    until `add_large_containers` is called. The numbers of `parameters` are expected to change.
    """

    def __init__(self, function: object, parameters: Sequence[Value] = ()) -> None:
        self.objects: dict[int, Any] = {}  # by id
        self._has_stores = False  # whether any code found has an assignment that outlives its call
        self.tests_identity = False  # whether any of the user's code uses `is`
        self.iterators: list[object] = []  # whose position is unknown
        self.large_containers: list[object] = []
        self._defers_large_containers = True
        self._states: list[tuple[Any, Callable[[Any], State], State]] = []
        self._variables: dict[tuple[int, str], tuple[dict[str, Any], object]] = {}
        self._names: set[str] = set()
        self._modules: list[ModuleType] = []
        self.parameter_ids = set(map(id, parameters))
        self.add_objects([function, *self._record_state(parameters, _get_value_attributes)])

    @property
    def is_immutable(self) -> bool:
        """Whether the function reaches only numbers and functions, and assigns to no variable."""
        objects = self.objects.values()
        return not self._has_stores and all(isinstance(obj, _IMMUTABLE_TYPES) for obj in objects)

    def add_objects(self, roots: Iterable[object]) -> None:
        objects, pending = self.objects, list(roots)
        values: list[Any] = []
        for obj in pending:
            if (cls := type(obj)) not in _ATOMIC_TYPES and id(obj) not in objects:
                objects[id(obj)] = obj
                if cls is Value or cls is Constant:  # most objects are, so they share one state
                    values.append(obj)
                else:
                    pending += self._visit_object(obj)
        if values := [value for value in values if id(value) not in self.parameter_ids]:
            self._record_state(values, _get_value_fields)
            self.add_objects(self._record_state(values, _get_value_attributes))

    def add_globals(self, code: CodeType, namespace: dict[str, Any]) -> None:
        """Add the globals, the modules and the module attributes that `code` names."""
        summary = summarize_code(code)
        self._has_stores |= bool(summary.stores)
        if not _is_library_module(namespace.get("__name__")):
            self.tests_identity |= summary.tests_identity
        names = summary.names
        if not names.isdisjoint(("globals", "eval")):
            names = names.union(namespace)
        new_names = names - self._names
        self._names |= new_names
        attributes = [*self._read_variables(vars(module), new_names) for module in self._modules]
        variables = self._read_variables(namespace, names)
        self.add_objects([*variables, *map(sys.modules.get, names), *attributes])

    def add_large_containers(self) -> None:
        self._defers_large_containers = False
        while self.large_containers:
            self.add_objects(self._visit_object(self.large_containers.pop()))

    def refers_to(self, objects: Iterable[object]) -> bool:
        self.add_large_containers()
        return not self.objects.keys().isdisjoint(map(id, objects))

    def find_changed_objects(self) -> list[Any]:
        """Return each object that has changed, and a dict with the name of each such global."""
        changed: list[Any] = [
            {name: old}
            for (_, name), (namespace, old) in self._variables.items()
            if namespace.get(name) is not old
        ]
        for obj, read_state, old_state in self._states:
            if not is_same_state(read_state(obj), old_state):
                is_group = read_state in (_get_value_fields, _get_value_attributes)
                changed += obj if is_group else [obj]
        return changed

    def _visit_object(self, obj: Any) -> Sequence[Any]:
        """Record the state of `obj`, and return the objects at which the search continues."""
        cls: Any = type(obj)
        if cls in _CONTAINER_TYPES:
            if self._defers_large_containers and _is_large(obj):
                self.large_containers.append(obj)
                return self._record_state(obj, lambda container: len(container).to_bytes(8))
        elif issubclass(cls, ModuleType):
            self._modules.append(obj)
            return self._read_variables(vars(obj), self._names)
        elif cls is FunctionType and not _is_library_module(obj.__globals__.get("__name__")):
            self.add_globals(obj.__code__, obj.__globals__)
        elif cls is np.ufunc or (issubclass(cls, type) and _is_library_module(obj.__module__)):
            return ()
        elif issubclass(cls, IOBase) and (obj.closed or not obj.readable()):
            return ()  # writing to it is a call, which `effects.py` sees
        elif _is_iterator_type(cls):
            self.iterators.append(obj)
        return self._record_state(obj, get_state_reader(cls))

    def _record_state(self, obj: Any, read_state: Callable[[Any], State]) -> Sequence[Any]:
        self._states.append((obj, read_state, state := read_state(obj)))
        return state if type(state) is list else ()

    def _read_variables(self, namespace: dict[str, Any], names: Iterable[str]) -> list[Any]:
        for name in names:
            self._variables.setdefault((id(namespace), name), (namespace, namespace.get(name)))
        return list(map(namespace.get, names))


def _is_large(container: Any) -> bool:
    """Return whether `container` has many items, or only the package's own, such as neurons."""
    if (container.size if type(container) is np.ndarray else len(container)) > MAX_SMALL_SIZE:
        return True
    types = set(map(type, container)) if type(container) is list else ()
    return bool(types) and all(cls.__module__.startswith("micrograd_cz.") for cls in types)


def is_same_state(new: State, old: State) -> bool:
    if type(old) is bytes:
        return new == old
    return len(new) == len(old) and all(map(operator.is_, new, old))


@lru_cache
def get_state_reader(cls: type) -> Callable[[Any], State]:
    """Return the function that reads the state of an instance of `cls`."""
    if hasattr(cls, "random_sample"):  # NumPy's RandomState, which also caches a normal draw
        return lambda generator: pickle.dumps(generator.get_state(legacy=False))
    if hasattr(cls, "random_raw"):  # NumPy's BitGenerator; isinstance would import numpy.random
        return lambda generator: pickle.dumps(generator.state)
    readers: dict[type, Callable[[Any], State]] = {
        Op: lambda op: [] if op.is_builtin else [op.forward, op.derivative],
        Tracer: lambda tracer: [],  # of an enclosing trace
        Value: lambda value: [vars(value), *gc.get_referents(value)],  # of a user's subclass
        FunctionType: lambda f: [
            f.__closure__,
            f.__defaults__,
            f.__kwdefaults__,
            *vars(f).values(),
        ],
        type: lambda user_class: [*vars(user_class).values(), *user_class.__bases__],
        weakref.ref: lambda reference: [reference()],
        random.SystemRandom: lambda generator: [],
        random.Random: lambda generator: pickle.dumps(generator.getstate()),
        np.ndarray: _get_array_state,
        bytearray: bytes,
        array.array: bytes,
    }
    return next((read for base, read in readers.items() if issubclass(cls, base)), gc.get_referents)


def _get_array_state(array: Array) -> State:
    if array.dtype.hasobject:
        return list(array.flat)
    return zlib.crc32(np.asarray(array).ravel("K").view(np.uint8).data).to_bytes(4)


def _get_value_fields(values: list[Value]) -> State:
    return [*(value._data, value.grad, value.label) for value in values]


def _get_value_attributes(values: list[Value]) -> State:
    """Return the names and the values of the attributes that the user's code has added."""
    if _OWN_VALUE_ATTRIBUTES.issuperset(set().union(*map(vars, values))):
        return []
    items = [*vars(value).items() for value in values]
    return [*item for item in items if item[0] not in _OWN_VALUE_ATTRIBUTES]


@lru_cache
def _is_iterator_type(cls: type) -> bool:
    return hasattr(cls, "__next__")


@lru_cache
def _is_library_module(name: str | None) -> bool:
    """Return whether the module `name` is installed, so that it cannot name the user's objects."""
    path = str(getattr(sys.modules.get(str(name)), "__file__", ""))
    return str(name).partition(".")[0] in _LIBRARY_PACKAGES or "-packages" in path
