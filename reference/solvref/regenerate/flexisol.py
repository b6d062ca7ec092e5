"""Scores of FlexiSol's published predictions on the rows and labels of two external tasks."""

import pandas as pd

import solvbench
import solvdata
from solvbench.leaderboard.reported import Report, ReportedScores, Reports
from solvbench.scoring.formatting import format_percent

FILE_NAME = "flexisol.json"

# The display names that differ from the upper-case column name.
_METHOD_NAMES = {
    "cosmors": "COSMO-RS",
    "opencosmors": "openCOSMO-RS",
    "dcosmors": "DCOSMO-RS",
    "ddcosmo": "ddCOSMO",
    "directml": "DirectML",
    "uese": "uESE",
    "solv-pc": "Solv (PC)",
    "solv-spts": "Solv (SPT-S)",
    "solv-sptv": "Solv (SPT-V)",
}
_PROTOCOL_TEMPLATE = (
    "The authors' published predictions, scored by solvbench on {rows}, with no outlier removed. "
    "They are Boltzmann averages over conformers (r2SCAN-3c), with geometries for each phase. "
    "Each method keeps its own parameters, which may have been fitted to some of these rows."
)


def score_flexisol() -> Reports:
    """Score each published method on ``flexisol/external`` and ``partition/external``.

    Returns
    -------
    Reports
        One report per task, with the methods in order of increasing RMSE. It contains scores
        only, and no predictions.
    """
    reports = [_score_dataset(dataset) for dataset in ("flexisol", "partition")]
    return Reports(schema_version=1, reports=reports)


def _score_dataset(dataset: str) -> Report:
    task = solvbench.get_task(f"{dataset}/external")
    predictions, test_rows = solvdata.load_flexisol_predictions(dataset), task.get_test_rows()
    rows = test_rows[test_rows["pair_id"].isin(predictions.index)]
    if len(rows) < len(test_rows):
        scope = f"the {len(rows)} of this task's {len(test_rows)} rows that are FlexiSol's"
    else:
        scope = f"exactly this task's {len(test_rows)} rows"
    figures = [
        _score_method(str(column_name), rows, rows["pair_id"].map(column))
        for column_name, column in predictions.items()
    ]
    return Report(
        task=task.name,
        source="Wittmann, Selzer and Grimme, Chemical Science (2025)",
        link="https://doi.org/10.1039/D5SC06406F",
        protocol=_PROTOCOL_TEMPLATE.format(rows=scope),
        figures=sorted(figures, key=lambda figure: figure.rmse or 0),
    )


def _score_method(column_name: str, rows: pd.DataFrame, predicted: pd.Series) -> ReportedScores:
    """Score one method. As on a board, a missing prediction counts as the training mean."""
    scores = solvbench.score(rows["dg"], predicted.fillna(rows["train_mean"]))
    is_covered, note = predicted.notna(), ""
    if not is_covered.all():
        covered_rmse = solvbench.score(rows["dg"][is_covered], predicted[is_covered]).rmse
        coverage = format_percent(is_covered.mean())
        note = f"abstains on some rows; RMSE {covered_rmse:.3f} on the {coverage} that it covers"
    metrics = {name: round(getattr(scores, name), 3) for name in ("rmse", "mue", "r2")}
    return ReportedScores(
        method=_METHOD_NAMES.get(column_name, column_name.upper()), note=note, **metrics
    )
