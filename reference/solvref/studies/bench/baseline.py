"""Comparison of this solver with another version of it, on a sample of the measured pairs."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np

from solvdata.errors import InvalidInputError, WorkerError
from solvref import rism
from solvref.regenerate.rism_tables import list_measured_pairs
from solvref.rism.molecular import build_liquid, build_molecule_sites

_SCRIPT_PATH = Path(__file__).with_name("baseline_script.py")


def build_python_path(checkout: Path) -> str:
    """Build the ``PYTHONPATH`` that imports the packages from another checkout.

    Parameters
    ----------
    checkout : Path
        The root of a solvbench repository.

    Returns
    -------
    str
        The value of the environment variable.

    Raises
    ------
    InvalidInputError
        If `checkout` does not contain ``reference/solvref``.
    """
    if not (checkout / "reference" / "solvref").is_dir():
        raise InvalidInputError(f"{checkout} is not a checkout of solvbench.")
    directories = (checkout.resolve() / name for name in ("datasets", "benchmark", "reference"))
    return os.pathsep.join(map(str, directories))


def _serialise_sites(molecule: rism.Molecule) -> list[list[Any]]:
    return [[site.name, site.sigma, site.epsilon, site.charge, site.xyz] for site in molecule.sites]


def _serialise_system(solvent_smiles: str, solutes: list[str]) -> dict[str, Any]:
    solvent = build_liquid(solvent_smiles)
    return {
        "solvent": _serialise_sites(solvent.molecule),
        "state": {name: getattr(solvent, name) for name in ("density", "temperature", "merged")},
        "solutes": [_serialise_sites(build_molecule_sites(smiles)) for smiles in solutes],
    }


def _time_version(systems_json: str, version: Path) -> dict[str, Any]:
    interpreter, environment = str(version), {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    if version.is_dir():
        interpreter, environment["PYTHONPATH"] = sys.executable, build_python_path(version)
    elif interpreter != sys.executable:
        environment["PYTHONPATH"] = ""
    process = subprocess.run(
        [interpreter, "-P", _SCRIPT_PATH],
        input=systems_json,
        capture_output=True,
        text=True,
        env=os.environ | environment,
    )
    if process.returncode:
        last_line = process.stderr.strip().rpartition("\n")[2]
        raise WorkerError(
            f"The solver of {version} exited with code {process.returncode}: {last_line}"
        )
    return json.loads(process.stdout)


def compare_with_baseline(baseline: Path, sample_size: int, seed: int) -> dict[str, Any]:
    """Time two versions of the solver on the same molecules, each with its default settings.

    Parameters
    ----------
    baseline : Path
        The other version: its interpreter, or a checkout whose extensions are built in place.
    sample_size : int
        The number of pairs.
    seed : int
        The seed of the sample.

    Returns
    -------
    dict
        ``pairs``, the CPU ``seconds`` of each version, the ``speedup``, and the largest
        ``difference`` of the KH free energies in kcal/mol.
    """
    sample = list_measured_pairs().sample(sample_size, random_state=seed)
    solutes_by_solvent = sample.groupby("solvent")["solute"].agg(list)
    systems_json = json.dumps([_serialise_system(*item) for item in solutes_by_solvent.items()])
    baseline_run = _time_version(systems_json, baseline)
    current_run = _time_version(systems_json, Path(sys.executable))
    speedup = sum(baseline_run["seconds"].values()) / sum(current_run["seconds"].values())
    return {
        "pairs": sample_size,
        "seconds": {"ours": current_run["seconds"], "baseline": baseline_run["seconds"]},
        "speedup": {"baseline": speedup},
        "difference": float(np.abs(np.subtract(current_run["kh"], baseline_run["kh"])).max()),
    }
