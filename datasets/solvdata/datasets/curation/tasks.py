"""The benchmark's tasks, and the test rows of their folds."""

from collections.abc import Callable, Mapping

import pandas as pd
from rdkit import Chem

from solvdata.constants import OCTANOL, ROOM_TEMPERATURE
from solvdata.datasets.splits import (
    TestMasks,
    build_fold_table,
    build_pair_groups,
    draw_test_masks,
    exclude_solutes,
)

from .solubility_tasks import SOLUBILITY_TASKS, TRAIN_DATASET

TASKS = (
    "combisolv/unseen-solute",  # the main task
    "combisolv/random",
    "combisolv/unseen-solvent",
    "combisolv/unseen-element",
    "freesolv/random",
    "mnsol/unseen-solute",
    "mnsol/random",
    "mnsol/unseen-solvent",
    "mnsol/unseen-element",
    "mnsol/holdout",
    "mnsol/leave-solvent-out",
    "conn2024/resampled",
    "flexisol/external",
    "solvatum/external",
    "combisolv/larger-solutes",
    "brouwer/unseen-solute",
    "brouwer/hotter",
    "koa/external",
    "partition/external",
    "brown/external",
    *SOLUBILITY_TASKS,
)
_EXTERNAL_TRAIN_DATASET = "combisolv"
_MAX_TRAIN_HEAVY_ATOMS = 14
_MAX_TRAIN_TEMPERATURE, _MIN_TEST_TEMPERATURE = 303.15, 323.15  # K
SOLVENT_SPLITS = ("unseen-solvent", "leave-solvent-out")

# The solvents that Alibakhshi and Hartke (2021) hold out, in their order.
_HELD_OUT_SOLVENTS = {
    "water": "O",
    "octanol": "CCCCCCCCO",
    "hexadecane": "CCCCCCCCCCCCCCCC",
    "chloroform": "ClC(Cl)Cl",
    "cyclohexane": "C1CCCCC1",
    "carbon tetrachloride": "ClC(Cl)(Cl)Cl",
    "benzene": "c1ccccc1",
    "diethyl ether": "CCOCC",
    "heptane": "CCCCCCC",
    "hexane": "CCCCCC",
    "toluene": "Cc1ccccc1",
    "xylene": "Cc1ccccc1C",
    "dichloroethane": "ClCCCl",
    "decane": "CCCCCCCCCC",
    "chlorobenzene": "Clc1ccccc1",
    "octane": "CCCCCCCC",
    "isooctane": "CC(C)CC(C)(C)C",
    "ethylbenzene": "CCc1ccccc1",
    "bromobenzene": "Brc1ccccc1",
    "decalin": "C1CCC2CCCCC2C1",
}

# PHYSPROP gives each of these analogues of a test solute exactly the test solute's log P. That is
# probably one measurement under two structures, which are in different groups.
PHYSPROP_NEAR_DUPLICATES = {
    "aldosterone, as its hemiacetal": "CC12CCC(=O)C=C1CCC1C2C2CC3(C(O)O2)C(C(=O)CO)CCC13",
    "sulforidazine, with NH2 for a methyl": "CN1CCCCC1CCN1c2ccccc2Sc2ccc(S(N)(=O)=O)cc21",
    "ajmaline, without one bridge": "CCC1C2CC3C4N(C)c5ccccc5C4(CCN3C1O)C2O",
    "pheneticillin, with a straight chain": "CC1(C)SC2C(NC(=O)CCOc3ccccc3)C(=O)N2C1C(=O)O",
    "nicotine N-oxide, without its oxygen": "CN1CCCC1c1cccnc1",
    "beta-pinene, as its isomer camphene": "C=C1C2CCC(C2)C1(C)C",
}


type PairsByDataset = Mapping[str, pd.DataFrame]
type Folds = dict[str, tuple[pd.DataFrame, pd.DataFrame]]  # by name, the training and the test rows


def _split_by_solute(train_pool: pd.DataFrame, test_pool: pd.DataFrame) -> Folds:
    return {
        name: (exclude_solutes(train_pool, test_pool[mask]), test_pool[mask])
        for name, mask in draw_test_masks(test_pool, "unseen-solute").items()
    }


def _split_by_temperature(train_pool: pd.DataFrame, test_pool: pd.DataFrame) -> Folds:
    """Train at low temperatures, and test the same pairs at high temperatures."""
    train = train_pool[train_pool["temperature"].fillna(ROOM_TEMPERATURE) <= _MAX_TRAIN_TEMPERATURE]
    train_pairs = train["solute"] + " " + train["solvent"]
    is_train_pair = (test_pool["solute"] + " " + test_pool["solvent"]).isin(train_pairs)
    is_hot = test_pool["temperature"] >= _MIN_TEST_TEMPERATURE
    return {"0": (train, test_pool[is_train_pair & is_hot])}


def _split_octanol_solutes(train_pool: pd.DataFrame, test_pool: pd.DataFrame) -> Folds:
    """Test the solutes that have no training row in octanol."""
    octanol_rows = train_pool[train_pool["solvent"] == OCTANOL]
    return {"0": (train_pool, exclude_solutes(test_pool, octanol_rows))}


def _split_partition_solutes(train_pool: pd.DataFrame, test_pool: pd.DataFrame) -> Folds:
    """Test every row, and train without the test solutes and their near duplicates."""
    is_physprop = train_pool["dataset"] == "physprop"
    is_duplicate = is_physprop & train_pool["solute"].isin(PHYSPROP_NEAR_DUPLICATES.values())
    return {"0": (exclude_solutes(train_pool[~is_duplicate], test_pool), test_pool)}


# The tasks that train on a second data set besides CombiSolv: that set, and the split function.
_POOLED_TASKS: dict[str, tuple[str, Callable[[pd.DataFrame, pd.DataFrame], Folds]]] = {
    "brouwer/unseen-solute": ("brouwer", _split_by_solute),
    "brouwer/hotter": ("brouwer", _split_by_temperature),
    "koa/external": ("brouwer", _split_octanol_solutes),
    "partition/external": ("physprop", _split_partition_solutes),
}


def get_training_datasets(task_name: str) -> list[str]:
    """Return the names of the data sets that the task `task_name` trains on, the main one first."""
    dataset, split = task_name.split("/")
    if task_name in SOLUBILITY_TASKS:
        return [TRAIN_DATASET, *SOLUBILITY_TASKS[task_name][0]]
    if task_name in _POOLED_TASKS:
        return [_EXTERNAL_TRAIN_DATASET, _POOLED_TASKS[task_name][0]]
    return [_EXTERNAL_TRAIN_DATASET if split == "external" else dataset]


def _draw_pooled_folds(
    task_name: str, pairs: PairsByDataset
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    dataset, _ = task_name.split("/")
    _, split_pools = _POOLED_TASKS[task_name]
    # A row that is in two data sets takes the tested set's label, or else CombiSolv's.
    names = sorted(get_training_datasets(task_name), key=lambda name: name != dataset)
    train_pool = pd.concat([pairs[name].assign(dataset=name) for name in names], ignore_index=True)
    test_pool = pairs[dataset].assign(dataset=dataset)
    return _list_fold_rows(split_pools(train_pool.drop_duplicates("pair_id"), test_pool))


def _draw_solubility_fold(
    task_name: str, pairs: PairsByDataset
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    _, split_rows = SOLUBILITY_TASKS[task_name]
    names = {task_name.split("/")[0], *get_training_datasets(task_name)}
    return _list_fold_rows({"0": split_rows({n: pairs[n].assign(dataset=n) for n in names})})


def _list_fold_rows(folds: Folds) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """Return the fold table of rows that have a ``dataset``, and the folds' names."""
    tables = [
        rows.assign(fold=index, test=is_test)[["fold", "pair_id", "test", "dataset"]]
        for index, (train, test) in enumerate(folds.values())
        for rows, is_test in [(train, False), (test, True)]
    ]
    return pd.concat(tables).sort_values(["fold", "pair_id"], ignore_index=True), tuple(folds)


def _select_test_rows(task_name: str, pairs: PairsByDataset) -> tuple[pd.DataFrame, TestMasks]:
    """Return all rows of a task, and the masks of its folds' test rows."""
    dataset, split = task_name.split("/")
    rows = pairs[dataset]
    match split:
        case "external":
            train = pairs[_EXTERNAL_TRAIN_DATASET]
            test = rows[~build_pair_groups(rows).isin(build_pair_groups(train))]
            rows = pd.concat([train, test], ignore_index=True)
            return rows, {"0": pd.Series(rows.index >= len(train))}
        case "leave-solvent-out":
            return rows, {name: rows["solvent"] == s for name, s in _HELD_OUT_SOLVENTS.items()}
        case "larger-solutes":
            sizes = rows["solute"].map(lambda smiles: Chem.MolFromSmiles(smiles).GetNumHeavyAtoms())
            return rows, {"0": sizes > _MAX_TRAIN_HEAVY_ATOMS}
    return rows, draw_test_masks(rows, split)


def draw_task_folds(task_name: str, pairs: PairsByDataset) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """Draw the folds of one of the benchmark's tasks.

    Parameters
    ----------
    task_name : str
        One of `TASKS`.
    pairs : mapping of str to DataFrame
        Each data set's rows, as `solvdata.pairs` returns.

    Returns
    -------
    fold_table : DataFrame
        As `solvdata.load_folds` returns.
    fold_names : tuple of str
    """
    if task_name in SOLUBILITY_TASKS:
        return _draw_solubility_fold(task_name, pairs)
    if task_name in _POOLED_TASKS:
        return _draw_pooled_folds(task_name, pairs)
    rows, test_masks = _select_test_rows(task_name, pairs)
    return build_fold_table(rows, test_masks), tuple(test_masks)
