import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import solvbench
from solvbench import Entry, EntryError, score_predictions
from solvbench.cli import app
from solvbench.leaderboard.paths import find_default_root


def invoke_cli(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def test_sigma_column_is_scored_and_verified(task, make_noisy_predictions, tmp_path):
    table_path, entry_path = tmp_path / "mine.csv", tmp_path / "mine.json"
    make_noisy_predictions(task).assign(Sigma=1.0).to_csv(table_path, sep=";", decimal=",")
    assert "CRPS" in invoke_cli("score", task.name, table_path, "--out", entry_path).stdout
    entry = Entry.load(entry_path)
    assert entry.uncertainty.inside_90 == pytest.approx(0.9, abs=0.03)
    solvbench.submit(entry, root=tmp_path / "leaderboards")
    board = solvbench.leaderboard(task.name, root=tmp_path / "leaderboards")
    assert board.loc["mine", "crps"] == entry.uncertainty.crps


@pytest.mark.parametrize("sigma", [-1.0, np.nan])
def test_invalid_sigma_is_rejected(task, make_noisy_predictions, sigma):
    with pytest.raises(EntryError, match="sigma must be"):
        score_predictions(task, make_noisy_predictions(task).assign(sigma=[sigma] + [1.0] * 641))


@pytest.mark.labels
def test_unflagged_scores_exclude_flagged_rows():
    entry = Entry.load(find_default_root() / "combisolv/random/mean.json")
    rows = entry.to_frame().query("flags == ''")
    expected = round(solvbench.score(rows["observed"], rows["predicted"]).rmse, 6)
    assert entry.scores.rmse != entry.unflagged_scores().rmse == expected
    assert solvbench.leaderboard("combisolv/random").loc["mean", "unflagged_rmse"] == expected


def test_representations_are_short(task, make_noisy_predictions):
    entry = score_predictions(task, make_noisy_predictions(task))
    assert max(len(repr(entry)), len(str(entry)), len(entry._repr_html_())) < 1000
    assert f"<td>{entry.scores.rmse:.3f}</td>" in entry._repr_html_()


def test_plot_has_every_row_and_the_quantitys_axis_titles(task, make_noisy_predictions):
    entry = score_predictions(task, make_noisy_predictions(task))
    [axes] = entry.plot().axes
    points = np.vstack([collection.get_offsets() for collection in axes.collections])
    expected = entry.to_frame()[["observed", "predicted"]].to_numpy()
    assert sorted(points.tolist()) == sorted(expected.tolist())
    assert axes.get_xlabel() == "measured ΔG (kcal/mol)"


def test_commands_write_plot_and_rows(task, make_noisy_predictions, tmp_path):
    entry = score_predictions(task, make_noisy_predictions(task))
    entry.save(path := tmp_path / "entry.json")
    invoke_cli("plot", path, "--out", tmp_path / "plot.svg")
    assert "<svg" in (tmp_path / "plot.svg").read_text(encoding="utf-8")
    result = invoke_cli("show", path, "--format", "latex", "--rows", tmp_path / "rows.csv")
    assert "\\toprule" in result.stdout
    assert pd.read_csv(tmp_path / "rows.csv").columns.tolist() == entry.to_frame().columns.tolist()
