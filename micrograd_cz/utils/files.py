"""Atomic writing of files, and the rule for replacing them.

A .tex, .md or .pptx file, a deck or a frame is replaced only if this package wrote it and it is
unedited, or with `overwrite=True`. Any other file is replaced unconditionally.
"""

import os
import re
import shutil
import stat
from collections.abc import Mapping
from pathlib import Path
lazy import hashlib

from .signatures import add_signature, has_valid_signature
from .validation import validate_boolean

type PathLike = str | os.PathLike[str]

EDITABLE_SUFFIXES = (".tex", ".md", ".pptx")


def validate_output_path(path: PathLike) -> Path:
    """Raise if `path` cannot be written as a regular file, before any work is done for it."""
    destination = Path(path)
    if not destination.parent.is_dir():
        raise ValueError(f"cannot write {path}: the directory {destination.parent} does not exist")
    if destination.is_dir():
        raise ValueError(f"cannot write {path}: it is a directory")
    if destination.exists() and not destination.is_file():
        raise ValueError(f"cannot write {path}: it is a pipe or a device, not a regular file")
    if destination.exists() and _is_read_only(destination):
        raise PermissionError(f"cannot write {path}: the file is read-only")
    # Windows sets the read-only mode on writable directories, such as Documents.
    if not os.access(destination.resolve().parent, os.W_OK):
        raise PermissionError(f"cannot write {path}: its directory is read-only")
    return destination


def _is_read_only(path: Path) -> bool:
    # os.access alone is always true for root, who would replace a file that is marked read-only.
    has_write_bit = path.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH)
    return not (os.access(path, os.W_OK) and has_write_bit)


def write_atomic(path: PathLike, content: bytes) -> None:
    """Write a temporary file and rename it, so that a failure leaves the old file unchanged."""
    destination = validate_output_path(path).resolve()  # write through a link, not over it
    temporary_path = destination.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        temporary_path.write_bytes(content)
        if destination.exists():
            shutil.copymode(destination, temporary_path)
        temporary_path.replace(destination)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        temporary_path.unlink(missing_ok=True)


def validate_replaceable(path: Path, overwrite: bool, *, allow_empty: bool = True) -> None:
    """Raise unless `path` is writable, and is new or has a valid signature or `overwrite` is set.

    With `allow_empty`, it may also be an empty file, such as `tempfile` creates.
    """
    if path.parent.exists():
        validate_output_path(path)
    is_unused = not path.exists() or (allow_empty and path.stat().st_size == 0)
    if not (overwrite or is_unused or has_valid_signature(path)):
        raise ValueError(
            f"cannot replace {path}: micrograd_cz did not write it, or it has been edited or "
            "renamed since. Choose another path, or pass overwrite=True (--overwrite)"
        )


def write_signed_files(contents: Mapping[Path, bytes], overwrite: bool) -> None:
    """Sign and write each file. If any of them may not be replaced, raise and write none."""
    for path in contents:
        validate_replaceable(path, overwrite)
    for path, content in contents.items():
        path.parent.mkdir(exist_ok=True)
        write_atomic(path, add_signature(path, content))


def validate_destination(path: PathLike, overwrite: bool) -> Path:
    """Raise if `save_file` would, before any work is done for it."""
    destination = validate_output_path(path)
    is_editable = destination.suffix.lower() in EDITABLE_SUFFIXES
    validate_replaceable(destination, validate_boolean("overwrite", overwrite) or not is_editable)
    return destination


def save_file(
    path: PathLike, content: bytes, overwrite: bool, side_files: Mapping[str, bytes] | None = None
) -> None:
    """Write a document under the rule for its suffix, and `side_files` by name beside it."""
    destination = validate_destination(path, overwrite)
    contents = {destination.with_name(name): data for name, data in (side_files or {}).items()}
    if destination.suffix.lower() in EDITABLE_SUFFIXES:
        write_signed_files({**contents, destination: content}, overwrite)
    else:
        write_atomic(destination, content)


def format_side_file_name(document_stem: str, content: bytes, format: str) -> str:
    """Return a name that depends on `content`, so that a copy of the document keeps its picture.

    It has no character that LaTeX or a URL could misread.

    >>> format_side_file_name("exam #1", b"abc", "pdf")
    'exam-1-ba7816bf8f01.pdf'
    """
    words = re.findall(r"[^\W_]+", document_stem[:40])
    return "-".join([*words, f"{hashlib.sha256(content).hexdigest()[:12]}.{format}"])
