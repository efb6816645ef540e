"""The output of a model with its samples: over the plane, along a line, or against the targets."""

from contextlib import suppress
from itertools import count

lazy import numpy as np

from ....data import Array, Dataset
from ....symbolic.style import Style
from ....training.recording import TrainingFrame, TrainingRun
from ...elements import Element, Group, Markers
from ...geometry import Point, Rect
from ...text import Marker, Spans
from .charts import Axes, Scale
from .colors import Palette, make_heat_map, make_key

GRID_SIDE, MAX_LARGE_MARKERS, MAX_LISTED_CLASSES = 64, 20, 10
TARGET_LEVEL_COUNT = 9  # of the colors of a regression's samples


class OutputPanel:
    """A regression of several outputs shows its first."""

    def __init__(self, run: TrainingRun, box: Rect, palette: Palette, style: Style) -> None:
        self._palette, samples = palette, run.samples
        self._sets = [each for each in (samples, run.validation_samples) if each is not None]
        X = np.concatenate([each.X for each in self._sets])
        self.input_count = X.shape[1]
        output_count = run[0].predict(X[:1]).shape[1]
        is_distribution = np.allclose(samples.D.sum(axis=1), 1) and samples.D.min() >= 0
        self.is_multiclass = output_count > 1 and (samples.D.shape[1] == 1 or is_distribution)
        targets = np.concatenate([*map(self._get_targets, self._sets)])
        self._labels: Array = np.unique(targets)
        if self.is_multiclass:
            self._labels = np.arange(output_count)
        self._has_classes = self.is_multiclass or len(self._labels) == 2
        self._target_scale = Scale.enclose(targets, margin=0)

        output_scale = Scale.enclose(np.arange(2) if self.is_multiclass else targets, 0.15)
        names = samples.feature_names or (("x",) if self.input_count == 1 else ("x₁", "x₂"))
        if self.input_count <= 2:
            y_scale = Scale.enclose(X[:, 1]) if self.input_count == 2 else output_scale
            self.axes = Axes(box, Scale.enclose(X[:, 0]), y_scale)
        else:
            classes = Scale(self._labels[0] - 0.5, self._labels[-1] + 0.5, min_step=1)
            self.axes = Axes(box, classes if self._has_classes else output_scale, output_scale)
            names = "d", "y"
        elements = self.axes.paint_scales(names[0], names[1] if names[1:] else "y", style)
        if self.input_count <= 2:
            elements += self._paint_samples([*map(self._locate_samples, self._sets)])
        self._background = Group("samples", tuple(elements))
        self.legend = self._make_legend(samples, style)

    def make_grid(self, side: int) -> Array:
        """Return inputs at the centers of the pixels, by rows from the top, or along the line."""
        fractions = (np.arange(side) + 0.5) / side
        xs, ys = (np.interp(fractions, (0, 1), scale[:2]) for scale in self.axes[1:])
        if self.input_count == 1:
            return np.column_stack([xs])
        return np.column_stack([np.tile(xs, side), np.repeat(ys[::-1], side)])

    def paint(self, frame: TrainingFrame) -> list[Element]:
        elements: list[Element] = [self._background]
        with suppress(ArithmeticError, ValueError):  # an overflow, or a point outside the domain
            elements.insert(0, Group("output", self._paint_output(frame)))
        return elements

    def _paint_output(self, frame: TrainingFrame) -> tuple[Element, ...]:
        axes, palette = self.axes, self._palette
        if self.input_count > 2:
            points = [self._locate_outputs(each, frame.predict(each.X)) for each in self._sets]
            xs, ys = (axes.x[:2], (1, 1)) if self.is_multiclass else (axes.y[:2], axes.y[:2])
            return axes.make_curve(xs, ys, "muted_edge", 1.5), *self._paint_samples(points)
        Y = frame.predict(grid := self.make_grid(GRID_SIDE))
        if self.input_count == 1:
            colors = map(palette.get_color, count()) if self.is_multiclass else ["foreground"]
            return tuple(axes.make_curve(grid, y, color, 3) for y, color in zip(Y.T, colors))
        if self.is_multiclass:
            margins = np.diff(np.sort(Y)[:, -2:])[:, 0].clip(0, 1)
            pixels = palette.compute_class_pixels(Y.argmax(axis=1), margins, len(Y.T))
        else:
            pixels = palette.compute_signed_pixels(2 * self._target_scale.to_fractions(Y[:, 0]) - 1)
        return (make_heat_map(axes.box, pixels),)

    def _get_targets(self, samples: Dataset) -> Array:
        is_one_hot = self.is_multiclass and samples.D.shape[1] > 1
        return (samples.D.argmax(axis=1) if is_one_hot else samples.D[:, 0]).astype(float)

    def _locate_samples(self, samples: Dataset) -> tuple[Point, ...]:
        heights = self._get_targets(samples) * (not self.is_multiclass)
        return self.axes.to_points(
            samples.X[:, 0], samples.X[:, 1] if self.input_count == 2 else heights
        )

    def _locate_outputs(self, samples: Dataset, Y: Array) -> tuple[Point, ...]:
        """Return each target with its output. A class is spread out, and has its own output."""
        targets = self._get_targets(samples)
        offsets = np.linspace(-0.3, 0.3, len(Y)) * self._has_classes
        columns = targets.astype(int) if self.is_multiclass else 0
        return self.axes.to_points(targets + offsets, Y[np.arange(len(Y)), columns])

    def _paint_samples(self, points_by_set: list[tuple[Point, ...]]) -> list[Markers]:
        palette, markers = self._palette, []
        size = 20 if len(self._sets[0]) <= MAX_LARGE_MARKERS else 11
        for is_validation, (samples, points) in enumerate(zip(self._sets, points_by_set)):
            targets = self._get_targets(samples)
            if self._has_classes:
                indices = np.searchsorted(self._labels, targets)
            else:
                indices = (
                    self._target_scale.to_fractions(targets) * (TARGET_LEVEL_COUNT - 1)
                ).round()
            for k in np.unique(indices).astype(int).tolist():
                centers = tuple(point for point, index in zip(points, indices) if index == k)
                is_round = palette.is_round(k) or not self._has_classes
                if is_validation:
                    markers.append(Markers(centers, size + 4, None, "foreground", is_round))
                if self._has_classes or self.input_count != 2:
                    fill = palette.get_color(k * self._has_classes)
                    stroke = "foreground" if palette.is_grayscale else "background"
                else:  # the heat map's color for the target, over an opaque marker
                    markers.append(Markers(centers, size, "background"))
                    level = 2 * k / (TARGET_LEVEL_COUNT - 1) - 1
                    fill, stroke = palette.format_signed_color(level), "edge"
                markers.append(Markers(centers, size, fill, stroke, is_round))
        return markers

    def _make_legend(self, samples: Dataset, style: Style) -> list[Spans]:
        palette, legend = self._palette, []
        if self._has_classes and self.input_count <= 2 and len(self._labels) <= MAX_LISTED_CLASSES:
            names = [style.translate("runs.class", style.format_number(k)) for k in self._labels]
            if samples.target_names and len(samples.target_names) == len(names):
                names = list(samples.target_names)
            for k, name in enumerate(names):
                marker: Marker = "circle" if palette.is_round(k) else "square"
                legend.append(make_key(marker, name, palette.get_color(k)))
        elif self.input_count == 2 and not self._has_classes:
            for level, target in zip((-1, 1), self._target_scale):
                name = f"d = {style.format_number(target)}"
                legend.append(make_key("circle", name, palette.format_signed_color(level)))
        if len(self._sets) > 1:
            legend.append(make_key("frame", style.translate("runs.validation"), "foreground"))
        return legend
