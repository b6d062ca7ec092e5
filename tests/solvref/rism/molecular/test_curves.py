"""The decomposition of RISM results by atom."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import solvdata
from solvdata.constants import COULOMB
from solvref.featurisers import RismAtoms
from solvref.regenerate import rism_tables
from solvref.rism.molecular import basis, curves, solve_pair
from solvref.rism.molecular.by_atom import solve_atoms

SOLUTES = st.sampled_from(["[H][H]", "[Ar]", "O", "CCO", "CC(C)=O", "c1ccccc1Cl", "C[N+](=O)[O-]"])
SOLVENTS = st.sampled_from(["O", "CO", "CC#N", "ClC(Cl)(Cl)Cl"])


@pytest.mark.slow
def test_atoms_of_every_stored_pair_sum_to_its_free_energy():
    pairs = rism_tables.list_measured_pairs(rism_tables.TABULATED_DATASETS)
    stored, atoms = solvdata.rism(pairs), solvdata.rism_atoms(pairs)
    assert atoms.index.unique().equals(pairs.index[stored["status"] == "ok"])
    sums = (atoms["gf"] * atoms["count"]).groupby(level=0).sum()
    rounding_error = 0.5e-4 * (1 + atoms["count"].groupby(level=0).sum())
    assert ((sums - stored["free_energy"].dropna()).abs() <= rounding_error * 1.001).all()


@settings(max_examples=12)
@given(SOLUTES, SOLVENTS)
@example("CCO", "O")
def test_atoms_sum_to_the_solutions_totals(solute, solvent):
    solution = solve_pair(solute, solvent)
    atoms = curves.compute_atom_table(solution, solute)
    sums = atoms[list(curves.INTEGRALS)].T @ atoms["count"]
    free_energy, density = solution.free_energy, solution.solvent.density
    expected = [free_energy.gf, free_energy.kh - free_energy.gf, free_energy.hnc - free_energy.kh]
    assert list(sums[["gf", "excluded", "crowded"]]) == pytest.approx(expected, abs=1e-9)
    ideal_volume = solution.solved_solvent.compressibility / density
    assert sums["volume"] + ideal_volume == pytest.approx(solution.partial_molar_volume)

    # The mean energies from g(r) and the force field, without the use of symmetry.
    (sigma_u, epsilon_u, charge_u), (sigma_v, epsilon_v, charge_v) = (
        np.array([(site.sigma, site.epsilon, site.charge) for site in molecule.sites]).T
        for molecule in (solution.solute, solution.solvent.molecule)
    )
    r = solution.grid.r[:, None, None]
    site_counts = (solution.h + 1) * 4 * np.pi * r**2 * solution.grid.spacing * density
    sixth_power = ((sigma_u[:, None] + sigma_v) / 2 / r) ** 6
    dispersion = site_counts * 4 * np.sqrt(np.outer(epsilon_u, epsilon_v)) * sixth_power
    assert sums["repulsion"] == pytest.approx(np.sum(dispersion * sixth_power))
    assert sums["dispersion"] == pytest.approx(solution.tail - np.sum(dispersion))
    expected_coulomb = np.sum(site_counts * COULOMB * np.outer(charge_u, charge_v) / r)
    coulomb = (atoms["charge"] * atoms["potential"]) @ atoms["count"]
    assert coulomb == pytest.approx(expected_coulomb, abs=1e-8)


def test_new_solve_reproduces_the_stored_rows():
    stored = solvdata.rism_atoms(pd.DataFrame({"solute": ["OCC"], "solvent": "CC#N"}))
    assert stored[["atom", "count", "heavy"]].to_numpy().T.tolist() == [
        [0, 1, 2, 3, 6, 8],
        [1, 1, 1, 3, 2, 1],
        [0, 1, 2, 0, 1, 2],
    ]
    recomputed = solve_atoms("CCO", "CC#N")[stored.columns].set_axis(stored.index)
    assert np.abs(recomputed.pop("volume") - stored.pop("volume")).max() < 0.2
    pd.testing.assert_frame_equal(recomputed, stored, check_dtype=False, atol=0.01)


def test_stored_basis_is_orthonormal():
    axes = basis.read_basis().filter(like="pc_").to_numpy(float)
    np.testing.assert_allclose(axes.T @ axes, np.eye(basis.COMPONENT_COUNT), atol=1e-5)


def test_featuriser_sums_stored_and_new_pairs_in_input_order():
    solutes = ["CCO", "C[Te]C", "[Ar]", "OCC", "C1=C[CH]([Fe][CH]2C=CC=C2)C=C1"]
    pairs = pd.DataFrame({"solute": solutes, "solvent": ["O", "O", "COC", "O", "CO"]}, [*"vwxvz"])
    assert solvdata.rism(pairs)["status"].tolist()[2:] == ["not-cached", "ok", "no-sites"]
    assert solvdata.rism_atoms(pairs).index.tolist() == ["v"] * 12
    assert RismAtoms().atoms(pairs).index.tolist() == [0] * 6 + [2] + [3] * 6

    totals, element_totals = (
        RismAtoms(by_element).set_output(transform="pandas").transform(pairs)
        for by_element in (False, True)
    )
    assert totals.isna().mean(axis=1).tolist() == [0, 1, 0, 0, 1]
    expected = [solve_pair(*pair).free_energy.gf for pair in pairs.iloc[[0, 2, 3]].to_numpy()]
    np.testing.assert_allclose(totals["atoms_gf"].dropna(), expected, atol=2e-3)
    assert element_totals.filter(like="_count").to_numpy()[[0, 2]].tolist() == [
        [6, 2, 0, 1, 0],
        [0, 0, 0, 0, 1],
    ]
    summed_elements = element_totals.filter(regex="_pc_3$").sum(axis=1, skipna=False)
    np.testing.assert_allclose(summed_elements, totals["atoms_pc_3"])
