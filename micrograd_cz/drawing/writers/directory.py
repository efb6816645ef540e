"""Numbered frames in a directory: step-000.png, step-001.png, …"""

from collections.abc import Sequence
from pathlib import Path

from ...utils.files import validate_replaceable, write_signed_files
from ...utils.signatures import has_valid_signature
from .frame import Frame
from .images import IMAGE_WRITERS, ImageFormat


def validate_output_directory(output_directory: Path) -> None:
    if output_directory.exists() and not output_directory.is_dir():
        raise ValueError(f"cannot write frames into {output_directory}: it is not a directory")
    if not output_directory.absolute().parent.is_dir():
        raise ValueError(
            f"cannot create {output_directory}: "
            f"the directory {output_directory.parent} does not exist"
        )


def write_frames(
    frames: Sequence[Frame], output_directory: Path, format: ImageFormat, overwrite: bool = False
) -> None:
    """Write `frames`, then delete the unedited remaining frames of an earlier run."""
    paths = [output_directory / f"step-{index:03}.{format}" for index in range(len(frames))]
    for path in paths:  # fail before the slow rendering
        validate_replaceable(path, overwrite, allow_empty=False)
    contents = IMAGE_WRITERS[format](frames)
    write_signed_files(dict(zip(paths, contents)), overwrite)
    for path in set(output_directory.glob(f"step-[0-9][0-9][0-9].{format}")).difference(paths):
        if has_valid_signature(path):
            path.unlink()
