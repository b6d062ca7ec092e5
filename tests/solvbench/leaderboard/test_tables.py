"""Tables and figures of boards, for a paper."""

import numpy as np
import pytest

import solvbench
from solvbench import EntryError, build_table, plot_leaderboard, score_predictions
from solvbench.leaderboard.tables import OUTLIER_TITLES, TRACK_TITLES
from solvbench.tasks.suites import get_task_names
from solvdata import InvalidInputError

TASK = "freesolv/random"


@pytest.fixture
def entries(task, make_entry, make_noisy_predictions, root):
    runs = [make_noisy_predictions(task, 1.0, seed) for seed in range(3)]
    partial = make_noisy_predictions(task, 0.5)
    partial.loc[:7, "dg"] = np.nan
    return [
        score_predictions(task, runs, name="three_runs"),
        make_entry("tuned", 1.5, 4, designed_on="Tuned on fold 0."),
        make_entry("pretrained", 2.0, 5, outside_data=r"50% of \QM9"),
        make_entry("hopeless", 99, 6),
        score_predictions(task, partial, name="partial"),
    ]


def index_cells(table):
    rows = [row for section in table.sections.values() for row in section]
    return {row[1].text: dict(zip(table.header, row, strict=True)) for row in rows}


def test_task_table_has_sd_bold_marks_and_sections(entries):
    table = build_table(TASK, entries)
    cells, repeated = index_cells(table), entries[0]
    rmses = [run.scores.rmse for run in repeated.runs]
    assert cells["three_runs"]["RMSE"].text == f"{np.mean(rmses):.3f} ± {np.std(rmses, ddof=1):.3f}"
    assert entries[-1].scores.rmse < repeated.scores.rmse  # Unranked, and so not the best.
    for column in "RMSE", "MUE", "R2":
        best_models = {model for model, row in cells.items() if row[column].is_best}
        assert best_models == {"three_runs", "pretrained"}
    assert (cells["tuned"]["model"].marks, cells["partial"]["model"].marks) == ("†", "§")
    assert {title: [row[1].text for row in rows] for title, rows in table.sections.items()} == {
        TRACK_TITLES["closed"]: ["three_runs", "tuned", "partial"],
        TRACK_TITLES["open"]: ["pretrained"],
        OUTLIER_TITLES["closed"]: ["hopeless"],
    }


def test_commands_print_the_table_with_its_caveats(entries, invoke_cli):
    paths = [f"{entry.model.name}.json" for entry in entries]
    for entry, path in zip(entries, paths, strict=True):
        entry.save(path)
    table = build_table(TASK, entries)
    latex = invoke_cli("leaderboard", TASK, *paths, "--format", "latex").stdout
    markdown = invoke_cli("leaderboard", TASK, *paths, "--format", "markdown").stdout
    assert (latex, markdown) == (f"{table.to_latex()}\n", f"{table.to_markdown()}\n")
    for fragment in (
        "kcal/mol",
        "Noise",
        "Mean of 3 runs",
        "not the seed",
        "Self-reported",
        "tested",
    ):
        assert fragment in latex
        assert fragment in markdown
    assert r"50\% of \textbackslash{}QM9" in latex
    assert "Tuned on fold 0." in invoke_cli("show", "tuned.json", "--format", "latex").stdout


def test_suite_table_matches_the_board():
    board = solvbench.leaderboard("core")
    cells = index_cells(build_table("core"))
    assert set(cells) == set(board.index)
    for model, row in board.dropna(subset="score").iterrows():
        assert cells[model]["score"].text == f"{row['score']:.3f}"
        assert cells[model]["score"].is_best == (row["rank"] == 1)
        assert cells[model]["95% interval"].text == f"{row.score_low:.2f}..{row.score_high:.2f}"
        assert ("*" in cells[model]["model"].marks) == (row.tied_with_best and row["rank"] > 1)


def test_selection_retains_ranks_and_unsubmitted_entries(make_entry, invoke_cli):
    cells = index_cells(build_table(TASK, make_entry(), models=["mean"]))
    assert list(cells) == ["mine", "mean"]
    expected_rank = solvbench.leaderboard(TASK, make_entry()).loc["mean", "rank"]
    assert cells["mean"]["rank"].text == str(expected_rank)
    for options in [], ["--json"], ["--format", "csv"], ["--format", "latex"]:
        assert "additive" not in invoke_cli("leaderboard", TASK, "--model", "mean", *options).stdout
    with pytest.raises(InvalidInputError, match="additive"):
        build_table(TASK, models=["aditive"])


def test_entry_table_rejects_edited_scores(make_entry):
    entry = make_entry()
    edited = entry.model_copy(update={"scores": entry.scores.model_copy(update={"rmse": 0.1})})
    with pytest.raises(EntryError, match="changed scores"):
        build_table(edited)


def test_suite_figure_has_each_models_scores_and_intervals():
    models = ["descriptor-trees", "mean"]
    board = solvbench.leaderboard("core").loc[models]
    panels = plot_leaderboard("core", models=models).axes
    for axes, column in zip(panels, ["score", *get_task_names("core")], strict=True):
        points = [line.get_xydata()[0] for line in axes.lines if line.get_marker() != "None"]
        np.testing.assert_allclose(points, list(zip(board[column], [0, 1], strict=True)))
    intervals = [bar.get_segments()[0][:, 0] for bar in panels[0].collections]
    np.testing.assert_allclose(intervals, board[["score_low", "score_high"]])
    assert panels[1].get_xlabel() == "RMSE (kcal/mol)"


def test_outlier_does_not_set_the_scale_of_a_figure(entries):
    [axes] = plot_leaderboard(TASK, entries).axes
    assert axes.get_xlim()[1] < 3
    assert [text.get_text() for text in axes.texts] == [f"{entries[3].scores.rmse:.3g} →"]


@pytest.mark.slow
def test_command_plots_selected_models(invoke_cli, tmp_path):
    invoke_cli("plot", "core", "--model", "mean", "--out", tmp_path / "core.svg")
    content = (tmp_path / "core.svg").read_text(encoding="utf-8")
    assert ("<!-- mean -->" in content, "additive" in content) == (True, False)
