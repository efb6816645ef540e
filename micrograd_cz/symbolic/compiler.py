"""The one place that calls Typst: a fixed template of this package, with its data as JSON."""

import json
import re
import unicodedata
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal

lazy import typst

_PACKAGE_DIRECTORY = Path(__file__).parent.parent
_GLYPH_PROBE = b"""#set text(font: "New Computer Modern")
#sys.inputs.text"""
_UNCOMMON_CHARACTER = re.compile(r"[^ -~À-žΑ-Ρα-ω−×⋅·≈∂∑]")
_ESCAPE = re.compile(r"\\(?:u....|.)")  # in JSON


def compile_template(
    template: str,
    data: Mapping[str, object],
    format: Literal["pdf", "svg", "png"],
    *,
    pixels_per_point: float = 1,
    is_tagged: bool = False,
) -> list[bytes]:
    """Return a PNG or an SVG for each page, or one PDF. `template` is relative to the package.

    With `is_tagged`, a PDF has the structure that a screen reader needs.
    """
    compiler = _create_compiler(template, data)
    result = compiler.compile(format=format, ppi=72 * pixels_per_point, pdf_tags=is_tagged)
    assert result is not None
    return result if isinstance(result, list) else [result]


def query_template(template: str, data: Mapping[str, object]) -> Any:
    """Return the value of the `metadata` element that `template` labels <result>."""
    return json.loads(_create_compiler(template, data).query("<result>", field="value", one=True))


def _create_compiler(template: str, data: Mapping[str, object]) -> typst.Compiler:
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    # A control character has no glyph, so it becomes a space.
    text = _ESCAPE.sub(lambda match: match[0] if match[0][1] in 'n"\\' else " ", text)
    characters = sorted(set(_UNCOMMON_CHARACTER.findall(text)))
    needs_system_fonts = any([*map(_needs_system_font, characters)])  # each one is checked
    return typst.Compiler(
        _PACKAGE_DIRECTORY / template,
        root=_PACKAGE_DIRECTORY,
        font_paths=_load_fonts(needs_system_fonts),
        sys_inputs={"data": text},
    )


@cache
def _load_fonts(include_system_fonts: bool) -> typst.Fonts:
    return typst.Fonts(include_system_fonts=include_system_fonts)


@cache
def _needs_system_font(character: str) -> bool:
    """Return whether Typst's own fonts lack `character`. Raise if the system's do too."""
    for include_system_fonts in (False, True):
        if _has_glyph(character, _load_fonts(include_system_fonts)):
            return include_system_fonts
    name = f"U+{ord(character):04X} {unicodedata.name(character, '')}".strip()
    raise ValueError(
        f"no installed font has the character {character!r} ({name}); install one that does, "
        "such as a Noto font, or change the label or the title"
    )


def _has_glyph(character: str, fonts: typst.Fonts) -> bool:
    """Typst silently draws a missing glyph as a box, except in PDF/A, which forbids that."""
    try:
        compiler = typst.Compiler(_GLYPH_PROBE, font_paths=fonts, sys_inputs={"text": character})
        compiler.compile(format="pdf", pdf_standards="a-2b", timestamp=0)
    except typst.TypstError, UnicodeEncodeError:
        return False
    return True
