"""Every kind of stepper and trace, crossed with the options of pictures and the output formats."""

import random
import re
import xml.etree.ElementTree as ET

import pptx
import pygraphviz
import pytest
from PIL import Image

from micrograd_cz import (
    MLP,
    DAGNetwork,
    MatrixMLP,
    Stepper,
    Value,
    backprop,
    compute_gradient,
    losses,
    save_steps,
    softmax,
)
from tests.drawing.inspection import inspect_pdf

X, D = [[1, 2], [0.5, -1], [-1, 0.25]], [1, 0, 1]
FRAME_COUNT = 2


def build_formula():
    w, x = Value(0.5, label="váha"), Value(2, label="x")
    return (w * x - 0.5).tanh() / (1 + x**2), x


def build_softmax_loss():
    logits = [Value(z, label=f"z{k}") for k, z in enumerate([2, 1, -1], 1)]
    return losses.cross_entropy(softmax(logits), [0, 1, 0])


def build_mlp():
    return MLP(2, [2, 1], activation="sigmoid", output="sigmoid", seed=0)


def build_dag():
    weights = {(3, 0): 0, (3, 1): 0.5, (3, 2): -1, (4, 3): 2, (4, 1): -1, (5, 4): 1, (5, 2): 0.25}
    return DAGNetwork(weights, activation={3: "relu", 4: "tanh"}, output="sigmoid")


def build_classifier():
    return MatrixMLP(2, [3, 3], activation="relu", output="softmax", seed=1)


def build_forward_mode_stepper():
    y, x = build_formula()
    return Stepper(y, mode="forward", wrt=x)


STEPPERS = {
    "reverse_mode": lambda: Stepper(build_formula()[0]),
    "forward_pass": lambda: Stepper(build_formula()[0], include_forward_pass=True, general=True),
    "forward_mode": build_forward_mode_stepper,
    "second_derivative": lambda: Stepper(compute_gradient(*build_formula())),
    "softmax_graph": lambda: Stepper(build_softmax_loss()),
    "network_graph": lambda: Stepper(losses.squared_error(build_mlp()(X[0]), 1)),
}
# The network, the number of samples, and the options of backprop.
TRACES = {
    "layered": (build_mlp, 1, {"general": True}),
    "softmax": (build_classifier, 1, {"learning_rate": 0.5}),
    "dag": (build_dag, 1, {"learning_rate": 0.5}),
    "samples": (build_mlp, 2, {"fractions": True}),
    "matrix": (build_classifier, 2, {"form": "matrix", "learning_rate": 0.5}),
    "momentum": (
        build_dag,
        3,
        {
            "learning_rate": 1,
            "iterations": 2,
            "batch_size": 2,
            "momentum": 0.9,
            "weight_decay": 0.1,
        },
    ),
    "wide": (lambda: MatrixMLP(2, [20, 1], seed=0), 1, {}),
}
OPTION_VALUES = {
    "detail": [None, "full", "circuit", "labeled", "summary", "schematic"],
    "theme": ["light", "dark", "print"],
    "notation": ["course", "bishop", "aima"],
    "lang": ["en", "cs"],
    "format": ["png", "svg", "dot", "html", "gif", "pdf", "tex", "pptx"],
}


def cycle_shuffled(values, rng):
    while True:
        yield from rng.sample(values, len(values))


def sample_combinations(seed, count_per_kind):
    """Yield each kind with random options. Every value of an option occurs equally often."""
    rng = random.Random(seed)
    cycles = {name: cycle_shuffled(values, rng) for name, values in OPTION_VALUES.items()}
    for kind in [*STEPPERS, *TRACES] * count_per_kind:
        options = {name: next(cycle) for name, cycle in cycles.items()}
        yield pytest.param(
            kind, rng.random(), options, id="-".join([kind, *map(str, options.values())])
        )


def build_steppable(kind, notation):
    if kind in STEPPERS:
        return STEPPERS[kind]()
    build_network, sample_count, options = TRACES[kind]
    return backprop(
        build_network(), X[:sample_count], D[:sample_count], notation=notation, **options
    )


def read_frame_texts(path, format):
    """Return the text of each frame, or None where a format has no caption as text."""
    match format:
        case "png":
            return [Image.open(each).verify() for each in path.iterdir()]
        case "gif":
            with Image.open(path) as gif:
                return [None] * gif.n_frames
        case "svg":
            return ["".join(ET.parse(each).getroot().itertext()) for each in sorted(path.iterdir())]
        case "dot":  # the graph itself has no caption
            return [pygraphviz.AGraph(str(each)).layout("dot") for each in path.iterdir()]
        case "html":
            return re.findall(r'"description":"([^?"]*)"', path.read_text("utf-8"))
        case "pdf":
            return [page.text for page in inspect_pdf(path.read_bytes())]
        case "tex":
            return path.read_text("utf-8").split(r"\begin{frame}")[1:]
        case "pptx":
            return [
                each.notes_slide.notes_text_frame.text for each in pptx.Presentation(path).slides
            ]


@pytest.mark.parametrize(("kind", "progress", "options"), list(sample_combinations(0, 2)))
def test_combination_writes_its_steps_or_raises_a_clear_error(kind, progress, options, tmp_path):
    options = dict(options)
    steppable, format = build_steppable(kind, options.pop("notation")), options.pop("format")
    start = 1 + int(progress * (len(steppable) - FRAME_COUNT))
    steps = range(start, start + FRAME_COUNT)
    is_directory = format in ("png", "svg", "dot")
    path = tmp_path / ("frames" if is_directory else f"deck.{format}")
    options |= {"steps": steps, "size": (480, 270), "format": format if is_directory else "png"}

    if kind in STEPPERS and options["detail"] == "schematic":
        with pytest.raises(ValueError, match=r"schematic.*network"):
            save_steps(steppable, path, **options)
        assert not list(tmp_path.iterdir())
        return
    save_steps(steppable, path, **options)
    heading = {"en": "Step{}of{}", "cs": "Krok{}z{}"}[options["lang"]]
    for step, text in zip(steps, read_frame_texts(path, format), strict=True):
        assert text is None or heading.format(step, len(steppable)) in "".join(text.split())
