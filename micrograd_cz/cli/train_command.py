"""The subcommand `train`: watch a network learn one of the toy datasets."""

import warnings
from itertools import product
from typing import Any

from ..network.architecture import parse_architecture
from ..utils.formatting import encode_for_console
from ..utils.validation import validate_choice
from .options import parse_flag_numbers, pop_options, reject_options
from .outputs import is_picture, write_frames, write_picture
lazy from .. import datasets
lazy from ..drawing.views.runs import MAX_RUN_COUNT
lazy from ..matrix import MatrixMLP
lazy from ..training.recording import record_training

DEFAULT_LEARNING_RATES = {"sgd": 1.0, "adam": 0.03}  # for the mean loss of the toy datasets
DEFAULT_EPOCHS, MAX_LAYER_SIZE = 300, 1000
_TRAINING_OPTIONS = (
    *("epochs", "loss", "reduction", "batch_size", "optimizer"),
    *("momentum", "weight_decay", "frame_count"),
)


def run_train(dataset: str, sizes: str, path: str | None = None, **options: Any) -> None:
    """Several learning rates or activations give a run for each, side by side."""
    names = [name.removeprefix("make_") for name in datasets.__all__]
    make_dataset = getattr(datasets, "make_" + validate_choice("the dataset", dataset, names))
    input_count, *layer_sizes = parse_architecture(sizes)
    if input_count != 2 or max(layer_sizes) > MAX_LAYER_SIZE:
        raise ValueError(
            f"sizes must have 2 inputs and layers of at most {MAX_LAYER_SIZE} neurons, as in "
            f"2-4-1; got {sizes}"
        )
    seed, data_options = options.pop("seed", 0), pop_options(options, "sample_count", "noise")
    if (output_count := layer_sizes[-1]) > 2:
        if dataset in ("xor", "moons"):
            raise ValueError(f"{dataset} has 2 classes, so sizes must end in 1 or 2; got {sizes}")
        data_options["class_count"] = output_count
    X, D = make_dataset(**data_options, seed=seed)

    training = {"epochs": DEFAULT_EPOCHS, "reduction": "mean", "seed": seed}
    training |= pop_options(options, *_TRAINING_OPTIONS)
    rates = parse_flag_numbers("learning_rate", " ".join(options.pop("learning_rate", ())))
    rates = rates or [DEFAULT_LEARNING_RATES.get(training.get("optimizer", "sgd"), 0.1)]
    network = {"output": "softmax" if output_count > 1 else "sigmoid", "seed": seed}
    network |= pop_options(options, "init")
    variants = list(product(options.pop("activation", ["tanh"]), rates))
    lang = options.get("lang", "en")
    if path is None:
        options.pop("lang", None)
        reject_options(options, "applies to pictures; add -o")
    elif len(variants) > MAX_RUN_COUNT:
        raise ValueError(f"at most {MAX_RUN_COUNT} runs fit side by side; got {len(variants)}")
    runs = []
    for activation, rate in variants:
        net = MatrixMLP(input_count, layer_sizes, activation=activation, **network)
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # it is printed
            runs.append(run := record_training(net, X, D, rate, lang=lang, **training))
        summary = run if run.diverged else run.history
        print(encode_for_console(f"{activation}, ε = {rate:g}: {summary}"))
    if path is None:
        return
    if is_picture(path, options):
        write_picture(runs, path, options)
    else:
        write_frames(runs, path, options)
