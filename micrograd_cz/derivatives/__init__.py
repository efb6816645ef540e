"""Gradients as graphs, forward mode, Hessians, paths, recomputation. Nothing changes a `.grad`."""

from .gradient import compute_gradient
from .modes import compute_hessian, compute_jacobian, compute_jvp
from .recomputation import recompute

__all__ = ["compute_gradient", "compute_hessian", "compute_jacobian", "compute_jvp", "recompute"]
