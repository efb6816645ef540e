"""An independent reader of printed equations, which computes what a student would, in 50 digits."""

import re

import mpmath
import numpy as np

from micrograd_cz.symbolic.text import render_inline
from micrograd_cz.symbolic.typesetting import typeset

mp = mpmath.MPContext()
mp.dps = 50

NUMBER = r"\d+(?:\.\d+)?(?:e-?\d+)?"
ENTRY = rf"−?{NUMBER}(?:/\d+)?"
PLAIN_DIGITS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")


class PrintedMatrix(np.ndarray):
    """* is the printed ·, and @ is the printed ⊙."""

    def __mul__(self, other):
        return np.dot(self, other) if np.ndim(other) else np.multiply(self, other)

    def __matmul__(self, other):
        return np.multiply(self, other)


def compute_softmax(logits):
    exponentials = np.frompyfunc(mp.exp, 1, 1)(logits)
    return exponentials / exponentials.sum(axis=0)


FUNCTIONS = {
    "abs": abs,
    "cos": mp.cos,
    "exp": mp.exp,
    "identity": lambda x: x,
    "leaky_relu": lambda x, slope="0.01": x if x > 0 else mp.mpf(slope) * x,
    "ln": lambda x: mp.log(x) if x else mp.mpf("-1e999"),  # finite, so that 0 · ln 0 is 0
    "max": max,
    "min": min,
    "relu": lambda x: max(x, 0),
    "sigmoid": mp.sigmoid,
    "sign": mp.sign,
    "sin": mp.sin,
    "softplus": lambda x: mp.log1p(mp.exp(x)),
    "sqrt": mp.sqrt,
    "tanh": mp.tanh,
}


def evaluate_text(text, activation=None):
    """Return the entries of a printed numeric expression. `activation` stands for σ, h or g."""

    def to_matrix(match):
        rows = ", ".join(f"⟦{', '.join(row.split())}⟧" for row in match[1].split(";"))
        return f"(M(⟦{rows}⟧))"

    code = re.sub(r"^[σhg][⁽⁾⁰-⁹¹²³₀-₉]*(?=[(\[])", "activation", text)
    code = re.sub(rf"\[({ENTRY}(?:;? {ENTRY})*)\]", to_matrix, code)
    code = code.replace("½", "0.5*").replace("[", "indicator(").replace("]", ")")
    code = re.sub("[⁰¹²³⁴-⁹⁻]+", lambda match: f"**({match[0].translate(PLAIN_DIGITS)})", code)
    for old, new in zip(
        ["⟦", "⟧", "−", "·", "⊙", "ᵀ", "^", "√", " = ", "≤"],
        ["[", "]", "-", "*", "@", ".T", "**", "sqrt", " == ", "<="],
    ):
        code = code.replace(old, new)
    code = re.sub(NUMBER, r"N('\g<0>')", code)
    namespace = {
        name: lambda x, *others, f=f: np.frompyfunc(lambda x: f(x, *others), 1, 1)(x)
        for name, f in (FUNCTIONS | {"activation": activation, "indicator": int}).items()
    }
    namespace |= {
        "N": mp.mpf,
        "M": lambda rows: np.array(rows, object).view(PrintedMatrix),
        "softmax": compute_softmax,
    }
    return list(np.array(eval(code, namespace), object).flat)


def assert_equation_is_true(equation, style, activation=None):
    """Assert that = is exact, and that ≈ is a rounding, or off by one last digit and 0.5% at most.

    Return whether the equation has an expression in numbers.
    """
    text = render_inline(typeset(equation.to_chain(style), style))
    *_, numbers, relation, result = re.split(r" (\+=|[=≈←]) (?![^\[]*\])", text)
    if len(_) < 4:
        return False
    actual_entries, printed_entries = evaluate_text(numbers, activation), evaluate_text(result)
    for actual, printed in zip(actual_entries, printed_entries, strict=True):
        if relation == "=":
            tolerance = 1e-40
        elif printed == 0:
            tolerance = 1e-6
        else:
            unit = 10 ** (mp.floor(mp.log10(abs(printed))) + 1 - style.digits)
            tolerance = 1.001 * max(unit / 2, min(unit, 0.005 * abs(printed)))
        assert abs(actual - printed) <= tolerance, text
    return True


def list_read_keys(step):
    """Return the keys of the operands that `step` does not compute itself."""
    keys = [operand.key for equation in step.equations for operand in equation.operands]
    return [key for key in keys if key not in step.produces]
