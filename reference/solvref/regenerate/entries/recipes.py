"""The tasks, parameters and reproduction tolerance of each reference model."""

import logging
import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import solvdata
from solvbench.tasks.suites import get_task_names
from solvdata.datasets import catalog
from solvdata.errors import InvalidInputError, build_unknown_name_error
from solvdata.schema import DG

logger = logging.getLogger(__name__)


class EntryKey(NamedTuple):
    """The names of the model and the task that identify an entry."""

    model: str
    task: str


@dataclass(frozen=True, slots=True)
class Tolerance:
    """The largest accepted differences between a recomputed entry and the stored one.

    Attributes
    ----------
    prediction : float
        Absolute change of any prediction, in the unit of the task's quantity.
    rmse : float
        Absolute change of the RMSE, in the same unit.
    """

    prediction: float
    rmse: float


# Reproducible to the last of the 4 stored decimals.
DETERMINISTIC = Tolerance(prediction=2e-4, rmse=1e-3)
# A linear solve on single-precision features, or by conjugate gradients.
LINEAR_SOLVE = Tolerance(prediction=0.01, rmse=1e-3)
# Rounding errors can change the step at which a single-precision iteration stops.
ITERATIVE_SOLVE = Tolerance(prediction=0.02, rmse=1e-3)
# Training amplifies rounding errors, so another CPU gives a different model of equal quality.
ITERATIVE_TRAINING = Tolerance(prediction=math.inf, rmse=0.1)


@dataclass(frozen=True, slots=True)
class Recipe:
    """How the entries of one reference model are computed and checked.

    Attributes
    ----------
    tasks : tuple of str
        The tasks on which the model has an entry.
    tolerance : Tolerance
        The accepted difference from a stored entry.
    parameters : mapping
        For each task that needs them, the model's non-default constructor arguments.
    """

    tasks: tuple[str, ...]
    tolerance: Tolerance
    parameters: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)


ALL_TASKS = tuple(catalog.TASKS)
DG_TASKS = tuple(name for name, task in catalog.TASKS.items() if task.quantity == DG)
_GAS_TASKS = tuple(t for t in DG_TASKS if not catalog.TASKS[t].conditions)  # at 298 K
_FUNCTIONAL_TASKS = tuple(t for t in _GAS_TASKS if t.endswith(("/random", "/unseen-solute")))
_MNSOL_TASKS = tuple(t for t in ALL_TASKS if t.startswith("mnsol/"))
_CPCM_TASKS = tuple(t for t in _GAS_TASKS if not t.startswith("conn2024/"))
_ALIBAKHSHI_TASKS = ("mnsol/holdout", "mnsol/leave-solvent-out", "mnsol/unseen-element")
_CORE_TASKS = get_task_names("core")
_CHEMPROP_TASKS = (*_CORE_TASKS, "combisolv/random", "mnsol/unseen-solute", "solvatum/external")
_ARCHITECTURE_GRID = {"width": (10, 25, 50, 100), "activation": ("tanh", "logistic")}
_FULL_SEARCH = {"mnsol/holdout": _ARCHITECTURE_GRID | {"restarts": 8, "repeats": 16}}
# These train on CombiSolv, where a restart costs ten times as much as on MNSol.
_REDUCED_SEARCH = {
    task: {"restarts": 2, "repeats": 2}
    for task in DG_TASKS
    if task.startswith("combisolv/") or task.endswith("/external")
}
_NESTED_SEARCH = {"conn2024/resampled": {"batch_size": (16, 32, 64)}}

RECIPES = {
    "mean": Recipe(ALL_TASKS, DETERMINISTIC),
    "additive": Recipe(ALL_TASKS, DETERMINISTIC),
    "descriptor-trees": Recipe(ALL_TASKS, ITERATIVE_TRAINING),
    "group-contribution": Recipe((*_CORE_TASKS, *get_task_names("solubility")), LINEAR_SOLVE),
    "fingerprint-ridge": Recipe(_CORE_TASKS, LINEAR_SOLVE),
    "crippen": Recipe(("partition/external",), DETERMINISTIC),
    **{
        f"rism-{name}": Recipe(_FUNCTIONAL_TASKS, DETERMINISTIC)
        for name in ("hnc", "kh", "gf", "hncb")
    },
    "rism3d-pc-plus": Recipe(("freesolv/random",), ITERATIVE_SOLVE),
    "rism-net": Recipe(DG_TASKS, ITERATIVE_TRAINING),
    "rism-cnn": Recipe(_GAS_TASKS, ITERATIVE_TRAINING, _NESTED_SEARCH),
    "rism-cnn-published": Recipe(("conn2024/resampled",), ITERATIVE_TRAINING, _NESTED_SEARCH),
    **{name: Recipe(_MNSOL_TASKS, DETERMINISTIC) for name in ("cpcm", "iefpcm", "smd")},
    "cpcm-0.5": Recipe(_CPCM_TASKS, DETERMINISTIC),
    "ml-pcm": Recipe(_CPCM_TASKS, ITERATIVE_TRAINING, {**_FULL_SEARCH, **_REDUCED_SEARCH}),
    "ml-pcm-dsd": Recipe(_MNSOL_TASKS, ITERATIVE_TRAINING, _FULL_SEARCH),
    "ml-pcm-plain": Recipe(("mnsol/holdout",), ITERATIVE_TRAINING),
    "ml-pcm-surrogate": Recipe(_ALIBAKHSHI_TASKS, ITERATIVE_TRAINING),
    "ml-pcm-dsd-surrogate": Recipe(_ALIBAKHSHI_TASKS, ITERATIVE_TRAINING),
    "hybrid": Recipe(DG_TASKS, LINEAR_SOLVE),
    "chemprop": Recipe((*_CHEMPROP_TASKS, *get_task_names("solubility")), ITERATIVE_TRAINING),
    "chemprop-pretrained": Recipe(_CORE_TASKS, ITERATIVE_TRAINING),
}
CHEMPROP_MODELS = ("chemprop", "chemprop-pretrained")  # these run in a separate environment


def select_entries(models: Sequence[str] = (), tasks: Sequence[str] = ()) -> list[EntryKey]:
    """List the reference entries of the given models and tasks.

    Parameters
    ----------
    models, tasks : sequence of str
        The names to select. An empty sequence selects all.

    Returns
    -------
    list of EntryKey
        At least one entry.

    Raises
    ------
    InvalidInputError
        If a name is unknown, or no entry matches.
    """
    for model in models:
        if model not in RECIPES:
            raise build_unknown_name_error("reference model", model, RECIPES)
    task_names = [catalog.get_task_info(task).name for task in tasks]
    keys = [
        EntryKey(model, task)
        for model in dict.fromkeys(models or RECIPES)
        for task in dict.fromkeys(task_names or RECIPES[model].tasks)
        if task in RECIPES[model].tasks
    ]
    if not keys:
        raise InvalidInputError(
            f"{', '.join(models)} has no reference entry on {', '.join(tasks)}."
        )
    return keys


def select_available_entries(
    models: Sequence[str], tasks: Sequence[str], *, has_chemprop: bool, sample_size: int | None
) -> list[EntryKey]:
    """Select entries, and skip with a warning those that need Chemprop or MNSol, if it is missing.

    A model or task that is requested by name is never skipped.

    Parameters
    ----------
    models, tasks : sequence of str
        As for `select_entries`.
    has_chemprop : bool
        Whether an interpreter with Chemprop is available.
    sample_size : int or None
        The maximum number of entries, sampled with a fixed seed. None selects all.

    Returns
    -------
    list of EntryKey
        The entries to compute.
    """
    keys = select_entries(models, tasks)
    if not models and not has_chemprop:
        keys = [key for key in keys if key.model not in CHEMPROP_MODELS]
        logger.warning("Skipping the Chemprop models, which need --chemprop-python.")
    if not tasks and not solvdata.is_available_locally("mnsol"):
        public_keys = [key for key in keys if key.task not in _MNSOL_TASKS]
        if public_keys and public_keys != keys:
            keys = public_keys
            logger.warning("Skipping the MNSol tasks, which need `solvbench data add mnsol`.")
    if sample_size:
        keys = random.Random(0).sample(keys, min(sample_size, len(keys)))
    return keys
