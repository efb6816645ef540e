import math

import mpmath
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from micrograd_cz import Value, assert_gradients, softmax, stats, vectorize

TOSSES = [1, 1, 0, 0, 1]


def test_coin_likelihood_is_greatest_at_the_frequency():
    y = Value(0.6)
    L = stats.bernoulli_likelihood(y, TOSSES)
    L.backward()
    assert (L.data, y.grad) == approx((0.03456, 0))
    assert stats.bernoulli_likelihood([0.6] * 5, TOSSES) == approx(0.03456)
    curve = vectorize(lambda y: stats.bernoulli_likelihood(y, TOSSES))([0, 0.5, 1])
    assert curve.tolist() == [0, 1 / 32, 0]


def test_underflow_raises_and_the_logarithm_does_not():
    assert stats.bernoulli_log_likelihood(0.5, [1] * 5000) == approx(-5000 * math.log(2))
    assert stats.bernoulli_log_likelihood(0, [1]) == -math.inf
    with pytest.raises(ValueError, match="bernoulli_log_likelihood"):
        stats.bernoulli_likelihood(0.5, [1] * 5000)


def test_gaussian_likelihood_matches_mpmath():
    expected = float(mpmath.npdf(1.1, 1, 0.2) * mpmath.npdf(2, 2.1, 0.2))
    assert stats.gaussian_likelihood([1, 2.1], [1.1, 2], 0.04) == approx(expected)
    assert expected > 1
    assert stats.gaussian_log_likelihood([[1], [2.1]], [1.1, 2], 0.04) == approx(math.log(expected))
    assert_gradients(lambda y, v: stats.gaussian_log_likelihood(y, [1, 2, 4], v), [0.5, 2])


def test_logit_inverts_the_sigmoid():
    assert (stats.odds(0.75), stats.odds(1), stats.logit(0)) == (3, math.inf, -math.inf)
    assert stats.logit([0.5, 0.75]) == approx([0, math.log(3)])
    assert stats.logit(Value(0.7).sigmoid(2)).data == approx(1.4)
    assert_gradients(stats.logit, 0.2)


distributions = st.lists(st.integers(1, 99), min_size=4, max_size=4).map(
    lambda w: np.divide(w, sum(w))
)


@given(distributions, distributions)
def test_information_matches_mpmath(p, q):
    H = float(-mpmath.fsum(a * mpmath.log(a, 2) for a in p.tolist()))
    KL = float(mpmath.fsum(a * mpmath.log(a / b, 2) for a, b in zip(p.tolist(), q.tolist())))
    assert (stats.entropy(p, 2), stats.kl_divergence(p, q, 2)) == approx((H, KL))
    assert stats.cross_entropy(p, [*map(Value, q)], base=2).data == approx(H + KL)


def test_zero_probability_gives_zero_or_infinity():
    assert stats.entropy([1, 0]) == stats.kl_divergence([0, 1], [0, 1]) == 0
    assert stats.kl_divergence([0.5, 0.5], [1, 0]) == math.inf
    assert stats.kl_divergence([0.5, 0.5], [Value(1), Value(0)]).data == math.inf


def test_information_can_be_differentiated():
    assert_gradients(lambda a, b: stats.kl_divergence(softmax([a, 0]), softmax([b, a])), [0.3, -1])


@pytest.mark.parametrize(
    ("call", "message_pattern"),
    [
        (lambda: stats.entropy([0.5, 0.6]), "sum to 1"),
        (lambda: stats.entropy([Value(1.5), -0.5]), "from 0 to 1"),
        (lambda: stats.entropy([]), "flat list"),
        (lambda: stats.entropy([1], base=1), "base"),
        (lambda: stats.kl_divergence([1], [0.5, 0.5]), "got 1 and 2"),
        (lambda: stats.odds(1.2), "from 0 to 1"),
        (lambda: stats.bernoulli_likelihood(0.5, [0.5]), "0 or 1"),
        (lambda: stats.bernoulli_likelihood([0.5], [1, 0]), "2 entries of outcomes; got 1"),
        (lambda: stats.gaussian_log_likelihood(0, [1], 0), "variance"),
    ],
)
def test_invalid_arguments_raise(call, message_pattern):
    with pytest.raises(ValueError, match=message_pattern):
        call()


def test_outcomes_match_by_label():
    p, q = (pd.Series([*text]).value_counts(normalize=True) for text in ("aaab", "abbb"))
    assert stats.kl_divergence(p, q) == approx(math.log(3) / 2)
    assert stats.cross_entropy(p.to_dict(), q) == approx(
        -0.75 * math.log(0.25) - math.log(0.75) / 4
    )
    assert stats.kl_divergence({"a": 1}, {"b": 1}) == math.inf


@pytest.mark.parametrize(
    "likelihood", [stats.bernoulli_likelihood, lambda y, d: stats.gaussian_likelihood(y, d, 1)]
)
def test_series_with_different_indexes_raise(likelihood):
    with pytest.raises(ValueError, match="different indexes"):
        likelihood(pd.Series([0.9, 0.2]).sort_values(), pd.Series([1, 0]))
