"""The import order is the table in docs/code.md."""

import ast
import importlib.util
import re

import pytest

from tests.helpers import ROOT

PACKAGE = ROOT / "micrograd_cz"
MODULES = sorted(set(PACKAGE.rglob("*.py")) - set(PACKAGE.glob("__*.py")))
LAYOUT = (ROOT / "docs/code.md").read_text("utf-8").split("## The layout")[1].split("\n## ")[0]
IMPORT_ORDER = re.findall(r"^\| `(\w+)(?:\.py|/)` \|", LAYOUT, re.MULTILINE)


def get_entry(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


def find_imported_entries(path):
    """Return the top-level entries of the package that the module at `path` imports at run time."""
    package_name = ".".join(path.parent.relative_to(ROOT).parts)
    statements = [
        statement
        for statement in ast.parse(path.read_text("utf-8")).body
        if not (isinstance(statement, ast.If) and ast.unparse(statement.test) == "TYPE_CHECKING")
    ]
    names = [
        f"{importlib.util.resolve_name('.' * node.level + (node.module or ''), package_name)}."
        + alias.name
        for statement in statements
        for node in ast.walk(statement)
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
    ]
    return {name.split(".")[1] for name in names if name.startswith("micrograd_cz.")}


IMPORTS = {path: find_imported_entries(path) for path in MODULES}


def test_the_table_lists_every_entry():
    assert sorted(IMPORT_ORDER) == sorted({get_entry(path) for path in MODULES})


def test_modules_import_only_from_earlier_entries():
    violations = [
        (str(path.relative_to(PACKAGE)), entry)
        for path, entries in IMPORTS.items()
        for entry in entries
        if entry not in IMPORT_ORDER[: IMPORT_ORDER.index(get_entry(path)) + 1]
    ]
    assert violations == []


@pytest.mark.parametrize("entry", ["stepping", "nn", "matrix", "engine"])
def test_within_drawing_only_views_import_the_objects_drawn(entry):
    drawing = PACKAGE / "drawing"
    importers = [path for path in drawing.rglob("*.py") if entry in IMPORTS[path]]
    assert [path for path in importers if not path.is_relative_to(drawing / "views")] == []
