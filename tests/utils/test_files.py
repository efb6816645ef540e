import errno
import os
from pathlib import Path

import pytest

from micrograd_cz.utils.files import save_file, write_atomic


def test_read_only_file_is_not_replaced(tmp_path):
    path = tmp_path / "net.npz"
    path.write_bytes(b"old")
    path.chmod(0o444)
    with pytest.raises(PermissionError, match=r"net\.npz.*read-only"):
        write_atomic(path, b"new")
    assert path.read_bytes() == b"old"


def test_unwritable_directory_error_names_the_path(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: False)
    with pytest.raises(PermissionError, match=r"net\.npz.*directory is read-only"):
        write_atomic(tmp_path / "net.npz", b"new")


def test_writable_directory_with_windows_read_only_mode_is_written(tmp_path, monkeypatch):
    real_stat = Path.stat

    def stat_as_on_windows(path, **options):
        mode, *fields = real_stat(path, **options)
        return os.stat_result([mode & ~0o222 if path == tmp_path else mode, *fields])

    monkeypatch.setattr(Path, "stat", stat_as_on_windows)
    write_atomic(tmp_path / "net.npz", b"new")
    assert (tmp_path / "net.npz").read_bytes() == b"new"


@pytest.mark.parametrize("name", ["a.tex", "a.MD"])
def test_unedited_file_with_crlf_line_endings_is_replaced(tmp_path, name):
    save_file(tmp_path / name, b"old\ntext\n", False, {"a.svg": b"<svg>\n</svg>\n"})
    for path in tmp_path.iterdir():
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    save_file(tmp_path / name, b"new\n", False, {"a.svg": b"<svg>\n</svg>\n"})
    assert (tmp_path / name).read_bytes().startswith(b"new\n")


@pytest.mark.parametrize("name", ["a.tex", "a.md", "a.pptx"])
def test_users_source_file_is_kept_and_no_side_file_is_written(tmp_path, name):
    (tmp_path / name).write_bytes(b"mine\n")
    with pytest.raises(ValueError, match=f"cannot replace .*{name}"):
        save_file(tmp_path / name, b"new\n", False, {"a.svg": b"<svg></svg>"})
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {name: b"mine\n"}
    with pytest.raises(TypeError, match="overwrite must be True or False"):
        save_file(tmp_path / name, b"new\n", "no")


@pytest.mark.parametrize("name", ["a.html", "a.pdf", "a.txt"])
def test_any_other_file_is_replaced(tmp_path, name):
    (tmp_path / name).write_bytes(b"mine")
    save_file(tmp_path / name, b"new", False)
    assert (tmp_path / name).read_bytes() == b"new"


def test_fifo_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(ValueError, match="pipe: it is a pipe"):
        write_atomic(tmp_path / "pipe", b"new")
    assert (tmp_path / "pipe").is_fifo()


def test_full_disk_keeps_the_old_file_and_names_the_path(tmp_path, monkeypatch):
    path = tmp_path / "net.npz"
    path.write_bytes(b"old")

    def write_partially(self, content):
        self.touch()
        raise OSError(errno.ENOSPC, "No space left on device", str(self))

    monkeypatch.setattr(Path, "write_bytes", write_partially)
    with pytest.raises(OSError, match=r"No space.*net\.npz"):
        write_atomic(path, b"new")
    assert [*tmp_path.iterdir()] == [path]
    assert path.read_bytes() == b"old"
