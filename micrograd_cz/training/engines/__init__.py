"""The sources of gradients, and the choice between them."""

from ...data import Dataset
from ...losses import Objective
from ...matrix import MatrixMLP
from ...network import LayeredNetwork
from ...nn import Module
from ...utils.snapshots import find_reachable_objects
from ...utils.validation import validate_choice
from .base import Engine, EngineChoice
from .matrix import MatrixEngine
from .module import ModuleEngine

__all__ = ["Engine", "EngineChoice", "make_engine"]


def make_engine(
    choice: EngineChoice, net: Module | MatrixMLP, objective: Objective, data: Dataset
) -> Engine:
    """Return the engine `choice`, or for "auto" the fastest one that is exact."""
    validate_choice("engine", choice, ("auto", "matrix", "traced", "scalar"))
    loss_object_ids = set(map(id, find_reachable_objects([objective.function])))
    may_use_matrices = choice in ("auto", "matrix")
    reason = _get_unsupported_reason(net, loss_object_ids) if may_use_matrices else ""
    if reason and choice == "matrix":
        raise ValueError(
            f'engine="matrix" cannot train this network, since {reason}; '
            'use engine="auto", or engine="scalar"'
        )
    engine: Engine
    if may_use_matrices and not reason:
        assert isinstance(net, LayeredNetwork)
        engine = MatrixEngine(net, objective, require_program=choice == "matrix")
    else:
        engine = ModuleEngine(net, objective, data, choice)
    engine.loss_reads_network = isinstance(net, MatrixMLP) and id(net) in loss_object_ids
    return engine


def _get_unsupported_reason(net: Module | MatrixMLP, loss_object_ids: set[int]) -> str:
    if not isinstance(net, LayeredNetwork):
        return "it is not an MLP"
    parameters = net.parameters() if loss_object_ids and isinstance(net, Module) else []
    if not loss_object_ids.isdisjoint(map(id, parameters)):
        return "the loss uses its parameters"
    return net.get_unsupported_reason()
