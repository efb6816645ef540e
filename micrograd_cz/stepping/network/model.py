"""The numbers and the equations of a trace, apart from its position and its style."""

from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property
from typing import cast

from ...network import EdgeWeights, Matrices
from ...symbolic.equation import Equation
from ...symbolic.expressions import Quantity
from ..keys import QuantityKey
from .iterations import Iteration, SampleResult, SingleSampleAttributes, make_shortcut
from .neuron_form import NeuronForm
from .quantities import QUANTITY_KINDS, SectionName


class TraceModel(SingleSampleAttributes):
    def __init__(self, quantities: NeuronForm, iteration_count: int) -> None:
        self._quantities, self.form = quantities, quantities.name
        self._forms: dict[tuple[int, int], NeuronForm] = {}  # by iteration and sample
        self.graph, self.symbols = quantities.graph, quantities.symbols
        self.notation, self.objective = self.symbols.name, quantities.objective
        self.iterations = list(quantities.iterations[:iteration_count])
        self.learning_rate: float | None
        self.learning_rate, self.momentum, self.weight_decay = quantities.rule or (None, 0.0, 0.0)

    # The numbers

    samples: list[SampleResult] = make_shortcut("iterations", "samples")
    E: float = make_shortcut("iterations", "E")
    dE_dw: EdgeWeights = make_shortcut("iterations", "dE_dw")

    @property
    def new_weights(self) -> Matrices | EdgeWeights | None:
        """In the form of the network's `weights()`, or None without a learning rate."""
        return self.iterations[-1].new_weights

    @property
    def has_biases(self) -> bool:
        return any(map(self.graph.has_bias, self.graph.order))

    def get_iteration(self, index: int) -> Iteration:
        """Return `iterations[index]`, or at `len(iterations)` the forward pass after the last."""
        return self._quantities.iterations[index]

    def get_quantity(self, key: QuantityKey) -> Quantity:
        """Return the symbol and the value of a given or computed quantity."""
        return self._select_sample(key).get(key.kind, key.j, key.i)

    def get_value(self, key: QuantityKey) -> float:
        return self._select_sample(key).get_value(key.kind, key.j, key.i)

    def _select_sample(self, key: QuantityKey) -> NeuronForm:
        if (indices := (key.iteration, key.sample)) not in self._forms:
            form = self._quantities.with_iteration(key.iteration)
            self._forms[indices] = form.with_sample(key.sample)
        return self._forms[indices]

    # The equations

    @cached_property
    def keys(self) -> list[QuantityKey]:
        """The key of each step, in order."""
        return [
            *self._quantities.with_iteration(index).iterate_keys(index == len(self.iterations))
            for index in range(len(self._quantities.iterations))
        ]

    def get_quantities(self, key: QuantityKey, max_terms: int | None = None) -> NeuronForm:
        """Return the operands that the equation `key` can read."""
        is_entry = self.form == "matrix" and key.kind == "E"
        return replace(
            self._quantities,
            symbols=self.symbols.with_matrix_indices() if is_entry else self.symbols,
            iteration_index=key.source_iteration,
            sample_index=key.sample,
            max_terms=max_terms,
        )

    def get_equation(self, key: QuantityKey, max_terms: int | None = None) -> Equation:
        """Return the equation of a step. With `max_terms` it is only for printing."""
        return self.get_quantities(key, max_terms).build_equation(key)

    def get_section(self, key: QuantityKey) -> SectionName:
        if self.form == "matrix" and key.kind == "total_dE_dw":
            return "gradients"
        is_final_pass = key.iteration == len(self.iterations)
        if key.kind == "total_E" and (self.form == "matrix" or is_final_pass):
            return "forward"
        return cast(SectionName, QUANTITY_KINDS[key.kind].section)

    @cached_property
    def _step_numbers(self) -> dict[Hashable, int]:
        return {key: number for number, key in enumerate(self.keys, 1)}

    def get_step_number(self, key: Hashable) -> int | None:
        if self.form == "matrix" and isinstance(key, QuantityKey) and key.j:
            key = QuantityKey(key.kind, iteration=key.iteration, layer=self.graph.get_depth(key.j))
        return self._step_numbers.get(key)

    def __len__(self) -> int:
        return len(self.keys)
