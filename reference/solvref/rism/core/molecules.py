"""Interaction sites and rigid molecules. Units are Å, kcal/mol and e."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .array_types import Array
from .errors import InputError
from .validation import validate_field, validate_number

MAX_SITES = 256  # of a molecule in 1D-RISM, whose cost grows with their square
MAX_SITES_3D = 4000
MAX_DIAMETER = 200.0  # Å
MIN_SITE_DISTANCE = 0.01  # Å
# σ (Å) and ε (kcal/mol) for hydroxyl hydrogen, which has no core in Amber's force fields. Of the
# values that `solvref agreement --alternatives` compares, these reproduce the published SFEDs best.
HYDROXYL_CORE = (0.4, 0.12)

_SITE_FIELD_RANGES = {"sigma": (0, 20), "epsilon": (0, 100), "charge": (-10, 10), "mass": (0, 1e6)}


@dataclass(frozen=True)
class Site:
    """A Lennard-Jones centre with a point charge.

    Parameters
    ----------
    name : str
        The label in tables, plots and error messages.
    sigma : float
        The Lennard-Jones diameter in Å.
    epsilon : float
        The Lennard-Jones well depth in kcal/mol.
    charge : float
        The charge in e. A charged site needs a nonzero `sigma` and `epsilon`.
    xyz : sequence of 3 floats
        The position in Å.
    mass : float
        The mass in g/mol, which only Amber's file formats use.
    """

    name: str
    sigma: float
    epsilon: float
    charge: float
    xyz: Sequence[float]
    mass: float = 0.0

    def __post_init__(self) -> None:
        prefix = f"Site {self.name!r}:"
        for field_name, (minimum, maximum) in _SITE_FIELD_RANGES.items():
            validate_field(self, field_name, minimum, maximum, f"{prefix} {field_name}")
        if len(self.xyz) != 3:
            raise InputError(f"{prefix} xyz must be 3 numbers, not {len(self.xyz)}.")
        xyz = tuple(validate_number(f"{prefix} xyz", x, -1e6, 1e6) for x in self.xyz)
        object.__setattr__(self, "xyz", xyz)
        if self.charge and not (self.sigma and self.epsilon):
            raise InputError(
                f"{prefix} charge={self.charge:g} needs a repulsive core, but sigma={self.sigma:g} "
                f"and epsilon={self.epsilon:g}. Set both above 0, such as to 1.07 and 0.0157."
            )


@dataclass(frozen=True)
class Molecule:
    """A rigid set of sites.

    Parameters
    ----------
    sites : sequence of Site
        From 1 to `MAX_SITES_3D` sites, at distinct positions. 1D-RISM takes `MAX_SITES`.
    """

    sites: Sequence[Site]

    def __post_init__(self) -> None:
        object.__setattr__(self, "sites", tuple(self.sites))
        if not 1 <= len(self) <= MAX_SITES_3D:
            raise InputError(f"A molecule must have 1 to {MAX_SITES_3D} sites, not {len(self)}.")
        coincident_pairs = np.argwhere(np.triu(self.distances < MIN_SITE_DISTANCE, 1))
        if len(coincident_pairs):
            i, j = coincident_pairs[0]
            raise InputError(
                f"Sites {self.sites[i].name!r} and {self.sites[j].name!r} have the same xyz."
            )
        if self.diameter > MAX_DIAMETER:
            raise InputError(
                f"The sites' xyz span {self.diameter:.0f} Å; the limit is {MAX_DIAMETER:.0f} Å."
            )

    def __len__(self) -> int:
        return len(self.sites)

    @cached_property
    def distances(self) -> Array:
        """The distances between the sites in Å, of shape (site_count, site_count)."""
        xyz = np.array([site.xyz for site in self.sites])
        distances = np.sqrt(sum(np.square(x[:, None] - x) for x in xyz.T))
        distances.flags.writeable = False
        return distances

    @cached_property
    def diameter(self) -> float:
        """The largest distance between two sites, in Å."""
        return float(self.distances.max())

    @cached_property
    def charge(self) -> float:
        """The net charge in e."""
        return math.fsum(site.charge for site in self.sites)
