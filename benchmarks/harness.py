"""Timing side by side, and the table of ratios that every benchmark prints."""

import gc
import runpy
import statistics
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path
from types import SimpleNamespace


def time_interleaved(jobs, rounds=7, cooldown_seconds=0.0, freeze=True):
    """Return the median seconds of each job. The jobs alternate, so load affects them equally.

    `cooldown_seconds` lets one library's spin-waiting threads become idle before the next job.
    `freeze` excludes imported objects from garbage collection, which stays enabled.
    """
    times = {name: [] for name in jobs}
    gc.collect()
    if freeze:
        gc.freeze()
    for round_number in range(rounds + 1):
        for name, job in jobs.items():
            gc.collect()
            time.sleep(cooldown_seconds)
            start = time.perf_counter()
            job()
            if round_number:  # the first round warms up
                times[name].append(time.perf_counter() - start)
    gc.unfreeze()
    return {name: statistics.median(samples) for name, samples in times.items()}


def measure_median_time(job, rounds=5):
    return time_interleaved({"job": job}, rounds)["job"]


def measure_peak_memory(job):
    """Return the peak of the bytes that Python and NumPy allocate during `job`."""
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def make_python_job(*arguments):
    """Return a job that runs a new Python process."""
    return lambda: subprocess.run([sys.executable, *arguments], capture_output=True, check=True)


def load_example(name):
    path = Path(__file__).parent.parent / "examples" / f"{name}.py"
    return SimpleNamespace(**runpy.run_path(str(path)))


def format_duration(t):
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if t >= size or unit == "µs":
            return f"{t / size:.3g} {unit}" if t < 999 * size else f"{t / size:.0f} {unit}"


def format_ratio(value, target=None):
    """Format a ratio with its target, marked if it is missed."""
    text = f"{value:.0f}×" if value >= 20 else f"{value:.1f}×" if value >= 2 else f"{value:.2f}×"
    if target is None:
        return text
    return f"{text} (≥ {target}, missed)" if value < target else f"{text} (≥ {target})"


def format_time_with_limit(t, limit):
    status = ", missed" if t >= limit else ""
    return f"{format_duration(t)} (< {format_duration(limit)}{status})"


def print_table_header(title, *columns):
    print(f"\n### {title}\n")
    print_row(*columns)
    print_row(*["---"] * len(columns))


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
