"""Every step of every kind of player, at three screen sizes, in three browsers; see audit.js."""

import json
import os
import random
import re
import shutil
from pathlib import Path

import pytest

from micrograd_cz import MLP, Stepper, Value, backprop, save_steps
from tests.drawing.writers.player.browsers import EXECUTABLES, run_page

SEED = int(os.environ.get("MICROGRAD_CZ_SEED", "0"))


def build_graph(rng):
    """Return the root of a random formula in which x is used several times, and x."""
    x, w, b = (Value(round(rng.uniform(-2, 2), 2), label=label) for label in "xwb")
    node = w * x + b
    for function in rng.sample([Value.tanh, Value.sigmoid, lambda u: u**2, Value.exp], 2):
        node = rng.choice([Value.__mul__, Value.__add__, Value.__sub__])(function(node / 3), x)
    return node, x


def build_forward_mode_stepper(rng):
    root, x = build_graph(rng)
    return Stepper(root, mode="forward", wrt=x)


def build_trace(rng, sizes, sample_count, activation, **options):
    output = "softmax" if sizes[-1] > 1 else "sigmoid"
    net = MLP(sizes[0], sizes[1:], activation=activation, output=output, seed=rng.randrange(1000))
    X = [[round(rng.uniform(-2, 2), 2) for _ in range(sizes[0])] for _ in range(sample_count)]
    D = [rng.randrange(2) for _ in range(sample_count)]
    return backprop(net, X, D, learning_rate=0.5, **options)


BUILDERS = {
    "graph": lambda rng: Stepper(build_graph(rng)[0], include_forward_pass=True),
    "forward_mode": build_forward_mode_stepper,
    "neuron_form": lambda rng: build_trace(rng, [2, 2, 1], 1, "relu", lang="cs"),
    "matrix_form": lambda rng: build_trace(rng, [3, 4, 2], 2, "tanh", form="matrix"),
    "four_samples": lambda rng: build_trace(rng, [2, 2, 1], 4, "sigmoid", form="matrix"),
    "several_updates": lambda rng: build_trace(rng, [1, 1], 1, "tanh", iterations=2, momentum=0.9),
}


def describe_steps(stepper):
    """Return for each frame the steps whose results it uses, and the numbers that are new in it."""

    def format_numbers(quantities):
        texts = (stepper.style.format_number(abs(each.value), 3) for each in quantities)
        return {text for text in texts if re.fullmatch(r"\d+\.\d{3,}|[1-9]\d*\.\d\d", text)}

    steps = stepper[:]
    step_numbers = {key: step.number for step in steps for key in step.produces}
    operands = [each for step in steps for equation in step.equations for each in equation.operands]
    known_numbers = format_numbers(each for each in operands if each.key not in step_numbers)
    frames = [{"usedSteps": [], "newNumbers": []}]
    for step in steps:
        results = format_numbers(each for equation in step.equations for each in equation.results)
        used_steps = {step.number, *(step_numbers[k] for k in step.reads if k in step_numbers)}
        frames.append({"usedSteps": [*used_steps], "newNumbers": [*results - known_numbers]})
        known_numbers |= results
    return frames


@pytest.fixture(scope="module")
def audit_page(tmp_path_factory):
    directory, cases = tmp_path_factory.mktemp("players"), {}
    for kind, build in BUILDERS.items():
        stepper = build(random.Random(f"{kind} {SEED}"))
        save_steps(stepper, directory / f"{kind}.html")
        cases[kind] = {"steps": describe_steps(stepper), "hasPractice": True}
    (directory / "cases.json").write_text(json.dumps(cases))
    shutil.copy(Path(__file__).with_name("audit.js"), directory)
    (directory / "audit.html").write_text('<body><script type="module" src="audit.js"></script>')
    return directory / "audit.html"


@pytest.mark.parametrize("browser", EXECUTABLES)
def test_every_step_is_whole_steady_and_reveals_nothing_early(browser, audit_page, find_executable):
    faults = json.loads(run_page(browser, audit_page, find_executable))
    assert faults == {kind: [] for kind in BUILDERS}
