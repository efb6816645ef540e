"""An engine with all its rules in the backward pass, which it orders by the time of creation."""

import itertools
import math

clock = itertools.count()


class Node:
    def __init__(self, data, kind=None, *operands):
        self.data, self.grad, self.kind, self.time = data, 0.0, kind, next(clock)
        self.operands = [x if isinstance(x, Node) else Node(x) for x in operands]

    def __add__(self, other):
        return Node(self.data + getattr(other, "data", other), "add", self, other)

    def __mul__(self, other):
        return Node(self.data * getattr(other, "data", other), "mul", self, other)

    def __pow__(self, other):
        return Node(math.pow(self.data, getattr(other, "data", other)), "pow", self, other)

    def __radd__(self, other):
        return self + other

    def __rmul__(self, other):
        return self * other

    def __rpow__(self, other):
        return Node(other) ** self

    def __neg__(self):
        return Node(-self.data, "neg", self)

    def sin(self):
        return Node(math.sin(self.data), "sin", self)

    def sqrt(self):
        return self**0.5

    def softplus(self):
        return Node(math.log1p(math.exp(self.data)), "softplus", self)

    def propagate(self):
        g = self.grad
        match self.kind, self.operands:
            case "add", [a, b]:
                a.grad += g
                b.grad += g
            case "mul", [a, b]:
                a.grad += g * b.data
                b.grad += g * a.data
            case "pow", [a, b]:
                a.grad += g * b.data * a.data ** (b.data - 1)
                if a.data > 0:
                    b.grad += g * self.data * math.log(a.data)
            case "neg", [a]:
                a.grad -= g
            case "sin", [a]:
                a.grad += g * math.cos(a.data)
            case "softplus", [a]:
                a.grad += g / (1 + math.exp(-a.data))

    def backward(self):
        nodes, stack = [], [self]
        while stack:
            node = stack.pop()
            if node not in nodes:
                nodes.append(node)
                stack += node.operands
        self.grad = 1.0
        for node in sorted(nodes, key=lambda node: -node.time):
            node.propagate()
