"""What all kinds of network share: topology, activations, initial weights and interfaces."""

from .activations import get_activation_op
from .architecture import Activations, Architecture, Matrices
from .base import Network, require_network
from .dag import DAGNetwork, compute_forward_pass
from .graph import BIAS, Edge, EdgeWeights, NeuronGraph
from .initializers import Initializer, initialize_weights
from .module import Module

__all__ = [
    "BIAS",
    "Activations",
    "Architecture",
    "DAGNetwork",
    "Edge",
    "EdgeWeights",
    "Initializer",
    "Matrices",
    "Module",
    "Network",
    "NeuronGraph",
    "compute_forward_pass",
    "get_activation_op",
    "initialize_weights",
    "require_network",
]
