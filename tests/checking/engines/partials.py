"""An engine that stores partial derivatives, and orders its pass by counting consumers."""

import math
from collections import Counter


class Scalar:
    __slots__ = ("_children", "_local_grads", "data", "grad")

    def __init__(self, data, children=(), partials=()):
        self.data, self.grad = float(data), 0
        self._children, self._local_grads = children, partials

    @staticmethod
    def lift(x):
        return x if isinstance(x, Scalar) else Scalar(x)

    def __add__(self, other):
        other = self.lift(other)
        return Scalar(self.data + other.data, (self, other), (1, 1))

    def __sub__(self, other):
        other = self.lift(other)
        return Scalar(self.data - other.data, (self, other), (1, -1))

    def __mul__(self, other):
        other = self.lift(other)
        return Scalar(self.data * other.data, (self, other), (other.data, self.data))

    def __truediv__(self, other):
        other = self.lift(other)
        x, y = self.data, other.data
        return Scalar(x / y, (self, other), (1 / y, -x / y**2))

    def __rsub__(self, other):
        return self.lift(other) - self

    def __rtruediv__(self, other):
        return self.lift(other) / self

    def __abs__(self):
        return Scalar(abs(self.data), (self,), (math.copysign(1, self.data),))

    def log(self):
        return Scalar(math.log(self.data), (self,), (1 / self.data,))

    def cos(self):
        return Scalar(math.cos(self.data), (self,), (-math.sin(self.data),))

    def sigmoid(self):
        y = 1 / (1 + math.exp(-self.data))
        return Scalar(y, (self,), (y * (1 - y),))

    def leaky_relu(self, slope=0.2):
        factor = 1 if self.data > 0 else slope
        return Scalar(factor * self.data, (self,), (factor,))

    def backward(self):
        consumer_counts, nodes = Counter(), [self]
        for node in nodes:
            for child in node._children:
                consumer_counts[child] += 1
                if consumer_counts[child] == 1:
                    nodes.append(child)
        self.grad = 1
        queue = [self]
        for node in queue:
            for child, partial in zip(node._children, node._local_grads):
                child.grad += partial * node.grad
                consumer_counts[child] -= 1
                if consumer_counts[child] == 0:
                    queue.append(child)
