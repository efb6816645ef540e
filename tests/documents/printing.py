"""Turn a saved document into printed pages, and read them."""

import subprocess
import unicodedata

from pdfminer.high_level import extract_pages
from pdfminer.layout import LTChar, LTContainer

OFFLINE_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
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


def read_pages(path):
    """Return each page's text without spaces, after checking that it is inside the margins."""
    pages = []
    for page in extract_pages(path):
        characters = [*iterate_characters(page)]
        upright = [each for each in characters if each.upright]  # pdflscape turns the footer
        assert all(MARGIN <= each.x0 <= page.width - MARGIN for each in upright)
        assert all(0 < each.y0 < page.height for each in characters)
        text = unicodedata.normalize("NFKC", "".join(each.get_text() for each in characters))
        pages.append("".join(text.split()))
    return pages
