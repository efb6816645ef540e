"""The course's algorithm, layer by layer. A matrix of neurons' numbers has a column per sample.

The entries are the quantities of the neuron form, under the same keys.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from ...network import BIAS, NeuronGraph
from ...primitives import FLOATS
from ...symbolic.elision import build_matrix
from ...symbolic.equation import Equation
from ...symbolic.expressions import (
    Call,
    Expression,
    Matrix,
    Number,
    Power,
    Product,
    Quantity,
    Symbol,
    Transpose,
    iterate_nodes,
    make_derivative,
    rewrite,
)
from ..formulas import build_call, build_rules
from ..keys import QuantityKey
from .neuron_form import (
    EQUATION_KINDS,
    apply_reduction,
    build_activation_rule,
    build_update,
    get_gradient_kind,
    get_update_kinds,
    scale_by_steepness,
)
from .quantities import QUANTITY_KINDS, Quantities

W_WITHOUT_BIASES = "W\u0304"


def validate_matrix_form(graph: NeuronGraph) -> None:
    has_uniform_biases = all(len({*map(graph.has_bias, layer)}) == 1 for layer in graph.layers)
    if not (graph.is_layered and has_uniform_biases):
        raise ValueError(
            'form="matrix" needs fully connected layers, each with one activation and with a bias '
            'in all of its neurons or in none; use form="neuron" for this network'
        )


def _get_symbol(q: Quantities, kind: str, layer: int) -> Expression:
    notation, j, superscript = (
        q.symbols.notation,
        q.graph.layers[layer][0],
        q.symbols.format_layer(layer),
    )
    letters = {"xi": notation.potential, "dE_dxi": "δ", "w": "W", "velocity": "V"}
    E = q.symbols.get_error() if q.batch_size > 1 else q.sample_error_symbol
    match kind:
        case "y":
            letter = notation.outputs[q.graph.get_role(j)]
            is_unique = letter != notation.outputs["hidden"]  # like Bishop's x and y
            return Symbol(letter, superscript="" if is_unique else superscript)
        case "d":
            return Symbol(notation.target)
        case "slope":
            return Call((_get_symbol(q, "xi", layer),), q.symbols.get_activation_derivative(j))
        case "dE_dy":  # a column is the derivative of its own sample's error
            error = q.symbols.get_error("k") if q.batch_size > 1 else E
            return make_derivative(error, _get_symbol(q, "y", layer))
        case "dE_dw" | "total_dE_dw":
            return make_derivative(E, _get_symbol(q, "w", layer))
        case "decayed_dE_dw":
            return make_derivative(q.penalized_error_symbol, _get_symbol(q, "w", layer))
    return Symbol(letters[kind], superscript=superscript)


def _has_biases(q: Quantities, layer: int) -> bool:
    return (q.graph.layers[layer][0], BIAS) in q.iteration.weights


def _build_table(
    q: Quantities,
    rows: Sequence[int],
    columns: Sequence[int],
    get_entry: Callable[[int, int], Expression],
    symbol: Expression,
) -> Matrix:
    return build_matrix(
        (len(rows), len(columns)),
        lambda row, column: get_entry(rows[row], columns[column]),
        symbol,
        is_elided=q.max_terms is not None,
    )


def _get_sources(q: Quantities, layer: int) -> Sequence[int]:
    return (
        [BIAS, *q.graph.layers[layer - 1]] if _has_biases(q, layer) else q.graph.layers[layer - 1]
    )


def get_matrix(q: Quantities, kind: str, layer: int, *, is_updated: bool = False) -> Matrix:
    """Return a row for each neuron of `layer`, and a column for each weight or each sample."""
    neurons, symbol = q.graph.layers[layer], _get_symbol(q, kind, layer)
    if QUANTITY_KINDS[kind].scope == "weight":
        get_entry = partial(q.get, kind, is_updated=is_updated)
        return _build_table(q, neurons, _get_sources(q, layer), get_entry, symbol)
    return _build_table(
        q, neurons, range(q.batch_size), lambda j, k: q.with_sample(k).get(kind, j), symbol
    )


def _get_layer_input(q: Quantities, layer: int) -> Matrix:
    """(1, y⁽ˡ⁻¹⁾), where the 1 is the input of the biases"""

    def get_entry(i: int, k: int) -> Expression:
        return Number(1) if i == BIAS else q.with_sample(k).get("y", i)

    y = _get_symbol(q, "y", layer - 1)
    symbol = Call((Number(1), y), Symbol("")) if _has_biases(q, layer) else y
    return _build_table(q, _get_sources(q, layer), range(q.batch_size), get_entry, symbol)


def _get_weights_without_biases(q: Quantities, layer: int) -> Matrix:
    symbol = Symbol(
        W_WITHOUT_BIASES if _has_biases(q, layer) else "W",
        superscript=q.symbols.format_layer(layer),
    )
    layers = q.graph.layers
    return _build_table(q, layers[layer], layers[layer - 1], partial(q.get, "w"), symbol)


def _multiply_elementwise(*factors: Expression) -> Expression:
    return Product(factors, "⊙")


def _to_elementwise(rule: Expression | None, like: Matrix) -> Expression | None:
    """Return a scalar rule that was applied to matrices, with ⊙ for its products."""

    def has_matrix(node: Expression) -> bool:
        return any(isinstance(each, Matrix) for each in iterate_nodes(node))

    def convert(node: Expression) -> Expression:
        match node:
            case Power((Matrix() as base, Number(2))):
                return _multiply_elementwise(base, base)
            case Product((*scalars, a, b)) if has_matrix(a) and has_matrix(b):
                return _multiply_elementwise(Product((*scalars, a)) if scalars else a, b)
        return node

    if rule is None:
        return None
    if not has_matrix(rule):
        entries = [rule if isinstance(x, Quantity) else x for x in like.operands]  # keeps any ⋯
        return replace(like.with_operands(entries), symbol=rule)
    return rewrite(rule, convert)


def _is_output_layer(q: Quantities, layer: int) -> bool:
    return layer == len(q.graph.layers) - 1


def _has_direct_delta(q: Quantities) -> bool:
    return q.graph.softmax or any(sample.is_saturated for sample in q.iteration.samples)


def _build_potentials(q: Quantities, layer: int) -> Expression:
    """ξ⁽ˡ⁾ = W⁽ˡ⁾ · (1, y⁽ˡ⁻¹⁾)"""
    return get_matrix(q, "w", layer) * _get_layer_input(q, layer)


def _build_outputs(q: Quantities, layer: int) -> Expression:
    """y⁽ˡ⁾ = σ(ξ⁽ˡ⁾)"""
    j, xi = q.graph.layers[layer][0], get_matrix(q, "xi", layer)
    if q.graph.softmax and _is_output_layer(q, layer):
        return Call((xi,), Symbol("softmax"), FLOATS.softmax, is_columnwise=True)
    return build_call(q.graph.get_activation(j), q.symbols.get_activation(j), [xi])


def _build_output_gradients(q: Quantities, layer: int) -> Expression | None:
    y, d, spec = get_matrix(q, "y", layer), get_matrix(q, "d", layer), q.objective.spec
    return _to_elementwise(build_rules(spec.term, q.get("E"), [y, d])[0], y) if spec else None


def _build_slopes(q: Quantities, layer: int) -> Expression | None:
    y, xi = get_matrix(q, "y", layer), get_matrix(q, "xi", layer)
    return _to_elementwise(build_activation_rule(q, q.graph.layers[layer][0], y, xi), y)


def _build_deltas(q: Quantities, layer: int) -> Expression:
    """δ⁽ˡ⁾ = (W̄⁽ˡ⁺¹⁾ᵀ · δ⁽ˡ⁺¹⁾) ⊙ σ′(ξ⁽ˡ⁾), or in the output layer ∂E/∂y ⊙ σ′(ξ)"""
    get = partial(get_matrix, q, layer=layer)
    if not _is_output_layer(q, layer):
        W = _get_weights_without_biases(q, layer + 1)
        return _multiply_elementwise(
            Transpose((W,)) * get_matrix(q, "dE_dxi", layer + 1), get("slope")
        )
    if not _has_direct_delta(q):
        return _multiply_elementwise(get("dE_dy"), get("slope"))
    if q.objective.has_canonical_link:
        return scale_by_steepness(q, q.graph.outputs[0], get("y") - get("d"))
    # Softmax's Jacobian. The matrix of ones 1 · 1ᵀ sums each column.
    y, dE_dy, size = get("y"), get("dE_dy"), len(q.graph.outputs)
    ones = Matrix((Number(1),) * size, 1, Number(1))
    means = ones * Transpose((ones,)) * _multiply_elementwise(y, dE_dy)
    return _multiply_elementwise(y, dE_dy - means)


def _build_weight_gradients(q: Quantities, layer: int) -> Expression:
    """∂E/∂W⁽ˡ⁾ = δ⁽ˡ⁾ · (1, y⁽ˡ⁻¹⁾)ᵀ, which also sums over the samples"""
    return apply_reduction(
        q, get_matrix(q, "dE_dxi", layer) * Transpose((_get_layer_input(q, layer),))
    )


def _build_update(kind: str, q: Quantities, layer: int) -> Expression:
    return build_update(q, kind, partial(get_matrix, q, layer=layer))


_RIGHT_SIDES: dict[str, Callable[[Quantities, int], Expression | None]] = {
    "xi": _build_potentials,
    "y": _build_outputs,
    "dE_dy": _build_output_gradients,
    "slope": _build_slopes,
    "dE_dxi": _build_deltas,
    "dE_dw": _build_weight_gradients,
    "total_dE_dw": _build_weight_gradients,
} | {kind: partial(_build_update, kind) for kind in ("decayed_dE_dw", "velocity", "w")}


def build_equation(q: Quantities, key: QuantityKey) -> Equation:
    kind = EQUATION_KINDS[key.kind]
    left = get_matrix(q, key.kind, key.layer, is_updated=kind.is_updated)
    return Equation(left, _RIGHT_SIDES[key.kind](q, key.layer), kind.relation)


def iterate_keys(q: Quantities, is_forward_only: bool) -> Iterator[QuantityKey]:
    """Yield the key of each equation of one iteration, in order. Errors are scalar equations."""
    iteration, layers = q.iteration_index, range(1, len(q.graph.layers))

    def make_key(kind: str, layer: int) -> QuantityKey:
        return QuantityKey(kind, iteration=iteration + EQUATION_KINDS[kind].is_updated, layer=layer)

    yield from (make_key(kind, layer) for layer in layers for kind in ("xi", "y"))
    yield from (QuantityKey("E", 0, 0, sample, iteration) for sample in range(q.batch_size))
    if q.batch_size > 1:
        yield QuantityKey("total_E", iteration=iteration)
    if is_forward_only:
        return
    if not _has_direct_delta(q):
        yield from (make_key(kind, layers[-1]) for kind in ("dE_dy", "slope"))
    elif not q.objective.has_canonical_link:
        yield make_key("dE_dy", layers[-1])
    yield make_key("dE_dxi", layers[-1])
    yield from (make_key(kind, layer) for layer in layers[-2::-1] for kind in ("slope", "dE_dxi"))
    yield from (make_key(get_gradient_kind(q), layer) for layer in layers[::-1])
    yield from (make_key(kind, layer) for layer in layers[::-1] for kind in get_update_kinds(q))


def to_matrix_key(key: QuantityKey, graph: NeuronGraph) -> QuantityKey:
    """Return the key of the matrix that has the quantity `key` as an entry."""
    return QuantityKey(key.kind, iteration=key.iteration, layer=graph.get_depth(key.j))
