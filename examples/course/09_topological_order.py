"""A node may propagate its gradient only once that gradient is complete."""

from micrograd_cz import Stepper, Value, draw


def build_graph():
    """y = h² + h with h = 3x, so h is used twice. At x = 1, ∂y/∂x = (2h + 1) · 3 = 21."""
    x = Value(1, label="x")
    h = 3 * x
    h.label = "h"
    return x, h**2 + h


def propagate_recursively(node):
    """Propagate, and recurse. This visits h twice, and counts its first contribution twice."""
    for input, local in zip(node.inputs, node.locals):
        input.grad += node.grad * local
    for input in node.inputs:
        propagate_recursively(input)


x, y = build_graph()
y.grad = 1
propagate_recursively(y)
print(f"naive recursion: {x.grad:g}, which is wrong")

x, y = build_graph()
y.backward()
print(f"in topological order: {x.grad:g}, expected 21")

# In this order, h is processed only after both of its consumers.
stepper = Stepper(y)
print(stepper.run(until="h"))
draw(stepper, "topological_order.png")
