"""Published scores that the manual's tables and ``solvref report`` compare with."""

from pathlib import Path

from solvbench.leaderboard.reported import ReportedScores, read_reports
from solvdata.errors import build_unknown_name_error

CONN_METRICS = {"r2": "R²", "rmse": "RMSE", "bias": "bias", "sdep": "SDEP"}
# Conn et al. (2024), as printed: the mean (standard deviation) of each metric over 50 splits.
CONN_SCORES = {
    "2698 pairs, inner loop": ("0.87 (0.02)", "1.50 (0.14)", "0.04 (0.13)", "1.49 (0.14)"),
    "2698 pairs": ("0.89 (0.02)", "1.41 (0.11)", "-0.02 (0.14)", "1.41 (0.11)"),
    "common solvents": ("0.91 (0.02)", "1.35 (0.13)", "0.01 (0.18)", "1.34 (0.13)"),
}

ALIBAKHSHI_TASK = "mnsol/holdout"
# The method of Alibakhshi and Hartke (2021) that each reference model corresponds to.
CONTINUUM_METHODS = {
    "cpcm": "C-PCM (B3LYP)",
    "iefpcm": "IEF-PCM (B3LYP)",
    "cpcm-0.5": "C-PCM, x = 0.5 (B3LYP)",
    "smd": "SMD (B3LYP)",
}
ML_PCM_METHODS = {
    "ml-pcm-plain": "ML-PCM (B3LYP/6-31G*)",
    "ml-pcm": "ML-PCM (B3LYP/6-31G*)",
    "ml-pcm-dsd": "ML-PCM (DSD-PBEP86-D3/def2-TZVP)",
    "ml-pcm-surrogate": "ML-PCM (B3LYP) with COSMO-RS as an input",
    "ml-pcm-dsd-surrogate": "ML-PCM (DSD) with COSMO-RS as an input",
}


def load_published_scores(task: str, method: str, root: Path | None = None) -> ReportedScores:
    """Load the published scores of one method from ``leaderboards/reported``.

    Parameters
    ----------
    task : str
        The task that the scores are listed under.
    method : str
        The name of the method in the report.
    root : Path, optional
        The ``leaderboards`` directory. Defaults to the checkout's, or else the installed one.

    Returns
    -------
    ReportedScores
        The scores, in kcal/mol.
    """
    figures = {f.method: f for report in read_reports(task, root) for f in report.figures}
    if method not in figures:
        raise build_unknown_name_error(f"published method of {task}", method, figures)
    return figures[method]
