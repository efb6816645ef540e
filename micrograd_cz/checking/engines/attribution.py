"""From a failing snippet to the mistake, and to the method at fault."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from .execution import Failure, Runner, is_close


class Fault(NamedTuple):
    method: str  # an operation, or shared code such as "backward"
    mistake: str
    failure: Failure


def name_single_mistake(runner: Runner, failure: Failure) -> str:
    """Name the mistake in a snippet of one operation on leaves."""
    snippet, (step,) = failure.snippet, failure.snippet.steps
    if failure.is_in_backward_pass:
        is_unreachable = failure.actual == 0 and not runner.is_recorded(snippet, failure.name)
        return "missing_input" if is_unreachable else "wrong_derivative"
    if step.operation.swapped:
        swapped_step = step._replace(
            operation=replace(step.operation, reference=step.operation.swapped)
        )
        swapped = replace(snippet, steps=[swapped_step]).reference
        if swapped and failure.name == "y" and is_close(failure.actual, swapped["y"].data):
            return "swapped_operands"
    return "wrong_value"


def name_outer_mistake(failure: Failure) -> str:
    """Name the mistake in a snippet whose node u has a gradient other than 1."""
    upstream = failure.snippet.reference["u"].grad
    is_local = upstream and is_close(failure.actual, failure.expected / upstream)
    return "missing_upstream_gradient" if is_local else "wrong_derivative"


def find_shared_fault(runner: Runner, faults: Mapping[str, Fault | None]) -> Fault | None:
    """Return the one fault, if any, that makes all these operations fail in the same stage."""
    found = [each for each in faults.values() if each]
    found = [each for each in found if each.failure.is_in_backward_pass] or found
    failures = [fault.failure for fault in found]
    passing = [method for method, fault in faults.items() if not fault]
    # A sum passes where every gradient is 1, since its partial derivatives are 1.
    is_only_sum = passing == ["__add__"] and all(each.actual == 1 for each in failures)
    if not found or (passing and not is_only_sum):
        return None
    _, mistake, failure = found[0]
    if not failure.is_in_backward_pass:  # only an exception on one line is a shared cause
        is_one_line = failure.location and all(f.location == failure.location for f in failures)
        if len(found) == 1 or not is_one_line:
            return None
    elif mistake != "raised_error" and not failure.is_closure_misplaced:
        is_single_step = len(failure.snippet.steps) == 1
        if is_single_step and not is_close(failure.upstream, 1):
            return Fault("backward", "missing_seed", failure)
        is_recorded = runner.is_recorded(failure.snippet, failure.name)
        if len(found) == 1 and (is_single_step or failure.actual or not is_recorded):
            return None  # in a class with one working operation, that one is the likelier cause
        is_zero = all(each.actual == 0 for each in failures)
        if is_zero and not is_recorded:
            return Fault("__init__", "missing_input", failure)
        if is_zero and not is_single_step:
            return Fault("backward", "wrong_order", failure)
        if is_single_step and all(map(_is_repeated, failures)):
            return Fault("backward", "repeated_node", failure)
        if mistake == "missing_upstream_gradient" and failure.upstream == 1:
            return Fault("backward", mistake, failure)  # it sets the seed at every node
    owners = {each.location.name if each.location else "backward" for each in failures}
    return Fault(owners.pop(), mistake, failure) if len(owners) == 1 else None


def _is_repeated(failure: Failure) -> bool:
    """Return whether a single step ran once for each of its two or three nodes."""
    return is_close(failure.actual, (1 + len(failure.snippet.leaves)) * failure.expected)


def select_causes(faults: Sequence[Fault], dependencies: Mapping[str, set[str]]) -> list[Fault]:
    """Return `faults` without those that follow from another. Operations have `dependencies`."""
    causes = [fault for fault in faults if fault.method not in dependencies]

    def follows_from(fault: Fault, cause: Fault) -> bool:
        failure, methods = fault.failure, dependencies[fault.method]
        if cause.failure.is_in_backward_pass and not failure.is_in_backward_pass:
            return False
        if cause.method in dependencies:
            return cause.method in methods
        return bool(methods) or (len(failure.snippet.steps) > 1 and failure.actual == 0)

    operations = [fault for fault in faults if fault.method in dependencies]
    for fault in sorted(operations, key=lambda fault: len(dependencies[fault.method])):
        if not any(follows_from(fault, cause) for cause in causes):
            causes.append(fault)
    return causes
