"""Atomic writing of files."""

import os
import shutil
import stat
from pathlib import Path

type PathLike = str | os.PathLike[str]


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
    if _is_read_only(destination.resolve().parent):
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
