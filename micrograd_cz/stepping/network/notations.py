"""The symbols of the course and of three textbooks. A new notation is one more entry."""

import unicodedata
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

from ...network.graph import BIAS, NeuronGraph, Role
from ...symbolic.expressions import Chain, Expression, Line, Number, Symbol, make_chain
from ...symbolic.labels import parse_label
from ...symbolic.style import Style
from ...utils.formatting import format_indices
from ...utils.validation import validate_choice

type NotationName = Literal["course", "bishop", "aima", "nielsen"]
type Index = int | str  # a number, or the letter of a general formula


@dataclass(frozen=True)
class Notation:
    potential: str
    outputs: Mapping[Role, str]  # of a neuron, by its role
    target: str
    hidden_activation: str
    output_activation: str
    learning_rate: str
    error: str = "E"
    bias: str = ""  # its letter, if it is not written as the weight w_j0
    numbers_within_layers: bool = False  # in a layered network; superscripts name the layer
    input_layer: int = 0  # its number
    source_first: bool = False  # the weight from i to j is w_ij
    uses_delta: bool = False  # the neuron form propagates δ_j = ∂E/∂ξ_j in place of ∂E/∂y_j


_ROLES: tuple[Role, ...] = ("input", "hidden", "output")
# fmt: off
NOTATIONS: dict[NotationName, Notation] = {
    "course": Notation("ξ", dict(zip(_ROLES, "yyy")), "d", "σ", "σ", "ε"),
    "bishop": Notation("a", dict(zip(_ROLES, "xzy")), "t", "h", "σ", "η",
                       numbers_within_layers=True, uses_delta=True),
    "aima": Notation("in", dict(zip(_ROLES, "aaa")), "y", "g", "g", "α", source_first=True),
    "nielsen": Notation("z", dict(zip(_ROLES, "aaa")), "y", "σ", "σ", "η", error="C", bias="b",
                        numbers_within_layers=True, input_layer=1, uses_delta=True),
}
# fmt: on


class Symbols:
    """The symbols of one network in one notation.

    >>> from micrograd_cz import MLP
    >>> Symbols(MLP(2, [2, 1]).graph, "bishop").get_weight(5, 3)
    Symbol(name='w', subscript='11', superscript='(2)', is_compound=False)
    """

    def __init__(self, graph: NeuronGraph, notation: NotationName) -> None:
        self.graph, self.name = graph, validate_choice("notation", notation, NOTATIONS)
        self.notation = NOTATIONS[notation]
        self._has_layer_indices = self.notation.numbers_within_layers and graph.is_layered
        self.has_column_indices = False
        self._letters: Mapping[int, str] = {}

    def with_letters(self, letters: Mapping[int, str]) -> Self:
        """Return a copy that writes the given neurons' indices as letters."""
        symbols = copy(self)
        symbols._letters = {**self._letters, **letters, BIAS: "0"}
        return symbols

    def with_matrix_indices(self) -> Self:
        """Return a copy that numbers ξ and y as entries of a matrix, with a column per sample."""
        symbols = copy(self)
        symbols._has_layer_indices = symbols.has_column_indices = True
        return symbols

    def _get_index(self, j: int) -> Index:
        if j in self._letters:
            return self._letters[j]
        return self.graph.get_index_in_layer(j) if self._has_layer_indices else j

    def _get_superscript(self, j: int) -> str:
        return self.format_layer(self.graph.get_depth(j)) if self._has_layer_indices else ""

    def format_layer(self, depth: int) -> str:
        return f"({depth + self.notation.input_layer})"

    def _format_subscript(self, j: int, sample_number: Index | None) -> str:
        indices = [] if sample_number is None else [sample_number]
        return format_indices(*indices, self._get_index(j))

    def get_potential(self, j: int, sample_number: Index | None = None) -> Symbol:
        subscript = self._format_subscript(j, sample_number)
        return Symbol(self.notation.potential, subscript, self._get_superscript(j))

    def get_output(self, j: int, sample_number: Index | None = None) -> Symbol:
        role = self.graph.get_role(j)
        is_deep = len(self.graph.layers) > 3
        has_one_letter = self.notation.outputs["input"] == self.notation.outputs["output"]
        has_superscript = has_one_letter or (role == "hidden" and is_deep)
        superscript = self._get_superscript(j) if has_superscript else ""
        subscript = self._format_subscript(j, sample_number)
        return Symbol(self.notation.outputs[role], subscript, superscript)

    def get_error(self, sample_number: Index | None = None, is_penalized: bool = False) -> Symbol:
        letter = self.notation.error + "\N{COMBINING TILDE}" * is_penalized
        return Symbol(unicodedata.normalize("NFC", letter), str(sample_number or ""))

    def get_weight(self, j: int, i: int, letter: str = "w") -> Symbol:
        """Return w_ji, or with `letter` another quantity that belongs to that weight."""
        if i == BIAS and letter == "w" and self.notation.bias:
            return Symbol(self.notation.bias, str(self._get_index(j)), self._get_superscript(j))
        indices = self._get_index(j), self._get_index(i)
        subscript = format_indices(*(indices[::-1] if self.notation.source_first else indices))
        return Symbol(letter, subscript, self._get_superscript(j))

    def get_target(self, j: int, sample_number: Index | None = None) -> Symbol:
        return Symbol(self.notation.target, self._format_subscript(j, sample_number))

    def get_activation(self, j: int) -> Symbol:
        """Return its letter, with the layer or the neuron if the letter names several functions."""
        if self._is_softmax(j):
            return Symbol("softmax")
        letter = self._get_activation_letter(j)
        if len(self._ops_by_letter.get(letter, ())) <= 1:
            return Symbol(letter)
        if self.graph.is_layered:
            return Symbol(letter, superscript=self.format_layer(self.graph.get_depth(j)))
        return Symbol(letter, str(self._get_index(j)))

    def get_activation_derivative(self, j: int) -> Symbol:
        symbol = self.get_activation(j)
        return replace(symbol, name=f"{symbol.name}′")

    def _is_softmax(self, j: int) -> bool:
        return self.graph.softmax and self.graph.get_role(j) == "output"

    def _get_activation_letter(self, j: int) -> str:
        is_output = self.graph.get_role(j) == "output"
        return self.notation.output_activation if is_output else self.notation.hidden_activation

    @cached_property
    def _ops_by_letter(self) -> dict[str, set[tuple[str, float | None]]]:
        ops: dict[str, set[tuple[str, float | None]]] = {}
        for j in self.graph.order:
            if not self._is_softmax(j):
                op = self.graph.get_activation(j)
                ops.setdefault(self._get_activation_letter(j), set()).add((op.name, op.parameter))
        return ops

    def describe_activation(self, j: int, style: Style) -> Line:
        """Return "sigmoid (λ = 2)", for example."""
        op = self.graph.get_activation(j)
        if self._is_softmax(j) or not op.is_builtin:
            return ["softmax" if self._is_softmax(j) else parse_label(op.name)]
        is_translated = op.name in ("sigmoid", "identity")
        name = style.translate(f"steps.{op.name}") if is_translated else op.name
        if op.steepness != 1:
            return [f"{name} (", make_chain(Symbol("λ"), Number(op.steepness, digits=12)), ")"]
        if op.parameter is not None and op.name != "sigmoid":
            return [f"{name} (", Number(op.parameter, digits=12), ")"]
        return [name]

    def describe_activations(self, style: Style) -> Line:
        """Return "σ₃ = σ₄ = tanh, σ₅ = sigmoid", for example."""
        groups: dict[tuple[str | Expression, ...], list[Symbol]] = {}
        for symbol, j in {self.get_activation(j): j for j in self.graph.order}.items():
            if not self._is_softmax(j):
                groups.setdefault(tuple(self.describe_activation(j, style)), []).append(symbol)
        lines: list[Line] = [
            [Chain(tuple(symbols), ("=",) * (len(symbols) - 1)), " = ", *description]
            for description, symbols in groups.items()
        ]
        if self.graph.softmax:
            lines.append([style.translate("steps.softmax output")])
        return [*(style.translate("steps.separator"), *line) for line in lines][1:]
