import pytest
from hypothesis import given
from hypothesis import strategies as st

from micrograd_cz.utils.numbers import parse_number


@pytest.mark.parametrize(
    ("text", "value", "significant_digits", "resolution"),
    [
        ("-1/16", -0.0625, None, 0),
        (" – 1 / 16 ", -0.0625, None, 0),
        ("1/-16", -0.0625, None, 0),
        ("0,5/2", 0.25, None, 0),
        ("½", 0.5, None, 0),
        ("−1¾", -1.75, None, 0),
        ("1 1/2", 1.5, None, 0),
        ("−0,0625", -0.0625, 3, 1e-4),
        ("0,062 5", 0.0625, 3, 1e-4),
        (".062", 0.062, 2, 1e-3),
        ("0,125", 0.125, 3, 1e-3),
        ("+0.50", 0.5, 2, 0.01),
        ("1.250", 1.25, 4, 1e-3),
        ("12.", 12, 2, 1),
        ("0", 0, 1, 1),
        ("1\N{NO-BREAK SPACE}000", 1000, 4, 1),
        ("1,234.5", 1234.5, 5, 0.1),
        ("1.234,5", 1234.5, 5, 0.1),
        ("1,000,000", 1e6, 7, 1),
        ("1e-3", 0.001, 1, 1e-3),
        ("2,5E+2", 250, 2, 10),
        ("2.5 · 10⁻³", 0.0025, 2, 1e-4),
        ("2*10^3", 2000, 1, 1000),
    ],
)
def test_typed_number_gives_its_value_and_precision(text, value, significant_digits, resolution):
    assert parse_number(text) == (value, significant_digits, resolution)


@pytest.mark.parametrize("text", ["", "-", ".", "nan", "inf", "1 2", "1,2,3", "1/2/3", "2²", "--1"])
def test_malformed_number_raises(text):
    with pytest.raises(ValueError, match="expected a number"):
        parse_number(text)


@pytest.mark.parametrize(
    ("text", "message_pattern"),
    [
        ("1,250", "ambiguous; write 1250 or 1.250"),
        ("1 250/500", "ambiguous"),
        ("1 3/2", "ambiguous"),
        ("1/0", "denominator"),
        ("1e999", "too large"),
        ("1" * 401, "400 characters"),
    ],
    ids=range(6),
)
def test_error_names_the_cause(text, message_pattern):
    with pytest.raises(ValueError, match=message_pattern):
        parse_number(text)


@given(
    st.floats(allow_nan=False, allow_infinity=False), st.fractions(-1000, 1000, max_denominator=999)
)
def test_printed_numbers_round_trip(number, fraction):
    assert parse_number(repr(number)).value == number
    assert parse_number(repr(number).replace(".", ","), decimal_comma=True).value == number
    assert parse_number(str(fraction)).value == float(fraction)
