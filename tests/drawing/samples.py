"""Graphs and networks to draw: a lecture's examples, and seeded random ones."""

import operator
import random
from itertools import pairwise

from micrograd_cz import MLP, DAGNetwork, Value, backprop, losses, softmax, total
from micrograd_cz.engine import toposort

UNARY_FUNCTIONS = [
    Value.tanh,
    Value.sigmoid,
    Value.relu,
    Value.sin,
    operator.neg,
    lambda x: x**2,
    lambda x: 2 * x,
    lambda x: 1 - x,
    lambda x: x.tanh().exp(),
]
BINARY_FUNCTIONS = [operator.add, operator.mul] * 2 + [operator.sub, lambda a, b: a / (1 + b**2)]


def make_leaves(**numbers):
    return [Value(number, label=label) for label, number in numbers.items()]


def set_label(node, label):
    node.label = label
    return node


def build_neuron():
    w, x, b = make_leaves(w=0.5, x=2, b=-0.5)
    return (w * x + b).tanh()


def build_logistic_circuit():
    w0, x0, w1, x1, w2 = make_leaves(w0=2, x0=-1, w1=-3, x1=-2, w2=-3)
    return 1 / (1 + (-(w0 * x0 + w1 * x1 + w2)).exp())


def build_softmax_loss():
    return losses.cross_entropy(softmax(make_leaves(z1=2, z2=1, z3=0.1)), 0)


def build_two_layer_formula():
    x1, x2, d, b1, b2 = make_leaves(x1=1, x2=2, d=1, b1=0.1, b2=-0.2)
    w1, w2, w3, w4, v1, v2 = make_leaves(w1=0.5, w2=-0.4, w3=0.3, w4=0.8, v1=1.5, v2=-0.7)
    h1 = set_label((w1 * x1 + w2 * x2 + b1).tanh(), "h1")
    h2 = set_label((w3 * x1 + w4 * x2 + b2).tanh(), "h2")
    y = set_label(v1 * h1 + v2 * h2, "y")
    return set_label((y - d) ** 2, "L")


def build_operation_chain(length=18):
    node = Value(0.5, label="x")
    for index in range(length):
        node = [Value.tanh, lambda u: 2 * u, Value.sin, lambda u: u + 1][index % 4](node)
    return node


def build_recurrent_cell(step_count):
    """Return the loss, and the nodes of each time step by its name."""
    w, u, h = make_leaves(w=0.9, u=-0.4, h0=0.3)
    groups = {}
    for t in range(1, step_count + 1):
        x = Value([2, 1, -1][(t - 1) % 3], label=f"x{t}")
        potential = w * h + u * x
        h = set_label(potential.tanh(), f"h{t}")
        groups[f"t = {t}"] = [x, *potential.inputs, potential, h]
    return set_label((h - 1) ** 2, "L"), groups


def build_convolution():
    """Return the sum of the squares of the three outputs."""
    k0, k1, k2 = make_leaves(k0=0.5, k1=-1, k2=2)
    x = make_leaves(x0=1, x1=2, x2=-1, x3=3, x4=0.5)
    outputs = [set_label(x[i] * k0 + x[i + 1] * k1 + x[i + 2] * k2, f"y{i}") for i in range(3)]
    return set_label(total(y**2 for y in outputs), "L")


def run_backward(root):
    root.backward()
    return root


def build_mlp_loss(input_count, *sizes):
    net = MLP(input_count, list(sizes), activation="tanh", seed=0)
    return losses.squared_error(net([1, -2, 0.5][:input_count]), 1)


def build_random_graph(seed, max_node_count=35):
    """Return a formula with shared and labeled nodes, of 5 to `max_node_count` nodes in all."""
    rng = random.Random(seed)
    node_count = rng.randint(5, max_node_count)
    nodes = []

    def build_operand(budget):
        if budget <= 1:
            if nodes and rng.random() < 0.3:
                return rng.choice(nodes)
            node = Value(round(rng.uniform(-2, 2), 1), label=f"{rng.choice('wxb')}{len(nodes)}")
        elif budget == 2 or rng.random() < 0.35:
            node = rng.choice(UNARY_FUNCTIONS)(build_operand(budget - 1))
        else:
            left_budget = rng.randint(1, budget - 2)
            operands = build_operand(left_budget), build_operand(budget - 1 - left_budget)
            node = rng.choice(BINARY_FUNCTIONS)(*operands)
        if node.op and rng.random() < 0.2:
            node.label = f"h{len(nodes)}"
        nodes.append(node)
        return node

    while True:
        nodes.clear()
        root = build_operand(node_count)
        if sum(not node.is_constant for node in toposort(root)) <= max_node_count:
            return root


def build_dense_graph(seed):
    """Return 20 to 35 nodes, in which the second operand of each operation is any earlier node."""
    rng = random.Random(seed)
    nodes = [Value(rng.uniform(-2, 2), label=f"w{index}") for index in range(rng.randint(2, 10))]
    unused, node_count = list(nodes), rng.randint(20, 34)
    while len(nodes) + len(unused) - 1 < node_count:
        if rng.random() < 0.3:
            node = rng.choice(unused).tanh()
        else:
            node = rng.choice(BINARY_FUNCTIONS[:5])(rng.choice(unused), rng.choice(nodes))
        if rng.random() < 0.3:
            node.label = f"h{len(nodes)}"
        unused = [each for each in unused if each not in set(node.inputs)] + [node]
        nodes.append(node)
    return sum(unused[1:], unused[0])


def build_random_trace(seed, max_neuron_count=12):
    """Return a trace of a layered, a softmax or an arbitrary acyclic network, by `seed` mod 3."""
    rng = random.Random(seed)
    neuron_count = rng.randint(4, max_neuron_count)
    activation = rng.choice(["sigmoid", "tanh", "relu"])
    if seed % 3 == 2:
        input_count = rng.randint(1, 3)
        edges = {}
        for j in range(input_count + 1, neuron_count + 1):
            sources = rng.sample(range(1, j), min(j - 1, rng.randint(1, 3)))
            edges |= {(j, i): round(rng.uniform(-1, 1), 2) for i in (0, *sources)}
        edges |= {(input_count + 1, i): 0.5 for i in range(1, input_count + 1)}
        net = DAGNetwork(edges, activation=activation)
    else:
        cuts = sorted(
            rng.sample(range(1, neuron_count - seed % 3), min(rng.randint(1, 4), neuron_count - 2))
        )
        input_count, *sizes = (b - a for a, b in pairwise([0, *cuts, neuron_count]))
        output = "softmax" if seed % 3 else "sigmoid"
        net = MLP(input_count, sizes, activation=activation, output=output, seed=seed)
    x = [round(rng.uniform(-2, 2), 1) for _ in range(input_count)]
    d = [1] + [0] * (len(net.graph.outputs) - 1)
    notation = rng.choice(["course", "bishop", "aima"])
    return backprop(net, x, d, learning_rate=0.5, notation=notation, lang=rng.choice(["en", "cs"]))
