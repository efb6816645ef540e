"""The names of a trace's quantities, as people type them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from ...locales import LANGUAGES, translate
from ...stepping.keys import QuantityKey
from ...stepping.network.notations import NotationName
from ...stepping.network.quantities import QUANTITY_KINDS
from ...stepping.network.trace import BackpropTrace
from ...symbolic.expressions import Expression, Symbol, rewrite
from ...symbolic.text import to_text
from ..calculation import ASCII_SPELLINGS, normalize_name

_WEIGHT_LETTERS = ("w", "S", "v")  # the symbols with two indices
_QUALIFIER = re.compile(
    r"[\s,;(\[]*(?:(?P<sample>sample|vzor)|iteration|iterace|update)\s*=?\s*(?P<number>[0-9]{1,9})",
    re.IGNORECASE,
)


class QuantityNames:
    """Names the quantities `keys` of a trace in the neuron form."""

    def __init__(self, trace: BackpropTrace, keys: Iterable[QuantityKey]) -> None:
        self._trace, self._keys = trace, keys
        self.format_label = cache(self._format_label)  # for each student of a class
        self._indexes: dict[str, dict[str, list[QuantityKey]]] = {}

    def format_name(self, key: QuantityKey) -> str:
        return self._add_qualifiers(_spell_symbol(self._trace.get_quantity(key).symbol), key, "en")

    def _format_label(self, key: QuantityKey, lang: str) -> str:
        return self._add_qualifiers(to_text(self._trace.get_quantity(key).symbol), key, lang)

    def _add_qualifiers(self, symbol: str, key: QuantityKey, lang: str) -> str:
        """Return `symbol` with what it leaves open: the sample, the iteration, old or new."""
        qualifiers = []
        is_sample_in_symbol = key.kind == "E" or key.kind.startswith("dE_")  # as E's subscript
        sample_number = None if is_sample_in_symbol else self._get_sample_number(key)
        if sample_number and len(self._trace.get_iteration(key.iteration).samples) > 1:
            qualifiers.append(translate(lang, "steps.sample", sample_number))
        if len(self._trace.iterations) > 1:
            qualifiers.append(translate(lang, "steps.iteration", key.source_iteration + 1))
        text = f"{translate(lang, 'exercises.new')} {symbol}" if key.is_updated else symbol
        return f"{text} ({', '.join(qualifiers)})" if qualifiers else text

    def _get_sample_number(self, key: QuantityKey) -> int | None:
        if not QUANTITY_KINDS[key.kind].is_per_sample:
            return None
        return self._trace.get_iteration(key.iteration).sample_indices[key.sample] + 1

    def find_keys(self, name: str) -> list[QuantityKey]:
        """Return what `name` can mean, in the trace's notation or else in the course's."""
        spelling = normalize_name(_QUALIFIER.sub("", name).casefold())
        keys = self._get_index(self._trace.notation).get(spelling)
        keys = keys or self._get_index("course").get(spelling, [])
        for qualifier in _QUALIFIER.finditer(name):
            number = int(qualifier["number"])
            if qualifier["sample"]:
                keys = [key for key in keys if self._get_sample_number(key) == number]
            else:
                keys = [key for key in keys if key.source_iteration + 1 == number]
        if len({key.source_iteration for key in keys}) == 1:  # E is the total, if there is one
            keys = [key for key in keys if key.kind.startswith("total")] or keys
        return keys

    def _get_index(self, notation: NotationName) -> dict[str, list[QuantityKey]]:
        """Return the keys by each normalized spelling in `notation`, without qualifiers."""
        if notation not in self._indexes:
            trace, index = self._trace.with_options(notation=notation), defaultdict(list)
            for key in self._keys:
                spellings = (normalize_name(x.casefold()) for x in _list_spellings(trace, key))
                for spelling in {*(text, text.replace(",", "")) for text in spellings}:
                    index[spelling].append(key)
            self._indexes[notation] = index
        return self._indexes[notation]


def _list_spellings(trace: BackpropTrace, key: QuantityKey) -> list[str]:
    symbol = trace.get_quantity(key).symbol
    name = _spell_symbol(symbol)
    if key.is_updated:
        words = [translate(lang, "exercises.new") for lang in LANGUAGES]
        return [name, f"{name}+", f"{name} new", *(f"{word} {name}" for word in words)]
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

    return to_text(rewrite(symbol, flatten_scripts)).translate(ASCII_SPELLINGS)
