"""Conversion of a source's values to the definition of their quantity.

The parameters are stored with the source rows, so labels do not change with the solvent table or
with a library's version. No parameter discloses a label.
"""

import numpy as np
import pandas as pd

PARAMETER_COLUMNS = ("term", "limiting_molarity")


def convert_source_values(rows: pd.DataFrame, source_values: pd.Series) -> pd.Series:
    """Convert each source row's value to a label.

    Parameters
    ----------
    rows : DataFrame
        The source rows, with any of `PARAMETER_COLUMNS`. ``term`` is added to the value.
        ``limiting_molarity`` is the concentration c, in mol/L, that the source's definition of
        solubility S gives to the pure solute. The solubility per litre of solvent is then
        S/(1 − S/c). A row without c is not converted.
    source_values : Series of shape (row_count,)
        The values, with the index of `rows`.

    Returns
    -------
    Series of shape (row_count,)
        The labels; NaN where S is not below c.
    """
    values = source_values + rows.get("term", 0)
    if "limiting_molarity" in rows:
        solvent_fractions = 1 - (10**values / rows["limiting_molarity"]).fillna(0)
        values -= np.log10(solvent_fractions.where(solvent_fractions > 0))
    return values.rename(source_values.name)
