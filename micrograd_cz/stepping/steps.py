"""What every step offers, whether of a `Stepper` or of a trace."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence, Sized
from dataclasses import dataclass, field
from typing import Any, Literal

from ..symbolic.equation import Equation, Form
from ..symbolic.expressions import Expression, Line
from ..symbolic.latex import to_latex, to_latex_rows
from ..symbolic.mathml import to_mathml
from ..symbolic.style import Style
from ..symbolic.text import TERMINAL_WIDTH, to_text
from ..utils.formatting import Printable

type Phase = Literal["forward", "backward", "gradient", "update", "tangent"]


@dataclass(eq=False, repr=False)
class Step[Pass: Sized = Any](Printable, ABC):
    """One step. It prints as text of 80 columns, and Jupyter typesets it. `number` is from 1."""

    _pass: Pass
    number: int
    style: Style
    shows_general: bool
    key: Hashable = field(init=False)
    phase: Phase = field(init=False)

    def __eq__(self, other: object) -> bool:
        is_same_step = isinstance(other, Step) and self.number == other.number
        return is_same_step and repr(self) == repr(other)

    def __hash__(self) -> int:
        return self.number

    @property
    @abstractmethod
    def equation(self) -> Equation: ...

    @property
    def equations(self) -> Sequence[Equation]:
        """`equation`, after any auxiliary ones."""
        return [self.equation]

    @property
    def general(self) -> Expression | None:
        """The formula that `equation` is an instance of, with Σ and letters as indices."""
        return None

    @property
    def produces(self) -> list[Hashable]:
        return [result.key for equation in self.equations for result in equation.results]

    def get_section_heading(self, style: Style) -> str:
        return style.translate(f"steps.{self.phase}")

    def get_heading(self, style: Style) -> str:
        return style.translate("steps.step", self.number, len(self._pass))

    @abstractmethod
    def get_formulas(self, style: Style, form: Form = "full") -> list[Line]:
        """Return the equations as lines; see `Equation.to_chain` for `form`."""

    def get_general_formulas(self, style: Style) -> list[Line]:
        general = self.general
        return [] if general is None else [[f"{style.translate('steps.in general')}: ", general]]

    def get_lines(self, style: Style) -> list[Line]:
        """Return the step as it is printed."""
        general = self.get_general_formulas(style) if self.shows_general else []
        return [[self.get_heading(style)], *general, *self.get_formulas(style)]

    def to_text(self) -> str:
        lines = self.get_lines(self.style)
        return "\n".join(to_text(line, self.style, TERMINAL_WIDTH) for line in lines)

    def to_latex(self, symbolic: bool = False) -> str:
        r"""Return the equation in math mode, without $ signs. It needs the amsmath package.

        With `symbolic`, no number is substituted, and the general formula comes first.

        >>> from micrograd_cz import MLP, backprop
        >>> trace = backprop(MLP.from_weights([[[0, 2]]], output="identity"), 3, 1)
        >>> print(trace[3].to_latex())
        \frac{\partial E}{\partial y_{2}} = y_{2} - d_{2} = 6 - 1 = 5
        """
        rows = [to_latex(line, self.style) for line in self._select_formulas(symbolic)]
        return rows[0] if len(rows) == 1 else align_rows(rows)

    def to_mathml(self, symbolic: bool = False) -> str:
        """Return what `to_latex` does, as one <math> element for each line."""
        return "<br>".join(to_mathml(line, self.style) for line in self._select_formulas(symbolic))

    def _select_formulas(self, symbolic: bool) -> list[Line]:
        if not symbolic:
            return self.get_formulas(self.style)
        formulas = self.get_formulas(self.style, "symbols")
        return formulas if (general := self.general) is None else [[general], *formulas]

    def _repr_latex_(self) -> str:
        lines = self.get_lines(self.style)
        rows = [row for line in lines for row in to_latex_rows(line, self.style)]
        return rf"$\displaystyle {align_rows(rows)}$"


def align_rows(rows: Sequence[str]) -> str:
    body = r" \\ ".join(f"&{row}" for row in rows)
    return rf"\begin{{aligned}} {body} \end{{aligned}}"
