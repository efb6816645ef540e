"""The examples in the manual run as they are shown, and its links lead somewhere."""

import doctest
import re
import shlex

import pytest
from matplotlib import pyplot

import micrograd_cz
from micrograd_cz import cli, functions
from tests.helpers import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^```(python|pycon|console)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def read(page):
    return page.read_text("utf-8")


@pytest.mark.parametrize("page", [p for p in PAGES if BLOCK.search(read(p))], ids=lambda p: p.stem)
def test_examples(page, tmp_path, monkeypatch, capsys, request):
    monkeypatch.chdir(tmp_path)
    request.addfinalizer(functions.USER_OPS.clear)
    request.addfinalizer(lambda: pyplot.close("all"))
    names = {}
    for kind, block in BLOCK.findall(read(page)):
        block = re.sub(r"± \S+ +", "± ...", block)  # a bar's digits depend on the processor
        if kind == "python":
            exec(block, names)
        elif kind == "pycon":
            test = doctest.DocTestParser().get_doctest(block, names, page.name, None, 0)
            runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
            assert not runner.run(test, clear_globs=False).failed
            names = test.globs
        else:
            for line, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
                assert cli.main(shlex.split(line)[1:]) == 0
                printed = capsys.readouterr().out
                assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    for file, anchor in re.findall(r"(?:\]\(|^\[[^]]+\]: )([\w./-]*)#?([\w-]*)", read(page), re.M):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", read(target).lower(), re.MULTILINE)
            assert anchor in [heading.replace(" ", "-") for heading in headings]


def test_the_reference_has_every_public_name():
    names = list(micrograd_cz.__all__)
    for module in ("datasets", "losses", "plots", "stats", "viz"):
        names += getattr(micrograd_cz, module).__all__
    reference = "".join(map(read, PAGES))
    assert [name for name in names if not re.search(rf"[`.\n]{name}\b", reference)] == []


def test_the_gallery_makes_every_picture():
    gallery = "".join(map(read, ROOT.glob("docs/gallery/*.md")))
    made = re.findall(r'"([\w-]+\.(?:png|gif))"', gallery)
    assert sorted(made) == sorted(path.name for path in ROOT.glob("docs/pictures/*"))
