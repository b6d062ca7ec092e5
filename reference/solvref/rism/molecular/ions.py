"""The alkali and halide ions, as solutes and for salt solutions."""

import re
from typing import NamedTuple

from solvref.rism import Molecule, Site

from .amber import ParameterError


class IonParameters(NamedTuple):
    """A monatomic ion's parameters.

    Attributes
    ----------
    half_r_min : float
        Half the distance of the Lennard-Jones minimum, in Å.
    epsilon : float
        The Lennard-Jones well depth, in kcal/mol.
    charge : int
        In e.
    mass : float
        In g/mol.
    molar_volume : float
        The partial molar volume in water relative to that of Na⁺, in cm³/mol.
    """

    half_r_min: float
    epsilon: float
    charge: int
    mass: float
    molar_volume: float


# Joung and Cheatham's ions for SPC/E water, as AmberTools ships them. The volumes follow from the
# salts' values in Table S1 of Mazzini and Craig, Chem. Sci. (2017).
IONS = {
    "Li": IonParameters(0.791, 0.3367344, 1, 6.94, 0.4),
    "Na": IonParameters(1.212, 0.3526418, 1, 22.99, 0.0),
    "K": IonParameters(1.593, 0.4297054, 1, 39.10, 10.3),
    "Rb": IonParameters(1.737, 0.4451036, 1, 85.47, 15.3),
    "Cs": IonParameters(2.021, 0.0898565, 1, 132.91, 22.6),
    "F": IonParameters(2.257, 0.0074005, -1, 19.00, -2.4),
    "Cl": IonParameters(2.711, 0.012785, -1, 35.45, 16.6),
    "Br": IonParameters(2.751, 0.0269586, -1, 79.90, 23.5),
    "I": IonParameters(2.919, 0.0427845, -1, 126.90, 35.0),
}
_CATION, _ANION = "(Li|Na|K|Rb|Cs)", "(F|Cl|Br|I)"
_SALT_PATTERNS = (
    rf"{_CATION}{_ANION}",
    rf"\[{_CATION}\+\]\.\[{_ANION}-\]",
    rf"\[{_ANION}-\]\.\[{_CATION}\+\]",
    rf"\[?{_CATION}\+\]?",
    rf"\[?{_ANION}-\]?",
)


def parse_ions(text: str) -> tuple[str, ...]:
    """Parse an alkali halide or one of its ions.

    Parameters
    ----------
    text : str
        A formula such as ``NaCl`` or ``Na+``, or a SMILES.

    Returns
    -------
    tuple of str
        The element symbols. The tuple is empty if `text` is no such salt or ion.
    """
    matches = (re.fullmatch(pattern, text.strip()) for pattern in _SALT_PATTERNS)
    return next((match.groups() for match in matches if match), ())


def build_monatomic_solute(smiles: str, element: str, charge: int) -> Molecule:
    """Build the one-site model of a monatomic ion that a user gave as a solute.

    Parameters
    ----------
    smiles : str
        The ion, for the error message.
    element : str
        Its element's symbol.
    charge : int
        Its charge in e.

    Returns
    -------
    Molecule
        As from `build_ion`.

    Raises
    ------
    ParameterError
        If `IONS` does not have the element with this charge.
    """
    if element not in IONS or IONS[element].charge != charge:
        supported = ", ".join(f"[{build_ion(symbol).sites[0].name}]" for symbol in IONS)
        raise ParameterError(
            f"A monatomic ion must be one of {supported}, not {smiles}. "
            "Give another one as an explicit site, with --input."
        )
    return build_ion(element)


def build_ion(element: str) -> Molecule:
    """Build the one-site model of an ion.

    Parameters
    ----------
    element : str
        A key of `IONS`.

    Returns
    -------
    Molecule
        Its site has a name such as ``Na+``.
    """
    ion = IONS[element]
    name = element + ("+" if ion.charge > 0 else "-")
    sigma = ion.half_r_min * 2 ** (5 / 6)
    return Molecule([Site(name, sigma, ion.epsilon, ion.charge, (0, 0, 0), ion.mass)])
