import logging

import pytest

from solvdata.cache import Cache, hash_source_files


def write_integer(value, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(str(value))


def create_cache(version=1):
    return Cache("test", {"version": version}, ".txt", lambda p: int(p.read_text()), write_integer)


def test_value_is_computed_once_per_key_and_protocol():
    assert create_cache().get_or_compute("a", lambda: 1) == 1
    assert create_cache().get_or_compute("a", lambda: 2) == 1
    assert create_cache().get_or_compute("b", lambda: 3) == 3
    assert create_cache(version=2).get_or_compute("a", lambda: 4) == 4


def test_corrupt_file_is_logged_and_recomputed(caplog):
    cache = create_cache()
    write_integer("corrupt", cache.get_path("a"))
    assert cache.get_or_compute("a", lambda: 1) == cache.get("a") == 1
    assert [record[:2] for record in caplog.record_tuples] == [("solvdata.cache", logging.WARNING)]


def test_write_failure_is_logged_and_the_value_returned(home, caplog):
    (home / "test").touch()  # a file where the cache needs a directory
    assert create_cache().get_or_compute("a", lambda: 1) == 1
    assert [record[:2] for record in caplog.record_tuples] == [("solvdata.cache", logging.WARNING)]


@pytest.mark.parametrize(
    ("name", "is_source"),
    [("core/loop.pyx", True), ("a/b/c.py", True), ("__pycache__/main.pyc", False)],
)
def test_source_hash_covers_subdirectories_but_not_bytecode(tmp_path, name, is_source):
    (tmp_path / "main.py").write_text("x = 1")
    original_hash = hash_source_files(tmp_path)
    (tmp_path / name).parent.mkdir(parents=True)
    (tmp_path / name).write_text("y = 2")
    assert (hash_source_files(tmp_path) != original_hash) == is_source


@pytest.mark.parametrize("name", ["missing", "missing.py", "empty"])
def test_source_hash_rejects_a_path_without_sources(tmp_path, name):
    (tmp_path / "empty").mkdir()
    with pytest.raises(FileNotFoundError, match=name):
        hash_source_files(tmp_path / name)
