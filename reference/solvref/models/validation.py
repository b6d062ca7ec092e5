"""Validation of a model's input table against the schema."""

from collections.abc import Collection

import pandas as pd

from solvdata.errors import InvalidInputError
from solvdata.io.columns import standardise_columns
from solvdata.schema import INPUT_COLUMNS, drop_default_conditions, validate_rows
from solvref.featurisers import refuse_conditions


def validate_model_input(
    X: pd.DataFrame, model: object, accepted_conditions: Collection[str]
) -> pd.DataFrame:
    """Check that a table follows the schema and has only conditions that a model accepts.

    Parameters
    ----------
    X : DataFrame
        Rows with the standard column names and units. Unrelated columns are passed through.
    model : object
        The model, whose class is named in the error messages.
    accepted_conditions : collection of str
        The names of the conditions that may differ from their defaults.

    Returns
    -------
    DataFrame
        A validated copy, without the condition columns in which every row has the default.

    Raises
    ------
    InvalidInputError
        If a value is invalid, a row has another condition, or an input column has a non-standard
        name, such as ``T (K)``.
    """
    model_name = type(model).__name__
    if not isinstance(X, pd.DataFrame):
        raise InvalidInputError(
            f"{model_name} needs a pandas DataFrame with the columns solute and solvent; "
            f"got {type(X).__name__}."
        )
    # A condition under any other name would be ignored, which would change the answer.
    standard_names = standardise_columns(X.iloc[:0]).columns
    if nonstandard_names := [name for name in X.columns if name not in standard_names]:
        raise InvalidInputError(
            f"{model_name} reads only the standard column names ({', '.join(INPUT_COLUMNS)}); got "
            f"{nonstandard_names}. Convert the table with solvdata.io.columns.standardise_rows."
        )
    rows = drop_default_conditions(validate_rows(X))
    refuse_conditions(rows, model, accepted_conditions)
    return rows
