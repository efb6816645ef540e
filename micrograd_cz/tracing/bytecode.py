"""What the user's code says: its names, its assignments, and the line that is running."""

import dis
import sys
from functools import lru_cache
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from types import CodeType
from typing import NamedTuple

_ITEM_STORES = {"STORE_SUBSCR", "STORE_SLICE", "DELETE_SUBSCR"}
_NAME_STORES = {"STORE_ATTR", "DELETE_ATTR", "STORE_GLOBAL", "DELETE_GLOBAL"}

# This package and NumPy. Their code has no side effects, apart from what it is asked to change.
TRUSTED_PATH_PREFIXES = tuple(
    str(Path(str(spec.origin)).with_name("_")).removesuffix("_")
    for spec in map(find_spec, ("micrograd_cz", "numpy"))
    if spec
)


class CodeSummary(NamedTuple):
    """The facts about a code object. All but `updated_locals` include its nested functions."""

    names: frozenset[str]  # of globals and attributes, and strings that `getattr` could take
    stores: list[tuple[str, int | None]]  # the name assigned to, or "" for an item, and the line
    updated_locals: dict[int, str]  # the variable of each `x += …`, by the operator's offset
    tests_identity: bool  # whether it uses `is`, other than with a constant


@lru_cache(maxsize=1024)
def summarize_code(code: CodeType) -> CodeSummary:
    names, stores, updated_locals, tests_identity = set(code.co_names), [], {}, False
    for previous, instruction in pairwise(dis.get_instructions(code)):
        opname, argument = instruction.opname, instruction.argval
        if opname in _NAME_STORES or (opname == "STORE_DEREF" and argument in code.co_freevars):
            stores.append((argument, instruction.line_number))
        elif opname in _ITEM_STORES or (opname == "CALL_KW" and "out" in (previous.argval or ())):
            stores.append(("", instruction.line_number))
        elif previous.opname == "BINARY_OP" and previous.argrepr.endswith("="):
            updated_locals[previous.offset] = argument[0] if type(argument) is tuple else argument
        elif opname == "IS_OP" and "CONST" not in previous.opname:
            tests_identity = True
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            nested = summarize_code(constant)
            names |= nested.names
            stores += nested.stores
            tests_identity |= nested.tests_identity
        elif isinstance(constant, str) and constant.isidentifier():
            names.add(constant)
    return CodeSummary(frozenset(names), stores, updated_locals, tests_identity)


def is_trusted(code: CodeType) -> bool:
    return code.co_filename.startswith(TRUSTED_PATH_PREFIXES)


def format_location(code: CodeType, line_number: int | None) -> str:
    return f"{Path(code.co_filename).name}, line {line_number}"


def find_user_location() -> str:
    """Return the innermost file and line on the stack that is outside the libraries."""
    frame = sys._getframe()
    while frame.f_back and (
        is_trusted(frame.f_code) or frame.f_globals.get("__name__") in sys.stdlib_module_names
    ):
        frame = frame.f_back
    return format_location(frame.f_code, frame.f_lineno)
