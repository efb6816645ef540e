"""From a failing program to the mistake, and to the method at fault."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from .execution import Executor, Failure, is_close


class Finding(NamedTuple):
    method: str  # an operation, or shared code such as "backward"
    mistake: str
    failure: Failure


def name_single_mistake(executor: Executor, failure: Failure) -> str:
    """Name the mistake in a program of one operation on leaves."""
    program, (step,) = failure.program, failure.program.steps
    if failure.is_in_backward_pass:
        is_unreachable = failure.actual == 0 and not executor.is_recorded(program, failure.name)
        return "missing_input" if is_unreachable else "wrong_derivative"
    if step.operation.swapped:
        swapped_step = step._replace(
            operation=replace(step.operation, reference=step.operation.swapped)
        )
        swapped = replace(program, steps=[swapped_step]).reference
        if swapped and failure.name == "y" and is_close(failure.actual, swapped["y"].data):
            return "swapped_operands"
    return "wrong_value"


def name_outer_mistake(failure: Failure) -> str:
    """Name the mistake in a program whose node u has a gradient other than 1."""
    upstream = failure.program.reference["u"].grad
    is_local = upstream and is_close(failure.actual, failure.expected / upstream)
    return "missing_upstream_gradient" if is_local else "wrong_derivative"


def find_shared_fault(executor: Executor, findings: Mapping[str, Finding | None]) -> Finding | None:
    """Return the one fault, if any, that makes all these operations fail in the same stage."""
    found = [each for each in findings.values() if each]
    found = [each for each in found if each.failure.is_in_backward_pass] or found
    failures = [finding.failure for finding in found]
    passing = [method for method, finding in findings.items() if not finding]
    # A sum passes where every gradient is 1, since its partial derivatives are 1.
    is_only_sum = passing == ["__add__"] and all(each.actual == 1 for each in failures)
    if not found or (passing and not is_only_sum):
        return None
    _, mistake, failure = found[0]
    if not failure.is_in_backward_pass:  # only an exception on one line is a shared cause
        if len(found) == 1 or not all(
            f.location and f.location == failure.location for f in failures
        ):
            return None
    elif mistake != "raised_error":
        is_single_step = len(failure.program.steps) == 1
        if is_single_step and not is_close(failure.nodes["y"].grad, 1):
            return Finding("backward", "missing_seed", failure)
        is_recorded = executor.is_recorded(failure.program, failure.name)
        if len(found) == 1 and (is_single_step or failure.actual or not is_recorded):
            return None  # in a class with one working operation, that one is the likelier cause
        if all(each.actual == 0 for each in failures):
            if not is_recorded:
                return Finding("__init__", "missing_input", failure)
            is_seed_late = is_single_step and failure.location
            return Finding("backward", "missing_seed" if is_seed_late else "wrong_order", failure)
        if mistake == "missing_upstream_gradient" and failure.nodes["u"].grad == 1:
            return Finding("backward", mistake, failure)  # it sets the seed at every node
    owners = {each.location.name if each.location else "backward" for each in failures}
    return Finding(owners.pop(), mistake, failure) if len(owners) == 1 else None


def select_causes(
    findings: Sequence[Finding], dependencies: Mapping[str, set[str]]
) -> list[Finding]:
    """Return `findings` without those that follow from another. Operations have `dependencies`."""
    causes = [finding for finding in findings if finding.method not in dependencies]

    def follows_from(finding: Finding, cause: Finding) -> bool:
        failure, methods = finding.failure, dependencies[finding.method]
        if cause.failure.is_in_backward_pass and not failure.is_in_backward_pass:
            return False
        if cause.method in dependencies:
            return cause.method in methods
        return bool(methods) or (len(failure.program.steps) > 1 and failure.actual == 0)

    operations = [finding for finding in findings if finding.method in dependencies]
    for finding in sorted(operations, key=lambda finding: len(dependencies[finding.method])):
        if not any(follows_from(finding, cause) for cause in causes):
            causes.append(finding)
    return causes
