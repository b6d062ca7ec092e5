"""What all commands share: JSON output, quick start-up, one-line errors and UTF-8."""

import json
import os
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from solvbench.cli import app

TASK = "freesolv/random"


def read_json_output(*arguments):
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_listings_are_available_as_json():
    tasks = {record["task"]: record for record in read_json_output("tasks", "--json")}
    assert tasks[TASK]["labels_at_hand"]
    assert "mnsol" in [record["name"] for record in read_json_output("data", "--json")]
    assert "FreeSolv" in read_json_output("data", "card", "freesolv", "--json")["card"]
    assert "freesolv" in read_json_output("data", "--json", "fetch", "freesolv")


@pytest.mark.parametrize("arguments", [["--help"], ["leaderboard", TASK]])
def test_quick_commands_import_no_heavy_library(run_command, arguments):
    result = run_command(*arguments, python=["-X", "importtime"])
    assert result.returncode == 0
    assert "descriptor-trees" in result.stdout or "Usage" in result.stdout
    module_names = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in module_names
    assert not module_names & {"numpy", "pandas", "sklearn", "rdkit"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "fragment"),
    [
        (["leaderboard", "freesolv/randm"], TASK),
        (["score", TASK, "[absent].csv"], "[absent].csv"),
        (["verify", "--write"], "directory"),
    ],
)
def test_invalid_input_gives_a_one_line_error(run_command, arguments, fragment):
    result = run_command(*arguments)
    assert (result.returncode, result.stdout) == (1, "")
    [line] = result.stderr.splitlines()
    assert fragment in line


def test_output_is_utf8_under_a_windows_code_page():
    command = [sys.executable, "-m", "solvbench", "data", "card", "brouwer"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert "Δ" in subprocess.check_output(command, env=environment).decode()
