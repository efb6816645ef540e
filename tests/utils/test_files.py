import errno
import os
from pathlib import Path

import pytest

from micrograd_cz.utils.files import write_atomic


def test_read_only_file_is_not_replaced(tmp_path):
    path = tmp_path / "net.npz"
    path.write_bytes(b"old")
    path.chmod(0o444)
    with pytest.raises(PermissionError, match=r"net\.npz.*read-only"):
        write_atomic(path, b"new")
    assert path.read_bytes() == b"old"


def test_read_only_directory_error_names_the_path(tmp_path, request):
    tmp_path.chmod(0o555)
    request.addfinalizer(lambda: tmp_path.chmod(0o755))
    with pytest.raises(PermissionError, match=r"net\.npz.*directory is read-only"):
        write_atomic(tmp_path / "net.npz", b"new")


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
