"""Recomputes reference entries, with checkpoints for an interrupted run."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import solvbench
import solvdata
import solvref
from solvbench import Entry
from solvdata.cache import Cache
from solvdata.errors import MissingDependencyError
from solvref.shards import Workers

from . import chemprop
from .recipes import CHEMPROP_MODELS, RECIPES, EntryKey


def compute_entries(
    keys: Sequence[EntryKey],
    root: Path,
    workers: Workers,
    chemprop_python: Path | None = None,
    resume: bool = False,
) -> Iterator[Entry]:
    """Compute reference entries. Finished ones are cached until the last has been yielded.

    Parameters
    ----------
    keys : sequence of EntryKey
        The entries to compute.
    root : Path
        The ``leaderboards`` directory. For Chemprop it must be inside a checkout.
    workers : Workers
        Local workers share the folds of one entry; a cluster's workers take whole entries.
    chemprop_python : Path, optional
        The interpreter of Chemprop's environment.
    resume : bool
        Reuse the entries, folds and Chemprop networks that an interrupted run cached.

    Yields
    ------
    Entry
        Each entry, as it finishes.

    Raises
    ------
    MissingDependencyError
        If `keys` includes a Chemprop model and `chemprop_python` is None.
    """
    if chemprop_python is None and any(key.model in CHEMPROP_MODELS for key in keys):
        raise MissingDependencyError(
            "Chemprop runs in a separate environment: pass its interpreter with "
            f"--chemprop-python. See {chemprop.SCRIPT_PATH.parent}."
        )
    protocol = {"entries": keys, "code": _stat_package_files()}
    checkpoints = Cache("entries", protocol, ".json", Entry.load, Entry.save)
    if not resume:
        checkpoints.clear()
    pending_keys = {}
    for key in keys:
        cache_key = f"{key.model} {key.task}"
        if entry := checkpoints.get(cache_key):
            yield entry
        else:
            pending_keys[cache_key] = key
    compute_entry = partial(
        _compute_entry,
        jobs=workers.jobs,
        chemprop_python=chemprop_python,
        checkout=root.parent,
        work_directory=checkpoints.directory,
        resume=resume,
    )
    for cache_key, entry in Workers(scheduler=workers.scheduler).map(compute_entry, pending_keys):
        checkpoints.put(cache_key, entry)
        yield entry
    checkpoints.clear()


def _compute_entry(
    key: EntryKey,
    jobs: int,
    chemprop_python: Path | None,
    checkout: Path,
    work_directory: Path,
    resume: bool,
) -> Entry:
    if key.model in CHEMPROP_MODELS:
        assert chemprop_python is not None
        task = solvbench.get_task(key.task)
        return chemprop.evaluate_chemprop(
            key.model, task, chemprop_python, checkout, work_directory / key.model, jobs
        )
    model = solvbench.load_model(key.model)(**RECIPES[key.model].parameters.get(key.task, {}))
    return solvbench.evaluate(model, key.task, name=key.model, jobs=jobs, resume=resume)


def _stat_package_files() -> list[tuple[str, int, int]]:
    """List the path, size and modification time of each file of the three packages."""
    return [
        (str(path), path.stat().st_size, path.stat().st_mtime_ns)
        for package in (solvdata, solvbench, solvref)
        for path in sorted(Path(package.__path__[0]).rglob("*.*"))
        if path.suffix != ".pyc"
    ]
