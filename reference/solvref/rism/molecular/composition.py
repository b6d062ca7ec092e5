"""Parsers for one number per component, as in ``water:0.7,methanol:0.3``."""

import re
from collections import Counter
from collections.abc import Mapping

import solvdata
from solvdata.errors import InvalidInputError

from .ions import parse_ions

_COMPONENT_PATTERN = r"\s*(\S.*?)\s*:\s*(-?\d*\.?\d+(?:[eE][-+]?\d+)?)(?:\s*[,;]|\s|$)"
_MAX_PARSED_LENGTH = 2000
_FRACTION_SUM_TOLERANCE = 1.001e-3


def parse_composition(text: str) -> str | dict[str, float]:
    """Parse a solvent that may be a mixture.

    Parameters
    ----------
    text : str
        A name, a SMILES, or components with their mole fractions.

    Returns
    -------
    str or dict
        The mole fraction of each component, or `text` if it is not a mixture.

    Examples
    --------
    >>> parse_composition("1,4-dioxane:0.25,water:0.75")
    {'1,4-dioxane': 0.25, 'water': 0.75}
    """
    component_count = len(re.findall(_COMPONENT_PATTERN, text[:_MAX_PARSED_LENGTH]))
    # A colon before an integer also occurs in SMILES, as in c:1.
    if component_count == 0 or (component_count == 1 and not re.search(r":\s*\d*\.\d", text)):
        return text
    return _parse_named_values(text, "mole fraction", "water:0.7,CO:0.3")


def parse_attraction(text: str) -> float | dict[str, float]:
    """Parse attraction factors.

    Parameters
    ----------
    text : str
        One number, or components with their factors.

    Returns
    -------
    float or dict
        The factor of all molecules, or that of each named one.

    Examples
    --------
    >>> parse_attraction("isooctane:-0.2")
    {'isooctane': -0.2}
    """
    try:
        return float(text)
    except ValueError:
        return _parse_named_values(text, "attraction factor", "0.9, or ethanol:0.9,water:1")


def _parse_named_values(text: str, value_name: str, example: str) -> dict[str, float]:
    if len(text) > _MAX_PARSED_LENGTH:
        raise InvalidInputError(
            f"A list of components may have at most {_MAX_PARSED_LENGTH} characters, "
            f"not {len(text)}."
        )
    components = re.findall(_COMPONENT_PATTERN, text)
    if (remainder := re.sub(_COMPONENT_PATTERN, "", text).strip()) or not components:
        raise InvalidInputError(f"{remainder!r} has no {value_name}. Write it as {example}.")
    if len(dict(components)) < len(components):
        raise InvalidInputError(f"{text!r} names a component twice.")
    return {name: float(value) for name, value in components}


def get_component_names(composition: str | Mapping[str, float]) -> dict[str, str]:
    """Map each molecule of a solvent to the name or SMILES that the user first wrote for it.

    Parameters
    ----------
    composition : str or mapping
        As for `resolve_components`.

    Returns
    -------
    dict
        The user's text, by canonical SMILES. Ions are omitted.
    """
    names = [composition] if isinstance(composition, str) else list(composition)
    return {
        solvdata.find_solvent(name): name.strip() for name in names[::-1] if not parse_ions(name)
    }


def resolve_components(
    composition: str | Mapping[str, float],
) -> tuple[dict[str, float], dict[str, float]]:
    """Identify the molecules and the ions of a solvent.

    Parameters
    ----------
    composition : str or mapping
        A name or a SMILES, or the mole fraction of each component.

    Returns
    -------
    molecule_amounts : dict
        Moles per mole of components, by canonical SMILES.
    ion_amounts : dict
        The same by element. One mole of a salt gives one mole of each ion.

    Raises
    ------
    InvalidInputError
        If a fraction is not positive, their sum is not 1, or all components are ions.
    """
    fractions = {composition: 1.0} if isinstance(composition, str) else composition
    is_normalised = abs(sum(fractions.values()) - 1) <= _FRACTION_SUM_TOLERANCE
    if not is_normalised or min(fractions.values()) <= 0:
        listing = ", ".join(f"{fraction:g}" for fraction in fractions.values())
        raise InvalidInputError(
            f"The mole fractions must be above 0 and sum to 1, and are {listing}."
        )
    molecule_amounts: Counter[str] = Counter()
    ion_amounts: Counter[str] = Counter()
    for name, fraction in fractions.items():
        if elements := parse_ions(name):
            ion_amounts.update(dict.fromkeys(elements, fraction))
        else:
            molecule_amounts.update({solvdata.find_solvent(name): fraction})
    if not molecule_amounts:
        raise InvalidInputError("A salt needs a solvent, as in water:0.998,NaCl:0.002.")
    return dict(molecule_amounts), dict(ion_amounts)
