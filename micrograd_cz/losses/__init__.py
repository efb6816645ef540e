"""The course's four losses, on Values.

Each takes the outputs `y` and the targets `d` of one sample, or of a list of samples. The outputs
of one call to a network, a layer or `softmax` are one sample, in any list, and so are the inputs
and the targets that a sample loss gets. If neither `y` nor `d` is one of those, a flat list is p
samples of one output, except in `cross_entropy`. `reduction` is "sum" or "mean" over the samples;
None selects the course's convention.
"""

from .functions import binary_cross_entropy, cross_entropy, mean_squared_error, squared_error
from .objective import LossChoice as LossChoice
from .objective import Objective as Objective
from .table import LOSSES as LOSSES
from .table import LossSpec as LossSpec
from .table import Reduction as Reduction
from .table import get_default_loss as get_default_loss

__all__ = ["binary_cross_entropy", "cross_entropy", "mean_squared_error", "squared_error"]
