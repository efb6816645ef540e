"""The course's algorithm, layer by layer. A matrix of neurons' numbers has a column per sample.

The entries are the quantities of the neuron form, under the same keys.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from ...network import BIAS, NeuronGraph
from ...primitives import FLOATS
from ...symbolic.elision import DIAGONAL_ELLIPSIS, ELLIPSIS, VERTICAL_ELLIPSIS, elide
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
from ..keys import QuantityKey
from .neuron_form import GivenLine, NeuronForm
from .quantities import QUANTITY_KINDS

W_WITHOUT_BIASES = "W\u0304"
MAX_PRINTED_ROWS, MAX_PRINTED_COLUMNS = 8, 6  # six columns fit a terminal


def validate_matrix_form(graph: NeuronGraph) -> None:
    has_uniform_biases = all(len({*map(graph.has_bias, layer)}) == 1 for layer in graph.layers)
    if not (graph.is_layered and has_uniform_biases):
        raise ValueError(
            'form="matrix" needs fully connected layers, each with one activation and with a bias '
            'in all of its neurons or in none; use form="neuron" for this network'
        )


class MatrixForm(NeuronForm):
    """The equations of all samples in one update. Those of the error are still scalar."""

    name = "matrix"

    def iterate_given_samples(self) -> Iterator[tuple[range, GivenLine]]:
        givens = self._get_matrix("y", 0), self._get_matrix("d", len(self.graph.layers) - 1)
        yield self.iteration.sample_indices, givens

    def list_given_weights(self) -> list[GivenLine]:
        return [[self._get_matrix("w", layer)] for layer in range(1, len(self.graph.layers))]

    def _get_at(self, key: QuantityKey, kind: str) -> Quantity | Matrix:
        return self._get_matrix(kind, key.layer) if key.layer else super()._get_at(key, kind)

    def _build_right_side(self, key: QuantityKey) -> Expression | None:
        if not (layer := key.layer):
            return super()._build_right_side(key)
        get, j = partial(self._get_matrix, layer=layer), self.graph.layers[layer][0]
        match key.kind:
            case "xi":  # ξ⁽ˡ⁾ = W⁽ˡ⁾ · (1, y⁽ˡ⁻¹⁾)
                return get("w") * self._get_layer_input(layer)
            case "y" if self._is_softmax_output(j):
                return Call((get("xi"),), Symbol("softmax"), FLOATS.softmax, is_columnwise=True)
            case "y":
                return self._apply_activation(j, get("xi"))
            case "dE_dy":
                return _to_elementwise(self._build_loss_rule(y := get("y"), get("d")), y)
            case "slope":
                return _to_elementwise(self._build_activation_rule(j, y := get("y"), get("xi")), y)
            case "dE_dxi":
                return self._build_deltas(layer)
            case "dE_dw" | "total_dE_dw":  # δ⁽ˡ⁾ · (1, y⁽ˡ⁻¹⁾)ᵀ also sums over the samples
                inputs = self._get_layer_input(layer)
                return self._apply_reduction(get("dE_dxi") * Transpose((inputs,)))
        return self._build_update(key)

    def _build_deltas(self, layer: int) -> Expression:
        """δ⁽ˡ⁾ = (W̄⁽ˡ⁺¹⁾ᵀ · δ⁽ˡ⁺¹⁾) ⊙ σ′(ξ⁽ˡ⁾), or in the output layer ∂E/∂y ⊙ σ′(ξ)"""
        get = partial(self._get_matrix, layer=layer)
        if layer < len(self.graph.layers) - 1:
            W, deltas = self._get_weights_without_biases(layer + 1), get("dE_dxi", layer=layer + 1)
            return _multiply_elementwise(Transpose((W,)) * deltas, get("slope"))
        if self._has_output_slopes:
            return _multiply_elementwise(get("dE_dy"), get("slope"))
        if self.objective.has_canonical_link:
            return self._scale_by_steepness(self.graph.outputs[0], get("y") - get("d"))
        # Softmax's Jacobian. The matrix of ones 1 · 1ᵀ sums each column.
        y, dE_dy, size = get("y"), get("dE_dy"), len(self.graph.outputs)
        ones = Matrix((Number(1),) * size, 1, Number(1))
        means = ones * Transpose((ones,)) * _multiply_elementwise(y, dE_dy)
        return _multiply_elementwise(y, dE_dy - means)

    @property
    def _has_output_slopes(self) -> bool:
        return not (self.graph.softmax or any(each.is_saturated for each in self.iteration.samples))

    def iterate_keys(self, is_forward_only: bool) -> Iterator[QuantityKey]:
        layers, make_key = range(1, len(self.graph.layers)), self._make_key
        yield from (make_key(kind, layer=layer) for layer in layers for kind in ("xi", "y"))
        yield from (make_key("E", sample=sample) for sample in range(self.batch_size))
        if self.batch_size > 1:
            yield make_key("total_E")
        if is_forward_only:
            return
        if self._has_output_slopes:
            yield from (make_key(kind, layer=layers[-1]) for kind in ("dE_dy", "slope"))
        elif not self.objective.has_canonical_link:
            yield make_key("dE_dy", layer=layers[-1])
        yield make_key("dE_dxi", layer=layers[-1])
        for layer in layers[-2::-1]:
            yield from (make_key(kind, layer=layer) for kind in ("slope", "dE_dxi"))
        yield from (make_key(self._gradient_kind, layer=layer) for layer in layers[::-1])
        for layer in layers[::-1]:
            yield from (make_key(kind, layer=layer) for kind in self._list_update_kinds())

    # The matrices

    def _get_matrix(self, kind: str, layer: int) -> Matrix:
        """Return a row for each neuron of `layer`, and a column for each weight or each sample."""
        neurons, symbol = self.graph.layers[layer], self._get_matrix_symbol(kind, layer)
        if QUANTITY_KINDS[kind].scope == "weight":
            sources = self.graph.get_sources(neurons[0])
            return self._build_table(neurons, sources, partial(self.get, kind), symbol)
        return self._build_table(
            neurons, range(self.batch_size), lambda j, k: self.with_sample(k).get(kind, j), symbol
        )

    def _get_layer_input(self, layer: int) -> Matrix:
        """(1, y⁽ˡ⁻¹⁾), where the 1 is the input of the biases"""

        def get_entry(i: int, k: int) -> Expression:
            return Number(1) if i == BIAS else self.with_sample(k).get("y", i)

        sources = self.graph.get_sources(self.graph.layers[layer][0])
        y = self._get_matrix_symbol("y", layer - 1)
        symbol = Call((Number(1), y), Symbol("")) if BIAS in sources else y
        return self._build_table(sources, range(self.batch_size), get_entry, symbol)

    def _get_weights_without_biases(self, layer: int) -> Matrix:
        sources, neurons = self.graph.layers[layer - 1 : layer + 1]
        letter = W_WITHOUT_BIASES if self.graph.has_bias(neurons[0]) else "W"
        symbol = Symbol(letter, superscript=self.symbols.format_layer(layer))
        return self._build_table(neurons, sources, partial(self.get, "w"), symbol)

    def _build_table(
        self,
        rows: Sequence[int],
        columns: Sequence[int],
        get_entry: Callable[[int, int], Expression],
        symbol: Expression,
    ) -> Matrix:
        """With `max_terms`, only the corners of a large matrix are built."""

        def get_cell(row: int | None, column: int | None) -> Expression:
            if row is None:
                return DIAGONAL_ELLIPSIS if column is None else VERTICAL_ELLIPSIS
            return ELLIPSIS if column is None else get_entry(row, column)

        shown_rows = elide(rows, self.max_terms and MAX_PRINTED_ROWS)
        shown_columns = elide(columns, self.max_terms and MAX_PRINTED_COLUMNS)
        entries = tuple(get_cell(row, column) for row in shown_rows for column in shown_columns)
        return Matrix(entries, len(shown_columns), symbol, (len(rows), len(columns)))

    def _get_matrix_symbol(self, kind: str, layer: int) -> Expression:
        symbols, notation, j = self.symbols, self.symbols.notation, self.graph.layers[layer][0]
        get_symbol = partial(self._get_matrix_symbol, layer=layer)
        match kind:
            case "y":
                letter = notation.outputs[self.graph.get_role(j)]
                is_unique = letter != notation.outputs["hidden"]  # like Bishop's x and y
                return Symbol(letter, superscript="" if is_unique else symbols.format_layer(layer))
            case "d":
                return Symbol(notation.target)
            case "slope":
                return Call((get_symbol("xi"),), symbols.get_activation_derivative(j))
            case "dE_dy":  # a column is the derivative of its own sample's error
                error = symbols.get_error("k" if self.batch_size > 1 else self.sample_number)
                return make_derivative(error, get_symbol("y"))
            case "dE_dw" | "total_dE_dw" | "decayed_dE_dw":
                number = self.sample_number if kind == "dE_dw" else None
                error = symbols.get_error(number, is_penalized=kind == "decayed_dE_dw")
                return make_derivative(error, get_symbol("w"))
        letters = {"xi": notation.potential, "dE_dxi": "δ", "w": "W", "velocity": "V"}
        return Symbol(letters[kind], superscript=symbols.format_layer(layer))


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
