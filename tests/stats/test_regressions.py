import math

import mpmath
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pytest import approx

from micrograd_cz import stats


def solve_least_squares_exactly(X, d):
    with mpmath.workdps(80):
        A, d = mpmath.matrix([[1, *row] for row in X.tolist()]), mpmath.matrix(d.tolist())
        w = mpmath.lu_solve(A.T * A, A.T * d)
        return [*map(float, w)], float(mpmath.norm(A * w - d) ** 2 / len(X))


def make_ill_conditioned_data(kind):
    rng = np.random.default_rng(1)
    years = np.arange(1990.0, 2030)
    X = {
        "plain": rng.normal(size=(40, 3)),
        "years and millions": np.column_stack([years, 1e6 * years + rng.normal(size=40) * 50]),
        "powers of years": years[:, None] ** [1, 2, 3],
        "tiny and huge": rng.normal(size=(40, 2)) * [1e-9, 1e12] + [1e-3, 0],
    }[kind]
    return X, rng.normal(size=40) + X @ (1 / X.std(axis=0))


@pytest.mark.parametrize(
    "kind", ["plain", "years and millions", "powers of years", "tiny and huge"]
)
def test_linear_regression_to_nine_digits(kind):
    X, d = make_ill_conditioned_data(kind)
    w, variance = solve_least_squares_exactly(X, d)
    fit = stats.linear_regression(X, d)
    assert_allclose([fit.b, *fit.w, fit.variance], [*w, variance], rtol=1e-9)
    assert fit.log_likelihood == approx(-20 * (math.log(math.tau * variance) + 1), rel=1e-9)


def test_perfect_fit_has_zero_variance():
    fit = stats.linear_regression([0.1, 0.2, 0.3], [3, 5, 7])
    assert (*fit.w, fit.b, *fit.predict([1])) == approx((20, 1, 21))
    assert (fit.variance, fit.log_likelihood) == (0, math.inf)


@pytest.mark.parametrize("seed", range(20))
def test_random_perfect_fit_has_zero_variance(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(1, 8)
    X = rng.normal(size=(n + 1 + int(10 ** rng.uniform(-1, 4)), n)) * 10 ** rng.uniform(-3, 3, n)
    assert stats.linear_regression(X, X @ rng.normal(size=n) + rng.normal()).variance == 0


def test_dataframe_columns_match_by_name():
    frame = pd.DataFrame({"age": [1, 2, 3, 5], "dose": [1, 0, 1, 1]})
    fit = stats.linear_regression(frame, 2 * frame.age - frame.dose)
    assert "w of dose" in str(fit)
    assert_allclose(fit.predict(frame[["dose", "age"]]), [1, 4, 5, 9])
    assert_allclose(fit.predict(frame.iloc[3][["dose", "age"]]), [9])


@pytest.mark.parametrize("fit_regression", [stats.linear_regression, stats.logistic_regression])
@pytest.mark.parametrize(
    ("X", "message_pattern"),
    [
        ([[2000.1 + x, 0.3 * x, x * x] for x in range(6)], "x₁, x₂ are collinear"),
        ([[x, 0.1] for x in range(6)], "x₂ is constant"),
        (np.eye(6), "at least 7 rows"),
        ([1, 2, 3, 4, 5, math.nan], "row 5"),
        ([1, 2, 3], "shape"),
    ],
)
def test_invalid_design_matrix_raises(fit_regression, X, message_pattern):
    with pytest.raises(ValueError, match=message_pattern):
        fit_regression(X, [0, 1, 1, 0, 1, 0])


def test_logistic_regression_finds_the_root_of_the_gradient():
    rng = np.random.default_rng(0)
    z = rng.normal(size=(60, 2))
    X, d = z * [10, 3e5] + [2000, 1e6], rng.random(60) < 1 / (1 + np.exp(-z @ [2, -1]))
    fit, rows = stats.logistic_regression(X, d, steepness=2), [[1, *x] for x in X.tolist()]

    def compute_gradient(*w):
        errors = [1 / (1 + mpmath.exp(-2 * mpmath.fdot(w, x))) - int(t) for x, t in zip(rows, d)]
        return [mpmath.fdot(errors, column) for column in zip(*rows)]

    with mpmath.workdps(50):
        root = mpmath.findroot(compute_gradient, [fit.b, *fit.w.tolist()])
    assert_allclose([fit.b, *fit.w], [*map(float, root)], rtol=1e-9)
    assert fit.log_likelihood == approx(
        np.log(np.where(d, fit.predict(X), 1 - fit.predict(X))).sum()
    )


def test_one_binary_feature_gives_the_log_odds():
    fit = stats.logistic_regression([0] * 4 + [1] * 5, [1, 0, 0, 0, 1, 1, 1, 1, 0])
    assert (fit.b, *fit.w) == approx((math.log(1 / 3), math.log(12)), rel=1e-12)


@pytest.mark.parametrize("seed", range(6))
def test_separable_classes_raise(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(-4, 5, (200, 3))
    margin = X @ [1, 2, -1]
    tied = np.where(margin == 0, rng.random(200) < 0.5, margin > 0)
    for d in (margin > 0.5, tied, np.ones(200)):
        with pytest.raises(ValueError, match="separable"):
            stats.logistic_regression(X * [1, 1e3, 0.1] + 2000, d)


def test_classes_that_barely_overlap_have_a_maximum():
    fit = stats.logistic_regression([-2, -1, 1e-4, -1e-4, 1, 2], [0, 0, 0, 1, 1, 1])
    with mpmath.workdps(30):
        gradient = lambda w: sum(x / (1 + mpmath.exp(w * x)) for x in (1, 2, -1e-4))  # noqa: E731
        assert fit.w[0] == approx(float(mpmath.findroot(gradient, 10)), rel=1e-8)


def test_adaline_converges_below_the_bound():
    x, d = [1, 2, 3], [3, 5, 7]
    assert stats.max_learning_rate(x) == approx(0.120196567)
    with pytest.warns(RuntimeWarning, match="diverg"):
        assert stats.adaline(x, d, 0.5, 10).error == approx(8.1e18, rel=0.01)
    fit = stats.adaline(x, d)
    assert (fit.b, *fit.w) == approx((1, 2))
    assert fit.path.shape == (1001, 2)
    assert stats.adaline(x, d, 0.1, 1, batch_size=1).path[:2].ravel() == approx([0, 0, 0.3, 0.3])
    with pytest.raises(FloatingPointError, match=r"below 0\.120197"):
        stats.adaline(x, d, 0.5)


def test_online_adaline_converges_on_noisy_data():
    X, d = make_ill_conditioned_data("plain")
    fit = stats.adaline(X, d, epochs=300, batch_size=1)
    assert_allclose([fit.b, *fit.w], solve_least_squares_exactly(X, d)[0], atol=2e-3)


@pytest.mark.parametrize("seed", range(5))
def test_default_adaline_reaches_least_squares_on_unscaled_data(seed):
    x = np.arange(150.0, 200)
    fit = stats.adaline(x, 0.9 * x - 85)
    assert (fit.b, *fit.w) == approx((-85, 0.9), rel=0.01)
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(30, 3)) @ rng.normal(size=(3, 3)) * 10 ** rng.uniform(-3, 3, 3) + 100
    d = rng.normal(size=30)
    fit = stats.adaline(X, d)
    assert_allclose([fit.b, *fit.w], solve_least_squares_exactly(X, d)[0], rtol=0.01)


@pytest.mark.parametrize(
    "fit_regression", [stats.linear_regression, stats.logistic_regression, stats.adaline]
)
def test_different_indexes_raise(fit_regression):
    frame = pd.DataFrame({"a": [3, 1, 2, 4]})
    with pytest.raises(ValueError, match="different indexes"):
        fit_regression(frame.sort_values("a"), pd.Series([0, 1, 0, 1]))


def invert_information(X, weights):
    """Return the roots of the diagonal of (AᵀWA)⁻¹, where A is X with a column of ones."""
    with mpmath.workdps(80):
        A = mpmath.matrix([[1, *row] for row in X.tolist()])
        covariance = (A.T * mpmath.diag(weights.tolist()) * A) ** -1
        return [float(mpmath.sqrt(covariance[i, i])) for i in range(A.cols)]


@pytest.mark.parametrize("kind", ["plain", "years and millions", "tiny and huge"])
def test_standard_errors_match_mpmath(kind):
    X, d = make_ill_conditioned_data(kind)
    p, n = X.shape
    unbiased_variance = solve_least_squares_exactly(X, d)[1] * p / (p - n - 1)
    expected = invert_information(X, np.full(p, 1 / unbiased_variance))
    assert_allclose(stats.linear_regression(X, d).standard_errors, expected, rtol=1e-7)
    fit = stats.logistic_regression(X, np.arange(p) % 3 == 0, steepness=2)
    y = fit.predict(X)
    assert_allclose(fit.standard_errors, invert_information(X, 4 * y * (1 - y)), rtol=1e-6)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_linear_regression_is_equivariant_to_the_scale_of_d(scale):
    x, d = [1, 2, 3, 4], np.array([2, 3, 3, 5])
    expected, actual = stats.linear_regression(x, d), stats.linear_regression(x, scale * d)
    assert_allclose(actual.standard_errors, scale * expected.standard_errors)
    assert actual.log_likelihood == approx(expected.log_likelihood - 4 * math.log(scale))


def test_logistic_regression_of_one_class_raises():
    with pytest.raises(ValueError, match="both classes"):
        stats.logistic_regression([1, 2, 3], [1, 1, 1])


def test_adaline_rejects_inputs_whose_squares_overflow():
    with pytest.raises(ValueError, match="overflows"):
        stats.adaline([1e160, 2e160], [1, 2])
