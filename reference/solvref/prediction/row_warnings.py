"""The ``warning`` column: the reasons to distrust a row's prediction."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from rdkit import Chem
from rdkit.Chem import rdqueries

import solvdata
from solvdata.constants import WATER
from solvdata.schema import TEMPERATURE
from solvref.surrogate import get_molecule_keys
from solvref.surrogate.graphs import parse_molecule
from solvref.uncertainty import ApplicabilityDomain

_ZWITTERION = Chem.MolFromSmarts("[+;!$(*~[-])]")  # not a nitro group, an azide or an N-oxide
_RADICAL = rdqueries.NumRadicalElectronsGreaterQueryAtom(0)
# Groups whose pKa is usually under 6.5.
_ACID_SMARTS = [
    "[OH][C,S,P]=O",
    "[OH][N+](=O)[O-]",
    "[Cl,Br,I;H1]",
    "[nH]1nnnc1",
    "[nH]1nncn1",
    "[NH](C=O)S(=O)=O",
    "[NH](c(:[n,o,s]):[n,o,s])S(=O)=O",  # sulfa drugs
    "[NH](c:n:o)S(=O)=O",
    "[NH](c:o:n)S(=O)=O",
    "[OH][$([CX3;R]=[CX3]C=O),$(c:c:c(=O):o)]",  # enols, as in warfarin and vitamin C
    "[CX4;!H0;R](@C(=O)@[N,O])@C(=O)@[N,O]",  # as in phenylbutazone
    "[OH]c1c([N+](=O)[O-])cc([N+](=O)[O-])cc1",
    "[OH]c1c([F,Cl,Br])cc([F,Cl,Br])cc1[F,Cl,Br]",
]
_NO_WITHDRAWING_GROUP = "!$(N[!C]);!$(NC=[O,S]);!$(NC#N)"
# Groups whose conjugate acid's pKa is usually over 7.5.
_BASE_SMARTS = [
    "[NX3;!$(N[!C]);!$(NC=,#*);!$(NCC#N);!$(NCC(F)(F)F);!$(N[CX4][N,O])]",
    f"[NX2;{_NO_WITHDRAWING_GROUP}]=[CX3;!$(CNC=O)][NX3;{_NO_WITHDRAWING_GROUP}]",
    "[nX2]1ccc([NX3;!$(N[C,S]=O);!$(N[N,O])])cc1",  # 4-aminopyridines
    "[NH2][NH2]",
]
_ACID, _BASE = (
    Chem.MolFromSmarts("[" + ",".join(f"$({group})" for group in groups) + "]")
    for groups in (_ACID_SMARTS, _BASE_SMARTS)
)
_CLOSED_SHELL_ATOMS = {"[He]", "[Ne]", "[Ar]", "[Kr]", "[Xe]", "[Rn]", "[Hg]"}
_LIGHT_GASES = _CLOSED_SHELL_ATOMS | {"[H][H]", "N#N", "O=O", "[C-]#[O+]", "[N]=O", "C"}
_SOLVENT_LABELS = {"solvent": "solvent", "solvent2": "second solvent"}


def build_warnings(
    rows: pd.DataFrame, is_novel: np.ndarray, domain: ApplicabilityDomain
) -> list[str | None]:
    """Build the warning of each row.

    Parameters
    ----------
    rows : DataFrame
        Canonical ``solute`` and ``solvent``, ``temperature`` in K, and optionally ``solvent2``.
    is_novel : ndarray of bool, of shape (row_count,)
        Whether the solute is dissimilar to all training solutes.
    domain : ApplicabilityDomain
        The model's domain.

    Returns
    -------
    list of str or None
        One or more sentences for each row, or None.
    """
    solutes = rows[["solute"]].assign(is_novel=is_novel)
    messages = _describe_rows(solutes, partial(_describe_solute, domain=domain))
    is_aqueous = np.zeros(len(rows), bool)
    for role, label in _SOLVENT_LABELS.items():
        if role in rows:
            has_solvent = rows[role].notna().to_numpy()
            describe = partial(_describe_solvent, label=label, domain=domain)
            messages[has_solvent] += _describe_rows(
                rows.loc[has_solvent, [role, "temperature"]], describe
            )
            is_aqueous |= (get_molecule_keys(rows[role]) == WATER).to_numpy()
    messages[is_aqueous] += _describe_rows(rows.loc[is_aqueous, ["solute"]], _describe_in_water)
    lowest, highest = domain.temperature_range
    is_extrapolated = ~rows["temperature"].between(lowest, highest).to_numpy()
    messages[is_extrapolated] += f"The training data are from {lowest:.0f} to {highest:.0f} K."
    return [message.rstrip() or None for message in messages]


def is_liquid(temperature: Any, melting_point: Any, boiling_point: Any) -> Any:
    """Test whether a substance is liquid at 1 atm, within the schema's temperature tolerance.

    Parameters
    ----------
    temperature, melting_point, boiling_point : float or array-like
        In K. A melting or boiling point of NaN sets no limit.

    Returns
    -------
    bool or array-like of bool
    """
    is_solid = np.less(temperature + TEMPERATURE.tolerance, melting_point)
    is_gas = np.greater(temperature - TEMPERATURE.tolerance, boiling_point)
    return ~(is_solid | is_gas)


def _describe_rows(table: pd.DataFrame, describe: Callable[..., str]) -> np.ndarray:
    """Call `describe` once per unique row, and append a space to each non-empty message."""
    codes = table.groupby(list(table), dropna=False, sort=False).ngroup().to_numpy()
    unique_rows = table.iloc[np.unique(codes, return_index=True)[1]].itertuples(index=False)
    messages = [describe(*row) for row in unique_rows]
    return np.array([f"{message} " if message else "" for message in messages], object)[codes]


def _describe_solute(smiles: str, is_novel: bool, domain: ApplicabilityDomain) -> str:
    molecule = parse_molecule(smiles)
    if "[" in smiles:
        if molecule.HasSubstructMatch(_ZWITTERION):
            return "The solute is drawn as a zwitterion, unlike the training data."
        if smiles not in _CLOSED_SHELL_ATOMS and molecule.GetAtomsMatchingQuery(_RADICAL):
            return "The solute is a radical, unlike most of the training data."
    if molecule.GetNumAtoms() > domain.max_atom_count:
        return "The solute is larger than any in the training data."
    return "The solute is unlike any in the training data." if is_novel else ""


def _describe_solvent(
    smiles: str, temperature: float, label: str, domain: ApplicabilityDomain
) -> str:
    melting_point, boiling_point = solvdata.get_liquid_range(smiles)
    sentences = []
    if not domain.has_solvent(smiles):
        sentences.append(f"The {label} is not in the training data.")
    if not is_liquid(temperature, melting_point, boiling_point):
        if temperature < melting_point:
            transition = f"melts at {melting_point:.0f} K"
        else:
            transition = f"boils at {boiling_point:.0f} K"
        sentences.append(f"The {label} is not a liquid at {temperature:g} K: it {transition}.")
    return " ".join(sentences)


def _describe_in_water(smiles: str) -> str:
    if smiles in _LIGHT_GASES:
        return (
            "No light gas was measured in warm or cold water, so dh and the effect of T are poor."
        )
    molecule = parse_molecule(smiles)
    is_acid, is_base = molecule.HasSubstructMatch(_ACID), molecule.HasSubstructMatch(_BASE)
    if not (is_acid or is_base):
        return ""
    form = "a zwitterion" if is_acid and is_base else "an ion"
    return f"The solute is probably {form} in water at pH 7; the answer is for the drawn form."
