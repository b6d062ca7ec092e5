"""One SMILES for the forms of a molecule that a model does not distinguish."""

import re
from functools import lru_cache

import numpy as np
import pandas as pd
from rdkit import Chem

import solvdata

from .auxiliary_features import STEREO_FEATURES, compute_auxiliary_features
from .graphs import parse_molecule

_ISOTOPE = re.compile(r"\[\d")


@lru_cache(maxsize=100_000)
def get_molecule_key(smiles: str) -> str:
    """Return the SMILES that a molecule shares with its enantiomer and its isotopologues.

    Parameters
    ----------
    smiles : str
        A canonical SMILES.

    Returns
    -------
    str
        A canonical SMILES without isotopes.
    """
    if _ISOTOPE.search(smiles):
        molecule = Chem.MolFromSmiles(smiles)
        for atom in molecule.GetAtoms():
            atom.SetIsotope(0)
        smiles = solvdata.canonical(Chem.MolToSmiles(molecule))
    return solvdata.feature_smiles(smiles) if "@" in smiles else smiles


def get_molecule_keys(column: pd.Series) -> pd.Series:
    """Apply `get_molecule_key` to a column.

    Parameters
    ----------
    column : Series of shape (row_count,)
        Canonical SMILES, or missing values.

    Returns
    -------
    Series of shape (row_count,)
        The keys, with None for a missing value.
    """
    codes, unique_smiles = pd.factorize(column.to_numpy(object))
    keys = np.array([*map(get_molecule_key, unique_smiles), None], object)
    return pd.Series(keys[codes], column.index, object)


def strip_stereochemistry(smiles: str) -> str:
    """Remove the configuration of all stereocentres and double bonds.

    Parameters
    ----------
    smiles : str
        A canonical SMILES.

    Returns
    -------
    str
        A canonical SMILES without stereochemistry or isotopes.
    """
    return solvdata.canonical(Chem.MolToSmiles(parse_molecule(smiles), isomericSmiles=False))


def strip_stereocentres(smiles: str) -> str:
    """Remove the stereocentres of a molecule that is no cis or trans isomer.

    Most data sets specify no stereocentres, so this matches a molecule with its measurements.

    Parameters
    ----------
    smiles : str
        A result of `get_molecule_key`.

    Returns
    -------
    str
        A canonical SMILES. It is `smiles` itself if that has a cis or trans ring or double bond.
    """
    if "@" not in smiles or compute_auxiliary_features(smiles)[: len(STEREO_FEATURES)].any():
        return smiles
    return strip_stereochemistry(smiles)
