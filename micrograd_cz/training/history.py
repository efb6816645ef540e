"""What a run of training reports."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from ..data import Array
from ..locales import LANGUAGES, translate
from ..losses import LossChoice, Reduction
from ..network import EdgeWeights
from ..ops import Op
from ..utils.formatting import Printable, Text, format_number
from ..utils.validation import validate_choice

type EngineName = Literal["matrix", "traced", "scalar"]
type WeightSnapshot = list[Array] | EdgeWeights

TREND_EPOCHS = 6  # the fewest that show a trend


class Evaluation(NamedTuple):
    """The losses E_k of some samples, and their outputs and targets with a column for each."""

    losses: Array
    Y: Array
    D: Array


@dataclass(repr=False)
class History(Printable):
    """The result of `train`. Its lists have a number for each epoch, or are empty.

    >>> from micrograd_cz import MLP, train
    >>> line = MLP.from_weights([[[0, 0]]], output="identity")
    >>> history = train(line, [[0]], [2], learning_rate=0.5, epochs=2)
    >>> history
    History(2 epochs: loss 0.5 (sum of squared_error))
    >>> history.loss, history.engine
    ([2.0, 0.5], 'matrix')
    """

    loss: list[float] = field(default_factory=list)
    accuracy: list[float] = field(default_factory=list)
    validation_loss: list[float] = field(default_factory=list)
    validation_accuracy: list[float] = field(default_factory=list)
    weights: list[WeightSnapshot] = field(default_factory=list)  # after each update, if recorded
    loss_name: str = "squared_error"
    loss_function: LossChoice = None  # its name, or the user's function, which is not pickled
    output_op: Op | None = None  # the activation of the outputs, if they have one in common
    reduction: Reduction = "sum"
    engine: EngineName = "matrix"
    program: Text | None = None  # the listing of what the traced engine compiled
    fallback_reason: str = ""  # why engine="auto" took the scalar engine
    sample_count: int = 1
    initial_loss: float | None = None  # that of the first batch, scaled to the whole set
    final_loss: float | None = None  # after the last update, if it was measured; see `train`
    chance_loss: float | None = None  # of the best constant output; None for a custom loss
    chance_accuracy: float | None = None  # the fraction of the most frequent class
    lang: str = "en"

    @property
    def measured_losses(self) -> list[float]:
        return self.loss if self.final_loss is None else [*self.loss, self.final_loss]

    @property
    def diverged(self) -> bool:
        """Whether the loss ended far above both its start and chance level, or is accelerating."""
        if not self.loss:
            return False
        losses = self.measured_losses
        first, last = losses[0], losses[-1]
        unit = self.sample_count if self.reduction == "sum" else 1  # a loss of 1 for each sample
        floor = unit if self.chance_loss is None else max(self.chance_loss, 1e-12 * unit)
        initial = first if self.initial_loss is None else self.initial_loss
        level = max(abs(first), floor)
        if not (last <= 10 * level and last <= 1e6 * max(abs(initial), floor)):
            return True
        if last > level and max(losses) > 100 * level:  # it exploded, and has not recovered
            return True
        increases = [b - a for a, b in pairwise(losses[-TREND_EPOCHS:])]
        is_accelerating = len(increases) > 1 and all(0 < a < b for a, b in pairwise(increases))
        if self.chance_loss is None:  # noise around an optimum cannot be excluded by its level
            return is_accelerating and len(increases) > 2 and last > 1.5 * abs(first)
        return is_accelerating and last > 1.25 * max(first, self.chance_loss)

    @property
    def stalled(self) -> bool:
        """Whether the loss has stopped falling, with the network no better than a constant."""
        window = max(len(self.loss) // 8, 2)
        earlier, later = sum(self.loss[-2 * window : -window]), sum(self.loss[-window:])
        return self._is_at_chance() and later > 0.99 * earlier and not self.diverged

    def _is_at_chance(self) -> bool:
        if len(self.loss) < TREND_EPOCHS:
            return False
        chance = self.chance_accuracy
        has_chance_accuracy = chance is not None and self.accuracy[-1] <= chance + 0.01 < 1
        if self.chance_loss is None:
            return has_chance_accuracy
        return self.loss[-1] >= (0.95 if has_chance_accuracy else 0.98) * self.chance_loss > 0

    def format_latest(self, lang: str | None = None) -> str:
        """Return the metrics of the last epoch."""
        lang, parts = lang or self.lang, []
        for name in ("loss", "accuracy", "validation_loss", "validation_accuracy"):
            if series := getattr(self, name):
                number = format_number(series[-1], 4).replace("−", "-")
                parts.append(translate(lang, f"training.{name}", number))
        if parts:
            parts[0] += f" ({translate(lang, f'training.{self.reduction}', self.loss_name)})"
        return ", ".join(parts) or translate(lang, "training.no_metrics")

    def format_progress(self) -> str:
        engine = self.fallback_reason and translate(
            self.lang, "training.slow", self.fallback_reason
        )
        return f"{engine} {self.format_latest()}".strip()

    def to_text(self, lang: str | None = None) -> str:
        """Return the last metrics, and what went wrong or was slow."""
        lang = validate_choice("lang", lang or self.lang, LANGUAGES)
        count = len(self.loss)
        plural = "one" if count == 1 else "few" if 2 <= count <= 4 else "many"
        epochs = translate(lang, f"training.epochs_{plural}", count)
        lines = [f"History({epochs}: {self.format_latest(lang)})"]
        if self.diverged or self._is_at_chance():
            state = "diverged" if self.diverged else "stalled" if self.stalled else "at_chance"
            lines.append(translate(lang, f"training.{state}"))
        if self.fallback_reason:
            lines.append(translate(lang, "training.slow", self.fallback_reason))
        return "\n".join(lines)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | ({"loss_function": None} if callable(self.loss_function) else {})
