"""When the output matches the error function, ∂E/∂ξ is simply y − d."""

import numpy as np

from micrograd_cz import Value, gradcheck, losses, softmax

pairs = {
    "identity": (lambda xi: xi, losses.squared_error, [0.5, 1, 4]),
    # Sigmoids answer a yes-or-no question each, so several targets may be 1.
    "sigmoid": (lambda xi: [x.sigmoid() for x in xi], losses.binary_cross_entropy, [1, 0, 1]),
    "softmax": (softmax, losses.cross_entropy, [1, 0, 0]),
}
for name, (output, loss, d) in pairs.items():
    xi = [Value(1), Value(2), Value(3)]
    y = output(xi)
    loss([y], [d]).backward()
    for j in range(3):
        print(f"{name}, ∂E/∂ξ[{j}]: {xi[j].grad:.6f}, expected {y[j].data - d[j]:.6f}")


# Some notes have d − y for softmax. The gradient check detects it.
def compute_probabilities(xi):
    return np.exp(xi) / np.exp(xi).sum()


d = np.array([1, 0, 0])
report = gradcheck(
    lambda xi: -d @ np.log(compute_probabilities(xi)),
    np.array([1, 2, 3]),
    grad=lambda xi: d - compute_probabilities(xi),
)
print(report)
print(f"the mistaken gradient: {report.status}, expected fail")
