"""What a `Value` needs besides autodiff: conversion, comparison, pickling, micrograd's names."""

from .closures import probe_closures, resolve_partials
from .node import Node, is_array, to_float
from .pickling import reduce_node

__all__ = ["Node", "is_array", "probe_closures", "reduce_node", "resolve_partials", "to_float"]
