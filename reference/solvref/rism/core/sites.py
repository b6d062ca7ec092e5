"""Classes of equivalent sites, and their intramolecular correlation function ω̂.

Sites that a symmetry exchanges have the same correlation functions, so one represents its class.
A class of m sites, of a species with the mole fraction x, is scaled by √(mx). That makes every
matrix symmetric, and gives a mixture the equations of a pure liquid at the total density.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import Self

import numpy as np

from . import pointwise
from .array_types import Array, IndexArray
from .errors import InputError
from .fluids import Fluid, Species
from .molecules import MAX_SITES, Molecule

DISTANCE_TOLERANCE = 1e-9  # Å: the resolution at which the symmetry test compares distances


def _encode_labels(labels: Iterable[Hashable]) -> list[int]:
    """Map each distinct label to an index, in order of first occurrence."""
    codes: dict[Hashable, int] = {}
    return [codes.setdefault(label, len(codes)) for label in labels]


def _classify_by_parameters(molecule: Molecule) -> list[int]:
    return _encode_labels((site.sigma, site.epsilon, site.charge) for site in molecule.sites)


def _classify_by_symmetry(molecule: Molecule) -> list[int]:
    """Group sites with equal parameters and equal distances to the members of every class."""
    classes = _classify_by_parameters(molecule)
    distances = np.rint(molecule.distances / DISTANCE_TOLERANCE)
    while max(classes) + 1 < len(molecule):
        neighbours = np.sort(distances + np.multiply(classes, 1e12), axis=1)
        refined_classes = _encode_labels(zip(classes, map(bytes, neighbours), strict=True))
        if refined_classes == classes:
            break
        classes = refined_classes
    return classes


def classify_sites(species: Species) -> list[int]:
    """Assign each site of a species to the class whose correlation functions it shares.

    Parameters
    ----------
    species : Species
        Its `types` or `merged` decide the classes, and otherwise the molecule's symmetry.

    Returns
    -------
    list of int
        The class index of each site, numbered from 0 in order of first occurrence.
    """
    if species.types is not None:
        return _encode_labels(species.types)
    if species.merged:
        return _classify_by_parameters(species.molecule)
    return _classify_by_symmetry(species.molecule)


class SiteClasses:
    """The classes of equivalent sites of one or more molecules.

    Its length is the number of classes, class_count.

    Parameters
    ----------
    molecules : sequence of Molecule
        One molecule for each species.
    classes_by_molecule : sequence of list of int
        For each molecule, the class index of each of its sites.
    mole_fractions : sequence of float
        The mole fraction x of each species.

    Attributes
    ----------
    classes : ndarray of shape (site_count,)
        The class index of each site, over all molecules.
    representative_indices : list of int
        The index of the first site of each class.
    species_indices : ndarray of shape (class_count,)
        The index of each class's molecule.
    multiplicity : ndarray of shape (class_count,)
        The number of sites m in each class.
    mole_fraction, weight, sqrt_weight : ndarray of shape (class_count,)
        x, mx and √(mx).
    sigma, epsilon, charge : ndarray of shape (class_count,)
        The sites' parameters, in Å, kcal/mol and e.
    """

    def __init__(
        self,
        molecules: Sequence[Molecule],
        classes_by_molecule: Sequence[list[int]],
        mole_fractions: Sequence[float],
    ) -> None:
        if (site_count := max(map(len, molecules))) > MAX_SITES:
            raise InputError(
                f"In 1D-RISM a molecule must have 1 to {MAX_SITES} sites, not {site_count}."
            )
        self.molecules = molecules
        labels = [
            (species_index, class_index)
            for species_index, molecule_classes in enumerate(classes_by_molecule)
            for class_index in molecule_classes
        ]
        classes = _encode_labels(labels)
        self.classes: IndexArray = np.array(classes, dtype=np.intp)
        self.representative_indices = [classes.index(index) for index in range(max(classes) + 1)]
        self.species_indices = np.array([labels[i][0] for i in self.representative_indices])
        self.multiplicity = np.bincount(self.classes)
        self.mole_fraction: Array = np.array(mole_fractions)[self.species_indices]
        self.weight: Array = self.multiplicity * self.mole_fraction
        self.sqrt_weight: Array = np.sqrt(self.weight)
        sites = [site for molecule in molecules for site in molecule.sites]
        self.representatives = [sites[i] for i in self.representative_indices]
        parameters = [(site.sigma, site.epsilon, site.charge) for site in self.representatives]
        self.sigma, self.epsilon, self.charge = np.array(parameters).T

    @classmethod
    def from_solute(cls, molecule: Molecule) -> Self:
        """Classify a solute's sites by symmetry.

        Parameters
        ----------
        molecule : Molecule
            The solute.

        Returns
        -------
        SiteClasses
        """
        return cls([molecule], [_classify_by_symmetry(molecule)], [1.0])

    @classmethod
    def from_solvent(cls, solvent: Fluid) -> Self:
        """Classify the sites of each species of a solvent.

        Parameters
        ----------
        solvent : Solvent or Mixture
            The solvent.

        Returns
        -------
        SiteClasses
        """
        return cls(
            [species.molecule for species in solvent.species],
            [classify_sites(species) for species in solvent.species],
            [species.density / solvent.density for species in solvent.species],
        )

    def __len__(self) -> int:
        return len(self.representative_indices)

    @cached_property
    def labels(self) -> list[str]:
        """The name of each class's first site, with that site's number if the name is ambiguous."""
        name_counts = Counter(site.name for site in self.representatives)
        return [
            f"{site.name}#{index + 1}" if name_counts[site.name] > 1 else site.name
            for site, index in zip(self.representatives, self.representative_indices, strict=True)
        ]

    @property
    def same_species(self) -> np.ndarray:
        """Whether two classes belong to one species, of shape (class_count, class_count)."""
        return self.species_indices[:, None] == self.species_indices

    @cached_property
    def distances(self) -> Array:
        """The distances in Å, of shape (site_count, site_count); 0 between different molecules."""
        distances = np.zeros((len(self.classes), len(self.classes)))
        start = 0
        for molecule in self.molecules:
            stop = start + len(molecule)
            distances[start:stop, start:stop] = molecule.distances
            start = stop
        return distances

    @cached_property
    def _omega_terms(self) -> tuple[Array, Array, IndexArray]:
        """The distance, coefficient and flat index in ω̂ of each intramolecular site pair."""
        first_sites, second_sites = np.triu(self.distances).nonzero()
        i, j = self.classes[first_sites], self.classes[second_sites]
        coefficients = (self.multiplicity[i] * self.multiplicity[j]) ** -0.5
        flat_indices = np.maximum(i, j) * len(self) + np.minimum(i, j)
        return self.distances[first_sites, second_sites], coefficients, flat_indices

    def compute_omega(self, radius: float, mode_count: int, first_mode: float = 0) -> Array:
        """Compute the scaled intramolecular correlation function ω̂ = sin(kl)/(kl).

        Parameters
        ----------
        radius : float
            The grid's radius in Å. The wavenumbers are π/radius apart.
        mode_count : int
            The number of wavenumbers.
        first_mode : float
            The first wavenumber is (first_mode + ½)π/radius.

        Returns
        -------
        ndarray of shape (mode_count, class_count, class_count)
        """
        omega = np.zeros((mode_count, len(self), len(self)))
        pointwise.accumulate_omega(*self._omega_terms, np.pi / radius, first_mode, omega)
        return omega
