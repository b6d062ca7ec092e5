"""Measured properties of liquids at 298.15 K, each with its source.

The tables of `chemicals` are read directly, since its functions and those of `thermo` fall back on
estimates, gases and other temperatures without notice.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
import pandas as pd
from chemicals import miscdata, phase_change, refractivity
from chemicals import permittivity as crc_permittivity
from pyscf.solvent.smd import solvent_db
from rdkit import Chem
from rdkit.Chem.Descriptors import MolWt
from thermo import VolumeLiquid

from solvdata.constants import ROOM_TEMPERATURE

from .compounds import Compound

_MAX_TEMPERATURE_OFFSET = 10.5  # K, from 298.15 K to a measurement or to the range of a fit
_REFRACTIVE_INDEX_SLOPE = -4.5e-4  # dn/dT of a typical organic liquid, per K
_SMD_SOURCE = "Minnesota Solvent Descriptor Database"
DENSITY_FITS = {
    "HEOS_FIT": "fit to a reference equation of state",
    "VDI_PPDS": "VDI Heat Atlas equation",
    "DIPPR_PERRY_8E": "Perry's Handbook equation",
}
# Collections of measured melting and boiling points, in order of reliability.
_TRANSITION_SOURCES = {
    "HEOS": "reference equation of state",
    "CRC_ORG": "CRC Handbook",
    "CRC_INORG": "CRC Handbook",
    "WEBBOOK": "NIST WebBook",
    "OPEN_NTBKM": "Open Notebook melting points",
    "COMMON_CHEMISTRY": "CAS Common Chemistry",
    "WIKIDATA": "Wikidata",
}
# These include the melting points of derivatives, and boiling points under reduced pressure.
_UNRELIABLE_SOURCES = {"NIST WebBook", "CAS Common Chemistry", "Wikidata"}
_CONSENSUS_TOLERANCE = 3.0  # K

# Handbook values that are implausible.
_REJECTED_DENSITIES = {
    "84-66-2",  # diethyl phthalate: 1.232 g/cm³ would make it denser than dimethyl phthalate
    "108-59-8",  # dimethyl malonate: 1.528, where dimethyl succinate has 1.120
    "109-77-3",  # malononitrile: 1.191 is the crystal's; succinonitrile's melt has 0.987
    "629-11-8",  # 1,6-hexanediol: 1.079, where 1,5-pentanediol has 0.99
}
_REJECTED_PERMITTIVITIES = {
    "120-94-5",  # N-methylpyrrolidine: 32.2 is N-methylpyrrolidone's; tertiary amines have 2 to 4
}
_REJECTED_REFRACTIVE_INDICES = {
    "79-09-4",  # propanoic acid: 1.3809 is a misprint of the Minnesota database's 1.3869
    "137-07-5",  # 2-aminobenzenethiol: 1.46, where aniline and thiophenol have 1.58
    "502-41-0",  # cycloheptanol: 1.407, where cyclohexanol has 1.46
}
_REJECTED_MELTING_POINTS = {
    "85-68-7",  # benzyl butyl phthalate, which is a liquid plasticiser: 503 K
}
# In K. Above it, the handbook's single density is that of the crystal or of a hot melt.
_MAX_MELTING_POINT = 315.0


class Measurement(NamedTuple):
    """A property's value, and the description of its source."""

    value: float
    source: str


def _look_up_by_cas(
    compound: Compound, look_up: Callable[[str], Measurement | None]
) -> Measurement | None:
    """Apply `look_up` to a compound's CAS numbers, and average over its isomers."""
    isomers = compound.isomer_cas_numbers
    first_matches = (next(filter(None, map(look_up, numbers)), None) for numbers in isomers)
    values = list(filter(None, first_matches))
    if len(values) < len(isomers):
        return None
    if len(values) == 1:
        return values[0]
    sources = " and ".join(dict.fromkeys(value.source for value in values))
    return Measurement(
        fmean(value.value for value in values), f"estimated: mean of cis and trans ({sources})"
    )


@cache
def _load_literature() -> dict[tuple[str, str], Measurement]:
    rows = pd.read_csv(Path(__file__).with_name("literature.csv")).to_numpy()
    return {(cas, column): Measurement(value, source) for cas, column, value, source in rows}


def look_up_literature(compound: Compound, column: str) -> Measurement | None:
    """Look up a value in literature.csv, which overrides the handbooks.

    The CRC Handbook's densities of HFIP (1.46) and trifluoroacetic acid (1.535) are wrong by 9%
    and 4%.

    Parameters
    ----------
    compound : Compound
        The solvent.
    column : str
        The property's column in the solvent table.

    Returns
    -------
    Measurement or None
        The value in that column's unit, or None if it is not listed.
    """
    return _look_up_by_cas(compound, lambda cas: _load_literature().get((cas, column)))


def look_up_density(compound: Compound) -> Measurement | None:
    """Look up the density of the liquid: saturated for a gas, and supercooled for a solid.

    Parameters
    ----------
    compound : Compound
        The solvent.

    Returns
    -------
    Measurement or None
        The density in g/cm³, or None if no source has it.
    """
    mass = MolWt(Chem.MolFromSmiles(compound.smiles))

    def evaluate_fit(cas: str) -> Measurement | None:
        volume = VolumeLiquid(CASRN=cas, MW=mass)
        for method, source in DENSITY_FITS.items():
            if method in volume.all_methods:
                low, high = volume.T_limits[method]
                if low - _MAX_TEMPERATURE_OFFSET < ROOM_TEMPERATURE < high:
                    return Measurement(
                        1e-6 * mass / volume.calculate(ROOM_TEMPERATURE, method), source
                    )
        return None

    def look_up_handbook(cas: str) -> Measurement | None:
        value = miscdata.CRC_organic_data["rho"].get(cas, np.nan)
        if np.isnan(value) or cas in _REJECTED_DENSITIES:
            return None
        # The file omits the temperature, or appends it to the digits of the value.
        return Measurement(round(value / 1000, 3), "CRC Handbook, room temperature")

    if fitted := _look_up_by_cas(compound, evaluate_fit):
        return fitted
    melting_point = look_up_melting_point(compound)
    if melting_point and melting_point.value > _MAX_MELTING_POINT:
        return None
    return _look_up_by_cas(compound, look_up_handbook)


def look_up_handbook_permittivity(cas: str) -> Measurement | None:
    """Look up the CRC Handbook's static relative permittivity.

    Parameters
    ----------
    cas : str
        The CAS number.

    Returns
    -------
    Measurement or None
        The permittivity, or None if there is none near 298 K.
    """
    table = crc_permittivity.permittivity_data_CRC
    if cas not in table.index or cas in _REJECTED_PERMITTIVITIES:
        return None
    row = table.loc[cas]
    fit = np.polynomial.Polynomial(np.nan_to_num(row[["A", "B", "C", "D"]].to_numpy(float)))
    # Some coefficients are misprinted, so a fit must reproduce the tabulated value.
    is_consistent = abs(fit(row["T"]) / row["Permittivity"] - 1) < 0.03
    if (
        is_consistent
        and row["Tmin"] - _MAX_TEMPERATURE_OFFSET
        < ROOM_TEMPERATURE
        < row["Tmax"] + _MAX_TEMPERATURE_OFFSET
    ):
        return Measurement(float(fit(ROOM_TEMPERATURE)), "CRC Handbook equation")
    if abs(row["T"] - ROOM_TEMPERATURE) < _MAX_TEMPERATURE_OFFSET:
        return Measurement(row["Permittivity"], f"CRC Handbook, {row['T']:.0f} K")
    return None


def look_up_permittivity(compound: Compound) -> Measurement | None:
    """Look up the static permittivity. SMD's takes precedence, so all continuum models share it.

    Parameters
    ----------
    compound : Compound
        The solvent.

    Returns
    -------
    Measurement or None
        The relative permittivity, or None if no source has it.
    """
    if compound.smd_name:
        return Measurement(solvent_db[compound.smd_name][5], _SMD_SOURCE)
    return _look_up_by_cas(compound, look_up_handbook_permittivity)


def look_up_refractive_index(compound: Compound) -> Measurement | None:
    """Look up the refractive index at the sodium D line.

    Parameters
    ----------
    compound : Compound
        The solvent.

    Returns
    -------
    Measurement or None
        The refractive index, or None if no source has it.
    """

    def look_up_handbook(cas: str) -> Measurement | None:
        table = refractivity.RI_data_CRC_organic
        if cas not in table.index or cas in _REJECTED_REFRACTIVE_INDICES:
            return None
        index, temperature = table.loc[cas, ["RI", "RIT"]]
        if not abs(shift := ROOM_TEMPERATURE - temperature) < _MAX_TEMPERATURE_OFFSET:
            return None
        note = f", shifted from {temperature:.0f} K" if abs(shift) > 0.5 else ""
        return Measurement(index + _REFRACTIVE_INDEX_SLOPE * shift, f"CRC Handbook{note}")

    # SMD's values are the fallback, since a few are misprinted, such as nitrobenzene's at 298 K.
    smd_index = solvent_db[compound.smd_name][1] if compound.smd_name else 0
    return _look_up_by_cas(compound, look_up_handbook) or (
        Measurement(smd_index, _SMD_SOURCE) if smd_index > 1 else None
    )


def _find_consensus(
    cas: str, list_methods: Callable[[str], list[str]], get_value: Callable[..., float]
) -> Measurement | None:
    """Return the value on which most collections agree, since each has outliers."""
    methods = list_methods(cas)
    values = [
        Measurement(get_value(cas, method=method), source)
        for method, source in _TRANSITION_SOURCES.items()
        if method in methods
    ]
    votes = {
        value: sum(abs(value.value - other.value) < _CONSENSUS_TOLERANCE for other in values)
        for value in values
    }
    accepted = [
        value for value in values if votes[value] > 1 or value.source not in _UNRELIABLE_SOURCES
    ]
    return max(accepted, key=votes.__getitem__, default=None)


def look_up_melting_point(compound: Compound) -> Measurement | None:
    """Look up the melting point. A mixture of isomers has none.

    Parameters
    ----------
    compound : Compound
        The solvent.

    Returns
    -------
    Measurement or None
        The temperature in K, or None if no source has it.
    """
    if len(compound.isomer_cas_numbers) > 1 or _REJECTED_MELTING_POINTS.intersection(
        compound.cas_numbers
    ):
        return None
    return _look_up_by_cas(
        compound, lambda cas: _find_consensus(cas, phase_change.Tm_methods, phase_change.Tm)
    )


def look_up_boiling_point(compound: Compound) -> Measurement | None:
    """Look up the boiling point at 1 atm.

    Parameters
    ----------
    compound : Compound
        The solvent.

    Returns
    -------
    Measurement or None
        The temperature in K, or None if no source has it.
    """
    return _look_up_by_cas(
        compound, lambda cas: _find_consensus(cas, phase_change.Tb_methods, phase_change.Tb)
    )
