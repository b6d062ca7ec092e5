"""`predict`: solvation free energies and partition coefficients for a user's table."""

import logging
from collections.abc import Callable, Collection, Sequence

import numpy as np
import pandas as pd

from solvdata.constants import KJ_PER_KCAL
from solvdata.errors import InvalidInputError, build_unknown_name_error
from solvdata.io.columns import get_condition_name, get_molecule_role
from solvdata.schema import TEMPERATURE

from .batches import predict_batches
from .cells import parse_temperature_argument
from .input_table import InputTable
from .predictor import Predictor

logger = logging.getLogger(__name__)

UNIT_FACTORS = {"kcal": 1.0, "kj": KJ_PER_KCAL}


def predict(
    pairs: pd.DataFrame | str | Sequence[str],
    solvent: str | Sequence[str] | None = None,
    solvent2: str | None = None,
    *,
    temperature: float | str | None = None,
    temperature_column: str | None = None,
    unit: str = "kcal",
    parent: bool = False,
    jobs: int | None = None,
    predictor: Predictor | None = None,
    progress_callback: Callable[[int], None] | None = None,
) -> pd.DataFrame:
    """Predict solvation free energies, with their uncertainties and derived properties.

    Parameters
    ----------
    pairs : DataFrame, dict, str or sequence of str
        A table with the columns ``solute`` and ``solvent``, or one or more solutes' SMILES. A
        column such as ``SMILES`` or ``solvent_smiles`` takes precedence over the names beside it.
    solvent : str or sequence of str, optional
        Names or SMILES. Each row is repeated for each, and the table's own solvents are not used.
    solvent2 : str, optional
        A second solvent for every row, which adds log P.
    temperature : float or str, optional
        The temperature of every row: a number in K, or text with a unit, such as ``"60C"``. The
        default is the table's column of temperatures, or else 298.15 K.
    temperature_column : str, optional
        The name of that column, if it is not an accepted name such as ``T (K)``.
    unit : {"kcal", "kj"}
        The unit of the energies, per mole.
    parent : bool
        Replace a salt, a solvate or an ion by its neutral parent.
    jobs : int, optional
        The maximum number of processes for a long table. The default is one per core, up to 8.
    predictor : Predictor, optional
        The model. The default is the pretrained `hybrid`.
    progress_callback : callable, optional
        Called with the number of rows in each finished batch.

    Returns
    -------
    DataFrame
        The input rows in order, with their index and columns, and these new columns. An input
        column that has one of their names gains the suffix ``_input``.

        - ``temperature`` in K and ``smiles``: the temperature and the solute that were used.
        - ``dg``, its ``sigma``, and ``dh``: from the gas phase into ``solvent``, in `unit`.
        - ``henry``: Henry's constant in Pa m³/mol.
        - ``log_p`` and ``log_p_sigma``, if there is a ``solvent2``: log₁₀ of the concentration in
          ``solvent`` over that in ``solvent2``. Octanol and water are mutually saturated.
        - ``in_training``, ``warning``, and ``error`` for a row without a prediction.

    Raises
    ------
    InvalidInputError
        If an argument is invalid, or a column is missing or ambiguous.
    MissingDependencyError
        If ONNX Runtime is not installed.

    Examples
    --------
    >>> float(predict("CCO", "water")["dg"].round().item())
    -5.0
    """
    if (unit_factor := UNIT_FACTORS.get(unit.lower().removesuffix("/mol"))) is None:
        raise build_unknown_name_error("unit", unit, UNIT_FACTORS)
    if jobs is not None and jobs < 1:
        raise InvalidInputError(f"jobs must be 1 or more, or None for the default; got {jobs}.")
    table = pd.DataFrame([pairs] if isinstance(pairs, str) else pairs)
    if list(table.columns) == [0]:
        table = table.set_axis(["solute"], axis=1)

    solvent_columns: dict[str, str | list[str]] = {}
    if solvent is not None:
        solvents = [solvent] if isinstance(solvent, str) else list(solvent)
        solvent_columns["solvent"] = solvents * len(table)
        table = table.iloc[np.arange(len(table)).repeat(len(solvents))]
    if solvent2:
        solvent_columns["solvent2"] = solvent2
    model_input = _drop_overridden_columns(table, solvent_columns).assign(**solvent_columns)
    if temperature is not None:
        _check_no_temperature_column(table, temperature, temperature_column)
        model_input[TEMPERATURE.name] = parse_temperature_argument(temperature)

    input_table, batches = InputTable(model_input, parent, temperature_column), []
    for batch in predict_batches(input_table, predictor, unit_factor, jobs):
        batches.append(batch)
        if progress_callback:
            progress_callback(len(batch))
    output = pd.concat(batches).sort_index().set_axis(table.index)
    new_columns = solvent_columns | dict(output.items())
    new_names = {name: _find_unused_name(name, table.columns) for name in new_columns}
    result = table.rename(columns=new_names).assign(**new_columns)
    result.attrs = getattr(pairs, "attrs", {})
    return result


def _drop_overridden_columns(table: pd.DataFrame, roles: Collection[str]) -> pd.DataFrame:
    """Drop the columns that give the molecules of `roles`, and log a warning for each."""
    retained_indices = []
    for index, name in enumerate(table.columns):
        if (role := get_molecule_role(name)) in roles:
            logger.warning("The column %r is not used, because %s is given separately.", name, role)
        else:
            retained_indices.append(index)
    return table.iloc[:, retained_indices]


def _check_no_temperature_column(
    table: pd.DataFrame, temperature: float | str, temperature_column: str | None
) -> None:
    names = (name for name in table.columns if get_condition_name(name) == TEMPERATURE.name)
    if (name := temperature_column or next(names, None)) is not None:
        raise InvalidInputError(
            f"temperature={temperature!r} conflicts with the column {name!r}; pass only one."
        )


def _find_unused_name(name: str, used_names: Collection[str]) -> str:
    while name in used_names:
        name += "_input"
    return name
