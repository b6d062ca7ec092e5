"""The timing harness runs and accounts correctly. No test asserts the speed of our code."""

import json
import sys
import time
from pathlib import Path

import pytest

from solvbench import verify
from solvbench.leaderboard.paths import find_default_root, list_entry_files
from solvdata.errors import InvalidInputError, WorkerError
from solvref.studies.bench.timings import inputs, profiling, select_cases

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the timings need Linux")


@pytest.mark.slow
def test_command_times_the_selected_case(run_solvref):
    [timing] = json.loads(run_solvref("timings", "solvdata.load, 642", "--json").stdout)
    assert (timing["name"], timing["size"]) == ("solvdata.load", "642 pairs")
    assert timing["ratio"] == timing["seconds"] / timing["bound_seconds"] > 0


def test_words_select_cases_and_an_unmatched_word_raises():
    cases = select_cases(["VERIFY"], excluded_words=["10 times"])
    assert [case.name for case in cases] == ["solvbench verify", "solvbench verify --base"]
    with pytest.raises(InvalidInputError, match="verfy"):
        select_cases(["verify", "verfy"])


def test_cost_is_cpu_time_and_a_failed_command_raises(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("busy_loop.py").write_text("import time\nwhile time.process_time() < 0.2: pass")
    assert profiling.profile_command("busy_loop").seconds >= 0.2
    assert profiling.time_call(time.sleep, 0.2) < 0.1
    with pytest.raises(WorkerError, match="No module named missing_module"):
        profiling.profile_command("missing_module")


@pytest.mark.slow
def test_replicated_board_passes_verification(tmp_path, monkeypatch):
    stored_root, board_directory = tmp_path / "stored", find_default_root() / "freesolv/random"
    (stored_root / "freesolv").mkdir(parents=True)
    (stored_root / "freesolv/random").symlink_to(board_directory)
    monkeypatch.setattr(inputs, "find_default_root", lambda: stored_root)
    monkeypatch.chdir(stored_root)
    verdicts = verify(root=inputs.replicate_leaderboards(2))
    file_count = 2 * len(list_entry_files(board_directory)) + 1  # and board.json
    assert [verdict.status for verdict in verdicts] == ["passed"] * file_count
