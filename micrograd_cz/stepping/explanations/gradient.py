"""`explain_gradient`: one gradient as the course's recurrence, and as a sum over paths."""

import math
from collections.abc import Callable, Sequence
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
    Quantity,
    Symbol,
    make_product,
    make_sum,
)
from ...symbolic.noise import add_with_noise, multiply_with_noise
from ...symbolic.style import Style
from ...utils.validation import validate_integer
from .causes import Cause, find_causes
from .report import MAX_PRINTED_TERMS, Explanation, Paragraph

MAX_PRINTED_FACTORS = 24


class GradientTerm(NamedTuple):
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
        uses = path_sum.uses[self.variable]
        self.terms = [self._make_term(use.node, use.slot, use.local) for use in uses]
        self.terms.sort(key=lambda term: (self.graph.node_indices[term.node], term.slot))
        largest_paths = path_sum.find_largest(max(max_paths, 1))
        self.paths, self._largest_paths = largest_paths[:max_paths], largest_paths
        self.remainder = 0.0
        if self.path_count > max_paths:
            self.remainder = add_with_noise(self.gradient, *(-path.product for path in self.paths))

    def _make_term(self, node: Value, slot: int, local: float) -> GradientTerm:
        upstream = self.gradients[node]
        return GradientTerm(node, slot, upstream, local, multiply_with_noise(upstream, local))

    @cached_property
    def causes(self) -> list[Cause]:
        return find_causes(self.gradient, self._largest_paths, self._magnitude)

    def get_paragraphs(self, style: Style) -> list[Paragraph]:
        paragraphs: list[Paragraph] = [(self.format_path_sum(style), [])]
        if self.terms:
            terms = _format_excerpt(
                self.terms, lambda term: self.graph.format_edge(*term[:2], style)
            )
            terms.append(self._format_recurrence(style))
            paths = [*self.format_paths(style), self.format_path_sum(style)]
            paragraphs = [
                (self.format_phrase("terms", style), terms),
                (self.format_phrase("paths", style, _format_count(self.path_count, style)), paths),
            ]
        if self.causes:
            has_underflow = any(all(p.locals) and not p.product for p in self._largest_paths)
            phrase = (
                "why tiny" if style.round_number(self.gradient) or has_underflow else "why zero"
            )
            causes = _format_excerpt(self.causes, lambda cause: self.format_cause(cause, style))
            paragraphs.append((self.format_phrase(phrase, style), causes))
        return paragraphs

    def _format_recurrence(self, style: Style) -> Line:
        """Return ∂y/∂x = Σ_r ∂y/∂r · ∂r/∂x, over the consumers r of x."""

        def build_product(term: GradientTerm) -> Expression:
            local = self.graph.get_local_quantity(term.node, term.slot)
            return self.make_gradient(term.node, term.upstream) * local

        products = [build_product(x) if x else ELLIPSIS for x in elide(self.terms, style.max_terms)]
        gradient = self.make_gradient(self.variable, self.gradient)
        return [Equation(gradient, make_sum(products)).to_chain(style)]

    def format_paths(self, style: Style) -> list[Line]:
        """Return "2 · 3 = 6, along x → u → y" for each path, and a line for all others."""
        lines = [self._format_path(path, style) for path in self.paths]
        if other_count := self.path_count - len(self.paths):
            numbers = Number(self.remainder), _format_count(other_count, style)
            lines.append(self.format_phrase("remainder", style, *numbers))
        return lines

    def _format_path(self, path: Path, style: Style) -> Line:
        edges = elide([*zip(path.nodes[1:], path.slots)], MAX_PRINTED_FACTORS)
        factors = [self.graph.get_local_quantity(*edge) if edge else ELLIPSIS for edge in edges]
        names = [self.graph.names[edge[0]] if edge else ELLIPSIS for edge in edges]
        product = Quantity(Symbol(""), path.product, role="gradient")
        chain = Equation(product, make_product(factors)).to_chain(style, "numbers")
        route = Chain((self.x_symbol, *names), ("→",) * len(names))
        return self.format_phrase(
            "path", style, Chain(chain.operands[1:], chain.relations[1:]), route
        )

    def format_path_sum(self, style: Style) -> Line:
        products = [path.product for path in self.paths]
        products += [self.remainder] if self.path_count > len(self.paths) else []
        total = make_sum(Quantity(Symbol(""), product) for product in products)
        gradient = self.make_gradient(self.variable, self.gradient)
        return [Equation(gradient, total).to_chain(style, "numbers")]

    def format_cause(self, cause: Cause, style: Style) -> Line:
        numbers: list[Number] = []
        if cause.node is not None:
            edge = self.graph.format_edge(cause.node, cause.slot, style, "full")
            return [*self.format_phrase(cause.kind, style), ": ", *edge]
        if cause.kind == "cancellation":
            numbers = [Number((self.gradient + sign * self._magnitude) / 2) for sign in (1, -1)]
        elif cause.kind == "many_small_factors":
            logs = [math.log(abs(x)) for x in self._largest_paths[0].locals if abs(x) < 1]
            numbers = [Number(len(logs)), Number(math.exp(sum(logs) / len(logs)), digits=3)]
        return self.format_phrase(cause.kind, style, *numbers)


def _format_excerpt[T](items: Sequence[T], format_item: Callable[[T], Line]) -> list[Line]:
    return [format_item(item) if item else [ELLIPSIS] for item in elide(items, MAX_PRINTED_TERMS)]


def _format_count(count: int, style: Style) -> str:
    """Return a large count as 1.15e18, since it may exceed any float."""
    if count < 10**9:
        return str(count)
    exponent = math.log10(count)
    return f"≈ {style.format_number(round(10 ** (exponent % 1), 2))}e{int(exponent)}"
