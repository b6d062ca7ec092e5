"""Amber's models of solvent molecules and ions (.mdl).

Each site type has a multiplicity. ``LJSIGMA`` is Rmin/2, half the distance of the Lennard-Jones
minimum.
"""

import logging
import math
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from solvref.rism.core.array_types import Array
from solvref.rism.core.errors import InputError
from solvref.rism.core.fluids import CHARGE_TOLERANCE, Species
from solvref.rism.core.molecules import MAX_SITES, Molecule, Site
from solvref.rism.core.sites import classify_sites

from .parsing import FilePath, prefix_errors, read_text
from .sections import NAME_WIDTH, NAMES_PER_LINE, parse_sections, write_sections

logger = logging.getLogger(__name__)

SIGMA_PER_HALF_RMIN = 2 ** (5 / 6)
_AMBER_CHARGE_UNIT = 18.2223  # the value of e in Amber's files
_PLACEHOLDER_TITLE = "SOLV"  # a `Species` has no name for `write_mdl` to write


def _parse_numbers(sections: dict[str, list[str]], name: str, expected_count: int) -> list[float]:
    if name not in sections:
        raise InputError(f"An Amber .mdl model needs the section %FLAG {name}, which is missing.")
    tokens = " ".join(sections[name]).upper().replace("D", "E").split()
    try:
        values = [float(token) for token in tokens]
    except ValueError as error:
        raise InputError(f"{name}: {error}.") from None
    if len(values) != expected_count:
        raise InputError(f"{name} must have {expected_count} numbers, not {len(values)}.")
    if not all(map(math.isfinite, values)):
        raise InputError(f"{name} must have finite numbers, not {values}.")
    return values


def _parse_site_types(sections: dict[str, list[str]]) -> list[int]:
    """Return the type index of each site."""
    site_count, type_count = _parse_numbers(sections, "POINTERS", 2)
    if not (1 <= type_count <= site_count <= MAX_SITES and type_count.is_integer()):
        raise InputError(
            f"POINTERS must be the number of sites, from 1 to {MAX_SITES}, and the number of their "
            f"types, not {site_count:g} and {type_count:g}."
        )
    multiplicities = _parse_numbers(sections, "MULTI", int(type_count))
    are_positive_integers = all(count >= 1 and count.is_integer() for count in multiplicities)
    if not are_positive_integers or sum(multiplicities) != site_count:
        raise InputError(
            f"MULTI must be positive integers that sum to the {site_count:g} sites of POINTERS, "
            f"not {multiplicities}."
        )
    return [index for index, count in enumerate(multiplicities) for _ in range(int(count))]


def _parse_type_names(sections: dict[str, list[str]], type_count: int) -> list[str]:
    """Return the fixed-width name of each site type, or its number if it has none."""
    text = "".join(line.ljust(NAMES_PER_LINE * NAME_WIDTH) for line in sections.get("ATMNAME", []))
    return [
        text[NAME_WIDTH * index : NAME_WIDTH * (index + 1)].strip() or str(index + 1)
        for index in range(type_count)
    ]


def _round_net_charge(charges: Array, path: FilePath) -> Array:
    """Shift all charges equally so that their sum is an integer, as ``rism1d`` does."""
    net_charge = float(charges.sum())
    rounded_charge = int(net_charge + math.copysign(0.5, net_charge))  # Fortran's NINT
    if abs(net_charge - rounded_charge) > CHARGE_TOLERANCE:
        logger.warning(
            "%s: the net charge of %.6g e is rounded to %d e, as in rism1d, by an equal shift of "
            "all sites. For a fractional charge, use CHG_SCALE.",
            path,
            net_charge,
            rounded_charge,
        )
    return charges - (net_charge - rounded_charge) / len(charges)


def read_mdl(path: FilePath, density: float, charge_scale: float = 1.0) -> Species:
    """Read a model as a species of a `Mixture`.

    As in ``rism1d``, the net charge is rounded to an integer by an equal shift of all sites'
    charges. A shift beyond the file's rounding error is logged as a warning.

    Parameters
    ----------
    path : path-like
        The .mdl file.
    density : float
        The species' number density in molecules per Å³.
    charge_scale : float
        The factor on all charges, applied after the rounding.

    Returns
    -------
    Species
        Its `types` are those of the file.
    """
    sections = parse_sections(read_text(path))
    with prefix_errors(path):
        types = _parse_site_types(sections)
        type_count = max(types) + 1
        names = _parse_type_names(sections, type_count)
        masses, type_charges, epsilons, half_rmins = (
            _parse_numbers(sections, name, type_count)
            for name in ("MASS", "CHG", "LJEPSILON", "LJSIGMA")
        )
        positions = np.reshape(_parse_numbers(sections, "COORD", 3 * len(types)), (-1, 3)).tolist()
        charges = _round_net_charge(np.take(type_charges, types) / _AMBER_CHARGE_UNIT, path)
        sites = [
            Site(
                name=names[type_index],
                sigma=half_rmins[type_index] * SIGMA_PER_HALF_RMIN,
                epsilon=epsilons[type_index],
                charge=charge * charge_scale,
                xyz=xyz,
                mass=masses[type_index],
            )
            for type_index, charge, xyz in zip(types, charges.tolist(), positions, strict=True)
        ]
        return Species(Molecule(sites), density, types=types)


def read_model_name(path: FilePath) -> str:
    """Read the name of a model.

    Parameters
    ----------
    path : path-like
        The .mdl file.

    Returns
    -------
    str
        Its ``TITLE``, or the file's stem if the title is missing or is that of `write_mdl`.
    """
    title = " ".join(" ".join(parse_sections(read_text(path)).get("TITLE", [])).split())
    return Path(path).stem if title in ("", _PLACEHOLDER_TITLE) else title


def write_mdl(species: Species, path: FilePath) -> None:
    """Write a species as a model, with one site type for each class of equivalent sites.

    Parameters
    ----------
    species : Species
        The molecule or ion. The file has no density.
    path : path-like
        The output file.

    Raises
    ------
    InputError
        If the net charge is not an integer, because every reader of the file would round it.
    """
    net_charge = species.molecule.charge
    if abs(net_charge - round(net_charge)) > CHARGE_TOLERANCE:
        raise InputError(
            f"The net charge of an .mdl model must be an integer, not {net_charge:.6g} e. Write "
            "the unscaled charges, and set CHG_SCALE in the .inp file."
        )
    classes, sites = classify_sites(species), species.molecule.sites
    _, first_indices, multiplicities = np.unique(classes, return_index=True, return_counts=True)
    representatives = [sites[i] for i in first_indices]
    sections: dict[str, ArrayLike] = {
        "TITLE": [_PLACEHOLDER_TITLE],
        "POINTERS": [len(sites), len(representatives)],
        "ATMTYP": np.arange(len(representatives)) + 1,
        "ATMNAME": [site.name for site in representatives],
        "MASS": [site.mass for site in representatives],
        "CHG": [site.charge * _AMBER_CHARGE_UNIT for site in representatives],
        "LJEPSILON": [site.epsilon for site in representatives],
        "LJSIGMA": [site.sigma / SIGMA_PER_HALF_RMIN for site in representatives],
        "MULTI": multiplicities,
        "COORD": [sites[i].xyz for i in np.argsort(classes, kind="stable")],
    }
    write_sections(path, "V0001.000", sections)
