"""Scalar reverse-mode autodiff for teaching: step through backpropagation, draw it, check it.

Start reading at `engine.py`. The imports below are lazy, so a program pays only for what it uses.
"""

lazy from . import datasets, engine, losses, nn, plots, stats, viz
lazy from .checking.engines.check import check_engine
lazy from .checking.gradients.check import assert_gradients, gradcheck, gradcheck_parameters
lazy from .checking.networks.diagnosis import diagnose_gradient
lazy from .checking.networks.packing import pack_weights
lazy from .derivatives import compute_gradient, compute_hessian, compute_jacobian, compute_jvp
lazy from .engine import Value
lazy from .exercises.exercise_set import load_exercises
lazy from .exercises.generation import generate_exercises
lazy from .exercises.grading import grade_answers
lazy from .functions import define_op, dot, logsumexp, maximum, minimum, softmax, take, total
lazy from .matrix import MatrixMLP
lazy from .nn import MLP, DAGNetwork, Layer, Module, Neuron
lazy from .serialization import from_state_dict, load, save, to_state_dict
lazy from .stepping.explanations.gradient import explain_gradient
lazy from .stepping.explanations.perturbation import perturb_input
lazy from .stepping.explanations.recomputation import recompute
lazy from .stepping.explanations.tree import format_graph
lazy from .stepping.graph.stepper import Stepper
lazy from .stepping.network.backprop import backprop
lazy from .tracing.batch_loss import compile_batch_loss, compute_batch_loss
lazy from .tracing.vectorization import vectorize
lazy from .training.diagnostics import diagnose_training
lazy from .training.history import History
lazy from .training.loop import train
lazy from .training.recording import record_training
lazy from .viz import draw, draw_dot, save_steps

# fmt: off
__all__ = [  # noqa: RUF022
    "Value", "dot", "total", "maximum", "minimum", "logsumexp", "softmax", "take", "define_op",
    "compute_gradient", "compute_jvp", "compute_jacobian", "compute_hessian",
    "Stepper", "backprop", "explain_gradient", "perturb_input", "recompute", "format_graph",
    "draw", "draw_dot", "save_steps",
    "gradcheck", "gradcheck_parameters", "assert_gradients", "check_engine",
    "diagnose_gradient", "pack_weights",
    "generate_exercises", "load_exercises", "grade_answers",
    "Module", "Neuron", "Layer", "MLP", "MatrixMLP", "DAGNetwork",
    "train", "record_training", "History", "diagnose_training",
    "compute_batch_loss", "compile_batch_loss", "vectorize",
    "save", "load", "to_state_dict", "from_state_dict",
    "datasets", "engine", "losses", "nn", "plots", "stats", "viz",
]
# fmt: on
