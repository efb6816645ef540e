"""`check_engine` on correct engines and on their mutants, and the homework."""

import re
import runpy
import shutil

import micrograd.engine
import pytest

from micrograd_cz import Value, check_engine
from tests.checking.mutants import CLASS_NAMES, DIRECTORY, MUTANTS, load_engine, read_source
from tests.helpers import ROOT, run_python

VALID_VARIANTS = {
    "float32": ("partials", ("float(data), 0", "__import__('numpy').float32(data), 0")),
    "NumPy arrays": ("closures", ("= data, 0.0", "= map(__import__('numpy').array, (data, 0.0))")),
    "log with an epsilon": ("partials", ("log(self.data)", "log(self.data + 1e-8)")),
    "ReLU's derivative is 1 at 0": ("closures", ("self.data > 0", "self.data >= 0")),
    "gradients are reset": (
        "dispatch",
        ("stack += node.operands", "stack += node.operands; node.grad = 0"),
    ),
    "a required argument": ("partials", ("slope=0.2", "slope")),
    "debugging output": ("closures", ("visit(self)", "visit(self); print(order)")),
}


class PathValue:
    """It has no list of children, and propagates along each path by recursion."""

    def __init__(self, data, propagate=lambda grad: None):
        self.data, self.grad, self.propagate = data, None, propagate

    def __mul__(self, other):
        def propagate(grad):
            self.backward(grad * other.data)
            other.backward(grad * self.data)

        return type(self)(self.data * other.data, propagate)

    def backward(self, grad=1):
        self.grad = (self.grad or 0) + grad
        self.propagate(grad)


@pytest.mark.parametrize("cls", [*map(load_engine, CLASS_NAMES), Value, PathValue])
def test_correct_engine_passes_and_is_left_unchanged(cls):
    attributes = dict(vars(cls))
    report = check_engine(cls, seed=1)
    assert (report.status, report.mistakes, bool(report)) == ("pass", [], True)
    assert vars(cls) == attributes


@pytest.mark.parametrize("arguments", VALID_VARIANTS.values(), ids=VALID_VARIANTS)
def test_valid_variant_passes(arguments, capsys):
    assert check_engine(load_engine(*arguments))
    assert capsys.readouterr().out == ""


def test_micrograd_passes_with_notes_on_its_two_limits():
    report = check_engine(micrograd.engine.Value)
    operators = "add radd mul rmul sub rsub truediv rtruediv pow neg"
    assert set(report.operations) == {"relu", *(f"__{name}__" for name in operators.split())}
    assert (report.status, len(report.notes), check_engine(Value).notes) == ("pass", 2, [])
    assert "a * 3" in check_engine(PathValue).notes[0]


@pytest.mark.parametrize("mutant", MUTANTS, ids=lambda m: f"{m.engine}-{m.method}-{m.mistake}")
def test_mutant_is_named_and_its_example_reproduces_it(mutant):
    report = check_engine(mutant.load_class())
    assert [(f.method, f.mistake) for f in report.faults] == [(mutant.method, mutant.mistake)]
    assert report.failing_operations == [mutant.method] * (mutant.method in report.operations)
    code = "\n".join(re.findall(r"^    (.*)", report.to_text(), re.MULTILINE))
    printed = []
    namespace = {CLASS_NAMES[mutant.engine]: mutant.load_class(), "print": printed.append}
    if mutant.mistake == "raised_error":
        with pytest.raises(Exception) as error:
            exec(code, namespace)
        assert f"# {error.typename}" in code
    else:
        exec(code, namespace)
        expected, actual = re.search(r"# expected (\S+), got (\S+)", code).groups()
        assert expected != actual == ("None" if printed == [None] else f"{printed[0]:z.6g}")


@pytest.mark.parametrize(
    ("edits", "expected_causes"),
    [
        (
            [(".grad +=", ".grad =")],
            "overwritten_gradient in __add__, __mul__, __pow__, exp, tanh, relu",
        ),
        (
            [("b.grad += a.data", "b.grad += b.data"), ("-self + other", "self - other")],
            "wrong_derivative in __mul__; swapped_operands in __rsub__",
        ),
        (
            [("1 - out.data**2", "1 - out.data"), ("visited.add(node)", "pass")],
            "repeated_node in backward; wrong_derivative in tanh",
        ),
        ([("__rmul__ = __mul__", "__rsub__ = __sub__")], "swapped_operands in __rsub__"),
    ],
)
def test_independent_mistakes_are_all_named(edits, expected_causes):
    assert check_engine(load_engine("closures", *edits)).format_causes() == expected_causes


def test_report_shows_the_line_in_each_language_and_escapes_it(tmp_path):
    path = tmp_path / "novak.py"
    path.write_text(
        read_source("closures", ("+= out.data * out.grad", "= out.data * out.grad  # <b>"))
    )
    cls, lines = runpy.run_path(path)["Value"], (DIRECTORY / "closures.py").read_text().splitlines()
    number = 1 + next(i for i, line in enumerate(lines) if "+= out.data * out.grad" in line)
    assert f"novak.py, line {number}: self.grad = out.data" in str(check_engine(cls))
    html = check_engine(cls, lang="cs")._repr_html_()
    assert "přepsaný gradient v exp" in html
    assert re.search(r"<pre.*a\.exp\(\).*&lt;b&gt;</pre>", html, re.DOTALL)


def test_function_without_a_reference_is_tested_against_its_own_values():
    renaming = "def softplus", "def gelu"
    report = check_engine(load_engine("dispatch", renaming))
    assert (report.status, report.notes[-1].endswith("own values, for: gelu.")) == ("pass", True)
    faulty = load_engine("dispatch", renaming, ("exp(-a.data)", "exp(a.data)"))
    assert check_engine(faulty).format_causes() == "wrong_derivative in gelu"


@pytest.mark.parametrize("base", [Value, micrograd.engine.Value])
@pytest.mark.parametrize("method", ["__radd__", "__rmul__", "__rsub__", "__mul__", "relu"])
def test_subclass_is_blamed_only_for_the_method_that_it_overrides(base, method):
    faulty = type("Faulty", (base,), {method: lambda self, *other: self**2})
    assert check_engine(faulty).format_causes() == f"wrong_value in {method}"


def test_gradient_that_is_never_assigned_is_not_blamed_on_a_missing_list_of_children():
    class Faulty(PathValue):
        def __neg__(self):
            return PathValue(-self.data)

    report = check_engine(Faulty)
    assert report.format_causes() == "wrong_derivative in __neg__"
    assert "# No code assigns a.grad" in str(report)


def test_read_only_gradient_is_no_mistake():
    class ReadOnly(PathValue):
        def __init__(self, *arguments):
            self.total = 0
            self.data, self.propagate = (*arguments, lambda grad: None)[:2]

        grad = property(lambda self: self.total)

        def backward(self, grad=1):
            self.total += grad
            self.propagate(grad)

    assert check_engine(ReadOnly)


def test_operation_that_calls_a_faulty_one_only_for_some_operands_is_not_blamed():
    absolute = "def relu", "def __abs__(x): return x if x.data > 0 else -x\n    def relu"
    faulty = load_engine("closures", absolute, ("a.grad += b.data", "a.grad += a.data"))
    assert check_engine(faulty).format_causes() == "wrong_derivative in __mul__"


@pytest.mark.parametrize("suffix", ["product", "tanh", ""])
def test_closure_that_is_assigned_to_an_operand_is_explained(suffix):
    edit = f"out._backward = propagate_{suffix}", f"self._backward = propagate_{suffix}"
    report = check_engine(load_engine("closures", edit, ("set(children)", "children")))
    assert report.mistakes == ["wrong_derivative"]
    assert report.failing_operations[0] == {"product": "__mul__", "": "__add__"}.get(suffix, suffix)
    assert "assigned to an operand" in str(report)


def test_dict_that_merges_identical_operands_is_distinguished_from_assignment():
    merging = (
        "zip(node._children, node._local_grads)",
        "dict(zip(node._children, node._local_grads)).items()",
    )
    report = check_engine(load_engine("partials", merging))
    assert report.mistakes == ["overwritten_gradient"]
    assert "no set or dict merges the two operands" in str(report)
    assert "set or dict" not in str(check_engine(load_engine("closures", (".grad +=", ".grad ="))))


def test_class_without_operations_does_not_pass():
    class Bare:
        def __init__(self, data):
            self.data, self.grad = data, 0

    assert check_engine(Bare).status == "inconclusive"
    assert check_engine(float).mistakes == ["raised_error"]
    with pytest.raises(TypeError, match="must be a class"):
        check_engine(Value(1))


def test_homework_fails_until_it_is_solved(tmp_path):
    shutil.copytree(ROOT / "examples/homework", tmp_path, dirs_exist_ok=True)
    arguments = "-B", "-m", "pytest", "--disable-plugin-autoload"
    process = run_python(*arguments, cwd=tmp_path)
    assert "1 failed, 1 passed" in process.stdout
    assert "raised_error in backward, __mul__, __sub__" in process.stdout
    (tmp_path / "value.py").write_text(read_source("closures"))
    assert "2 passed" in run_python(*arguments, cwd=tmp_path).stdout
