"""The stored tables' coverage of each data set, and their CPU time."""

from typing import Any

import solvdata
from solvdata.features import continuum
from solvref.regenerate.pcm.tiers import TIERS, list_tier_solutes


def summarise_tier(tier_number: int) -> dict[str, Any]:
    """Summarise a tier of the stored tables.

    Parameters
    ----------
    tier_number : int
        The tier.

    Returns
    -------
    dict
        ``tier``, ``level``, ``solutes`` (counts by status), ``core_hours`` and its ``budget``, and
        ``pairs`` (the fraction that has values, by data set and model).
    """
    tier = TIERS[tier_number]
    table = continuum.read_rows(tier.level)
    rows = table[table["solute"].isin(list_tier_solutes(tier_number))]
    models = [model for model, field in continuum.MODELS.items() if field in tier.fields]
    return {
        "tier": tier_number,
        "level": tier.level,
        "solutes": rows.query("field == 'cpcm'")["status"].value_counts().to_dict(),
        "core_hours": float(rows["seconds"].sum()) / 3600,
        "budget": tier.core_hours,
        "pairs": {
            dataset: {model: _compute_coverage(dataset, model, tier.level) for model in models}
            for dataset in tier.datasets
        },
    }


def _compute_coverage(dataset: str, model: str, level: str) -> float:
    return float(solvdata.pcm(solvdata.pairs(dataset), model, level)["status"].eq("ok").mean())
