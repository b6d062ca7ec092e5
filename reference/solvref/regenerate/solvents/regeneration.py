"""Rebuilding the stored solvent tables, or checking them against a rebuild."""

import pandas as pd

from solvdata.io import parquet
from solvdata.solvents.table import EXTRA_NAMES_PATH, SOLVENTS_PATH

from .extra_names import build_extra_names
from .table import build_solvent_table, find_changed_solvents


def regenerate_tables(*, check: bool) -> tuple[pd.DataFrame, list[str]]:
    """Rebuild the table of solvents and that of extra names, and rewrite each that differs.

    Parameters
    ----------
    check : bool
        Only compare, and write nothing.

    Returns
    -------
    table : DataFrame
        The rebuilt solvent table.
    changes : list of str
        The solvents whose rows differ, and one more item if the extra names do.
    """
    table = build_solvent_table()
    stored = parquet.read_parquet(SOLVENTS_PATH) if check or SOLVENTS_PATH.exists() else table[:0]
    changes = find_changed_solvents(table, stored)
    if changes and not check:
        parquet.write_parquet(table, SOLVENTS_PATH, table.attrs)

    extra_names = build_extra_names(table)
    if not (
        EXTRA_NAMES_PATH.exists() and extra_names.equals(parquet.read_parquet(EXTRA_NAMES_PATH))
    ):
        changes.append("the synonyms and the names of isotopologues and enantiomers")
        if not check:
            parquet.write_parquet(extra_names, EXTRA_NAMES_PATH)
    return table, changes
