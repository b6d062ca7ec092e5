"""Chemprop's entries, computed by the example script in a separate environment."""

import json
import subprocess
import sys
from pathlib import Path

import solvbench
import solvdata
from solvbench.scoring.export import PREDICTIONS_FILE, export_folds
from solvbench.scoring.predictions import read_predictions
from solvdata.errors import WorkerError
from solvdata.io.tables import write_table
from solvdata.schema import LOG_S
from solvref.surrogate import PRETRAINING_DESCRIPTION

SCRIPT_PATH = Path("examples/chemprop/fit_predict.py")  # relative to a checkout
_PRETRAINED_MODEL = "chemprop-pretrained"
_NETWORK_COUNT = 2
_DESCRIPTIONS = {
    "chemprop": "One network, trained for 4000 steps.",
    _PRETRAINED_MODEL: (
        f"The mean of {_NETWORK_COUNT} networks, pretrained on COSMO-RS values and fine-tuned "
        "in each fold, after Vermeire and Green (2021). The CPU time leaves out the pretraining."
    ),
}
_DESIGNED_ON = (
    "Its settings were chosen on the training rows of fold 0 of combisolv/unseen-solute and of "
    "brouwer/unseen-solute, which the other folds and all but the external tasks test."
)
_SOLUBILITY_NETWORK_COUNT = 5
_SOLUBILITY_DESCRIPTION = (
    "Temperature is an input, and a mixture is the mean of its components by mole fraction. "
    f"The mean of {_SOLUBILITY_NETWORK_COUNT} networks that also read RDKit's descriptors. Each "
    "holds out another tenth of the training groups, and stops when its error on them stops "
    "falling."
)
_SOLUBILITY_DESIGNED_ON = (
    "Its settings were chosen on held-out parts of SC3's training split, whose rows no task tests, "
    "with the test scores of an earlier trial of other models known."
)


def evaluate_chemprop(
    model_name: str,
    task: solvbench.Task,
    interpreter: Path,
    checkout: Path,
    work_directory: Path,
    jobs: int,
) -> solvbench.Entry:
    """Export a task's folds, run the example script on them, and score its predictions.

    Parameters
    ----------
    model_name : {"chemprop", "chemprop-pretrained"}
        The model to train.
    task : Task
        The task to evaluate it on.
    interpreter : Path
        The Python executable of Chemprop's environment.
    checkout : Path
        The repository that contains `SCRIPT_PATH`.
    work_directory : Path
        Receives the folds and the trained networks. Networks that are already there are reused.
    jobs : int
        The number of networks to train in parallel.

    Returns
    -------
    Entry
        The scored entry, with the versions of Chemprop and PyTorch.

    Raises
    ------
    WorkerError
        If the script fails.
    """
    fold_directory = work_directory / task.name
    export_folds(task, fold_directory)
    options: list[object] = ["--models", work_directory / "models", "--jobs", jobs]
    if model_name == _PRETRAINED_MODEL:
        pretraining_path = work_directory / "combisolv-qm.csv"
        pretraining_rows = solvdata.load("combisolv-qm-subset")
        write_table(pretraining_rows[["solute", "solvent", "dg"]], pretraining_path)
        options += ["--pretrain", pretraining_path, "--networks", _NETWORK_COUNT]
    elif task.quantity == LOG_S:
        options += ["--networks", _SOLUBILITY_NETWORK_COUNT]
    command = [interpreter, checkout / SCRIPT_PATH, fold_directory, *options]
    if exit_code := subprocess.run(list(map(str, command)), stdout=sys.stderr).returncode:
        raise WorkerError(
            f"{SCRIPT_PATH} exited with code {exit_code} under {interpreter}; its output is above."
        )
    return _score_script_output(model_name, task, fold_directory)


def _score_script_output(
    model_name: str, task: solvbench.Task, fold_directory: Path
) -> solvbench.Entry:
    run_info = json.loads((fold_directory / "run.json").read_text(encoding="utf-8"))
    description = (
        "Temperature is an input, and a transfer is the difference of two predictions. "
        + _DESCRIPTIONS[model_name]
    )
    designed_on = _DESIGNED_ON
    if task.quantity == LOG_S:
        description, designed_on = _SOLUBILITY_DESCRIPTION, _SOLUBILITY_DESIGNED_ON
    entry = solvbench.score_predictions(
        task,
        read_predictions(fold_directory / PREDICTIONS_FILE, task.quantity),
        name=model_name,
        description=(
            "Chemprop 2's message passing, with an encoder each for solute and solvent. "
            + description
        ),
        link="https://github.com/chemprop/chemprop",
        outside_data=[PRETRAINING_DESCRIPTION] if model_name == _PRETRAINED_MODEL else [],
        designed_on=designed_on,
        seed=run_info["seed"],
        cpu_seconds=float(run_info["cpu_seconds"]),
    )
    return entry.model_copy(update={"software": entry.software | run_info["software"]})
