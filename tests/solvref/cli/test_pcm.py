"""``solvref pcm``."""

import json

import pytest
from typer.testing import CliRunner

from solvref.cli import app


@pytest.mark.slow
def test_json_has_the_15_components(run_solvref):
    report = json.loads(run_solvref("pcm", "[2H]O[2H]", "DMSO", "--json").stdout)
    assert (len(report["components"]), report["model"]) == (15, "cpcm-0.5")
    assert report["components"][0] == report["components"][9] == pytest.approx(-5, abs=1)


@pytest.mark.slow
def test_unknown_permittivity_asks_for_the_option(run_solvref):
    process = run_solvref("pcm", "O", "Clc1ccc(Cl)cc1")
    assert process.returncode == 1
    assert "--epsilon" in process.stderr


@pytest.mark.parametrize("option", ["--model", "--level", "--epsilon", "--xyz"])
def test_repeated_option_is_a_usage_error(option):
    invocation = CliRunner().invoke(app, ["pcm", "O", "water", option, "2", option, "3"])
    assert invocation.exit_code == 2
    assert f"{option} takes one value" in invocation.stderr
