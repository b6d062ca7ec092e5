"""The training and the test rows of the solubility tasks. Each task has one fold."""

from collections.abc import Callable, Mapping

import pandas as pd

from solvdata.constants import ROOM_TEMPERATURE
from solvdata.datasets.splits import draw_test_masks, exclude_solutes

TRAIN_DATASET = "sc3"
_REFERENCE_SOLVENT = "CCO"

type Split = tuple[pd.DataFrame, pd.DataFrame]  # the training rows and the test rows


def _select_subset(sc3: pd.DataFrame, subset: str) -> pd.DataFrame:
    return sc3[sc3["subset"] == subset]


def _split_sc3_solutes(pairs: Mapping[str, pd.DataFrame]) -> Split:
    test = _select_subset(pairs["sc3"], "bronze")
    return exclude_solutes(_select_subset(pairs["sc3"], "train"), test), test


def _split_sc3_solvents(pairs: Mapping[str, pd.DataFrame]) -> Split:
    return _select_subset(pairs["sc3"], "train"), _select_subset(pairs["sc3"], "ood")


def _select_reference_row(solute_rows: pd.DataFrame) -> pd.Series:
    """Select one solute's row nearest 298.15 K, in ethanol or else in its commonest solvent."""
    solvents = solute_rows["solvent"]
    # Ties go to the first SMILES, and to the lower temperature.
    solvent = _REFERENCE_SOLVENT if _REFERENCE_SOLVENT in set(solvents) else min(solvents.mode())
    candidates = solute_rows[solvents == solvent].sort_values("temperature")
    return candidates.iloc[(candidates["temperature"] - ROOM_TEMPERATURE).abs().round(2).argmin()]


def _split_one_measurement(pairs: Mapping[str, pd.DataFrame]) -> Split:
    """Move one row of each test solute to training, and test the solute's other solvents."""
    train, bronze = _split_sc3_solutes(pairs)
    train_parts, test_parts = [train], []
    for _, solute_rows in bronze.groupby("solute_group"):
        reference = _select_reference_row(solute_rows)
        if (is_tested := solute_rows["solvent_group"] != reference["solvent_group"]).any():
            train_parts.append(solute_rows[solute_rows["pair_id"] == reference["pair_id"]])
            test_parts.append(solute_rows[is_tested])
    return pd.concat(train_parts), pd.concat(test_parts)


def _split_leeds(pairs: Mapping[str, pd.DataFrame]) -> Split:
    return exclude_solutes(pairs["sc3"], pairs["leeds"]), pairs["leeds"]


def _split_mixture_solutes(pairs: Mapping[str, pd.DataFrame]) -> Split:
    mixtures = pairs["mixsol"]
    test = mixtures[draw_test_masks(mixtures, "unseen-solute")["0"]]
    return exclude_solutes(pd.concat([pairs["sc3"], mixtures]), test), test


# By task: the data sets that it trains on besides `TRAIN_DATASET`, and its split function.
SOLUBILITY_TASKS: dict[
    str, tuple[tuple[str, ...], Callable[[Mapping[str, pd.DataFrame]], Split]]
] = {
    "sc3/unseen-solute": ((), _split_sc3_solutes),
    "sc3/unseen-solvent": ((), _split_sc3_solvents),
    "sc3/one-measurement": ((), _split_one_measurement),
    "leeds/external": ((), _split_leeds),
    "mixsol/unseen-solute": (("mixsol",), _split_mixture_solutes),
}
