"""`micrograd-cz steps` on a terminal. The formula is L = (a·b + a)² at a = 2 and b = −3."""

import io
import sys

import pytest

from micrograd_cz.cli import main


@pytest.fixture
def run_debugger(capsys, monkeypatch):
    def run_commands(*commands, flags=()):
        """Return the output of each command."""
        monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{line}\n" for line in commands)))
        for stream in (sys.stdin, sys.stdout):
            monkeypatch.setattr(stream, "isatty", lambda: True)
        assert main(["steps", "n = a*b + a; L = n^2", "a=2", "b=-3", *flags]) == 0
        return capsys.readouterr().out.split("(steps) ")[1:]

    return run_commands


def test_navigation(run_debugger):
    outputs = run_debugger("", "S", "b", "until u1", "r", "", "reset", "t", "q", "step")
    headings = ["Step 1 of", "Step 2 of", "Steps taken: 1", "Step 2 of", "Step 3 of", "The pass is"]
    headings += ["Steps taken: 0", "Steps taken: 0", ""]
    assert [out[: len(heading)] for out, heading in zip(outputs, headings, strict=True)] == headings


def test_set_keeps_the_position_and_changes_the_explanations(run_debugger):
    _, table, why, graph, perturbation, _ = run_debugger(
        "", "set b = 0,5", "why a", "graph", "perturb a 1/2"
    )
    assert "Steps taken: 1 of 5" in table
    assert "∂L/∂a = 6 + 3 = 9" in why  # n = 3, so ∂L/∂n = 6
    assert graph.splitlines()[2].split()[-2:] == ["3", "6"]
    assert "14.0625 − 9 = 5.0625" in perturbation


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("banana", "Unknown command: banana"),
        ("!ls", "Unknown command: !ls"),
        ("step 3", "Unknown command: step 3"),
        ("why", "needs the name"),
        ("why z", "'z' is not a node"),
        ("until A", "such as a, b, u₁, n, L"),
        ("set n=1", "Only a variable can be set (a, b); got n"),
        ("set a", "expected name=number"),
        ("set a=1e308", "too large"),
        ("help", "set w=3"),
        ("?", "set w=3"),
    ],
)
def test_other_input_gets_a_message_and_takes_no_step(run_debugger, command, message):
    answer, table, _ = run_debugger(command, "table")
    assert message in answer
    assert table.startswith("Steps taken: 0 of 5\n")
    assert table.splitlines()[2].split()[-3] == "16"


def test_czech_and_forward_mode(run_debugger):
    flags = "--lang", "cs", "--mode", "forward", "--wrt", "b"
    _, _, graph, why, usage, _ = run_debugger(
        "set a=1", "run", "graph", "why b", "help", flags=flags
    )
    assert "derivace podle b" in graph
    assert "= −4, cestou b → u₁ → n → L" in why
    assert "vysvětlí" in usage
