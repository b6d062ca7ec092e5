import json
import re
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from solvref import rism
from solvref.rism import formats
from solvref.rism.formats.sections import parse_sections
from solvref.studies.bench import rism1d


def read_numeric_sections(path):
    sections = parse_sections(path.read_text())
    del sections["ATOM_NAME"]
    return {name: np.array(" ".join(lines).split(), float) for name, lines in sections.items()}


def run_rism3d(peptide_paths, xvv_path, closure):
    """Return the solvation free energy from AmberTools' 3D-RISM, in kcal/mol."""
    arguments = [
        *("--prmtop", peptide_paths["prmtop"], "--rst", peptide_paths["rst7"]),
        *("--pdb", peptide_paths["pdb"], "--xvv", xvv_path.name),
        *("--buffer", "6", "--grdspc", "0.6,0.6,0.6", "--tolerance", "1e-5"),
        *("--closure", "kh" if closure == "kh" else "kh,pse2,pse3"),
    ]
    output = subprocess.check_output(["rism3d.snglpnt", *arguments], cwd=xvv_path.parent, text=True)
    return float(re.search(r"^rism_excessChemicalPotential +([-\d]\S+)", output, re.MULTILINE)[1])


@pytest.mark.slow
def test_command_writes_on_the_input_grid(write_water_input, run_solvref, tmp_path):
    outputs = ["--xvv", "water.xvv", "--table", "g.csv", "--json"]
    report = json.loads(run_solvref("rism", "--input", write_water_input(), *outputs).stdout)
    sections = read_numeric_sections(tmp_path / "water.xvv")
    assert (sections["POINTERS"].tolist(), sections["THERMO"][4]) == ([1024, 2, 1], 0.04)
    chi = sections["XVV"].reshape(2, 2, 1024)
    assert chi[0, 0, 0] == pytest.approx(report["compressibility"], rel=1e-3)
    np.testing.assert_allclose(chi[:, :, -1], np.eye(2), atol=0.03)
    table = pd.read_csv(tmp_path / "g.csv", index_col="r")
    assert table.index[-1] == pytest.approx(9.98)
    assert table["g O1-O1"].idxmax() == pytest.approx(2.9, abs=0.15)
    np.testing.assert_allclose(table["g O1-H2"], table["h O1-H2"] + 1, atol=1e-9)


@pytest.mark.parametrize(("attraction", "expects_warning"), [(1, False), (0.5, True)])
def test_reduced_attraction_is_reported(tmp_path, caplog, attraction, expects_warning):
    argon = rism.Molecule([rism.Site("Ar", 3.4, 0.238, 0, (0, 0, 0))])
    solvent = rism.Solvent(argon, 0.02, attraction=attraction)
    formats.write_xvv(rism.solve_solvent(solvent, rism.Grid(256, 20.48)), tmp_path / "argon.xvv")
    assert bool(caplog.records) is expects_warning


@pytest.mark.slow
@pytest.mark.parametrize("closure", ["kh", "pse3"])
@pytest.mark.parametrize("has_salt", [False, True])
def test_xvv_is_equivalent_to_rism1d_output(
    build_salt_solution, peptide_paths, tmp_path, closure, has_salt
):
    solvent = build_salt_solution("Na+", "Cl-", 0.1)
    if not has_salt:
        solvent = replace(solvent, species=solvent.species[:1])
    job = rism1d.Job(solvent, rism.Grid(4096, 102.4), closure, 1e-8, derivative=True)
    rism1d.run_job(job, tmp_path, "x", 300)
    actual_path, expected_path = tmp_path / "solvref.xvv", tmp_path / "solvent.xvv"
    formats.write_xvv(formats.Rism1dInput.read(tmp_path / "solvent.inp").case.solve(), actual_path)

    expected_free_energy = run_rism3d(peptide_paths, expected_path, closure)
    free_energy = run_rism3d(peptide_paths, actual_path, closure)
    assert free_energy == pytest.approx(expected_free_energy, abs=0.01)

    actual_sections = read_numeric_sections(actual_path)
    skipped_sections = {"COORD"}  # x and y may be swapped or mirrored
    first_mode = 0
    if has_salt:
        # On this short grid, rism1d's limits at k = 0 are inaccurate for ions: its background term
        # differs by 5% from its value at a radius of 410 Å.
        skipped_sections |= {"BACKGROUND_CORRECTION", "DELHV0", "DELHV0_DT"}
        first_mode = 1
    for name, expected in read_numeric_sections(expected_path).items():
        if name in skipped_sections:
            continue
        actual = actual_sections[name]
        if name.startswith("XVV"):
            actual, expected = (chi.reshape(-1, 4096)[:, first_mode:] for chi in (actual, expected))
        np.testing.assert_allclose(actual, expected, atol=0.005, err_msg=name)
