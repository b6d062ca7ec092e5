import json
import os
import re
from pathlib import Path

import pytest

from solvbench import Entry
from solvbench.leaderboard.paths import find_default_root

pytestmark = [pytest.mark.labels, pytest.mark.slow]


def run_report(run_solvref, output_directory):
    """Return each table's rows by their first cell, the Markdown, and the names of its figures."""
    result = run_solvref("report", "--out", output_directory, "--json")
    assert result.returncode == 0, result.stderr
    tables = {
        title: {next(iter(row.values())): row for row in rows}
        for title, rows in json.loads(result.stdout)["tables"].items()
    }
    text = (output_directory / "report.md").read_text(encoding="utf-8")
    figure_names = set(re.findall(r"\]\((.+\.png)\)", text))
    assert figure_names == {path.name for path in output_directory.glob("*.png")}
    return tables, text, figure_names


@pytest.mark.mnsol
def test_report_has_the_entries_scores_and_both_post_validation_protocols(run_solvref, tmp_path):
    tables, _, figure_names = run_report(run_solvref, tmp_path / "out")
    entry = Entry.load(find_default_root() / "mnsol/holdout/ml-pcm.json")
    assert tables["Alibakhshi and Hartke: scores"]["ml-pcm"]["MUE"] == entry.scores.mue
    levels = tables["Alibakhshi and Hartke: the two levels of theory"]
    for model in ("cpcm", "cpcm-0.5"):
        b3lyp, dsd = (levels[f"{model} at {level}"] for level in ("b3lyp", "dsd"))
        assert b3lyp["MUE"] == pytest.approx(b3lyp["paper's MUE"], abs=0.03)
        assert dsd["MUE"] < b3lyp["MUE"]
    protocols = tables["Alibakhshi and Hartke: post-validation"]
    assert (
        protocols["as published"]["test MUE"]
        < 0.9 * protocols["inside the training rows"]["test MUE"]
    )
    assert {"mlpcm-widths.png", "mlpcm-parity.png", "cnn-parity.png"} <= figure_names


def test_report_without_mnsol_lists_the_omitted_sections(run_solvref, tmp_path, monkeypatch):
    (mirror := tmp_path / "mirror").mkdir()
    for path in Path(os.environ["SOLVBENCH_MIRROR"]).iterdir():
        if not path.name.startswith("MNSol"):
            (mirror / path.name).symlink_to(path)
    monkeypatch.setenv("SOLVBENCH_MIRROR", str(mirror))
    tables, text, figure_names = run_report(run_solvref, tmp_path / "out")
    assert "smd" in tables["Alibakhshi and Hartke: scores"]
    assert re.search("Left out: .*post-validation.*data add mnsol", text)
    assert "mlpcm-parity.png" not in figure_names
