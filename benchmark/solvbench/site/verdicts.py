"""The sentences above a board: who leads each track, and whether the lead is significant.

Model names are delimited in these sentences, so that `link_model_names` links the model ``mean``
but not the word.
"""

from dataclasses import replace

from markupsafe import Markup

from solvbench.entries.entry import TRACK_DESCRIPTIONS
from solvbench.leaderboard.boards import Standing
from solvbench.leaderboard.noise import describe_noise
from solvbench.leaderboard.suite_boards import SuiteStanding
from solvbench.leaderboard.suite_leaders import describe_suite_verdicts
from solvbench.scoring.formatting import join_names

from .views import BoardView

_NAME_DELIMITER = "\0"  # No entry's text can contain a control character.


def describe_board(board: BoardView) -> list[str]:
    """Return a sentence on each track's leader of `board`, and then one on its noise."""
    standings = [
        standing.model_copy(update={"model": _delimit_name(standing.model)})
        for standing in board.standings
    ]
    sentences = [
        _describe_leader(ranked_standings, board.task.quantity.unit)
        for track in TRACK_DESCRIPTIONS
        if (ranked_standings := [row for row in standings if row.track == track and row.rank])
    ]
    return [*sentences, describe_noise(board.task.name, standings)]


def describe_suite(rows: list[SuiteStanding]) -> list[str]:
    """Return the verdicts on a suite's sorted `rows`."""
    return describe_suite_verdicts([replace(row, model=_delimit_name(row.model)) for row in rows])


def link_model_names(sentence: str, site_root: str) -> Markup:
    """Convert a sentence of this module to HTML, with links to the models' pages.

    Parameters
    ----------
    sentence : str
        From `describe_board` or `describe_suite`.
    site_root : str
        The relative path from the page to the site's root, such as ``"../../"``.

    Returns
    -------
    Markup
    """
    link_template = Markup('<a href="{0}models/{1}.html">{1}</a>')
    return Markup().join(
        link_template.format(site_root, part) if index % 2 else part
        for index, part in enumerate(sentence.split(_NAME_DELIMITER))
    )


def _describe_leader(ranked_standings: list[Standing], unit: str) -> str:
    leader, *others = ranked_standings
    prefix = (
        f"{leader.model} leads the {leader.track} track with an RMSE of "
        f"{leader.scores.rmse:.2f} {unit}"
    )
    if not others:
        return f"{prefix}, and has no rival there yet."
    if tied_names := [row.model for row in others if row.tied_with_best]:
        return f"{prefix}, but its lead over {join_names(tied_names)} is not significant."
    if any(row.tied_with_best is None for row in others):
        return f"{prefix}. Its lead has not been tested."
    return f"{prefix}, significantly ahead of {others[0].model}."


def _delimit_name(name: str) -> str:
    return f"{_NAME_DELIMITER}{name}{_NAME_DELIMITER}"
