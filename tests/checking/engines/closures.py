"""An engine with a closure in each node, in which most operations are built on others."""

import math


def wrap(x):
    return x if isinstance(x, Value) else Value(x)


class Value:
    def __init__(self, data, children=(), op="", label=""):
        self.data, self.grad = data, 0.0
        self._prev, self._op, self.label = set(children), op, label
        self._backward = lambda: None

    def __add__(self, other):
        a, b = self, wrap(other)
        out = Value(a.data + b.data, (a, b), "+")

        def propagate_sum():
            a.grad += out.grad
            b.grad += out.grad

        out._backward = propagate_sum
        return out

    def __mul__(self, other):
        a, b = self, wrap(other)
        out = Value(a.data * b.data, (a, b), "*")

        def propagate_product():
            a.grad += b.data * out.grad
            b.grad += a.data * out.grad

        out._backward = propagate_product
        return out

    def __pow__(self, n):
        out = Value(self.data**n, (self,), f"**{n}")

        def propagate_power():
            self.grad += n * self.data ** (n - 1) * out.grad

        out._backward = propagate_power
        return out

    def exp(self):
        out = Value(math.exp(self.data), (self,), "exp")

        def propagate_exp():
            self.grad += out.data * out.grad

        out._backward = propagate_exp
        return out

    def tanh(self):
        out = Value(math.tanh(self.data), (self,), "tanh")

        def propagate_tanh():
            self.grad += (1 - out.data**2) * out.grad

        out._backward = propagate_tanh
        return out

    def relu(self):
        out = Value(max(self.data, 0), (self,), "ReLU")

        def propagate_relu():
            if self.data > 0:
                self.grad += out.grad

        out._backward = propagate_relu
        return out

    def sigmoid(self):
        e = self.exp()
        return e / (e + 1)

    def __neg__(self):
        return self * -1

    def __sub__(self, other):
        return self + -other

    def __rsub__(self, other):
        return -self + other

    def __truediv__(self, other):
        return self * other**-1

    def __rtruediv__(self, other):
        return self**-1 * other

    __radd__ = __add__
    __rmul__ = __mul__

    def backward(self):
        order, visited = [], set()

        def visit(node):
            if node not in visited:
                visited.add(node)
                for child in node._prev:
                    visit(child)
                order.append(node)

        visit(self)
        self.grad = 1.0
        for node in reversed(order):
            node._backward()
