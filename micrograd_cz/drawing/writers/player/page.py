"""The player as one HTML page, with its script, style and data inlined."""

import json
import re
from html import escape
from importlib.resources import files
from string import Template

from ....locales import load_catalog
from ....symbolic.mathml import to_html
from ...figure import Slide
from ...geometry import Rect, Size
from ...theme import FONT_SIZE, THEMES
from ..deck import Deck
from .practice import conceal_slide
from .scene import Scenes, render_scenes
from .timeline import InternTable, compute_splices

PICTURE_AREA = Size(1850, 760)

# Each module precedes those that import it.
_MODULES = (
    "notebook",
    "equation",
    "geometry",
    "folding",
    "camera",
    "gestures",
    "location",
    "scene",
    "numbers",
    "playback",
    "controls",
    "main",
)
_PHASES = ("forward", "tangent", "backward", "gradient", "update")
_MAX_FRAME_MILLISECONDS = 2**31 - 1  # a longer timer fires immediately


def render_page(deck: Deck) -> str:
    labels, figure = load_catalog(deck.style.lang)["player"], deck.figure
    positions = [slide.position for slide in deck.slides]
    scenes = render_scenes(figure, positions, any(map(conceal_slide, deck.slides)))
    first_scene = scenes.indices_by_variant["normal"][0]
    phases = {slide.phase for slide in deck.slides}
    phase_buttons = [
        f'<button type="button" data-phase="{phase}">{labels[phase]}</button>'
        for phase in _PHASES
        if phase in phases
    ]
    return Template(_read_resource("page.html")).substitute(
        labels,
        lang=deck.style.lang,
        document_title=escape(deck.title or "micrograd_cz"),
        title=to_html(deck.title_line, deck.style),
        subtitle=to_html(deck.subtitle_line, deck.style),
        style=_render_theme(deck) + _read_resource("player.css"),
        width=figure.size.width,
        height=figure.size.height,
        definitions=scenes.sprites.definitions,
        scene="".join(tag for index in first_scene for tag in scenes.sprites.elements[index]),
        equation=_render_equation(deck, deck.slides[0]),
        equation_attribute="" if any(slide.lines for slide in deck.slides) else "hidden",
        last_index=len(deck.slides) - 1,
        phase_buttons="".join(phase_buttons) if len(phase_buttons) > 1 else "",
        data=_encode_data(deck, scenes),
        script=_bundle_modules(),
    )


def _read_resource(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _bundle_modules() -> str:
    """Concatenate the modules, since a page that is opened from a file cannot import any."""
    script = "\n".join(_read_resource(f"{name}.js") for name in _MODULES)
    return re.sub(r"^import .*;\n", "", script, flags=re.MULTILINE)


def _render_theme(deck: Deck) -> str:
    """Return the CSS that defines a variable for each color role."""
    theme = deck.figure.theme
    colors, scheme = theme.colors, "dark" if theme.colors == THEMES["dark"].colors else "light"
    if deck.follows_system_theme:
        light, dark = THEMES["light"].colors, THEMES["dark"].colors
        colors = {role: f"light-dark({light[role]}, {dark[role]})" for role in light}
        scheme = "light dark"
    declarations = [
        f"color-scheme: {scheme}",
        f"background: {'transparent' if theme.transparent else 'var(--background)'}",
        *(f"--{role}: {color}" for role, color in colors.items()),
    ]
    return f":root {{ {'; '.join(declarations)} }}\n"


def _render_equation(deck: Deck, slide: Slide) -> str:
    paragraphs = "".join(f"<p>{to_html(line, deck.style)}</p>" for line in slide.lines)
    return f"<h2>{escape(slide.heading)}</h2>{paragraphs}"


def _encode_data(deck: Deck, scenes: Scenes) -> str:
    """Return the JSON that main.js reads, escaped for a <script> element."""
    fragments = InternTable[str]()
    frames = [
        _encode_frame(deck, slide, boxes, fragments)
        for slide, boxes in zip(deck.slides, scenes.focus_boxes)
    ]
    elements = [fragments.intern_items(tags) for tags in scenes.sprites.elements]
    data = {
        "frames": frames,
        "elements": elements,
        "fragments": fragments.to_list(),
        "timelines": {name: compute_splices(x) for name, x in scenes.indices_by_variant.items()},
        "labels": load_catalog(deck.style.lang)["player"],
        "fontSize": FONT_SIZE,
        "frameMilliseconds": min(round(1000 * deck.seconds), _MAX_FRAME_MILLISECONDS),
        "isPracticing": deck.starts_in_practice_mode,
    }
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    return re.sub(r"<(?=/?script|!--)", r"\\u003c", text, flags=re.IGNORECASE)


def _encode_frame(
    deck: Deck, slide: Slide, focus_boxes: list[Rect], fragments: InternTable[str]
) -> dict[str, object]:
    def encode_equation(slide: Slide) -> dict[str, object]:
        # The markup of a quantity recurs in many equations, and is stored once.
        parts = re.split(r"(?=<mrow|<math)", _render_equation(deck, slide))
        indices = fragments.intern_items(parts)
        return {"fragments": indices, "description": deck.describe_slide(slide)}

    return {
        "step": slide.position,
        "phase": slide.phase,
        "keys": slide.result_keys,
        "equation": encode_equation(slide),
        "question": encode_equation(question) if (question := conceal_slide(slide)) else None,
        "focusBoxes": [list(map(round, box)) for box in focus_boxes],
    }
