"""``solvref rism``."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from solvdata.errors import InvalidInputError
from solvref import rism
from solvref.cli import app
from solvref.rism.molecular import solve_pair

ORACLE_PATH = Path(__file__).parents[1] / "rism" / "oracles" / "methanol-in-water.json"


@pytest.fixture
def invoke_rism(tmp_path, monkeypatch):
    """Return a function that runs the command in this process, in an empty directory."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(
        app, ["rism", *map(str, arguments)], catch_exceptions=False
    )


@pytest.fixture
def get_report(invoke_rism):
    return lambda *arguments: json.loads(invoke_rism(*arguments, "--json").stdout)


def test_input_file_gives_oracle_values_and_a_plot(get_report, tmp_path):
    report = get_report("--input", ORACLE_PATH, "--plot", "case.png")
    expected = json.loads(ORACLE_PATH.read_text())["expected"]
    assert report["free_energy"] == pytest.approx(expected["free_energy"], abs=0.02)
    sfed_lengths = {functional: len(sfed) for functional, sfed in report["sfed"].items()}
    assert sfed_lengths == {"hnc": 160, "kh": 160, "gf": 160}
    assert (tmp_path / "case.png").read_bytes().startswith(b"\x89PNG")


def test_temperature_and_density_options_change_the_free_energy(get_report):
    default = get_report("CO", "Water")["free_energy"]
    heated = get_report("CO", "Water", "--temperature", 350, "--density", 0.974)["free_energy"]
    assert default["gf"] == pytest.approx(-3.84, abs=0.01)
    assert heated["kh"] > default["kh"] + 0.3


def test_default_density_depends_on_the_temperature(get_report):
    report = get_report("c1ccccc1", "water", "--temperature", 363)
    assert report["free_energy"]["gf"] == pytest.approx(3.66, abs=0.05)
    assert (report["temperature"], report["density"]) == pytest.approx((363, 0.9657), abs=1e-3)
    assert "IAPWS" in report["density_source"]


def test_mixture_under_drism_and_pse_reports_energy_and_entropy(get_report, tmp_path):
    options = ["--closure", "pse3", "--theory", "drism", "--temperature", 330]
    report = get_report("CO", "water:0.99,KCl:0.01", *options, "--table", "g.csv")
    assert (report["temperature"], report["theory"], report["closure"]) == (330, "drism", "pse3")
    assert set(report["energy"]) == set(report["entropy"]) == {"hnc", "kh", "gf", "pse"}
    for functional, energy in report["energy"].items():
        free_energy = energy - 330 * report["entropy"][functional]
        assert free_energy == pytest.approx(report["free_energy"][functional])
    header = (tmp_path / "g.csv").read_text().splitlines()[0].split(",")
    assert header[:2] == ["r", "g C1-O1"]
    assert len(header) == 1 + 4 * 5 * 4


def test_solvent_without_solute_prints_its_self_solvation(invoke_rism, tmp_path):
    stdout = invoke_rism("water", "--theory", "drism", "--plot", "water.png").stdout
    assert re.search(r"KH, water +-2\.7\d\d +-11\.6", stdout)  # rism1d's values
    assert "Solved at 298 K and 0.9974 g/cm³" in stdout
    assert (tmp_path / "water.png").stat().st_size > 10_000


def test_species_of_a_mixture_are_named(get_report):
    species = get_report("NaCl:0.01,water:0.99")["species"]
    assert [entry["name"] for entry in species] == ["water", "Na+", "Cl-"]
    assert [entry["smiles"] for entry in species] == ["O", "[Na+]", "[Cl-]"]
    assert [entry["free_energy"]["kh"] < -50 for entry in species] == [False, True, True]


def test_species_have_the_names_of_a_json_case(get_report, tmp_path):
    site = {"name": "Ar", "sigma": 3.4, "epsilon": 0.238, "charge": 0, "xyz": [0, 0, 0]}
    for names, expected in [(["argon", ""], ["argon", "species 2"]), (["a", "a"], ["a#1", "a#2"])]:
        species = [{"name": name, "density": 0.01, "sites": [site]} for name in names]
        (tmp_path / "case.json").write_text(json.dumps({"solvent": {"species": species}}))
        report = get_report("--input", "case.json")
        assert [entry["name"] for entry in report["species"]] == expected
        assert report["partial_molar_volumes"] == pytest.approx(dict.fromkeys(expected, 50))


def test_solvent_thermodynamics_are_reported_and_written(invoke_rism, get_report, tmp_path):
    mixture = "water:0.7,CO:0.3"
    report = get_report(mixture, "--table", "g.csv", "--structure-factor", "s.csv")
    solved = solve_pair("C", mixture).solved_solvent
    assert report["pressure"] == solved.pressure
    assert report["partial_molar_volumes"]["CO"] == solved.partial_molar_volumes[1]
    assert report["kirkwood_buff_integrals"]["CO"]["water"] == solved.kirkwood_buff_integrals[1, 0]
    assert report["coordination_numbers"][0]["count"] == solved.coordination_numbers[0].count

    structure_factors = pd.read_csv(tmp_path / "s.csv")
    expected = solved.structure_factor[: len(structure_factors), 0, 3]
    assert structure_factors["k"].tolist() == pytest.approx(report["structure_factor"]["k"])
    assert structure_factors["S O1-C1"].tolist() == pytest.approx(expected)
    assert report["structure_factor"]["O1-C1"] == pytest.approx(expected)
    table = pd.read_csv(tmp_path / "g.csv")
    assert table["n O1-C1"].tolist() == pytest.approx(solved.running_coordination_numbers[:, 0, 3])

    stdout = invoke_rism(mixture).stdout
    assert f"{solved.pressure:.4g} MPa" in stdout
    assert re.search(rf"\nCO +{solved.partial_molar_volumes[1]:.2f}", stdout)
    assert re.search(r"O1 of water +O1 of water +2\.9", stdout)


def test_reduced_attraction_withholds_the_solvents_thermodynamics(get_report, tmp_path):
    report = get_report("dmso")
    keys = ("pressure", "partial_molar_volumes", "kirkwood_buff_integrals", "structure_factor")
    assert [report[key] for key in keys] == [None] * 4
    assert report["coordination_numbers"]
    with pytest.raises(rism.InputError, match="attraction factor of 1"):
        get_report("dmso", "--table", "g.csv", "--structure-factor", "s.csv")
    assert not list(tmp_path.glob("*.csv"))


def test_volume_and_compressibility_are_reported_only_at_full_attraction(invoke_rism, get_report):
    in_water, in_dmso = get_report("C", "water"), get_report("C", "dmso")
    assert in_water["partial_molar_volume"] == solve_pair("C", "water").partial_molar_volume
    assert in_water["compressibility"] == pytest.approx(0.07, abs=0.01)
    assert in_dmso["attraction"] == 0.9
    assert (in_dmso["partial_molar_volume"], in_dmso["compressibility"]) == (None, None)
    for solvent, expected_count in [("water", 2), ("dmso", 0)]:
        stdout = invoke_rism("C", solvent).stdout
        assert len(re.findall(r"\d Å³|ρkTκ", stdout)) == expected_count


def test_self_solvation_uses_the_unscaled_potential(get_report):
    expected = solve_pair("CCCCCC", "hexane").free_energy.gf
    assert get_report("hexane")["free_energy"]["gf"] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], {"O": 1, "CCO": 0.88}),
        (["--attraction", "0.5"], {"O": 0.5, "CCO": 0.5}),
        (["--attraction", "-0.1"], {"O": -0.1, "CCO": -0.1}),
        (["--attraction", "water:0.95"], {"O": 0.95, "CCO": 0.88}),
        (["--attraction", "OCC:-0.2,water:1"], {"O": 1, "CCO": -0.2}),
    ],
)
def test_attraction_option_sets_the_factors(get_report, options, expected):
    report = get_report("C", "water:0.7,ethanol:0.3", *options)
    assert report["attraction_factors"] == {"water": expected["O"], "ethanol": expected["CCO"]}
    assert report["attraction"] == min(expected.values())


def test_temperature_may_have_a_unit(invoke_rism, get_report):
    assert get_report("C", "water", "--temperature", "60C")["temperature"] == pytest.approx(333.15)
    argon = get_report("[Ar]", "--temperature", 120, "--density", 1.4)
    assert argon["temperature"] == 120
    for text in ("hot", ""):
        assert invoke_rism("C", "water", "--temperature", text).exit_code == 2


def test_unstable_mixture_raises_a_spinodal_error(invoke_rism):
    with pytest.raises(rism.SpinodalError, match="unstable"):
        invoke_rism("CO", "water:0.5,hexane:0.5")


def test_attraction_option_conflicts_with_an_input_file(invoke_rism):
    assert invoke_rism("--input", ORACLE_PATH, "--attraction", 0.5).exit_code == 2


def test_repeated_key_in_an_input_file_is_rejected(invoke_rism, tmp_path):
    text = ORACLE_PATH.read_text().replace("{", '{"temperature": 350, "temperature": 200,', 1)
    (tmp_path / "case.json").write_text(text)
    with pytest.raises(rism.InputError, match="'temperature'"):
        invoke_rism("--input", "case.json")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["[Mg+2]", "water"], r"must be one of \[Li\+\]"),
        (["C", "CC(=O)[O-]"], "is an ion"),
        (["[Na+].[Cl-]", "water"], "mixture"),
        (["CO", "dmos"], "Did you mean DMSO"),
        (["CO", "FCCCCBr"], "--density"),
        (["CO", "water", "--density", 997], "g/cm³"),
        (["CO", "water", "--temperature", 25], "must be in K"),
        (["CO", "water", "--plot", "x.txt"], r"\.png"),
        (["CO", "dmos", "--xvv", "."], "folder|directory"),  # checked before the solvent's name
        (["CO", "water", "--attraction", "strong"], "no attraction factor"),
        (["CO", "water", "--attraction", "nan"], "from -1 to 1"),
    ],
)
def test_invalid_input_is_rejected(invoke_rism, arguments, message):
    with pytest.raises(InvalidInputError, match=message):
        invoke_rism(*arguments)


@pytest.mark.slow
@pytest.mark.parametrize("arguments", [["CO", "dmos"], ["--input", "absent.json"]])
def test_error_is_one_line_on_stderr(run_solvref, arguments):
    process = run_solvref("rism", *arguments)
    assert (process.returncode, process.stdout, process.stderr.count("\n")) == (1, "", 1)
