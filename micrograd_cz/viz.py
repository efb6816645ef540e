"""Pictures of graphs and networks, one at a time or step by step."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Unpack

from .derivatives.foreign import import_graph
from .drawing.figure import Subject, View
from .drawing.geometry import DIRECTIONS, Direction
from .drawing.options import DrawOptions
from .drawing.picture import Picture
from .drawing.theme import get_theme
from .drawing.views import Drawable, create_views, select_figure
from .drawing.views.graphs.model import GraphModel, Overlay
from .drawing.views.graphs.nodes import export_graph
from .drawing.writers.deck import Deck, write_pdf
from .drawing.writers.dot import write_statements
from .drawing.writers.frame import Frame
from .drawing.writers.images import IMAGE_WRITERS, ImageFormat, validate_image_path
from .engine import Value, toposort
from .stepping.graph.stepper import Stepper
from .stepping.network.trace import BackpropTrace
from .stepping.worksheet import select_step_numbers
from .utils.files import PathLike, validate_output_path
from .utils.validation import validate_boolean, validate_choice, validate_integer, validate_positive
lazy from .drawing.writers.beamer import compute_picture_area, write_beamer
lazy from .drawing.writers.digraph import Digraph
lazy from .drawing.writers.directory import validate_output_directory, write_frames
lazy from .drawing.writers.gif import write_gif
lazy from .drawing.writers.player.notebook import Player, write_player
lazy from .drawing.writers.player.page import PICTURE_AREA
lazy from .drawing.writers.powerpoint import write_powerpoint

__all__ = ["Picture", "Player", "draw", "draw_dot", "save_steps", "trace"]

MAX_FRAMES = 500
DECK_SUFFIXES = (".html", ".gif", ".pdf", ".tex", ".pptx")


def draw(
    thing: Drawable,
    path: PathLike | None = None,
    *,
    step: int | None = None,
    **options: Unpack[DrawOptions],
) -> Picture:
    """Draw a Value, a list of them, a network, a stepper, a trace, an explanation or a run.

    `path` names a .png, .svg, .pdf or .dot file, and Jupyter displays the result. A stepper or a
    trace is shown at its current step, or after `step` steps. A trace at its start is shown
    finished, and so is a training run.

    Options: `detail` ("full", "circuit", "labeled", "summary", "schematic"; by default the one
    that reads best on a slide), `theme` ("light", "dark", "print"), `transparent`,
    `direction` ("LR", "RL", "TB", "BT"), `title`, `legend`, `digits`, `fractions`, `lang`, `blank`
    and `size`; for a graph, `depth` and `groups`; for a network, `compact`, `notation` and
    `bias`; for a trace, `givens_only`.

    >>> w, x = Value(0.5, label="w"), Value(2, label="x")
    >>> picture = draw((w * x).tanh(), step=1, theme="dark")
    >>> picture.source.startswith("digraph")
    True
    """
    if path is not None:
        suffix = Path(path).suffix.lower()
        if suffix in DECK_SUFFIXES and suffix[1:] not in IMAGE_WRITERS:
            raise ValueError(
                f"path must name one picture (.png, .svg, .pdf or .dot); got {path}. "
                f"save_steps writes a {suffix} file"
            )
        validate_image_path(path)
    if step is None and (
        isinstance(thing, Stepper) or (isinstance(thing, BackpropTrace) and thing.position)
    ):
        step = thing.position
    if step is None:
        subject, views = create_views(thing, options, is_stepped=False)
    else:
        subject, views = _create_stepped_views(thing, options)
        step = validate_integer("step", step, 0, subject.step_count)
    figure = select_figure(subject, views, options)
    frame = Frame.from_figure(figure, step)
    picture = Picture(frame, figure.view.notice, follows_system_theme="theme" not in options)
    if path is not None:
        picture.save(path)
    return picture


def save_steps(
    thing: Drawable,
    path: PathLike | None = None,
    format: ImageFormat = "png",
    *,
    steps: range | None = None,
    seconds: float | None = None,
    practice: bool = False,
    overwrite: bool = False,
    **options: Unpack[DrawOptions],
) -> Player | None:
    """Write every step to a .html player, a .gif, a .pdf, a Beamer .tex, a .pptx or a directory.

    A directory receives one file in `format` for each frame. Frame 0 is the start, and frame n
    follows step n; `steps` selects frames by those numbers. `seconds` is the duration of a frame in
    playback, and `practice` starts the player with each result hidden. The other options are those
    of `draw`. Without a path, or with a .html one, it returns the player, which Jupyter displays.

    Without `overwrite`, a frame or a deck replaces only an unedited file that this function wrote.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     save_steps(Value(3, label="x") ** 2, directory, "dot")
    ...     sorted(path.name for path in pathlib.Path(directory).iterdir())
    ['step-000.dot', 'step-001.dot']
    """
    suffix = ".html" if path is None else _validate_deck_path(path)
    if validate_choice("format", format, IMAGE_WRITERS) not in ("png", suffix[1:]) and suffix:
        raise ValueError(f"format={format!r} applies only to a directory; got the path {path}")
    if validate_boolean("practice", practice) and suffix != ".html":
        raise ValueError(f"practice=True applies only to a .html player; got the path {path}")
    subject, views = _create_stepped_views(thing, options)
    positions = select_step_numbers(steps, subject.step_count, first=0)
    if len(positions) > MAX_FRAMES:
        raise ValueError(
            f"the number of frames must be at most {MAX_FRAMES}; got {len(positions):,}. "
            "Select some with steps=range(start, stop)"
        )
    seconds = validate_positive("seconds", subject.frame_seconds if seconds is None else seconds)
    slides = [subject.get_slide(position) for position in positions]
    picture_area = PICTURE_AREA if suffix == ".html" else None
    if suffix == ".tex":
        picture_area = compute_picture_area(slides, subject.style)
    figure = select_figure(subject, views, options, picture_area)
    deck = Deck(
        figure,
        slides,
        title_line=figure.title,
        subtitle_line=figure.subtitle,
        style=subject.style,
        seconds=seconds,
        follows_system_theme="theme" not in options,
        starts_in_practice_mode=practice,
        overwrite=validate_boolean("overwrite", overwrite),
    )
    return Player(deck) if path is None else _write_deck(deck, Path(path), suffix, format)


def _create_stepped_views(thing: Drawable, options: DrawOptions) -> tuple[Subject, Iterable[View]]:
    """A Value has the steps of its backward pass."""
    drawable = import_graph(thing)
    drawable = Stepper(drawable) if isinstance(drawable, Value) else drawable
    subject, views = create_views(drawable, options, is_stepped=True)
    if not subject.step_count and not isinstance(drawable, Stepper):
        raise TypeError(
            "to have steps, thing must be a Value, a Stepper, backprop(net, x, d) or a training "
            f"run; got {thing!r:.60}"
        )
    return subject, views


def _write_deck(deck: Deck, path: Path, suffix: str, format: ImageFormat) -> Player | None:
    match suffix:
        case ".html":
            return write_player(deck, path)
        case ".gif":
            write_gif(deck, path)
        case ".pdf":
            write_pdf(deck, path)
        case ".tex":
            write_beamer(deck, path)
        case ".pptx":
            write_powerpoint(deck, path)
        case _:
            write_frames(deck.build_frames(), path, format, deck.overwrite)
    return None


def _validate_deck_path(path: PathLike) -> str:
    """Return the suffix that selects the writer, or "" if `path` names a directory."""
    suffix = Path(path).suffix.lower()
    is_file_suffix = suffix[1:].isalnum() and not suffix[1:].isdigit()  # "lecture-1.2" has none
    if Path(path).is_dir() or os.fspath(path).endswith(("/", os.sep)) or not is_file_suffix:
        validate_output_directory(Path(path))
        return ""
    if suffix not in DECK_SUFFIXES:
        raise ValueError(
            f"path must end in one of {', '.join(DECK_SUFFIXES)}, or name a directory for frames "
            f"(with no suffix, or with a final /); got {path}"
        )
    validate_output_path(path)
    return suffix


def draw_dot(root: Value, format: str = "svg", rankdir: Direction = "LR") -> Digraph:
    """Return the graph as a `graphviz.Digraph`, as in micrograd. It renders without `dot` on PATH.

    >>> dot = draw_dot(Value(2, label="x") + 1)
    >>> dot.node("note", "edited")
    >>> b"edited" in dot.pipe()
    True
    """
    validate_choice("rankdir", rankdir, DIRECTIONS)
    scene = export_graph(GraphModel(root, {}, False, Overlay()), None)
    attributes = {"rankdir": rankdir}
    return Digraph(
        format=format, graph_attr=attributes, body=[*write_statements(scene, get_theme())]
    )


def trace(root: Value) -> tuple[set[Value], set[tuple[Value, Value]]]:
    """Return the nodes of a graph and its edges (input, node), as micrograd's notebook does.

    >>> nodes, edges = trace(Value(2) * Value(3))
    >>> len(nodes), len(edges)
    (3, 2)
    """
    nodes = toposort(root)
    return set(nodes), {(input, node) for node in nodes for input in node.inputs}
