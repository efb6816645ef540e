"""A peer in the style of Karpathy's microgpt: slots, stored partials and a recursive sort."""


class MinimalValue:
    __slots__ = ("children", "data", "grad", "partials")

    def __init__(self, data, children=(), partials=()):
        self.data = data
        self.grad = 0
        self.children = children
        self.partials = partials

    def __add__(self, other):
        other = other if isinstance(other, MinimalValue) else MinimalValue(other)
        return MinimalValue(self.data + other.data, (self, other), (1, 1))

    def __mul__(self, other):
        other = other if isinstance(other, MinimalValue) else MinimalValue(other)
        return MinimalValue(self.data * other.data, (self, other), (other.data, self.data))

    def __radd__(self, other):
        return self + other

    def relu(self):
        return MinimalValue(max(0, self.data), (self,), (float(self.data > 0),))

    def backward(self):
        order, visited = [], set()

        def visit(node):
            if node not in visited:
                visited.add(node)
                for child in node.children:
                    visit(child)
                order.append(node)

        visit(self)
        self.grad = 1
        for node in reversed(order):
            for child, partial in zip(node.children, node.partials):
                child.grad += partial * node.grad
