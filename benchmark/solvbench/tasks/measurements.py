"""Convert a user's table of measurements to one labelled row for each ``pair_id``."""

import pandas as pd

import solvdata
from solvdata import schema
from solvdata.errors import DataError, InvalidInputError
from solvdata.io.columns import normalise_column_name, standardise_rows

# Repeats that differ by more than this multiple of the quantity's noise contain an error. For ΔG it
# gives 3 kcal/mol, at which curation excludes a pair from the published data sets.
MAX_SPREAD_TO_NOISE = 10


def prepare_measurements(
    frame: pd.DataFrame, quantity: schema.Quantity, temperature_column: str | None = None
) -> pd.DataFrame:
    """Validate measurements, identify their molecules, and average repeats.

    Parameters
    ----------
    frame : DataFrame
        ``solute``, ``solvent``, the label and any conditions, as the user wrote them.
    quantity : Quantity
        What the labels measure.
    temperature_column : str, optional
        The name of the temperature column, if it has none of the accepted names.

    Returns
    -------
    DataFrame
        The columns of `solvdata.identify`, the label and empty ``flags``, sorted by ``pair_id``.

    Raises
    ------
    InvalidInputError
        If a value is invalid, or rows with the same ``pair_id`` are not repeats of one measurement.
    """
    if not frame.index.is_unique:  # Error messages name rows by their index.
        frame = frame.reset_index(drop=True)
    _check_label_column(frame, quantity)
    table = standardise_rows(frame, quantity, temperature_column=temperature_column)
    if table.empty:
        raise InvalidInputError("The table has no rows.")
    known_columns = [*schema.PAIR_COLUMNS, *schema.CONDITIONS, quantity.name]
    rows = table.filter(known_columns)
    solvent_columns = [
        name for name in schema.MOLECULE_COLUMNS if name != "solute" and name in rows
    ]
    rows = rows.assign(**{name: _resolve_solvent_names(rows[name]) for name in solvent_columns})
    rows = solvdata.identify(rows)

    is_repeated = rows["pair_id"].duplicated(keep=False).to_numpy()
    pair_ids = rows["pair_id"][is_repeated]
    _check_unknown_columns(
        table[is_repeated].drop(columns=known_columns, errors="ignore"), pair_ids
    )
    _check_spread(table[quantity.name][is_repeated], pair_ids, quantity)

    aggregations = dict.fromkeys(rows.columns.drop("pair_id"), "first") | {quantity.name: "mean"}
    return rows.groupby("pair_id", as_index=False).agg(aggregations).assign(flags="")


def _check_label_column(frame: pd.DataFrame, quantity: schema.Quantity) -> None:
    """Name the argument to change if `frame` has only the labels of another quantity."""
    column_names = set(map(normalise_column_name, frame.columns))
    names = [
        name
        for name, record in schema.QUANTITIES.items()
        if column_names & set(map(normalise_column_name, (name, f"{name} {record.unit}")))
    ]
    if names and quantity.name not in names:
        raise InvalidInputError(
            f"The table has the column {names[0]}, but quantity is {quantity.name!r}. "
            f"Pass quantity={names[0]!r}."
        )


def _resolve_solvent_names(column: pd.Series) -> pd.Series:
    """Convert names to SMILES, so that no abbreviation is parsed as the SMILES it resembles."""
    smiles_by_text = {}
    for row_label, text in column.dropna().drop_duplicates().items():
        try:
            smiles_by_text[text] = solvdata.find_solvent(text)
        except DataError as error:
            raise InvalidInputError(f"Row {row_label}, {column.name}: {error}") from None
    return column.map(smiles_by_text)


def _check_unknown_columns(unknown_columns: pd.DataFrame, pair_ids: pd.Series) -> None:
    """Refuse repeats that differ in another column, which may be a condition of the measurement."""
    for name, column in unknown_columns.items():
        # As text, since cells may be unhashable.
        texts = column.map(str).groupby(pair_ids.to_numpy())
        if (is_different := (texts.transform("nunique") > 1).to_numpy()).any():
            cells = column[(pair_ids == pair_ids[is_different].iloc[0]).to_numpy()]
            first, second = cells.map(str).drop_duplicates().index[:2]
            raise InvalidInputError(
                f"Rows {first} and {second} have the same solute, solvent and conditions, but "
                f"differ in the column {name!r}, which a task cannot represent. If such rows are "
                "repeats of one measurement, drop that column, and they are averaged. Otherwise, "
                "keep the rows with one value of it."
            )


def _check_spread(labels: pd.Series, pair_ids: pd.Series, quantity: schema.Quantity) -> None:
    by_pair = labels.groupby(pair_ids.to_numpy())
    spreads = by_pair.max() - by_pair.min()
    max_spread = MAX_SPREAD_TO_NOISE * quantity.default_noise
    if conflict_count := (spreads.round(9) > max_spread).sum():
        repeats = labels[(pair_ids == spreads.idxmax()).to_numpy()]
        raise InvalidInputError(
            f"Rows {repeats.idxmin()} and {repeats.idxmax()} have the same solute, solvent and "
            f"conditions, but their {quantity.name} is {repeats.min():g} and {repeats.max():g}. "
            f"Repeats must agree within {max_spread:g} {quantity.unit} to be averaged (pairs that "
            f"do not: {conflict_count}). Correct or remove the wrong values."
        )
