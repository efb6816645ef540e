"""The quantities that a student can be asked for, and their names as people type them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from ..checking.networks.trace_replay import TraceEquations
from ..locales import LANGUAGES, load_catalog, translate
from ..stepping.keys import QuantityKey
from ..stepping.network.neuron_form import EQUATION_KINDS
from ..stepping.network.notations import NotationName
from ..stepping.network.quantities import QUANTITY_KINDS
from ..stepping.network.trace import BackpropTrace
from ..symbolic.expressions import Expression, Symbol, rewrite
from ..symbolic.text import to_text

MAX_EQUATIONS = 20_000
MAX_LISTED_NAMES = 4

_KINDS_WITH_E = ("E", "dE_dy", "dE_dxi", "dE_dw")  # the subscript of E is the sample
_WEIGHT_LETTERS = ("w", "S", "v")  # the symbols with two indices
_SPELLINGS = str.maketrans({"∂": "d", "ξ": "xi", "σ": "sigma", "δ": "delta", "′": "'", "’": "'"})
_IGNORED_CHARACTERS = re.compile(r"[\s_^{}$\\()\[\]=:/]|frac")
_QUALIFIER = re.compile(
    r"[\s,;(\[]*(?:(?P<sample>sample|vzor)|iteration|iterace|update)\s*=?\s*(?P<number>[0-9]{1,9})",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Question:
    """`label` is as the trace prints it, and `name` is the same in plain letters.

    Both end with the sample and the iteration, counted from 1, where the symbol omits them.
    """

    key: QuantityKey
    value: float
    name: str
    label: str


class Questions:
    """Iterates over the results of a trace's steps. `find_question` accepts any computed number.

    >>> from micrograd_cz import MLP, backprop
    >>> questions = Questions(backprop(MLP(2, [2, 1], seed=0), [1, 2], 1))
    >>> [question.name for question in questions][:2], questions.find_question("∂E/∂w₃₁").name
    (['xi3', 'y3'], 'dE/dw3,1')
    """

    def __init__(self, trace: BackpropTrace) -> None:
        if not isinstance(trace, BackpropTrace):
            raise TypeError(f"trace must be a result of backprop; got a {type(trace).__name__}")
        self._trace, self.equations = trace, TraceEquations(trace)
        if (count := len(self.equations.trace)) > MAX_EQUATIONS:
            raise ValueError(f"trace must have at most {MAX_EQUATIONS:,} equations; got {count:,}")
        self._indexes: dict[str, dict[str, list[QuantityKey]]] = {}

    @cached_property
    def _step_keys(self) -> list[QuantityKey]:
        if self._trace.form == "neuron":
            return self._trace.keys
        keys = [*step.produces for step in self._trace]
        return [key for key in keys if isinstance(key, QuantityKey) and key in self.equations.keys]

    def __len__(self) -> int:
        return len(self._step_keys)

    def __iter__(self) -> Iterator[Question]:
        return map(self.get_question, self._step_keys)

    def get_question(self, key: QuantityKey) -> Question:
        quantity = self._trace.get_quantity(key)
        name = self._add_qualifiers(_spell_symbol(quantity.symbol), key, "en")
        label = self._add_qualifiers(to_text(quantity.symbol), key, self._trace.style.lang)
        return Question(key, quantity.value, name, label)

    def _add_qualifiers(self, symbol: str, key: QuantityKey, lang: str) -> str:
        """Return `symbol` with what it leaves open: the sample, the iteration, old or new."""
        words, qualifiers = load_catalog(lang)["exercises"], []
        sample_number = None if key.kind in _KINDS_WITH_E else self._get_sample_number(key)
        if sample_number and len(self._trace.get_iteration(key.iteration).samples) > 1:
            qualifiers.append(f"{words['sample']} {sample_number}")
        if len(self._trace.iterations) > 1:
            qualifiers.append(f"{words['iteration']} {_get_iteration_number(key)}")
        text = f"{words['new']} {symbol}" if _is_updated(key) else symbol
        return f"{text} ({', '.join(qualifiers)})" if qualifiers else text

    def _get_sample_number(self, key: QuantityKey) -> int | None:
        if not QUANTITY_KINDS[key.kind].is_per_sample:
            return None
        return self._trace.get_iteration(key.iteration).sample_indices[key.sample] + 1

    def find_question(self, name: str) -> Question:
        """Return the question called `name`, in the trace's notation or else in the course's."""
        if not isinstance(name, str):
            raise TypeError(f"a quantity's name must be a string such as 'y3'; got {name!r:.60}")
        spelling = _normalize_name(_QUALIFIER.sub("", name))
        keys = self._get_index(self._trace.notation).get(spelling)
        keys = keys or self._get_index("course").get(spelling, [])
        for qualifier in _QUALIFIER.finditer(name):
            get_number = self._get_sample_number if qualifier["sample"] else _get_iteration_number
            keys = [key for key in keys if get_number(key) == int(qualifier["number"])]
        if len({*map(_get_iteration_number, keys)}) == 1:  # E is the total, if there is one
            keys = [key for key in keys if key.kind.startswith("total")] or keys
        if len(keys) == 1:
            return self.get_question(keys[0])
        if keys:
            raise ValueError(
                f"the name {name!r} is ambiguous; write one of {self._format_names(keys)}"
            )
        examples = {key.kind: key for key in self._step_keys}.values()
        raise ValueError(
            f"the name {name!r:.60} is not a single number that this trace computes; "
            f"names look like {self._format_names(examples, len(examples))}"
        )

    def _format_names(self, keys: Iterable[QuantityKey], limit: int = MAX_LISTED_NAMES) -> str:
        names = [repr(self.get_question(key).name) for key in [*keys][: limit + 1]]
        return ", ".join([*names[:limit], "…"][: len(names)])

    def _get_index(self, notation: NotationName) -> dict[str, list[QuantityKey]]:
        """Return the keys by each normalized spelling in `notation`, without qualifiers."""
        if notation not in self._indexes:
            trace, index = self.equations.trace.with_options(notation=notation), defaultdict(list)
            for key in self.equations.keys:
                spellings = map(_normalize_name, _list_spellings(trace, key))
                for spelling in {*(text, text.replace(",", "")) for text in spellings}:
                    index[spelling].append(key)
            self._indexes[notation] = index
        return self._indexes[notation]


def _is_updated(key: QuantityKey) -> bool:
    return EQUATION_KINDS[key.kind].is_updated


def _get_iteration_number(key: QuantityKey) -> int:
    return key.iteration if _is_updated(key) else key.iteration + 1


def _list_spellings(trace: BackpropTrace, key: QuantityKey) -> list[str]:
    symbol = trace.get_quantity(key).symbol
    name = _spell_symbol(symbol)
    if _is_updated(key):
        return [
            name,
            f"{name} new",
            *(f"{translate(lang, 'exercises.new')} {name}" for lang in LANGUAGES),
        ]
    spellings = [name, _spell_symbol(rewrite(symbol, _remove_sample_subscript))]
    if key.kind in ("slope", "dE_dxi"):
        potential = trace.symbols.get_potential(key.j)
        letters = ["δ"] if key.kind == "dE_dxi" else ["slope", "σ′", "σ′ξ"]
        spellings += [_spell_symbol(replace(potential, name=letter)) for letter in letters]
    return spellings


def _remove_sample_subscript(node: Expression) -> Expression:
    return Symbol("E") if isinstance(node, Symbol) and node.name == "E" else node


def _spell_symbol(symbol: Expression) -> str:
    """Return "dE/dw3,1" for ∂E/∂w₃₁."""

    def flatten_scripts(node: Expression) -> Expression:
        if not isinstance(node, Symbol):
            return node
        is_pair = node.name in _WEIGHT_LETTERS and "," not in node.subscript
        subscript = ",".join(node.subscript) if is_pair else node.subscript
        return Symbol(node.name + subscript + node.superscript)

    return to_text(rewrite(symbol, flatten_scripts)).translate(_SPELLINGS)


def _normalize_name(name: str) -> str:
    text = unicodedata.normalize("NFKC", name).casefold().translate(_SPELLINGS)
    return _IGNORED_CHARACTERS.sub("", text).replace("partial", "d").replace(";", ",")
