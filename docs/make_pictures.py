"""Regenerate the manual's pictures by running the `python` blocks of the gallery pages.

Usage: make_pictures.py [PAGE ...], where PAGE is a name such as graphs. The default is all pages.
"""

import contextlib
import re
import sys
from pathlib import Path

docs = Path(__file__).resolve().parent
for page in sorted(docs.glob("gallery/*.md")):
    if page.stem in sys.argv[1:] or not sys.argv[1:]:
        blocks = re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
        with contextlib.chdir(docs / "pictures"):
            exec("\n".join(blocks), {})
