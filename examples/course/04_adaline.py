"""The Widrow-Hoff rule converges for ε < 2/λ_max, and not for just any ε such as ½."""

import warnings

from micrograd_cz import plots, stats

x, d = [1, 2, 3], [3, 5, 7]  # d = 2x + 1
bound = stats.max_learning_rate(x)
print(f"the bound: {bound:.9f}, expected 0.120196567")

below = stats.adaline(x, d, 0.95 * bound)
print(f"just below it, w: {below.w[0]:.4f}, expected 2")
with warnings.catch_warnings(action="ignore"):  # these two runs warn that they diverge
    above = stats.adaline(x, d, 1.05 * bound, epochs=100)
    half = stats.adaline(x, d, 0.5, epochs=10)
print(f"just above it, E after 100 steps: {above.error:.1e}, and growing")
print(f"with ε = ½, E after 10 steps: {half.error:.1e}, expected 8.1e18")

# ε(t) = 1/t converges too, but slowly. Its first steps are above the bound, so they are capped.
decaying = stats.adaline(x, d, lambda t: min(1 / t, bound / 2), epochs=20_000)
print(f"with ε(t) = 1/t, w: {decaying.w[0]:.1f}, expected 2")

runs = {"ε = 0.95 · bound": below, "ε = 1.05 · bound": above, "ε(t) = 1/t, capped": decaying}
plots.loss_curves({name: run.loss[:100] for name, run in runs.items()}).figure.savefig(
    "adaline.png"
)
