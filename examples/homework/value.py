"""Homework: complete this autodiff engine. Run `pytest` in this directory for feedback.

Replace each `raise NotImplementedError`, starting with `backward`. `__add__` shows the pattern.
"""

import math  # noqa: F401


class Value:
    """A number that records how it was computed."""

    def __init__(self, data, children=(), op="", label=""):
        self.data = data
        self.grad = 0.0  # ∂root/∂self, after root.backward()
        self.label = label
        self._prev = set(children)  # the operands
        self._op = op  # the operation's name in pictures, such as "+", "**2" or "tanh"
        self._backward = lambda: None  # adds this node's contribution to each operand's grad

    def backward(self):
        """Set `grad` in each node of the graph that ends here."""
        raise NotImplementedError("backward")

    def __add__(self, other):
        other = other if isinstance(other, Value) else Value(other)
        out = Value(self.data + other.data, (self, other), "+")

        def propagate_gradient():
            self.grad += 1.0 * out.grad
            other.grad += 1.0 * out.grad

        out._backward = propagate_gradient
        return out

    def __mul__(self, other):
        """`other` is a Value or a plain number."""
        raise NotImplementedError("__mul__")

    def __pow__(self, exponent):
        """`exponent` is a plain number."""
        raise NotImplementedError("__pow__")

    def exp(self):
        raise NotImplementedError("exp")

    def tanh(self):
        raise NotImplementedError("tanh")

    # The remaining operations need no closure: build them on those above.

    def __neg__(self):
        return self * -1

    def __sub__(self, other):
        raise NotImplementedError("__sub__")

    def __truediv__(self, other):
        raise NotImplementedError("__truediv__")

    def __radd__(self, other):  # Python calls this for `2 + x`
        return self + other

    def __rmul__(self, other):
        return self * other

    def __rsub__(self, other):
        raise NotImplementedError("__rsub__")
