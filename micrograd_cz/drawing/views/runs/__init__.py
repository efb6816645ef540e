"""The frames of one training run, or of several side by side."""

from collections.abc import Mapping, Sequence
from itertools import accumulate

lazy import numpy as np

from ....symbolic.expressions import Symbol
from ....symbolic.style import Style
from ....training.recording import TrainingFrame, TrainingRun
from ...elements import Element, Group, TextBox
from ...figure import Slide, Subject, View
from ...geometry import Rect, Size
from ...options import DrawOptions, reject_options
from ...text import Span, make_span, measure_lines
from ...theme import TITLE_FONT_SIZE
from .charts import AXIS_MARGIN, LossChart
from .colors import Palette
from .neurons import NetworkPanel
from .outputs import OutputPanel

type Runs = TrainingRun | Sequence[TrainingRun] | Mapping[str, TrainingRun]

MAX_RUN_COUNT = 4
WIDTH, HEIGHT = 1480, 745
_GRAPH_OPTIONS = (
    *("detail", "direction", "fractions", "blank", "givens_only"),
    *("depth", "groups", "compact", "notation", "bias"),
)


def create_run_views(drawable: Runs, options: DrawOptions) -> tuple[Subject, list[View]]:
    subject = RunSubject(drawable, Style(options.get("lang", "en"), options.get("digits", 3)))
    reject_options(subject.runs[0], options, _GRAPH_OPTIONS)
    view_class = RunView if len(subject.runs) == 1 else ComparisonView
    return subject, [view_class(subject, Palette(options.get("theme") == "print"))]


class RunSubject(Subject):
    """Runs on one timeline. At each of its epochs, a run shows its latest frame."""

    frame_seconds = 0.1

    def __init__(self, drawable: Runs, style: Style) -> None:
        runs = [drawable] if isinstance(drawable, TrainingRun) else drawable
        self.style, self.runs = style, list(runs.values() if isinstance(runs, Mapping) else runs)
        if not (self.runs and all(isinstance(run, TrainingRun) for run in self.runs)):
            raise TypeError(f"expected only results of record_training; got {drawable!r:.60}")
        if len(self.runs) > MAX_RUN_COUNT:
            raise ValueError(f"at most {MAX_RUN_COUNT} runs fit side by side; got {len(self.runs)}")
        settings = [*map(self._describe_settings, self.runs)]
        shared = {key for key in settings[0] if len({each.get(key) for each in settings}) == 1}
        self.title = (", ".join(text for key, text in settings[0].items() if key in shared),)
        names = [[text for key, text in each.items() if key not in shared] for each in settings]
        self.names = [", ".join(name) for name in names]
        if len(set(self.names)) < len(names) or not all(names):
            self.names = [
                ", ".join([style.translate("runs.run", number), *name])
                for number, name in enumerate(names, 1)
            ]
        if isinstance(runs, Mapping):
            self.names = [*map(str, runs)]
            self.title = (self.names[0],) if len(runs) == 1 else self.title
        epochs = np.unique([frame.epoch for run in self.runs for frame in run])
        self.step_count = max(2, *map(len, self.runs)) - 1
        indices = np.linspace(0, len(epochs) - 1, self.step_count + 1).round().astype(int)
        self._epochs = epochs[indices]

    def _describe_settings(self, run: TrainingRun) -> dict[str, str]:
        settings = {}
        if graph := run.graph:
            activations = dict.fromkeys(graph.get_activation(j).name for j in graph.hidden)
            settings["sizes"] = graph.name if graph.is_layered else ""
            settings["activation"] = "/".join(activations) or graph.output or ""
        for key in ("optimizer", "learning_rate", "batch_size", "momentum", "weight_decay"):
            if callable(value := run.options.get(key)):
                settings[key] = "ε(t)"
            elif value:
                text = value if isinstance(value, str) else self.style.format_number(value)
                settings[key] = self.style.translate(f"runs.{key}", text)
        return {key: text for key, text in settings.items() if text}

    def get_frames(self, position: int | None) -> list[TrainingFrame]:
        epoch = self._epochs[-1 if position is None else position]
        return [next(each for each in reversed(run) if each.epoch <= epoch) for run in self.runs]

    def typeset_frame(self, run: TrainingRun, frame: TrainingFrame) -> list[Span]:
        """Return the epoch, the loss, the accuracy and how the run ended. Each may be empty."""
        translate, format_number = self.style.translate, self.style.format_number
        loss = format_number(frame.loss)
        if frame.validation_loss is not None:
            loss = translate("runs.validated", loss, format_number(frame.validation_loss))
        accuracies = [
            translate("runs.percent", int(100 * accuracy + 1e-9))  # 100% means no error
            for accuracy in (frame.accuracy, frame.validation_accuracy)
            if accuracy is not None
        ]
        accuracy = (
            translate("runs.validated", *accuracies) if accuracies[1:] else "".join(accuracies)
        )
        status = "diverged" if run.diverged else "stalled" if run.history.stalled else ""
        return [
            Span(translate("runs.epoch of", frame.epoch, run.epochs)),
            make_span((Symbol("E"), f" = {loss}"), self.style),
            Span(accuracy and translate("runs.accuracy", accuracy)),
            Span(translate(f"runs.{status}") if status and frame is run[-1] else "", "alert"),
        ]

    def get_slide(self, position: int) -> Slide:
        """A frame states its own numbers, so its slide has no lines."""
        if len(self.runs) == 1:
            spans = self.typeset_frame(self.runs[0], *self.get_frames(position))
            return Slide(position, ", ".join(span.text for span in spans if span.text), [])
        last_epoch = max(run.epochs for run in self.runs)
        heading = self.style.translate("runs.epoch of", self._epochs[position], last_epoch)
        return Slide(position, heading, [])


class RunView(View):
    """The network on the left, and its output and the loss on the right."""

    def __init__(self, subject: RunSubject, palette: Palette) -> None:
        self._subject, (run,), style = subject, subject.runs, subject.style
        if run.graph:
            output_box, loss_box = Rect(950, 65, 440, 430), Rect(950, 570, 440, 120)
        else:
            output_box, loss_box = Rect(30, 80, 610, 610), Rect(800, 185, 590, 400)
        output = OutputPanel(run, output_box, palette, style)
        self._panels: list[OutputPanel | LossChart | NetworkPanel] = [
            output,
            LossChart(run, [run], loss_box, style),
        ]
        if run.graph:
            network_box = Rect(0, 56, output_box.left, HEIGHT - 56)
            self._panels.insert(0, NetworkPanel(run, network_box, output, palette, style))
        self.legend = [*panel.legend for panel in self._panels]

    def arrange(self, bounds: Size) -> Size:
        # Each metric has a fixed box, so that a number of another width moves no other.
        (run,) = self._subject.runs
        metrics = zip(*(self._subject.typeset_frame(run, frame) for frame in run))
        longest = [(max(spans, key=lambda span: len(span.text)),) for spans in metrics]
        widths = [
            size.width and size.width + 60 for size in measure_lines(longest, TITLE_FONT_SIZE)
        ]
        lefts = accumulate(widths, initial=(WIDTH - sum(widths) + 60) / 2)
        self._metric_boxes = [Rect(left, 0, width, 36) for left, width in zip(lefts, widths)]
        return Size(WIDTH, HEIGHT)

    def paint(self, position: int | None) -> list[Element]:
        (run,), (frame,) = self._subject.runs, self._subject.get_frames(position)
        spans = self._subject.typeset_frame(run, frame)
        headline = [
            TextBox(box, ((span,),), "left", TITLE_FONT_SIZE)
            for box, span in zip(self._metric_boxes, spans)
        ]
        return [*(*panel.paint(frame) for panel in self._panels), Group("metrics", (*headline,))]


class ComparisonView(View):
    """A column for each run, with its output and its loss."""

    def __init__(self, subject: RunSubject, palette: Palette) -> None:
        self._subject, runs, style = subject, subject.runs, subject.style
        side = min(WIDTH / len(runs) - AXIS_MARGIN - 20, 370)
        self._pitch = side + AXIS_MARGIN + 20
        self._boxes = [Rect(k * self._pitch + 20, 135, side, side) for k in range(len(runs))]
        self._panels = [
            (
                OutputPanel(run, box, palette, style),
                LossChart(run, runs, box._replace(top=box.bottom + 80, height=120), style),
            )
            for run, box in zip(runs, self._boxes)
        ]
        self.legend = [*dict.fromkeys(*panel.legend for pair in self._panels for panel in pair)]

    def arrange(self, bounds: Size) -> Size:
        return Size(self._pitch * len(self._boxes), self._boxes[0].bottom + 255)

    def paint(self, position: int | None) -> list[Element]:
        subject, elements = self._subject, list[Element]()
        columns = zip(subject.names, subject.runs, subject.get_frames(position), self._boxes)
        for (name, run, frame, box), panels in zip(columns, self._panels):
            epoch, loss, accuracy, status = subject.typeset_frame(run, frame)
            lines = [(epoch, Span(status.text and ", "), status), (loss,), (accuracy,)]
            row = Rect(box.left, 0, box.width + AXIS_MARGIN, 34)
            texts = [TextBox(row, ((Span(name),),), "left", TITLE_FONT_SIZE, wraps=True)]
            texts += [
                TextBox(Rect(box.left, 38 + 26 * k, row.width, 26), (line,), "left", wraps=True)
                for k, line in enumerate(lines)
            ]
            elements += [*(*panel.paint(frame) for panel in panels), Group("metrics", (*texts,))]
        return elements
