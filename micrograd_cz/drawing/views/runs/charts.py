"""Axes with scales, and the chart of the loss."""

import math
from collections.abc import Sequence
from typing import NamedTuple

lazy import numpy as np

from ....data import Array, ArrayLike
from ....symbolic.labels import parse_label
from ....symbolic.style import Style
from ....training.recording import TrainingFrame, TrainingRun
from ....utils.formatting import truncate_text
from ...elements import Curve, Element, Group, Markers, Shape, TextBox
from ...geometry import Point, Rect, make_polyline
from ...text import Span, make_span
from .colors import make_key

MAX_CURVE_POINTS, MAX_TICK_COUNT = 400, 6
DIGIT_WIDTH, LINE_HEIGHT = 10, 26
AXIS_MARGIN = 90  # for the labels of a vertical scale
LOG_SCALE_RATIO = 100  # of the highest loss to the lowest, above which the scale is logarithmic


class Scale(NamedTuple):
    low: float
    high: float
    is_log: bool = False
    min_step: float = 0  # between ticks

    @classmethod
    def enclose(cls, numbers: Array, margin: float = 0.08) -> Scale:
        low, high = float(numbers.min()), float(numbers.max())
        padding = margin * (high - low) if low < high else max(abs(low), 1)
        return cls(low - padding, high + padding)

    def to_fractions(self, numbers: ArrayLike) -> Array:
        """Return the position of each number from 0 to 1, clipped to that range."""
        values = np.append(np.nan_to_num(np.clip(numbers, self.low, self.high)), self[:2])
        values = np.log(values) if self.is_log else values
        return np.asarray((values[:-2] - values[-2]) / (values[-1] - values[-2]))

    def label_ticks(self, length: float, is_horizontal: bool, style: Style) -> dict[float, str]:
        """Return the most ticks whose labels fit along an axis of `length`."""
        for count in range(MAX_TICK_COUNT, 0, -1):
            labels = {tick: style.format_number(tick, 6) for tick in self._list_ticks(count)}
            longest = max(map(len, labels.values()), default=0)
            extent = DIGIT_WIDTH * (longest + 2) if is_horizontal else LINE_HEIGHT
            if all(length * np.diff(self.to_fractions([*labels])) >= extent):
                break
        return labels

    def _list_ticks(self, max_count: int) -> list[float]:
        """Return round numbers, or powers of ten on a logarithmic scale."""
        low, high = map(math.log10, self[:2]) if self.is_log else self[:2]
        least_step = max((high - low) / max_count, self.min_step, self.is_log)
        unit = 10.0 ** math.floor(math.log10(least_step))
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= least_step)
        ticks = [k * step for k in range(math.ceil(low / step), math.floor(high / step) + 1)]
        return [10**tick for tick in ticks] if self.is_log else ticks


class Axes(NamedTuple):
    box: Rect
    x: Scale
    y: Scale

    def to_points(self, xs: ArrayLike, ys: ArrayLike) -> tuple[Point, ...]:
        lefts = self.box.left + self.box.width * self.x.to_fractions(xs)
        tops = self.box.bottom - self.box.height * self.y.to_fractions(ys)
        return tuple(map(Point, lefts.round(1).tolist(), tops.round(1).tolist()))

    def make_curve(
        self, xs: ArrayLike, ys: ArrayLike, color: str, width: float = 2.5, is_dashed: bool = False
    ) -> Curve:
        return Curve(tuple(make_polyline(self.to_points(xs, ys))), color, width, is_dashed)

    def paint_scales(self, x_name: str, y_name: str, style: Style) -> list[Element]:
        """Return a frame with its scales. That of y is on the right, away from the edges."""
        box = self.box
        elements: list[Element] = [Shape(box, None, "edge", radius=0)]
        for tick, label in self.x.label_ticks(box.width, True, style).items():
            ((x, y),) = self.to_points(tick, self.y.low)
            elements.append(Curve(tuple(make_polyline([Point(x, y), Point(x, y + 5)]))))
            text_box = Rect(x - 60, y + 5, 120, LINE_HEIGHT)
            elements.append(TextBox(text_box, ((Span(label, "muted"),),)))
        for tick, label in self.y.label_ticks(box.height, False, style).items():
            ((x, y),) = self.to_points(self.x.high, tick)
            elements.append(Curve(tuple(make_polyline([Point(x, y), Point(x + 5, y)]))))
            text_box = Rect(x + 9, y - LINE_HEIGHT / 2 - 3, AXIS_MARGIN - 9, LINE_HEIGHT)
            elements.append(TextBox(text_box, ((Span(label, "muted"),),), "left", wraps=True))
        max_length = int(box.width / DIGIT_WIDTH) - 8
        x_label, y_label = (
            make_span(parse_label(truncate_text(name, max_length)), style)
            for name in (x_name, y_name)
        )
        x_box = Rect(box.left, box.bottom + LINE_HEIGHT, box.width, LINE_HEIGHT)
        elements.append(TextBox(x_box, ((x_label,),)))
        elements.append(
            TextBox(x_box._replace(top=box.top - 36).translate(28, 0), ((y_label,),), "right")
        )
        return elements


class LossChart:
    """The loss of `run` by epoch, with a cursor. `runs` share a scale, unless a loss exploded."""

    def __init__(
        self, run: TrainingRun, runs: Sequence[TrainingRun], box: Rect, style: Style
    ) -> None:
        peers = [each for each in runs if not _has_exploded(each)]
        curves = [*_list_curves(each) for each in ([run] if _has_exploded(run) else peers)]
        losses = np.concatenate(curves)[:, 1]
        low, high = float(losses.min()), float(losses.max())
        y_scale = Scale.enclose(np.array([low, high, 0]), 0.12)._replace(low=min(low, 0))
        if 0 < LOG_SCALE_RATIO * low < high:
            y_scale = Scale(low, high, is_log=True)
        last_epoch = max(1, *(each[-1].epoch for each in runs))
        self._axes = axes = Axes(box, Scale(0, last_epoch, min_step=1), y_scale)
        elements = axes.paint_scales(style.translate("runs.epoch"), "E", style)
        self.legend = []
        chance_loss = run.history.chance_loss
        if chance_loss is not None and y_scale.low < chance_loss < y_scale.high:
            elements.append(axes.make_curve([0, last_epoch], [chance_loss] * 2, "accent", 1.5))
            self.legend.append(make_key("line", style.translate("runs.chance"), "accent"))
        for is_validation, points in enumerate(_list_curves(run)):
            epochs, losses = _thin_curve(points).T
            elements.append(axes.make_curve(epochs, losses, "edge", 2, bool(is_validation)))
            if is_validation:
                name = style.translate("runs.validation loss")
                self.legend.append(make_key("dashed line", name, "edge"))
        self._background = Group("loss", tuple(elements))

    def paint(self, frame: TrainingFrame) -> list[Element]:
        axes = self._axes
        line = axes.make_curve([frame.epoch] * 2, axes.y[:2], "muted_edge", 1.3)
        dot = Markers(axes.to_points(frame.epoch, frame.loss), 13, "foreground", "background")
        return [self._background, Group("cursor", (line, dot))]


def _has_exploded(run: TrainingRun) -> bool:
    return max(frame.loss for frame in run) > 3 * abs(run[0].loss)


def _list_curves(run: TrainingRun) -> list[Array]:
    """Return the finite rows (epoch, loss) of training, and of validation if there are any."""
    training = {frame.epoch: frame.loss for frame in run}
    if (run.options.get("batch_size") or math.inf) >= run.history.sample_count:
        training = dict(enumerate(run.history.loss)) | training  # each is before its one update
    curves: list[dict[int, float]] = [training]
    if (initial_loss := run[0].validation_loss) is not None:
        curves.append(dict(enumerate([initial_loss, *run.history.validation_loss])))
    arrays = [np.array(sorted(curve.items())) for curve in curves]
    return [rows[(rows[:, 0] <= run[-1].epoch) & np.isfinite(rows[:, 1])] for rows in arrays]


def _thin_curve(points: Array) -> Array:
    """Keep the extremes of each interval, so that an oscillation stays visible."""
    if len(points) <= MAX_CURVE_POINTS:
        return points
    intervals = np.array_split(points, MAX_CURVE_POINTS // 2)
    return np.array(
        [*rows[sorted({rows[:, 1].argmin(), rows[:, 1].argmax()})] for rows in intervals]
    )
