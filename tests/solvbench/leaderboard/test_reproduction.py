import shutil

import pytest

import solvbench
from solvbench import EntryError

TASK = "freesolv/random"


def set_version(entry, version):
    return entry.model_copy(update={"software": entry.software | {"scikit-learn": version}})


@pytest.mark.slow
def test_mark_lasts_until_entry_changes(invoke_cli, make_entry, task, root):
    solvbench.submit([solvbench.evaluate("mean", task), make_entry("fabricated", 0.15)])
    shutil.copytree(root, "base")
    with pytest.raises(EntryError, match="Not reproduced"):
        invoke_cli("reproduce", root / TASK / "fabricated.json", "mean")
    invoke_cli("reproduce", root / TASK / "mean.json", "mean")
    assert solvbench.leaderboard(TASK)["reproduced"].to_dict() == {
        "fabricated": False,
        "mean": True,
    }
    stdout = invoke_cli("verify", "--base", "base", exit_code=1).stdout
    assert "reproduced.json: needs a maintainer" in stdout
    invoke_cli("submit", root / TASK / "mean.json", "--description", "Another.", "--replace")
    assert not solvbench.leaderboard(TASK)["reproduced"].any()


def test_differing_versions_are_named(make_entry, root, caplog):
    stored = set_version(make_entry(), "1.9.1")
    solvbench.submit(stored)
    with pytest.raises(EntryError, match=r": scikit-learn 1\.9\.1 -> 1\.10\.0\.$"):
        solvbench.reproduce(stored, set_version(make_entry(sigma=0.8), "1.10.0"))
    solvbench.reproduce(stored, stored)
    assert caplog.messages == []
    solvbench.reproduce(stored, set_version(stored, "1.10.0"))
    assert "scikit-learn 1.9.1 -> 1.10.0" in caplog.text


def test_rerun_with_edited_scores_is_rejected(make_entry, root):
    solvbench.submit(stored := make_entry())
    rerun = make_entry(sigma=2).model_copy(update={"scores": stored.scores})
    with pytest.raises(EntryError, match="changed scores"):
        solvbench.reproduce(stored, rerun)
    assert not (root / "reproduced.json").exists()
