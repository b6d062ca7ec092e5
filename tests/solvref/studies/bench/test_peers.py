import sys
from pathlib import Path

import pytest

from solvdata.errors import InvalidInputError
from solvref import rism
from solvref.rism.molecular import build_liquid, build_molecule_sites
from solvref.studies.bench import baseline, mdiis, rism1d, speed


@pytest.mark.slow
@pytest.mark.skipif(not rism1d.is_installed(), reason="needs AmberTools' rism1d on the PATH")
@pytest.mark.parametrize(
    "name", ["water", "methanol", "water, DRISM, PSE-3", "1 M NaCl, DRISM", "water–methanol, DRISM"]
)
def test_distribution_functions_match_rism1d(name):
    case = speed.SOLVENTS[name]
    solvent = build_liquid(case.components, theory=case.theory)
    job = rism1d.Job(solvent, rism.Grid(1024, 25.6), case.closure, 1e-7)
    expected_g = rism1d.time_job(job, timeout=300).g
    assert expected_g[:, 1:].max() > 2
    solution = rism.solve_solvent(solvent, closure=case.closure)
    assert rism1d.compute_max_difference(expected_g, solution) < 0.005


@pytest.mark.slow
def test_baseline_of_the_same_version_gives_the_same_free_energy():
    comparison = baseline.compare_with_baseline(Path(sys.executable), 1, seed=1)
    assert comparison["difference"] < 1e-9
    assert comparison["speedup"]["baseline"] > 0


def test_baseline_directory_must_be_a_checkout(tmp_path):
    with pytest.raises(InvalidInputError, match="not a checkout"):
        baseline.compare_with_baseline(tmp_path, 1, seed=1)


@pytest.mark.slow
def test_mdiis_converges_to_our_solution_or_times_out(monkeypatch):
    monkeypatch.setattr(mdiis, "GRID", rism.Grid(512, 20.48))
    monkeypatch.setattr(mdiis, "TOLERANCE", 1e-8)
    solute, solvent = (
        build_molecule_sites("CO"),
        rism.solve_solvent(build_liquid("water"), mdiis.GRID),
    )
    arguments = solute, solvent.solvent, solvent.chi
    expected = pytest.approx(rism.solve(solute, solvent).free_energy.kh, abs=1e-3)
    assert mdiis.solve_solute(*arguments, timeout=300).free_energy == expected
    assert mdiis.solve_solute(*arguments, timeout=-1).free_energy is None


def build_measurements(*rows):
    return [speed.Measurement(case, "", method, seconds, 1, 1) for case, method, seconds in rows]


def test_speedups_are_ratios_within_each_case():
    pairs = build_measurements(
        ("small", "ours", 1), ("typical", "ours", 2), ("typical", "paper", 500)
    )
    assert speed.compute_speedups(pairs) == {"paper": 250, "rism1d": None, "rism1d_worst": None}
    solvents = build_measurements(
        ("a", "ours", 1), ("a", "rism1d", 4), ("b", "ours", 2), ("b", "rism1d", 50)
    )
    expected = {"paper": 250, "rism1d": 10, "rism1d_worst": 4}
    assert speed.compute_speedups(pairs + solvents) == pytest.approx(expected)
