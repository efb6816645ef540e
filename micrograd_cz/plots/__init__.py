"""Figures for slides. Each draws into `ax`, or into a new figure, and returns the axes.

`lang` is "en" or "cs", and `theme` is "light", "dark" or "print", as in `draw`.
"""

from .curves import activation, finite_difference_error, layer_statistics, loss_curves
from .models import decision_boundary, error_surface, fitted_curve

__all__ = [
    "activation",
    "decision_boundary",
    "error_surface",
    "finite_difference_error",
    "fitted_curve",
    "layer_statistics",
    "loss_curves",
]
