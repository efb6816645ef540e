"""Gradients as graphs, forward mode, Hessians and paths. Nothing changes a `.grad`."""

from .gradient import compute_gradient
from .modes import compute_hessian, compute_jacobian, compute_jvp

__all__ = ["compute_gradient", "compute_hessian", "compute_jacobian", "compute_jvp"]
