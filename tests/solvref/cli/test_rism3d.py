"""``solvref rism3d``."""

import contextlib
import json
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from solvdata import DataError
from solvref import rism
from solvref.cli import app, rism3d
from solvref.rism import formats
from solvref.rism.molecular import build_liquid, build_molecule_sites
from solvref.studies.bench import amber3d

CASE_PATH = Path(__file__).parents[1] / "rism" / "oracles" / "methanol-in-water.json"


@pytest.fixture
def invoke_rism3d(tmp_path, monkeypatch):
    """Return a function that runs the command in this process, in an empty directory."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(
        app, ["rism3d", *map(str, arguments)], catch_exceptions=False
    )


@pytest.fixture
def get_report(invoke_rism3d):
    return lambda *arguments: json.loads(invoke_rism3d(*arguments, "--json").stdout)


def test_json_has_the_librarys_results(get_report):
    report = get_report("CO", "water")
    expected = rism.solve_3d(build_molecule_sites("CO"), build_liquid("water"))
    assert list(report["free_energy"]) == ["kh", "gf", "pse", "pc", "pc_plus"]
    assert report["free_energy"] == pytest.approx(asdict(expected.free_energy), abs=1e-3)
    assert report["partial_molar_volume"] == pytest.approx(expected.partial_molar_volume, abs=0.01)


def test_options_reach_the_solvent_and_the_solver(get_report):
    report = get_report(
        *("CO", "water", "--temperature", 330, "--density", 0.98, "--theory", "drism"),
        *("--permittivity", 60, "--closure", "pse2", "--jobs", 1),
        *("--spacing", 0.5, "--buffer", 7, "--tolerance", 1e-4),
    )
    water = build_liquid("water", 0.98, 330, theory="drism", permittivity=60)
    expected = rism.solve_3d(
        build_molecule_sites("CO"), water, closure="pse2", spacing=0.5, buffer=7, tolerance=1e-4
    )
    assert report["free_energy"] == pytest.approx(asdict(expected.free_energy), abs=1e-3)
    assert report["grid"]["shape"] == list(expected.grid.shape)
    assert report["residual"] < 1e-4


def test_text_lists_each_functional_once(invoke_rism3d, get_report):
    lines = invoke_rism3d("C", "water").stdout.splitlines()
    energies = get_report("C", "water")["free_energy"]
    labels = {"kh": "KH", "gf": "GF", "pc": "PC", "pc_plus": "PC+"}
    expected_rows = [[label, f"{energies[key]:.3f}"] for key, label in labels.items()]
    assert [line.split() for line in lines[2:6]] == expected_rows


def test_reduced_attraction_is_reported(invoke_rism3d):
    output = invoke_rism3d("C", "ccl4", "--attraction", 0.5, "--spacing", 0.8).stdout
    assert "attraction factor is below 1" in output


@pytest.mark.slow
def test_files_give_the_result_of_smiles(get_report, tmp_path):
    pytest.importorskip("parmed")
    amber3d.write_solute_files(build_molecule_sites("CO"), tmp_path)
    solved = rism.solve_solvent(build_liquid("water"), rism.Grid(1024, 81.92))
    formats.write_xvv(solved, tmp_path / "water.xvv")
    topology = ("--prmtop", "solute.prmtop", "--coordinates", "solute.rst7")
    expected = get_report("CO", "water", "--structure", "solute.xyz")["free_energy"]
    for arguments in [
        ("CO", "--xvv", "water.xvv"),
        ("CO", "water", "--xyz", "solute.xyz"),
        (*topology, "water"),
        (*topology, "--xvv", "water.xvv"),
    ]:
        assert get_report(*arguments)["free_energy"] == pytest.approx(expected, abs=0.01)


def test_input_file_gives_the_solute_and_the_solvent(get_report):
    case = rism.Case.read(CASE_PATH)
    expected = rism.solve_3d(case.solute, case.solve_solvent()).free_energy
    assert get_report("--input", CASE_PATH)["free_energy"] == pytest.approx(asdict(expected))


@pytest.mark.slow
def test_map_of_the_named_site_surrounds_the_written_structure(get_report, tmp_path):
    grid_data = pytest.importorskip("gridData")
    outputs = ("--density-map", "g.mrc", "--plot", "g.png", "--structure", "ion.xyz")
    report = get_report("[Na+]", "water:0.998,NaCl:0.002", "--site", "Cl", *outputs)
    assert report["site"] == "Cl-"
    assert report["excess_site_counts"]["Cl-"] > 0.4
    assert (tmp_path / "g.png").read_bytes().startswith(b"\x89PNG")
    element, *position = (tmp_path / "ion.xyz").read_text().splitlines()[2].split()
    density_map = grid_data.Grid(tmp_path / "g.mrc")
    peak_index = np.unravel_index(density_map.grid.argmax(), density_map.grid.shape)
    peak = density_map.origin + density_map.delta * peak_index
    assert element == "Na"
    assert np.linalg.norm(peak - np.array(position, float)) == pytest.approx(2.8, abs=0.2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "exactly one of SOLVENT"),
        ("CO", "exactly one of SOLVENT"),
        ("CO water --xvv w.xvv", "exactly one of SOLVENT"),
        ("--xvv w.xvv", "Give SOLUTE"),
        ("CO --xvv w.xvv --temperature 300", "conflicts with --temperature"),
        ("CO water --prmtop a --coordinates b", "A solute is"),
        ("water --prmtop a", "A solute is"),
        ("CO water --site O", "--site needs"),
        ("CO water --spacing 0.3 --spacing 0.4", "--spacing"),
        ("CO water --structure s.pdb", "must end in .xyz"),
        ("water --prmtop a --coordinates b --structure s.xyz", "needs a SMILES"),
        ("CO water --xyz s.xyz --structure s.xyz", "not an input"),
    ],
)
def test_invalid_usage_is_refused(invoke_rism3d, arguments, message):
    result = invoke_rism3d(*arguments.split())
    assert result.exit_code == 2
    assert message in result.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--density-map g.cube", r"\.dx or \.mrc"),
        ("--plot g.dx", r"\.png"),
        ("--plot g.png --site N", "O1, H2"),
    ],
)
def test_invalid_output_is_refused_before_the_solve(invoke_rism3d, monkeypatch, options, message):
    monkeypatch.setattr(rism, "solve_3d", None)
    with pytest.raises(DataError, match=message):
        invoke_rism3d("CO", "water", *options.split())


def test_progress_follows_the_logarithm_of_the_best_residual(monkeypatch):
    increments = []
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(
        rism3d, "show_progress", lambda *arguments: contextlib.nullcontext(increments.append)
    )
    with rism3d._show_convergence(1e-4) as on_step:
        for residual in (3.0, 0.0099, 0.5, 0.0):
            on_step(residual)
    assert increments == [0, 50, 0, 50]
