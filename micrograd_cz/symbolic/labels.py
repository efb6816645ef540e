"""A user's label as a symbol."""

import re
from functools import lru_cache

from ..utils.formatting import FROM_SCRIPT, SUBSCRIPTS, SUPERSCRIPTS, truncate_text
from .expressions import Derivative, Expression, Symbol

MAX_LABEL_LENGTH = 60

_SCRIPTED_NAME = re.compile(rf"(.+?)([{SUBSCRIPTS}]+(?:,[{SUBSCRIPTS}]+)*)?([{SUPERSCRIPTS}]*)")
_ORDER = "([²³⁴-⁹]?)"
_DERIVATIVE = re.compile(rf"∂{_ORDER}([\w,]+)/((?:∂[\w,]+)+)")
_VARIABLE = re.compile(rf"∂([\w,]+?){_ORDER}(?=∂|$)")


@lru_cache(maxsize=4096)
def parse_label(label: str) -> Expression:
    """Return the symbol of a label. Its text is unchanged, except for a limit on its length.

    >>> parse_label("w₃₁")
    Symbol(name='w', subscript='31', superscript='', is_compound=False)
    """
    label = truncate_text(label, MAX_LABEL_LENGTH)
    if derivative := _DERIVATIVE.fullmatch(label):
        order, function, denominator = derivative.groups()
        powers = _VARIABLE.findall(denominator)
        variables = [name for name, power in powers for _ in range(_parse_order(power))]
        if len(variables) == _parse_order(order):
            return Derivative(tuple(map(parse_label, [function, *variables])))
    match = _SCRIPTED_NAME.fullmatch(label)
    name, subscript, superscript = match.groups("") if match else (label, "", "")
    is_compound = bool(re.search(r"[-+−*·/^ ]", re.sub(r"_\{[^{}]*\}", "", name)))  # not h_{t-1}
    scripts = subscript.translate(FROM_SCRIPT), superscript.translate(FROM_SCRIPT)
    return Symbol(name, *scripts, is_compound)


def _parse_order(superscript: str) -> int:
    return int(superscript.translate(FROM_SCRIPT) or 1)
