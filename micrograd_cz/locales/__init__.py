"""The phrases of each language. A new language is one more TOML file in this directory."""

from functools import cache
from pathlib import Path
lazy import tomllib

_DIRECTORY = Path(__file__).parent
LANGUAGES = sorted(path.stem for path in _DIRECTORY.glob("*.toml"))


@cache
def load_catalog(lang: str) -> dict[str, dict[str, str]]:
    """Return the phrases of a language, by section and by name."""
    return tomllib.loads((_DIRECTORY / f"{lang}.toml").read_text("utf-8"))


def translate(lang: str, key: str, *arguments: object) -> str:
    """Return the phrase `key`, written as section.name, with `arguments` in its placeholders.

    >>> translate("cs", "steps.step", 1, 4)
    'Krok 1 z 4'
    """
    section, _, name = key.partition(".")
    return load_catalog(lang)[section][name].format(*arguments)
