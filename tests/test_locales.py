from string import Formatter

import pytest

from micrograd_cz.checking.networks.mistakes import MISTAKES
from micrograd_cz.locales import LANGUAGES, load_catalog


def get_placeholders(lang):
    return {
        (section, name): {field for _, field, _, _ in Formatter().parse(phrase) if field}
        for section, phrases in load_catalog(lang).items()
        for name, phrase in phrases.items()
    }


@pytest.mark.parametrize("lang", sorted(set(LANGUAGES) - {"en"}))
def test_catalog_has_the_keys_and_placeholders_of_english(lang):
    assert get_placeholders(lang) == get_placeholders("en")


def test_each_mistake_has_feedback():
    assert MISTAKES.keys() <= load_catalog("en")["mistakes"].keys()
