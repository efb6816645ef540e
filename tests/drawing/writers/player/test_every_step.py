"""Every step of every kind of player, in three browsers. audit.js has the checks.

MICROGRAD_CZ_SEED selects other inputs, and runs every browser on every screen.
"""

import json
import os
import random
import re
import shutil
from pathlib import Path

import pytest

from micrograd_cz import MLP, Stepper, Value, backprop, datasets, record_training, save_steps
from tests.drawing.writers.player.browsers import EXECUTABLES, run_page

SEED = int(os.environ.get("MICROGRAD_CZ_SEED", "0"))
# Width, height, and whether practice mode is on, in which each step is visited twice.
ALL_SCREENS = [(390, 844, True), (1024, 768, False), (1920, 1080, False)]
PHONE_SCREENS = [(390, 844, False)]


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
        used_steps = {step_numbers.get(each.key, step.number) for each in step.equation.operands}
        used_steps.add(step.number)
        frames.append({"usedSteps": [*used_steps], "newNumbers": [*results - known_numbers]})
        known_numbers |= results
    return frames


@pytest.fixture(scope="module")
def players(tmp_path_factory):
    """A directory with a player of each kind and the audit, and the steps of each player."""
    directory, steps_by_name = tmp_path_factory.mktemp("players"), {}
    for name, build in BUILDERS.items():
        stepper = build(random.Random(f"{name} {SEED}"))
        save_steps(stepper, directory / f"{name}.html")
        steps_by_name[name] = describe_steps(stepper)
    X, D = datasets.make_circles(40, seed=SEED)
    run = record_training(MLP(2, [3, 1], output="sigmoid", seed=SEED), X, D, frame_count=4)
    save_steps(run, directory / "run.html")
    steps_by_name["run"] = [{"usedSteps": []}] * len(run)
    shutil.copy(Path(__file__).with_name("audit.js"), directory)
    (directory / "audit.html").write_text('<body><script type="module" src="audit.js"></script>')
    return directory, steps_by_name


@pytest.mark.parametrize("browser", EXECUTABLES)
def test_every_step_is_whole_and_steady_and_reveals_no_later_result(
    browser, players, find_executable
):
    directory, steps_by_name = players
    screens = ALL_SCREENS if browser == "chromium" or SEED else PHONE_SCREENS
    cases = {"stepsByName": steps_by_name, "screens": screens}
    (directory / "cases.json").write_text(json.dumps(cases))
    faults = json.loads(run_page(browser, directory / "audit.html", find_executable))
    assert faults == {name: [] for name in steps_by_name}
