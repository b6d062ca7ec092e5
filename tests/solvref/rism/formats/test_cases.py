import json
from pathlib import Path

import numpy as np
import pytest

from solvref import rism
from solvref.rism.formats.parsing import MAX_FILE_BYTES

CASE_PATH = Path(__file__).parents[1] / "oracles" / "methanol-in-water.json"


@pytest.fixture
def case():
    return json.loads(CASE_PATH.read_text())


@pytest.fixture
def read_case(tmp_path):
    def write_and_read(fields):
        (tmp_path / "case.json").write_text(json.dumps(fields))
        return rism.Case.read(tmp_path / "case.json")

    return write_and_read


def make_site_editor(molecule_key, site_index, **fields):
    return lambda case: case[molecule_key]["sites"][site_index].update(fields)


def exceed_site_limit(case):
    site = case["solute"]["sites"][0]
    case["solute"]["sites"] = [site | {"xyz": [0.1 * i, 0, 0]} for i in range(rism.MAX_SITES + 1)]


def add_salt(case, anion_density=1e-4):
    ion_site = {"sigma": 3.5, "epsilon": 0.1, "xyz": [0, 0, 0]}
    cation = {"density": 1e-4, "sites": [ion_site | {"charge": 1}]}
    anion = {"density": anion_density, "sites": [ion_site | {"charge": -1}]}
    solvent = {"species": [case["solvent"], cation, anion]}
    case.update(solvent=solvent, theory="DRISM", permittivity=78)


def test_salt_solution_without_solute_is_solved(case, read_case):
    add_salt(case)
    del case["solute"], case["grid"]
    solved = read_case(case | {"closure": "pse2"}).solve()
    assert (solved.closure, solved.solvent.theory, solved.permittivity) == ("pse2", "drism", 78)
    assert solved.h.shape[1:] == (5, 5)
    assert solved.free_energy[1].pse < -50


def test_species_attraction_overrides_the_solvent_default(case, read_case):
    add_salt(case)
    case["solvent"]["attraction"] = 0.9
    case["solvent"]["species"][0]["attraction"] = 0.5
    assert read_case(case).solvent.attraction_factors == (0.5, 0.9, 0.9)


@pytest.mark.parametrize(
    ("edit_case", "message"),
    [
        (make_site_editor("solute", 1, sigma=np.nan), "solute: Site 'O2': sigma"),
        (make_site_editor("solute", 0, xyz=[0, np.inf, 0]), "Site 'C1': xyz"),
        (make_site_editor("solute", 0, xyz=[0, 0]), "Site 'C1': xyz must be 3 numbers"),
        (make_site_editor("solute", 2, charge="0.1"), "solute.sites.2.charge"),
        (make_site_editor("solute", 1, charg=0), "solute.sites.1: .* mean charge"),
        (make_site_editor("solvent", 1, epsilon=0), "solvent: Site 'H1': .* repulsive core"),
        (make_site_editor("solvent", 1, xyz=[0, 0, 0]), "'O' and 'H1' have the same xyz"),
        (make_site_editor("solvent", 0, charge=-0.5), "charges must sum to zero"),
        (lambda case: case.update(temp=350), "Unknown key 'temp'. Did you mean temperature"),
        (lambda case: case.update(Temperature=310), "'temperature' is given twice"),
        (lambda case: case["solvent"].update(atraction=0), "solvent: .* mean attraction"),
        (lambda case: case["grid"].update(raduis=9), "grid: .* mean radius"),
        (lambda case: case["solute"].update(density=1), "solute: Unknown key 'density'"),
        (lambda case: case.update(theory="drism"), "needs one permittivity"),
        (lambda case: case.update(permittivity=78), "XRISM takes none"),
        (lambda case: case.update(theory="prism"), "theory must be"),
        (lambda case: case.update(closure="pse0"), "closure must be"),
        (lambda case: case["solvent"].update(species=[]), "'species' conflicts"),
        (lambda case: case.update(solvent={"species": []}), "at least one species"),
        (lambda case: add_salt(case, anion_density=2e-4), "charges must sum to zero"),
        (lambda case: case["solvent"].update(density=-0.03), "density"),
        (lambda case: case["solvent"].update(density=0.997), "molecules per Å³"),
        (lambda case: case["solvent"].pop("density"), "solvent.density: Field required"),
        (lambda case: case.update(temperature=0), "temperature"),
        (lambda case: case.update(closure="py"), "closure must be"),
        (lambda case: case["grid"].update(points=10**9), "grid's points"),
    ],
)
def test_invalid_case_names_the_site_or_field(case, read_case, edit_case, message):
    edit_case(case)
    with pytest.raises(rism.InputError, match=message):
        read_case(case)


def test_solute_above_the_site_limit_of_1d_rism_is_rejected(case, read_case):
    exceed_site_limit(case)
    with pytest.raises(rism.InputError, match="1 to 256 sites, not 257"):
        read_case(case).solve()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_windows_encoding_and_line_endings_are_read(case, tmp_path, encoding):
    text = json.dumps(case | {"closure": "KH", "comment": "é"}, indent=2, ensure_ascii=False)
    (tmp_path / "case.json").write_text(text, encoding=encoding, newline="\r\n")
    assert rism.Case.read(tmp_path / "case.json") == rism.Case.read(CASE_PATH)


def test_keys_are_case_insensitive(case, tmp_path):
    (tmp_path / "case.json").write_text(json.dumps(case | {"temperature": 310}).upper())
    assert rism.Case.read(tmp_path / "case.json").solvent.temperature == 310


def test_oversized_file_is_rejected(tmp_path):
    (tmp_path / "case.json").write_text(CASE_PATH.read_text().ljust(MAX_FILE_BYTES + 1))
    with pytest.raises(rism.InputError, match="bytes"):
        rism.Case.read(tmp_path / "case.json")


def test_point_count_may_be_an_integral_float(case, read_case):
    case["grid"]["points"] = 2048.0
    assert read_case(case).grid.points == 2048
    case["grid"]["points"] = 2048.5
    with pytest.raises(rism.InputError, match=r"grid\.points"):
        read_case(case)
