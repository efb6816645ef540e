"""Newton's method, w ← w − H⁻¹∇E, beside gradient descent, on logistic regression."""

import numpy as np

from micrograd_cz import Value, compute_hessian, compute_jacobian, losses, plots

# One binary feature, so the optimum is known: b = ln(1/3), and b + w = ln 4.
x, d = [0, 0, 0, 0, 1, 1, 1, 1, 1], [1, 0, 0, 0, 1, 1, 1, 1, 0]
optimum = np.log([1 / 3, 12])


def minimize_loss(compute_step, step_count):
    """Return the distance from the optimum after each step."""
    weights, distances = np.zeros(2), []
    for _ in range(step_count):
        b, w = parameters = [Value(weight) for weight in weights]
        E = losses.binary_cross_entropy([b + w * x_k for x_k in x], d, from_logits=True)
        weights += compute_step(compute_jacobian(E, parameters)[0], compute_hessian(E, parameters))
        distances.append(np.linalg.norm(weights - optimum))
    return distances


runs = {
    "gradient descent, ε = ½": minimize_loss(lambda gradient, hessian: -gradient / 2, 30),
    "Newton": minimize_loss(lambda gradient, hessian: -np.linalg.solve(hessian, gradient), 4),
}
print(f"distance after 4 Newton steps: {runs['Newton'][-1]:.6f}, expected 0")
print(f"distance after 4 gradient steps: {runs['gradient descent, ε = ½'][3]:.6f}")

ax = plots.loss_curves(runs)
ax.set(xlabel="step", ylabel="distance from the optimum")
ax.figure.savefig("newton.png")
