"""The import order is the table in docs/code.md. Imports under TYPE_CHECKING count too."""

import ast
import graphlib
import importlib.util
import re

import pytest

from tests.helpers import ROOT

PACKAGE = ROOT / "micrograd_cz"
LAYOUT = (ROOT / "docs/code.md").read_text("utf-8").split("## The layout")[1].split("\n## ")[0]
IMPORT_ORDER = re.findall(r"^\| `(\w+)(?:\.py|/)` \|", LAYOUT, re.MULTILINE)
PATHS = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in set(PACKAGE.rglob("*.py")) - set(PACKAGE.glob("__*.py"))
}


def get_entry(module):
    return module.split(".")[1]


def find_imported_modules(path):
    """Return the modules of the package that the module at `path` imports anywhere."""
    package_name = ".".join(path.parent.relative_to(ROOT).parts)
    modules = set()
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package_name)
            names = [f"{base}.{alias.name}" for alias in node.names]
            modules |= {name if name in PATHS else base for name in names}
    return modules & PATHS.keys()


IMPORTS = {module: find_imported_modules(path) for module, path in PATHS.items()}


def test_the_table_lists_every_entry():
    assert sorted(IMPORT_ORDER) == sorted(set(map(get_entry, PATHS)))


def test_modules_import_only_from_earlier_entries():
    violations = [
        (module, imported)
        for module, imported_modules in IMPORTS.items()
        for imported in imported_modules
        if IMPORT_ORDER.index(get_entry(imported)) > IMPORT_ORDER.index(get_entry(module))
    ]
    assert violations == []


def test_no_import_cycle():
    assert set(graphlib.TopologicalSorter(IMPORTS).static_order()) == PATHS.keys()


@pytest.mark.parametrize("entry", ["stepping", "nn", "matrix", "engine"])
def test_within_drawing_only_views_import_the_objects_drawn(entry):
    importers = [
        module
        for module, imported_modules in IMPORTS.items()
        if get_entry(module) == "drawing" and entry in map(get_entry, imported_modules)
    ]
    assert [module for module in importers if ".views" not in module] == []
