"""What a row is: its quantity, its conditions, its key and its validation.

A row has a ``solute``, a ``solvent``, optionally a value for each of `CONDITIONS`, and optionally
a label, in the column that is named after one of `QUANTITIES`. To add a quantity or a condition,
define one record, and list it in that table.

This module knows only the standard column names and units; `solvdata.io.columns` converts a user's
table to them. pandas is imported on first use, because every command reads the records at start-up.
"""

# Without this, `inspect.signature` fails on the names that only the type checker imports.
from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .constants import ROOM_TEMPERATURE, ZERO_CELSIUS
from .errors import InvalidInputError, build_unknown_name_error

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, slots=True, kw_only=True)
class Quantity:
    """What a label measures.

    Attributes
    ----------
    name : str
        The name of the label's column.
    symbol : str
        The symbol in tables and figures.
    unit : str
        The unit of labels, predictions and errors.
    limits : tuple of float
        The lowest and the highest valid label, in `unit`.
    default_noise : float
        The RMSE between independent measurements, in `unit`, where a data set states none.
    excluded_conditions : tuple of str
        The names of the conditions that have no meaning for this quantity.
    """

    name: str
    symbol: str
    unit: str
    limits: tuple[float, float]
    default_noise: float
    excluded_conditions: tuple[str, ...] = ()

    @property
    def axis_title(self) -> str:
        """The symbol and the unit, such as ``ΔG (kcal/mol)``."""
        return f"{self.symbol} ({self.unit})"

    def validate_values(self, column: pd.Series) -> pd.Series:
        """Convert labels to floats.

        Parameters
        ----------
        column : Series of shape (row_count,)
            Labels in `unit`.

        Returns
        -------
        Series of shape (row_count,)

        Raises
        ------
        InvalidInputError
            If a label is missing, is not a number, or is outside `limits`.
        """
        values = _convert_to_floats(column)
        _check_numbers(column, values, self.name, self.unit, self.limits)
        return values


@dataclass(frozen=True, slots=True, kw_only=True)
class MoleculeCondition:
    """An optional column of SMILES. An empty cell means that there is no such molecule.

    Attributes
    ----------
    name : str
        The name of the column.
    default_description : str
        What a row with an empty cell means, for messages.
    key_template : str
        The suffix of ``pair_id``, with ``{}`` for the molecule's identifier.
    """

    name: str
    default_description: str
    key_template: str

    @property
    def default(self) -> float:
        """The value of an empty cell, NaN."""
        return math.nan

    def validate_values(self, column: pd.Series) -> pd.Series:
        """Replace the blank cells of `column` by NaN. `solvdata.identify` parses the SMILES."""
        return column.mask(is_blank(column))

    def is_default(self, column: pd.Series) -> pd.Series:
        """Return a Boolean mask of the cells of `column` that name no molecule."""
        return is_blank(column)

    @property
    def key_column(self) -> str:
        """The column from which `format_key_suffixes` takes its values."""
        return f"{self.name}_id"

    def format_key_suffixes(self, molecule_ids: pd.Series) -> pd.Series:
        """Format the ``pair_id`` suffix of each of `molecule_ids`; it is empty for NaN."""
        prefix, suffix = self.key_template.split("{}")
        return (prefix + molecule_ids.astype("str") + suffix).where(molecule_ids.notna(), "")


@dataclass(frozen=True, slots=True, kw_only=True)
class NumericCondition:
    """An optional column of numbers.

    Attributes
    ----------
    name : str
        The name of the column.
    unit : str
        The unit of all values here and in the column. It is empty for a ratio.
    default : float
        The value of an empty cell, or of a table without the column.
    key_template : str
        The suffix of ``pair_id``, with ``{}`` for the value. It must differ between conditions.
    decimals : int
        The number of decimals to which values are rounded.
    tolerance : float
        A value that is closer than this to `default` is a rounded form of `default`.
    limits : tuple of float
        The lowest and the highest valid value.
    limits_hint : str
        A sentence that is appended to the error for a value outside `limits`.
    """

    name: str
    unit: str
    default: float
    key_template: str
    decimals: int = 2
    tolerance: float = 0.0
    limits: tuple[float, float] = (-math.inf, math.inf)
    limits_hint: str = ""

    @property
    def default_description(self) -> str:
        """What a row with an empty cell means, for messages."""
        return f"{self.default:g} {self.unit}".strip()

    def validate_values(self, column: pd.Series) -> pd.Series:
        """Convert a column to rounded floats, with `default` for blank cells.

        Parameters
        ----------
        column : Series of shape (row_count,)
            Values in `unit`.

        Returns
        -------
        Series of shape (row_count,)

        Raises
        ------
        InvalidInputError
            If a value is not a number, or is outside `limits`.
        """
        values = _convert_to_floats(column).mask(is_blank(column), self.default)
        _check_numbers(column, values, self.name, self.unit, self.limits, self.limits_hint)
        return self.round_values(values)

    def round_values(self, values: pd.Series) -> pd.Series:
        """Round `values` to `decimals`."""
        return values.round(self.decimals)

    def is_default(self, values: Any) -> Any:
        """Test whether a number, or each number of an array, is within `tolerance` of `default`."""
        return (values == self.default) | (abs(values - self.default) < self.tolerance)

    @property
    def key_column(self) -> str:
        """The column from which `format_key_suffixes` takes its values."""
        return self.name

    def format_key_suffixes(self, values: pd.Series) -> pd.Series:
        """Format the ``pair_id`` suffix of each of `values`; it is empty for exactly `default`."""
        import pandas as pd

        codes, distinct_values = values.factorize(use_na_sentinel=False)
        suffixes = [
            "" if value == self.default else self.key_template.format(f"{value:.{self.decimals}f}")
            for value in distinct_values.tolist()
        ]
        return pd.Series(pd.array(suffixes, dtype="str").take(codes), values.index)


@dataclass(frozen=True, slots=True, kw_only=True)
class FractionCondition(NumericCondition):
    """A mole fraction in a mixture of two components."""

    def round_values(self, values: pd.Series) -> pd.Series:
        """Round `values` to `decimals`, so that the results for x and 1 − x add up to 1."""
        # The first rounding removes floating-point error, so that a tie always goes to even.
        scale = 10**self.decimals
        return (values * scale).round(6).round() / scale


type Condition = MoleculeCondition | NumericCondition

# The free energy of transfer into the solvent, at 1 mol/L in both phases.
DG = Quantity(name="dg", symbol="ΔG", unit="kcal/mol", limits=(-200.0, 200.0), default_noise=0.3)
# The decimal logarithm of a solid's solubility, in moles of solute per litre of solvent. With the
# solute's mole fraction x, that solubility is x/(1 − x) times the solvent's molarity.
LOG_S = Quantity(
    name="log_s",
    symbol="log S",
    unit="log10 mol/L",
    limits=(-20.0, 5.0),
    default_noise=0.5,
    excluded_conditions=("solvent2",),
)

# The phase that the solute leaves.
SOLVENT2 = MoleculeCondition(
    name="solvent2", default_description="transfer from the gas", key_template="-{}"
)
TEMPERATURE = NumericCondition(
    name="temperature",
    unit="K",
    default=ROOM_TEMPERATURE,
    key_template="-{}K",
    tolerance=0.5,  # Tables write 298.15 as 298 or 298.2.
    limits=(150.0, math.inf),  # No common solvent is liquid below 150 K; many are at 150 °C.
    limits_hint=f"If it is in °C, add {ZERO_CELSIUS} or state the unit.",
)
# A second component of the solvent, and its mole fraction in the mixture without the solute.
COSOLVENT = MoleculeCondition(
    name="cosolvent", default_description="a pure solvent", key_template="-with-{}"
)
COSOLVENT_FRACTION = FractionCondition(
    name="cosolvent_fraction",
    unit="",
    default=0.0,
    key_template="-x{}",
    decimals=6,
    limits=(0.0, 1.0),
    limits_hint="It is a mole fraction, not a percentage.",
)

QUANTITIES: dict[str, Quantity] = {quantity.name: quantity for quantity in (DG, LOG_S)}
# Columns and key suffixes come in this order. Append new records, so that stored keys stay valid.
CONDITIONS: dict[str, Condition] = {
    condition.name: condition
    for condition in (SOLVENT2, TEMPERATURE, COSOLVENT, COSOLVENT_FRACTION)
}

PAIR_COLUMNS = ("solute", "solvent")
MIXTURE_COLUMNS = (COSOLVENT.name, COSOLVENT_FRACTION.name)
MOLECULE_COLUMNS = (
    *PAIR_COLUMNS,
    *(name for name, condition in CONDITIONS.items() if isinstance(condition, MoleculeCondition)),
)
INPUT_COLUMNS = (*PAIR_COLUMNS, *CONDITIONS)  # all that a model's X can have


def get_quantity(name: str) -> Quantity:
    """Return the record of the quantity whose column is `name`, such as ``"dg"``."""
    if name not in QUANTITIES:
        raise build_unknown_name_error("quantity", name, QUANTITIES)
    return QUANTITIES[name]


def get_conditions(rows: pd.DataFrame) -> list[Condition]:
    """Return the records of the conditions that are columns of `rows`, in the standard order."""
    return [condition for name, condition in CONDITIONS.items() if name in rows]


def is_blank(column: pd.Series) -> pd.Series:
    """Return a Boolean mask of the cells of `column` that are missing or hold only whitespace."""
    if column.dtype.kind in "iuf":
        return column.isna()
    return column.isna() | (column.astype(str).str.strip() == "")


def check_columns(rows: pd.DataFrame, required_names: Sequence[str]) -> None:
    """Raise InvalidInputError unless `rows` has exactly one column of each of `required_names`."""
    column_names = list(rows.columns)
    if missing_names := [name for name in required_names if name not in column_names]:
        raise InvalidInputError(
            f"The table needs the column {' and '.join(missing_names)}; it has {column_names}."
        )
    if repeated_names := [name for name in required_names if column_names.count(name) > 1]:
        raise InvalidInputError(
            f"The table must have one column {repeated_names[0]}; it is given twice or more."
        )


def validate_rows(rows: pd.DataFrame, quantity: Quantity | None = None) -> pd.DataFrame:
    """Check a table that has the standard column names and units.

    Parameters
    ----------
    rows : DataFrame
        ``solute``, ``solvent`` and any of `CONDITIONS`. Other columns are passed through.
    quantity : Quantity, optional
        If given, its column of labels is required and checked too.

    Returns
    -------
    DataFrame
        A copy in which labels and numeric conditions are floats, blank conditions have their
        defaults, and mixtures are as `standardise_mixtures` writes them.

    Raises
    ------
    InvalidInputError
        If a column is missing or repeated, a value is invalid, or a row has only one of
        ``cosolvent`` and ``cosolvent_fraction``. The message names the row.
    """
    label_records = [] if quantity is None else [quantity]
    records: list[Quantity | Condition] = [*label_records, *get_conditions(rows)]
    check_columns(rows, [*PAIR_COLUMNS, *(record.name for record in records)])
    valid_rows = rows.assign(**{r.name: r.validate_values(rows[r.name]).array for r in records})
    if quantity is not None:
        _check_excluded_conditions(valid_rows, quantity)
    if not any(name in rows for name in MIXTURE_COLUMNS):
        return valid_rows
    _check_mixture_columns(rows)
    defaults = {name: CONDITIONS[name].default for name in MIXTURE_COLUMNS if name not in rows}
    return standardise_mixtures(valid_rows.assign(**defaults))


def standardise_mixtures(rows: pd.DataFrame) -> pd.DataFrame:
    """Write each mixture with its major component as ``solvent``.

    A fraction of 0 or 1, or the same molecule twice, becomes a pure solvent: no ``cosolvent``, and
    a fraction of 0. In an equimolar mixture, ``solvent`` is the molecule whose text sorts first.
    Molecules are compared as text, so the result is unique only for canonical SMILES.

    Parameters
    ----------
    rows : DataFrame
        ``solvent``, and either both or neither of `MIXTURE_COLUMNS`, with valid values.

    Returns
    -------
    DataFrame
        A copy in which ``cosolvent_fraction`` is from 0 to 0.5; `rows` if it has no such column.
    """
    if COSOLVENT_FRACTION.name not in rows:
        return rows
    solvents, cosolvents = rows["solvent"], rows[COSOLVENT.name]
    solvent_texts, cosolvent_texts = solvents.astype(str), cosolvents.astype(str)
    fractions = COSOLVENT_FRACTION.round_values(rows[COSOLVENT_FRACTION.name])
    is_swapped = (fractions > 0.5) | ((fractions == 0.5) & (cosolvent_texts < solvent_texts))
    fractions = COSOLVENT_FRACTION.round_values(fractions.mask(is_swapped, 1 - fractions))
    is_pure = (fractions == 0) | (cosolvent_texts == solvent_texts)
    solvents, cosolvents = solvents.astype(object), cosolvents.astype(object)
    columns = {
        "solvent": solvents.mask(is_swapped, cosolvents).infer_objects(),
        COSOLVENT.name: cosolvents.mask(is_swapped, solvents).mask(is_pure).infer_objects(),
        COSOLVENT_FRACTION.name: fractions.mask(is_pure, 0.0),
    }
    return rows.assign(**columns)


def drop_default_conditions(rows: pd.DataFrame) -> pd.DataFrame:
    """Drop the condition columns in which every row has the default.

    Parameters
    ----------
    rows : DataFrame
        The result of `validate_rows`.

    Returns
    -------
    DataFrame
        A copy with the remaining conditions as its last columns. In these, a value within the
        condition's tolerance of the default is replaced by the default.
    """
    reduced_rows = rows.drop(columns=list(CONDITIONS), errors="ignore")
    for condition in get_conditions(rows):
        column = rows[condition.name]
        if not (is_default := condition.is_default(column)).all():
            reduced_rows[condition.name] = column.mask(is_default, condition.default).array
    return reduced_rows


def build_pair_ids(rows: pd.DataFrame) -> pd.Series:
    """Build each row's key: ``solute_id-solvent_id``, then a suffix for each condition.

    A default adds no suffix, so a row has the same key whichever columns its table has.

    Parameters
    ----------
    rows : DataFrame
        ``solute_id``, ``solvent_id``, and the ``key_column`` of any of `CONDITIONS`.

    Returns
    -------
    Series of shape (row_count,)
        The ``pair_id`` of each row.
    """
    pair_ids = rows["solute_id"] + "-" + rows["solvent_id"]
    for condition in CONDITIONS.values():
        if condition.key_column in rows:
            suffixes = condition.format_key_suffixes(rows[condition.key_column])
            pair_ids += suffixes.astype(pair_ids.dtype)
    return pair_ids.rename("pair_id")


def _check_excluded_conditions(rows: pd.DataFrame, quantity: Quantity) -> None:
    for condition in get_conditions(rows):
        if (name := condition.name) not in quantity.excluded_conditions:
            continue
        if not (is_default := condition.is_default(rows[name])).all():
            index = is_default.argmin()
            raise InvalidInputError(
                f"Row {rows.index[index]}: {name} must be empty for {quantity.name}; got "
                f"{rows[name].iloc[index]!r}. A mixed solvent has {' and '.join(MIXTURE_COLUMNS)}."
            )


def _check_mixture_columns(rows: pd.DataFrame) -> None:
    """Raise for the first row that lacks half of a mixture. A fraction of 0 needs no cosolvent."""
    cells = rows.loc[:, rows.columns.isin(MIXTURE_COLUMNS)].reindex(columns=MIXTURE_COLUMNS)
    cosolvents, fractions = cells[COSOLVENT.name], cells[COSOLVENT_FRACTION.name]
    masks_by_problem = {
        "a cosolvent needs its mole fraction in cosolvent_fraction; got none": (
            ~is_blank(cosolvents) & is_blank(fractions)
        ),
        "a cosolvent_fraction above 0 needs a cosolvent; got none": (
            is_blank(cosolvents) & (_convert_to_floats(fractions) > 0)
        ),
        "a mixture needs a solvent besides its cosolvent; got none": (
            ~is_blank(cosolvents) & is_blank(rows["solvent"])
        ),
    }
    for problem, mask in masks_by_problem.items():
        if mask.any():
            raise InvalidInputError(f"Row {rows.index[mask.argmax()]}: {problem}.")


def _convert_to_floats(column: pd.Series) -> pd.Series:
    import pandas as pd

    return pd.to_numeric(column, errors="coerce").astype(float)


def _check_numbers(
    cells: pd.Series,
    values: pd.Series,
    name: str,
    unit: str,
    limits: tuple[float, float],
    limits_hint: str = "",
) -> None:
    """Raise for the first of `cells` whose value is not finite or is outside `limits`."""
    lower, upper = limits
    is_finite = values.abs() < math.inf
    if (is_valid := is_finite & values.between(lower, upper)).all():
        return
    index = is_valid.argmin()
    prefix, cell = f"Row {cells.index[index]}: {name} must be", cells.tolist()[index]
    if not is_finite.iloc[index]:
        raise InvalidInputError(f"{prefix} a finite number; got {cell!r}.")
    bounds = f"at least {lower:g}" if upper == math.inf else f"from {lower:g} to {upper:g}"
    raise InvalidInputError(
        f"{prefix} {f'{bounds} {unit}'.strip()}; got {cell}. {limits_hint}".strip()
    )
