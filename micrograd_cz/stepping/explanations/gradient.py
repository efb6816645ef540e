"""`explain_gradient`: one gradient as the course's recurrence, and as a sum over paths."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from ...derivatives.paths import Path, PathSum
from ...engine import Value
from ...symbolic.elision import ELLIPSIS, elide
from ...symbolic.equation import Equation
from ...symbolic.expressions import (
    Chain,
    Expression,
    Line,
    Number,
    Product,
    Quantity,
    Symbol,
    make_sum,
)
from ...symbolic.noise import add_with_noise, multiply_with_noise
from ...symbolic.style import Style
from ...utils.validation import validate_integer
from .causes import Cause, find_causes
from .report import Explanation, Paragraph

MAX_PRINTED_FACTORS = 24
MAX_PRINTED_CAUSES = 6


class Term(NamedTuple):
    """`contribution` = `upstream` · `local`, where x is the input `slot` of the consumer `node`."""

    node: Value
    slot: int
    upstream: float
    local: float
    contribution: float


def explain_gradient(
    y: Value,
    x: Value | str,
    max_paths: int = 10,
    *,
    lang: str = "en",
    digits: int = 6,
    fractions: bool = False,
) -> GradientExplanation:
    """Explain ∂y/∂x by the uses of `x`, a node or its label, and by the largest paths from it.

    It needs no `backward()`, and changes no `.grad`.

    >>> x = Value(3, label="x")
    >>> explanation = explain_gradient(x**2 + x, "x")
    >>> explanation.gradient, [path.product for path in explanation.paths]
    (7.0, [6.0, 1.0])
    """
    max_paths = validate_integer("max_paths", max_paths, 0)
    return GradientExplanation(y, x, max_paths, lang, digits, fractions)


class GradientExplanation(Explanation):
    """`gradient` is the sum of `terms`, and also of `paths` and the `remainder`.

    `path_count` counts all paths. `causes` says why the gradient is 0 or tiny, if it is.
    """

    def __init__(
        self, y: Value, x: Value | str, max_paths: int, lang: str, digits: int, fractions: bool
    ) -> None:
        super().__init__(y, x, lang, digits, fractions)
        path_sum = PathSum(y, self.variable, self.graph.numbers.get_local)
        self.gradients, self._magnitude = path_sum.gradients, path_sum.magnitude
        self.gradient, self.path_count = self.gradients[self.variable], path_sum.count
        self.terms = [
            Term(
                node,
                slot,
                self.gradients[node],
                local,
                multiply_with_noise(self.gradients[node], local),
            )
            for node, slot, local, *_ in path_sum.uses[self.variable]
        ]
        self.terms.sort(key=lambda term: (self.graph.node_indices[term.node], term.slot))
        largest_paths = path_sum.find_largest(max(max_paths, 1))
        self.paths, self._largest_paths = largest_paths[:max_paths], largest_paths
        self.remainder = 0.0
        if self.path_count > max_paths:
            self.remainder = add_with_noise(self.gradient, *(-path.product for path in self.paths))

    @cached_property
    def causes(self) -> list[Cause]:
        return find_causes(self.gradient, self._largest_paths, self._magnitude)

    def get_paragraphs(self, style: Style) -> list[Paragraph]:
        x, y = (self.graph.names[node] for node in (self.variable, self.root))
        paragraphs: list[Paragraph] = [([self._equate(None).to_chain(style)], [])]
        if self.terms:
            terms = [
                [ELLIPSIS] if term is None else self.graph.format_edge(term.node, term.slot, style)
                for term in elide(self.terms, style.max_terms)
            ]
            paths = [self.format_path(path, style) for path in self.paths]
            paragraphs = [
                (
                    style.translate_line("explanations.terms", x),
                    [*terms, self.format_recurrence(style)],
                ),
                (
                    style.translate_line(
                        "explanations.paths", x, y, _format_count(self.path_count, style)
                    ),
                    [*paths, *self.format_path_sum(style)],
                ),
            ]
        if self.causes:
            lines = [
                [ELLIPSIS] if cause is None else self.format_cause(cause, style)
                for cause in elide(self.causes, MAX_PRINTED_CAUSES)
            ]
            is_zero = not (style.round_number(self.gradient) or self._has_underflow)
            paragraphs.append(
                ([style.translate(f"explanations.why {'zero' if is_zero else 'tiny'}")], lines)
            )
        return paragraphs

    @property
    def _has_underflow(self) -> bool:
        return any(all(path.locals) and not path.product for path in self._largest_paths[:1])

    def _equate(self, right: Expression | None) -> Equation:
        return Equation(self.make_gradient(self.variable, self.gradient), right)

    def format_recurrence(self, style: Style) -> Line:
        """Return ∂y/∂x = Σ_r ∂y/∂r · ∂r/∂x, over the consumers r of x."""
        products = [
            ELLIPSIS
            if term is None
            else self.make_gradient(term.node, term.upstream)
            * self.graph.get_local_quantity(term.node, term.slot)
            for term in elide(self.terms, style.max_terms)
        ]
        return [self._equate(make_sum(products) if products else None).to_chain(style)]

    def format_path(self, path: Path, style: Style) -> Line:
        """Return "2 · 3 = 6, along x → u → y"."""
        graph, indices = self.graph, elide(range(len(path.slots)), MAX_PRINTED_FACTORS)
        factors = [
            ELLIPSIS if k is None else graph.get_local_quantity(path.nodes[k + 1], path.slots[k])
            for k in indices
        ]
        route = [ELLIPSIS if k is None else graph.names[path.nodes[k + 1]] for k in indices]
        product = Quantity(Symbol(""), path.product, role="gradient")
        equation = Equation(product, Product(tuple(factors)) if len(factors) > 1 else factors[0])
        return style.translate_line(
            "explanations.path",
            _omit_symbols(equation.to_chain(style)),
            Chain((graph.names[self.variable], *route), ("→",) * len(route)),
        )

    def format_path_sum(self, style: Style) -> list[Line]:
        """Return the sum of the paths that are not listed, if any, and the sum of all."""
        products = [path.product for path in self.paths]
        lines: list[Line] = []
        if other_count := self.path_count - len(self.paths):
            products.append(self.remainder)
            numbers = Number(self.remainder), _format_count(other_count, style)
            lines.append(style.translate_line("explanations.remainder", *numbers))
        return [*lines, self._format_sum(products, style)]

    def _format_sum(self, numbers: Sequence[float], style: Style) -> Line:
        equation = self._equate(make_sum(Quantity(Symbol(""), number) for number in numbers))
        if len(numbers) == 1:
            return [equation.to_chain(style, "result")]
        chain = equation.to_chain(style)
        assert isinstance(chain, Chain)
        return [Chain((chain.operands[0], *chain.operands[2:]), chain.relations[1:])]

    def format_cause(self, cause: Cause, style: Style) -> Line:
        key = f"explanations.{cause.kind}"
        if cause.node is not None:
            edge = self.graph.format_edge(cause.node, cause.slot, style, "full")
            return [f"{style.translate(key)}: ", *edge]
        if cause.kind == "no_path":
            return style.translate_line(
                key, self.graph.names[self.variable], self.graph.names[self.root]
            )
        if cause.kind == "cancellation":
            sums = (self.gradient + self._magnitude) / 2, (self.gradient - self._magnitude) / 2
            return style.translate_line(key, *map(Number, sums))
        factors = [abs(local) for local in self._largest_paths[0].locals if abs(local) < 1]
        mean = math.exp(sum(map(math.log, factors)) / len(factors))
        return style.translate_line(key, str(len(factors)), Number(mean, digits=2))


def _omit_symbols(chain: Expression) -> Expression:
    """Return "numbers = result" of a full equation."""
    assert isinstance(chain, Chain)
    return Chain(chain.operands[2:], chain.relations[2:])


def _format_count(count: int, style: Style) -> str:
    """Return a large count as 1.15e18, since it may exceed any float."""
    if count < 10**9:
        return str(count)
    exponent = math.log10(count)
    return f"≈ {style.format_number(round(10 ** (exponent % 1), 2))}e{int(exponent)}"
