"""Numbered frames in a directory: step-000.png, step-001.png, …"""

import glob
from collections.abc import Mapping, Sequence
from pathlib import Path

from .frame import Frame
from .images import IMAGE_WRITERS, ImageFormat
from .signatures import has_valid_signature, validate_replaceable, write_signed_files


def validate_output_directory(output_directory: Path) -> None:
    if output_directory.exists() and not output_directory.is_dir():
        raise ValueError(f"cannot write frames into {output_directory}: it is not a directory")
    if not output_directory.absolute().parent.is_dir():
        raise ValueError(
            f"cannot create {output_directory}: "
            f"the directory {output_directory.parent} does not exist"
        )


def format_frame_name(prefix: str, index: int, format: ImageFormat) -> str:
    return f"{prefix}step-{index:03}.{format}"


def write_frames(
    frames: Sequence[Frame],
    output_directory: Path,
    format: ImageFormat,
    prefix: str = "",
    extra_files: Mapping[Path, bytes] | None = None,
) -> None:
    """Write `frames` and `extra_files`, then delete the remaining frames of an earlier run.

    No file without a valid signature is replaced or deleted.
    """
    paths = [output_directory / format_frame_name(prefix, i, format) for i in range(len(frames))]
    for path in paths:  # fail before the slow rendering
        validate_replaceable(path, allow_empty=False)
    write_signed_files({**dict(zip(paths, IMAGE_WRITERS[format](frames))), **(extra_files or {})})
    pattern = f"{glob.escape(prefix)}step-[0-9][0-9][0-9].{format}"
    for path in set(output_directory.glob(pattern)).difference(paths):
        if has_valid_signature(path):
            path.unlink()
