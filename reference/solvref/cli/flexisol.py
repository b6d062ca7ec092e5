"""``solvref regenerate reported``."""

import typer

from solvbench.cli.console import CheckOption, JsonOption, print_json, print_message
from solvbench.cli.display import print_reports


def regenerate_reported(check: CheckOption = False, as_json: JsonOption = False) -> None:
    """Score FlexiSol's published predictions on flexisol/external and partition/external."""
    from solvbench.leaderboard.paths import (
        REPORTED_DIRECTORY,
        find_default_root,
        find_writable_root,
    )
    from solvbench.leaderboard.reported import Reports
    from solvref.regenerate import flexisol

    root = find_default_root() if check else find_writable_root()
    path = root / REPORTED_DIRECTORY / flexisol.FILE_NAME
    reports = flexisol.score_flexisol()
    differs = check and Reports.load(path) != reports
    if not check:
        reports.save(path)
    if as_json:
        print_json(reports.model_dump())
    else:
        print_reports(reports.reports)
    print_message(f"{path} {'differs from' if differs else 'contains'} these scores.")
    raise typer.Exit(1 if differs else 0)
