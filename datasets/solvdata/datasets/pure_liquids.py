"""Self-solvation free energies of pure liquids, from their vapour pressures."""

from itertools import product

import pandas as pd
from rdkit import Chem

from solvdata.constants import AVOGADRO, ROOM_TEMPERATURE
from solvdata.identity.lookup import identify
from solvdata.solvents.density import solvent_number_density
from solvdata.solvents.table import solvents

_TEMPERATURES = (273.15, ROOM_TEMPERATURE, 333.15, 373.15, 423.15)  # K
_MIN_PRESSURE = 1.0  # Pa; below it, a correlation is rarely supported by a measurement
_CARBOXYLIC_ACID = Chem.MolFromSmarts("C(=O)[OH]")  # dimerises, so its vapour is not ideal


def pure_liquids() -> pd.DataFrame:
    """Compute ΔG = RT ln(PV/RT) of solvents dissolved in themselves. This needs `thermo`.

    P is from a reference equation or an evaluated handbook's correlation, within its range. No task
    uses these values.

    Returns
    -------
    DataFrame
        The columns of `solvdata.load`, with ``temperature`` in K and ``dg`` in kcal/mol.
    """
    from .activity_coefficients import (
        MAX_IDEAL_PRESSURE,
        compute_ideal_free_energy,
        compute_vapour_pressure,
    )

    records = []
    for liquid, temperature in product(solvents().itertuples(), _TEMPERATURES):
        pressure = compute_vapour_pressure(liquid.smiles, temperature, evaluated_only=True)
        if (
            _MIN_PRESSURE < pressure < MAX_IDEAL_PRESSURE
            and liquid.lowest_temperature <= temperature <= liquid.highest_temperature
            and not Chem.MolFromSmiles(liquid.smiles).HasSubstructMatch(_CARBOXYLIC_ACID)
        ):
            volume = AVOGADRO * 1e-30 / solvent_number_density(liquid.smiles, temperature)  # m³/mol
            records.append((liquid.smiles, liquid.smiles, temperature, pressure, volume))
    rows = identify(pd.DataFrame(records, columns=["solute", "solvent", "temperature", "P", "V"]))
    dg = compute_ideal_free_energy(rows["P"], rows["V"], rows["temperature"])
    return rows[["pair_id", "solute", "solvent", "temperature"]].assign(dg=dg.round(4), flags="")
