"""A PDF with a 16:9 page for each step."""

import io
from pathlib import Path

lazy import pypdf

from ..geometry import Size
from .deck import Deck
from .images import render_pdf
from .signatures import validate_replaceable, write_signed_files

_PAGE_SIZE = Size(960, 540)  # in points


def write_pdf(deck: Deck, path: Path) -> None:
    validate_replaceable(path)
    document = pypdf.PdfWriter()
    for index, pdf in enumerate(render_pdf(deck.build_frames(), _PAGE_SIZE)):
        document.add_page(pypdf.PdfReader(io.BytesIO(pdf)).pages[0])
        document.add_outline_item(title=deck.slides[index].heading, page_number=index)
    document.add_metadata({"/Title": deck.title})
    buffer = io.BytesIO()
    document.write(buffer)
    write_signed_files({path: buffer.getvalue()})
