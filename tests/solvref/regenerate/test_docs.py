import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from solvdata.errors import InvalidInputError
from solvref.cli import app
from solvref.regenerate.docs import pages, tables

CHECKOUT = Path(__file__).parents[3]
TABLE_NAME = "functionals"
START_MARKER, END_MARKER = f"<!-- generated: {TABLE_NAME} -->\n", "<!-- end generated -->\n"


def regenerate_docs(*arguments):
    return CliRunner().invoke(app, ["regenerate", "docs", *arguments], catch_exceptions=False)


@pytest.fixture
def page(tmp_path, monkeypatch):
    """The only page of a temporary checkout. It has one generated table."""
    board = "leaderboards/freesolv/random"
    shutil.copytree(CHECKOUT / board, tmp_path / board)
    builder = tables.TABLE_BUILDERS["docs/models.md"][TABLE_NAME]
    monkeypatch.setattr(pages, "TABLE_BUILDERS", {"page.md": {TABLE_NAME: builder}})
    monkeypatch.chdir(tmp_path)
    return tmp_path / "page.md"


def test_committed_tables_match_the_entries(monkeypatch):
    monkeypatch.chdir(CHECKOUT)
    result = regenerate_docs("--check")
    assert result.exit_code == 0, result.output


def test_outdated_table_fails_the_check_and_is_rewritten(page):
    outdated_text = f"Before.\n{START_MARKER}| outdated |\n{END_MARKER}After.\n"
    page.write_text(outdated_text)
    assert regenerate_docs("--check").exit_code == 1
    assert page.read_text() == outdated_text

    assert regenerate_docs().exit_code == 0
    text = page.read_text()
    assert text.startswith(f"Before.\n{START_MARKER}")
    assert text.endswith(f"| `freesolv/random` | 4.6 | 7.9 | 46.3 | 47.8 |\n\n{END_MARKER}After.\n")
    assert "outdated" not in text
    assert regenerate_docs("--check").exit_code == 0


@pytest.mark.parametrize(
    "text",
    ["No markers.\n", f"{START_MARKER}Prose.\n{END_MARKER}", 2 * (START_MARKER + END_MARKER)],
)
def test_invalid_markers_raise_and_leave_the_page_unchanged(page, text):
    page.write_text(text)
    with pytest.raises(InvalidInputError, match=TABLE_NAME):
        regenerate_docs()
    assert page.read_text() == text
