import pytest

from solvref import rism
from solvref.rism import formats
from solvref.rism.formats import Rism1dInput

MOLAR = 6.02214076e-4  # molecules per Å³ at 1 mol/L


@pytest.mark.parametrize(
    "density",
    [
        "55.345",
        "55345, UNITS='mM'",
        "0.03332954, UNITS='1/A^3'",
        "0.99704, units='g/cm^3'",
        "997.04, UNITS='kg/m^3'",
    ],
)
def test_input_is_read_in_each_density_unit(write_water_input, density):
    rism1d_input = Rism1dInput.read(write_water_input({"55.345": density}))
    case = rism1d_input.case
    [water] = case.solvent.species
    assert case.closure == "pse2"
    assert case.grid == rism.Grid(1024, 40.96)
    assert case.solvent.permittivity == 78.5
    assert water.density == pytest.approx(55.345 * MOLAR, rel=1e-5)
    assert water.molecule.sites[0].charge == pytest.approx(-0.8476)
    assert water.molecule.sites[0].sigma == pytest.approx(3.16572)
    assert rism1d_input.ignored_options == ("OUTLIST",)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("'PSE'", "'PY'", "CLOSURE=PY is not supported"),
        ("'PSE'", "'2'", "CLOSURE=2 is not supported"),
        ("DR=0.04", "DR=1/25", "'25' comes after the /"),
        ("TEMPERATURE", "/ TEMPERATURE", "'TEMPERATURE=298.d0' comes after the /"),
        ("NSP=1", "closure_coeff=1,2", "CLOSURE_COEFF is not supported"),
        ("TEMPERATURE", "TEMPRATURE", "Did you mean temperature"),
        ("NSP=1", "TEMPER=300", "TEMPERATURE=298.0 conflicts .* TEMPER=300"),
        ("NSP=1", "CLOSURE='HNC'", "CLOSURE=HNC conflicts .* CLOSUR=PSE"),
        ("NSP=1", "NSP=2", "NSP is 2, but there are 1"),
        ("DIEPS=78.5,", "", "needs DIEPS"),
        ("55.345", "55.345, UNITS='m'", "species 1: UNITS must be"),
        ("water.mdl", "ice.mdl", "MODEL='ice.mdl'"),
        ("water.mdl", "water.inp", "%FLAG POINTERS"),
        ("&SPECIES", "&SPECIE", "got &PARAMETERS, &SPECIE"),
        ('water.mdl"', "water.mdl", "namelists cannot be parsed"),
        ("NR=1024", "NR='many'", "nr: Input should be a valid integer"),
    ],
)
def test_invalid_or_unsupported_option_is_named(write_water_input, old, new, message):
    with pytest.raises(rism.InputError, match=message):
        Rism1dInput.read(write_water_input({old: new}))


@pytest.mark.parametrize(
    ("options", "expected_temperature", "expects_warning"),
    [
        ("TEMPER=310, MAXSTEP=10000, MAXSTE=10000", 310, False),
        ("TEMPER=310, TEMPERATURE=310", 310, False),
        ("TEMPER=-1, TEMPERATURE=320", 320, False),
        ("TEMPER=310, TEMPERATURE=298.15", 310, True),
    ],
)
def test_old_and_new_option_names_may_be_combined(
    write_water_input, caplog, options, expected_temperature, expects_warning
):
    case = Rism1dInput.read(write_water_input({"TEMPERATURE=298.d0": options})).case
    assert case.solvent.temperature == expected_temperature
    assert bool(caplog.records) is expects_warning


@pytest.mark.parametrize(("dieps", "expects_warning"), [(1.0, False), (5.0, True)])
def test_drism_without_a_dipole_matches_rism1d(tmp_path, caplog, dieps, expects_warning):
    bead = rism.Molecule([rism.Site("B", 2.7 * 2 ** (5 / 6), 0.4, 0, (0, 0, 0))])
    formats.write_mdl(rism.Species(bead, 0.007), tmp_path / "bead.mdl")
    (tmp_path / "bead.inp").write_text(
        f"&PARAMETERS THEORY='DRISM', DIEPS={dieps}, NR=4096 /\n"
        "&SPECIES DENSITY=0.007, UNITS='1/A^3', MODEL='bead.mdl' /\n"
    )
    solved = Rism1dInput.read(tmp_path / "bead.inp").case.solve()
    assert solved.compressibility / 0.007 == pytest.approx(14.284, abs=1e-3)  # rism1d's, in Å³
    assert solved.permittivity == 1
    assert bool(caplog.records) is expects_warning


def test_text_outside_the_namelists_is_ignored(write_water_input):
    expected = Rism1dInput.read(write_water_input())
    replacements = {
        "A title": "Temperature=298",
        "a comment": "it's 1/2",
        "&SPECIES": "Water ! NR=9\n&SPECIES",
    }
    assert Rism1dInput.read(write_water_input(replacements)) == expected


def test_unused_closure_order_is_reported(write_water_input):
    rism1d_input = Rism1dInput.read(write_water_input({"'PSE'": "'PSE3'"}))
    assert rism1d_input.case.closure == "pse3"
    assert rism1d_input.ignored_options == ("CLOSURE_ORDER", "OUTLIST")


def test_nbfix_file_is_rejected(write_water_input):
    input_path = write_water_input()
    input_path.with_suffix(".nbfix").touch()
    with pytest.raises(rism.InputError, match="NBFIX"):
        Rism1dInput.read(input_path)


@pytest.mark.slow
def test_command_does_not_overwrite_a_model(write_water_input, run_solvref):
    model_path = write_water_input().with_suffix(".mdl")
    original_text = model_path.read_text()
    process = run_solvref("rism", "--input", "water.inp", "--xvv", "water.mdl")
    assert (process.returncode, model_path.read_text()) == (2, original_text)


def test_ambertools_example_input_is_read(amber_model_directory):
    input_path = amber_model_directory.parent / "cSPCE" / "cSPCE.inp"
    assert Rism1dInput.read(input_path).case.closure == "pse3"


@pytest.mark.parametrize(("title", "expected"), [("cSPCE", "cSPCE"), ("SOLV", "water")])
def test_species_is_named_by_its_models_title_or_file(write_water_input, tmp_path, title, expected):
    path, model_path = write_water_input(), tmp_path / "water.mdl"
    model_path.write_text(model_path.read_text().replace("SOLV", title))
    assert formats.Rism1dInput.read(path).case.species_names == (expected,)
