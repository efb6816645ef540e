import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from micrograd_cz.ops import TABLE, make_sigmoid_op
from micrograd_cz.symbolic.evaluation import evaluate, evaluate_entries
from micrograd_cz.symbolic.expressions import Number, Quantity, Symbol
from micrograd_cz.symbolic.labels import parse_label
from micrograd_cz.symbolic.latex import escape_latex, to_latex
from micrograd_cz.symbolic.mathml import to_mathml
from micrograd_cz.symbolic.namespace import EXPRESSIONS, make_call
from micrograd_cz.symbolic.style import Style
from micrograd_cz.symbolic.text import to_text
from tests.stepping.printed_arithmetic import evaluate_text

OPERATIONS = [
    lambda a, b: a + b,
    lambda a, b: a - b,
    lambda a, b: a * b,
    lambda a, b: a / (b**2 + 1),
    lambda a, b: 1 / (a**2 + 1) / (b**2 + 1),
    lambda a, b: -a,
    lambda a, b: a**2,
    lambda a, b: 0.5 * a,
]
leaves = st.sampled_from([-3, -0.5, 0.25, 2, 1e-7]).map(lambda x: (Number(x), Fraction(str(x))))


def evaluate_exactly(expression):
    return evaluate_entries(expression, lambda leaf: Fraction(str(leaf.value)))


def apply_operation(operation, a, b):
    return operation(a[0], b[0]), Fraction(operation(a[1], b[1]))


trees = st.recursive(
    leaves, lambda x: st.builds(apply_operation, st.sampled_from(OPERATIONS), x, x), max_leaves=6
)


@given(trees, st.booleans())
def test_printed_parentheses_preserve_the_value(tree, fractions):
    expression, expected = tree
    expected = approx(float(expected), rel=1e-9, abs=1e-12)
    assert float(*evaluate_text(to_text(expression, Style(fractions=fractions)))) == expected
    assert evaluate(expression) == expected
    assert float(*evaluate_exactly(expression)) == expected


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        (TABLE["tanh"], "1 − y²"),
        (TABLE["sigmoid"], "y · (1 − y)"),
        (make_sigmoid_op(2.0), "2 · y · (1 − y)"),
        (TABLE["sqrt"], "1 / (2 · y)"),
        (TABLE["cos"], "−sin(x)"),
        (TABLE["relu"], "[x > 0]"),
    ],
)
def test_rules_print_in_textbook_form(op, expected):
    (rule,) = op.derivative(EXPRESSIONS, Symbol("y"), Symbol("x"))
    assert to_text(rule) == expected


def test_operands_are_overridden_by_key():
    y = Quantity(Symbol("y"), 0.5, key="y")
    assert evaluate(1 - y**2, {"y": 2}) == -3
    assert math.isnan(evaluate(EXPRESSIONS.log(y), {"y": -1}))
    assert isinstance(*evaluate_exactly(EXPRESSIONS.exp(y)), float)


@pytest.mark.parametrize(
    ("label", "expected"),
    [("váha", r"\text{váha}"), ("loss", r"\mathrm{loss}"), ("Φ", r"\Phi"), ("w₃₁", "w_{31}")],
)
def test_label_is_set_in_one_font(label, expected):
    assert to_latex(parse_label(label)) == expected


def test_math_mode_has_no_command_that_mathjax_lacks():
    assert to_latex(make_call("max", max, 1, 2)) == r"\mathrm{max}(1, 2)"


def test_text_is_escaped():
    assert escape_latex("50% of $x_1$") == r"50\% of \$x\_1\$"
    assert "<b>" not in to_mathml(["<b>", Symbol("<b>")])


def test_decimal_comma_stays_inside_the_number():
    assert to_latex(Number(0.5), Style("cs")) == "0{,}5"
    assert "<mn>0,5</mn>" in to_mathml(Number(0.5), Style("cs"))
