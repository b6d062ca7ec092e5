import pandas as pd
import pytest

from solvbench import Task
from solvbench.scoring.export import export_folds, export_tasks
from solvdata import InvalidInputError


@pytest.fixture
def other_task():
    solutes = ["C" * length for length in range(1, 11)]
    return Task.from_frame(pd.DataFrame({"solute": solutes, "solvent": "O", "dg": range(10)}))


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["fold-0/train.csv", "fold-4/test.csv", "fold-9/train.csv"])
def test_users_file_stops_export_before_any_write(task, tmp_path, name):
    (tmp_path / name).parent.mkdir()
    (tmp_path / name).write_text("pair_id,solute,solvent,dg\nmine,C,O,2.0\n")
    original_files = read_files(tmp_path)
    with pytest.raises(InvalidInputError, match="did not write"):
        export_folds(task, tmp_path)
    assert read_files(tmp_path) == original_files


def test_edited_export_is_not_replaced(task, tmp_path):
    path = export_folds(task, tmp_path)[0]
    pd.read_csv(path).assign(feature=1).to_csv(path, index=False)
    with pytest.raises(InvalidInputError, match="edited"):
        export_folds(task, tmp_path)
    assert "feature" in pd.read_csv(path)


def test_unedited_export_is_replaced_and_other_files_remain(task, other_task, tmp_path):
    export_folds(task, tmp_path)
    (tmp_path / "fold-0/weights").write_text("mine")
    path = export_folds(other_task, tmp_path)[0]
    assert pd.read_csv(path)["solute"].tolist() == other_task.folds[0].train["solute"].tolist()
    assert (tmp_path / "fold-0/weights").read_text() == "mine"


def test_identical_export_without_checksums_is_accepted(task, tmp_path):
    export_folds(task, tmp_path)
    original_files = read_files(tmp_path)
    for path in tmp_path.glob("*/.solvbench-export"):
        path.unlink()
    export_folds(task, tmp_path)
    assert read_files(tmp_path) == original_files


@pytest.mark.parametrize("role", ["solute", "solvent"])
def test_training_groups_follow_the_tested_role(tmp_path, role):
    molecules = ["C[C@H](O)CC", "C[C@@H](O)CC", *("C" * length + "O" for length in range(1, 11))]
    pairs = pd.MultiIndex.from_product([molecules] * 2, names=["solute", "solvent"])
    task = Task.from_frame(pairs.to_frame(index=False).assign(dg=-1.0), f"unseen-{role}")
    tables = [pd.read_csv(path) for path in export_folds(task, tmp_path)]
    assert not any("group" in table for table in tables[1::2])
    rows = pd.concat(tables[::2])
    assert rows.groupby(role)["group"].nunique().eq(1).all()
    assert rows["group"].nunique() == len(molecules) - 1  # The enantiomers share one.


def test_users_file_in_a_later_task_stops_the_whole_export(task, other_task, tmp_path):
    (tmp_path / "b/fold-0").mkdir(parents=True)
    (tmp_path / "b/fold-0/train.csv").write_text("mine")
    with pytest.raises(InvalidInputError, match="did not write"):
        export_tasks({tmp_path / "a": task, tmp_path / "b": other_task})
    assert not (tmp_path / "a").exists()
