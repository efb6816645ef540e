"""Three differently written engines, and edits of their source that each inject one bug."""

from pathlib import Path
from typing import NamedTuple

DIRECTORY = Path(__file__).parent / "engines"
CLASS_NAMES = {"closures": "Value", "partials": "Scalar", "dispatch": "Node"}


def read_source(engine, *edits):
    source = (DIRECTORY / f"{engine}.py").read_text("utf-8")
    for old, new in edits:
        assert old in source, old
        source = source.replace(old, new)
    return source


def load_engine(engine, *edits):
    namespace = {"__name__": engine}
    exec(compile(read_source(engine, *edits), f"<{engine}>", "exec"), namespace)
    return namespace[CLASS_NAMES[engine]]


class Mutant(NamedTuple):
    engine: str
    mistake: str
    method: str
    old: str
    new: str

    def load_class(self):
        return load_engine(self.engine, (self.old, self.new))


UPSTREAM, OVERWRITTEN = "missing_upstream_gradient", "overwritten_gradient"
VISIT_CHILDREN = "for child in node._prev:\n                    visit(child)"
APPEND, INDENT = "order.append(node)", "\n                "
# fmt: off
EDITS = {
    "closures": [
        ("wrong_value", "__add__", "a.data + b.data", "a.data - b.data"),
        ("wrong_value", "relu", "max(self.data, 0)", "abs(self.data)"),
        ("wrong_value", "exp", "math.exp(self.data)", "2.72**self.data"),
        ("wrong_value", "tanh", "propagate_tanh\n        return out", "propagate_tanh"),
        ("wrong_value", "__neg__", "self * -1", "self * 1"),
        ("wrong_value", "sigmoid", "e / (e + 1)", "1 / (e + 1)"),
        ("wrong_value", "__init__", "= data, 0.0", "= int(data), 0.0"),
        ("swapped_operands", "__rsub__", "-self + other", "self - other"),
        ("swapped_operands", "__rtruediv__", "self**-1 * other", "self / other"),
        ("swapped_operands", "__truediv__", "self * other**-1", "self**-1 * other"),
        ("wrong_derivative", "__mul__", "b.grad += a.data", "b.grad += b.data"),
        ("wrong_derivative", "__add__", "b.grad += out.grad", "pass"),
        ("wrong_derivative", "__pow__", "(n - 1)", "n"),
        ("wrong_derivative", "__pow__", "self.data ** (n - 1)", "abs(self.data) ** (n - 1)"),
        ("wrong_derivative", "__pow__", "+= n *", "+= abs(n) *"),
        ("wrong_derivative", "tanh", "1 - out.data**2", "1 - self.data**2"),
        ("wrong_derivative", "exp", "out._backward = propagate_exp", "pass"),
        ("wrong_derivative", "exp", "+= out.data * out.grad", "+= out.data / out.grad"),
        ("wrong_derivative", "backward", "node._backward()", "node._backward"),
        ("wrong_derivative", "exp", "out._backward = propagate_e", "self._backward = propagate_e"),
        ("repeated_node", "backward", "node._backward()", "self._backward()"),
        ("missing_seed", "backward",
         "self.grad = 1.0\n        for node in reversed(order):\n            node._backward()",
         "for node in reversed(order):\n            node._backward()\n        self.grad = 1.0"),
        ("wrong_derivative", "relu", "if self.data > 0", "if out.data >= 0"),
        ("wrong_derivative", "relu", "if self.data > 0", "if self.data > 0 and out.grad > 0"),
        ("wrong_derivative", "__init__", "= data, 0.0", "= data, 1.0"),
        (OVERWRITTEN, "__add__", "a.grad += out.grad", "a.grad = out.grad"),
        (OVERWRITTEN, "__mul__", "b.grad += a.data", "b.grad = a.data"),
        (OVERWRITTEN, "__pow__", "+= n *", "= n *"),
        (OVERWRITTEN, "exp", "+= out.data *", "= out.data *"),
        (OVERWRITTEN, "relu", "self.grad += out.grad",
         "self.grad += out.grad\n            else:\n                self.grad = 0"),
        (UPSTREAM, "__add__", "b.grad += out.grad", "b.grad += 1"),
        (UPSTREAM, "__mul__", "b.data * out.grad", "b.data"),
        (UPSTREAM, "__pow__", "(n - 1) * out.grad", "(n - 1)"),
        (UPSTREAM, "tanh", "**2) * out.grad", "**2)"),
        (UPSTREAM, "backward", "node._backward()",
         "node.grad = 1.0 if node._prev else node.grad; node._backward()"),
        ("wrong_derivative", "backward", "node._backward()", "node.grad = 1.0; node._backward()"),
        ("wrong_derivative", "__mul__", "b.data * out.grad", "b.data * min(out.grad, 8)"),
        ("missing_input", "__add__", '(a, b), "+"', '(a,), "+"'),
        ("missing_input", "__mul__", '(a, b), "*"', '(b,), "*"'),
        ("missing_input", "exp", '(self,), "exp"', '(), "exp"'),
        ("missing_input", "__neg__", "self * -1", "Value(-self.data)"),
        ("missing_input", "__init__", "set(children)", "set()"),
        ("missing_seed", "backward", "self.grad = 1.0", "pass"),
        ("missing_seed", "backward", "self.grad = 1.0", "self.grad = self.data"),
        ("wrong_order", "backward", "reversed(order)", "order"),
        ("wrong_order", "backward", VISIT_CHILDREN + INDENT + APPEND,
         "order.insert(0, node)" + INDENT + VISIT_CHILDREN),
        ("wrong_order", "backward", "node not in visited:" + INDENT + "visited.add(node)",
         "node.data not in visited:" + INDENT + "visited.add(node.data)"),
        ("repeated_node", "backward", "visited.add(node)", "pass"),
        ("repeated_node", "backward", "(self):\n        order, visited = [], set()",
         "(self, order=[], visited=set()):"),
        ("raised_error", "__mul__", "wrap(other)\n        out = Value(a.data * ",
         "other\n        out = Value(a.data * "),
        ("raised_error", "tanh", "= propagate_tanh", "= propagate_tanh()"),
        ("raised_error", "exp", '(self,), "exp"', '(self), "exp"'),
        ("raised_error", "__pow__", "self.data ** (n - 1)", "out.data / self.data"),
        ("raised_error", "backward", "reversed(order)", "order.reverse()"),
        ("raised_error", "__init__", "__radd__ = __add__", "__eq__ = __add__"),
        ("raised_error", "__init__", "= data, 0.0", "= data"),
    ],
    "partials": [
        ("wrong_value", "log", "math.log(self.data)", "math.log10(self.data)"),
        ("wrong_value", "sigmoid", "math.exp(-self.data)", "math.exp(self.data)"),
        ("wrong_value", "leaky_relu", "1 if self.data > 0", "1 if self.data > 1"),
        ("wrong_value", "__truediv__", "Scalar(x / y", "Scalar(x // y"),
        ("swapped_operands", "__rsub__", "self.lift(other) - self", "self - other"),
        ("swapped_operands", "__sub__", "self.data - other.data", "other.data - self.data"),
        ("wrong_derivative", "__sub__", "(1, -1)", "(1, 1)"),
        ("wrong_derivative", "__mul__", "(other.data, self.data)", "(self.data, other.data)"),
        ("wrong_derivative", "__truediv__", "-x / y**2", "x / y**2"),
        ("wrong_derivative", "cos", "-math.sin", "math.sin"),
        ("wrong_derivative", "__abs__", "math.copysign(1, self.data)", "1"),
        ("wrong_derivative", "sigmoid", "y * (1 - y)", "self.data * (1 - self.data)"),
        ("wrong_derivative", "leaky_relu", "(factor,)", "(self.data > 0,)"),
        ("wrong_derivative", "backward", "partial * node.grad", "partial + node.grad"),
        ("wrong_derivative", "backward", "partial * node.grad", "node.grad"),
        ("wrong_derivative", "backward", "partial * node.grad", "partial * child.grad"),
        (OVERWRITTEN, "backward", "child.grad +=", "child.grad ="),
        (UPSTREAM, "backward", "partial * node.grad", "partial"),
        ("missing_input", "__add__", "(self, other), (1, 1)", "(self,), (1,)"),
        ("missing_input", "log", ", (self,), (1 / self.data,)", ""),
        ("missing_seed", "backward", "self.grad = 1", "self.grad = 0"),
        ("wrong_order", "backward", "for node in queue", "for node in nodes"),
        ("wrong_order", "backward", "for node in queue", "for node, _ in zip(queue, range(11))"),
        ("wrong_order", "backward", "queue.append(child)", "pass"),
        ("repeated_node", "backward", "if consumer_counts[child] == 0", "if True"),
        ("raised_error", "cos", "(-math.sin(self.data),)", "(-math.sin(self.data))"),
        ("raised_error", "log", "math.log(self.data)", "math.log(self)"),
    ],
    "dispatch": [
        ("wrong_value", "__radd__", "return self + other", "return self"),
        ("wrong_value", "sqrt", "self**0.5", "self**2"),
        ("wrong_value", "softplus", "math.log1p", "math.log"),
        ("swapped_operands", "__rpow__", "Node(other) ** self", "self**other"),
        ("wrong_derivative", "__neg__", "a.grad -= g", "a.grad += g"),
        ("wrong_derivative", "__pow__", "math.log(a.data)", "math.log(abs(b.data))"),
        ("wrong_derivative", "sin", 'case "sin"', 'case "sine"'),
        ("wrong_derivative", "softplus", "math.exp(-a.data)", "math.exp(a.data)"),
        (OVERWRITTEN, "__add__", "b.grad += g\n", "b.grad = g\n"),
        (OVERWRITTEN, "__neg__", "a.grad -= g", "a.grad = -g"),
        (OVERWRITTEN, "sin", "+= g * math.cos", "= g * math.cos"),
        (UPSTREAM, "__mul__", "g * a.data", "a.data"),
        (UPSTREAM, "softplus", "g / (1 +", "1 / (1 +"),
        (UPSTREAM, "propagate", "g = self.grad", "g = 1"),
        ("missing_input", "sin", '"sin", self)', '"sin")'),
        ("missing_seed", "backward", "self.grad = 1.0", "pass"),
        ("wrong_order", "backward", "-node.time", "node.time"),
        ("wrong_order", "backward", "sorted(nodes, key=lambda node: -node.time)", "nodes"),
        ("repeated_node", "backward", "if node not in nodes", "if True"),
        ("raised_error", "sin", "math.cos(a.data)", "math.cos(a)"),
        ("raised_error", "__rmul__", "return self * other", "return other * self"),
    ],
}
# fmt: on
MUTANTS = [Mutant(engine, *edit) for engine, edits in EDITS.items() for edit in edits]
