"""What `-o` writes, chosen by the path's suffix."""

import re
from pathlib import Path
from typing import Any

from ..utils.formatting import encode_for_console
from .options import Options, pop_options, reject_options
lazy from .. import viz
lazy from ..documents import FORMATS_BY_SUFFIX
lazy from ..drawing.views import Drawable
lazy from ..drawing.writers.images import IMAGE_WRITERS
lazy from ..stepping.graph.stepper import Stepper
lazy from ..stepping.network.trace import BackpropTrace

_FRAME_OPTIONS = "deck", "steps", "seconds", "practice", "format"


def is_worksheet(path: str | None, options: Options) -> bool:
    """Return whether the output is a worksheet. A .html or a .pdf is one only with --worksheet."""
    suffix = Path(path or "").suffix.lower()
    if path is None or "worksheet" in options or options.get("format") == "html":
        return True
    return suffix in FORMATS_BY_SUFFIX and suffix not in (".html", ".pdf") and "deck" not in options


def is_picture(path: str, options: Options) -> bool:
    return Path(path).suffix.lower()[1:] in IMAGE_WRITERS and "deck" not in options


def write_steps(steppable: Stepper | BackpropTrace, path: str | None, options: Options) -> None:
    if path is None or is_worksheet(path, options):
        _write_worksheet(steppable, path, options)
    elif is_picture(path, options):
        if isinstance(steppable, Stepper):
            steppable.run()
        write_picture(steppable, path, options)
    else:
        write_frames(steppable, path, options)


def write_picture(drawable: Drawable, path: str, options: Options) -> None:
    reject_options(pop_options(options, "standalone", "worksheet"), "applies only to a worksheet")
    reject_options(
        pop_options(options, *_FRAME_OPTIONS),
        "applies to frames, not to one picture; for a PDF with a page for each step, add --deck",
    )
    options.pop("overwrite", None)  # a single picture is always replaced
    viz.draw(drawable, path, **options)
    report_output(path)


def write_frames(steppable: Any, path: str, options: Options) -> None:
    reject_options(pop_options(options, "standalone"), "applies only to a worksheet")
    reject_options(pop_options(options, "step"), "applies to one picture; for frames, use --steps")
    options.pop("deck", None)
    if "steps" in options:
        options["steps"] = _parse_step_numbers(options["steps"])
    viz.save_steps(steppable, path, **pop_options(options, "seconds"), **options)
    report_output(path)


def _write_worksheet(
    steppable: Stepper | BackpropTrace, path: str | None, options: Options
) -> None:
    options.pop("worksheet", None)
    save_options = pop_options(options, "overwrite")
    suffix = Path(path or "").suffix.lower()
    format = options.pop("format", FORMATS_BY_SUFFIX.get(suffix, "text"))
    worksheet_options = pop_options(options, "blank", "standalone", "digits", "fractions")
    if "steps" in options:
        worksheet_options["steps"] = _parse_step_numbers(options.pop("steps"))
    reject_options(
        options, "applies to pictures; add -o" if path is None else "applies to pictures"
    )
    worksheet = steppable.worksheet(format, **worksheet_options)
    if path is None:
        print(worksheet, end="")
    else:
        worksheet.save(path, **save_options)
        report_output(path)


def _parse_step_numbers(text: str) -> range:
    if not (match := re.fullmatch(r"\s*([0-9]+)\s*[-–−]\s*([0-9]+)\s*", text)):
        raise ValueError(f"--steps must be FIRST-LAST, such as 10-20; got {text!r}")
    return range(int(match[1]), int(match[2]) + 1)


def report_output(path: str) -> None:
    print(encode_for_console(f"wrote {path}"))
