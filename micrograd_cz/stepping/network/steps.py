"""One equation of a trace."""

from dataclasses import dataclass
from functools import cached_property

lazy import numpy as np

from ...primitives import Array
from ...symbolic.equation import Equation, Form
from ...symbolic.expressions import Expression, Line, Matrix
from ...symbolic.style import Style
from ..keys import QuantityKey
from ..steps import Phase, Step
from .model import TraceModel
from .quantities import QUANTITY_KINDS, SectionName

PHASES: dict[SectionName, Phase] = {
    "forward": "forward",
    "backward": "backward",
    "gradients": "gradient",
    "totals": "gradient",
    "update": "update",
}


@dataclass(eq=False, repr=False)
class EquationStep(Step[TraceModel]):
    """`result` is the computed number, or in matrix form an array."""

    def __post_init__(self) -> None:
        self.key: QuantityKey = self._pass.keys[self.number - 1]
        self.section = self._pass.get_section(self.key)
        self.phase = PHASES[self.section]
        self.iteration_index = self.key.source_iteration

    @cached_property
    def equation(self) -> Equation:
        return self._pass.get_equation(self.key)

    @property
    def general(self) -> Expression | None:
        if self.key.layer:  # a matrix equation has no index to generalize
            return None
        return self._pass.get_quantities(self.key).build_general_formula(self.key)

    @property
    def result(self) -> float | Array:
        left = self.equation.left
        if isinstance(left, Matrix):
            return np.reshape([result.value for result in self.equation.results], left.shape)
        return left.value

    def get_section_heading(self, style: Style) -> str:
        trace, iteration_index = self._pass, self.iteration_index
        parts = [style.translate(f"steps.{self.section}")]
        if iteration_index == len(trace.iterations):
            parts.append(style.translate("steps.after updates"))
        elif len(trace.iterations) > 1:
            parts.append(style.translate("steps.iteration", iteration_index + 1))
        is_per_sample = QUANTITY_KINDS[self.key.kind].is_per_sample
        sample_number = trace.get_quantities(self.key).sample_number
        if trace.form == "neuron" and is_per_sample and sample_number:
            parts.append(style.translate("steps.sample", sample_number))
        return ", ".join(parts)

    def get_heading(self, style: Style) -> str:
        kind, layer = self.key.kind, self.key.layer
        phrase = f"steps.matrix {kind}" if layer else f"steps.{kind}"
        description = style.translate(phrase, layer + self._pass.symbols.notation.input_layer)
        return f"{super().get_heading(style)}. {self.get_section_heading(style)}: {description}"

    def get_formulas(self, style: Style, form: Form = "full") -> list[Line]:
        equation = self._pass.get_equation(self.key, style.max_terms)
        return [[equation.to_chain(style, form)]]
