"""Runs a program on the class under test, and compares its numbers with ours."""

import gc
import math
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from .programs import Program

TOLERANCE = 1e-4  # accepts float32, and log(x + 1e-8)

type Location = traceback.FrameSummary  # its `name` is that of the enclosing method


@dataclass(frozen=True)
class Failure:
    """`expression`, such as "a.grad", has the `actual` value, or the code raises that exception."""

    program: Program
    expression: str
    expected: float
    actual: Any
    is_in_backward_pass: bool = False
    location: Location | None = None  # of the exception, or of the last assignment to the gradient
    nodes: dict[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.expression.partition(".")[0]


def is_close(actual: object, expected: float, scale: float = 1.0) -> bool:
    return isinstance(actual, Real) and math.isclose(
        float(actual), expected, rel_tol=TOLERANCE, abs_tol=TOLERANCE * scale
    )


class Executor:
    """Within `observe_class`, it sees which methods run, and which line assigns each gradient."""

    def __init__(self, cls: type) -> None:
        self.cls = cls
        self.called_methods: set[str] = set()  # in the last run
        self._assignments: dict[int, tuple[CodeType, int]] = {}  # by node id: code and line

    @contextmanager
    def observe_class(self, methods: Iterable[str]) -> Iterator[None]:
        """Wrap `methods` and the assignment of attributes, and restore the class on exit."""
        cls, set_attribute = self.cls, self.cls.__setattr__

        def record_assignment(node: Any, name: str, value: object) -> None:
            if name == "grad":
                frame = sys._getframe(1)
                self._assignments[id(node)] = frame.f_code, frame.f_lineno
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

    def build_graph(self, program: Program, nodes: dict[str, Any]) -> Any:
        """Add the program's nodes to `nodes`, except leaves that are there. Return the root."""
        nodes |= {name: self.cls(x) for name, x in program.leaves.items() if name not in nodes}
        for target, operation, operands in program.steps:
            nodes[target] = operation.function(*(nodes[name] for name in operands))
        return nodes[target]

    def run_program(self, program: Program) -> Failure | None:
        """Return the first wrong value or leaf gradient, if the program is defined and has one."""
        if not program.steps or not (reference := program.reference):
            return None
        self.called_methods, nodes = set(), dict[str, Any]()
        try:
            for repetition in range(1 + program.is_repeated):
                is_in_backward_pass = False
                for name in program.leaves if repetition else ():
                    nodes[name].grad = 0.0
                root = self.build_graph(program, nodes)
                for name, node in reversed(nodes.items()):
                    if not hasattr(node, "grad"):
                        return Failure(program, name, reference[name].data, node)
                    if not is_close(node.data, reference[name].data):
                        return Failure(program, f"{name}.data", reference[name].data, node.data)
                is_in_backward_pass = True
                self._assignments.clear()
                root.backward()
        except Exception as error:
            return make_error_failure(program, error, is_in_backward_pass)
        scale = max(1, *(abs(node.grad) for node in reference.values()))
        for name in program.leaves:
            actual, expected = nodes[name].grad or 0, reference[name].grad
            if not is_close(actual, expected, scale):
                assignment = self._assignments.get(id(nodes[name]))
                location = _locate_code(*assignment) if assignment else None
                return Failure(program, f"{name}.grad", expected, actual, True, location, nodes)
        return None

    def is_recorded(self, program: Program, leaf: str) -> bool:
        """Return whether the root refers to `leaf`, other than through a function's closure."""
        nodes: dict[str, Any] = {}
        objects, visited_ids = [self.build_graph(program, nodes)], set()
        for each in objects:
            if id(each) not in visited_ids and not isinstance(
                each, FunctionType | ModuleType | type
            ):
                visited_ids.add(id(each))
                objects += gc.get_referents(each)
        return id(nodes[leaf]) in visited_ids


def make_error_failure(program: Program, error: Exception, is_in_backward_pass: bool) -> Failure:
    frames = traceback.walk_tb(error.__traceback__)
    locations = [_locate_code(frame.f_code, line_number) for frame, line_number in frames]
    directory = Path(__file__).parent
    location = next((x for x in reversed(locations) if Path(x.filename).parent != directory), None)
    return Failure(program, "", math.nan, error, is_in_backward_pass, location)


def _locate_code(code: CodeType, line_number: int) -> Location:
    """The method is the first name after that of the class, which is capitalized."""
    names = [name for name in code.co_qualname.split(".") if name != "<locals>"]
    class_index = max((i for i, name in enumerate(names[:-1]) if name[0].isupper()), default=-1)
    return traceback.FrameSummary(
        code.co_filename, line_number, names[class_index + 1], lookup_line=False
    )
