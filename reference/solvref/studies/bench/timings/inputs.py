"""Seeded synthetic inputs of any size for the timing cases."""

import json
import random
from pathlib import Path

import numpy as np
import pandas as pd
from rdkit import Chem

import solvbench
import solvdata
from solvbench.entries.records import compute_file_hash
from solvbench.leaderboard.boards import Board, rank_standings
from solvbench.leaderboard.paths import BOARD_FILE, find_default_root

# SMILES fragments, which are concatenated.
_PREFIXES = "C CC CC(C) N#C FC(F)(F) Cl CO c1ccccc1 C1CC1 CS(=O)(=O) c1ccncc1".split()
_LINKERS = "C CC C(C) CO CN(C) C(=O)C CC(=O)N CS C(F) c1ccc(cc1) C1CCC(CC1) c1ccc(o1) C(O)C".split()
_SUFFIXES = "C CO CC#N CCl C(C)=O CC(N)=O C(=O)OC CBr".split()


def generate_molecules(count: int) -> list[str]:
    """Generate the SMILES of distinct molecules of about 16 heavy atoms that are in no data set.

    Parameters
    ----------
    count : int
        The number of molecules.
    """
    rng, stored_smiles = random.Random(0), set(solvdata.molecules(["smiles"])["smiles"].tolist())
    new_smiles: dict[str, None] = {}  # an ordered set
    while len(new_smiles) < count:
        fragments = [rng.choice(_PREFIXES), *rng.choices(_LINKERS, k=3), rng.choice(_SUFFIXES)]
        if (smiles := Chem.CanonSmiles("".join(fragments))) not in stored_smiles:
            new_smiles[smiles] = None
    return list(new_smiles)


def generate_pairs(count: int) -> pd.DataFrame:
    """Generate a table that pairs a new ``solute`` with a known ``solvent``.

    Parameters
    ----------
    count : int
        The number of rows.
    """
    solvents = sample_stored_pairs(count)["solvent"]
    return pd.DataFrame({"solute": generate_molecules(count), "solvent": solvents})


def sample_stored_pairs(count: int) -> pd.DataFrame:
    """Sample ``solute`` and ``solvent`` from CombiSolv's pairs, with replacement.

    Parameters
    ----------
    count : int
        The number of rows.
    """
    pairs = solvdata.pairs("combisolv")[["solute", "solvent"]]
    return pairs.sample(count, replace=True, random_state=0, ignore_index=True)


def generate_measurements(count: int) -> pd.DataFrame:
    """Generate random pairs of known molecules, with a random ``dg`` in kcal/mol.

    Parameters
    ----------
    count : int
        The number of rows.
    """
    rows, rng = sample_stored_pairs(count), np.random.default_rng(0)
    rows["solvent"] = rng.choice(rows["solvent"].unique().tolist(), count)
    # Repeats of a pair share a label, since conflicting repeats are not valid input.
    return rows.assign(dg=rng.normal(-5, 3, count)[rows.groupby(["solute", "solvent"]).ngroup()])


def generate_predictions(task: solvbench.Task) -> pd.DataFrame:
    """Generate a table of predictions: the test labels, with Gaussian noise of 1 kcal/mol.

    Parameters
    ----------
    task : Task
        The task to predict.
    """
    table = task.get_test_rows()[["fold", "pair_id", "dg"]]
    return table.assign(dg=table["dg"] + np.random.default_rng(0).normal(0, 1, len(table)))


def generate_entry(task_name: str) -> solvbench.Entry:
    """Score `generate_predictions` as an entry of the model ``mine``.

    Parameters
    ----------
    task_name : str
        The task to predict.
    """
    task = solvbench.get_task(task_name)
    return solvbench.score_predictions(task, generate_predictions(task), name="mine")


def replicate_leaderboards(copy_count: int) -> Path:
    """Create verified boards with renamed copies of the stored entries, unless they exist.

    Parameters
    ----------
    copy_count : int
        The number of copies of each entry, including the original.

    Returns
    -------
    Path
        A ``leaderboards`` directory under the parent of the working directory.
    """
    root = Path("..", f"{copy_count} copies", "leaderboards").resolve()
    if not root.exists():
        stored_root = find_default_root()
        for path in stored_root.glob(f"*/*/{BOARD_FILE}"):
            _replicate_board(path, root / path.parent.relative_to(stored_root), copy_count)
    return root


def _replicate_board(board_path: Path, output_directory: Path, copy_count: int) -> None:
    output_directory.mkdir(parents=True)
    board, standings = Board.load(board_path), []
    for standing in board.entries:
        content = board_path.with_name(f"{standing.model}.json").read_bytes()
        for name in [standing.model, *(f"{standing.model}-{i}" for i in range(1, copy_count))]:
            old_name, new_name = json.dumps(standing.model).encode(), json.dumps(name).encode()
            entry_path = output_directory / f"{name}.json"
            entry_path.write_bytes(content.replace(old_name, new_name, 1))
            update = {"model": name, "sha256": compute_file_hash(entry_path)}
            standings.append(standing.model_copy(update=update))
    board = board.model_copy(update={"entries": rank_standings(standings)})
    board.save(output_directory / BOARD_FILE)
