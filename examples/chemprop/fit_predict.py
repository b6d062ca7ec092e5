"""Train Chemprop on the folds that `solvbench export` wrote, and predict their test rows.

    python fit_predict.py DIRECTORY [DIRECTORY ...] --jobs 4

A DIRECTORY holds a task or a suite. Each task's directory gains predictions.csv, for `solvbench
score`, and run.json, with the seed, the CPU time, the library versions and any validation curves.
This script runs in Chemprop's environment and never imports solvbench.
"""

import argparse
import hashlib
import json
import sys
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
import training
from network import Network

SOFTWARE = {name: version(name) for name in ("chemprop", "torch")}
SOURCE_PATHS = [Path(__file__).with_name(name) for name in ("network.py", "training.py")]


@dataclass(frozen=True)
class TrainingJob:
    """The training of one network.

    Attributes
    ----------
    data_path : Path
        The CSV file of training rows.
    label : str
        The name of its column of labels.
    schedule : Schedule
        The hyperparameters.
    seed : int
        The seed of the initial weights and the shuffling.
    initial_checkpoint : Path or None
        A pretrained network to start from.
    """

    data_path: Path
    label: str
    schedule: training.Schedule
    seed: int
    initial_checkpoint: Path | None = None

    def compute_checkpoint_name(self) -> str:
        """Hash all inputs into a file name, so folds with equal training rows share a network."""
        digest = hashlib.sha256(b"".join(p.read_bytes() for p in [self.data_path, *SOURCE_PATHS]))
        initial_name = self.initial_checkpoint and self.initial_checkpoint.name
        digest.update(repr([self.schedule, self.seed, initial_name, SOFTWARE]).encode())
        return f"{digest.hexdigest()[:16]}.pt"


@dataclass(frozen=True)
class FoldResult:
    """One ensemble's result on one fold.

    Attributes
    ----------
    predictions : DataFrame
        ``fold``, ``pair_id``, and the mean of the networks under the label's name.
    cpu_seconds : float
        The CPU time of training and predicting.
    validation_curves : list of dict of int to float
        The validation RMSE by step, of each network that was stopped early.
    """

    predictions: pd.DataFrame
    cpu_seconds: float
    validation_curves: list[dict[int, float]]


def _load_checkpoint(path: Path) -> tuple[Network, dict[str, Any]]:
    """Return a trained network, and its ``label``, ``cpu_seconds`` and ``validation_rmse``."""
    checkpoint = torch.load(path)
    network = Network(training.ARCHITECTURES[checkpoint["label"]])
    network.load_state_dict(checkpoint.pop("weights"))
    return network, checkpoint


def _run_job(checkpoint_path: Path, job: TrainingJob) -> None:
    """Train a network and save it atomically, unless its checkpoint exists."""
    if checkpoint_path.is_file():
        return
    start = time.process_time()
    torch.manual_seed(job.seed)
    if job.initial_checkpoint:
        network = _load_checkpoint(job.initial_checkpoint)[0]
    else:
        network = Network(training.ARCHITECTURES[job.label])
    history = training.train_network(network, pd.read_csv(job.data_path), job.schedule, job.seed)
    checkpoint = {
        "weights": network.state_dict(),
        "label": job.label,
        "cpu_seconds": time.process_time() - start,
        "validation_rmse": history,
    }
    temporary_path = checkpoint_path.with_suffix(".partial")
    torch.save(checkpoint, temporary_path)
    temporary_path.replace(checkpoint_path)
    summary = f"{checkpoint['cpu_seconds']:.0f} s"
    if history:
        summary += f", {max(history)} steps, validation RMSE {min(history.values()):.3f}"
    print(f"Trained network {job.seed} on {job.data_path} ({summary})", file=sys.stderr)


def _predict_fold(fold_directory: Path, checkpoint_paths: list[Path]) -> FoldResult:
    start, rows = time.process_time(), pd.read_csv(fold_directory / "test.csv")
    networks, records = zip(*map(_load_checkpoint, checkpoint_paths), strict=True)
    predicted = np.mean([training.predict_rows(network, rows) for network in networks], axis=0)
    fold_index = int(fold_directory.name.removeprefix("fold-"))
    return FoldResult(
        pd.DataFrame(
            {"fold": fold_index, "pair_id": rows["pair_id"], records[0]["label"]: predicted}
        ),
        sum(record["cpu_seconds"] for record in records) + time.process_time() - start,
        [record["validation_rmse"] for record in records if record["validation_rmse"]],
    )


def _write_results(directory: Path, results: list[tuple[int, FoldResult]], seeds: range) -> None:
    """Write a task's predictions.csv and run.json from each run's seed and result on each fold."""
    table = pd.concat(result.predictions.assign(run=seed) for seed, result in results)
    if len(seeds) == 1:
        table = table.drop(columns="run")
    temporary_path = directory / "predictions.partial"
    table.to_csv(temporary_path, index=False)
    temporary_path.replace(directory / "predictions.csv")
    run_info = {
        "seed": seeds[0],
        "cpu_seconds": round(sum(result.cpu_seconds for _, result in results) / len(seeds)),
        "software": SOFTWARE,
        "validation_rmse": [curve for _, result in results for curve in result.validation_curves],
    }
    (directory / "run.json").write_text(json.dumps(run_info))
    print(f"Wrote {directory / 'predictions.csv'}")


def _find_folds(directory: Path) -> list[Path]:
    """List the fold directories of an exported task or suite."""
    return sorted(path.parent for path in directory.rglob("fold-*/train.csv"))


def _initialise_worker() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # the gradients of inactive units decay to slow denormals


def _parse_count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be an integer of at least 1; got {text}")
    return int(text)


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Train Chemprop on exported folds.")
    parser.add_argument("directories", nargs="+", type=Path, help="written by `solvbench export`")
    parser.add_argument("--pretrain", type=Path, help="a CSV file of solute, solvent and a label")
    parser.add_argument("--networks", type=_parse_count, default=1, help="networks to average")
    parser.add_argument("--steps", type=_parse_count, help="train for exactly this many steps")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the first run")
    parser.add_argument("--seeds", type=_parse_count, default=1, help="the number of runs")
    parser.add_argument(
        "--models", type=Path, default=Path("chemprop-models"), help="the checkpoint directory"
    )
    parser.add_argument("--jobs", type=_parse_count, default=1, help="networks to train at once")
    options = parser.parse_args()
    for directory in options.directories:
        if not _find_folds(directory):
            parser.error(f"{directory} has no folds; make them with `solvbench export`")
    if options.pretrain and not options.pretrain.is_file():
        parser.error(f"{options.pretrain} is not a file")
    return options


def main() -> None:
    """Pretrain if requested, train on each fold, and write each task's predictions."""
    options = _parse_options()
    run_seeds = range(options.seed, options.seed + options.seeds)
    pretraining_label = options.pretrain and training.find_label(
        pd.read_csv(options.pretrain, nrows=0)
    )
    # Each stage maps the path of a checkpoint to the job that writes it.
    pretraining_jobs: dict[Path, TrainingJob] = {}
    fold_jobs: dict[Path, TrainingJob] = {}

    def add_job(stage: dict[Path, TrainingJob], job: TrainingJob) -> Path:
        if options.steps:
            schedule = replace(job.schedule, step_count=options.steps, early_stopping=False)
            job = replace(job, schedule=schedule)
        checkpoint_path = options.models / job.compute_checkpoint_name()
        stage[checkpoint_path] = job
        return checkpoint_path

    @cache
    def add_pretraining_job(seed: int) -> Path | None:
        job = TrainingJob(options.pretrain, pretraining_label, training.PRETRAINING, seed)
        return add_job(pretraining_jobs, job) if options.pretrain else None

    ensembles: dict[tuple[Path, int], list[Path]] = {}  # by fold and the seed of the run
    for fold_directory in chain.from_iterable(map(_find_folds, options.directories)):
        table = pd.read_csv(data_path := fold_directory / "train.csv")
        label = training.find_label(table)
        if options.pretrain and label != pretraining_label:
            sys.exit(
                f"--pretrain must have the label {label} of {data_path}; got {pretraining_label}."
            )
        schedule = training.select_schedule(label, len(table), bool(options.pretrain))
        for run_seed in run_seeds:
            ensembles[fold_directory, run_seed] = [
                add_job(
                    fold_jobs,
                    TrainingJob(data_path, label, schedule, seed, add_pretraining_job(seed)),
                )
                for seed in range(run_seed * options.networks, (run_seed + 1) * options.networks)
            ]

    options.models.mkdir(parents=True, exist_ok=True)
    results_by_task = defaultdict(list)
    with ProcessPoolExecutor(options.jobs, initializer=_initialise_worker) as executor:
        for stage in pretraining_jobs, fold_jobs:
            list(executor.map(_run_job, stage, stage.values()))
        results = executor.map(_predict_fold, [fold for fold, _ in ensembles], ensembles.values())
        for (fold_directory, run_seed), result in zip(ensembles, results, strict=True):
            results_by_task[fold_directory.parent].append((run_seed, result))
    for task_directory, task_results in results_by_task.items():
        _write_results(task_directory, task_results, run_seeds)


if __name__ == "__main__":
    main()
