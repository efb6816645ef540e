"""`BackpropTrace`: the course's algorithm on a network, one equation at a time."""

from dataclasses import replace
from itertools import groupby, pairwise
from typing import cast

from ...documents import Document, Format, Section, render_documents
from ...network import NeuronGraph
from ...symbolic.expressions import Line
from ...symbolic.style import Style
from ...utils.validation import validate_choice
from ..cursor import Cursor, format_omission, select_excerpt
from ..worksheet import build_sections
from .matrix_form import MatrixForm, validate_matrix_form
from .model import TraceModel
from .neuron_form import NeuronForm
from .neuron_form import TraceForm as TraceForm
from .notations import NotationName, Symbols
from .quantities import SectionName
from .steps import EquationStep
from .text import format_error_change, format_given_lines, format_settings

MAX_MATRIX_SIZE = 16
MAX_OVERVIEW_TERMS = 8
POSITION_MARK = "◀"


def get_form_class(form: TraceForm, graph: NeuronGraph) -> type[NeuronForm]:
    if validate_choice("form", form, ("neuron", "matrix")) == "neuron":
        return NeuronForm
    validate_matrix_form(graph)
    return MatrixForm


class BackpropTrace(TraceModel, Cursor[EquationStep, SectionName]):
    """What `backprop` returns. Neurons count from 1, inputs first, and i = 0 is the bias.

    `iterations[k]` has the numbers of update k: `E`, `dE_dw[j, i]`, `new_weights` and `samples`.
    A sample has `xi[j]`, `y[j]`, `dE_dy[j]` and `dE_dxi[j]`. An iteration has those of its only
    sample too, and the trace those of its only iteration. `new_weights` is the last update's.
    """

    def __init__(
        self,
        quantities: NeuronForm,
        iteration_count: int,
        style: Style,
        digits: int | None,
        general: bool,
    ) -> None:
        TraceModel.__init__(self, quantities, iteration_count)
        Cursor.__init__(self, style, digits, general)

    def with_options(
        self,
        form: TraceForm | None = None,
        notation: NotationName | None = None,
        lang: str | None = None,
    ) -> BackpropTrace:
        """Return a trace of the same numbers at position 0, written another way."""
        symbols = Symbols(self.graph, notation or self.notation)
        form_class = get_form_class(form or self.form, self.graph)
        quantities = form_class(**vars(replace(self._quantities, symbols=symbols)))
        digits = self.style.digits if self.has_explicit_digits else None
        style = self.style.override(lang=lang)
        return BackpropTrace(quantities, len(self.iterations), style, digits, self.shows_general)

    def _get_step(self, index: int) -> EquationStep:
        return EquationStep(self, index + 1, self.style, self.shows_general)

    def _find_position(self, target: SectionName) -> int:
        """Return the next end of the section `target`, or `position` if there is none."""
        sections = [*map(self.get_section, self.keys)]
        validate_choice("until", target, dict.fromkeys(sections))
        ends = (i for i, (a, b) in enumerate(pairwise([*sections, None]), 1) if a == target != b)
        return next((end for end in ends if end > self.position), self.position)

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
        return format_settings(self, style)

    def get_introduction(self, style: Style) -> Line:
        return [*("; ", *line) for line in self.get_settings(style)][1:]

    def get_given_lines(self, style: Style) -> list[Line]:
        return format_given_lines(self, style)

    def get_summary(self, style: Style, blank: bool = False) -> list[Section]:
        updates = range(len(self.iterations))
        omission = [format_omission(updates, style)]
        lines = [
            omission if index is None else format_error_change(self, index, style, blank)
            for index in (select_excerpt(updates) if style.max_terms else updates)
        ]
        return [Section(style.translate("steps.error change"), lines)] if self.learning_rate else []

    def to_text(self) -> str:
        return self._render_overview("text").rstrip()

    def _repr_markdown_(self) -> str:
        return self._render_overview("markdown")

    def _render_overview(self, format: Format) -> str:
        """Return all equations at position 0; otherwise those so far, with the latest marked."""
        style = replace(self.style, max_terms=MAX_OVERVIEW_TERMS)
        steps = self[: self.position or None]
        sections = [Section("", self.get_settings(style))]
        for is_shown, group in groupby(select_excerpt(steps), key=bool):
            if is_shown:
                sections += build_sections(filter(None, group), style, general=self.shows_general)
            else:
                sections.append(Section(format_omission(steps, style), []))
        if 0 < self.position < len(self):
            *lines, latest = cast(list[Line], sections[-1].blocks)
            sections[-1] = replace(sections[-1], blocks=[*lines, [*latest, f" {POSITION_MARK}"]])
        else:
            sections += self.get_summary(style)
        document = Document(self.get_title(style), [*sections, Section(self.format_progress(), [])])
        return render_documents([document], format, style)
