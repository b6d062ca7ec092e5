"""No file passes from one fold to another, and the user's files are neither hidden nor changed."""

import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow import parquet

from solvbench import ModelError
from solvbench.evaluation import isolation, workspace


def increment_counter(path):
    """Return how many calls the file at `path` has seen, as a model that reloads a checkpoint."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    count = int(path.read_text()) + 1 if path.exists() else 1
    path.write_text(str(count))
    return count


def read_output_files(working_directory):
    [run_directory] = (working_directory / workspace.OUTPUT_DIRECTORY_NAME).iterdir()
    paths = filter(Path.is_file, run_directory.rglob("*"))
    return {path.relative_to(run_directory).as_posix(): path.read_text() for path in paths}


@pytest.fixture(params=["copied", "linked"])
def copy_limits(request, monkeypatch):
    if request.param == "linked":
        monkeypatch.setattr(workspace, "MAX_COPIED_ENTRIES", 0)


@pytest.mark.usefixtures("copy_limits")
@pytest.mark.parametrize(
    "path", ["model.pkl", "new/model.pkl", "old/deep/model.pkl", "../model.pkl", "../old/model.pkl"]
)
@pytest.mark.slow
def test_a_relative_path_reaches_no_other_fold_or_run(call_in_folds, working_directory, path):
    (working_directory / "old/deep").mkdir(parents=True)
    (working_directory.parent / "old").mkdir()
    assert call_in_folds(lambda: increment_counter(path)) == [1, 1]
    output_path = path.replace("..", "_parent")
    assert read_output_files(working_directory) == {
        f"fold-{index}/{output_path}": "1" for index in range(2)
    }
    assert call_in_folds(lambda: increment_counter(path), jobs=2) == [1, 1]
    assert not (working_directory / path).exists()


@pytest.mark.usefixtures("copy_limits")
@pytest.mark.parametrize("path", ["model.pkl", "old/model.pkl", ".old/model.pkl", "../old/a.pkl"])
@pytest.mark.slow
def test_an_existing_file_is_readable_and_never_overwritten(call_in_folds, path):
    increment_counter(path)
    assert call_in_folds(lambda: increment_counter(path)) == [2, 2]
    assert Path(path).read_text() == "1"


@pytest.mark.slow
def test_a_compiled_writer_in_a_hidden_directory_reaches_no_other_fold(call_in_folds):
    (path := Path(".checkpoints/model.parquet")).parent.mkdir()

    def check_and_write():
        has_checkpoint = path.exists()
        parquet.write_table(pa.table({"weight": [1]}), str(path))
        return has_checkpoint

    assert call_in_folds(check_and_write) == [0, 0]
    assert not path.exists()


@pytest.mark.usefixtures("copy_limits")
@pytest.mark.parametrize(
    "modify",
    [Path.unlink, lambda path: path.rename("moved"), lambda path: os.truncate(path, 0)],
    ids=["unlink", "rename", "truncate"],
)
@pytest.mark.slow
def test_each_fold_starts_from_the_original_files(call_in_folds, modify):
    path = Path("data/weights")
    increment_counter(path)

    def read_and_modify():
        value = int(path.read_text())
        modify(path)
        return value

    assert call_in_folds(read_and_modify) == [1, 1]
    assert path.read_text() == "1"


@pytest.mark.usefixtures("copy_limits")
@pytest.mark.slow
def test_a_database_is_private(call_in_folds):
    def insert_row():
        with closing(sqlite3.connect("rows.db", autocommit=True)) as database:
            database.execute("create table if not exists rows (value)")
            return database.execute("insert into rows values (0)").lastrowid

    assert insert_row() == 1
    assert call_in_folds(insert_row) == [2, 2]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell and symbolic links")
@pytest.mark.slow
def test_native_code_cannot_write_to_the_originals(call_in_folds, tmp_path):
    (tmp_path / "storage").mkdir()
    (tmp_path / "storage/model").write_text("x")
    Path("checkpoints").symlink_to(tmp_path / "storage")

    def append_in_subprocess():
        subprocess.run("printf x >> checkpoints/model", shell=True, check=True)
        return len(Path("checkpoints/model").read_text())

    assert call_in_folds(append_in_subprocess) == [2, 2]
    assert (tmp_path / "storage/model").read_text() == "x"


@pytest.mark.slow
def test_temporary_files_are_private_and_deleted(call_in_folds, working_directory, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(working_directory))

    def increment_temporary_counters():
        increment_counter(Path(os.environ["TMPDIR"], "model.pkl"))
        return increment_counter(Path(tempfile.gettempdir(), "model.pkl"))

    assert call_in_folds(increment_temporary_counters) == [2, 2]
    assert list(working_directory.iterdir()) == []


@pytest.mark.slow
def test_files_are_private_without_fork(call_in_folds, monkeypatch):
    monkeypatch.setattr(isolation, "PLATFORM_FORKS", False)

    def count_checkpoints():
        with Path("model.pkl").open("a") as file:
            file.write("x")
        return len(Path("model.pkl").read_text())

    assert call_in_folds(count_checkpoints) == [1, 1]


@pytest.mark.slow
def test_the_files_of_a_failed_fold_are_saved(call_in_folds, working_directory):
    with pytest.raises(ModelError, match="ZeroDivisionError"):
        call_in_folds(lambda: increment_counter("train.log") / 0)
    assert read_output_files(working_directory) == {"fold-0/train.log": "1"}


@pytest.mark.slow
def test_a_later_run_does_not_see_saved_files(call_in_folds):
    call_in_folds(lambda: increment_counter("model.pkl"))
    assert call_in_folds(lambda: len(list(Path().rglob("*.pkl")))) == [0, 0]


@pytest.mark.slow
def test_a_relative_cache_directory_is_shared(call_in_folds, monkeypatch):
    monkeypatch.setenv("SOLVBENCH_HOME", "cache")
    assert call_in_folds(lambda: increment_counter(Path(os.environ["SOLVBENCH_HOME"], "n"))) == [
        1,
        2,
    ]


@pytest.mark.slow
def test_reading_another_folds_file_by_its_absolute_path_is_reported(call_in_folds, tmp_path):
    def count_warnings():
        records = []
        workspace.logger.addFilter(records.append)
        increment_counter(tmp_path / "model.pkl")
        return len(records)

    assert call_in_folds(count_warnings) == [0, 1]
