"""Plots of functions of one probability: likelihood, odds, entropy and KL divergence."""

import math

lazy import numpy as np

from ..data import Array, ArrayLike
from ..drawing.theme import ThemeName
from .canvas import Axes, Canvas
lazy from .. import stats


def _make_probabilities() -> Array:
    return np.linspace(0, 1, 401)[1:-1]  # the logarithms are infinite at 0 and at 1


def bernoulli_likelihood(
    outcomes: ArrayLike,
    *,
    log: bool = False,
    ax: Axes | None = None,
    lang: str = "en",
    theme: ThemeName = "light",
) -> Axes:
    """Plot the likelihood L(y) of `outcomes` of 0 and 1, or with `log` ln L(y), and its maximum.

    >>> bernoulli_likelihood([1, 1, 0, 0, 1]).figure.savefig("likelihood.png")
    """
    canvas, y = Canvas(ax, lang, theme), _make_probabilities()
    compute = stats.bernoulli_log_likelihood if log else stats.bernoulli_likelihood
    stats.bernoulli_log_likelihood(0.5, outcomes)  # validates the outcomes
    toss_count, best_y = np.size(outcomes), float(np.asarray(outcomes, float).mean())
    maximum, one_count = compute(best_y, outcomes), round(best_y * toss_count)
    log_likelihoods = one_count * np.log(y) + (toss_count - one_count) * np.log1p(-y)
    label = canvas.style.translate("plots.tosses", one_count, toss_count)
    canvas.add_curve(y, log_likelihoods if log else np.exp(log_likelihoods), 0, label)
    label = f"{canvas.translate('maximum')}: y = {canvas.style.format_number(best_y, 3)}"
    canvas.add_curve([best_y], [maximum], 0, label, marker="o", ms=14, ls="", clip_on=False)
    y_label = canvas.translate("log-likelihood" if log else "likelihood")
    return _label_axes(canvas, "y", y_label)


def odds_and_logit(*, ax: Axes | None = None, lang: str = "en", theme: ThemeName = "light") -> Axes:
    """Plot the odds P / (1 − P), and their logarithm.

    >>> odds_and_logit().figure.savefig("odds.png")
    """
    canvas, p = Canvas(ax, lang, theme), _make_probabilities()
    canvas.add_curve(p, stats.odds(p), 0, f"{canvas.translate('odds')} P / (1 − P)")
    canvas.add_curve(p, stats.logit(p), 1, "logit ln(P / (1 − P))", ls="--")
    canvas.open_axes().set_ylim(-5, 10)
    return _label_axes(canvas, "P", "")


def entropy(
    base: float = math.e, *, ax: Axes | None = None, lang: str = "en", theme: ThemeName = "light"
) -> Axes:
    """Plot the entropy of a coin against its probability P. `base=2` gives bits.

    >>> entropy(base=2).figure.savefig("entropy.png")
    """
    canvas, probabilities = Canvas(ax, lang, theme), np.linspace(0, 1, 401)
    entropies = [stats.entropy([p, 1 - p], base) for p in probabilities]
    unit, y_label = _name_unit(canvas, base), canvas.translate("entropy")
    canvas.add_curve(probabilities, entropies, 0, f"H(P), {unit}")
    # With several curves, the legend gives the unit of each.
    return _label_axes(canvas, "P", y_label if canvas.first_series else f"{y_label} ({unit})")


def kl_divergence(
    p: float = 0.25,
    base: float = math.e,
    *,
    ax: Axes | None = None,
    lang: str = "en",
    theme: ThemeName = "light",
) -> Axes:
    """Plot H(P, Q) = H(P) + KL(P‖Q) for a coin of probability `p`, against a model's Q.

    >>> kl_divergence(0.7, base=2).figure.savefig("divergence.png")
    """
    canvas, Q = Canvas(ax, lang, theme), _make_probabilities()
    stats.odds(p)  # validates the probability
    P, suffix = [p, 1 - p], f", P = {canvas.style.format_number(p, 3)}"
    divergences = np.array([stats.kl_divergence(P, [q, 1 - q], base) for q in Q])
    H = stats.entropy(P, base)
    canvas.add_curve(Q, H + divergences, 0, "H(P, Q)" + suffix)
    canvas.add_curve(Q, divergences, 1, "KL(P‖Q)" + suffix, ls="--")
    canvas.add_curve([0, 1], [H, H], 2, "H(P)" + suffix, ls=":")
    canvas.open_axes().set_ylim(0, 3 / math.log(base))
    return _label_axes(canvas, "Q", _name_unit(canvas, base))


def _name_unit(canvas: Canvas, base: float) -> str:
    name = {2: "bits", math.e: "nats"}.get(base, "base")
    return canvas.style.translate(f"plots.{name}", canvas.style.format_number(base))


def _label_axes(canvas: Canvas, symbol: str, y_label: str) -> Axes:
    ax = canvas.open_axes()
    ax.set_xlim(0, 1)
    ax.grid(color=canvas.colors["header"])
    return canvas.label_axes(f"{canvas.translate('probability')} {symbol}", y_label)
