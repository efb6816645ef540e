"""The comparison of an analytic derivative with finite differences."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from .differences import EPS, SAFETY_FACTOR, SIDES, Estimate, FiniteDifferenceTable

type Verdict = Literal["ok", "kink", "unresolved", "wrong"]

VERDICTS: tuple[Verdict, ...] = ("ok", "kink", "unresolved", "wrong")  # by severity
RELATIVE_TOLERANCE = 1e-6  # an analytic derivative has rounding error too
MAX_RESOLVED_ERROR = 2e-3  # a larger error bound, relative to the derivative, confirms nothing
FLOAT32_EPS = 2.0**-23
INITIAL_STEP_INDEX, MAX_FAST_ATTEMPTS = 6, 4
LARGE_STEP_INDICES = (-2, -6, -10)  # up to 10⁷ times max(|x|, 1)


@dataclass(frozen=True)
class Entry:
    """One partial derivative: the analytic value `claimed`, and the numerical `measured` ± `bar`.

    At a kink, that interval extends from one of the one-sided derivatives to the other.
    """

    name: str
    claimed: float
    measured: float
    bar: float
    verdict: Verdict

    @property
    def severity(self) -> tuple[int, float]:
        """The rank of the verdict, then the relative error."""
        size = max(abs(self.claimed), abs(self.measured))
        error = abs(self.claimed - self.measured) / size if size else 0.0
        return VERDICTS.index(self.verdict), math.inf if math.isnan(error) else error

    def is_consistent_with(self, derivative: float) -> bool:
        return is_within_bound(derivative, self.measured, self.bar)


def is_within_bound(analytic: float, numerical: float, error_bound: float) -> bool:
    return abs(analytic - numerical) <= error_bound + RELATIVE_TOLERANCE * abs(numerical) < math.inf


def check_derivatives(
    derivatives: Iterable[tuple[str, float, FiniteDifferenceTable]],
) -> tuple[list[Entry], float]:
    """Check partial derivatives of one function. Return the entries and the function's noise."""
    entries, noises, constant_tables = [], [], {}
    for index, (name, analytic, table) in enumerate(derivatives):
        entry = _check_varying_function(name, analytic, table)
        entries.append(entry)
        if entry is None:
            constant_tables[index] = name, analytic, table
        else:
            noises.append(table.noise)
    # An argument that never changes the result shows no noise, so the other arguments supply it.
    noise = max(noises, default=None)
    return [
        entry or _check_constant_function(*constant_tables[index], noise)
        for index, entry in enumerate(entries)
    ], noise or 0.0


def check_derivative(analytic: float, table: FiniteDifferenceTable) -> Entry:
    (entry,), _ = check_derivatives([("", analytic, table)])
    return entry


def _check_varying_function(
    name: str, analytic: float, table: FiniteDifferenceTable
) -> Entry | None:
    """Pass as soon as six digits agree, but fail only after all steps. None if f is constant."""
    if estimate := _find_confirming_estimate(analytic, table):
        return Entry(name, analytic, estimate.derivative, estimate.error_bound, "ok")
    if table.is_constant([0, 2, INITIAL_STEP_INDEX] if analytic == 0 else range(table.last_index)):
        return None
    table.measure_noise()
    entry = _compare_with_best_estimate(name, analytic, table)
    if entry.verdict == "wrong":  # ln(1 − y) for y near 1 is constant between large jumps
        table.measure_noise(allow_large_jumps=True)
        entry = _compare_with_best_estimate(name, analytic, table)
    return _retry_with_large_steps(entry, table)


def _find_confirming_estimate(analytic: float, table: FiniteDifferenceTable) -> Estimate | None:
    """Try medium steps, and move to adjacent ones while the error bound is too large."""
    step_index = INITIAL_STEP_INDEX
    for _ in range(MAX_FAST_ATTEMPTS):
        estimate = table.compute_estimate(step_index)
        derivative, error_bound, _, rounding_error = estimate
        is_consistent = is_within_bound(analytic, derivative, error_bound)
        if not is_consistent or table.is_constant([step_index]):
            return None
        forward, backward = (table.compute_difference_quotient(step_index - 2, s) for s in SIDES)
        if error_bound <= RELATIVE_TOLERANCE * max(abs(derivative), abs(forward - backward) / 10):
            return estimate
        step_index += -1 if rounding_error > error_bound / 2 else 1
    return None


def _compare_with_best_estimate(name: str, analytic: float, table: FiniteDifferenceTable) -> Entry:
    central, consistent_index = table.select_estimate()
    (left, _), (right, _) = table.select_estimate(-1), table.select_estimate(1)
    best = central or left or right  # at the boundary of its domain, f has only one side
    if best is None:
        return _make_entry(name, analytic, math.nan, math.inf, "unresolved")
    if left and right:
        error_bounds = left.error_bound, right.error_bound
        if not is_within_bound(left.derivative, right.derivative, 2 * sum(error_bounds)):
            midpoint = (left.derivative + right.derivative) / 2
            radius = abs(right.derivative - midpoint) + max(error_bounds)
            return _make_entry(name, analytic, midpoint, radius, "kink")

    # A derivative of 0 has no digits to confirm, so it is compared with those at larger steps.
    quotients = [abs(table.compute_difference_quotient(consistent_index - 2, s)) for s in SIDES]
    is_exact_zero = analytic == best.derivative == 0 and table.is_constant([best.step_index])
    max_error_bound = max(
        MAX_RESOLVED_ERROR * (1 if is_exact_zero else abs(best.derivative)),
        RELATIVE_TOLERANCE * max(quotients) if central else 0.0,
        1e-280,
    )
    verdict: Verdict = "ok" if best.error_bound <= max_error_bound else "unresolved"
    return _make_entry(name, analytic, best.derivative, best.error_bound, verdict)


def _check_constant_function(
    name: str, analytic: float, table: FiniteDifferenceTable, noise: float | None
) -> Entry:
    """The derivative is 0, or too small to change the rounded result. `noise` may be unknown."""
    if analytic == table.base_value == 0:
        return Entry(name, analytic, 0.0, 0.0, "ok")
    size = abs(table.base_value) or 1
    if noise is None:  # before failing a nonzero derivative, assume the lowest usual precision
        noise = FLOAT32_EPS * size if analytic else 0.0
    error_bound = SAFETY_FACTOR * (noise + EPS * size) / table.get_step_size(0)
    entry = _make_entry(name, analytic, 0.0, error_bound, "unresolved")
    retried_entry = _retry_with_large_steps(entry, table)
    if retried_entry is entry and analytic == 0 and error_bound <= MAX_RESOLVED_ERROR:
        return replace(entry, verdict="ok")
    return retried_entry


def _retry_with_large_steps(entry: Entry, table: FiniteDifferenceTable) -> Entry:
    """Resolve a term that a much larger one absorbs, such as b in 1e16·a + b.

    Large steps cannot detect a bounded term like sin(b). So a mismatch is unresolved, not wrong.
    """
    if entry.verdict != "unresolved" or table.noise > RELATIVE_TOLERANCE * abs(table.base_value):
        return entry
    for step_index in LARGE_STEP_INDICES:
        quotient = sum(table.compute_difference_quotient(step_index, side) for side in SIDES) / 2
        if not entry.is_consistent_with(quotient):
            break
        if quotient:
            derivative, error_bound, *_ = table.compute_estimate(step_index)
            if error_bound <= MAX_RESOLVED_ERROR * abs(derivative):
                agrees = is_within_bound(entry.claimed, derivative, error_bound)
                verdict: Verdict = "ok" if agrees else "unresolved"
                return replace(entry, measured=derivative, bar=error_bound, verdict=verdict)
    return entry


def _make_entry(
    name: str, analytic: float, numerical: float, error_bound: float, verdict_if_consistent: Verdict
) -> Entry:
    is_consistent = math.isfinite(analytic) and (
        error_bound == math.inf or is_within_bound(analytic, numerical, error_bound)
    )
    verdict = verdict_if_consistent if is_consistent else "wrong"
    return Entry(name, analytic, numerical, error_bound, verdict)
