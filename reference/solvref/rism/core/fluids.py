"""Solvents, pure or mixed, at a given state. Densities are in molecules per Å³."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from solvdata.constants import GAS_CONSTANT

from .errors import InputError
from .molecules import Molecule, Site
from .validation import validate_field, validate_number

CHARGE_TOLERANCE = 1e-5  # e: a molecule with a smaller net charge is neutral

_DENSITY_LABEL = "density (molecules per Å³)"
_DENSITY_RANGE = (1e-15, 0.3)
_ATTRACTION_RANGE = (-1, 1)


@dataclass(frozen=True)
class Species:
    """One kind of molecule or ion in a `Mixture`.

    Sites that a symmetry of the molecule exchanges always share their correlation functions.

    Parameters
    ----------
    molecule : Molecule
        The sites.
    density : float
        The number density in molecules per Å³.
    merged : bool
        Let all sites with equal parameters share their correlation functions: an approximation.
    types : sequence of int, optional
        A type number for each site, as in Amber's models. Sites of one type share their
        correlation functions, and `merged` has no effect.
    """

    molecule: Molecule
    density: float
    merged: bool = False
    types: Sequence[int] | None = None

    def __post_init__(self) -> None:
        validate_field(self, "density", *_DENSITY_RANGE, _DENSITY_LABEL)
        if self.types is None:
            return
        object.__setattr__(self, "types", tuple(self.types))
        if len(self.types) != len(self.molecule):
            raise InputError(
                f"types must have one entry for each of the {len(self.molecule)} sites, "
                f"not {len(self.types)}."
            )
        parameter_sets = {
            (site_type, site.sigma, site.epsilon, site.charge)
            for site_type, site in zip(self.types, self.molecule.sites, strict=True)
        }
        if len(parameter_sets) != len(set(self.types)):
            raise InputError(
                f"Sites of one type must have equal sigma, epsilon and charge; types={self.types} "
                "groups sites that differ."
            )

    @property
    def is_ion(self) -> bool:
        """Whether the molecule has a net charge."""
        return abs(self.molecule.charge) > CHARGE_TOLERANCE


class _FluidBase:
    """The validation and derived properties that `Solvent` and `Mixture` share."""

    species: Sequence[Species]
    density: float
    temperature: float
    attraction: float | Sequence[float]
    permittivity: float | None

    def _validate_state(self) -> None:
        validate_field(self, "temperature", 1, 1e5, "temperature (K)")
        validate_field(self, "smoothing", 0.01, 10, "smoothing (Å)")
        if self.permittivity is not None:
            validate_field(self, "permittivity", 1, 1e3)
        ion_charges = [
            species.molecule.charge * species.density / self.density
            for species in self.species
            if species.is_ion
        ]
        mean_charge = math.fsum(ion_charges)
        if abs(mean_charge) > 1e-5 * math.fsum(map(abs, ion_charges)):
            raise InputError(
                f"The solvent's charges must sum to zero, not to {mean_charge:.3g} e per molecule."
            )

    @property
    def kt(self) -> float:
        """The thermal energy in kcal/mol."""
        return GAS_CONSTANT * self.temperature

    @property
    def theory(self) -> Literal["xrism", "drism"]:
        """``"drism"`` if the solvent has a `permittivity`, and otherwise ``"xrism"``."""
        return "xrism" if self.permittivity is None else "drism"

    @property
    def sites(self) -> tuple[Site, ...]:
        """The sites of all species, in the order of the correlation functions' axes."""
        return tuple(site for species in self.species for site in species.molecule.sites)

    @property
    def attraction_factors(self) -> tuple[float, ...]:
        """The attraction factor of each species."""
        return tuple(np.broadcast_to(self.attraction, len(self.species)).tolist())

    @property
    def has_full_attraction(self) -> bool:
        """Whether every attraction factor is 1, so that the force field is unmodified."""
        return min(self.attraction_factors) == 1

    @cached_property
    def ionic_strength(self) -> float:
        """½Σρq² over the ions, in e² per Å³."""
        ions = [species for species in self.species if species.is_ion]
        return sum(ion.density * ion.molecule.charge**2 for ion in ions) / 2


@dataclass(frozen=True)
class Solvent(_FluidBase):
    """A pure fluid.

    Parameters
    ----------
    molecule : Molecule
        The sites, with no net charge.
    density : float
        The number density in molecules per Å³.
    temperature : float
        The temperature in K.
    attraction : float
        A factor from −1 to 1 on the attractive (WCA) part of the Lennard-Jones potential between
        solvent molecules. It never applies to a solute. `stabilise` chooses it for a liquid.
    merged : bool
        Let all sites with equal parameters share their correlation functions, even where no
        symmetry exchanges them. This approximation makes a very large solvent affordable.
    permittivity : float, optional
        The relative permittivity. With it, the theory is DRISM instead of XRISM.
    smoothing : float
        The length in Å of the Gaussian that damps DRISM's correction at large k.
    """

    molecule: Molecule
    density: float
    temperature: float = 298.0
    attraction: float = 1.0
    merged: bool = False
    permittivity: float | None = None
    smoothing: float = 0.5

    def __post_init__(self) -> None:
        object.__setattr__(self, "species", (Species(self.molecule, self.density, self.merged),))
        object.__setattr__(self, "density", self.species[0].density)
        validate_field(self, "attraction", *_ATTRACTION_RANGE)
        self._validate_state()


@dataclass(frozen=True)
class Mixture(_FluidBase):
    """A fluid of any number of species.

    Parameters
    ----------
    species : sequence of Species
        The components. They may be ions, if the mixture is neutral.
    temperature : float
        The temperature in K.
    attraction : float or sequence of float
        The attraction factor, as in `Solvent`: one for all species, or one for each. Between two
        species the factor is the mean of theirs.
    permittivity, smoothing : float, optional
        As in `Solvent`.

    Attributes
    ----------
    density : float
        The total number density in molecules per Å³.
    """

    species: Sequence[Species]
    temperature: float = 298.0
    attraction: float | Sequence[float] = 1.0
    permittivity: float | None = None
    smoothing: float = 0.5

    def __post_init__(self) -> None:
        if not self.species:
            raise InputError("A mixture needs at least one species.")
        object.__setattr__(self, "species", tuple(self.species))
        object.__setattr__(self, "density", math.fsum(species.density for species in self.species))
        validate_field(self, "density", *_DENSITY_RANGE, f"The total {_DENSITY_LABEL}")
        self._validate_attraction()
        self._validate_state()

    def _validate_attraction(self) -> None:
        if not isinstance(self.attraction, Sequence | np.ndarray):
            validate_field(self, "attraction", *_ATTRACTION_RANGE)
            return
        factors = tuple(
            validate_number("attraction", factor, *_ATTRACTION_RANGE) for factor in self.attraction
        )
        if len(factors) != len(self.species):
            raise InputError(
                f"attraction must be one number, or one for each of the {len(self.species)} "
                f"species, not {len(factors)} numbers."
            )
        object.__setattr__(self, "attraction", factors)

    @property
    def merged(self) -> bool:
        """Whether any species has merged sites."""
        return any(species.merged for species in self.species)


type Fluid = Solvent | Mixture
