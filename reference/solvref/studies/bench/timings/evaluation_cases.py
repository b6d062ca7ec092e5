"""Timing cases of `solvdata` and `solvbench`."""

import contextlib
import hashlib
import shutil
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow.parquet as pq
from pydantic_core import from_json
from rdkit import Chem
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import HistGradientBoostingRegressor

import solvbench
import solvdata
from solvbench.leaderboard.paths import find_default_root, list_entry_files
from solvbench.tasks import suites
from solvdata.datasets import catalog
from solvdata.stored_tables import TABLES_DIRECTORY
from solvref.models import DescriptorTrees

from . import inputs
from .profiling import (
    Cost,
    profile_call,
    profile_command,
    record_durations,
    time_call,
    time_imports,
)
from .registry import SCORING_IMPORTS, TABLE_IMPORTS, CostAndBound, register_case

_TASKS = {"642 test rows": "freesolv/random", "24,500 test rows": "conn2024/resampled"}
_COPY_COUNTS = {"the stored entries": 1, "10 times the entries": 10}
_READ_BOUND = "reading its files"
_STARTUP_BOUND = f"imports, and {_READ_BOUND}"
_SCORING_BOUND = "reading its files, and the bootstrap's draws and BLAS"
_CONSTANT_OVERHEAD_REASON = "a few dozen pandas calls, whatever the size"


def _parse_files(paths: Iterable[Path]) -> None:
    """Parse each file by one call of its format's library."""
    for path in paths:
        hashlib.sha256(content := path.read_bytes())
        match path.suffix:
            case ".json":
                from_json(content)
            case ".parquet":
                pq.read_table(path).to_pandas()
            case ".xlsx":
                for sheet in openpyxl.load_workbook(path, read_only=True):
                    list(sheet.values)
            case ".sdf":
                list(Chem.SDMolSupplier(str(path), sanitize=False))
            case _:
                pd.read_csv(path, sep="\t" if path.suffix == ".txt" else ",", encoding="latin-1")


def _list_dataset_files(names: Iterable[str]) -> list[Path]:
    names = [name for name in set(names) if solvdata.is_available_locally(name)]
    table_names = ["molecules", *(f"rows/{name}" for name in names)]
    sources = [path for name in names for path in solvdata.fetch_source_files(name)]
    return [*sources, *(TABLES_DIRECTORY / f"{name}.parquet" for name in table_names)]


def _list_task_files(*tasks: str) -> list[Path]:
    dataset_names = (name for task in tasks for name in catalog.get_task_info(task).datasets)
    return [
        *_list_dataset_files(dataset_names),
        *(TABLES_DIRECTORY / f"folds/{task}.parquet" for task in tasks),
    ]


def _time_bootstrap_bound(task: solvbench.Task, entry_count: int = 1) -> float:
    """Time one draw of 2000 resamples of the clusters, and one matrix product per entry."""
    cluster_count = task.get_test_rows()["cluster"].nunique()
    counts, sums = np.ones((2000, cluster_count)), np.ones((cluster_count, 10))
    sampling_seconds = time_call(
        np.random.RandomState(0).randint, cluster_count, size=counts.shape, dtype=np.int32
    )
    return sampling_seconds + entry_count * time_call(np.matmul, counts, sums)


def _time_scoring_bound(task: str, *files: Path) -> float:
    return time_call(_parse_files, [*_list_task_files(task), *files]) + _time_bootstrap_bound(
        solvbench.get_task(task)
    )


def _time_verification_bound(root: Path, tasks: Iterable[str]) -> float:
    tasks = [
        task
        for task in tasks
        if all(map(solvdata.is_available_locally, catalog.TASKS[task].datasets))
    ]
    entries = {task: list_entry_files(root / task) for task in tasks}
    read_seconds = time_call(
        _parse_files, [*_list_task_files(*tasks), *(f for files in entries.values() for f in files)]
    )
    return read_seconds + sum(
        _time_bootstrap_bound(solvbench.get_task(t), len(entries[t])) for t in tasks
    )


def _write_entry(task: str) -> Path:
    inputs.generate_entry(task).save(path := Path("mine.json"))
    return path


@register_case("solvbench --help", {"": ["--help"]}, "imports")
@register_case("solvbench tasks", {"": ["tasks"]}, "imports")
def _measure_listing(arguments: list[str]) -> CostAndBound:
    return profile_command("solvbench", *arguments), time_imports("typer", "rich.table")


@register_case(
    "solvdata.load",
    {"642 pairs": "freesolv", "8,780 pairs": "combisolv", "215,000 pairs": "combisolv-qm-subset"},
    _READ_BOUND,
    "it averages repeated rows, joins their molecules and hashes the labels",
)
def _measure_load(name: str) -> CostAndBound:
    return profile_call(solvdata.load, name), time_call(_parse_files, _list_dataset_files([name]))


@register_case(
    "solvbench.get_task",
    {"3,210 rows in folds": "freesolv/random", "113,000 rows in folds": "brouwer/unseen-solute"},
    _READ_BOUND,
    "it also hashes the labels and the folds, and joins them",
)
def _measure_get_task(name: str) -> CostAndBound:
    return profile_call(solvbench.get_task, name), time_call(_parse_files, _list_task_files(name))


@register_case(
    "Task.from_frame",
    {"100 rows": 100, "88,000 rows": 88_000},
    "reading the molecules, and writing the rows as CSV for each fold",
    _CONSTANT_OVERHEAD_REASON,
)
def _measure_from_frame(row_count: int) -> CostAndBound:
    rows = inputs.generate_measurements(row_count)
    bound = time_call(_parse_files, _list_dataset_files([])) + 5 * time_call(rows.to_csv)
    return profile_call(solvbench.Task.from_frame, rows), bound


@register_case("solvbench export", _TASKS, "imports, reading its files and writing CSV")
def _measure_export(task: str) -> CostAndBound:
    cost, folds = (
        profile_command("solvbench", "export", task, "folds"),
        solvbench.get_task(task).folds,
    )
    write_seconds = sum(
        time_call(rows.to_csv) for fold in folds for rows in (fold.train, fold.test)
    )
    return cost, time_imports(*TABLE_IMPORTS) + time_call(
        _parse_files, _list_task_files(task)
    ) + write_seconds


@register_case(
    "solvbench run mean", _TASKS, _STARTUP_BOUND, "each of 50 folds has a process of its own"
)
def _measure_run_task(task: str) -> CostAndBound:
    cost = profile_command("solvbench", "run", "mean", task)
    return cost, time_imports(*SCORING_IMPORTS, "sklearn.base") + _time_scoring_bound(task)


@register_case("solvbench run mean core", {"6 tasks": "core"}, _STARTUP_BOUND)
def _measure_run_suite(suite: str) -> CostAndBound:
    cost, root = profile_command("solvbench", "run", "mean", suite), find_default_root()
    return cost, time_imports(*SCORING_IMPORTS, "sklearn.base") + _time_verification_bound(
        root, suites.get_task_names(suite)
    )


_FORK_REASON = "a process for each fold costs some 40 ms, and this model costs nothing"


@register_case(
    "solvbench.evaluate, a constant",
    {"100 rows": 100, "88,000 rows": 88_000},
    "a loop",
    _FORK_REASON,
)
def _measure_evaluate(row_count: int) -> CostAndBound:
    task = solvbench.Task.from_frame(inputs.generate_measurements(row_count))

    def fit_folds() -> None:
        for fold in task.folds:
            DummyRegressor().fit(fold.train, fold.train["dg"]).predict(fold.test)

    cost = profile_call(solvbench.evaluate, DummyRegressor(), task)
    return cost, time_call(fit_folds) + _time_bootstrap_bound(task)


@register_case(
    "solvbench.evaluate_suite, a constant", {"6 tasks": "core"}, _SCORING_BOUND, _FORK_REASON
)
def _measure_evaluate_suite(suite: str) -> CostAndBound:
    cost = profile_call(solvbench.evaluate_suite, DummyRegressor(), suite)
    return cost, sum(map(_time_scoring_bound, suites.get_task_names(suite)))


@register_case(
    "solvbench.evaluate, descriptor-trees", {"642 rows": "freesolv/random"}, "the trees' fits"
)
def _measure_trees(task: str) -> CostAndBound:
    cost, folds = (
        profile_call(solvbench.evaluate, DescriptorTrees(), task),
        solvbench.get_task(task).folds,
    )
    with record_durations(HistGradientBoostingRegressor, "fit") as durations:
        DescriptorTrees().fit(folds[0].train[folds[0].input_columns], folds[0].train["dg"])
    return cost, sum(durations) * len(folds)


@register_case("solvbench score", _TASKS, _STARTUP_BOUND)
def _measure_score(task: str) -> CostAndBound:
    inputs.generate_predictions(solvbench.get_task(task)).to_csv(
        file := Path("mine.csv"), index=False
    )
    return profile_command("solvbench", "score", task, file), time_imports(
        *SCORING_IMPORTS
    ) + _time_scoring_bound(task, file)


@register_case(
    "solvbench.score_predictions",
    _TASKS,
    "the bootstrap, and writing the rows as JSON",
    _CONSTANT_OVERHEAD_REASON,
)
def _measure_score_predictions(name: str) -> CostAndBound:
    table = inputs.generate_predictions(task := solvbench.get_task(name))
    cost = profile_call(solvbench.score_predictions, task, table)
    return cost, _time_bootstrap_bound(task) + time_call(table.to_json)


def _measure_entry_command(
    name: str, options: list[str], extra_imports: list[str], task: str
) -> CostAndBound:
    cost = profile_command("solvbench", name, file := _write_entry(task), *options)
    return cost, time_imports(*SCORING_IMPORTS, *extra_imports) + _time_scoring_bound(task, file)


register_case("solvbench show", _TASKS, _STARTUP_BOUND)(
    partial(_measure_entry_command, "show", [], [])
)
register_case("solvbench compare", _TASKS, _STARTUP_BOUND)(
    partial(_measure_entry_command, "compare", ["mean"], [])
)
register_case("solvbench plot", _TASKS, _STARTUP_BOUND)(
    partial(_measure_entry_command, "plot", ["--out", "mine.png"], ["matplotlib.figure"])
)


@register_case("solvbench.compare", _TASKS, _SCORING_BOUND, _CONSTANT_OVERHEAD_REASON)
def _measure_compare(task: str) -> CostAndBound:
    file, mean_path = _write_entry(task), find_default_root() / task / "mean.json"
    bound = time_call(_parse_files, [file, mean_path]) + _time_bootstrap_bound(
        solvbench.get_task(task)
    )
    return profile_call(solvbench.compare, file, mean_path), bound


@register_case("solvbench submit", _TASKS, _STARTUP_BOUND)
def _measure_submit(task: str) -> CostAndBound:
    shutil.copytree(find_default_root() / task, Path("leaderboards", task))
    cost = profile_command("solvbench", "submit", _write_entry(task))
    return cost, time_imports(*SCORING_IMPORTS) + _time_verification_bound(
        Path("leaderboards"), [task]
    )


def _profile_in_checkout(root: Path, *arguments: object) -> Cost:
    with contextlib.chdir(root.parent):
        return profile_command("solvbench", *arguments)


@register_case("solvbench leaderboard core", _COPY_COUNTS, _STARTUP_BOUND)
def _measure_leaderboard_command(copy_count: int) -> CostAndBound:
    root = inputs.replicate_leaderboards(copy_count)
    files = [file for task in suites.get_task_names("core") for file in (root / task).iterdir()]
    bound = time_imports("typer", "rich.table", "pydantic.main") + time_call(_parse_files, files)
    return _profile_in_checkout(root, "leaderboard", "core"), bound


@register_case("solvbench.leaderboard", _COPY_COUNTS, _READ_BOUND)
def _measure_leaderboard_call(copy_count: int) -> CostAndBound:
    root, task = inputs.replicate_leaderboards(copy_count), "combisolv/unseen-solute"
    return profile_call(solvbench.leaderboard, task, root=root), time_call(
        _parse_files, (root / task).iterdir()
    )


@register_case(
    "solvbench verify",
    _COPY_COUNTS,
    f"imports, {_SCORING_BOUND}",
    "it also scores each fold and solvent",
)
def _measure_verify(copy_count: int) -> CostAndBound:
    root = inputs.replicate_leaderboards(copy_count)
    return _profile_in_checkout(root, "verify"), time_imports(
        *SCORING_IMPORTS
    ) + _time_verification_bound(root, catalog.TASKS)


@register_case(
    "solvbench verify --base", _COPY_COUNTS, "the same for one task, and comparing the directories"
)
def _measure_pull_request(copy_count: int) -> CostAndBound:
    base, root, task = (
        inputs.replicate_leaderboards(copy_count),
        Path("leaderboards"),
        "combisolv/unseen-solute",
    )
    solvbench.submit(inputs.generate_entry(task), root=shutil.copytree(base, root))
    compare_seconds = 2 * time_call(
        lambda: [len(file.read_bytes()) for file in base.rglob("*.json")]
    )
    cost = profile_command("solvbench", "verify", "--base", base)
    return cost, time_imports(*SCORING_IMPORTS) + _time_verification_bound(
        root, [task]
    ) + compare_seconds


@register_case(
    "solvbench site",
    _COPY_COUNTS,
    _STARTUP_BOUND,
    "it also draws molecules, and fills a page an entry",
)
def _measure_site(copy_count: int) -> CostAndBound:
    root = inputs.replicate_leaderboards(copy_count)
    public_tasks = [
        name for name in catalog.TASKS if not catalog.get_dataset(name.split("/")[0]).restricted
    ]
    read_seconds = time_call(
        _parse_files, [*_list_task_files(*public_tasks), *root.rglob("*.json")]
    )
    import_seconds = time_imports(
        *SCORING_IMPORTS, "jinja2", "markdown_it", "rdkit.Chem.Draw", "matplotlib.ticker"
    )
    return _profile_in_checkout(root, "site", Path("site").resolve()), import_seconds + read_seconds
