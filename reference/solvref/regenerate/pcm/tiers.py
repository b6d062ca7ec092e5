"""The rows that the stored tables should hold, in the order in which they are computed."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import repeat

import pandas as pd

import solvdata
from solvdata.datasets import catalog
from solvdata.features.continuum import KEY_COLUMNS


@dataclass(frozen=True, slots=True)
class Tier:
    """A part of the stored tables with its own CPU budget.

    Attributes
    ----------
    level : str
        The level of theory.
    fields : tuple of str
        The reaction fields.
    datasets : tuple of str
        The data sets whose solutes it covers.
    core_hours : float
        The budget.
    """

    level: str
    fields: tuple[str, ...]
    datasets: tuple[str, ...]
    core_hours: float


TIERS = {
    1: Tier("b3lyp", ("cpcm", "iefpcm", "smd"), ("mnsol",), 12),
    2: Tier("b3lyp", ("cpcm",), ("freesolv", "combisolv", "conn2024", "solvatum", "flexisol"), 20),
    3: Tier("dsd", ("cpcm",), ("mnsol",), 12),
    4: Tier("b3lyp", ("cpcm",), ("brown", "brouwer"), 4),
}


def list_dataset_solutes(datasets: Iterable[str]) -> list[str]:
    """List the distinct solutes of data sets.

    Parameters
    ----------
    datasets : iterable of str
        The names of the data sets.

    Returns
    -------
    list of str
        Feature SMILES, by increasing number of atoms.
    """
    names = {catalog.get_dataset(name).name for name in datasets}
    table = solvdata.molecules().sort_values(["atoms", "feature_smiles"])
    is_solute = table["solute_in"].map(lambda cell: not names.isdisjoint(cell.split()))
    return list(table["feature_smiles"][is_solute].unique())


@cache
def list_tier_solutes(tier_number: int) -> tuple[str, ...]:
    """List a tier's solutes, without those of an earlier tier at the same level.

    Parameters
    ----------
    tier_number : int
        A key of `TIERS`.

    Returns
    -------
    tuple of str
        Feature SMILES, by increasing number of atoms.
    """
    tier = TIERS[tier_number]
    covered = {
        smiles
        for earlier_number in range(1, tier_number)
        if TIERS[earlier_number].level == tier.level
        for smiles in list_tier_solutes(earlier_number)
    }
    return tuple(smiles for smiles in list_dataset_solutes(tier.datasets) if smiles not in covered)


def list_tier_keys(tier_number: int) -> pd.DataFrame:
    """List the keys of a tier's rows: one per solute and field, and for SMD one per pair.

    Parameters
    ----------
    tier_number : int
        A key of `TIERS`.

    Returns
    -------
    DataFrame
        The columns ``solute``, ``field`` and ``smd_name``, sorted.
    """
    tier, solutes = TIERS[tier_number], list_tier_solutes(tier_number)
    keys = [(smiles, field, "") for smiles in solutes for field in tier.fields if field != "smd"]
    if "smd" in tier.fields:
        pairs = pd.concat([solvdata.pairs(name) for name in tier.datasets])
        smd_names = solvdata.solvent_properties(pairs["solvent"])["smd_name"]
        pairs = pairs.assign(smd_name=smd_names.to_numpy()).dropna(subset="smd_name")
        keys += zip(pairs["solute"].map(solvdata.feature_smiles), repeat("smd"), pairs["smd_name"])
    return pd.DataFrame(sorted(set(keys)), columns=KEY_COLUMNS)
