"""The base of the views that consist of nodes and edges."""

from abc import abstractmethod
from collections.abc import Iterable
from functools import cached_property

from ..elements import Curve, Element, Group, TextBox
from ..figure import View
from ..geometry import Layout, Rect, Size
from ..layout.callouts import CalloutPlacer, Placement
from ..painting import (
    GROUP_TITLE_HEIGHT,
    arrange_outer_fields,
    paint_callout,
    paint_edge,
    paint_group,
    paint_label,
    paint_node,
)
from ..scene import Scene, SceneEdge

_CALLOUT_OVERHANG = 8  # beyond the body, into the figure's margins


class SceneView(View):
    """Its scenes differ in text and in state, but not in their ids, so they share one `layout`."""

    layout: Layout
    callout_space: float = 0  # above and below the graph together, where the bounds have it

    @abstractmethod
    def get_scene(self, position: int | None) -> Scene:
        """Return the scene after `position` steps; for None, with no step highlighted."""

    @abstractmethod
    def compute_layout(self, bounds: Size) -> Layout:
        """Return the layout of every scene."""

    def get_graph(self, position: int | None) -> Scene:
        return self.get_scene(position)

    def arrange(self, bounds: Size) -> Size:
        layout = self.compute_layout(bounds)
        width, height = layout.size
        padding = max(min(self.callout_space, bounds.height - height), 0)
        self.layout = layout.translate(0, padding / 2)._replace(size=Size(width, height + padding))
        return self.layout.size

    def paint(self, position: int | None) -> list[Element]:
        scene, (_, boxes, routes) = self.get_scene(position), self.layout
        parts: list[tuple[str, Iterable[Element]]] = [
            (f"edge-{edge.id}", [paint_edge(edge, routes[edge.id].points)])
            for edge in sorted(scene.edges, key=lambda edge: edge.is_highlighted)
        ]
        parts += [(f"group-{each.id}", paint_group(each, boxes[each.id])) for each in scene.groups]
        parts += [(f"node-{node.id}", paint_node(node, boxes[node.id])) for node in scene.nodes]
        labels = {
            edge.id: self.paint_edge_label(edge, area)
            for edge in scene.edges
            if edge.label and (area := routes[edge.id].label_box)
        }
        parts += [(f"label-{id}", texts) for id, texts in labels.items()]
        label_boxes = [*(text.box for text in texts) for texts in labels.values()]
        placements = [*self._place_callouts(scene, label_boxes)]
        parts += [
            (f"leader-{callout.anchor}", [Curve(tuple(leader), "accent")])
            for callout, _, leader in placements
            if leader
        ]
        parts += [
            (f"callout-{callout.anchor}", paint_callout(callout, box))
            for callout, box, _ in placements
        ]
        return [Group(label, tuple(elements)) for label, elements in parts]

    def paint_edge_label(self, edge: SceneEdge, area: Rect) -> list[TextBox]:
        return [paint_label(edge.label, area)]

    def _place_callouts(self, scene: Scene, occupied: list[Rect]) -> Iterable[Placement]:
        if not scene.callouts:
            return []
        boxes = self.layout.boxes
        for node in scene.nodes:
            texts = arrange_outer_fields(node, boxes[node.id])
            occupied.append(Rect.enclose([boxes[node.id], *(text.box for text in texts)]))
        occupied += [boxes[group.id]._replace(height=GROUP_TITLE_HEIGHT) for group in scene.groups]
        highlighted_ids = {edge.id for edge in scene.edges if edge.is_highlighted}
        return self._placer.place_callouts(scene.callouts, occupied, highlighted_ids)

    @cached_property
    def _placer(self) -> CalloutPlacer:
        area = Rect(0, 0, *self.layout.size).expand(_CALLOUT_OVERHANG, _CALLOUT_OVERHANG)
        return CalloutPlacer(self.layout, area)
