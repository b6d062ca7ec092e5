"""Detection of mixtures that separate into two liquids.

RISM does not detect this itself: it gives water with hexane the same concentration fluctuations as
water with DMSO. So the test uses activity coefficients from modified UNIFAC (Dortmund).
"""

from collections.abc import Mapping
from itertools import permutations

import numpy as np
from rdkit import Chem

import solvdata
from solvref import rism

_TEMPERATURE_LIMITS = (250.0, 425.0)  # K; UNIFAC is not extrapolated beyond them
# UNIFAC predicts activities above 1 for some miscible pairs, such as water with THF or dioxane.
# Scaling ln γ by this factor removes those, and also accepts partly miscible pairs.
_NONIDEALITY_SCALE = 0.5
_MAX_ACTIVITY = 10.0  # unscaled; this limit decides for dilute components


def check_miscibility(molecule_amounts: Mapping[str, float], temperature: float) -> None:
    """Reject a mixture in which a component's activity is far above that of its pure liquid.

    A mixture for which UNIFAC lacks a group or an interaction parameter is accepted.

    Parameters
    ----------
    molecule_amounts : mapping
        The relative amount of each component, by SMILES.
    temperature : float
        In K.

    Raises
    ------
    SpinodalError
        If the mixture would separate.
    """
    min_temperature, max_temperature = _TEMPERATURE_LIMITS
    if len(molecule_amounts) < 2 or not min_temperature <= temperature <= max_temperature:
        return
    components = list(molecule_amounts)
    fractions = np.array(list(molecule_amounts.values())) / sum(molecule_amounts.values())
    coefficients = _compute_activity_coefficients(components, fractions, temperature)
    if coefficients is None:
        return
    activities = fractions * coefficients
    scaled_activities = fractions * coefficients**_NONIDEALITY_SCALE
    if scaled_activities.max() > 1 or activities.max() > _MAX_ACTIVITY:
        index = activities.argmax()
        raise rism.SpinodalError(
            f"The mixture is unstable at {temperature:g} K, and separates into two liquids: at a "
            f"mole fraction of {fractions[index]:.3g}, {components[index]} has a UNIFAC activity "
            f"of {activities[index]:.3g}, and one phase allows at most 1. "
            "Solve each phase separately."
        )


def _compute_activity_coefficients(
    components: list[str], fractions: np.ndarray, temperature: float
) -> np.ndarray | None:
    """Return γ of each component, or None if UNIFAC's parameters do not cover the mixture."""
    from thermo import unifac  # slow to import, and only mixtures need it
    from thermo.group_contribution.group_contribution_base import smarts_fragment_priority

    subgroup_counts = []
    for smiles in components:
        mol = Chem.MolFromSmiles(solvdata.feature_smiles(smiles))
        counts, _, _, is_complete, _ = smarts_fragment_priority(unifac.DOUFSG_SUBGROUPS, mol)
        if not is_complete:
            return None
        subgroup_counts.append(counts)
    main_groups = {unifac.DOUFSG[key].main_group_id for counts in subgroup_counts for key in counts}
    interactions = unifac.DOUFIP2016
    if any(second not in interactions[first] for first, second in permutations(main_groups, 2)):
        return None
    model = unifac.UNIFAC.from_subgroups(
        temperature,
        fractions.tolist(),
        subgroup_counts,
        subgroups=unifac.DOUFSG,
        interaction_data=interactions,
        version=1,  # Dortmund
    )
    return np.array(model.gammas())
