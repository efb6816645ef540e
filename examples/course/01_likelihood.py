"""Probability is a function of the outcome. Likelihood is a function of the parameters."""

from micrograd_cz import Value, draw, plots, stats

# A coin lands 1 with an unknown probability y. These tosses have the likelihood y³(1 − y)².
tosses = [1, 1, 0, 0, 1]

# Gradient ascent on the log-likelihood, which has its maximum at the same y.
y = Value(0.2, label="y")
for _ in range(200):
    y.grad = 0
    stats.bernoulli_log_likelihood(y, tosses).backward()
    y.data += 0.01 * y.grad
print(f"the most likely y: {y.data:.4f}, expected 0.6")

y.grad = 0
L = stats.bernoulli_likelihood(y, tosses)
L.label = "L"
L.backward()
print(f"its likelihood: {L.data:.5f}, expected 0.03456")
draw(L, "coin.png")
plots.bernoulli_likelihood(tosses).figure.savefig("likelihood.png")
plots.bernoulli_likelihood(tosses, log=True).figure.savefig("log_likelihood.png")

# A likelihood is not a probability. For measurements it is a density, and may exceed 1.
# The normal density is exp(−ε²/(2σ̄²)) / (σ̄ √(2π)); at ε = 0 and σ̄ = 0.1 that is 10/√(2π).
print(f"one exact measurement: {stats.gaussian_likelihood(5, 5, 0.1**2):.4f}, expected 3.9894")
print(f"with σ̄ mistaken for σ̄²: {stats.gaussian_likelihood(5, 5, 0.1):.4f}, which is wrong")
