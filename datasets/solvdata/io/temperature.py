"""The parser of temperatures as users write them, such as ``298.15``, ``25 °C`` or ``77F``."""

import re
import unicodedata
from typing import TYPE_CHECKING, Literal

from solvdata.constants import ZERO_CELSIUS
from solvdata.errors import InvalidInputError
from solvdata.schema import TEMPERATURE, is_blank

if TYPE_CHECKING:
    import pandas as pd

type TemperatureUnit = Literal["K", "C", "F"]

# An optional unit, in lower case and without the degree sign, which is also typed as an "o".
UNIT_PATTERN = r"(?:deg(?:rees?)?|o(?=[cf]))?(?P<unit>kelvins?|k|celsius|c|fahrenheit|f)?"
_TEMPERATURE_PATTERN = re.compile(rf"(?P<number>[+-]?\d+[.,]?\d*(?:e[+-]?\d+)?){UNIT_PATTERN}")
_UNITS_BY_INITIAL: dict[str, TemperatureUnit] = {"k": "K", "c": "C", "f": "F"}


def get_matched_unit(match: re.Match[str]) -> TemperatureUnit | None:
    """Return the unit that the group ``unit`` of `match` spells, or None if it is empty."""
    return _UNITS_BY_INITIAL[match["unit"][0]] if match["unit"] else None


def parse_temperature(value: object, default_unit: TemperatureUnit | None = None) -> float | None:
    """Convert one temperature to kelvin.

    Parameters
    ----------
    value : str, float or None
        A number, optionally followed by a unit. A decimal comma is accepted.
    default_unit : {"K", "C", "F"}, optional
        The unit of a `value` that states none, such as its column's. The default is K.

    Returns
    -------
    float or None
        The temperature in K, or None if `value` is None or blank.

    Raises
    ------
    InvalidInputError
        If `value` is not a temperature, or is below the schema's lower limit of 150 K.

    Examples
    --------
    >>> parse_temperature("25", "C"), parse_temperature("77 °F"), parse_temperature("298,15")
    (298.15, 298.15, 298.15)
    """
    text = "" if value is None else unicodedata.normalize("NFKC", str(value)).casefold()
    if not (text := re.sub(r"[\s°]", "", text).replace("\N{MINUS SIGN}", "-")):
        return None
    if not (match := _TEMPERATURE_PATTERN.fullmatch(text)):
        raise InvalidInputError(f"{value!r} is not a temperature, such as 298.15 or 25 °C.")
    temperature = float(match["number"].replace(",", "."))
    unit = get_matched_unit(match) or default_unit or "K"
    if unit != "K":
        celsius = temperature if unit == "C" else (temperature - 32) / 1.8
        temperature = round(ZERO_CELSIUS + celsius, 6)
    if temperature < (minimum := TEMPERATURE.limits[0]):
        hint = f" {TEMPERATURE.limits_hint}" if unit == "K" else ""
        raise InvalidInputError(
            f"A temperature must be at least {minimum:g} K; got {temperature:g} K.{hint}"
        )
    return temperature


def parse_temperature_column(
    column: pd.Series, default_unit: TemperatureUnit | None = None
) -> pd.Series:
    """Apply `parse_temperature` to each cell of a column.

    Parameters
    ----------
    column : Series of shape (row_count,)
        Numbers or text.
    default_unit : {"K", "C", "F"}, optional
        The unit of the cells that state none. The default is K.

    Returns
    -------
    Series of shape (row_count,)
        Temperatures in K, with NaN for blank cells.

    Raises
    ------
    InvalidInputError
        If a cell is invalid. The message names the row and the column.
    """
    temperatures = {}
    for row_label, cell in column[~is_blank(column).to_numpy()].drop_duplicates().items():
        try:
            temperatures[cell] = parse_temperature(cell, default_unit)
        except InvalidInputError as error:
            raise InvalidInputError(f"Row {row_label}, {column.name}: {error}") from None
    return column.map(temperatures).astype(float)
