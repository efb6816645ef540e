"""Runs a snippet on the class under test, and compares its numbers with ours."""

import gc
import math
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from .snippets import Snippet

TOLERANCE = 1e-4  # accepts float32, and log(x + 1e-8)
OPAQUE_TYPES = FunctionType, ModuleType, type  # they refer to more than a node's own fields

type Location = traceback.FrameSummary  # its `name` is that of the enclosing method


@dataclass(frozen=True)
class Failure:
    """`expression`, such as "a.grad", has the `actual` value, or the code raises that exception."""

    snippet: Snippet
    expression: str
    expected: float
    actual: Any
    is_in_backward_pass: bool = False
    location: Location | None = None  # of the exception, or of the last assignment to the gradient
    upstream: Any = None  # the gradient of the first step's result, at that assignment
    is_closure_misplaced: bool = False  # then `location` assigns a function to an operand

    @property
    def name(self) -> str:
        return self.expression.partition(".")[0]


def _to_number(x: Any) -> Any:
    return x.item() if getattr(x, "size", None) == 1 else x  # a class may store NumPy arrays


def is_close(actual: object, expected: float, scale: float = 1.0) -> bool:
    return isinstance(actual := _to_number(actual), Real) and math.isclose(
        float(actual), expected, rel_tol=TOLERANCE, abs_tol=TOLERANCE * scale
    )


class Runner:
    """Within `observe_class`, it sees which methods run, and which line assigns each attribute."""

    def __init__(self, cls: type) -> None:
        self.cls = cls
        self.called_methods: set[str] = set()  # in the last run
        self._nodes: dict[str, Any] = {}
        self._first_result: Any = None
        self._assignments: dict[int, tuple[CodeType, int, Any]] = {}  # of a gradient, by node id
        self._misplaced_closure: Location | None = None

    @contextmanager
    def observe_class(self, methods: Iterable[str]) -> Iterator[None]:
        """Wrap `methods` and the assignment of attributes, and restore the class on exit."""
        cls, set_attribute = self.cls, self.cls.__setattr__

        def record_assignment(node: Any, name: str, value: object) -> None:
            code, line_number = (frame := sys._getframe(1)).f_code, frame.f_lineno
            if name == "grad":
                upstream = getattr(self._first_result, "grad", None)
                self._assignments[id(node)] = code, line_number, _to_number(upstream)
            elif isinstance(value, FunctionType) and id(node) in map(id, self._nodes.values()):
                self._misplaced_closure = _locate_code(code, line_number)
            set_attribute(node, name, value)  # type: ignore[call-arg]

        def wrap_method(name: str, method: Callable[..., Any]) -> Callable[..., Any]:
            def record_call(*arguments: Any, **options: Any) -> Any:
                self.called_methods.add(name)
                return method(*arguments, **options)

            return record_call

        wrappers = {name: wrap_method(name, getattr(cls, name)) for name in methods}
        with ExitStack() as stack:
            for name, wrapper in {**wrappers, "__setattr__": record_assignment}.items():
                if name in vars(cls):
                    stack.callback(setattr, cls, name, vars(cls)[name])
                else:
                    stack.callback(delattr, cls, name)
                setattr(cls, name, wrapper)
            yield

    def _build_graph(self, snippet: Snippet, nodes: dict[str, Any]) -> None:
        """Add the snippet's nodes to `nodes`, except leaves that are there."""
        self._nodes, self._misplaced_closure = nodes, None
        nodes |= {name: self.cls(x) for name, x in snippet.leaves.items() if name not in nodes}
        for target, operation, operands in snippet.steps:
            nodes[target] = operation.function(*(nodes[name] for name in operands))

    def run_snippet(self, snippet: Snippet) -> Failure | None:
        """Return the first wrong value or leaf gradient, if the snippet is defined and has one."""
        if not (reference := snippet.reference):
            return None
        self.called_methods, nodes, is_backward = set(), dict[str, Any](), False
        try:
            for repetition in range(1 + snippet.is_repeated):
                for name in snippet.leaves if repetition else ():
                    nodes[name].grad = 0.0
                self._build_graph(snippet, nodes)
                for name, node in reversed(nodes.items()):
                    if name not in snippet.leaves and not hasattr(node, "grad"):
                        return Failure(snippet, name, reference[name].data, node)
                    if not is_close(data := _to_number(node.data), reference[name].data):
                        return Failure(snippet, f"{name}.data", reference[name].data, data)
                self._assignments, misplaced = {}, self._misplaced_closure
                if is_backward := bool(snippet.steps):
                    self._first_result = nodes[snippet.steps[0].target]
                    nodes[snippet.steps[-1].target].backward()
            gradients = {name: _to_number(nodes[name].grad) or 0 for name in snippet.leaves}
        except Exception as error:
            return Failure(snippet, "", math.nan, error, is_backward, _locate_error(error))
        scale = max(1, *(abs(node.grad) for node in reference.values()))
        for name, actual in gradients.items():
            if not is_close(actual, expected := reference[name].grad, scale):
                location, upstream = None, getattr(self._first_result, "grad", None)
                if assignment := self._assignments.get(id(nodes[name])):
                    location, upstream = _locate_code(*assignment[:2]), assignment[2]
                details = is_backward, misplaced or location, upstream, bool(misplaced)
                return Failure(snippet, f"{name}.grad", expected, actual, *details)
        return None

    def is_recorded(self, snippet: Snippet, leaf: str) -> bool:
        """Return whether the root refers to `leaf`, other than through a function's closure.

        A root without any collection records its operands elsewhere, such as on a global tape.
        """
        nodes: dict[str, Any] = {}
        self._build_graph(snippet, nodes)
        objects, visited_ids = [nodes["y"]], set()
        for each in objects:
            if id(each) not in visited_ids and not isinstance(each, OPAQUE_TYPES):
                visited_ids.add(id(each))
                objects += gc.get_referents(each)
        has_collection = any(isinstance(each, list | set | tuple) for each in objects)
        return id(nodes[leaf]) in visited_ids or not has_collection


def _locate_error(error: Exception) -> Location | None:
    """Return the innermost line of the traceback that is not the checker's own."""
    frames, directory = traceback.walk_tb(error.__traceback__), Path(__file__).parent
    locations = [_locate_code(frame.f_code, line_number) for frame, line_number in frames]
    return next((x for x in reversed(locations) if Path(x.filename).parent != directory), None)


def _locate_code(code: CodeType, line_number: int) -> Location:
    """The method is the first name after that of the class, which is capitalized."""
    names = [name for name in code.co_qualname.split(".") if name != "<locals>"]
    class_index = max((i for i, name in enumerate(names[:-1]) if name[0].isupper()), default=-1)
    return traceback.FrameSummary(
        code.co_filename, line_number, names[class_index + 1], lookup_line=False
    )
