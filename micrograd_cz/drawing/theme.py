"""Every color and font size of a picture. Other modules name a color by its role."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from ..utils.validation import validate_choice

type ThemeName = Literal["light", "dark", "print"]
type TextColor = Literal[
    "foreground", "muted", "value", "gradient", "positive", "negative", "alert"
]
type FillColor = Literal["background", "node", "header", "shared", "active_fill", "active_header"]
type LineColor = Literal["edge", "muted_edge", "accent"]
type Color = TextColor | FillColor | LineColor

FONT_SIZE, TITLE_FONT_SIZE = 20, 24  # in points


@dataclass(frozen=True)
class Theme:
    """Each text color has a contrast of at least 4.5:1 on each fill color."""

    colors: Mapping[str, str]  # by Color
    italic_colors: tuple[Color, ...] = ()  # roles that italics mark in place of a hue
    transparent: bool = False


# Blue and orange stay distinct for color-blind viewers.
# fmt: off
THEMES: dict[ThemeName, Theme] = {
    "light": Theme({
        "foreground": "#1F2933", "muted": "#566170", "value": "#005C97", "gradient": "#AB3F00",
        "positive": "#006B4F", "negative": "#9C3573", "alert": "#B3151B",
        "background": "#FFFFFF", "node": "#FFFFFF", "header": "#EBF0F6", "shared": "#F0E9FA",
        "active_fill": "#FFF7E0", "active_header": "#FFE29A",
        "edge": "#4F5E75", "muted_edge": "#B4BCC6", "accent": "#DB8E00",
    }),
    "dark": Theme({
        "foreground": "#EDF1F7", "muted": "#B0BAC8", "value": "#7CC7FF", "gradient": "#FFAE70",
        "positive": "#63DBB0", "negative": "#F5A3D3", "alert": "#FF9E99",
        "background": "#14181F", "node": "#1C222C", "header": "#323D4D", "shared": "#3A3052",
        "active_fill": "#2E2919", "active_header": "#54430F",
        "edge": "#8E9CB0", "muted_edge": "#505B6B", "accent": "#FFC233",
    }),
    "print": Theme({
        "foreground": "#000000", "muted": "#555555", "value": "#000000", "gradient": "#000000",
        "positive": "#000000", "negative": "#444444", "alert": "#000000",
        "background": "#FFFFFF", "node": "#FFFFFF", "header": "#EAEAEA", "shared": "#DEDEDE",
        "active_fill": "#F4F4F4", "active_header": "#D2D2D2",
        "edge": "#555555", "muted_edge": "#AAAAAA", "accent": "#000000",
    }, italic_colors=("gradient",)),
}
# fmt: on


def get_theme(name: ThemeName = "light", transparent: bool = False) -> Theme:
    return replace(THEMES[validate_choice("theme", name, THEMES)], transparent=transparent)
