"""The examples in docstrings run as they are shown, and each public name has one."""

import doctest
import importlib
import inspect
import pkgutil

import pytest
from matplotlib import pyplot

import micrograd_cz
from micrograd_cz import functions
from tests.helpers import ROOT

MODULE_NAMES = [
    module.name
    for module in pkgutil.walk_packages(micrograd_cz.__path__, "micrograd_cz.")
    if not module.name.endswith("__main__")
]


def has_examples(module_name):
    path = ROOT.joinpath(*module_name.split("."))
    path = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    return ">>>" in path.read_text("utf-8")


@pytest.mark.parametrize("module_name", [name for name in MODULE_NAMES if has_examples(name)])
def test_docstring_examples_run(module_name, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    request.addfinalizer(functions.USER_OPS.clear)
    request.addfinalizer(lambda: pyplot.close("all"))
    results = doctest.testmod(importlib.import_module(module_name), optionflags=doctest.ELLIPSIS)
    assert results.attempted
    assert not results.failed


def test_each_public_name_has_an_example():
    modules = [
        micrograd_cz,
        *(getattr(micrograd_cz, name) for name in ("losses", "plots", "stats", "viz")),
    ]
    objects = {name: getattr(module, name) for module in modules for name in module.__all__}
    names_without_example = [
        name
        for name, obj in objects.items()
        if (inspect.isfunction(obj) or inspect.isclass(obj)) and ">>>" not in (obj.__doc__ or "")
    ]
    assert names_without_example == []
