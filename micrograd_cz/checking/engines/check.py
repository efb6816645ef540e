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
    Fault,
    find_shared_fault,
    name_outer_mistake,
    name_single_mistake,
    select_causes,
)
from .execution import Failure, Runner, is_close
from .report import EngineReport
from .snippets import (
    OTHER_FUNCTIONS,
    MethodCall,
    Snippet,
    Statement,
    find_operations,
    generate_snippet,
    make_snippet,
)

POINTS = [(2.0, 3.0, 0.75), (-1.5, 0.5, 2.0), (0.5, -2.0, -1.5), (-3.0, -1.25, -0.5)]  # a, b, c
POINTS_WITH_ZERO = [(0.0, 1.5), (1.5, 0.0)]  # for + − * / and a constant power, which have no kink
RANDOM_POINT_COUNT, RANDOM_SNIPPET_COUNT, MAX_SNIPPET_SIZE = 8, 150, 20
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
    causes = select_causes(list(checker.faults.values()), checker.dependencies)
    dependents = checker.faults.keys() - {cause.method for cause in causes}
    if dependents and any(cause.method in checker.dependencies for cause in causes):
        checker.notes["dependents"] = sorted(dependents)
    if unknown_functions := [name for name in checker.dependencies if name in OTHER_FUNCTIONS]:
        checker.notes["derivative only"] = unknown_functions
    notes = [style.translate(f"engine.{key}", ", ".join(x)) for key, x in checker.notes.items()]
    return EngineReport(value_class.__name__, list(checker.dependencies), causes, notes, style)


class _Checker:
    def __init__(self, cls: type, rng: random.Random) -> None:
        self._cls, self._runner, self._rng = cls, Runner(cls), rng
        self._operations = list(find_operations(cls))
        self.notes: dict[str, list[str]] = {}  # each phrase's key, with the items that it lists
        self.faults: dict[str, Fault] = {}  # the first for each method
        self.dependencies: dict[str, set[str]] = {}  # each method, with the others that it runs
        for method in dict.fromkeys(op.method for op in self._operations):
            function = getattr(cls, method)  # __radd__ = __add__ depends on __add__
            aliases = {other for other in self.dependencies if getattr(cls, other) is function}
            self.dependencies[method] = aliases

    def _get_correct_operations(self) -> list[MethodCall]:
        if self.faults.keys() - self.dependencies:  # shared code is wrong, so none is reliable
            return []
        return [op for op in self._operations if op.method not in self.faults]

    def _select_operation(self, *templates: str) -> MethodCall | None:
        operations = {  # on an operand of a subclass, Python tries the reflected method first
            op.template: op
            for op in self._get_correct_operations()
            if f"__r{op.method[2:]}" not in self.faults
        }
        return next((operations[each] for each in templates if each in operations), None)

    def _add_fault(self, method: str, mistake: str, failure: Failure) -> None:
        if isinstance(failure.actual, Exception):
            mistake = "raised_error"
        elif failure.location and failure.is_closure_misplaced:
            is_dependent = failure.location.name in self.dependencies.get(method, ())
            method, mistake = method if is_dependent else failure.location.name, "wrong_derivative"
        self.faults.setdefault(method, Fault(method, mistake, failure))

    def check_class(self) -> None:
        if failure := self._runner.run_snippet(Snippet({"a": 2.5}, [])):
            mistake = "wrong_derivative" if failure.expression == "a.grad" else "wrong_value"
            self._add_fault("__init__", mistake, failure)
            return
        with self._runner.observe_class(self.dependencies):
            self._remove_refused_operations()
            self._run_stage(self._make_single_snippets, partial(name_single_mistake, self._runner))
            if inner := self._select_operation("{} * {}", "{} + {}"):
                # Any other error may be that of the inner operation, and later stages find it.
                snippets = partial(_make_inner_snippets, inner)
                self._run_stage(snippets, lambda f: "missing_input" if f.actual == 0 else None)
            # At the root, an operation is harmless even if it ignores or overwrites a gradient.
            outer = self._select_operation("{} * {}", "{} ** 3", "{} / {}", "{}.tanh()", "{}.exp()")
            join = self._select_operation("{} + {}", "{} * {}", "{} - {}")
            if outer:
                self._run_stage(partial(_make_outer_snippets, outer), name_outer_mistake)
            if join:
                snippets = partial(_make_shared_snippets, join)
                self._run_stage(snippets, partial(self._name_shared_mistake, join))
            if op := self._select_operation("{} + {}", "{} * {}"):
                self._check_order(op)
            if self._operations and not self.faults:
                self._check_random_snippets()
        if op and not self.faults:
            self.notes |= {key: [] for key in _find_limitations(self._cls, op)}

    def _remove_refused_operations(self) -> None:
        """Do not test `a ** b` or `a + 3` if the class refuses it, but supports another form."""
        # `number ** node` may give a node, which a class without `a ** b` stores as its data.
        refusals, refused = (*REFUSALS, self._cls), []
        for op in (each for each in self._operations if each.is_optional):
            failure = self._runner.run_snippet(_make_single_snippet(op, POINTS[0]))
            if failure and isinstance(failure.actual, refusals):
                refused.append(op)
        supported_methods = {op.method for op in self._operations if op not in refused}
        for op in refused:
            if op.arity == 2 or op.method in supported_methods:
                self._operations.remove(op)
                if op.template.endswith(" 3"):
                    self.notes.setdefault("refused", []).append(op.template.format("a"))

    def _run_stage(
        self,
        make_snippets: Callable[[MethodCall], Iterable[Snippet]],
        name_mistake: Callable[[Failure], str | None],
    ) -> None:
        operations = self._get_correct_operations()
        for op in operations:
            for snippet in make_snippets(op) if op.method not in self.faults else ():
                failure = self._runner.run_snippet(snippet)
                if len(snippet.steps) == 1:
                    self.dependencies[op.method] |= self._runner.called_methods - {op.method}
                if failure and (mistake := name_mistake(failure)):
                    self._add_fault(op.method, mistake, failure)
                    break
        methods = [op.method for op in operations if not self.dependencies[op.method]]
        faults = {method: self.faults.get(method) for method in methods}
        if shared := find_shared_fault(self._runner, faults):
            for fault in filter(None, faults.values()):
                if fault.failure.is_in_backward_pass == shared.failure.is_in_backward_pass:
                    del self.faults[fault.method]
            self._add_fault(*shared)

    def _make_single_snippets(self, op: MethodCall) -> Iterator[Snippet]:
        numbers = [self._rng.randrange(-395, 400, 10) / 100 for _ in range(2 * RANDOM_POINT_COUNT)]
        points = [*POINTS, *zip(numbers[::2], numbers[1::2])]
        if op.swapped and op.template != "{} ** {}":
            points += POINTS_WITH_ZERO
        return (_make_single_snippet(op, point) for point in points)

    def _name_shared_mistake(self, join: MethodCall, failure: Failure) -> str:
        """Add a note if only `a * a` fails, since `=` for `+=` also fails in larger snippets."""
        snippets = _make_shared_snippets(join, failure.snippet.steps[0].operation)
        if not any(self._runner.run_snippet(each) for each in snippets if len(each.steps) > 1):
            self.notes["identical operands"] = []
        return "overwritten_gradient"

    def _check_order(self, op: MethodCall) -> None:
        """All numbers are positive, so a repeated node adds too much, an early one too little."""
        leaves, u, v = _make_leaves(POINTS[0]), Statement("u", op, "ab"), Statement("v", op, "uc")
        snippets = [
            make_snippet(leaves, u, v, Statement("w", op, "uc"), Statement("y", op, "vw")),
            make_snippet(leaves, u, v, Statement("w", op, "vc"), Statement("y", op, "uw")),
        ]
        with suppress(AttributeError):  # `grad` may be read-only
            self._cls(1.0).grad = 0.0
            snippets.append(replace(_make_single_snippet(op, POINTS[0]), is_repeated=True))
        for failure in filter(None, map(self._runner.run_snippet, snippets)):
            is_excessive = (
                isinstance(failure.actual, Real) and float(failure.actual) > failure.expected
            )
            mistake = "repeated_node" if is_excessive else "wrong_order"
            self._add_fault("backward", mistake, failure)

    def _check_random_snippets(self) -> None:
        """Blame a step that fails by itself, with the same numbers, and otherwise the order."""
        sizes = (2 + index % MAX_SNIPPET_SIZE for index in range(RANDOM_SNIPPET_COUNT))
        snippets = [generate_snippet(self._rng, self._operations, size) for size in sizes]
        snippets.sort(key=lambda snippet: len(snippet.steps))
        if not (failure := next(filter(None, map(self._runner.run_snippet, snippets)), None)):
            return
        nodes, product = failure.snippet.reference, self._select_operation("{} * {}")
        for target, op, operands in failure.snippet.steps:
            leaves = {"c": nodes[target].grad} | {x: nodes[y].data for x, y in zip("ab", operands)}
            steps = [Statement("u", op, "ab"[: op.arity])] + (
                [Statement("y", product, "uc")] if product else []
            )
            if smaller := self._runner.run_snippet(make_snippet(leaves, *steps)):
                mistake = "wrong_derivative" if smaller.is_in_backward_pass else "wrong_value"
                self._add_fault(op.method, mistake, smaller)
                return
        self._add_fault("backward", "wrong_order", failure)


def _make_leaves(point: Sequence[float]) -> dict[str, float]:
    return dict(zip("abc", point))


def _make_single_snippet(op: MethodCall, point: Sequence[float]) -> Snippet:
    return make_snippet(_make_leaves(point), Statement("y", op, "ab"[: op.arity]))


def _make_inner_snippets(inner: MethodCall, op: MethodCall) -> Iterator[Snippet]:
    """Yield snippets in which one operand of `op` is itself computed."""
    for operands in ["u"] if op.arity == 1 else ["ub", "bu"]:
        yield make_snippet(
            _make_leaves(POINTS[0]), Statement("u", inner, "ac"), Statement("y", op, operands)
        )


def _make_outer_snippets(outer: MethodCall, op: MethodCall) -> Iterator[Snippet]:
    """Yield snippets in which the result of `op` has a gradient other than 1."""
    u, y = Statement("u", op, "ab"[: op.arity]), Statement("y", outer, "uc"[: outer.arity])
    return (make_snippet(_make_leaves(point), u, y) for point in POINTS)


def _make_shared_snippets(join: MethodCall, op: MethodCall) -> Iterator[Snippet]:
    """Yield snippets in which an operand of `op` already has a gradient."""
    for leaves in map(_make_leaves, POINTS):
        if op.arity == 2:
            yield make_snippet(leaves, Statement("y", op, "aa"))
        for name in "ab"[: op.arity]:
            yield make_snippet(
                leaves, Statement("u", op, "ab"[: op.arity]), Statement("y", join, "u" + name)
            )


def _find_limitations(cls: type, op: MethodCall) -> Iterator[str]:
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
