"""The course's algorithm, neuron by neuron: the right side of each equation, and their order."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import ClassVar, Literal, Self

from ...network import BIAS
from ...symbolic.equation import Equation
from ...symbolic.expressions import (
    Expression,
    Matrix,
    Number,
    Quantity,
    get_symbol,
    get_terms,
    make_chain,
    make_product,
    make_sum,
    rewrite,
)
from ...symbolic.namespace import EXPRESSIONS
from ..formulas import build_call, build_formula, build_rules
from ..keys import UPDATED_KINDS, QuantityKey
from .quantities import QUANTITY_KINDS, Quantities

type TraceForm = Literal["neuron", "matrix"]
type GivenLine = Sequence[Quantity | Matrix]


class NeuronForm(Quantities):
    """The equations of one sample in one update."""

    name: ClassVar[TraceForm] = "neuron"

    def build_equation(self, key: QuantityKey) -> Equation:
        left = self.with_iteration(key.iteration)._get_at(key, key.kind)
        return Equation(left, self._build_right_side(key), QUANTITY_KINDS[key.kind].relation)

    def _get_at(self, key: QuantityKey, kind: str) -> Quantity | Matrix:
        """Return the quantity `kind` that has the indices of `key`."""
        return self.get(kind, key.j, key.i)

    def build_general_formula(self, key: QuantityKey) -> Expression | None:
        """Return the same equation with letters for its indices, and Σ for its sums."""
        equation = self.with_letters({key.i: "i", key.j: "j"}).build_equation(key)
        if equation.right is None:
            return None
        return rewrite(make_chain(equation.left, equation.right, equation.relation), get_symbol)

    def _build_right_side(self, key: QuantityKey) -> Expression | None:
        get, (kind, j, i, *_) = self.get, key
        match kind:
            case "xi":
                return self._build_potential(j)
            case "y" if self._is_softmax_output(j):
                return EXPRESSIONS.exp(get("xi", j)) / self._sum_exponentials()
            case "y":
                return self._apply_activation(j, get("xi", j))
            case "E":
                return self._build_error()
            case "dE_dy":
                return self._build_output_gradient(j)
            case "slope":
                return self._build_activation_rule(j, get("y", j), get("xi", j))
            case "dE_dxi":
                return self._build_potential_gradient(j)
            case "dE_dw":  # ∂E/∂w_ji = ∂E/∂y_j · σ′(ξ_j) · y_i
                return self._get_delta(j) * (1 if i == BIAS else get("y", i))
            case "running" if self.sample_index == 0:
                return get("dE_dw", j, i)
            case "running":
                return self.with_sample(self.sample_index - 1).get(kind, j, i) + get("dE_dw", j, i)
            case "total_E":
                return self._apply_reduction(self.sum_over_samples(lambda form: form.get("E")))
            case "total_dE_dw":
                last_sample = self.with_sample(self.batch_size - 1)
                return self._apply_reduction(last_sample.get("running", j, i))
        return self._build_update(key)

    def iterate_given_samples(self) -> Iterator[tuple[range, GivenLine]]:
        """Yield the inputs and the targets of this batch, after the indices of their samples."""
        pairs = [("y", j) for j in self.graph.inputs] + [("d", j) for j in self.graph.outputs]
        for k in range(self.batch_size):
            givens = [self.with_sample(k).get(kind, j) for kind, j in pairs]
            yield self.iteration.sample_indices[k : k + 1], givens

    def list_given_weights(self) -> list[GivenLine]:
        rows = groupby(self.iteration.weights, key=lambda edge: edge[0])
        return [[self.get("w", *edge) for edge in edges] for _, edges in rows]

    # The forward pass

    def _build_potential(self, j: int) -> Expression:
        """ξ_j = w_j0 + Σ_i w_ji · y_i"""
        predecessors = self.graph.get_predecessors(j)
        # The deepest one, so that Bishop's general formula has z, not x.
        example = max(predecessors, key=self.graph.get_depth) if self.is_general else None
        products = self.sum_over(
            predecessors, "i ∈ j←", lambda form, i: form.get("w", j, i) * form.get("y", i), example
        )
        bias = [self.get("w", j, BIAS)] if self.graph.has_bias(j) else []
        return make_sum([*bias, *get_terms(products)])

    def _apply_activation(self, j: int, xi: Expression) -> Expression:
        return build_call(self.graph.get_activation(j), self.symbols.get_activation(j), [xi])

    def _is_softmax_output(self, j: int) -> bool:
        return self.graph.softmax and self.graph.get_role(j) == "output"

    def _sum_over_outputs(
        self, letter: str, build_term: Callable[[Self, int], Expression]
    ) -> Expression:
        return self.sum_over(self.graph.outputs, f"{letter} ∈ Y", build_term)

    def _sum_exponentials(self) -> Expression:
        return self._sum_over_outputs("r", lambda form, r: EXPRESSIONS.exp(form.get("xi", r)))

    def _build_error(self) -> Expression | None:
        """E_k = Σ_j term(y_j, d_j). If an output is saturated, the same in terms of ξ."""
        if (spec := self.objective.spec) is None:
            return None

        def build_term(form: NeuronForm, j: int) -> Expression:
            if self.sample.is_saturated and spec.logit_term:
                logit = form._scale_by_steepness(j, form.get("xi", j))
                return build_formula(spec.logit_term, [logit, form.get("d", j)])
            return build_formula(spec.term, [form.get("y", j), form.get("d", j)])

        if self.sample.is_saturated and self.graph.softmax:
            logit = self._sum_over_outputs(
                "j", lambda form, j: form.get("d", j) * form.get("xi", j)
            )
            return EXPRESSIONS.log(self._sum_exponentials()) - logit
        return self._sum_over_outputs("j", build_term)

    # The backward pass

    def _build_output_gradient(self, j: int) -> Expression | None:
        """∂E/∂y_j = Σ_{r ∈ j→} ∂E/∂y_r · σ′(ξ_r) · w_rj, or at an output the rule of the loss"""
        if not (successors := self.graph.get_successors(j)):
            return self._build_loss_rule(self.get("y", j), self.get("d", j))
        example = max(successors, key=self._has_delta_equation) if self.is_general else None
        return self.sum_over(
            successors, "r ∈ j→", lambda form, r: form._get_delta(r) * form.get("w", r, j), example
        )

    def _build_loss_rule(self, y: Expression, d: Expression) -> Expression | None:
        spec = self.objective.spec
        return build_rules(spec.term, self.get("E"), [y, d])[0] if spec else None

    def _build_activation_rule(self, j: int, y: Expression, xi: Expression) -> Expression | None:
        """σ′(ξ), from the one rule of the activation, with a sigmoid's steepness written as λ"""
        op = self.graph.get_activation(j)
        (rule,) = build_rules(op, y, [xi])
        if rule is None or op.steepness == 1:
            return rule
        literal, steepness = Number(op.steepness), self.get("steepness", j)
        return rewrite(rule, lambda node: steepness if node == literal else node)

    def _build_potential_gradient(self, j: int) -> Expression:
        """δ_j = σ′(ξ_j) · Σ_r w_rj · δ_r, or λ · (y_j − d_j) at an output that matches the loss"""
        if successors := self.graph.get_successors(j):
            return self.get("slope", j) * self.sum_over(
                successors, "r ∈ j→", lambda form, r: form.get("w", r, j) * form.get("dE_dxi", r)
            )
        if self.objective.has_canonical_link:
            return self._scale_by_steepness(j, self.get("y", j) - self.get("d", j))
        if not self.graph.softmax:
            return self.get("dE_dy", j) * self.get("slope", j)
        mean = self._sum_over_outputs("r", lambda form, r: form.get("dE_dy", r) * form.get("y", r))
        return self.get("y", j) * (self.get("dE_dy", j) - mean)

    def _get_delta(self, j: int) -> Expression:
        if self._has_delta_equation(j):
            return self.get("dE_dxi", j)
        return self.get("dE_dy", j) * self.get("slope", j)

    def _has_delta_equation(self, j: int) -> bool:
        return "dE_dxi" in self._list_backward_kinds(j)

    def _scale_by_steepness(self, j: int, operand: Expression) -> Expression:
        steepness = self.get("steepness", j)
        return make_product([1 if steepness.value == 1 else steepness, operand])

    # The update, for one weight or for a matrix of them

    def _apply_reduction(self, total: Expression) -> Expression:
        return total / self.batch_size if self.objective.is_mean else total

    def _build_update(self, key: QuantityKey) -> Expression:
        """∂Ẽ/∂w = ∂E/∂w + ζ · w, then v ← μ · v + ∂Ẽ/∂w, then w ← w − ε · v"""
        kinds = [self._gradient_kind, *self._list_update_kinds()]
        previous_key = self._make_key(kinds[kinds.index(key.kind) - 1])
        previous = self.with_iteration(previous_key.iteration)._get_at(key, previous_key.kind)
        if key.kind == "decayed_dE_dw":
            return previous + self.get("weight_decay") * self._get_at(key, "w")
        if key.kind == "velocity":
            return self.get("momentum") * self._get_at(key, "velocity") + previous
        return self._get_at(key, "w") - self.get("learning_rate") * previous

    # The order of the equations

    @property
    def _gradient_kind(self) -> str:
        return "total_dE_dw" if self.batch_size > 1 else "dE_dw"

    def _list_backward_kinds(self, j: int) -> list[str]:
        is_output = self.graph.get_role(j) == "output"
        if is_output and (self.graph.softmax or self.sample.is_saturated):
            return ["dE_dxi"]
        if not self.symbols.notation.uses_delta:
            return ["dE_dy", "slope"]
        if is_output:
            return ["dE_dxi"] if self.objective.has_canonical_link else ["dE_dy", "slope", "dE_dxi"]
        return ["slope", "dE_dxi"]

    def _list_update_kinds(self) -> list[str]:
        """Return the equations of one weight's update. Each reads the result of the one before."""
        if (rule := self.rule) is None:
            return []
        is_used = {"decayed_dE_dw": rule.weight_decay > 0, "velocity": rule.momentum > 0, "w": True}
        return [kind for kind in is_used if is_used[kind]]

    def _make_key(
        self, kind: str, j: int = 0, i: int = 0, sample: int = 0, layer: int = 0
    ) -> QuantityKey:
        iteration = self.iteration_index + (kind in UPDATED_KINDS)
        return QuantityKey(kind, j, i, sample, iteration, layer)

    def iterate_keys(self, is_forward_only: bool) -> Iterator[QuantityKey]:
        """Yield the key of each equation of one iteration, in order."""
        graph, make_key = self.graph, self._make_key
        backward_order = [*layer for layer in graph.layers[:0:-1]]
        edges = [(j, i) for j in backward_order for i in graph.get_sources(j)]
        softmax_outputs = graph.outputs if graph.softmax else ()
        for sample in range(self.batch_size):
            for j in graph.order:
                yield make_key("xi", j, 0, sample)
                if not self._is_softmax_output(j):
                    yield make_key("y", j, 0, sample)
            yield from (make_key("y", j, 0, sample) for j in softmax_outputs)
            yield make_key("E", 0, 0, sample)
            if is_forward_only:
                continue
            if not self.objective.has_canonical_link:
                yield from (make_key("dE_dy", j, 0, sample) for j in softmax_outputs)
            form = self.with_sample(sample)
            for j in backward_order:
                yield from (make_key(kind, j, 0, sample) for kind in form._list_backward_kinds(j))
            kinds = ["dE_dw", "running"] if self.batch_size > 1 else ["dE_dw"]
            yield from (make_key(kind, j, i, sample) for j, i in edges for kind in kinds)
        if self.batch_size > 1:
            yield make_key("total_E")
        if is_forward_only:
            return
        if self.batch_size > 1:
            yield from (make_key("total_dE_dw", j, i) for j, i in edges)
        kinds = self._list_update_kinds()
        yield from (make_key(kind, j, i) for j, i in edges for kind in kinds)
