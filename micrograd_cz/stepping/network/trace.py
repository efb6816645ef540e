"""`BackpropTrace`: the course's algorithm on a network, one equation at a time."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Literal

from ...network import BIAS, EdgeWeights, Matrices, NeuronGraph
from ...symbolic.equation import Equation
from ...symbolic.expressions import Line, Quantity
from ...symbolic.style import Style
from ...utils.validation import validate_choice
from ..cursor import Cursor
from ..documents import render_documents
from ..keys import QuantityKey
from . import matrix_form, neuron_form
from . import text as trace_text
from .iterations import Iteration, SampleResult, SingleSampleAttributes
from .neuron_form import EQUATION_KINDS, SectionName
from .notations import NotationName, Symbols
from .quantities import Quantities
from .steps import EquationStep

type TraceForm = Literal["neuron", "matrix"]

MAX_MATRIX_SIZE = 16


def validate_form(form: TraceForm, graph: NeuronGraph) -> None:
    if validate_choice("form", form, ("neuron", "matrix")) == "matrix":
        matrix_form.validate_matrix_form(graph)


class BackpropTrace(Cursor[EquationStep, SectionName], SingleSampleAttributes):
    """What `backprop` returns. Neurons count from 1, inputs first, and i = 0 is the bias.

    `iterations[k]` has the numbers of update k: `E`, `dE_dw[j, i]`, `new_weights` and `samples`.
    A sample has `xi[j]`, `y[j]`, `dE_dy[j]` and `dE_dxi[j]`. An iteration has those of its only
    sample too, and the trace those of its only iteration. `new_weights` is the last update's.
    """

    def __init__(
        self,
        quantities: Quantities,
        iteration_count: int,
        form: TraceForm,
        notation: NotationName,
        style: Style,
        digits: int | None,
        general: bool,
    ) -> None:
        super().__init__(style, digits, general)
        self._quantities, self.form, self.notation = quantities, form, notation
        self.graph, self.symbols = quantities.graph, quantities.symbols
        self.objective = quantities.objective
        self.iterations = list(quantities.iterations[:iteration_count])
        rule = quantities.rule
        self.learning_rate = rule.learning_rate if rule else None
        self.momentum, self.weight_decay = (
            (rule.momentum, rule.weight_decay) if rule else (0.0, 0.0)
        )

    def with_options(
        self,
        form: TraceForm | None = None,
        notation: NotationName | None = None,
        lang: str | None = None,
    ) -> BackpropTrace:
        """Return a trace of the same numbers at position 0, written another way."""
        form, notation = form or self.form, notation or self.notation
        validate_form(form, self.graph)
        quantities = replace(self._quantities, symbols=Symbols(self.graph, notation))
        digits = self.style.digits if self.has_explicit_digits else None
        options = form, notation, self.style.override(lang=lang), digits, self.shows_general
        return BackpropTrace(quantities, len(self.iterations), *options)

    # The numbers

    def _get_single_iteration(self) -> Iteration:
        if (count := len(self.iterations)) > 1:
            raise AttributeError(f"there are {count} updates; read it from iterations[k]")
        return self.iterations[0]

    def _get_samples(self) -> Sequence[SampleResult]:
        return self.samples

    @property
    def samples(self) -> list[SampleResult]:
        return self._get_single_iteration().samples

    @property
    def E(self) -> float:
        return self._get_single_iteration().E

    @property
    def dE_dw(self) -> EdgeWeights:
        return self._get_single_iteration().dE_dw

    @property
    def new_weights(self) -> Matrices | EdgeWeights | None:
        """In the form of the network's `weights()`, or None without a learning rate."""
        return self.iterations[-1].new_weights

    @property
    def has_biases(self) -> bool:
        return any(i == BIAS for _, i in self.iterations[0].weights)

    def get_iteration(self, index: int) -> Iteration:
        """Return `iterations[index]`, or at `len(iterations)` the forward pass after the last."""
        return self._quantities.iterations[index]

    def get_quantity(self, key: QuantityKey) -> Quantity:
        """Return the symbol and the value of a given or computed quantity."""
        is_updated = key.kind in ("w", "velocity") and key.iteration > 0
        quantities = self._select_quantities(key.iteration - is_updated, key.sample)
        return quantities.get(key.kind, key.j, key.i, is_updated=is_updated)

    def _select_quantities(
        self, iteration: int, sample: int, max_terms: int | None = None
    ) -> Quantities:
        return replace(
            self._quantities, iteration_index=iteration, sample_index=sample, max_terms=max_terms
        )

    # The equations

    @cached_property
    def keys(self) -> list[QuantityKey]:
        """The key of each step, in order."""
        iterate_keys = (matrix_form if self.form == "matrix" else neuron_form).iterate_keys
        return [
            *iterate_keys(self._select_quantities(index, 0), index == len(self.iterations))
            for index in range(len(self._quantities.iterations))
        ]

    def get_quantities(self, key: QuantityKey, max_terms: int | None = None) -> Quantities:
        """Return the operands that the equation `key` can read."""
        iteration = key.iteration - EQUATION_KINDS[key.kind].is_updated
        quantities = self._select_quantities(iteration, key.sample, max_terms)
        if self.form == "matrix" and key.kind == "E":
            return replace(
                quantities, symbols=self.symbols.with_layer_indices(), is_matrix_entry=True
            )
        return quantities

    def get_equation(self, key: QuantityKey, max_terms: int | None = None) -> Equation:
        """Return the equation of a step. With `max_terms` it is only for printing."""
        build_equation = matrix_form.build_equation if key.layer else neuron_form.build_equation
        return build_equation(self.get_quantities(key, max_terms), key)

    def get_section(self, key: QuantityKey) -> SectionName:
        if self.form == "matrix" and key.kind == "total_dE_dw":
            return "gradients"
        if key.kind == "total_E" and (
            self.form == "matrix" or key.iteration == len(self.iterations)
        ):
            return "forward"
        return EQUATION_KINDS[key.kind].section

    @cached_property
    def _step_numbers(self) -> dict[Hashable, int]:
        return {key: number for number, key in enumerate(self.keys, 1)}

    def get_step_number(self, key: Hashable) -> int | None:
        if self.form == "matrix" and isinstance(key, QuantityKey) and key.j:
            key = matrix_form.to_matrix_key(key, self.graph)
        return self._step_numbers.get(key)

    def __len__(self) -> int:
        return len(self.keys)

    def _get_step(self, index: int) -> EquationStep:
        return EquationStep(self, index + 1)

    def _find_position(self, target: SectionName) -> int:
        """Return the next end of the section `target`, or `position` if there is none."""
        sections = [*map(self.get_section, self.keys)]
        validate_choice("until", target, dict.fromkeys(sections))
        following = [*sections[1:], None]
        indices = range(self.position, len(self))
        return next(
            (i + 1 for i in indices if sections[i] == target != following[i]), self.position
        )

    # Printing

    def validate_worksheet(self) -> None:
        """Raise if a matrix is too large for a page, since a worksheet elides nothing."""
        *sizes, output_count = map(len, self.graph.layers)
        size = max(1 + max(sizes), output_count, len(self.iterations[0].samples))
        if self.form == "matrix" and size > MAX_MATRIX_SIZE:
            raise ValueError(
                f"a matrix in a worksheet has at most {MAX_MATRIX_SIZE} columns and rows; got "
                f'{size}. Use form="neuron", or a smaller network and batch'
            )

    def get_title(self, style: Style) -> str:
        return style.translate("steps.backpropagation", self.graph.name)

    def get_settings(self, style: Style) -> list[Line]:
        return trace_text.format_settings(self, style)

    def get_introduction(self, style: Style) -> Line:
        return [*("; ", *line) for line in self.get_settings(style)][1:]

    def get_given_lines(self, style: Style) -> list[Line]:
        return trace_text.format_given_lines(self, style)

    def get_summary(self, style: Style, blank: bool = False) -> list[Line]:
        indices = range(len(self.iterations) if self.learning_rate else 0)
        return [trace_text.format_error_change(self, index, style, blank) for index in indices]

    def to_text(self) -> str:
        document, style = trace_text.build_overview(self)
        return render_documents([document], "text", style).rstrip()

    def _repr_markdown_(self) -> str:
        document, style = trace_text.build_overview(self)
        return render_documents([document], "markdown", style)
