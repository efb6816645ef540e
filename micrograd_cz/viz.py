"""Pictures of graphs and networks, one at a time or step by step."""

import os
from pathlib import Path
from typing import Unpack

from .drawing.geometry import Direction
from .drawing.options import Options
from .drawing.picture import Picture
from .drawing.views import Drawable, build_figure, get_style
from .drawing.writers.deck import Deck, Slide
from .drawing.writers.directory import validate_output_directory, write_frames
from .drawing.writers.frame import Frame, validate_pixel_bounds
from .drawing.writers.images import IMAGE_WRITERS, ImageFormat, validate_image_path
from .drawing.writers.player.notebook import Player
from .drawing.writers.registry import DECK_WRITERS, DeckWriter
from .engine import Value, toposort
from .stepping.graph.stepper import Stepper
from .stepping.network.trace import BackpropTrace
from .symbolic.style import Style
from .utils.files import PathLike, validate_output_path
from .utils.formatting import truncate_text
from .utils.validation import validate_boolean, validate_choice, validate_integer, validate_positive

__all__ = ["Picture", "Player", "draw", "draw_dot", "save_steps", "trace"]

type Steppable = Stepper | BackpropTrace

MAX_FRAMES = 500
_MAX_EQUATION_TERMS, _MAX_TITLE_LENGTH = 10, 300


def draw(
    thing: Drawable,
    path: PathLike | None = None,
    *,
    step: int | None = None,
    **options: Unpack[Options],
) -> Picture:
    """Draw a Value, a Stepper, a network or a backprop(), to a .png, .svg, .pdf or .dot file.

    A stepper or a trace is shown at its current step, or after `step` steps. A trace at its start
    is shown finished. Jupyter displays the result.

    Options: `detail` ("full", "circuit", "labeled", "summary", "schematic"; by default the most
    detailed that is legible on a slide), `theme` ("light", "dark", "print"), `transparent`,
    `direction` ("LR", "RL", "TB", "BT"), `title`, `legend`, `digits`, `fractions`, `lang`, `blank`
    and `size`; for a graph, `depth`; for a network, `compact`, `notation` and `bias`; for a
    trace, `givens_only`.

    >>> w, x = Value(0.5, label="w"), Value(2, label="x")
    >>> picture = draw((w * x).tanh(), step=1, theme="dark")
    >>> picture.source.startswith("digraph")
    True
    """
    if path is not None:
        suffix = Path(path).suffix.lower()
        if suffix in DECK_WRITERS and suffix[1:] not in IMAGE_WRITERS:
            raise ValueError(
                f"path must name one picture (.png, .svg, .pdf or .dot); got {path}. "
                f"save_steps writes a {suffix} file"
            )
        validate_image_path(path)
    pixel_bounds = validate_pixel_bounds(options.get("size"))
    if step is not None:
        thing = _to_steppable(thing)
        step = validate_integer("step", step, 0, len(thing))
    elif isinstance(thing, Stepper) or (isinstance(thing, BackpropTrace) and thing.position):
        step = thing.position
    figure = build_figure(thing, options, is_stepped=step is not None)
    picture = Picture(Frame.from_figure(figure, step, pixel_bounds))
    if path is not None:
        picture.save(path)
    return picture


def save_steps(
    thing: Value | Steppable,
    path: PathLike | None = None,
    format: ImageFormat = "png",
    *,
    steps: range | None = None,
    seconds: float = 1.5,
    practice: bool = False,
    **options: Unpack[Options],
) -> Player | None:
    """Write every step to a .html player, a .gif, a .pdf, a Beamer .tex, a .pptx or a directory.

    A directory receives one file in `format` for each frame. Frame 0 is the start, and frame n
    follows step n; `steps=range(10, 20)` selects frames. `seconds` is the duration of a frame in
    playback, and `practice` starts the player with each result hidden. The other options are those
    of `draw`. Without a path, or with a .html one, it returns the player, which Jupyter displays.

    A frame or a deck replaces only a file that this function wrote, and that is unedited.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     save_steps(Value(3, label="x") ** 2, directory, "dot")
    ...     sorted(path.name for path in pathlib.Path(directory).iterdir())
    ['step-000.dot', 'step-001.dot']
    """
    steppable = _to_steppable(thing)
    suffix = ".html" if path is None else _validate_deck_path(path)
    if validate_choice("format", format, IMAGE_WRITERS) not in ("png", suffix[1:]) and suffix:
        raise ValueError(f"format={format!r} applies only to a directory; got the path {path}")
    if validate_boolean("practice", practice) and suffix != ".html":
        raise ValueError(f"practice=True applies only to a .html player; got the path {path}")
    deck = _build_deck(
        steppable,
        _select_positions(steps, len(steppable)),
        options,
        DECK_WRITERS.get(suffix),
        validate_positive("seconds", seconds),
        practice,
    )
    if path is None:
        return Player(deck)
    if suffix:
        return DECK_WRITERS[suffix].write(deck, Path(path))
    write_frames(deck.build_frames(), Path(path), format)
    return None


def _to_steppable(thing: object) -> Steppable:
    if isinstance(thing, Stepper | BackpropTrace):
        return thing
    if isinstance(thing, Value):
        return Stepper(thing)
    raise TypeError(
        f"to have steps, thing must be a Value, a Stepper or backprop(net, x, d); got {thing!r:.60}"
    )


def _validate_deck_path(path: PathLike) -> str:
    """Return the suffix that selects the writer, or "" if `path` names a directory."""
    suffix = Path(path).suffix.lower()
    is_file_suffix = suffix[1:].isalnum() and not suffix[1:].isdigit()  # "lecture-1.2" has none
    if Path(path).is_dir() or os.fspath(path).endswith(("/", os.sep)) or not is_file_suffix:
        validate_output_directory(Path(path))
        return ""
    if suffix not in DECK_WRITERS:
        raise ValueError(
            f"path must end in one of {', '.join(DECK_WRITERS)}, or name a directory for frames "
            f"(with no suffix, or with a final /); got {path}"
        )
    validate_output_path(path)
    return suffix


def _select_positions(steps: range | None, step_count: int) -> range:
    if not isinstance(steps, range | None):
        raise TypeError(f"steps must be a range, such as range(10, 20); got {steps!r:.60}")
    positions = range(step_count + 1)
    if steps is not None:
        if not steps or steps.step < 0 or steps.start not in positions:
            raise ValueError(
                f"steps must be an increasing range within [0, {step_count}]; got {steps}"
            )
        positions = positions[steps.start : steps.stop : steps.step]
    if len(positions) > MAX_FRAMES:
        raise ValueError(
            f"the number of frames must be at most {MAX_FRAMES}; got {len(positions):,}. "
            "Select some with steps=range(start, stop)"
        )
    return positions


def _build_deck(
    steppable: Steppable,
    positions: range,
    options: Options,
    writer: DeckWriter | None,
    seconds: float,
    practice: bool,
) -> Deck:
    pixel_bounds = validate_pixel_bounds(options.get("size"))
    style, title = get_style(steppable, options), options.get("title")
    hides_numbers = any(
        (options.get("blank"), options.get("givens_only"), options.get("detail") == "schematic")
    )
    # An equation outside the picture is wider than a caption, so it can have more terms.
    style = style.override(max_terms=_MAX_EQUATION_TERMS)
    slides = [_build_slide(steppable, position, style, hides_numbers) for position in positions]
    if writer is None or writer.compute_picture_area is None:
        figure = build_figure(steppable, options, is_stepped=True)
    else:
        area = writer.compute_picture_area(slides, style)
        figure = build_figure(
            steppable, {**options, "title": ""}, is_stepped=True, has_caption=False, slide_size=area
        )
    return Deck(
        figure,
        slides,
        title=figure.view.title if title is None else truncate_text(str(title), _MAX_TITLE_LENGTH),
        subtitle=figure.view.subtitle if title is None else "",
        style=style,
        seconds=seconds,
        pixel_bounds=pixel_bounds,
        follows_system_theme="theme" not in options,
        starts_in_practice_mode=practice,
    )


def _build_slide(steppable: Steppable, position: int, style: Style, hides_numbers: bool) -> Slide:
    if position == 0:
        heading = style.translate("steps.progress", 0, len(steppable))
        return Slide(0, heading, [] if hides_numbers else [steppable.get_introduction(style)])
    step = steppable[position - 1]
    lines = step.get_formulas(style, "symbols" if hides_numbers else "full")
    if step.shows_general:
        lines = [*step.get_general_formulas(style), *lines]
    return Slide(position, step.get_heading(style), lines, step.phase, [*map(str, step.produces)])


def draw_dot(root: Value, format: ImageFormat = "svg", rankdir: Direction = "LR") -> Picture:
    """`draw` under micrograd's name. The picture's `render(name)` writes name.format.

    >>> draw_dot(Value(2, label="x") + 1, format="png").format
    'png'
    """
    picture = draw(root, direction=rankdir)
    picture.format = validate_choice("format", format, IMAGE_WRITERS)
    return picture


def trace(root: Value) -> tuple[set[Value], set[tuple[Value, Value]]]:
    """Return the nodes of a graph and its edges (input, node), as micrograd's notebook does.

    >>> nodes, edges = trace(Value(2) * Value(3))
    >>> len(nodes), len(edges)
    (3, 2)
    """
    nodes = toposort(root)
    return set(nodes), {(input, node) for node in nodes for input in node.inputs}
