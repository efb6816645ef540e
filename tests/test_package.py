import pkgutil

import micrograd_cz
from tests.helpers import run_python

WITHOUT_EXTRAS = "import sys; sys.modules.update(matplotlib=None, PIL=None)\n"


def test_scalars_need_no_library():
    program = (
        "import sys; from micrograd_cz import Value, MLP, Stepper, losses\n"
        "E = losses.squared_error(MLP(1, [2, 1])(Value(1)), 0); E.backward(); str(Stepper(E))\n"
        "print({'numpy', 'graphviz', 'matplotlib', 'tqdm'} & set(sys.modules))"
    )
    assert run_python("-c", program).stdout == "set()\n"


def test_help_and_star_work_without_the_extras():
    program = WITHOUT_EXTRAS + (
        "from micrograd_cz import *; import micrograd_cz, pydoc\n"
        "for name in micrograd_cz.__all__: pydoc.render_doc(globals()[name])\n"
        "print(pydoc.render_doc(micrograd_cz), pydoc.render_doc(stats)); plots.activation()"
    )
    done = run_python("-c", program)
    assert "of each computed node" in done.stdout
    assert "Widrow-Hoff" in done.stdout
    assert "pip install" in done.stderr.splitlines()[-1]


def test_no_submodule_shadows_a_function():
    for package in (micrograd_cz, micrograd_cz.stats):
        modules = {module.name for module in pkgutil.iter_modules(package.__path__)}
        assert not modules & {name for name in package.__all__ if callable(getattr(package, name))}
