"""A real liquid's composition, density and permittivity, with the source of each value."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import overload

import pandas as pd
from rdkit.Chem.Descriptors import MolWt

import solvdata
from solvdata.constants import AVOGADRO, WATER
from solvdata.errors import DataError, InvalidInputError, build_unknown_name_error
from solvref import rism
from solvref.chem.conformers import molecule

from .composition import resolve_components
from .ions import IONS, build_ion
from .sites import build_molecule_sites

DEFAULT_TEMPERATURE = 298.0  # K
_THEORIES = ("xrism", "drism")
_DENSITY_LIMITS = (0.2, 15.0)  # g/cm³; a value outside them is in another unit
_MAX_UNMERGED_SITES = 60  # a larger solvent takes minutes unless its sites are merged
_WATER_NUMBER_DENSITY = 0.03334  # molecules per Å³, part of the cSPC/E model
_MOLAR_DENSITY_FACTOR = 1e24 / AVOGADRO  # converts molecules per Å³ to mol/cm³


class UnknownDensityError(InvalidInputError):
    """The solvent table has no density for a solvent or a temperature, and none was given."""


@dataclass(frozen=True)
class LiquidState:
    """A solvent at one temperature and density.

    Attributes
    ----------
    fluid : Solvent or Mixture
        The model, with attraction factors of 1. Its molecules precede its ions.
    density : float
        In g/cm³.
    density_source : str
        The origin of `density`.
    permittivity_source : str or None
        The origin of DRISM's permittivity; None for XRISM.
    molecule_amounts : dict
        The relative amount of each species that is not an ion, by SMILES, in the fluid's order.
    """

    fluid: rism.Fluid
    density: float
    density_source: str
    permittivity_source: str | None
    molecule_amounts: dict[str, float]

    @property
    def species_names(self) -> tuple[str, ...]:
        """The SMILES of each molecule, and then names such as ``Na+`` for the ions."""
        ion_species = self.fluid.species[len(self.molecule_amounts) :]
        return (*self.molecule_amounts, *(ion.molecule.sites[0].name for ion in ion_species))


def _get_solvent_row(smiles: str, required_option: str) -> pd.Series:
    """Return a row of the solvent table. The error asks the user for `required_option`."""
    row = solvdata.solvent_properties([smiles]).iloc[0]
    if pd.isna(row["density"]):
        unit = " in g/cm³" if required_option == "density" else ""
        raise UnknownDensityError(
            f"{smiles} is not in the table of solvents. "
            f"Give its {required_option}{unit} with --{required_option}."
        )
    return row


def _get_number_density(smiles: str, temperature: float, required_option: str) -> tuple[float, str]:
    """Return a pure liquid's density in molecules per Å³, and its source."""
    row = _get_solvent_row(smiles, required_option)
    try:
        relative_density = solvdata.solvent_density(smiles, temperature) / row["density"]
    except DataError as error:
        raise UnknownDensityError(
            f"The temperature must be in K, and in the liquid's range. {error} For another state, "
            f"give the {required_option} with --{required_option}."
        ) from None
    number_density, source = float(row["number_density"]), row["density_source"]
    if solvdata.feature_smiles(smiles) == WATER:
        number_density, source = _WATER_NUMBER_DENSITY, "cSPC/E"
    if abs(relative_density - 1) < 1e-12:
        return number_density, source
    return (
        number_density * relative_density,
        f"at 298 K: {source}; temperature dependence: {row['density_curve_source']}",
    )


def _get_pure_permittivity(smiles: str, temperature: float) -> tuple[float, str]:
    """Return ε and its source. Kirkwood and Fröhlich's (ε − n²)(2ε + n²)/ε scales as ρ/T."""
    row = _get_solvent_row(smiles, "permittivity")
    static, optical = float(row["permittivity"]), row["refractive_index"] ** 2
    if abs(temperature - DEFAULT_TEMPERATURE) < 0.2:
        return static, row["permittivity_source"]
    ratio, reference_ratio = (
        _get_number_density(smiles, kelvin, "permittivity")[0] / kelvin
        for kelvin in (temperature, DEFAULT_TEMPERATURE)
    )
    kirkwood_term = ratio / reference_ratio * (static - optical) * (2 * static + optical) / static
    vertex = (optical + kirkwood_term) / 4  # of the quadratic in ε
    return vertex + math.sqrt(vertex**2 + optical**2 / 2), "estimated from that at 298 K"


def _get_permittivity(molecule_amounts: dict[str, float], temperature: float) -> tuple[float, str]:
    """Return the salt-free solvent's ε and its source. A mixture's is the mean by volume."""
    if len(molecule_amounts) == 1:
        [smiles] = molecule_amounts
        return _get_pure_permittivity(smiles, temperature)
    volumes = {
        smiles: amount / _get_number_density(smiles, temperature, "permittivity")[0]
        for smiles, amount in molecule_amounts.items()
    }
    weighted_sum = sum(
        volume * _get_pure_permittivity(smiles, temperature)[0]
        for smiles, volume in volumes.items()
    )
    return weighted_sum / sum(volumes.values()), "estimated as the mean by volume"


def _estimate_mixture_density(
    molecule_amounts: dict[str, float], ion_amounts: dict[str, float], temperature: float
) -> float:
    """Return the formula units per Å³ of an ideal mixture."""
    volume = sum(
        amount / _get_number_density(smiles, temperature, "density")[0]
        for smiles, amount in molecule_amounts.items()
    )
    volume += sum(
        amount * IONS[element].molar_volume * _MOLAR_DENSITY_FACTOR
        for element, amount in ion_amounts.items()
    )
    return 1 / volume


def resolve_state(
    solvent: str | Mapping[str, float],
    density: float | None = None,
    temperature: float = DEFAULT_TEMPERATURE,
    theory: str = "xrism",
    permittivity: float | None = None,
) -> LiquidState:
    """Build a solvent's model, and record the sources of its density and permittivity.

    Parameters
    ----------
    solvent : str or mapping
        A name or a SMILES, or the mole fraction of each component. A component may be an alkali
        halide or one of its ions.
    density : float, optional
        In g/cm³. The default is the liquid's at `temperature`.
    temperature : float
        In K.
    theory : {"xrism", "drism"}
        The integral equation.
    permittivity : float, optional
        For DRISM only. The default is the liquid's at `temperature`.

    Returns
    -------
    LiquidState

    Raises
    ------
    UnknownDensityError
        If a default is needed and the solvent table does not have it.
    InvalidInputError
        If an argument is invalid.
    """
    if theory.lower() not in _THEORIES:
        raise build_unknown_name_error("theory", theory, _THEORIES)
    if theory.lower() == "xrism" and permittivity is not None:
        raise InvalidInputError("Only DRISM takes a permittivity: add --theory drism.")
    molecule_amounts, ion_amounts = resolve_components(solvent)
    molar_mass = sum(
        amount * MolWt(molecule(smiles)) for smiles, amount in molecule_amounts.items()
    ) + sum(amount * IONS[element].mass for element, amount in ion_amounts.items())

    # A formula unit consists of the given amounts. `unit_density` is their number per Å³.
    if density is not None:
        min_density, max_density = _DENSITY_LIMITS
        if not min_density <= density <= max_density:
            raise InvalidInputError(
                f"The density must be in g/cm³, from {min_density:g} to {max_density:g} "
                f"(water's is 0.997), not {density:g}."
            )
        unit_density, density_source = density / (molar_mass * _MOLAR_DENSITY_FACTOR), "given"
    elif isinstance(solvent, str):
        [smiles] = molecule_amounts
        unit_density, density_source = _get_number_density(smiles, temperature, "density")
    else:
        unit_density = _estimate_mixture_density(molecule_amounts, ion_amounts, temperature)
        density_source = "estimated by adding the components' volumes"

    permittivity_source = None if permittivity is None else "given"
    if theory.lower() == "drism" and permittivity is None:
        permittivity, permittivity_source = _get_permittivity(molecule_amounts, temperature)

    models = [*map(build_molecule_sites, molecule_amounts), *map(build_ion, ion_amounts)]
    amounts = [*molecule_amounts.values(), *ion_amounts.values()]
    species = [
        rism.Species(model, amount * unit_density, merged=len(model) > _MAX_UNMERGED_SITES)
        for model, amount in zip(models, amounts, strict=True)
    ]
    fluid: rism.Fluid
    if isinstance(solvent, str):
        [pure] = species
        fluid = rism.Solvent(
            pure.molecule, pure.density, temperature, merged=pure.merged, permittivity=permittivity
        )
    else:
        fluid = rism.Mixture(species, temperature, permittivity=permittivity)
    mass_density = unit_density * molar_mass * _MOLAR_DENSITY_FACTOR
    return LiquidState(fluid, mass_density, density_source, permittivity_source, molecule_amounts)


@overload
def build_liquid(
    solvent: str,
    density: float | None = ...,
    temperature: float = ...,
    *,
    theory: str = ...,
    permittivity: float | None = ...,
) -> rism.Solvent: ...
@overload
def build_liquid(
    solvent: Mapping[str, float],
    density: float | None = ...,
    temperature: float = ...,
    *,
    theory: str = ...,
    permittivity: float | None = ...,
) -> rism.Mixture: ...
def build_liquid(
    solvent: str | Mapping[str, float],
    density: float | None = None,
    temperature: float = DEFAULT_TEMPERATURE,
    *,
    theory: str = "xrism",
    permittivity: float | None = None,
) -> rism.Fluid:
    """Build a solvent's model, with attraction factors of 1.

    Parameters
    ----------
    solvent, density, temperature, theory, permittivity
        As for `resolve_state`.

    Returns
    -------
    Solvent or Mixture
        A `Mixture` if `solvent` is a mapping.
    """
    return resolve_state(solvent, density, temperature, theory, permittivity).fluid
