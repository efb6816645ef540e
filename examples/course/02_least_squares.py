"""Under normal noise, the most likely line is the one of least squares, and σ̄² is S/p."""

from micrograd_cz import Value, plots, stats

x, d = [0, 1, 2, 3], [1, 2, 2, 4]

# By hand: w = Σ(x − x̄)(d − d̄) / Σ(x − x̄)² = 4.5/5, b = d̄ − w·x̄, and S = 0.7.
fit = stats.linear_regression(x, d)
print(f"least squares, w: {fit.w[0]:.4f}, expected 0.9")
print(f"least squares, b: {fit.b:.4f}, expected 0.9")
print(f"S/p: {fit.variance:.4f}, expected 0.175")

# Now maximize the likelihood directly. Learning ln σ̄² keeps σ̄² positive.
w, b, log_variance = parameters = [Value(0), Value(0), Value(0)]
for _ in range(2000):
    stats.gaussian_log_likelihood([w * x_k + b for x_k in x], d, log_variance.exp()).backward()
    for parameter in parameters:
        parameter.data += 0.01 * parameter.grad
        parameter.grad = 0
print(f"maximum likelihood, w: {w.data:.4f}, expected 0.9")
print(f"maximum likelihood, b: {b.data:.4f}, expected 0.9")
print(f"maximum likelihood, σ̄²: {log_variance.exp().data:.4f}, expected 0.175")

# The residual is d − b − w·x. With the common mistake d − b + w·x, S is far too large.
print(f"S: {sum((t - fit.b - fit.w[0] * u) ** 2 for u, t in zip(x, d)):.2f}, expected 0.7")
print(f"S, mistaken: {sum((t - fit.b + fit.w[0] * u) ** 2 for u, t in zip(x, d)):.2f}")

plots.fitted_curve(fit, x, d).figure.savefig("least_squares.png")
