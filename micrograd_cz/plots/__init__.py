"""Figures for slides. Each draws into `ax`, or into a new figure, and returns the axes.

`lang` is "en" or "cs", and `theme` is "light", "dark" or "print", as in `draw`.
"""

from .curves import activation, finite_difference_error, layer_statistics, loss_curves
from .models import decision_boundary, fitted_curve
from .probabilities import bernoulli_likelihood, entropy, kl_divergence, odds_and_logit
from .surfaces import error_surface

__all__ = [
    "activation",
    "bernoulli_likelihood",
    "decision_boundary",
    "entropy",
    "error_surface",
    "finite_difference_error",
    "fitted_curve",
    "kl_divergence",
    "layer_statistics",
    "loss_curves",
    "odds_and_logit",
]
