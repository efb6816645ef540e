"""`Stepper`: the chain rule over a graph of Values, one edge at a time."""

from typing import Literal

from ...derivatives.foreign import get_expected_gradient, import_graph
from ...engine import Value, toposort
from ...protocols import resolve_partials
from ...symbolic.equation import Equation
from ...symbolic.expressions import Line, Number, Quantity, make_derivative
from ...symbolic.style import Style
from ...symbolic.text import TERMINAL_WIDTH, to_text
from ...utils.validation import validate_boolean, validate_choice
from ..cursor import Cursor
from ..worksheet import format_givens
from .propagation import Propagation
from .steps import EdgeStep, ValueStep
from .table import format_node_table

type Mode = Literal["reverse", "forward"]

MAX_PRINTED_TERMS = 6


class Stepper(Propagation, Cursor[ValueStep | EdgeStep, Value | str]):
    """The backward pass from `loss`, edge by edge. It reads the graph, and changes no `.grad`.

    `step()`, `back()`, `run()`, `run(until=node)` and `reset()` move it, and printing it shows the
    state of each node. `include_forward_pass` adds a step for each node's value. `mode="forward"`
    propagates tangents from the node `wrt`. `general` prints the general formula in each step.
    `lang` is "en" or "cs"; `digits` defaults to 6. `loss` may come from a student's own engine.

    >>> x = Value(3, label="x")
    >>> Stepper(x**2).step()
    Step 1 of 1: y = x², so ∂y/∂x = 2 · x = 6
    ∂y/∂x += ∂y/∂y · ∂y/∂x = 1 · 6 = 6, so ∂y/∂x = 6
    """

    def __init__(
        self,
        loss: Value,
        lang: str = "en",
        *,
        digits: int | None = None,
        fractions: bool = False,
        include_forward_pass: bool = False,
        mode: Mode = "reverse",
        wrt: Value | str | None = None,
        general: bool = False,
    ) -> None:
        loss = import_graph(loss)
        if not isinstance(loss, Value):
            raise TypeError(f"loss must be a Value; got {loss!r:.60}. For a network, use backprop")
        style = Style(lang, fractions=fractions, max_terms=MAX_PRINTED_TERMS)
        Cursor.__init__(self, style, digits, general)
        self.mode = validate_choice("mode", mode, ("reverse", "forward"))
        if (mode == "forward") != (wrt is not None):
            raise ValueError(
                'mode="forward" needs wrt, the node to differentiate by, and mode="reverse" takes '
                f"none; got mode={mode!r} and wrt={wrt!r:.60}"
            )
        self.include_forward_pass = validate_boolean("include_forward_pass", include_forward_pass)
        Propagation.__init__(self, resolve_partials(toposort(loss)), wrt, include_forward_pass)

    def _get_step(self, index: int) -> ValueStep | EdgeStep:
        step_class = ValueStep if index < len(self.value_steps) else EdgeStep
        return step_class(self, index + 1, self.style, self.shows_general)

    def _find_position(self, target: Value | str) -> int:
        if target == "forward" and self.include_forward_pass:
            return len(self.value_steps)
        node = self.names.find_node(target, "until")
        return self.find_contribution(node) or len(self.value_steps)

    def get_title(self, style: Style) -> str:
        return style.translate(f"steps.{self.mode} title")

    def get_introduction(self, style: Style) -> Line:
        key = self.get_derivative_key(self.seed, 0)
        seed = Quantity(self.get_derivative_symbol(self.seed), 1.0, key, "gradient")
        return [f"{style.translate(f'steps.{self.mode} start')} ", Equation(seed).to_given(style)]

    def get_given_lines(self, style: Style) -> list[Line]:
        named_nodes = [node for node in self.nodes if not self.names.is_literal(node)]
        leaves = [self.get_value_quantity(node) for node in named_nodes if node.op is None]
        lines: list[Line] = [format_givens(leaves, style)] if leaves else []
        for node in named_nodes:
            if node.op and not self.include_forward_pass:
                given = self.get_value_equation(node).to_given(style)
                lines.append([given, *self.format_stale_mark(node, style)])
        return [*lines, self.get_introduction(style)]

    def to_text(self) -> str:
        current_node = self[max(self.position - 1, 0)].node if len(self) else self.root
        lines = [self.format_progress(), *format_node_table(self, current_node, self.style)]
        for node in self.nodes:
            if (expected := get_expected_gradient(node)) is not None:
                symbol = make_derivative(self.names[self.root], self.names.get_operand(node))
                actual = Equation(Quantity(symbol, node.grad)).to_chain(self.style)
                line = self.style.translate_line("steps.wrong gradient", actual, Number(expected))
                lines.append(to_text(line, self.style, TERMINAL_WIDTH))
        return "\n".join(lines)
