import shlex

import pytest

from micrograd_cz import generate_exercises
from micrograd_cz.cli import main
from tests.helpers import run_python

NETWORK = 'network 2-2-1 --x 1 2 --d 1 --weights "0 1/2 -1/4; 1 1 -1 | -1/2 2 -1"'
EDGES = 'network --edges "3,0=0 3,1=1/2 3,2=−0,25 4,0=-1 4,3=2 5,0=-1 5,1=½ 5,3=2 5,4=-1"'
STEPS = 'steps "n = a*b + a; L = n^2" a=2 b=-3'


@pytest.fixture
def run_command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: (main(shlex.split(line)), *capsys.readouterr())


def test_draw_works_without_dot_on_path(tmp_path):
    arguments = ["draw", "tanh(w*x + b)", "w=0.5", "x=2", "b=-0.5", "-o", "neuron.png"]
    process = run_python("-m", "micrograd_cz", *arguments, env={"PATH": ""}, cwd=tmp_path)
    assert (process.returncode, process.stderr) == (0, "")
    assert (tmp_path / "neuron.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("line", "status", "expected_text"),
    [
        (STEPS, 0, "= 24, so ∂L/∂a = 16"),
        ("steps -x^2 --lang cs x=0,25", 0, "tedy ∂y/∂x = −0,5"),
        ('check "x*ln(x)" x=0.3', 0, "pass"),
        ("check sqrt(x) x=0", 1, "sqrt"),
        (f"{NETWORK} --fractions --learning-rate 1/2", 0, "= 17/32"),
        (f"{NETWORK} --x -1/2 0 --d 0 --notation aima", 0, "∂E₂/∂w₃₅"),
        ('network 1-1 --x 2 --d 0 --weights "3" --no-bias --output identity', 0, "= 12"),
        (
            "network 2-2-2-3 --x 1 2 --d 2 --output softmax --activation tanh,relu --seed 4",
            0,
            "y₉ − d₉",
        ),
        ("network 2-3-1", 0, "13 parameters"),
        ("check relu(x)+1 x=-1", 0, "pass"),
        (f"{STEPS} --mode Forward --wrt a", 0, "= 16"),
        (f"{STEPS} --include-forward-pass", 0, "Step 8 of 8"),
        (f"{EDGES} --x 1, 2 --d 1 --fractions", 0, "= −3/16"),
        (f"{EDGES} --x 1 2 --d 1 --activation 3=ReLU,4=tanh", 0, "tanh"),
        (f"{NETWORK} --form matrix", 0, "⊙"),
        (f"{NETWORK} --learning-rate 1 --iterations 2 --momentum 0,5", 0, "2.14987"),
    ],
)
def test_command_prints_its_result(run_command, line, status, expected_text):
    actual_status, out, err = run_command(line)
    assert (actual_status, err) == (status, "")
    assert expected_text in out


@pytest.mark.parametrize(
    ("line", "file", "expected_text"),
    [
        (f"{STEPS} -o frames/ --format svg --steps 4-5", "frames/step-001.svg", "Step 5 of 5"),
        (f"{STEPS} -o s.html", "s.html", "<svg"),
        (f"{STEPS} -o s.svg --step 2", "s.svg", "Step 2 of 5"),
        (f"{NETWORK} -o s.html --lang cs", "s.html", "Přehrát"),
        (f"{NETWORK} -o n.dot --blank", "n.dot", "___"),
        (f"{NETWORK} -o sheet.tex", "sheet.tex", r"\end{document}"),
        (f"{NETWORK} -o sheet.md --digits 2", "sheet.md", "0.031"),
        ("network 50-2 -o n.dot", "n.dot", "⋮"),
        ("draw -x^2 x=3 -oa.dot --theme Dark --detail circuit --transparent", "a.dot", "−6"),
        (f"draw {'+'.join('x' * 1500)} x=1 -o a.dot", "a.dot", "1500"),
        ("network 2-3-1 -o n.dot --detail schematic", "n.dot", "hidden layer"),
        (f"{STEPS} -o s.md --blank", "s.md", "partial"),
        (f"{NETWORK} -o s.html --worksheet", "s.html", "<math"),
        (f"{STEPS} -o deck.tex --deck --steps 0-1", "deck.tex", "beamer"),
        ("exam 2-2-1 --count 2 -o exam.xml", "exam.xml", "cloze"),
        (
            "exam 2x2x1 --count 1 --questions E --answers --lang cs -o key.md",
            "key.md",
            "varianta 1",
        ),
        ('exam --edges "2,1 2,0 3,2 3,1 3,0" --count 1 -o e.md', "e.md", "w_{32}"),
        (f"{NETWORK} -o n.dot --givens-only", "n.dot", "d₅ = 1"),
        ("draw x^2 x=3 -o g.dot --title Square --direction TB", "g.dot", "Square"),
    ],
)
def test_command_writes_its_file(run_command, tmp_path, line, file, expected_text):
    assert run_command(line)[0] == 0
    assert expected_text in (tmp_path / file).read_text("utf-8")


@pytest.mark.parametrize(
    ("line", "expected_text"),
    [
        ("", "required"),
        ("draw 2x x=1 -o a.png", "2*x"),
        ("draw 1/x x=0 -o a.png", "division by zero"),
        ("draw x x=1 -o a.jpg", ".jpg"),
        ("draw x x=1 -o no/a.png", "directory"),
        ("draw x x=1 -o a.png --digits 0", "digits"),
        ("draw x x=1 -o a.png --bold", "--bold"),
        ("check exp(x) x=1000", "too large"),
        (f"{STEPS} --title T", "add -o"),
        ("network 2", "2-2-1"),
        ("network 99999-99999", "at most"),
        (f"network 999-999 --x {'1 ' * 999} --d {'1 ' * 999} -o sheet.tex", "at most"),
        ('network --edges "2,1=1 3,2=1 2,3=1 4,3=1"', "cycle"),
        ('network --edges "2,1=1 2,1=2"', "twice"),
        ('network 2-1 --edges "2,1=1"', "either"),
        (f"{STEPS} --mode forward", "wrt"),
        (f"{STEPS} -o a.mp4", ".mp4"),
        (f"{STEPS} -o a.pdf --steps 1-2", "--deck"),
        ("draw x x=1 -o a.png --theme blue", "light, dark, print"),
        ('network --edges "2,1 2,0"', "3,1=1/2"),
        ("exam 2-1 --questions E=x -o e.md", "E=2"),
        ("network 2-1 --x 1 2", "--d"),
        ("network 2-1 --x 1 --d 1", "2 input"),
        ("network 2-1 --x 1,2 --d 1", "separated by spaces; got [1.2]"),
        ('network 2-1 --weights "1 2"', "a bias and 2"),
        ('network 2-2 --weights "0 1 2"', "between neurons"),
        (f"{NETWORK} --seed 1", "--seed"),
        (f"{NETWORK} --loss cross_entropy", "softmax"),
    ],
    ids=lambda value: value[-30:],
)
def test_invalid_input_gets_one_line_and_writes_nothing(run_command, tmp_path, line, expected_text):
    status, out, err = run_command(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert expected_text in err
    assert not list(tmp_path.iterdir())


def test_exam_equals_that_of_the_python_call(run_command, tmp_path):
    run_command("exam 2-2-1 --count 1 --seed 3 --questions forward dE/dw3,1=4 -o command.html")
    exercises = generate_exercises("2-2-1", 1, 3, questions={"forward": 1, "dE/dw3,1": 4})
    exercises.save(tmp_path / "python.html")
    assert (tmp_path / "command.html").read_bytes() == (tmp_path / "python.html").read_bytes()


def test_steps_select_the_equations_of_a_worksheet(run_command):
    out = run_command(f"{NETWORK} --steps 2-3")[1]
    assert [f"{name} = " in out for name in ("ξ₃", "y₃", "ξ₄", "y₄")] == [False, True, True, False]


def test_practice_grades_each_answer_at_once(run_command, monkeypatch):
    answers = iter(["0", "half", "0,5", "", "0.9", "q"])
    monkeypatch.setattr("builtins.input", lambda prompt: print(prompt) or next(answers))
    status, out, _ = run_command(NETWORK.replace("network", "practice"))
    prompts = [line for line in out.splitlines() if line.endswith(" = ")]
    assert (status, prompts[:5]) == (0, ["ξ₃ = ", "y₃ = ", "y₃ = ", "ξ₄ = ", "y₄ = "])
    assert "'half'" in out
    assert "incorrect" in out
    assert "Not answered: 19 of 22" in out


def test_practice_fits_the_terminal_and_is_translated(run_command, monkeypatch):
    answers = iter(["x" * 100, *["7"] * 22])
    monkeypatch.setattr("builtins.input", lambda prompt: next(answers))
    monkeypatch.setenv("COLUMNS", "80")
    out = run_command("practice 2-2-1 --lang cs --seed 4")[1]
    assert max(map(len, out.splitlines())) <= 80
    assert "není číslo" in out
    assert "--seed 5" in out
