"""Exercises on a formula: the value of each node of its graph, and then each gradient."""

import math
import random
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from ..checking.networks.trace_replay import Definition
from ..documents import Image
from ..engine import Value
from ..formulas import build_graph, find_variables
from ..ops import Op
from ..stepping.graph.stepper import Stepper
from ..stepping.keys import QuantityKey
from ..stepping.worksheet import format_givens
from ..symbolic.equation import Equation
from ..symbolic.expressions import (
    Expression,
    Line,
    Number,
    Quantity,
    find_quantities,
    make_product,
    make_sum,
)
from ..symbolic.style import Style
from ..symbolic.text import to_text
from .calculation import Calculation, Givens, draw_image, normalize_name, require_equation_limit
from .exactness import KINKED_OPS, MIN_KINK_DISTANCE, is_mostly_nonzero

MAX_NODES = 40  # of an exercise; a larger circuit has no room to write in
MAX_FAILED_DRAWS = 1000  # in a row
GATES = ("relu", "maximum", "minimum")
RATIONAL_OPS = ("add", "sub", "mul", "div", "neg", "identity", "power", *KINKED_OPS)


class _Term(NamedTuple):
    """∂y/∂node · ∂node/∂input: one term of an input's gradient."""

    op_name: str
    upstream: Expression
    local: Expression
    input: Expression


def _replace_locals(
    op_names: Collection[str], get_local: Callable[[_Term], Expression]
) -> Callable[[list[_Term]], list[_Term]]:
    return lambda terms: [
        t._replace(local=get_local(t)) if t.op_name in op_names else t for t in terms
    ]


# Each form of a mistake is a change to the terms of a gradient.
CHANGES: dict[Callable[[list[_Term]], list[_Term]], str] = {
    lambda terms: [t._replace(upstream=Number(1)) for t in terms]: "missing_upstream_gradient",
    _replace_locals(["mul"], lambda term: term.input): "swapped_operands",
    _replace_locals(["sub", "neg"], lambda term: Number(1)): "missing_minus",
    _replace_locals(GATES, lambda term: Number(1)): "ignored_gate",
    lambda terms: terms[-1:]: "overwritten_gradient",
    lambda terms: terms[:1]: "overwritten_gradient",
}


class FormulaCalculation(Calculation):
    """The backward pass of a `Stepper`, with one equation for each value and each gradient.

    >>> calculation = FormulaCalculation(Stepper(Value(3, label="x") ** 2))
    >>> calculation.find_question("∂y/∂x")[1:3]
    (6.0, 'dy/dx')
    """

    trace: Stepper
    changes = CHANGES
    has_caption = True
    section_prefix = "circuit_"
    preferred_magnitude = 50.0

    def __init__(self, stepper: Stepper, name: str = "") -> None:
        if stepper.mode != "reverse":
            raise ValueError(f'only mode="reverse" can be graded; got mode={stepper.mode!r}')
        require_equation_limit(len(stepper))
        self.trace, self.name, self.equations = stepper, name, self
        nodes = [(index, node) for index, node in enumerate(stepper.nodes) if not node.is_constant]
        self.default_keys = [QuantityKey("value", index) for index, node in nodes if node.op]
        self.default_keys += [QuantityKey("gradient", index) for index, _ in nodes[-2::-1]]
        self.keys = {key: index for index, key in enumerate(self.default_keys)}
        self.can_be_exact = all(_is_rational(node.op) for _, node in nodes if node.op)
        self._definitions: dict[tuple[QuantityKey, Any], Definition] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.trace, self.name)  # its cached equations refer to lambdas

    def _get_operand(self, node: Value) -> Expression:
        is_literal = self.trace.names.is_literal(node)
        key = QuantityKey("value", self.trace.node_indices[node])
        return Number(node.data) if is_literal else self.get_quantity(key)

    def get_quantity(self, key: QuantityKey) -> Quantity:
        stepper, node = self.trace, self.trace.nodes[key.j]
        if key.kind == "value":
            return Quantity(stepper.names[node], stepper.numbers.get_value(node), key, "value")
        gradient = stepper.grad(node, len(stepper)) or 0.0
        return Quantity(stepper.get_derivative_symbol(node), gradient, key, "gradient")

    def get_value(self, key: QuantityKey) -> float:
        return self.get_quantity(key).value

    @cached_property
    def _terms(self) -> dict[QuantityKey, list[_Term]]:
        terms = defaultdict(list)
        for index, node in reversed([*enumerate(self.trace.nodes)]):
            if node.op is None:
                continue
            upstream = self.get_quantity(QuantityKey("gradient", index))
            rules = self.trace.names.get_rules(node, self._get_operand)
            for input, rule, local in zip(node.inputs, rules, node.locals):
                terms[QuantityKey("gradient", self.trace.node_indices[input])].append(
                    _Term(node.op.name, upstream, rule or Number(local), self._get_operand(input))
                )
        return terms

    def is_changed(self, key: QuantityKey, change: Any) -> bool:
        return change is not None and change(self._terms[key]) != self._terms[key]

    def get_definition(self, key: QuantityKey, change: Any = None) -> Definition:
        if (key, change) not in self._definitions:
            if key.kind == "value":
                right = self.trace.names.get_formula(self.trace.nodes[key.j], self._get_operand)
            else:
                terms = change(self._terms[key]) if change else self._terms[key]
                right = make_sum(make_product([term.upstream, term.local]) for term in terms)
            operand_keys = [x.key for x in find_quantities(right) if x.key in self.keys]
            self._definitions[key, change] = Definition(self.get_value(key), right, operand_keys)
        return self._definitions[key, change]

    def format_name(self, key: QuantityKey) -> str:
        text = to_text(self.get_quantity(key).symbol)
        return unicodedata.normalize("NFKC", text).replace("∂", "d")

    @cached_property
    def _spellings(self) -> dict[QuantityKey, str]:
        return {key: normalize_name(self.format_name(key)) for key in self.keys}

    def find_matching_keys(self, name: str) -> Sequence[QuantityKey]:
        """Prefer the same letter case, since a formula may have both `a` and `A`."""
        spelling, items = normalize_name(name), self._spellings.items()
        keys = [key for key, text in items if text == spelling]
        return keys or [key for key, text in items if text.casefold() == spelling.casefold()]

    def format_label(self, key: QuantityKey, style: Style) -> str:
        return to_text(self.get_quantity(key).symbol)

    def get_equation(self, key: QuantityKey, style: Style) -> Equation:
        return Equation(self.get_quantity(key), self.get_definition(key).right_side)

    def get_phase(self, key: QuantityKey) -> str:
        if key.kind == "value":
            return "forward"
        return "backward" if self.trace.nodes[key.j].op else "gradient"

    def get_heading(self, key: QuantityKey, style: Style) -> str:
        return style.translate("steps.forward" if key.kind == "value" else "steps.backward")

    def get_related_given(self, key: QuantityKey) -> float | None:
        node = self.trace.nodes[key.j]
        return None if node.op else node.data

    def is_well_posed(self) -> bool:
        nodes = [node for node in self.trace.nodes if not node.is_constant]
        for node in nodes:
            if node.op and node.op.name in KINKED_OPS:
                first, second, *_ = *(input.data for input in node.inputs), 0
                if abs(first - second) < MIN_KINK_DISTANCE:
                    return False
        gradients = [self.trace.grad(node, len(self.trace)) or 0.0 for node in nodes]
        if not all(map(math.isfinite, gradients)):
            return False
        return is_mostly_nonzero(gradients) and self.trace.root.data != 0

    def build_given_lines(self, keys: Collection[QuantityKey], style: Style) -> list[Line]:
        stepper, separator = self.trace, style.translate("steps.separator")
        leaves = [node for node in stepper.nodes if not node.op and not node.is_constant]
        definitions = [stepper.names.get_definition(node) for node in stepper.nodes if node.op]
        return [
            [*(separator, definition) for definition in definitions][1:],
            format_givens([*map(stepper.get_value_quantity, leaves)], style),
        ]

    def build_image(self, style: Style) -> Image:
        description = style.translate("exercises.circuit")
        return draw_image(self.trace.root, {"detail": "circuit", "blank": True}, description, 18)


class FormulaTemplate:
    """Its givens are `x`, with a small integer for each variable. `options` go to `Stepper`."""

    def __init__(self, formula: str, options: dict[str, Any]) -> None:
        if unknown_names := sorted(options.keys() - {"lang", "digits", "fractions"}):
            raise ValueError(f"{unknown_names[0]} applies to a network, not to a formula")
        self.formula, self.options = formula, options

    def draw_givens(self, max_denominator: int, rng: random.Random) -> Iterator[Givens]:
        """Draw distinct integers, since equal ones hide a mistake. Large ones are rare."""
        names, failure_count = find_variables(self.formula), 0
        while True:
            numbers: dict[int, None] = {}
            while len(numbers) < len(names):
                magnitude = 1 + int(rng.expovariate(1 / max(2.5, len(names) / 2)))
                numbers[rng.choice((-1, 1)) * magnitude] = None
            givens = {"x": dict(zip(names, numbers))}
            try:
                self._build_graph(givens)
            except ValueError, ArithmeticError:  # outside the domain, or no formula at all
                if (failure_count := failure_count + 1) == MAX_FAILED_DRAWS:
                    raise
            else:
                failure_count = 0
                yield givens

    def _build_graph(self, givens: Givens) -> Value:
        return build_graph(self.formula, {name: Value(x) for name, x in givens["x"].items()})

    def solve_givens(self, givens: Givens) -> FormulaCalculation:
        stepper = Stepper(self._build_graph(givens), include_forward_pass=True, **self.options)
        if (node_count := len(stepper.nodes)) > MAX_NODES:
            raise ValueError(f"an exercise has at most {MAX_NODES} nodes; got {node_count:,}")
        for node in stepper.nodes:  # so that the circuit names each node as the questions do
            if not node.is_constant:
                node.label = stepper.names.get_text(node)
        return FormulaCalculation(stepper, " ".join(self.formula.split()))


def is_formula(text: str) -> bool:
    """Return whether `text` has a letter, other than the x of layer sizes such as 2x3x1."""
    return any(map(str.isalpha, re.sub(r"(?<=\d)\s*[xX]\s*(?=\d)", "", text)))


def _is_rational(op: Op) -> bool:
    return op.name in RATIONAL_OPS and (op.name != "power" or (op.parameter or 0) % 1 == 0)
