"""The course's algorithm, neuron by neuron: the right side of each equation, and their order."""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from ...network import BIAS
from ...ops import Op
from ...symbolic.equation import Equation
from ...symbolic.expressions import (
    Expression,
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
from ..keys import QuantityKey
from .quantities import Quantities

type SectionName = Literal["forward", "backward", "gradients", "totals", "update"]
type OperandGetter = Callable[..., Expression]  # by kind; takes `is_updated`

# The forward pass


def _build_potential(q: Quantities, j: int, _: int) -> Expression:
    """ξ_j = w_j0 + Σ_i w_ji · y_i"""
    predecessors = q.graph.get_predecessors(j)
    # The deepest one, so that Bishop's general formula has z, not x.
    example = max(predecessors, key=q.graph.get_depth) if q.is_general else None
    products = q.sum_over(
        predecessors, "i ∈ j←", lambda q, i: q.get("w", j, i) * q.get("y", i), example
    )
    bias = [q.get("w", j, BIAS)] if (j, BIAS) in q.iteration.weights else []
    return make_sum([*bias, *get_terms(products)])


def _build_output(q: Quantities, j: int, _: int) -> Expression:
    """y_j = σ(ξ_j), or exp(ξ_j) / Σ_r exp(ξ_r)"""
    if is_softmax_output(q, j):
        return EXPRESSIONS.exp(q.get("xi", j)) / _sum_exponentials(q)
    return build_call(q.graph.get_activation(j), q.symbols.get_activation(j), [q.get("xi", j)])


def _sum_exponentials(q: Quantities) -> Expression:
    return q.sum_over(q.graph.outputs, "r ∈ Y", lambda q, r: EXPRESSIONS.exp(q.get("xi", r)))


def _build_error(q: Quantities, _j: int, _i: int) -> Expression | None:
    """E_k = Σ_j term(y_j, d_j). If an output is saturated, the same in terms of ξ."""
    if (spec := q.objective.spec) is None:
        return None

    def build_term(q: Quantities, j: int) -> Expression:
        if not (q.sample.is_saturated and spec.logit_term):
            return build_formula(spec.term, [q.get("y", j), q.get("d", j)])
        return build_formula(
            spec.logit_term, [scale_by_steepness(q, j, q.get("xi", j)), q.get("d", j)]
        )

    if q.sample.is_saturated and q.graph.softmax:
        logit = q.sum_over(q.graph.outputs, "j ∈ Y", lambda q, j: q.get("d", j) * q.get("xi", j))
        return EXPRESSIONS.log(_sum_exponentials(q)) - logit
    return q.sum_over(q.graph.outputs, "j ∈ Y", build_term)


# The backward pass


def _build_output_gradient(q: Quantities, j: int, _: int) -> Expression | None:
    """∂E/∂y_j = Σ_{r ∈ j→} ∂E/∂y_r · σ′(ξ_r) · w_rj, or at an output the rule of the loss"""
    if successors := q.graph.get_successors(j):
        example = max(successors, key=lambda r: is_direct(q, r)) if q.is_general else None
        return q.sum_over(
            successors, "r ∈ j→", lambda q, r: _get_delta(q, r) * q.get("w", r, j), example
        )
    spec = q.objective.spec
    return build_rules(spec.term, q.get("E"), [q.get("y", j), q.get("d", j)])[0] if spec else None


def _build_slope(q: Quantities, j: int, _: int) -> Expression | None:
    return build_activation_rule(q, j, q.get("y", j), q.get("xi", j))


def build_activation_rule(
    q: Quantities, j: int, y: Expression, xi: Expression
) -> Expression | None:
    """σ′(ξ), from the one rule of the activation, with a sigmoid's steepness written as λ"""
    op: Op = q.graph.get_activation(j)
    (rule,) = build_rules(op, y, [xi])
    if rule is None or op.steepness == 1:
        return rule
    literal, steepness = Number(op.steepness), q.get("steepness", j)
    return rewrite(rule, lambda node: steepness if node == literal else node)


def _build_potential_gradient(q: Quantities, j: int, _: int) -> Expression:
    """δ_j = σ′(ξ_j) · Σ_r w_rj · δ_r, or λ · (y_j − d_j) at an output that matches the loss"""
    if successors := q.graph.get_successors(j):
        return q.get("slope", j) * q.sum_over(
            successors, "r ∈ j→", lambda q, r: q.get("w", r, j) * q.get("dE_dxi", r)
        )
    if q.objective.has_canonical_link:
        return scale_by_steepness(q, j, q.get("y", j) - q.get("d", j))
    if not q.graph.softmax:
        return q.get("dE_dy", j) * q.get("slope", j)
    mean = q.sum_over(q.graph.outputs, "r ∈ Y", lambda q, r: q.get("dE_dy", r) * q.get("y", r))
    return q.get("y", j) * (q.get("dE_dy", j) - mean)


def _build_weight_gradient(q: Quantities, j: int, i: int) -> Expression:
    """∂E/∂w_ji = ∂E/∂y_j · σ′(ξ_j) · y_i"""
    return _get_delta(q, j) * (1 if i == BIAS else q.get("y", i))


def _get_delta(q: Quantities, j: int) -> Expression:
    return q.get("dE_dxi", j) if is_direct(q, j) else q.get("dE_dy", j) * q.get("slope", j)


def scale_by_steepness(q: Quantities, j: int, operand: Expression) -> Expression:
    steepness = q.get("steepness", j)
    return make_product([1 if steepness.value == 1 else steepness, operand])


def is_softmax_output(q: Quantities, j: int) -> bool:
    return q.graph.softmax and q.graph.get_role(j) == "output"


def is_direct(q: Quantities, j: int) -> bool:
    """Return whether ∂E/∂ξ_j has its own equation, in place of ∂E/∂y_j · σ′(ξ_j)."""
    return "dE_dxi" in _list_backward_kinds(q, j)


def _list_backward_kinds(q: Quantities, j: int) -> list[str]:
    is_output = q.graph.get_role(j) == "output"
    if is_output and (q.graph.softmax or q.sample.is_saturated):
        return ["dE_dxi"]
    if not q.symbols.notation.uses_delta:
        return ["dE_dy", "slope"]
    if is_output:
        return ["dE_dxi"] if q.objective.has_canonical_link else ["dE_dy", "slope", "dE_dxi"]
    return ["slope", "dE_dxi"]


# Several samples


def _build_running_sum(q: Quantities, j: int, i: int) -> Expression:
    if q.sample_index == 0:
        return q.get("dE_dw", j, i)
    return q.with_sample(q.sample_index - 1).get("running", j, i) + q.get("dE_dw", j, i)


def _build_total_error(q: Quantities, _j: int, _i: int) -> Expression:
    return apply_reduction(q, q.sum_over_samples(lambda q: q.get("E")))


def _build_total_gradient(q: Quantities, j: int, i: int) -> Expression:
    return apply_reduction(q, q.with_sample(q.batch_size - 1).get("running", j, i))


def apply_reduction(q: Quantities, total: Expression) -> Expression:
    return total / q.batch_size if q.objective.is_mean else total


# The update, for one weight or for a matrix of them


def get_gradient_kind(q: Quantities) -> str:
    return "total_dE_dw" if q.batch_size > 1 else "dE_dw"


def get_update_kinds(q: Quantities) -> list[str]:
    """Return the equations of one weight's update. Each reads the result of the one before."""
    if q.rule is None:
        return []
    is_used = {"decayed_dE_dw": q.rule.weight_decay > 0, "velocity": q.rule.momentum > 0, "w": True}
    return [kind for kind in is_used if is_used[kind]]


def build_update(q: Quantities, kind: str, get: OperandGetter) -> Expression:
    """∂Ẽ/∂w = ∂E/∂w + ζ · w, then v ← μ · v + ∂Ẽ/∂w, then w ← w − ε · v"""
    kinds = [get_gradient_kind(q), *get_update_kinds(q)]
    previous_kind = kinds[kinds.index(kind) - 1]
    previous = get(previous_kind, is_updated=previous_kind == "velocity")
    if kind == "decayed_dE_dw":
        return previous + q.get("weight_decay") * get("w")
    if kind == "velocity":
        return q.get("momentum") * get("velocity") + previous
    return get("w") - q.get("learning_rate") * previous


class EquationKind(NamedTuple):
    section: SectionName
    build_right_side: Callable[[Quantities, int, int], Expression | None]  # takes j and i
    relation: str = "="
    is_updated: bool = False  # its result belongs to the next iteration


def _make_update_kind(kind: str, is_updated: bool) -> EquationKind:
    def build_right_side(q: Quantities, j: int, i: int) -> Expression:
        return build_update(q, kind, lambda kind, **options: q.get(kind, j, i, **options))

    return EquationKind("update", build_right_side, "←" if is_updated else "=", is_updated)


EQUATION_KINDS = {
    "xi": EquationKind("forward", _build_potential),
    "y": EquationKind("forward", _build_output),
    "E": EquationKind("forward", _build_error),
    "dE_dy": EquationKind("backward", _build_output_gradient),
    "slope": EquationKind("backward", _build_slope),
    "dE_dxi": EquationKind("backward", _build_potential_gradient),
    "dE_dw": EquationKind("gradients", _build_weight_gradient),
    "running": EquationKind("gradients", _build_running_sum, "←"),
    "total_E": EquationKind("totals", _build_total_error),
    "total_dE_dw": EquationKind("totals", _build_total_gradient),
    "decayed_dE_dw": _make_update_kind("decayed_dE_dw", is_updated=False),
    "velocity": _make_update_kind("velocity", is_updated=True),
    "w": _make_update_kind("w", is_updated=True),
}


def build_equation(q: Quantities, key: QuantityKey) -> Equation:
    kind = EQUATION_KINDS[key.kind]
    left: Quantity = q.get(key.kind, key.j, key.i, is_updated=kind.is_updated)
    return Equation(left, kind.build_right_side(q, key.j, key.i), kind.relation)


def build_general_formula(q: Quantities, key: QuantityKey) -> Expression | None:
    """Return the same equation with letters for its indices, and Σ for its sums."""
    equation = build_equation(q.with_letters({key.i: "i", key.j: "j"}), key)
    if equation.right is None:
        return None
    return rewrite(make_chain(equation.left, equation.right, equation.relation), get_symbol)


def iterate_keys(q: Quantities, is_forward_only: bool) -> Iterator[QuantityKey]:
    """Yield the key of each equation of one iteration, in order."""
    graph, iteration = q.graph, q.iteration_index
    backward_order = [*layer for layer in graph.layers[:0:-1]]
    weights = q.iteration.weights
    edges = [(j, i) for j in backward_order for i in graph.get_sources(j) if (j, i) in weights]
    softmax_outputs = graph.outputs if graph.softmax else ()
    for sample in range(q.batch_size):
        for j in graph.order:
            yield QuantityKey("xi", j, 0, sample, iteration)
            if not is_softmax_output(q, j):
                yield QuantityKey("y", j, 0, sample, iteration)
        yield from (QuantityKey("y", j, 0, sample, iteration) for j in softmax_outputs)
        yield QuantityKey("E", 0, 0, sample, iteration)
        if is_forward_only:
            continue
        if not q.objective.has_canonical_link:
            yield from (QuantityKey("dE_dy", j, 0, sample, iteration) for j in softmax_outputs)
        sample_quantities = q.with_sample(sample)
        for j in backward_order:
            kinds = _list_backward_kinds(sample_quantities, j)
            yield from (QuantityKey(kind, j, 0, sample, iteration) for kind in kinds)
        kinds = ["dE_dw", "running"] if q.batch_size > 1 else ["dE_dw"]
        yield from (QuantityKey(kind, *edge, sample, iteration) for edge in edges for kind in kinds)
    if q.batch_size > 1:
        yield QuantityKey("total_E", iteration=iteration)
    if is_forward_only:
        return
    if q.batch_size > 1:
        yield from (QuantityKey("total_dE_dw", j, i, 0, iteration) for j, i in edges)
    updates = [(kind, iteration + EQUATION_KINDS[kind].is_updated) for kind in get_update_kinds(q)]
    yield from (QuantityKey(kind, j, i, 0, index) for j, i in edges for kind, index in updates)
