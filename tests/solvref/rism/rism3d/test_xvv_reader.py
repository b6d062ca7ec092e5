import re
from dataclasses import astuple

import numpy as np
import pytest

from solvref import rism
from solvref.rism import formats
from solvref.rism.molecular import build_liquid


@pytest.fixture(scope="module")
def xvv_text(tmp_path_factory):
    path = tmp_path_factory.mktemp("xvv") / "water.xvv"
    formats.write_xvv(rism.solve_solvent(build_liquid("water"), rism.Grid(256, 20.48)), path)
    return path.read_text()


@pytest.mark.slow
@pytest.mark.parametrize(("solvent_name", "charge"), [("water", 0), ("water", 1), ("brine", -1)])
def test_round_trip_preserves_the_solvent_and_the_free_energies(
    get_solvent, solvent_name, charge, tmp_path
):
    solved = rism.solve_solvent(get_solvent(solvent_name).solvent, rism.Grid(2048, 163.84))
    formats.write_xvv(solved, tmp_path / "solvent.xvv")
    solute = rism.Molecule([rism.Site("X", 3.6, 0.1, charge, (0, 0, 0))])
    expected = rism.solve_3d(solute, solved)
    solution = rism.solve_3d(solute, formats.read_xvv(tmp_path / "solvent.xvv"))
    assert solution.solvent.site_names == expected.solvent.site_names
    for name in (
        *("density", "sigma", "epsilon", "charge", "mass", "multiplicity", "species_indices"),
        *("molecular_density", "temperature", "kappa"),
    ):
        np.testing.assert_allclose(
            getattr(solution.solvent, name), getattr(expected.solvent, name), 1e-9, err_msg=name
        )
    assert astuple(solution.free_energy) == pytest.approx(astuple(expected.free_energy), abs=0.01)


def replace_value(text, section, index, value):
    """Replace one value of a section."""
    match = re.search(rf"%FLAG {section}\n%FORMAT.*\n([^%]*)", text)
    values = match[1].split()
    values[index] = value
    return text[: match.start(1)] + " ".join(values) + "\n" + text[match.end(1) :]


@pytest.mark.parametrize(
    ("section", "index", "value", "message"),
    [
        ("POINTERS", 0, "255", "XVV"),
        ("POINTERS", 1, "3", "RHOV"),
        ("THERMO", 0, "-298", "THERMO"),
        ("THERMO", 4, "0.5", "DR"),
        ("RHOV", 0, "0", "RHOV"),
        ("QV", 0, "********", "QV"),
        ("QV", 0, "3", "neutral"),
        ("RMIN2V", 0, "-1", "RMIN2V"),
        ("EPSV", 0, "-0.2", "EPSV"),
        ("THERMO", 2, "-1", "Debye length"),
        ("MTV", 0, "0", "MTV"),
        ("NVSP", 0, "7", "NVSP"),
        ("XVV", 3, "-50", "positive semi-definite"),
        ("XVV", 5, "NaN", "XVV"),
        ("XVV", 300, "7.0", "symmetric"),
    ],
)
def test_invalid_value_is_refused(xvv_text, tmp_path, section, index, value, message):
    path = tmp_path / "damaged.xvv"
    path.write_text(replace_value(xvv_text, section, index, value))
    with pytest.raises(rism.InputError, match=rf"damaged\.xvv.*{message}"):
        formats.read_xvv(path)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        pytest.param(lambda text: "", "version", id="empty"),
        pytest.param(lambda text: text.replace("V0001", "V0002"), "version", id="newer version"),
        pytest.param(lambda text: text[: len(text) // 4], "XVV", id="truncated"),
        pytest.param(lambda text: text.replace("EPSV", "OTHER"), "EPSV", id="missing section"),
        pytest.param(lambda text: text.replace("ATOM_NAME", "OTHER"), "ATOM_NAME", id="no names"),
    ],
)
def test_damaged_file_is_refused(xvv_text, tmp_path, damage, message):
    path = tmp_path / "damaged.xvv"
    path.write_text(damage(xvv_text))
    with pytest.raises(rism.InputError, match=rf"damaged\.xvv.*{message}"):
        formats.read_xvv(path)


@pytest.mark.parametrize(("number", "expected"), [("1.5D+01", 15), ("2.0000-100", 2e-100)])
def test_fortran_exponents_are_read(xvv_text, tmp_path, number, expected):
    (tmp_path / "water.xvv").write_text(replace_value(xvv_text, "MASS", 0, number))
    assert formats.read_xvv(tmp_path / "water.xvv").mass[0] == expected
