"""Recognize files that this package wrote, and that have not been edited or renamed since.

A signed file contains a comment with the SHA-256 digest of its name and its remaining content.
"""

import os
import re
import struct
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
lazy import hashlib

_SIGNATURE_PREFIX = b"micrograd_cz:sha256:"
_SIGNATURE_PATTERN = re.compile(_SIGNATURE_PREFIX + rb"[0-9a-f]{64}")
_PNG_END = b"\0\0\0\0IEND"


class CommentSyntax(NamedTuple):
    """A comment is inserted by replacing the last occurrence of `anchor` with `embed(comment)`."""

    anchor: bytes
    embed: Callable[[bytes], bytes]
    is_text: bool = False  # git may change the line endings


def _embed_png_comment(comment: bytes) -> bytes:
    data = b"Comment\0" + comment
    chunk = b"tEXt" + data
    return struct.pack(">I", len(data)) + chunk + struct.pack(">I", zlib.crc32(chunk)) + _PNG_END


_COMMENT_SYNTAX = {
    ".png": CommentSyntax(_PNG_END, _embed_png_comment),
    ".svg": CommentSyntax(b"</svg>", lambda comment: b"<!-- %b -->\n</svg>" % comment, True),
    ".pdf": CommentSyntax(b"startxref", lambda comment: b"%%%b\nstartxref" % comment),
    ".dot": CommentSyntax(b"}", lambda comment: b"// %b\n}" % comment, True),
    ".tex": CommentSyntax(b"\n", lambda comment: b"\n%% %b\n" % comment, True),
    ".md": CommentSyntax(b"\n", lambda comment: b"\n\n<!-- %b -->\n" % comment, True),
    # A ZIP archive ends with the length of its comment, and then the comment.
    ".pptx": CommentSyntax(b"\0\0", lambda comment: struct.pack("<H", len(comment)) + comment),
}


def add_signature(path: Path, content: bytes) -> bytes:
    syntax = _COMMENT_SYNTAX[path.suffix.lower()]
    digest = hashlib.sha256(os.fsencode(path.name) + content).hexdigest()
    head, _, tail = content.rpartition(syntax.anchor)
    return head + syntax.embed(_SIGNATURE_PREFIX + digest.encode()) + tail


def has_valid_signature(path: Path) -> bool:
    """Return whether `path` holds what `add_signature` returned, apart from line endings."""
    if not path.is_file():
        return False
    content, syntax = path.read_bytes(), _COMMENT_SYNTAX[path.suffix.lower()]
    if syntax.is_text:
        content = content.replace(b"\r\n", b"\n")
    return any(
        add_signature(path, content.replace(syntax.embed(signature), syntax.anchor)) == content
        for signature in _SIGNATURE_PATTERN.findall(content)[-1:]
    )
