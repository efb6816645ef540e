"""A network whose neurons show their outputs, and whose edges show their weights."""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

lazy import numpy as np

from ....data import Array
from ....engine import Value
from ....network import Architecture, Edge, compute_forward_pass
from ....network.forward import ForwardPass
from ....symbolic.expressions import Symbol
from ....symbolic.style import Style
from ....tracing.batch import BatchFunction
from ....training.recording import TrainingFrame, TrainingRun
from ...elements import Curve, Element, Group, Shape, TextBox
from ...geometry import Point, Rect, Size, make_smooth_path
from ...text import Marker, Span, make_span
from .charts import Axes, Scale
from .colors import Palette, make_heat_map, make_key
from .outputs import OutputPanel

MAX_ROWS, MAX_COLUMNS, LANE_PITCH = 8, 7, 10
GRID_SIDE, MAX_NEURON_SIDE, LABEL_HEIGHT = 24, 104, 28


def _elide[T](items: Sequence[T], max_count: int) -> list[T | None]:
    """Return at most `max_count` items, with None in place of the middle ones."""
    if len(items) <= max_count:
        return list(items)
    return [*items[: max_count // 2], None, *items[-((max_count - 1) // 2) :]]


def _paint_label(j: int, top: Point, style: Style) -> TextBox:
    box = Rect(top.x - 50, top.y, 100, LABEL_HEIGHT - 4)
    return TextBox(box, ((make_span(Symbol("y", str(j)), style),),))


class NetworkPanel:
    """A single output neuron has no box of its own: its edges lead to the output panel."""

    def __init__(
        self, run: TrainingRun, box: Rect, output: OutputPanel, palette: Palette, style: Style
    ) -> None:
        assert run.graph is not None
        self._graph, self._palette = run.graph, palette
        self._grid = output.make_grid(GRID_SIDE) if output.input_count <= 2 else None
        self._boxes: dict[int, Rect] = {}
        elements = self._arrange_neurons(box, style)
        ports = {j: Point(each.left, each.center.y) for j, each in self._boxes.items()}
        first_output, panel = self._graph.outputs[0], output.axes.box
        ports.setdefault(first_output, Point(panel.left, panel.center.y))
        if not output.is_multiclass:
            top = Point(panel.left + 25, panel.top - LABEL_HEIGHT)
            elements.append(_paint_label(first_output, top, style))
        self._background = Group("neurons", tuple(elements))
        self._lane_counts = Counter[tuple[Rect, bool]]()  # above and below each neuron
        self._routes = {
            (j, i): self._route_edge(self._boxes[i], port)
            for j, port in ports.items()
            for i in self._boxes
            if i in self._graph.get_predecessors(j)
        }
        self._max_weight = max(
            (abs(self._get_weight(frame, edge)) for frame in run for edge in self._routes),
            default=0,
        )
        limit = style.format_number(self._max_weight, 2)
        negative_marker: Marker = "dashed line" if palette.is_grayscale else "line"
        self.legend = [
            make_key("line", style.translate("runs.positive"), palette.get_color(1)),
            make_key(negative_marker, style.translate("runs.negative"), palette.get_color(0)),
            (Span(style.translate("runs.width", limit)),),
        ]

    def _arrange_neurons(self, box: Rect, style: Style) -> list[Element]:
        """Give each neuron that is shown its box, and return the frames and the labels."""
        graph, elements = self._graph, list[Element]()
        has_output_boxes = len(graph.outputs) > 1
        all_layers = graph.layers if has_output_boxes else graph.layers[:-1]
        layers = _elide(all_layers, MAX_COLUMNS)
        columns = [_elide(layer, MAX_ROWS) if layer else [None] for layer in layers]
        row_count = max(map(len, columns))
        side = min(
            MAX_NEURON_SIDE, box.height / row_count - LABEL_HEIGHT, box.width / len(columns) / 2
        )
        side = side if self._grid is not None else min(side, 36)
        self._max_stroke_width = 3.5 + 12 / max(row_count, 3)
        x_pitch = (box.width - side) / (len(columns) - (0.8 if has_output_boxes else 0.15))
        y_pitch = min(box.height / row_count, 2 * side + LABEL_HEIGHT)
        for column, (layer, neurons) in enumerate(zip(layers, columns)):
            for row, j in enumerate(neurons):
                y = box.center.y - LABEL_HEIGHT / 2 + y_pitch * (row - (len(neurons) - 1) / 2)
                center = Point(box.left + 8 + side / 2 + column * x_pitch, y)
                frame = Rect.from_center(center, Size(side, side))
                if j is None:
                    count = len(layer) - MAX_ROWS if layer else len(all_layers) - MAX_COLUMNS
                    lines = (Span("⋮" if layer else "⋯"),), (Span(f"+{count + 1}", "muted"),)
                    elements.append(TextBox(frame.expand(30, 10).translate(0, 12), lines))
                    continue
                self._boxes[j] = frame
                radius = math.inf if self._grid is None else 0
                elements.append(Shape(frame, None, "edge", radius=radius))
                elements.append(_paint_label(j, Point(center.x, frame.bottom - 2), style))
        return elements

    def _route_edge(self, source: Rect, end: Point) -> tuple[Point, ...]:
        """Return a path that passes beside each neuron that is in its way."""
        points = [start := Point(source.right, source.center.y)]
        for left in sorted(
            {box.left for box in self._boxes.values() if start.x < box.left < end.x}
        ):
            y = start.y + (end.y - start.y) * (left - start.x) / (end.x - start.x)
            for box in self._boxes.values():
                if box.left == left and box.top - 8 < y < box.bottom + LABEL_HEIGHT:
                    is_above = y <= box.center.y
                    self._lane_counts[box, is_above] += 1
                    offset = LANE_PITCH * self._lane_counts[box, is_above]
                    y = box.top - offset if is_above else box.bottom + LABEL_HEIGHT + offset
                    break
            points += [Point(left, y), Point(left + source.width, y)]
        return tuple(make_smooth_path([*points, end]))

    def paint(self, frame: TrainingFrame) -> list[Element]:
        edges = []
        for edge, route in self._routes.items():
            w = self._get_weight(frame, edge)
            # Linear for small weights and logarithmic for large ones, which a divergence has.
            fraction = math.asinh(abs(w)) / max(math.asinh(self._max_weight), 1)
            width = 0.2 + fraction * self._max_stroke_width
            is_dashed = self._palette.is_grayscale and w < 0
            edges.append(Curve(route, self._palette.get_color(w > 0), round(width, 1), is_dashed))
        outputs = {}
        with suppress(ArithmeticError, ValueError):  # an overflow, or a point outside the domain
            outputs = {} if self._grid is None else self._compute_outputs(frame, self._grid)
        maps = [Group("neuron", (self._paint_output(j, y),)) for j, y in outputs.items()]
        return [Group("weights", tuple(edges)), *maps, self._background]

    def _paint_output(self, j: int, y: Array) -> Element:
        graph, box, role = self._graph, self._boxes[j], self._graph.get_role(j)
        if role != "input" and graph.get_activation(j).name == "sigmoid":
            levels = 2 * y - 1  # the sign is that of ξ
        else:
            levels = y / (abs(y).max() if role == "input" else max(abs(y).max(), 1))
        if len(y) == GRID_SIDE:
            axes = Axes(box, Scale(0, GRID_SIDE - 1), Scale(-1.15, 1.15))
            return axes.make_curve(np.arange(GRID_SIDE), levels, "foreground")
        if role == "output" and graph.softmax:  # a probability, in the color of its class
            classes, class_count = np.full(len(y), graph.outputs.index(j)), len(graph.outputs)
            return make_heat_map(box, self._palette.compute_class_pixels(classes, y, class_count))
        return make_heat_map(box, self._palette.compute_signed_pixels(levels))

    def _get_weight(self, frame: TrainingFrame, edge: Edge) -> float:
        if isinstance(frame.weights, dict):
            return frame.weights[edge]
        row, column = map(self._graph.get_index_in_layer, edge)
        return float(frame.weights[self._graph.get_depth(edge[1])][row - 1, column])

    def _compute_outputs(self, frame: TrainingFrame, X: Array) -> dict[int, Array]:
        """Return the output of each neuron that is shown, for each row of X."""
        graph, weights = self._graph, frame.weights
        outputs = dict(zip(graph.inputs, X.T))
        if graph.is_layered and isinstance(weights, list):
            ops = tuple(graph.get_activation(layer[0]) for layer in graph.layers[1:])
            architecture = Architecture(tuple(map(len, graph.layers)), ops, graph.softmax)
            with np.errstate(all="ignore"):
                chunks = [
                    np.vstack([layer.y for layer in batch.layers])
                    for _, _, batch in ForwardPass.forward_in_chunks(architecture, weights, X)
                ]
            outputs |= zip(graph.order, np.hstack(chunks))
        else:
            numbers = weights if isinstance(weights, dict) else graph.to_edge_weights(weights)
            values = {edge: Value(w) for edge, w in numbers.items()}

            def compute_neurons(x: list[Value]) -> list[Value]:
                _, y = compute_forward_pass(graph, values, x)
                return [y[j] for j in graph.order]

            outputs |= zip(graph.order, BatchFunction(compute_neurons).compute_outputs(X.T).T)
        return {j: outputs[j] for j in self._boxes if np.isfinite(outputs[j]).all()}
