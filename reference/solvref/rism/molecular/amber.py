"""GAFF atom types, their Lennard-Jones parameters and AM1-BCC charges, from AmberTools."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from rdkit import Chem

from solvdata.errors import InvalidInputError, MissingDependencyError
from solvref.chem.conformers import find_changed_bonds

AM1_ELEMENTS = frozenset({"H", "C", "N", "O", "F", "Si", "P", "S", "Cl", "Br", "I"})
_TIMEOUT_SECONDS = 1800
_NET_CHARGE_TOLERANCE = 0.15  # e; sqm rounds each of up to 256 charges to 0.001 e
_WATCHDOG_PATH = Path(__file__).with_name("watchdog.py")


class ParameterError(InvalidInputError):
    """The force field cannot parameterise a molecule."""


def find_amber_program(name: str, required_by: str) -> Path:
    """Return the path of one of AmberTools' executables.

    Parameters
    ----------
    name : str
        The executable.
    required_by : str
        What needs it, as the subject of the error's sentence.

    Raises
    ------
    MissingDependencyError
        If it is not on the PATH.
    """
    if executable := shutil.which(name):
        return Path(executable).resolve()
    raise MissingDependencyError(
        f"{required_by} needs AmberTools' {name} on the PATH. "
        "Install it with: conda install -c conda-forge ambertools"
    )


def find_antechamber() -> Path:
    """Return the path of the antechamber executable, or raise `MissingDependencyError`."""
    return find_amber_program("antechamber", "A molecule outside the data sets")


def read_parameter_file(force_field: str = "gaff") -> str:
    """Read AmberTools' parameter file for a force field.

    Parameters
    ----------
    force_field : {"gaff", "gaff2"}
        The force field.

    Returns
    -------
    str
        The file's text. Its first line states the version.
    """
    parameter_directory = find_antechamber().parents[1] / "dat" / "leap" / "parm"
    return (parameter_directory / f"{force_field}.dat").read_text()


@cache
def read_lennard_jones_parameters(force_field: str = "gaff") -> dict[str, tuple[float, float]]:
    """Read the Lennard-Jones parameters of a force field.

    Parameters
    ----------
    force_field : {"gaff", "gaff2"}
        The force field.

    Returns
    -------
    dict
        σ in Å and ε in kcal/mol, by atom type.
    """
    # The section lists half the distance of the minimum, and ends at a blank line.
    section = read_parameter_file(force_field).split("\nMOD4")[1].split("\n\n")[0]
    return {
        atom_type: (float(half_r_min) * 2 ** (5 / 6), float(epsilon))
        for atom_type, half_r_min, epsilon, *_ in map(str.split, section.splitlines()[1:])
    }


def assign_atom_types(mol: Chem.Mol, force_field: str = "gaff") -> list[str]:
    """Assign atom types with antechamber.

    Parameters
    ----------
    mol : Mol
        A molecule with explicit hydrogens and a conformer.
    force_field : {"gaff", "gaff2"}
        The force field.

    Returns
    -------
    list of str
        The type of each atom.
    """
    with TemporaryDirectory() as working_directory:
        return _run_antechamber(mol, Path(working_directory), "-at", force_field)[0]


def run_am1_bcc(mol: Chem.Mol, optimise: bool = False) -> tuple[list[str], np.ndarray]:
    """Compute GAFF atom types and AM1-BCC charges with antechamber.

    Parameters
    ----------
    mol : Mol
        A molecule or an ion, with explicit hydrogens and a conformer.
    optimise : bool
        Use the nearest AM1 minimum instead of the conformer's geometry.

    Returns
    -------
    atom_types : list of str
    charges : ndarray of shape (atom_count,)
        In e.

    Raises
    ------
    ParameterError
        If antechamber fails or times out, or if its result has other bonds or another net charge.
    """
    minimisation = "grms_tol=0.05" if optimise else "maxcyc=0"
    sqm_settings = f"qm_theory='AM1', {minimisation}, scfconv=1.d-8, ndiis_attempts=700,"
    with TemporaryDirectory() as working_directory:
        options = ("-at", "gaff", "-c", "bcc", "-eq", "0", "-ek", sqm_settings)
        atom_types, charges = _run_antechamber(mol, Path(working_directory), *options)
        final_structure = Chem.MolFromPDBFile(
            f"{working_directory}/sqm.pdb", sanitize=False, removeHs=False, proximityBonding=False
        )
    if changed_bonds := find_changed_bonds(mol, final_structure.GetConformer().GetPositions()):
        raise ParameterError(
            f"AM1 changes the bonds of {_format_smiles(mol)}: {', '.join(changed_bonds)}."
        )
    if abs(charges.sum() - (net_charge := Chem.GetFormalCharge(mol))) > _NET_CHARGE_TOLERANCE:
        raise ParameterError(
            f"The AM1-BCC charges of {_format_smiles(mol)} must sum to {net_charge} e, "
            f"not {charges.sum():.3f} e."
        )
    return atom_types, charges


def _run_antechamber(
    mol: Chem.Mol, working_directory: Path, *options: str
) -> tuple[list[str], np.ndarray]:
    Chem.MolToMolFile(mol, str(working_directory / "in.mol"))
    file_options = ["-i", "in.mol", "-fi", "mdl", "-o", "out.mol2", "-fo", "mol2"]
    charge_options = ["-nc", str(Chem.GetFormalCharge(mol))]
    command = [str(find_antechamber()), *file_options, *charge_options, "-dr", "n", "-seq", "n"]
    stderr_path = working_directory / "stderr.txt"
    with (
        stderr_path.open("wb") as stderr_file,
        # Leaving this block closes the pipe, and the watchdog then kills all descendants.
        subprocess.Popen(
            [sys.executable, "-P", _WATCHDOG_PATH, *command, *options],
            cwd=working_directory,
            env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=stderr_file,
        ) as watchdog,
    ):
        try:
            exit_code = watchdog.wait(_TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            raise ParameterError(
                f"antechamber timed out after {_TIMEOUT_SECONDS} s on {_format_smiles(mol)}."
            ) from None
    if exit_code != 0:
        reason = " ".join(stderr_path.read_text(errors="replace").split())
        raise ParameterError(f"antechamber failed on {_format_smiles(mol)}: {reason}")
    # RDKit's MOL2 reader accepts only SYBYL atom types.
    atom_section = (working_directory / "out.mol2").read_text().split("@<TRIPOS>")[2]
    records = [line.split() for line in atom_section.splitlines()[1:]]
    return [fields[5] for fields in records], np.array([fields[8] for fields in records], float)


def _format_smiles(mol: Chem.Mol) -> str:
    return Chem.MolToSmiles(Chem.RemoveHs(mol))
