"""The regressions, with standard errors, beside statsmodels, and entropies beside SciPy."""

import numpy as np
import scipy.stats
import statsmodels.api as sm
from harness import format_duration, format_ratio, print_row, print_table_header, time_interleaved

from micrograd_cz import stats


def compare(name, candidate, baseline, repeats=1):
    """Both return their numbers, which must be the same."""
    jobs = {job: lambda job=job: [job() for _ in range(repeats)] for job in (candidate, baseline)}
    t = time_interleaved(jobs, cooldown_seconds=0.1)
    difference = np.max(abs(candidate() / baseline() - 1))
    print_row(
        name,
        format_duration(t[candidate] / repeats),
        format_ratio(t[baseline] / t[candidate], 1),
        f"{difference:.0e}",
    )


def compare_regressions(p, n):
    rng = np.random.default_rng(0)
    Z = rng.normal(size=(p, n))
    X = (Z + 3) * np.geomspace(1, 1000, n)  # features in their own units
    xi = Z @ rng.uniform(0.2, 0.5, n) + 0.5
    real, classes = xi + rng.normal(size=p), 1.0 * (xi > rng.logistic(size=p))

    def get_estimates(fit):
        return np.array([fit.b, *fit.w, *fit.standard_errors])

    def get_peer_estimates(fit):
        return np.array([*fit.params, *fit.bse])

    compare(
        f"linear regression, {p:,} × {n}",
        lambda: get_estimates(stats.linear_regression(X, real)),
        lambda: get_peer_estimates(sm.OLS(real, sm.add_constant(X)).fit()),
        max(2000 // p, 1),
    )
    compare(
        f"logistic regression, {p:,} × {n}",
        lambda: get_estimates(stats.logistic_regression(X, classes)),
        lambda: get_peer_estimates(sm.Logit(classes, sm.add_constant(X)).fit(disp=False)),
        max(2000 // p, 1),
    )


def main():
    print_table_header(
        "Statistics", "job", "micrograd_cz", "against statsmodels or SciPy", "relative difference"
    )
    compare_regressions(100, 3)
    compare_regressions(100_000, 20)
    P, Q = np.random.default_rng(0).dirichlet(np.ones(1_000_000), 2)
    compare("entropy of a million", lambda: stats.entropy(P), lambda: scipy.stats.entropy(P))
    compare("KL of a million", lambda: stats.kl_divergence(P, Q), lambda: scipy.stats.entropy(P, Q))


if __name__ == "__main__":
    main()
