"""Sets of tasks that are run together, and give a model one score."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import geometric_mean

from solvdata.datasets import catalog
from solvdata.errors import build_unknown_name_error

BASELINE = "descriptor-trees"
SCORE_DESCRIPTION = (
    f"the geometric mean over the tasks of a model's RMSE divided by {BASELINE}' RMSE"
)


@dataclass(frozen=True)
class Suite:
    """A named set of tasks.

    Attributes
    ----------
    name : str
        The name that commands accept in place of a task's.
    summary : str
        One sentence for listings.
    tasks : tuple of str
        The names of the tasks.
    """

    name: str
    summary: str
    tasks: tuple[str, ...]


_SUITES = (
    Suite(
        "core",
        "New solutes, new solvents, larger molecules, other temperatures and partition ratios.",
        (
            "combisolv/unseen-solute",
            "combisolv/unseen-solvent",
            "combisolv/larger-solutes",
            "brouwer/unseen-solute",
            "partition/external",
            "flexisol/external",
        ),
    ),
    Suite(
        "papers",
        "The protocols of Conn et al. (2024), and of Alibakhshi and Hartke (2021).",
        ("conn2024/resampled", "mnsol/holdout", "mnsol/leave-solvent-out", "mnsol/unseen-element"),
    ),
    Suite(
        "solubility",
        "The solubility of solids: new solutes, new solvents, one measurement and mixed solvents.",
        (
            "sc3/unseen-solute",
            "sc3/unseen-solvent",
            "sc3/one-measurement",
            "leeds/external",
            "mixsol/unseen-solute",
        ),
    ),
)
SUITES = {suite.name: suite for suite in _SUITES}


def get_task_names(suite: str) -> tuple[str, ...]:
    """Return the names of the tasks of the suite whose name is `suite`."""
    if suite not in SUITES:
        raise build_unknown_name_error("suite", suite, SUITES)
    return SUITES[suite].tasks


def is_suite(name: str) -> bool:
    """Test whether `name` is a suite's rather than a task's. Any other name is an error."""
    if name not in SUITES and name not in catalog.TASKS:
        raise build_unknown_name_error("task or suite", name, [*SUITES, *catalog.TASKS])
    return name in SUITES


def compute_suite_score(rmse: Mapping[str, float], baseline_rmse: Mapping[str, float]) -> float:
    """Compute a model's score on a suite.

    Parameters
    ----------
    rmse, baseline_rmse : mapping of str to float
        The RMSE of the model and of `BASELINE`, by task name.

    Returns
    -------
    float
        The geometric mean of their ratios. Lower is better, and the baseline scores 1.
    """
    ratios = [rmse[task] / baseline_rmse[task] for task in baseline_rmse]
    return geometric_mean(ratios) if all(ratios) else 0.0
