"""Output of the study commands."""

from collections.abc import Iterable
from typing import Any

from solvbench.cli.console import print_json, print_table


def print_study_table(rows: Iterable[dict[str, Any]], as_json: bool) -> None:
    """Print a study's table.

    Parameters
    ----------
    rows : iterable of dict
        At least one row. All have the same keys, which are the column names.
    as_json : bool
        Print JSON instead of a table with 3 decimals.
    """
    rows = list(rows)
    if as_json:
        print_json(rows)
    else:
        cells = ([f"{v:.3f}" if isinstance(v, float) else v for v in row.values()] for row in rows)
        print_table(list(rows[0]), cells)
