"""Odds, the logit and the sigmoid; then logistic regression on real data."""

from micrograd_cz import Value, plots, stats

print(f"odds of 3 in 4: {stats.odds(0.75):.4f}, expected 3")
plots.odds_and_logit().figure.savefig("odds.png")

# The logit inverts the sigmoid: logit σ(ξ) = λξ. At ξ = 0 the sigmoid has the slope λ/4.
print(f"logit σ(0.5) for λ = 3: {stats.logit(Value(0.5).sigmoid(3)).data:.4f}, expected 1.5")
xi = Value(0)
xi.sigmoid(3).backward()
print(f"σ′(0) for λ = 3: {xi.grad:.4f}, expected 0.75")
plots.activation("sigmoid", [0.5, 1, 3]).figure.savefig("sigmoids.png")

# The 23 Space Shuttle flights before Challenger's last: the temperature in °F, and whether an
# O-ring was damaged. From Dalal, Fowlkes and Hoadley, "Risk Analysis of the Space Shuttle:
# Pre-Challenger Prediction of Failure" (1989).
damaged = [53, 57, 58, 63, 70, 70, 75]
undamaged = [66, 67, 67, 67, 68, 69, 70, 70, 72, 73, 75, 76, 76, 78, 79, 81]
x, d = damaged + undamaged, [1] * len(damaged) + [0] * len(undamaged)

fit = stats.logistic_regression(x, d)
print(f"b: {fit.b:.4f}, expected 15.0429")
print(f"w: {fit.w[0]:.4f}, expected -0.2322")
print(f"standard error of b: {fit.standard_errors[0]:.3f}, expected 7.379")
print(f"standard error of w: {fit.standard_errors[1]:.3f}, expected 0.108")
print(f"probability of damage at 31 °F: {fit.predict(31)[0]:.4f}, expected 0.9996")

ax = plots.fitted_curve(fit, x, d)
ax.set(xlabel="temperature (°F)", ylabel="probability of damage")
ax.figure.savefig("o_rings.png")
