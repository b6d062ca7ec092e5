import numpy as np
import pandas as pd
import pytest

from solvdata.errors import InvalidInputError
from solvdata.io.temperature import parse_temperature, parse_temperature_column


@pytest.mark.parametrize(
    ("value", "default_unit", "expected"),
    [
        (310, None, 310),
        ("310,5 K", None, 310.5),
        ("25", "C", 298.15),
        ("25 ℃", "K", 298.15),
        ("25 oC", None, 298.15),
        ("\N{MINUS SIGN}40 degrees Fahrenheit", None, 233.15),
        ("300 K", "C", 300),
        (" ", "C", None),
        (None, None, None),
    ],
)
def test_temperature_is_converted_to_kelvin(value, default_unit, expected):
    assert parse_temperature(value, default_unit) == expected


@pytest.mark.parametrize("value", [25, "-10", "-200 °C", "warm", "20-25 °C", "300 R", np.inf])
def test_invalid_temperature_is_rejected(value):
    with pytest.raises(InvalidInputError):
        parse_temperature(value)


def test_column_keeps_its_index_and_blank_cells():
    column = pd.Series([25, None, "300 K", "", 25], index=[3, 3, 2, 1, 0])
    expected = pd.Series([298.15, np.nan, 300, np.nan, 298.15], index=column.index)
    pd.testing.assert_series_equal(parse_temperature_column(column, "C"), expected)


def test_column_error_names_the_row():
    with pytest.raises(InvalidInputError, match="Row 5, T:"):
        parse_temperature_column(pd.Series([300, 25], index=[4, 5], name="T"))
