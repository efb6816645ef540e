"""`check_engine`: test a student's `Value` class, and name each mistake and its method.

Each stage tests one property of every operation that is correct so far, on graphs in which nothing
else can go wrong. If all operations fail a stage in the same code, that code is at fault.
"""

import io
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import redirect_stdout, suppress
from dataclasses import replace
from functools import partial
from numbers import Real

from ...symbolic.style import Style
from ...utils.validation import validate_integer
from .attribution import (
    Finding,
    find_shared_fault,
    name_outer_mistake,
    name_single_mistake,
    select_causes,
)
from .execution import Executor, Failure, is_close, make_error_failure
from .programs import (
    OTHER_FUNCTIONS,
    Operation,
    Program,
    Step,
    find_operations,
    generate_program,
    make_program,
)
from .report import EngineReport

POINTS = [(2.0, 3.0, 0.75), (-1.5, 0.5, 2.0), (0.5, -2.0, -1.5), (-3.0, -1.25, -0.5)]  # a, b, c
POINTS_WITH_ZERO = [(0.0, 1.5), (1.5, 0.0)]  # for + − * / and a constant power, which have no kink
RANDOM_POINT_COUNT, RANDOM_PROGRAM_COUNT, MAX_PROGRAM_SIZE = 8, 150, 20
LONG_CHAIN_LENGTH = 1500
REFUSALS = TypeError, AttributeError, AssertionError, NotImplementedError  # of an operand's type


def check_engine(value_class: type, seed: int = 0, *, lang: str = "en") -> EngineReport:
    """Test the operations and the backward pass of an autodiff class, such as micrograd's `Value`.

    It needs `value_class(number)`, `.data`, `.grad` and `.backward()`. `seed` selects the random
    graphs. The report is true if the class passes.

    >>> from micrograd_cz import Value
    >>> class Faulty(Value):
    ...     def __rsub__(self, other):
    ...         return self - other
    >>> report = check_engine(Faulty)
    >>> report.mistakes, report.failing_operations
    (['swapped_operands'], ['__rsub__'])
    """
    if not isinstance(value_class, type):
        raise TypeError(f"value_class must be a class, such as Value; got {value_class!r:.60}")
    style, rng = Style(lang), random.Random(validate_integer("seed", seed, 0))
    checker = _Checker(value_class, rng)
    with redirect_stdout(io.StringIO()):  # a debugging print would run thousands of times
        checker.check_class()
    causes = select_causes(list(checker.findings.values()), checker.dependencies)
    if dependents := checker.findings.keys() - {cause.method for cause in causes}:
        checker.notes["dependents"] = sorted(dependents)
    if unknown_functions := [name for name in checker.dependencies if name in OTHER_FUNCTIONS]:
        checker.notes["derivative only"] = unknown_functions
    notes = [style.translate(f"engine.{key}", ", ".join(x)) for key, x in checker.notes.items()]
    return EngineReport(value_class.__name__, list(checker.dependencies), causes, notes, style)


class _Checker:
    def __init__(self, cls: type, rng: random.Random) -> None:
        self._cls, self._executor, self._rng = cls, Executor(cls), rng
        self._operations = list(find_operations(cls))
        self.notes: dict[
            str, list[str]
        ] = {}  # the key of each phrase, with the items that it lists
        self.findings: dict[str, Finding] = {}  # the first for each method
        self.dependencies: dict[str, set[str]] = {}  # each method, with the others that it runs
        for method in dict.fromkeys(op.method for op in self._operations):
            function = getattr(cls, method)  # __radd__ = __add__ depends on __add__
            self.dependencies[method] = {
                m for m in self.dependencies if getattr(cls, m) is function
            }

    def _get_correct_operations(self) -> list[Operation]:
        if self.findings.keys() - self.dependencies:  # shared code is wrong, so none is reliable
            return []
        return [op for op in self._operations if op.method not in self.findings]

    def _select_operation(self, *templates: str) -> Operation | None:
        operations = {  # on an operand of a subclass, Python tries the reflected method first
            op.template: op
            for op in self._get_correct_operations()
            if f"__r{op.method[2:]}" not in self.findings
        }
        return next((operations[each] for each in templates if each in operations), None)

    def _add_finding(self, method: str, mistake: str, failure: Failure) -> None:
        mistake = "raised_error" if isinstance(failure.actual, Exception) else mistake
        self.findings.setdefault(method, Finding(method, mistake, failure))

    def check_class(self) -> None:
        self._check_constructor()
        if self.findings:
            return
        with self._executor.observe_class(self.dependencies):
            self._remove_refused_operations()
            self._run_stage(
                self._make_single_programs, partial(name_single_mistake, self._executor)
            )
            if inner := self._select_operation("{} * {}", "{} + {}"):
                # Any other error may be that of the inner operation, and later stages find it.
                programs = partial(_make_inner_programs, inner)
                self._run_stage(programs, lambda f: "missing_input" if f.actual == 0 else None)
            # At the root, an operation is harmless even if it ignores or overwrites a gradient.
            outer = self._select_operation("{} * {}", "{} ** 3", "{} / {}", "{}.tanh()", "{}.exp()")
            join = self._select_operation("{} + {}", "{} * {}", "{} - {}")
            if outer:
                self._run_stage(partial(_make_outer_programs, outer), name_outer_mistake)
            if join:
                programs = partial(_make_shared_programs, join)
                self._run_stage(programs, lambda failure: "overwritten_gradient")
            if op := self._select_operation("{} + {}", "{} * {}"):
                self._check_order(op)
            if self._operations and not self.findings:
                self._check_random_programs()
        if op and not self.findings:
            self.notes |= {key: [] for key in _find_limitations(self._cls, op)}

    def _check_constructor(self) -> None:
        program = Program({"a": 2.5}, [])
        try:
            node = self._cls(2.5)
            data, grad = node.data, node.grad or 0
        except Exception as error:
            self._add_finding("__init__", "raised_error", make_error_failure(program, error, False))
            return
        if not is_close(data, 2.5):
            self._add_finding("__init__", "wrong_value", Failure(program, "a.data", 2.5, data))
        if not is_close(grad, 0):
            self._add_finding("__init__", "wrong_derivative", Failure(program, "a.grad", 0, grad))

    def _remove_refused_operations(self) -> None:
        """Do not test `a ** b` or `a + 3` if the class refuses it, but supports another form."""
        # `number ** node` may give a node, which a class without `a ** b` stores as its data.
        refusals, refused = (*REFUSALS, self._cls), []
        for op in self._get_correct_operations():
            failure = self._executor.run_program(_make_single_program(op, POINTS[0]))
            self.dependencies[op.method] |= self._executor.called_methods - {op.method}
            if op.is_optional and failure and isinstance(failure.actual, refusals):
                refused.append(op)
        supported_methods = {op.method for op in self._operations if op not in refused}
        for op in refused:
            if op.arity == 2 or op.method in supported_methods:
                self._operations.remove(op)
                if op.template.endswith(" 3"):
                    self.notes.setdefault("refused", []).append(op.template.format("a"))

    def _run_stage(
        self,
        make_programs: Callable[[Operation], Iterable[Program]],
        name_mistake: Callable[[Failure], str | None],
    ) -> None:
        operations = self._get_correct_operations()
        for op in operations:
            for program in make_programs(op) if op.method not in self.findings else ():
                failure = self._executor.run_program(program)
                if failure and (mistake := name_mistake(failure)):
                    self._add_finding(op.method, mistake, failure)
                    break
        methods = [op.method for op in operations if not self.dependencies[op.method]]
        findings = {method: self.findings.get(method) for method in methods}
        if shared := find_shared_fault(self._executor, findings):
            for finding in filter(None, findings.values()):
                if finding.failure.is_in_backward_pass == shared.failure.is_in_backward_pass:
                    del self.findings[finding.method]
            self._add_finding(*shared)

    def _make_single_programs(self, op: Operation) -> Iterator[Program]:
        numbers = [self._rng.randrange(-395, 400, 10) / 100 for _ in range(2 * RANDOM_POINT_COUNT)]
        points = [*POINTS, *zip(numbers[::2], numbers[1::2])]
        if op.swapped and op.template != "{} ** {}":
            points += POINTS_WITH_ZERO
        return (_make_single_program(op, point) for point in points)

    def _check_order(self, op: Operation) -> None:
        """All numbers are positive, so a repeated node adds too much, an early one too little."""
        leaves, u, v = _make_leaves(POINTS[0]), Step("u", op, "ab"), Step("v", op, "uc")
        programs = [
            make_program(leaves, u, v, Step("w", op, "uc"), Step("y", op, "vw")),
            make_program(leaves, u, v, Step("w", op, "vc"), Step("y", op, "uw")),
            replace(_make_single_program(op, POINTS[0]), is_repeated=True),
        ]
        for failure in filter(None, map(self._executor.run_program, programs)):
            is_excessive = (
                isinstance(failure.actual, Real) and float(failure.actual) > failure.expected
            )
            mistake = "repeated_node" if is_excessive else "wrong_order"
            self._add_finding("backward", mistake, failure)

    def _check_random_programs(self) -> None:
        """Blame a step that fails by itself, with the same numbers, and otherwise the order."""
        sizes = (2 + index % MAX_PROGRAM_SIZE for index in range(RANDOM_PROGRAM_COUNT))
        programs = [generate_program(self._rng, self._operations, size) for size in sizes]
        programs.sort(key=lambda program: len(program.steps))
        if not (failure := next(filter(None, map(self._executor.run_program, programs)), None)):
            return
        nodes, product = failure.program.reference, self._select_operation("{} * {}")
        for target, op, operands in failure.program.steps:
            leaves = {"c": nodes[target].grad} | {x: nodes[y].data for x, y in zip("ab", operands)}
            steps = [Step("u", op, "ab"[: op.arity])] + (
                [Step("y", product, "uc")] if product else []
            )
            if smaller := self._executor.run_program(make_program(leaves, *steps)):
                mistake = "wrong_derivative" if smaller.is_in_backward_pass else "wrong_value"
                self._add_finding(op.method, mistake, smaller)
                return
        self._add_finding("backward", "wrong_order", failure)


def _make_leaves(point: Sequence[float]) -> dict[str, float]:
    return dict(zip("abc", point))


def _make_single_program(op: Operation, point: Sequence[float]) -> Program:
    return make_program(_make_leaves(point), Step("y", op, "ab"[: op.arity]))


def _make_inner_programs(inner: Operation, op: Operation) -> Iterator[Program]:
    """Yield programs in which one operand of `op` is itself computed."""
    for operands in ["u"] if op.arity == 1 else ["ub", "bu"]:
        yield make_program(_make_leaves(POINTS[0]), Step("u", inner, "ac"), Step("y", op, operands))


def _make_outer_programs(outer: Operation, op: Operation) -> Iterator[Program]:
    """Yield programs in which the result of `op` has a gradient other than 1."""
    u, y = Step("u", op, "ab"[: op.arity]), Step("y", outer, "uc"[: outer.arity])
    return (make_program(_make_leaves(point), u, y) for point in POINTS)


def _make_shared_programs(join: Operation, op: Operation) -> Iterator[Program]:
    """Yield programs in which an operand of `op` already has a gradient."""
    for leaves in map(_make_leaves, POINTS):
        if op.arity == 2:
            yield make_program(leaves, Step("y", op, "aa"))
        for name in "ab"[: op.arity]:
            yield make_program(leaves, Step("u", op, "ab"[: op.arity]), Step("y", join, "u" + name))


def _find_limitations(cls: type, op: Operation) -> Iterator[str]:
    """Yield the keys of notes on two faults that micrograd has too."""
    for length, pass_count, key in (3, 2, "second pass"), (LONG_CHAIN_LENGTH, 1, "recursion"):
        with suppress(Exception):
            y = leaf = cls(1.0)
            for _ in range(length):
                y = op.function(y, cls(1.0))
            for _ in range(pass_count):
                y.backward()
            if is_close(leaf.grad, 1) or is_close(leaf.grad, pass_count):
                continue
        yield key
