"""The subcommand `network`."""

from typing import Any

from .network_parser import build_network
from .options import Options, parse_flag_numbers, pop_options, reject_options
from .outputs import is_picture, is_worksheet, write_picture, write_steps
lazy from ..stepping.network.backprop import backprop
lazy from ..stepping.network.trace import BackpropTrace

# fmt: off
_SAMPLE_OPTIONS = (
    "loss", "reduction", "form", "learning_rate", "iterations", "batch_size", "momentum",
    "weight_decay", "general",
)
# fmt: on
BACKPROP_OPTIONS = (*_SAMPLE_OPTIONS, "notation", "lang", "bias")


def run_network(path: str | None = None, **options: Any) -> None:
    if "x" in options or "d" in options:
        is_whole_worksheet = is_worksheet(path, options) and "steps" not in options
        write_steps(build_trace(options, is_whole_worksheet), path, options)
        return
    net = build_network(options)
    reject_options(pop_options(options, *_SAMPLE_OPTIONS), "needs a sample: add --x and --d")
    if path is None:
        reject_options(options, "needs --x and --d, or -o")
        print(net.summary())
    elif is_picture(path, options):
        write_picture(net, path, options)
    else:
        raise ValueError(f"{path} needs a sample: add --x and --d")


def build_trace(options: Options, for_worksheet: bool, **number_format: Any) -> BackpropTrace:
    if "x" not in options or "d" not in options:
        raise ValueError("a sample needs both --x and --d")
    x, d = (
        [parse_flag_numbers(name, " ".join(words)) for words in options.pop(name)] for name in "xd"
    )
    pass_count = min(len(x), options.get("batch_size", len(x))) * options.get("iterations", 1)
    net = build_network(options, pass_count, for_worksheet)
    for sample in x:
        if len(sample) != net.get_input_count():
            raise ValueError(
                f"--x must have {net.get_input_count()} input(s), separated by spaces; got {sample}"
            )
    return backprop(net, x, d, **number_format, **pop_options(options, *BACKPROP_OPTIONS))
