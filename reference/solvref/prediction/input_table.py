"""Conversion of a user's table to canonical rows, with an error message for each invalid row."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import copy
from functools import partial, reduce
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

import solvdata
from solvdata.errors import DataError, InvalidInputError
from solvdata.io.columns import (
    ColumnLayout,
    get_condition_name,
    get_molecule_role,
    get_temperature_unit,
)
from solvdata.io.temperature import parse_temperature
from solvdata.schema import (
    CONDITIONS,
    COSOLVENT,
    COSOLVENT_FRACTION,
    MIXTURE_COLUMNS,
    PAIR_COLUMNS,
    SOLVENT2,
    TEMPERATURE,
    NumericCondition,
)
from solvref.uncertainty import ApplicabilityDomain

from .cells import check_temperature_range, parse_molecule_cell

_SUPPORTED_COLUMNS = (*PAIR_COLUMNS, SOLVENT2.name, TEMPERATURE.name)
# Unquoted in a CSV file, a name such as N,N-dimethylformamide leaves a cell that is valid SMILES.
_LOCANT_ELEMENTS = ["N", "O", "P", "S"]
_LOCANTS = re.compile(r"[NOPS](, ?([NOPS]|\d+)['′’]*)+\W*(?i:di|tri|tetra|penta|hexa|bis|dm)")
_MAX_LOCANT_COUNT = 6  # as in N,N,N',N',N'',N''-hexamethylphosphoramide


class ParsedRows(NamedTuple):
    """The result of `InputTable.parse`. Both attributes are indexed by row number.

    Attributes
    ----------
    rows : DataFrame
        Canonical ``solute`` and ``solvent``, ``temperature`` in K, and ``solvent2`` if the table
        has it.
    errors : Series
        The first error message of each row, or a missing value if it is valid.
    """

    rows: pd.DataFrame
    errors: pd.Series


class InputTable:
    """The cells of a user's table that `predict` reads, as text, with rows numbered from 0.

    Parameters
    ----------
    table : DataFrame
        The table, with the user's column names.
    use_parent : bool
        Replace each solute that is a salt, a solvate or an ion by its neutral parent.
    temperature_column : str, optional
        The name of the column of temperatures, if it is not one of the accepted names.

    Raises
    ------
    InvalidInputError
        If a column is missing or ambiguous.
    """

    def __init__(
        self, table: pd.DataFrame, use_parent: bool = False, temperature_column: str | None = None
    ) -> None:
        self._use_parent = use_parent
        self._column_names = list(map(str, table.columns))
        self._row_numbers = pd.RangeIndex(len(table))
        self._layout = layout = ColumnLayout.from_names(list(table.columns), temperature_column)
        self._unsupported_conditions = {
            index: name
            for index, column_name in enumerate(table.columns)
            if (name := get_condition_name(column_name) or get_molecule_role(column_name))
            and name not in _SUPPORTED_COLUMNS
        }
        indices = {*layout.smiles_indices.values(), *layout.temperature_indices}
        indices.update(self._unsupported_conditions)
        indices.update(*map(self._get_locant_columns, layout.name_indices.values()))
        self._cells = {index: _convert_to_text(table.iloc[:, index]) for index in indices}
        if layout.has_ambiguous_smiles:
            self._check_ambiguous_smiles_column()

    def split_batches(self, max_solute_count: int, max_row_count: int) -> Iterator[Self]:
        """Split the table into batches, each of which has solutes of similar size.

        A batch's cost is mostly that of its distinct solutes, so each solute's rows stay together.

        Parameters
        ----------
        max_solute_count, max_row_count : int
            The limits of one batch.

        Yields
        ------
        InputTable
            Rows that keep their numbers. An empty table yields one empty batch.
        """
        solute_index = (self._layout.name_indices | self._layout.smiles_indices)["solute"]
        codes, solutes = pd.factorize(self._cells[solute_index])
        length_ranks = np.argsort(np.argsort(list(map(len, solutes)), kind="stable"))[codes]
        boundaries = np.bincount(length_ranks // max_solute_count).cumsum()[:-1]
        for group in np.split(np.argsort(length_ranks, kind="stable"), boundaries):
            for indices in np.split(group, range(max_row_count, len(group), max_row_count)):
                batch = copy(self)
                batch._row_numbers = self._row_numbers[indices]
                batch._cells = {key: cells.iloc[indices] for key, cells in self._cells.items()}
                yield batch

    def parse(self, domain: ApplicabilityDomain) -> ParsedRows:
        """Parse the molecules and the temperature of each row.

        Parameters
        ----------
        domain : ApplicabilityDomain
            The model's domain.

        Returns
        -------
        ParsedRows
        """
        roles = [role for role in self._layout.roles if role in _SUPPORTED_COLUMNS]
        columns = {role: self._parse_molecules(role, domain) for role in roles}
        columns[TEMPERATURE.name] = self._parse_temperatures()
        return ParsedRows(
            pd.DataFrame({name: values for name, (values, _) in columns.items()}),
            reduce(
                _merge_errors,
                [*(errors for _, errors in columns.values()), *self._iter_condition_errors()],
            ),
        )

    def _iter_condition_errors(self) -> Iterator[pd.Series]:
        """Yield, for each column that `predict` cannot use, the errors of the rows that need it."""
        numbers = {
            index: pd.to_numeric(self._cells[index], errors="coerce")
            for index in self._unsupported_conditions
        }
        has_zero_fraction = pd.Series(False, self._row_numbers)
        for index, name in self._unsupported_conditions.items():
            if name == COSOLVENT_FRACTION.name:
                has_zero_fraction |= numbers[index] == 0
        for index, name in self._unsupported_conditions.items():
            condition, cells = CONDITIONS[name], self._cells[index]
            is_default = cells.str.strip() == ""
            if isinstance(condition, NumericCondition):
                is_default |= condition.is_default(numbers[index])
            elif condition is COSOLVENT:
                is_default |= has_zero_fraction
            default = (COSOLVENT if name in MIXTURE_COLUMNS else condition).default_description
            yield (f"{name}: predict supports only {default}; got " + cells + ".").mask(is_default)

    def _parse_molecules(
        self, role: str, domain: ApplicabilityDomain
    ) -> tuple[pd.Series, pd.Series]:
        """Parse the SMILES column of `role`. A solvent's empty cell falls back to its name."""
        name_index = self._layout.name_indices.get(role)
        smiles_index = self._layout.smiles_indices.get(role)
        is_optional = role not in PAIR_COLUMNS
        parse = partial(parse_molecule_cell, role=role, use_parent=self._use_parent, domain=domain)
        smiles, errors = (pd.Series(None, self._row_numbers, dtype=object) for _ in range(2))
        remaining_rows = self._row_numbers
        if smiles_index is not None:
            cells = self._cells[smiles_index]
            if is_optional or (role != "solute" and name_index is not None):
                cells = cells[cells != ""]
            smiles[cells.index], errors[cells.index] = _parse_cells(
                cells, role, partial(parse, is_smiles_column=True)
            )
            remaining_rows = remaining_rows.difference(cells.index)
        if name_index is not None:
            cells = self._cells[name_index].loc[remaining_rows]
            if is_optional:
                cells = cells[cells != ""]
            smiles[cells.index], errors[cells.index] = _parse_cells(
                cells, role, partial(parse, is_smiles_column=False)
            )
            for row_number, name in self._find_split_names(name_index, cells):
                errors[row_number] = (
                    f"{role}: a comma has split {name!r} over several cells. Put it in "
                    "quotation marks, or separate the cells with semicolons."
                )
        return smiles, errors

    def _parse_temperatures(self) -> tuple[pd.Series, pd.Series]:
        """Take each row's first temperature, in K, which any other column must agree with."""
        temperatures = pd.Series(np.nan, self._row_numbers)
        errors = pd.Series(None, self._row_numbers, dtype=object)
        for index in self._layout.temperature_indices:
            name = self._column_names[index]
            parse = partial(parse_temperature, default_unit=get_temperature_unit(name))
            values, parse_errors = _parse_cells(self._cells[index], name, parse)
            values = values.astype(float)
            _, range_errors = _parse_cells(values.dropna(), name, check_temperature_range)
            has_conflict = (values - temperatures).abs() > TEMPERATURE.tolerance
            conflict_message = f"{name}: another column has another value."
            errors = _merge_errors(errors, parse_errors.mask(has_conflict, conflict_message))
            errors = _merge_errors(errors, range_errors)
            temperatures = temperatures.fillna(values)
        return temperatures.mask(temperatures.isna() & errors.isna(), TEMPERATURE.default), errors

    def _get_locant_columns(self, index: int) -> range:
        """Return the indices of the columns over which a name that starts at `index` can extend."""
        return range(index, min(index + _MAX_LOCANT_COUNT, len(self._column_names)))

    def _find_split_names(self, index: int, cells: pd.Series) -> Iterator[tuple[int, str]]:
        """Yield the row number and the text of each name that commas have split."""
        row_numbers = cells.index[cells.isin(_LOCANT_ELEMENTS)]
        columns = (self._cells[i].loc[row_numbers] for i in self._get_locant_columns(index))
        for row_number, *row_cells in zip(row_numbers, *columns, strict=True):
            if match := _LOCANTS.match(",".join(row_cells)):
                yield row_number, ",".join(row_cells[: match[0].count(",") + 1])

    def _check_ambiguous_smiles_column(self) -> None:
        """Reject a column that is named only SMILES if it has the solvent in every row."""
        smiles_index, name_indices = (
            self._layout.smiles_indices["solute"],
            self._layout.name_indices,
        )
        columns = (
            self._cells[i] for i in (smiles_index, name_indices["solvent"], name_indices["solute"])
        )
        differs_from_solute = False
        for cell, solvent, solute in set(zip(*columns, strict=True)):
            smiles = _parse_or_none(solvdata.canonical, cell)
            if smiles != _parse_or_none(solvdata.find_solvent, solvent):
                return
            differs_from_solute |= smiles != _parse_or_none(solvdata.canonical, solute)
        if differs_from_solute:
            raise InvalidInputError(
                f"The column {self._column_names[smiles_index]} holds the solvent in every row. "
                "Rename it to solvent_smiles, or to solute_smiles if it is the solute's."
            )


def _convert_to_text(column: pd.Series) -> pd.Series:
    return pd.Series(list(map(str, column.astype(object).fillna("").tolist())), dtype=object)


def _merge_errors(errors: pd.Series, later_errors: pd.Series) -> pd.Series:
    return errors.where(errors.notna(), later_errors)


def _parse_or_none(parse: Callable[[str], str], cell: str) -> str | None:
    with suppress(DataError):
        return parse(cell)
    return None


def _parse_cells(
    cells: pd.Series, column_name: str, parse: Callable[[Any], Any]
) -> tuple[pd.Series, pd.Series]:
    """Call `parse` once per unique cell, and return the values and the error messages."""
    codes, unique_cells = pd.factorize(cells.to_numpy())
    values, errors = np.full((2, len(unique_cells)), None)
    for code, cell in enumerate(unique_cells):
        try:
            values[code] = parse(cell)
        except DataError as error:
            errors[code] = f"{column_name}: {error}"
    return pd.Series(values[codes], cells.index, object), pd.Series(
        errors[codes], cells.index, object
    )
