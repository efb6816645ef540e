"""The check-engine command on a directory of submissions."""

import csv

import pytest

from micrograd_cz.cli import main
from tests.checking.mutants import read_source

FAULTY = read_source("closures", ("b.grad += a.data", "b.grad = a.data"))


def write_files(directory, sources):
    for name, source in sources.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(source, "utf-8")


def test_each_file_costs_only_its_own_row(tmp_path, capsys):
    sources = {
        "=1+1.py": read_source("partials") + "\nopen('litter.txt', 'w').close()\nprint('noise')",
        "crash.py": "import os\nos._exit(3)",
        "demo.py": FAULTY + "\ninput()",
        "imported.py": "from micrograd_cz import Value",
        "Šťastný.py": "class Value:\n    def f(",
    }
    write_files(tmp_path / "in", sources)
    output = tmp_path / "results.csv"
    assert main(["check-engine", str(tmp_path / "in"), "-o", str(output), "--timeout", "60"]) == 1
    _, *rows = csv.reader(output.read_text("utf-8-sig").splitlines())
    assert rows[:4] == [
        ["'=1+1.py", "pass", ""],
        ["crash.py", "error", "The process ended with the exit status 3."],
        ["demo.py", "fail", "overwritten_gradient in __mul__"],
        ["imported.py", "error", "The file does not define the class Value."],
    ]
    assert (rows[4][0], "line 2: SyntaxError" in rows[4][2]) == ("Šťastný.py", True)
    assert len(capsys.readouterr().out.splitlines()) == 6
    assert {path.name for path in (tmp_path / "in").iterdir()} == sources.keys()


def test_endless_loop_times_out(tmp_path, capsys):
    write_files(tmp_path, {"loop.py": "import time\nwhile True: time.sleep(1)"})
    assert main(["check-engine", str(tmp_path / "loop.py"), "--timeout", "0.5"]) == 1
    assert "did not finish in 0.5 s" in capsys.readouterr().out


def test_files_of_the_same_name_get_separate_reports(tmp_path):
    write_files(tmp_path, {"a/value.py": FAULTY, "b/value.py": read_source("dispatch")})
    files = [str(tmp_path / name / "value.py") for name in "ab"]
    main(["check-engine", *files, "-o", str(tmp_path / "out"), "--lang", "cs", "--timeout", "60"])
    reports = [(tmp_path / "out" / name / "value.py.txt").read_text("utf-8") for name in "ab"]
    assert "# má být 4, vyšlo 2" in reports[0]
    assert reports[1].startswith("kontrola třídy: v pořádku")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.py"], "no Python file at missing.py"),
        (["a.ipynb"], "is a notebook"),
        (["a.py", "-o", "a.py"], "must be a .csv file or a directory"),
        (["a.py", "--timeout", "0"], "--timeout must be positive"),
    ],
)
def test_invalid_arguments_are_refused(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path, {"a.py": FAULTY, "a.ipynb": "{}"})
    assert main(["check-engine", *arguments]) == 2
    assert message in capsys.readouterr().err
