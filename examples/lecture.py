"""A ten-slide lecture from one neuron to softmax, in a light and a dark theme.

    python examples/lecture.py

It writes lecture-light/01.png … 10.png and lecture-dark/01.png … 10.png into the current directory.
"""

from pathlib import Path

from micrograd_cz import MLP, Neuron, Stepper, Value, backprop, draw, losses, softmax


def build_neuron_graph():
    w1, w2, b = Value(0.5, label="w₁"), Value(-0.3, label="w₂"), Value(0.6, label="b")
    x1, x2 = Value(1, label="x₁"), Value(2, label="x₂")
    potential = w1 * x1 + w2 * x2 + b
    y = potential.sigmoid()
    potential.label, y.label = "ξ", "y"
    y.backward()
    return y


def build_softmax_graph():
    logits = [Value(z, label=f"z{k}") for k, z in zip("₁₂₃", [2, 1, -1])]
    probabilities = softmax(logits)
    loss = losses.cross_entropy(probabilities, [0, 1, 0])
    for k, probability in zip("₁₂₃", probabilities):
        probability.label = f"y{k}"
    loss.label = "E"
    loss.backward()
    return loss


def build_slides():
    """Return the title, the drawn object and the options of each slide."""
    neuron_graph = build_neuron_graph()
    weights = [[[0, 1 / 2, -1 / 4], [1, 1, -1]], [[-1 / 2, 2, -1]]]
    net = MLP.from_weights(weights, activation="sigmoid", output="sigmoid")
    trace = backprop(net, [1, 2], 1, learning_rate=0.5, fractions=True)
    classifier = MLP(3, [4, 2], activation="tanh", output="softmax", seed=0)
    classifier_trace = backprop(classifier, [1, 0.5, -1], 1)
    return [
        ("One neuron", Neuron(2, activation="sigmoid"), {"detail": "schematic"}),
        ("The neuron as a graph", neuron_graph, {}),
        ("The chain rule, one edge at a time", Stepper(neuron_graph), {"step": 4}),
        ("A network of neurons", net, {"detail": "schematic"}),
        ("The forward pass", trace, {"step": find_first_step(trace, "forward") + 4}),
        ("The backward pass", trace, {"step": find_first_step(trace, "backward") + 2}),
        ("The gradient of a weight", trace, {"step": find_first_step(trace, "gradient") + 1}),
        ("Gradient descent", trace, {"step": len(trace)}),
        ("Softmax and cross-entropy", build_softmax_graph(), {}),
        ("A classifier", classifier_trace, {"step": find_first_step(classifier_trace, "backward")}),
    ]


def find_first_step(trace, phase):
    return next(step.number for step in trace if step.phase == phase)


def main():
    slides = build_slides()
    for theme in ("light", "dark"):
        output_directory = Path(f"lecture-{theme}")
        output_directory.mkdir(exist_ok=True)
        for number, (title, thing, options) in enumerate(slides, 1):
            draw(thing, output_directory / f"{number:02}.png", title=title, theme=theme, **options)
        print(f"{output_directory}: {len(slides)} slides")


if __name__ == "__main__":
    main()
