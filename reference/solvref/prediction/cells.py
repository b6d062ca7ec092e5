"""Parsers of one cell of a user's table: a molecule or a temperature."""

from rdkit import Chem

import solvdata
from solvdata.errors import InvalidInputError
from solvdata.identity.abbreviations import format_explicit_smiles, resembles_abbreviation
from solvdata.identity.tautomers import convert_imidic_acids
from solvdata.io.cxsmiles import convert_cxsmiles
from solvdata.io.temperature import parse_temperature
from solvdata.schema import TEMPERATURE
from solvref.surrogate.graphs import parse_molecule
from solvref.uncertainty import ApplicabilityDomain

MIN_TEMPERATURE, MAX_TEMPERATURE = 180, 550  # K


def parse_molecule_cell(
    cell: str, *, role: str, is_smiles_column: bool, use_parent: bool, domain: ApplicabilityDomain
) -> str:
    """Convert a cell to the structure that the model is given.

    Parameters
    ----------
    cell : str
        A SMILES or a CXSMILES, or a solvent's name.
    role : str
        ``"solute"``, ``"solvent"`` or ``"solvent2"``.
    is_smiles_column : bool
        Whether the column's name says that it holds SMILES, and so no names or abbreviations.
    use_parent : bool
        Replace a solute that is a salt, a solvate or an ion by its neutral parent.
    domain : ApplicabilityDomain
        The model's domain.

    Returns
    -------
    str
        A canonical SMILES, in which imidic acids are redrawn as amides.

    Raises
    ------
    DataError
        If the cell is not one neutral molecule with elements that the model supports.
    """
    text = convert_cxsmiles(cell)
    if role == "solute" and use_parent:
        from solvdata.identity.parents import find_neutral_parent  # Its import is slow.

        smiles = find_neutral_parent(text)
    elif role == "solute" or is_smiles_column:
        smiles = solvdata.canonical(text)
    else:
        smiles = solvdata.find_solvent(text)
    may_be_abbreviation = role == "solute" and not is_smiles_column
    if (
        may_be_abbreviation
        and resembles_abbreviation(cell.strip())
        and not domain.has_solute(smiles)
    ):
        raise InvalidInputError(
            f"{cell.strip()!r} looks like an abbreviation, but a solute must be a SMILES. If it is "
            f"one, write it as {format_explicit_smiles(smiles)}."
        )
    molecule = parse_molecule(smiles)
    amide = convert_imidic_acids(molecule)
    # A tautomer that was measured as it is drawn keeps that measurement.
    if amide is not molecule and not domain.has_solute(smiles):
        smiles = solvdata.canonical(Chem.MolToSmiles(amide))
    domain.check_elements(smiles, role)
    return smiles


def parse_temperature_argument(temperature: float | str | None) -> float:
    """Convert the `temperature` argument of `predict` or `screen` to kelvin.

    Parameters
    ----------
    temperature : float, str or None
        A number in K, or text with a unit, such as ``"60C"``. None is 298.15 K.

    Returns
    -------
    float
        The temperature in K.

    Raises
    ------
    InvalidInputError
        If it is not a temperature from `MIN_TEMPERATURE` to `MAX_TEMPERATURE`.
    """
    kelvin = parse_temperature(temperature) or TEMPERATURE.default
    check_temperature_range(kelvin)
    return kelvin


def check_temperature_range(temperature: float) -> None:
    """Raise InvalidInputError if `temperature`, in K, is outside the range of `predict`."""
    if not MIN_TEMPERATURE <= temperature <= MAX_TEMPERATURE:
        raise InvalidInputError(
            f"The model answers from {MIN_TEMPERATURE} to {MAX_TEMPERATURE} K, "
            f"not at {temperature:g} K."
        )
