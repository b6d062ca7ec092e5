import subprocess
import sys

import pytest

from solvbench.cli.console import print_table

LOGGING_COMMAND = """
import logging
from solvbench.cli.console import create_app, run_app

app = create_app("")

@app.command()
def log_messages():
    logging.basicConfig(level=logging.INFO)
    logging.getLogger("{package}.module").info("hidden")
    logging.getLogger("{package}.module").warning("%d rows", 3)

run_app(app)
"""


@pytest.mark.parametrize("package", ["solvdata", "solvbench", "solvref"])
def test_library_warning_is_printed_once_to_stderr(package):
    arguments = [sys.executable, "-c", LOGGING_COMMAND.format(package=package)]
    process = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert (process.stdout, process.stderr) == ("", "warning: 3 rows\n")


def test_table_aligns_wide_characters_and_prints_cells_literally(capsys):
    print_table(["name", "dg"], [["水", -6.3], ["[bold]", 1], ["a\nb\x1b", None]])
    assert capsys.readouterr().out.splitlines() == [
        "name    dg",
        "────────────",
        "水      -6.3",
        "[bold]  1",
        "a b     None",
    ]


def test_table_never_truncates_a_cell(capsys):
    print_table(["smiles"], [["C" * 2000]])
    assert capsys.readouterr().out.splitlines()[-1] == "C" * 2000
