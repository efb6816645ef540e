import math

import pytest
from pytest import approx

from micrograd_cz import Value
from micrograd_cz.formulas import build_graph, parse_assignments


@pytest.mark.parametrize(
    ("formula", "value", "slope"),
    [
        ("-x^2", -9, -6),
        ("2*x^2 + 1", 19, 12),
        ("x^2^0", 3, 1),
        ("x**-1", 1 / 3, -1 / 9),
        ("(1 − x)³ · 2 × ½", -8, -12),
        ("(-x)^(4/2)", 9, 6),
        ("ln(x) + log(x)", 2 * math.log(3), 2 / 3),
        ("e^x", math.exp(3), math.exp(3)),
        ("0,5*x", 1.5, 0.5),
        ("max(0, 2*x)", 6, 2),
        ("max(0,x)", 3, 1),
        ("max(0,5;x)", 3, 1),
        ("max(3,5; x)", 3.5, 0),
        ("x*1½", 4.5, 1.5),
        ("1 000*x", 3000, 1000),
        ("sin²(x)", math.sin(3) ** 2, math.sin(6)),
        ("eˣ", math.exp(3), math.exp(3)),
        ("e⁻²ˣ", math.exp(-6), -2 * math.exp(-6)),
        ("TANH( x )", math.tanh(3), math.cosh(3) ** -2),
        ("σ(x - 3, 2)", 0.5, 0.5),
        ("sin(π*x/6)", 1, 0),
        ("ξ₁ = x*x; lambda = ξ₁ + x\nL = lambda", 12, 7),
        ("+".join(["x"] * 1500), 4500, 1500),
    ],
    ids=lambda value: str(value)[:20],
)
def test_formulas_as_people_type_them(formula, value, slope):
    x = Value(3)
    result = build_graph(formula, {"x": x})
    result.backward()
    assert (result.data, x.grad) == approx((value, slope))


@pytest.mark.parametrize(
    ("formula", "message_pattern"),
    [
        ("2x", r"2\*x"),
        ("sin x", "parentheses"),
        ("foo(x)", "unknown function foo"),
        ("x*y", "y has no value"),
        ("x*e", "e has no value"),
        ("3", "does not use x"),
        ("a = 2*x; x", "does not use a"),
        ("x = 1; x", "twice"),
        ("ln(-x)", "logarithm"),
        ("1,000*x", "ambiguous"),
        ("sigmoid(x*0,5)", "ambiguous"),
        ("max(0,5*x)", "0,5 in max.*ambiguous"),
        ("sin⁻¹(x)", "inverse function"),
        ("x.real", "no meaning"),
        ("__import__(x)", "unknown function"),
        ("(x", "parentheses"),
        ("x//2", "operand is missing"),
        ("", "empty"),
        ("x+" * 3000 + "x", "4,000 characters"),
        ("(" * 51 + "x" + ")" * 51, "50 deep"),
    ],
    ids=lambda value: value[:20],
)
def test_invalid_formula_names_the_cause(formula, message_pattern):
    with pytest.raises(ValueError, match=message_pattern):
        build_graph(formula, {"x": Value(3)})


def test_assignments_as_people_type_them():
    arguments = ["w=1/2", "x=0,125", "λ=−1e-3", "b=1,5"]
    assert parse_assignments(arguments) == {"w": 0.5, "x": 0.125, "λ": -0.001, "b": 1.5}
    for invalid, message_pattern in [
        ("w=1,000", "ambiguous"),
        ("w=nan", "expected a number"),
        ("w", "name=number"),
    ]:
        with pytest.raises(ValueError, match=message_pattern):
            parse_assignments([invalid])
