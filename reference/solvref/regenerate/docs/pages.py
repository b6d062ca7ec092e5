"""Replaces the text between marker comments in the manual with generated tables.

A page marks a table with ``<!-- generated: NAME -->`` and ``<!-- end generated -->``.
"""

import re
from pathlib import Path

from solvdata.errors import InvalidInputError
from solvdata.files import atomic

from .tables import TABLE_BUILDERS

_END_MARKER = "<!-- end generated -->"


def update_pages(root: Path, *, write: bool) -> list[Path]:
    """Regenerate every table of `TABLE_BUILDERS`. No page is written if any marker is invalid.

    Parameters
    ----------
    root : Path
        The ``leaderboards`` directory of a checkout. The pages are relative to its parent.
    write : bool
        Overwrite the outdated pages. If False, only report them.

    Returns
    -------
    list of Path
        The pages whose tables differed from the entries.

    Raises
    ------
    InvalidInputError
        If a page does not have exactly one pair of markers for one of its tables.
    """
    updated_texts = {}
    for page_name, builders in TABLE_BUILDERS.items():
        path = root.parent / page_name
        text = original_text = path.read_text(encoding="utf-8")
        for table_name, build_table in builders.items():
            text = _replace_table(text, table_name, build_table(root), path)
        if text != original_text:
            updated_texts[path] = text
    if write:
        for path, text in updated_texts.items():
            with atomic(path) as temporary_path:
                temporary_path.write_text(text, encoding="utf-8", newline="\n")
    return list(updated_texts)


def _replace_table(text: str, table_name: str, table: str, path: Path) -> str:
    start_marker = f"<!-- generated: {table_name} -->"
    # Only table rows and blank lines match, so a missing end marker cannot delete any prose.
    pattern = rf"{re.escape(start_marker)}\n(?:\|.*\n|\n)*{_END_MARKER}"
    text, count = re.subn(pattern, lambda _: f"{start_marker}\n\n{table}\n\n{_END_MARKER}", text)
    if count != 1:
        raise InvalidInputError(
            f"Expected one '{start_marker}' in {path}, followed only by a table and "
            f"'{_END_MARKER}'; got {count}."
        )
    return text
