"""The axes of a plot, with its theme, its language and text that is legible on a slide."""

from itertools import chain, count
from typing import TYPE_CHECKING, Any

lazy import numpy as np
lazy from matplotlib import pyplot

from ..data import ArrayLike
from ..drawing.theme import Color, ThemeName, get_theme
from ..symbolic.style import Style
from ..utils.extras import require_extra

if TYPE_CHECKING:
    from matplotlib.axes import Axes as Axes
else:
    Axes = Any  # so that help() can read the annotations without matplotlib

SERIES_COLORS: list[Color] = ["value", "gradient", "positive", "negative", "accent", "foreground"]
MARKERS = "os^DvP*Xph"
LINE_STYLES = ["-", "--", "-.", ":"]


class Canvas:
    """The validated options of a plot. No figure exists before `open_axes`.

    A series is a set of artists in one color. Its index counts from the first that `ax` lacks.
    """

    def __init__(self, ax: Axes | None, lang: str, theme: ThemeName) -> None:
        require_extra("matplotlib", "a plot")
        self.style, self.colors = Style(lang), get_theme(theme).colors
        self._ax = ax
        artists = [*ax.lines, *ax.collections] if ax else []
        self.first_series = 1 + max((getattr(each, "series", -1) for each in artists), default=-1)
        self._labels = {each.get_label() for each in artists}

    def translate(self, text: str) -> str:
        return self.style.translate(f"plots.{text}")

    def get_series_color(self, index: int) -> str:
        return self.colors[SERIES_COLORS[(self.first_series + index) % len(SERIES_COLORS)]]

    def add_curve(self, x: ArrayLike, y: ArrayLike, index: int, label: str, **style: Any) -> None:
        """Plot a curve of the series `index`. A `label` that the axes already have is numbered."""
        style = {"lw": 3, "color": self.get_series_color(index), **style}
        (line,) = self.open_axes().plot(x, y, label=self._make_unique(label), **style)
        vars(line)["series"] = self.first_series + index

    def add_samples(self, x: ArrayLike, y: ArrayLike, index: int, label: str, size: float) -> bool:
        """Plot the points of the series `index`, unless the axes have them. Return whether new."""
        ax, points = self.open_axes(), np.column_stack([x, y])
        if any(np.array_equal(each.get_offsets(), points) for each in ax.collections):
            return False
        series = self.first_series + index
        markers = ax.scatter(
            x,
            y,
            s=size,
            color=self.get_series_color(index),
            marker=MARKERS[series % len(MARKERS)],
            edgecolor=self.colors["background"],
            zorder=3,
            label=self._make_unique(label),
        )
        vars(markers)["series"] = series
        return True

    def _make_unique(self, label: str) -> str:
        candidates = chain([label], (f"{label} ({number})" for number in count(2)))
        return next(candidate for candidate in candidates if candidate not in self._labels)

    def open_axes(self) -> Axes:
        if self._ax is None:
            figure, self._ax = pyplot.subplots(figsize=(12.8, 7.2), dpi=150, layout="constrained")
            figure.set_facecolor(self.colors["background"])
        return self._ax

    def label_axes(self, x: str, y: str, title: str = "", legend_outside: bool = False) -> Axes:
        """Add the labels and the legend, in a font size that grows with the axes."""
        ax, foreground = self.open_axes(), self.colors["foreground"]
        size = min(max(2.4 * ax.bbox.width / ax.figure.dpi, 9), 20)
        ax.set_facecolor(self.colors["background"])
        ax.set_xlabel(x, fontsize=size, color=foreground, parse_math=False)
        ax.set_ylabel(y, fontsize=size, color=foreground, parse_math=False)
        ax.set_title(title, fontsize=1.1 * size, color=foreground, parse_math=False)
        ax.tick_params(which="both", labelsize=0.9 * size, colors=foreground)
        ax.spines[["top", "right"]].set_visible(False)
        ax.spines[["bottom", "left"]].set_color(foreground)
        for axis in (ax.xaxis, ax.yaxis):
            axis.get_offset_text().set_fontsize(0.9 * size)
            if self.style.lang != "en" and axis.get_scale() == "linear":  # decimal commas
                axis.set_major_formatter(lambda tick, _: self.style.format_number(tick, 12))
        self._add_legend(ax, 0.9 * size, legend_outside)
        return ax

    def _add_legend(self, ax: Axes, font_size: float, is_outside: bool) -> None:
        # Explicit handles, since matplotlib would drop a label that starts with an underscore.
        handles = [
            artist
            for artist in (*ax.lines, *ax.collections)
            if not str(artist.get_label()).startswith(("_child", "_nolegend_"))
        ]
        if len(handles) < 2:
            return
        position: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
        legend = ax.legend(
            handles=handles,
            fontsize=font_size,
            facecolor=self.colors["background"],
            labelcolor=self.colors["foreground"],
            **(position if is_outside else {}),
        )
        for text in legend.get_texts():
            text.set_parse_math(False)
