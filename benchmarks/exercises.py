"""The time to generate an exam, to save it, and to grade a class."""

import csv
import random
import tempfile
import timeit
from functools import partial
from pathlib import Path

from harness import format_duration, print_row, print_table_header

from micrograd_cz import DAGNetwork, generate_exercises, load_exercises

RELU = {"activation": "relu", "output": "identity"}
SKIP_EDGES = [(3, 0), (3, 1), (3, 2), (4, 0), (4, 3), (5, 0), (5, 1), (5, 3), (5, 4)]
CASES = {
    "2-2-1, sigmoids": ("2-2-1", {}),
    "2-3-3-2, sigmoids, one update": ("2-3-3-2", {"learning_rate": 0.5}),
    "4-6-6-2, ReLU": ("4-6-6-2", RELU),
    "skip connections": (DAGNetwork(dict.fromkeys(SKIP_EDGES, 0)), {}),
    "2-2-1, sigmoids, three samples": ("2-2-1", {"sample_count": 3}),
    "2-2-1, ReLU, two updates with momentum": (
        "2-2-1",
        {"iterations": 2, "learning_rate": 0.25, "momentum": 0.5, **RELU},
    ),
    "2-3-3, tanh and softmax": ("2-3-3", {"activation": "tanh", "output": "softmax"}),
    "(a*b + c)^2": ("(a*b + c)^2", {}),
}


def measure_once(job):
    return format_duration(timeit.timeit(job, number=1))


def report_generation():
    print_table_header("Generating 30 variants", "exercise", "time")
    for name, (architecture, options) in CASES.items():
        print_row(name, measure_once(partial(generate_exercises, architecture, 30, **options)))


def report_saving(directory):
    suffixes = ".pdf", ".tex", ".html", ".xml"
    print_table_header("Saving variants of 2-2-1", "count", *suffixes)
    for count in 4, 40:
        exam = generate_exercises("2-2-1", count)
        print_row(count, *(measure_once(partial(exam.save, directory / f"e{x}")) for x in suffixes))


def write_answers(path, exam, student_count, error_rate):
    """Replace each answer of the key by a random number with the probability `error_rate`."""
    rng = random.Random(0)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["student", "variant", *exam[0].answers])
        for index in range(student_count):
            exercise = exam[index % len(exam)]
            key = exercise.answers.values()
            answers = [round(rng.gauss(), 4) if rng.random() < error_rate else x for x in key]
            writer.writerow([f"student-{index}", exercise.number, *answers])


def report_grading(directory):
    columns = "students", "wrong answers", "points", "points and feedback.pdf"
    print_table_header("Grading a stored exam of 40 variants and 22 questions", *columns)
    exam = generate_exercises("2-2-1", 40)
    exam.save(directory / "exam.json")

    def grade_class(*names):
        results = load_exercises(directory / "exam.json").grade_submissions(directory / "a.csv")
        for name in names:
            results.save(directory / name)

    for student_count, error_rate in (50, 0.25), (500, 0.25), (500, 1):
        write_answers(directory / "a.csv", exam, student_count, error_rate)
        jobs = partial(grade_class, "p.csv"), partial(grade_class, "p.csv", "feedback.pdf")
        print_row(student_count, f"{error_rate:.0%}", *map(measure_once, jobs))


if __name__ == "__main__":
    report_generation()
    with tempfile.TemporaryDirectory() as directory_name:
        report_saving(Path(directory_name))
        report_grading(Path(directory_name))
