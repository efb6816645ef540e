"""The sources of gradients, and the choice between them."""

from ...data import Dataset
from ...losses import Objective
from ...matrix import MatrixMLP
from ...nn import MLP, Module
from ...utils.validation import validate_choice
from .base import Engine, EngineChoice
from .matrix import MatrixEngine
from .module import ModuleEngine

__all__ = ["Engine", "EngineChoice", "make_engine"]


def make_engine(choice: EngineChoice, net: Module, objective: Objective, data: Dataset) -> Engine:
    """Return the engine `choice`, or for "auto" the fastest one that is exact."""
    validate_choice("engine", choice, ("auto", "matrix", "traced", "scalar"))
    if choice in ("auto", "matrix"):
        if not (reason := net.get_unsupported_reason()):
            assert isinstance(net, (MLP, MatrixMLP))
            return MatrixEngine(net, objective, require_program=choice == "matrix")
        if choice == "matrix":
            raise ValueError(
                f'engine="matrix" cannot train this network, since {reason}; '
                'use engine="auto", or engine="scalar"'
            )
    return ModuleEngine(net, objective, data, choice)
