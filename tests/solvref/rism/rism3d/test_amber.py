"""Agreement with AmberTools' ``rism3d.snglpnt``, on its grid and with the same .xvv file."""

import shutil

import pytest

from solvref import rism
from solvref.rism import Molecule, Site, formats
from solvref.rism.molecular import build_liquid, build_molecule_sites
from solvref.studies.bench import amber3d

pytest.importorskip("parmed")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which(amber3d.PROGRAM), reason="needs AmberTools on the PATH"),
]

AGREEMENT = 0.02  # kcal/mol
IONS = {
    "Na+": Molecule([Site("Na", 2.1595, 0.3526, 1, (0, 0, 0), 22.99)]),
    "Cl-": Molecule([Site("Cl", 4.8305, 0.0128, -1, (0, 0, 0), 35.45)]),
}


def prepare_xvv(solvent_name, directory):
    """Return the path of a file that AmberTools ships, or else write one."""
    if solvent_name.endswith(".xvv"):
        return amber3d.find_program().parents[1] / "dat/rism1d/cSPCE" / solvent_name
    path = directory / "solvent.xvv"
    formats.write_xvv(rism.solve_solvent(build_liquid(solvent_name), rism.Grid(2048, 102.4)), path)
    return path


@pytest.mark.parametrize(
    ("solute_name", "solvent_name", "closure", "spacing", "buffer"),
    [
        ("C", "cSPCE_kh.xvv", "kh", 0.5, 12),
        ("CO", "cSPCE_kh.xvv", "kh", 0.5, 12),
        ("CC(=O)Nc1ccc(O)cc1", "cSPCE_kh.xvv", "kh", 0.5, 12),
        ("Na+", "cSPCE_kh.xvv", "kh", 0.5, 12),
        ("Cl-", "cSPCE_kh.xvv", "kh", 0.5, 12),
        ("CO", "cSPCE_pse3.xvv", "pse3", 0.5, 12),
        ("CO", "cSPCE_KH_NaCl_0.1M.xvv", "kh", 0.5, 12),
        ("c1ccccc1", "ccl4", "kh", 0.7, 20),
        ("CO", "acetonitrile", "kh", 0.7, 16),
    ],
)
def test_results_match_rism3d_snglpnt(
    solute_name, solvent_name, closure, spacing, buffer, tmp_path
):
    solute = IONS.get(solute_name) or build_molecule_sites(solute_name)
    xvv_path = prepare_xvv(solvent_name, tmp_path)
    amber3d.write_solute_files(solute, tmp_path)
    expected = amber3d.run_rism3d(tmp_path, xvv_path, spacing, buffer, closure, tolerance=1e-5)
    solution = rism.solve_3d(
        solute, formats.read_xvv(xvv_path), closure=closure, spacing=spacing, buffer=buffer
    )
    free_energy, expected_pc_plus = solution.free_energy, expected.correct_pc_plus(solution.solvent)
    assert solution.grid.shape == expected.shape
    assert free_energy.pse == pytest.approx(expected.free_energy, abs=AGREEMENT)
    assert free_energy.pc_plus == pytest.approx(expected_pc_plus, abs=AGREEMENT)
    assert solution.partial_molar_volume == pytest.approx(expected.partial_molar_volume, abs=0.1)
