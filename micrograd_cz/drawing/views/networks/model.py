"""A network's topology, symbols and weights, and the trace through it if there is one."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

from ....network import EdgeWeights, Network, NeuronGraph
from ....nn import Layer, Neuron
from ....stepping.network.backprop import remove_biases
from ....stepping.network.notations import Symbols
from ....stepping.network.trace import BackpropTrace
from ....symbolic.expressions import Call, Expression, Line, Symbol, rewrite
from ....symbolic.text import to_text
from ...options import DrawOptions
from ...text import Spans, make_legend_entry
from ..model import Model

_MAX_DISTINCT_CAPTION_NEURONS = 20  # in a larger network, one neuron stands for its layer
_MAX_LISTED_MATRIX_WEIGHTS = 30
MAX_MEASURED_STATES = 24
_MAX_NAMED_LAYERS, _MAX_SUBTITLE_LENGTH = 12, 240


class NetworkModel(Model):
    def __init__(
        self,
        drawable: Network | Neuron | Layer | BackpropTrace,
        options: DrawOptions,
        is_stepped: bool,
    ) -> None:
        super().__init__(drawable, options, is_stepped)
        self.has_givens_only = options.get("givens_only", False)
        self.trace = drawable if isinstance(drawable, BackpropTrace) else None
        if isinstance(drawable, BackpropTrace):
            self.graph, self.symbols = drawable.graph, drawable.symbols
            self.weights = drawable.iterations[0].weights
            self.get_quantity = cache(drawable.get_quantity)  # every frame has the same numbers
        else:
            self.graph, self.weights = _read_network(drawable)
            self.symbols = Symbols(self.graph, options.get("notation", "course"))
            if not options.get("bias", True):
                self.graph, self.weights = self.graph.without_biases(), remove_biases(self.weights)
        self.column_names: dict[int, str] = {}  # of the features and the targets, by neuron
        if isinstance(drawable, Network):
            self.column_names |= zip(self.graph.inputs, drawable.feature_names or ())
            self.column_names |= zip(self.graph.outputs, drawable.target_names or ())
        self.is_matrix_form = self.trace is not None and self.trace.form == "matrix"
        self.sample_count = 0 if self.trace is None else len(self.trace.iterations[0].samples)
        self._is_schematic = options.get("detail") == "schematic"
        self.title, self.subtitle = [self._format_title()], self._format_subtitle()

    def get_phrase(self, key: str, *arguments: object) -> str:
        return self.style.translate(f"network_pictures.{key}", *arguments)

    def describe_hidden(self, key: str, option: str) -> str:
        return self.translate("notice", self.get_phrase(key), option)

    @property
    def has_results(self) -> bool:
        return self.trace is not None and not self.has_givens_only

    @property
    def callout_space(self) -> float:
        return 0 if self.is_matrix_form else super().callout_space

    @property
    def is_exercise(self) -> bool:
        return self.trace is not None and (self.is_blank or self.has_givens_only)

    @property
    def has_sums(self) -> bool:
        """Whether a step computes a running sum, a velocity or a decayed gradient of a weight."""
        trace = self.trace
        return bool(trace and (self.sample_count > 1 or trace.momentum or trace.weight_decay))

    @property
    def has_unmeasured_states(self) -> bool:
        update_count = 0 if self.trace is None else len(self.trace.iterations)
        state_count = (update_count + 1) * (self.sample_count + 1)
        return self.is_stepped and state_count >= MAX_MEASURED_STATES

    def _format_title(self) -> str:
        if self._is_schematic and len(self.graph.order) == 1:
            return self.get_phrase("neuron")
        if not self.graph.is_layered:
            return self.get_phrase("acyclic network", self.graph.neuron_count)
        sizes = [str(len(layer)) for layer in self.graph.layers]
        if len(sizes) > _MAX_NAMED_LAYERS:
            sizes[_MAX_NAMED_LAYERS - 2 : -1] = ["…"]
        return self.get_phrase("network", "-".join(sizes))

    def _format_subtitle(self) -> Line:
        if self.trace is None or self._is_schematic:
            line = self.symbols.describe_activations(self.style)
        else:
            settings = self.trace.get_settings(self.style)
            if not self.is_exercise:  # a slide omits each setting's name, which is its first item
                settings = [each[1:] or each for each in settings]
            line = [*(";   ", *each) for each in settings][1:]
        return line if len(to_text(line, self.style)) <= _MAX_SUBTITLE_LENGTH else ()

    def get_legend(self, marks_blocked: bool) -> list[Spans]:
        """The entry for σ′ = 0 depends only on the activations, so that it reveals no result."""
        if not self.has_results:
            return []
        graph, translate = self.graph, self.style.translate_line
        entries = self.make_legend(translate("pictures.gradient", self.symbols.get_error()))
        j = next((j for j in graph.order if self.can_block(j)), None)
        if marks_blocked and j is not None and not self.is_blank:
            letter = remove_indices(self.symbols.get_activation_derivative(j))
            [phrase] = self.typeset(translate("network_pictures.blocked", letter))
            entries.append(make_legend_entry("dashed frame", phrase, "negative"))
        return entries

    def can_block(self, j: int) -> bool:
        """Return whether the activation of `j` may be constant on an interval."""
        op = self.graph.get_activation(j)
        return op.name == "relu" or not op.is_builtin

    def describe_roles(self, max_layer_size: float = math.inf) -> list[str]:
        """Return "hidden layer" or the like for each layer, with its size if it is larger."""
        return [
            self.get_phrase(f"{self.graph.get_role(layer[0])} layer")
            + (f" ({len(layer)})" if len(layer) > max_layer_size else "")
            for layer in self.graph.layers
        ]

    def describe_neurons(self, neurons: Sequence[int]) -> str:
        """Return "128 × relu"."""
        graph = self.graph
        if graph.get_role(neurons[0]) == "input":
            name = self.get_phrase("inputs")
        else:
            examples = {graph.get_activation(j): j for j in neurons}.values()
            names = {to_text(self.symbols.describe_activation(j, self.style)) for j in examples}
            name = names.pop() if len(names) == 1 else self.get_phrase("neurons")
        return f"{len(neurons)} × {name}"

    def get_caption(self, position: int | None) -> Sequence[Line]:
        if self.trace is None or self.has_givens_only:
            return []
        if self._is_schematic:
            if not position or self.is_blank:
                return []
            step = self.trace[position - 1]
            return [[step.get_heading(self.style)], *step.get_formulas(self.style, "symbols")]
        if position is not None:
            return super().get_caption(position)
        lines: list[Line] = []
        scope = []
        if (count := len(self.trace.iterations)) > 1:
            scope.append(self.get_phrase("shown update", 1 if self.is_blank else count, count))
        if (count := self.sample_count) > 1 and not self.is_matrix_form:
            scope.append(self.get_phrase("shown sample", 1 if self.is_blank else count, count))
        if scope:
            lines.append([", ".join(scope)])
        is_small = self.graph.weight_count <= _MAX_LISTED_MATRIX_WEIGHTS
        if self.is_matrix_form and is_small and not self.is_blank:
            lines.append(self._list_gradient_matrices(self.trace))
        return lines

    def _list_gradient_matrices(self, trace: BackpropTrace) -> Line:
        last_iteration = len(trace.iterations) - 1
        chains: list[Expression] = [
            trace.get_equation(key, self.style.max_terms).to_chain(self.style, "result")
            for key in trace.keys
            if key.iteration == last_iteration and key.kind in ("dE_dxi", "dE_dw", "total_dE_dw")
        ]
        return [*(",    ", chain) for chain in chains][1:]

    def get_representative_positions(self) -> Iterable[int | None]:
        """Return the last step of each kind for each neuron, or in a large network each layer."""
        if self.trace is None or not self.is_stepped:
            return [None]
        is_small = self.graph.neuron_count <= _MAX_DISTINCT_CAPTION_NEURONS
        positions = {}
        for position, key in enumerate(self.trace.keys, 1):
            index = key.layer or (key.j if is_small or not key.j else self.graph.get_depth(key.j))
            positions[key.kind, index] = position
        return [0, *positions.values()]


def _read_network(net: Network | Neuron | Layer) -> tuple[NeuronGraph, EdgeWeights]:
    if isinstance(net, Network):
        return net.graph, net.get_edge_weights()
    if net.overrides_forward:
        raise ValueError(
            f"{type(net).__name__} overrides what a neuron computes, so it cannot be drawn as a "
            "network; draw its output instead, as in draw(module(x))"
        )
    neurons = [net] if isinstance(net, Neuron) else net.neurons
    numbered = dict(enumerate(neurons, len(neurons[0].w) + 1))
    weights = {
        (j, i): weight.data
        for j, neuron in numbered.items()
        for i, weight in enumerate([neuron.b, *neuron.w])
    }
    activations = {j: neuron.op for j, neuron in numbered.items()}
    return NeuronGraph.from_edges(weights, activations), weights


def remove_indices(symbol: Expression) -> Expression:
    """Return ∂E/∂y for ∂E/∂y₃."""

    def remove_index(node: Expression) -> Expression:
        if isinstance(node, Call):
            return replace(node, name=Symbol(node.name.name))
        return Symbol(node.name) if isinstance(node, Symbol) else node

    return rewrite(symbol, remove_index)
