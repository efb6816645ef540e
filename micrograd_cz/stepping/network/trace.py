"""`BackpropTrace`: the course's algorithm on a network, one equation at a time."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from ...documents import Document, Section, render_documents
from ...network import NeuronGraph
from ...symbolic.expressions import Line
from ...symbolic.style import Style
from ...utils.validation import validate_choice
from ..cursor import Cursor, format_omission, select_excerpt
from ..worksheet import build_sections
from . import matrix_form
from . import text as trace_text
from .model import TraceForm as TraceForm
from .model import TraceModel
from .neuron_form import SectionName
from .notations import NotationName, Symbols
from .quantities import Quantities
from .steps import EquationStep

MAX_MATRIX_SIZE = 16
MAX_OVERVIEW_TERMS = 8
POSITION_MARK = "◀"


def validate_form(form: TraceForm, graph: NeuronGraph) -> None:
    if validate_choice("form", form, ("neuron", "matrix")) == "matrix":
        matrix_form.validate_matrix_form(graph)


class BackpropTrace(TraceModel, Cursor[EquationStep, SectionName]):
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
        style: Style,
        digits: int | None,
        general: bool,
    ) -> None:
        TraceModel.__init__(self, quantities, iteration_count, form)
        Cursor.__init__(self, style, digits, general)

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
        options = form, self.style.override(lang=lang), digits, self.shows_general
        return BackpropTrace(quantities, len(self.iterations), *options)

    def _get_step(self, index: int) -> EquationStep:
        return EquationStep(self, index + 1, self.style, self.shows_general)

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
        document, style = build_overview(self)
        return render_documents([document], "text", style).rstrip()

    def _repr_markdown_(self) -> str:
        document, style = build_overview(self)
        return render_documents([document], "markdown", style)


def build_overview(trace: BackpropTrace) -> tuple[Document, Style]:
    """Return all equations at position 0; otherwise those so far, with the latest one marked."""
    style = replace(trace.style, max_terms=MAX_OVERVIEW_TERMS)
    indices = range(trace.position or len(trace))
    sections = [Section("", trace_text.format_settings(trace, style))]
    for is_gap, group in groupby(select_excerpt(indices), key=lambda index: index is None):
        if is_gap:
            sections.append(Section(format_omission(indices, style), []))
        else:
            steps = (trace[index] for index in group if index is not None)
            sections += build_sections(steps, style, general=trace.shows_general)
    if 0 < trace.position < len(trace):
        *lines, latest = sections[-1].blocks
        assert isinstance(latest, Sequence)
        sections[-1] = replace(sections[-1], blocks=[*lines, [*latest, f" {POSITION_MARK}"]])
    elif trace.learning_rate:
        updates = range(len(trace.iterations))
        lines = [
            [format_omission(updates, style)]
            if index is None
            else trace_text.format_error_change(trace, index, style, blank=False)
            for index in select_excerpt(updates)
        ]
        sections.append(Section(style.translate("steps.error change"), lines))
    progress = style.translate("steps.progress", trace.position, len(trace))
    sections.append(Section(progress, []))
    return Document(trace.get_title(style), sections), style
