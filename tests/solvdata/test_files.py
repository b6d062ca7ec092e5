"""Atomic writes."""

import os
import stat

import pytest

from solvdata import InvalidInputError
from solvdata.files import atomic, check_writable

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


def write_text(path, text):
    with atomic(path) as temporary:
        temporary.write_text(text)


def test_failed_write_leaves_original(tmp_path):
    write_text(path := tmp_path / "a.txt", "old")
    with pytest.raises(UnicodeError):
        write_text(path, "new \ud800")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


@posix_only
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_write_preserves_mode(tmp_path, mode):
    write_text(path := tmp_path / "a.txt", "old")
    path.chmod(mode)
    with atomic(path) as temporary:
        temporary.write_text("new")
        assert stat.S_IMODE(temporary.stat().st_mode) == 0o600
    assert (stat.S_IMODE(path.stat().st_mode), path.read_text()) == (mode, "new")


@posix_only
@pytest.mark.parametrize("target_exists", [True, False])
def test_write_follows_symlink(tmp_path, target_exists):
    target, link = tmp_path / "shared" / "a.txt", tmp_path / "link.txt"
    if target_exists:
        write_text(target, "old")
    link.symlink_to(target)
    write_text(link, "new")
    assert (link.is_symlink(), target.read_text()) == (True, "new")


def test_write_accepts_long_file_name(tmp_path):
    write_text(path := tmp_path / ("a" * 250), "text")
    assert path.read_text() == "text"


@posix_only
def test_write_rejects_pipe(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    with pytest.raises(InvalidInputError, match="regular file"):
        write_text(path, "text")
    assert path.is_fifo()


def test_check_writable_leaves_file_unchanged(tmp_path):
    write_text(path := tmp_path / "a.txt", "old")
    check_writable(path)
    check_writable(tmp_path / "b.txt", path)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_check_writable_rejects_input_and_invalid_path(tmp_path):
    write_text(path := tmp_path / "a.txt", "old")
    with pytest.raises(InvalidInputError, match="overwrite the input"):
        check_writable(tmp_path / "." / "a.txt", path)
    with pytest.raises(InvalidInputError, match="can't be written"):
        check_writable(path / "b.txt")
