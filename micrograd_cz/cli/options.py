"""The options of a command. Each step consumes its own, and one that is left over is an error."""

import re
from typing import Any

from ..formulas import parse_constant

type Options = dict[str, Any]

_FLAG_NAMES = {
    "bias": "no-bias",
    "legend": "no-legend",
    "solutions": "no-solutions",
    "standalone": "fragment",
}
_NUMERIC_OPTIONS = {"learning_rate", "momentum", "weight_decay", "steepness", "seconds", "noise"}


def pop_options(options: Options, *names: str) -> Options:
    """Remove and return those of `names` that were given, with numbers parsed."""
    return {
        name: parse_flag_number(name, options.pop(name))
        if name in _NUMERIC_OPTIONS
        else options.pop(name)
        for name in names
        if name in options
    }


def reject_options(options: Options, reason: str) -> None:
    for name in options:
        raise ValueError(f"{_format_flag(name)} {reason}")


def parse_flag_number(name: str, text: str) -> float:
    try:
        return parse_constant(text)
    except ValueError as error:
        raise ValueError(f"in {_format_flag(name)}: {error}") from None


def parse_flag_numbers(name: str, text: str) -> list[float]:
    """Parse numbers separated by spaces, each optionally followed by a comma or a semicolon."""
    words = re.split(r"[,;]?\s+|;", text.strip(" \t\n[],;"))
    return [parse_flag_number(name, word) for word in words if word]


def _format_flag(name: str) -> str:
    return "--" + _FLAG_NAMES.get(name, name).replace("_", "-")
