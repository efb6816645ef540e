"""The phrases that only pictures use, in each language."""

from ...symbolic.style import Style


def get_phrase(style: Style, key: str, *arguments: object) -> str:
    return style.translate(f"pictures.{key}", *arguments)


def format_notice(style: Style, key: str, option: str) -> str:
    """Return the sentence that says what is hidden, and that `option` shows it."""
    return get_phrase(style, "notice", get_phrase(style, key), option)
