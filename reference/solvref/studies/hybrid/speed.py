"""Timings of `solvref predict` against another checkout, and against Chemprop."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, product
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from rdkit import Chem

import solvdata
from solvdata.constants import WATER
from solvdata.errors import WorkerError
from solvref.studies.bench.baseline import build_python_path
from solvref.studies.scores import TableRow

LIBRARY_SIZE = 20_000
SCREEN_SOLUTE_COUNT = 1000
SCREEN_SOLVENT_COUNT = 100
_SINGLE_PAIR_REPEAT_COUNT = 3  # The fastest run is reported.
_SUBSTITUENT_ATOMIC_NUMBERS = (9, 6, 17)
_SITES_PER_MOLECULE = 4


class _Timing(NamedTuple):
    wall_seconds: float
    cpu_seconds: float


def compare_timings(
    checkout: Path, chemprop_path: Path | None, checkpoint_path: Path | None
) -> Iterator[TableRow]:
    """Time whole commands, each from a CSV file to a CSV file.

    Parameters
    ----------
    checkout : Path
        The directory of another version of solvbench.
    chemprop_path, checkpoint_path : Path or None
        Chemprop's executable and a checkpoint for it. Chemprop is timed on the last case only.

    Yields
    ------
    Row
        The seconds and the speed-up of each case.
    """
    solutes = list(islice(_generate_analogues(), LIBRARY_SIZE))
    solvents = solvdata.pairs("combisolv")["solvent"].value_counts().index[:SCREEN_SOLVENT_COUNT]
    cases = {
        "one pair": [("CCO", WATER)],
        f"{LIBRARY_SIZE:,} drug-sized molecules": [(smiles, WATER) for smiles in solutes],
        f"{SCREEN_SOLUTE_COUNT} of them in {SCREEN_SOLVENT_COUNT} solvents": list(
            product(solutes[:SCREEN_SOLUTE_COUNT], solvents)
        ),
    }
    peer_environment = os.environ | {"PYTHONPATH": build_python_path(checkout)}
    with tempfile.TemporaryDirectory() as directory:
        input_path, output_path = Path(directory, "pairs.csv"), Path(directory, "answers.csv")
        command: list[object] = [sys.executable, "-P", "-m", "solvref", "predict"]
        command += ["--input", input_path, "--out", output_path]
        for case, pairs in cases.items():
            pd.DataFrame(pairs, columns=["solute", "solvent"]).to_csv(input_path, index=False)
            repeats = range(_SINGLE_PAIR_REPEAT_COUNT if len(pairs) == 1 else 1)
            timing = min(_time_command(command) for _ in repeats)
            peer_timing = min(_time_command(command, peer_environment) for _ in repeats)
            yield _build_row(case, checkout.name, timing, peer_timing)
        if chemprop_path:
            command = [chemprop_path, "predict", "-i", input_path, "-o", output_path]
            command += ["--model-paths", checkpoint_path, "--smiles-columns", "solute", "solvent"]
            yield _build_row(case, "chemprop", timing, _time_command(command))


def _generate_analogues() -> Iterator[str]:
    """Yield PHYSPROP's solutes of 20 to 40 heavy atoms, each with one more aromatic substituent."""
    known_smiles = set(solvdata.molecules(["smiles"])["smiles"])
    aromatic_site = Chem.MolFromSmarts("[cH]")
    molecules = map(Chem.MolFromSmiles, solvdata.pairs("physprop")["solute"])
    scaffolds = [molecule for molecule in molecules if 20 <= molecule.GetNumAtoms() <= 40]
    for site_index, atomic_number, scaffold in product(
        range(_SITES_PER_MOLECULE), _SUBSTITUENT_ATOMIC_NUMBERS, scaffolds
    ):
        if site_index < len(sites := scaffold.GetSubstructMatches(aromatic_site)):
            analogue = Chem.RWMol(scaffold)
            substituent_index = analogue.AddAtom(Chem.Atom(atomic_number))
            analogue.AddBond(*sites[site_index], substituent_index, Chem.BondType.SINGLE)
            if (smiles := Chem.MolToSmiles(analogue, canonical=False)) not in known_smiles:
                yield smiles


def _time_command(
    command: Sequence[object], environment: Mapping[str, str] = os.environ
) -> _Timing:
    wall_start, cpu_start = time.perf_counter(), _get_child_cpu_seconds()
    process = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, env=environment
    )
    if process.returncode:
        last_line = process.stderr.strip().rpartition("\n")[2]
        raise WorkerError(f"{command[0]} exited with status {process.returncode}: {last_line}")
    return _Timing(time.perf_counter() - wall_start, _get_child_cpu_seconds() - cpu_start)


def _get_child_cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def _build_row(case: str, peer_name: str, timing: _Timing, peer_timing: _Timing) -> TableRow:
    return {
        "case": case,
        "peer": peer_name,
        "seconds": timing.wall_seconds,
        "peer's seconds": peer_timing.wall_seconds,
        "speed-up": peer_timing.wall_seconds / timing.wall_seconds,
        "in CPU time": peer_timing.cpu_seconds / timing.cpu_seconds,
    }
