"""The leaderboard entries, checked against exact identities of RISM.

Hypothesis draws a row of the `rism-*` entries, and a transformation whose effect on the free energy
is known. The transformed system is solved, and the result is compared with the entry's JSON.
CI's draws are seeded, but move to other rows whenever an entry changes.
`pytest --hypothesis-profile explore` draws new ones each time.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import solvbench
import solvdata
from solvbench.leaderboard.paths import find_default_root, list_entry_files
from solvbench.scoring.runs import build_prediction_table
from solvdata.cache import hash_json
from solvdata.constants import COULOMB
from solvref import rism
from solvref.regenerate.entries.recipes import RECIPES
from solvref.regenerate.rism_tables import RESULT_TOLERANCE
from solvref.rism.molecular import build_molecule_sites, solve_pair

FUNCTIONALS = ("gf", "kh", "hnc", "hncb")
TASKS = RECIPES["rism-gf"].tasks
UNRESTRICTED_TASKS = [task for task in TASKS if not task.startswith("mnsol/")]
ROOT = find_default_root()
pytestmark = pytest.mark.slow
# For identities of the continuous equations: two grids, each within 0.01 kcal/mol of the limit.
GRID_TOLERANCE = 0.02


@cache
def load_entry(task, name):
    return solvbench.Entry.load(ROOT / task / f"rism-{name}.json")


def build_functional_table(task, entries):
    """Return a task's pairs, with each functional's prediction."""
    rows = solvdata.pairs(task.partition("/")[0]).set_index("pair_id")[["solute", "solvent"]]
    return rows.assign(
        **{n: build_prediction_table(e).set_index("pair_id")["dg"] for n, e in entries.items()}
    )


@cache
def load_predictions(task):
    return build_functional_table(task, {name: load_entry(task, name) for name in FUNCTIONALS})


def check_stored_tables(rows):
    for name in FUNCTIONALS:
        stored = solvdata.rism(rows, name)["free_energy"]
        np.testing.assert_allclose(rows[name], stored, atol=1e-4, rtol=0)


def check_functional_order(rows):
    assert (rows["gf"] <= rows["kh"]).all()
    assert (rows["kh"] <= rows["hnc"]).all()


@pytest.mark.parametrize(
    "task",
    [t if t in UNRESTRICTED_TASKS else pytest.param(t, marks=pytest.mark.labels) for t in TASKS],
)
def test_predictions_match_the_stored_tables_and_are_ordered(task):
    check_stored_tables(load_predictions(task))
    check_functional_order(load_predictions(task))


@cache
def select_small_rows(task, max_solute_atoms, max_solvent_atoms):
    """Select the rows that solve quickly, shuffled with a seed from the predictions."""
    atoms, rows = solvdata.molecules().set_index("smiles")["atoms"], load_predictions(task)
    seed = int(hash_json(rows["kh"].tolist())[:8], 16)
    is_small = (rows["solute"].map(atoms) <= max_solute_atoms) & (
        rows["solvent"].map(atoms) <= max_solvent_atoms
    )
    return rows[is_small].sample(frac=1, random_state=seed)


@st.composite
def draw_board_row(draw, max_solute_atoms=30, max_solvent_atoms=15):
    rows = select_small_rows(
        draw(st.sampled_from(UNRESTRICTED_TASKS)), max_solute_atoms, max_solvent_atoms
    )
    return rows.iloc[draw(st.integers(0, len(rows) - 1))]


def solve_row(row):
    """Return a row's solute, its solvent and their solution."""
    solution = solve_pair(row["solute"], row["solvent"])
    return build_molecule_sites(row["solute"]), solution.solvent, solution


def map_sites(molecule, **functions):
    """Apply a function to each named field of every site."""
    return rism.Molecule(
        [
            replace(site, **{name: f(getattr(site, name)) for name, f in functions.items()})
            for site in molecule.sites
        ]
    )


def solve_transformed(transform, row, **state):
    """Solve a row after applying `transform` to both molecules."""
    solute, solvent, _ = solve_row(row)
    return rism.solve(
        transform(solute), replace(solvent, molecule=transform(solvent.molecule), **state)
    )


def assert_matches_entries(row, solution, factor=1, tolerance=RESULT_TOLERANCE):
    for name in FUNCTIONALS:
        assert getattr(solution.free_energy, name) / factor == pytest.approx(
            row[name], abs=tolerance
        )


def check_rigid_motion(row, rng):
    def transform(molecule):
        matrix = rng.choice([-1, 1]) * Rotation.random(None, rng).as_matrix()
        shift = rng.normal(0, 20, 3)
        return map_sites(molecule, xyz=lambda xyz: (matrix @ xyz + shift).tolist())

    assert_matches_entries(row, solve_transformed(transform, row))


def check_site_permutation(row, rng):
    def transform(molecule):
        return rism.Molecule([molecule.sites[i] for i in rng.permutation(len(molecule))])

    assert_matches_entries(row, solve_transformed(transform, row))


def check_charge_inversion(row, rng):
    assert_matches_entries(row, solve_transformed(lambda m: map_sites(m, charge=np.negative), row))


def check_energy_scaling(row, rng):
    """Every energy, kT included, grows by a factor, and so must the free energy."""
    factor = rng.uniform(0.5, 2)

    def transform(molecule):
        return map_sites(molecule, epsilon=lambda e: e * factor, charge=lambda q: q * factor**0.5)

    temperature = factor * solve_row(row)[1].temperature
    assert_matches_entries(row, solve_transformed(transform, row, temperature=temperature), factor)


def check_length_scaling(row, rng):
    s = rng.uniform(0.9, 1.1)

    def transform(molecule):
        return map_sites(
            molecule,
            sigma=lambda sigma: sigma * s,
            xyz=lambda xyz: [x * s for x in xyz],
            charge=lambda charge: charge * s**0.5,
        )

    solution = solve_transformed(transform, row, density=solve_row(row)[1].density / s**3)
    assert_matches_entries(row, solution, tolerance=GRID_TOLERANCE)


def check_sfed_integral(row, rng):
    """The stored SFED is the integrand that h and c give, and its integral is the prediction."""
    _, solvent, solution = solve_row(row)
    h, c, r = solution.h, solution.c, solution.grid.r
    for name, term in [("hnc", h**2), ("kh", h**2 * (h < 0)), ("gf", 0)]:
        sfed = 2 * np.pi * solvent.density * solvent.kt * r**2 * (term - 2 * c - c * h).sum((1, 2))
        integral = sfed.sum() * solution.grid.spacing + solution.tail
        assert integral == pytest.approx(row[name], abs=RESULT_TOLERANCE)
        stored = solvdata.rism(row.to_frame().T, name).filter(like="sfed_").iloc[0]
        np.testing.assert_allclose(stored, getattr(solution.sfed, name), atol=RESULT_TOLERANCE)


def check_charging_integral(row, rng):
    """Kirkwood's integral equals the KH formula. With λ = s¹², the core's radius grows as s."""
    solute, solvent, full_solution = solve_row(row)
    grid = rism.Grid(round(full_solution.grid.radius / 0.04), full_solution.grid.radius)
    solved_solvent, r = rism.solve_solvent(solvent, grid), grid.r[:, None, None]
    sigma, epsilon, charge = (
        [np.array([getattr(site, name) for site in m.sites]) for m in (solute, solvent.molecule)]
        for name in ("sigma", "epsilon", "charge")
    )
    ratio = (np.add.outer(*sigma) / 2 / r) ** 6
    u = 4 * np.sqrt(np.outer(*epsilon)) * ratio * (ratio - 1) + COULOMB * np.outer(*charge) / r
    nodes, weights = np.polynomial.legendre.leggauss(40)
    integral = full_solution.tail
    for s, weight in zip((nodes + 1) / 2, weights / 2, strict=True):
        scaled_solute = map_sites(
            solute, epsilon=lambda e, s=s: e * s**24, charge=lambda q, s=s: q * s**12
        )
        solution = rism.solve(scaled_solute, solved_solvent)
        # g from the exponent, as 1 + h has no digits left where u is large.
        exponent = solution.h - solution.c - s**12 * u / solvent.kt
        g = np.where(exponent < 0, np.exp(exponent.clip(max=0)), 1 + solution.h)
        energy = 4 * np.pi * solvent.density * grid.spacing * np.sum(r**2 * g * u)
        integral += weight * 12 * s**11 * energy
    assert integral == pytest.approx(row["kh"], abs=GRID_TOLERANCE)


FAST_IDENTITIES = [
    check_rigid_motion,
    check_site_permutation,
    check_charge_inversion,
    check_energy_scaling,
    check_length_scaling,
    check_sfed_integral,
]


@pytest.mark.parametrize("check_identity", FAST_IDENTITIES)
@settings(max_examples=settings.default.max_examples // 8)
@given(draw_board_row(), st.integers(0, 2**32))
def test_transformed_system_reproduces_a_sampled_prediction(check_identity, row, seed):
    check_identity(row, np.random.default_rng(seed))


@settings(max_examples=settings.default.max_examples // 16)
@given(draw_board_row(max_solute_atoms=12, max_solvent_atoms=6))
def test_charging_integral_reproduces_a_sampled_prediction(row):
    check_charging_integral(row, None)


@given(st.sampled_from(sorted(p for f in ROOT.glob("*/*/") for p in list_entry_files(f))))
def test_metric_identities_hold_in_a_sampled_entry(path):
    entry = solvbench.Entry.load(path)
    for scores in [entry.scores, *(fold.scores for fold in entry.folds)]:
        rounding = 10.0 ** -(3 if entry.task.restricted else 6)
        assert scores.rmse == pytest.approx(np.hypot(scores.bias, scores.sdep), abs=2 * rounding)
        assert scores.mue <= scores.rmse


def build_modified_table(name, offset):
    """Return FreeSolv's table with methanol's prediction shifted and rescored, and its key."""
    task = "freesolv/random"
    [methanol] = load_predictions(task).query("solute == 'CO'").index
    predictions = build_prediction_table(load_entry(task, name))
    predictions.loc[predictions["pair_id"] == methanol, "dg"] += offset
    modified_entry = solvbench.score_predictions(task, predictions, name=f"rism-{name}")
    return build_functional_table(
        task, {n: load_entry(task, n) for n in FUNCTIONALS} | {name: modified_entry}
    ), methanol


def test_modified_prediction_with_consistent_scores_is_detected():
    with pytest.raises(AssertionError):
        check_stored_tables(build_modified_table("kh", 0.01)[0])


@pytest.mark.parametrize("check_identity", [*FAST_IDENTITIES, check_charging_integral])
def test_each_identity_detects_a_modified_prediction(check_identity):
    rows, methanol = build_modified_table("kh", 0.05)
    check_identity(load_predictions("freesolv/random").loc[methanol], np.random.default_rng(0))
    with pytest.raises(AssertionError):
        check_identity(rows.loc[methanol], np.random.default_rng(0))


def test_prediction_out_of_order_is_detected():
    with pytest.raises(AssertionError):
        check_functional_order(build_modified_table("gf", 500)[0])
