"""CSV that a spreadsheet opens as it was meant."""

import csv
import io
import re
from collections.abc import Iterable

# A cell also starts after a delimiter inside a text, if the spreadsheet splits at that one.
_FORMULA_START = re.compile(r"(?:^|(?<=[,;\t\r\n]))(?=[\s\"]*[=+\-@＝＋－＠])")


def encode_csv(rows: Iterable[Iterable[str | float]], decimal_mark: str = ".") -> bytes:
    r"""Return `rows` in UTF-8, with semicolons if `decimal_mark` is a comma.

    A text that a spreadsheet would run as a formula gets an apostrophe. Excel needs the byte order
    mark for anything but ASCII.

    >>> encode_csv([["=A1", -0.5]], ",")
    b"'=A1;-0,5\r\n"
    """

    def format_cell(cell: str | float) -> str:
        if isinstance(cell, str):
            return _FORMULA_START.sub("'", cell)
        return f"{cell:z.10g}".replace(".", decimal_mark)

    output = io.StringIO()
    writer = csv.writer(output, delimiter=";" if decimal_mark == "," else ",")
    writer.writerows(map(format_cell, row) for row in rows)
    text = output.getvalue()
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")
