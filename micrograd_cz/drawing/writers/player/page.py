"""The player as one HTML page, with its script, style and data inlined."""

import json
import re
from html import escape
from importlib.resources import files
from string import Template

from ....locales import load_catalog
from ....symbolic.mathml import to_html
from ...elements import Shape, Text
from ...geometry import Size
from ...theme import CSS_FONT_FAMILY, FONT_SIZE, THEMES
from ..deck import Deck, Slide
from .svg import render_element
from .timeline import StringTable, Timeline

PICTURE_AREA = Size(1850, 760)

# Each module precedes those that import it.
_MODULES = (
    "theme",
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
        title=escape(deck.title),
        subtitle=escape(deck.subtitle.replace(" = ", "\u00a0=\u00a0")),
        style=_render_theme(deck) + _read_resource("player.css"),
        width=figure.size.width,
        height=figure.size.height,
        scene="".join(map(render_element, figure.get_elements(deck.slides[0].position))),
        equation=_render_equation(deck, deck.slides[0]),
        last_index=len(deck.slides) - 1,
        phase_buttons="".join(phase_buttons) if len(phase_buttons) > 1 else "",
        data=_encode_data(deck),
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
        f"font-family: {CSS_FONT_FAMILY}",
        f"background: {'transparent' if theme.transparent else 'var(--background)'}",
        *(f"--{role}: {color}" for role, color in colors.items()),
    ]
    rules = [
        f":root {{ {'; '.join(declarations)} }}",
        *(f"tspan.{role} {{ fill: var(--{role}) }}" for role in colors),
        *(f"tspan.{role} {{ font-style: italic }}" for role in theme.italic_colors),
    ]
    return "\n".join(rules) + "\n"


def _render_equation(deck: Deck, slide: Slide) -> str:
    paragraphs = "".join(f"<p>{to_html(line, deck.style)}</p>" for line in slide.lines)
    return f"<h2>{escape(slide.heading)}</h2>{paragraphs}"


def _encode_data(deck: Deck) -> str:
    """Return the JSON that main.js reads, escaped for a <script> element."""
    timeline, fragments = Timeline(), StringTable()
    frames = [_encode_frame(deck, slide, timeline, fragments) for slide in deck.slides]
    data = {
        "frames": frames,
        "tags": timeline.tags.to_list(),
        "fragments": fragments.to_list(),
        "labels": load_catalog(deck.style.lang)["player"],
        "fontSize": FONT_SIZE,
        "frameMilliseconds": min(round(1000 * deck.seconds), _MAX_FRAME_MILLISECONDS),
        "isPracticing": deck.starts_in_practice_mode,
    }
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    return re.sub(r"<(?=/?script|!--)", r"\\u003c", text, flags=re.IGNORECASE)


def _encode_frame(
    deck: Deck, slide: Slide, timeline: Timeline, fragments: StringTable
) -> dict[str, object]:
    elements = deck.figure.get_elements(slide.position)
    # The markup of a quantity recurs in many equations, and is stored once.
    equation_fragments = re.split(r"(?=<mrow|<math)", _render_equation(deck, slide))
    highlights = [each for each in elements if isinstance(each, Shape) and each.stroke == "accent"]
    results = [
        each
        for each in elements
        if isinstance(each, Text) and any(span.source_step == slide.position for span in each.spans)
    ]
    return {
        "step": slide.position,
        "phase": slide.phase,
        "keys": slide.result_keys,
        "description": deck.describe_slide(slide),
        "fragmentIndices": fragments.intern_strings(equation_fragments),
        "splices": timeline.add_frame(elements),
        "highlightBoxes": [list(map(round, each.box)) for each in highlights],
        "resultBoxes": [list(map(round, each.box)) for each in results],
    }
