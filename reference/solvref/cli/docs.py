"""``solvref regenerate docs``."""

import typer

from solvbench.cli.console import CheckOption, print_message


def regenerate_docs(check: CheckOption = False) -> None:
    """Rewrite the manual's tables of scores from the entries."""
    from solvbench.leaderboard.paths import find_writable_root
    from solvref.regenerate.docs import update_pages

    outdated_pages = update_pages(find_writable_root(), write=not check)
    for page in outdated_pages:
        print_message(f"{page} differs from the entries." if check else f"Updated {page}.")
    if not outdated_pages:
        print_message("The tables of scores match the entries.")
    raise typer.Exit(1 if check and outdated_pages else 0)
