"""A solvent's density as a function of temperature."""

from dataclasses import dataclass
from functools import lru_cache
from typing import overload

import numpy as np
import numpy.typing as npt
from numpy.polynomial import Chebyshev

from solvdata.constants import ROOM_TEMPERATURE
from solvdata.errors import InvalidInputError

from .table import compute_mass_ratio, find_parent, load_solvent_table

# The tabulated density applies throughout this range, since both ends denote 25 °C.
_REFERENCE_RANGE = (298.0, ROOM_TEMPERATURE)


@dataclass(frozen=True, slots=True)
class _DensityCurve:
    name: str
    density: float  # g/cm³ at 298 K
    number_density: float  # per Å³ at 298 K
    min_temperature: float  # K
    max_temperature: float
    critical_temperature: float
    series: Chebyshev  # ln ρ, up to a constant, in x = (1 − T/Tc)^⅓

    def reduce_temperature(self, temperature: npt.ArrayLike) -> np.ndarray:
        """Convert temperatures in K to x, and check that they are in range."""
        kelvin = np.asarray(temperature, dtype=float)
        out_of_range = ~((self.min_temperature <= kelvin) & (kelvin <= self.max_temperature))
        if out_of_range.any():
            raise InvalidInputError(
                f"The density of liquid {self.name} is known from {self.min_temperature:g} to "
                f"{self.max_temperature:g} K, that is from well below its freezing point to near "
                f"its critical point; got {kelvin[out_of_range][0]:g} K. (25 °C is 298.15 K.)"
            )
        return np.asarray(np.cbrt(1 - kelvin / self.critical_temperature))

    def compute_relative_density(self, temperature: npt.ArrayLike) -> np.ndarray:
        """Compute ρ(T)/ρ(298 K)."""
        reference_temperature = np.clip(np.asarray(temperature, float), *_REFERENCE_RANGE)
        log_density = self.series(self.reduce_temperature(temperature))
        log_reference = self.series(self.reduce_temperature(reference_temperature))
        return np.asarray(np.exp(log_density - log_reference))


@lru_cache(maxsize=4096)
def _load_curve(smiles: str) -> _DensityCurve:
    if (parent := find_parent(smiles)) is None:
        raise InvalidInputError(
            f"{smiles} is not in the table of solvents, so its density is not known."
        )
    row = load_solvent_table().loc[parent].to_dict()
    limits = np.array([row["highest_temperature"], row["lowest_temperature"]])
    return _DensityCurve(
        row["name"],
        row["density"] * compute_mass_ratio(smiles, parent),
        row["number_density"],
        row["lowest_temperature"],
        row["highest_temperature"],
        row["critical_temperature"],
        Chebyshev(row["density_curve"], domain=np.cbrt(1 - limits / row["critical_temperature"])),
    )


def _unwrap_scalar(values: np.ndarray) -> float | np.ndarray:
    return values if values.ndim else float(values)


@overload
def solvent_density(smiles: str, temperature: float = ...) -> float: ...
@overload
def solvent_density(smiles: str, temperature: np.ndarray) -> np.ndarray: ...
def solvent_density(
    smiles: str, temperature: float | np.ndarray = ROOM_TEMPERATURE
) -> float | np.ndarray:
    """Compute the density of a saturated liquid. At 298 and 298.15 K it is the tabulated value.

    Parameters
    ----------
    smiles : str
        A solvent of the table, or an isotopologue or enantiomer of one.
    temperature : float or ndarray
        In K.

    Returns
    -------
    float or ndarray
        The density in g/cm³, with the shape of `temperature`.

    Raises
    ------
    InvalidInputError
        If the solvent is unknown, or `temperature` is outside its liquid range.

    Examples
    --------
    >>> round(solvent_density("O", 363.15), 4)
    0.9653
    """
    curve = _load_curve(smiles)
    return _unwrap_scalar(curve.density * curve.compute_relative_density(temperature))


@overload
def solvent_number_density(smiles: str, temperature: float = ...) -> float: ...
@overload
def solvent_number_density(smiles: str, temperature: np.ndarray) -> np.ndarray: ...
def solvent_number_density(
    smiles: str, temperature: float | np.ndarray = ROOM_TEMPERATURE
) -> float | np.ndarray:
    """Compute the number density of a saturated liquid.

    Parameters
    ----------
    smiles : str
        A solvent of the table, or an isotopologue or enantiomer of one.
    temperature : float or ndarray
        In K.

    Returns
    -------
    float or ndarray
        Molecules per Å³, with the shape of `temperature`.

    Raises
    ------
    InvalidInputError
        If the solvent is unknown, or `temperature` is outside its liquid range.
    """
    curve = _load_curve(smiles)
    return _unwrap_scalar(curve.number_density * curve.compute_relative_density(temperature))


@overload
def solvent_expansivity(smiles: str, temperature: float = ...) -> float: ...
@overload
def solvent_expansivity(smiles: str, temperature: np.ndarray) -> np.ndarray: ...
def solvent_expansivity(
    smiles: str, temperature: float | np.ndarray = ROOM_TEMPERATURE
) -> float | np.ndarray:
    """Compute the thermal expansivity of a saturated liquid.

    Parameters
    ----------
    smiles : str
        A solvent of the table, or an isotopologue or enantiomer of one.
    temperature : float or ndarray
        In K.

    Returns
    -------
    float or ndarray
        α = −d ln ρ/dT in 1/K, with the shape of `temperature`.

    Raises
    ------
    InvalidInputError
        If the solvent is unknown, or `temperature` is outside its liquid range.
    """
    curve = _load_curve(smiles)
    x = curve.reduce_temperature(temperature)
    return _unwrap_scalar(curve.series.deriv()(x) / (3 * curve.critical_temperature * x**2))
