"""Turn a saved document into printed pages, and read them."""

import io
import shutil
import subprocess
import unicodedata
from xml.etree import ElementTree

import pytest
from pdfminer.layout import LTChar, LTContainer
from pdfminer.pdfpage import PDFPage

OFFLINE_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
CONTROL_BYTES = bytes(range(32))  # TeX's large brackets, which XML does not allow
MARGIN = 54  # a little less than 2 cm, in points


def print_html(page, path):
    """Return the path of the PDF that the browser's `page` prints from the HTML file."""
    page.goto(path.as_uri())
    page.pdf(path=path.with_suffix(".pdf"), prefer_css_page_size=True)
    return path.with_suffix(".pdf")


def compile_latex(executable, path):
    """Return the path of the PDF, after checking that nothing is missing or overfull."""
    command = [executable, "-halt-on-error", "-no-shell-escape", "-jobname=out", path.name]
    process = subprocess.run(
        command, cwd=path.parent, capture_output=True, stdin=subprocess.DEVNULL, timeout=120
    )
    log = path.with_name("out.log").read_text("utf-8", "replace")
    assert process.returncode == 0, log
    assert "Overfull" not in log
    assert "Missing character" not in log
    return path.with_name("out.pdf")


def iterate_characters(item):
    if isinstance(item, LTChar):
        yield item
    elif isinstance(item, LTContainer):
        for child in item:
            yield from iterate_characters(child)


def read_pages(path, margin=MARGIN):
    """Return each page's text without spaces, after checking that it is inside the margins.

    The text is in the order of the file, except that the footer is last, from left to right.
    """
    if shutil.which("pdftotext") is None:
        pytest.skip("pdftotext (Poppler) is not installed")
    command = ["pdftotext", "-bbox", "-raw", path, "-"]
    source = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout
    root = ElementTree.fromstring(source.translate(None, CONTROL_BYTES))
    rotations = [page.rotate for page in PDFPage.get_pages(io.BytesIO(path.read_bytes()))]
    pages = []
    for page, rotation in zip(root.iterfind(".//{*}page"), rotations, strict=True):
        width, height = (float(page.get(name)) for name in ("width", "height"))
        width, height = (height, width) if rotation else (width, height)
        body, footer = [], []
        for word in page:
            left, top, right, bottom = map(float, word.attrib.values())
            is_turned_footer = rotation and right < margin  # as pdflscape prints it
            assert margin <= left <= right <= width - margin or is_turned_footer, word.text
            assert 0 < bottom <= height, word.text
            (footer if top > height - margin else body).append((left, word.text or ""))
        text = unicodedata.normalize("NFKC", "".join(text for _, text in body + sorted(footer)))
        pages.append("".join(text.split()))
    return pages
