"""A PDF with a 16:9 page for each step."""

from pathlib import Path

from ...utils.files import validate_replaceable, write_signed_files
from ..geometry import Size
from .deck import Deck
from .images import render_pdf_document

_PAGE_SIZE = Size(960, 540)  # in points


def write_pdf(deck: Deck, path: Path) -> None:
    validate_replaceable(path, deck.overwrite)
    headings = [slide.heading for slide in deck.slides]
    content = render_pdf_document(deck.build_frames(), _PAGE_SIZE, deck.title, headings)
    write_signed_files({path: content}, deck.overwrite)
