"""What the user's code says: its names, its assignments, and the line that is running."""

import dis
import math
import os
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
    tests_identity: bool  # whether it uses `id`, or `is` other than with a constant


@lru_cache(maxsize=1024)
def summarize_code(code: CodeType) -> CodeSummary:
    names, stores, updated_locals = set(code.co_names), [], {}
    tests_identity = not names.isdisjoint(("id", "is_", "is_not"))
    for previous, instruction in pairwise(dis.get_instructions(code)):
        opname, argument = instruction.opname, instruction.argval
        if opname in _NAME_STORES or (opname == "STORE_DEREF" and argument in code.co_freevars):
            stores.append((argument, instruction.line_number))
        elif opname in _ITEM_STORES or (opname == "LOAD_GLOBAL" and argument == "setattr"):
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


def may_pass_output_array(code: CodeType, offset: int, callee: object) -> bool:
    """Return whether the call at `offset` may give NumPy an array to write into, as `out`."""
    owner = getattr(callee, "__objclass__", None)
    if not str(getattr(owner or callee, "__module__", "")).startswith("numpy"):
        return False
    argument_count, keywords = _get_call_signatures(code).get(offset, (math.inf, ()))  # f(*xs)
    input_count = getattr(callee, "nin", 1 if owner else 2)
    return argument_count - len(keywords) > input_count or "out" in keywords


@lru_cache(maxsize=1024)
def _get_call_signatures(code: CodeType) -> dict[int, tuple[float, tuple[str, ...]]]:
    """Return the number of arguments and the keywords of each call, by its offset."""
    return {
        call.offset: (call.argval, previous.argval if call.opname == "CALL_KW" else ())
        for previous, call in pairwise(dis.get_instructions(code))
        if call.opname in ("CALL", "CALL_KW")
    }


def is_trusted(code: CodeType) -> bool:
    return code.co_filename.startswith(TRUSTED_PATH_PREFIXES)


def format_location(code: CodeType, line_number: int | None) -> str:
    # The monitor would take the code of `Path` for the user's.
    return f"{code.co_filename.rpartition(os.sep)[2]}, line {line_number}"


def find_user_location() -> str:
    """Return the innermost file and line on the stack that is outside the libraries."""
    frame = sys._getframe()
    while frame.f_back and (
        is_trusted(frame.f_code) or frame.f_globals.get("__name__") in sys.stdlib_module_names
    ):
        frame = frame.f_back
    return format_location(frame.f_code, frame.f_lineno)
