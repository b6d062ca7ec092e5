"""The attraction factors, the stability of states and mixtures, and the cache of solvents."""

import ast
import shutil
from dataclasses import replace
from importlib.util import resolve_name
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from rdkit import Chem

import solvdata
from solvdata.errors import InvalidInputError
from solvref import rism
from solvref.rism import core, rism1d
from solvref.rism.molecular import build_liquid, compute_features, liquids, solve_pair
from solvref.rism.molecular.reference_states import estimate_liquid_density
from solvref.rism.molecular.states import resolve_state
from solvref.rism.rism1d import attraction


def solve_solvent(solvent, attraction=None, **state_options):
    return liquids.solve_liquid(resolve_state(solvent, **state_options), "kh", attraction)


def get_factors(solvent, **options):
    return solve_solvent(solvent, **options).solvent.attraction_factors


@pytest.mark.parametrize(
    "options",
    [{}, {"temperature": 280}, {"temperature": 345}, {"density": 0.84}],
)
def test_factor_does_not_depend_on_the_state(options):
    assert get_factors("benzene", **options) == (0.81,)


@pytest.mark.parametrize("permittivity", [30, 47])
def test_factor_does_not_depend_on_the_permittivity(permittivity):
    assert get_factors("dmso", theory="drism", permittivity=permittivity) == (0.9,)


@pytest.mark.parametrize("fraction", [0.01, 0.5, 0.99])
def test_species_keep_their_pure_liquids_factors_in_a_mixture(fraction):
    assert get_factors({"benzene": fraction, "hexane": 1 - fraction}) == (0.81, 0.28)


def test_ions_have_the_factor_one():
    assert get_factors({"NaI": 0.01, "ethanol": 0.99}) == (0.88, 1, 1)


def test_factor_between_two_species_is_the_mean():
    pure = build_liquid("ClC(Cl)(Cl)Cl")
    host, trace = rism.Species(pure.molecule, pure.density), rism.Species(pure.molecule, 1e-9)
    mixture = rism.solve_solvent(rism.Mixture([host, trace], attraction=[0.8, 1]))
    shifted = rism.solve_solvent(rism.Mixture([host, trace], attraction=[0.8, 0.8]))
    # Only the host–trace block differs. Its factor of 0.9 lies halfway to a solute's 1.
    solute = rism.solve(
        pure.molecule, rism.solve_solvent(replace(pure, attraction=0.8), mixture.grid)
    )
    site_count = len(pure.molecule)
    lower, middle = (solved.h[:, site_count:, :site_count] for solved in (shifted, mixture))
    assert np.abs(middle - (lower + solute.h) / 2).max() < 0.1 * np.abs(solute.h - lower).max()


@pytest.mark.slow
def test_untabulated_liquid_has_one_factor_at_all_densities():
    factors = {get_factors("CCCCOCC(C)O", density=density) for density in (0.85, 0.875, 0.92)}
    [(factor,)] = factors
    assert 0 < factor < 1


def test_density_estimate_is_within_seven_per_cent_for_most_tabulated_solvents():
    table = solvdata.solvents()
    estimates = [
        estimate_liquid_density(Chem.AddHs(Chem.MolFromSmiles(s))) for s in table["smiles"]
    ]
    assert (estimates / table["density"] - 1).abs().quantile(0.9) < 0.07


def test_supercritical_fluid_keeps_its_attraction_and_compressibility():
    solved = solve_solvent("[Ar]", density=0.5, temperature=300)
    assert solved.solvent.attraction == 1
    assert solved.compressibility > 3 * attraction.MAX_LIQUID_COMPRESSIBILITY
    assert get_factors("O=C=O", density=1.05, temperature=310) == (1,)


@pytest.mark.parametrize(
    ("solvent", "options"),
    [
        ("O=C=O", {"density": 0.47, "temperature": 310}),
        ("hexane", {"density": 0.4}),
        ("hexane", {"attraction": 1}),
        ({"water": 0.5, "hexane": 0.5}, {}),
        ({"water": 0.99, "hexane": 0.01}, {}),
        ({"water": 0.2, "hexane": 0.8}, {"attraction": 0.2}),
        ({"water": 0.7, "toluene": 0.29, "NaCl": 0.01}, {}),
    ],
)
def test_unstable_state_raises_a_spinodal_error(solvent, options):
    with pytest.raises(rism.SpinodalError):
        solve_solvent(solvent, **options)


@pytest.mark.parametrize(
    "components",
    [
        *[("water", name) for name in ("ethanol", "dmso", "acetonitrile", "thf", "1,4-dioxane")],
        ("ethanol", "hexane"),
        ("acetone", "chloroform"),
        ("carbon disulfide", "ClB(Cl)Cl"),  # UNIFAC has no group for boron
    ],
)
@pytest.mark.parametrize("fraction", [0.3, 0.9])
def test_miscible_mixture_is_solved(components, fraction):
    solved = solve_solvent(dict(zip(components, (fraction, 1 - fraction), strict=True)))
    assert 0 < solved.compressibility < 0.25


def test_trace_of_an_immiscible_component_is_solved():
    assert get_factors({"water": 1 - 1e-6, "hexane": 1e-6}) == (1, 0.28)


def test_given_factor_replaces_the_default():
    solution = solve_pair("C", "dmso", attraction=0.6)
    expected = rism.solve(solution.solute, replace(build_liquid("dmso"), attraction=0.6))
    assert solution.free_energy.gf == pytest.approx(expected.free_energy.gf, abs=1e-6)
    assert solution.free_energy.gf > solve_pair("C", "dmso").free_energy.gf + 0.5


@pytest.mark.parametrize(
    ("factors", "message"),
    [(1.5, "from -1 to 1"), ({"hexane": 0.3}, "names 'hexane'"), ({"O": 1, "water": 1}, "twice")],
)
def test_invalid_factor_is_rejected(factors, message):
    with pytest.raises(InvalidInputError, match=message):
        solve_solvent({"water": 0.5, "methanol": 0.5}, factors)


def test_stabilise_rejects_a_mixture():
    with pytest.raises(rism.InputError, match="pure liquid"):
        rism.stabilise(build_liquid({"water": 0.5, "hexane": 0.5}))


def test_factor_is_selected_under_the_requested_closure():
    with pytest.raises(rism.ConvergenceError):
        solve_pair("CO", "dmso", closure="pse3", attraction=1)
    under_pse3 = solve_pair("CO", "dmso", closure="pse3").solvent.attraction
    assert under_pse3 < solve_pair("CO", "dmso").solvent.attraction


def test_closure_without_a_solution_raises_a_convergence_error():
    with pytest.raises(rism.ConvergenceError):
        solve_pair("C", {"water": 0.9, "methanol": 0.1}, closure="pse3")


@pytest.mark.slow
def test_lowest_factor_is_accepted_for_a_large_liquid_but_not_for_a_gas():
    phthalate = "CCCCC(CC)COC(=O)c1ccccc1C(=O)OCC(CC)CCCC"
    assert liquids.stabilise_liquid(build_liquid(phthalate)).solvent.attraction == -1
    for gas in (build_liquid("water", 0.3), build_liquid(phthalate, 0.8)):
        with pytest.raises(rism.SpinodalError, match="density"):
            liquids.stabilise_liquid(gas)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["1,5-pentanediol", "3-hexanol"])
def test_factor_near_the_limit_does_not_depend_on_rounding(name, monkeypatch):
    """A change in the ninth digit of the density simulates another processor."""
    solvent = build_liquid(name)
    perturbed = [replace(solvent, density=solvent.density * (1 + 1e-9 * i)) for i in range(4)]
    factors = {rism.stabilise(fluid).solvent.attraction for fluid in perturbed}
    monkeypatch.setattr(attraction, "COARSE_TOLERANCE", 1e-6)
    assert factors == {rism.stabilise(solvent).solvent.attraction}


def test_cache_has_one_file_per_state(home):
    for options in ({}, {}, {"density": 0.80}, {"temperature": 310}, {"attraction": 0.9}):
        solve_pair("C", "methanol", **options)
    assert len(list((home / "solvents").rglob("*.npz"))) == 4


@pytest.mark.parametrize("damage", ["truncated", "flipped bit", "compression method"])
def test_corrupt_cache_file_is_logged_and_recomputed(home, damage, monkeypatch):
    warnings = []
    monkeypatch.setattr("solvdata.cache.logger.warning", lambda _, path: warnings.append(path))
    pairs = pd.DataFrame({"solute": ["CCl"], "solvent": ["S=C=S"]})
    expected = compute_features(pairs)["free_energy"].item()
    [path] = (home / "solvents").rglob("*.npz")
    content = bytearray(path.read_bytes())
    if damage == "truncated":
        del content[-100:]
    elif damage == "flipped bit":
        content[len(content) // 2] ^= 1
    else:
        content[content.rindex(b"PK\1\2") + 10] = 99
    path.write_bytes(content)
    liquids._solve_cached.cache_clear()
    assert compute_features(pairs)["free_energy"].item() == pytest.approx(expected, abs=1e-3)
    assert warnings == [path]


@pytest.fixture
def copied_packages(tmp_path, monkeypatch):
    """Redirect the solver's packages to copies of their sources, and return those directories."""
    directories = []
    for package in (core, rism1d):
        directory = tmp_path / package.__name__
        ignore = shutil.ignore_patterns("*.so", "*.pyd", "*.c", "*.pyi", "__pycache__")
        shutil.copytree(package.__path__[0], directory, ignore=ignore)
        monkeypatch.setattr(package, "__path__", [str(directory)])
        directories.append(directory)
    return directories


def test_solver_version_changes_with_every_source_file(copied_packages):
    compute_version = liquids.compute_solver_version.__wrapped__
    (copied_packages[1] / "subpackage").mkdir()
    (copied_packages[1] / "subpackage" / "module.py").touch()
    paths = [path for directory in copied_packages for path in directory.rglob("*.*")]
    assert {path.suffix for path in paths} == {".py", ".pyx", ".pxd"}
    versions = {compute_version()}
    for path in paths:
        with path.open("a") as file:
            file.write("# edited\n")
        versions.add(compute_version())
    assert len(versions) == len(paths) + 1


@pytest.mark.parametrize("index", [0, 1])
def test_solver_version_fails_if_a_package_has_no_sources(copied_packages, index):
    shutil.rmtree(copied_packages[index])
    copied_packages[index].mkdir()
    with pytest.raises(FileNotFoundError):
        liquids.compute_solver_version.__wrapped__()


def test_solver_imports_no_numerical_module_outside_the_hashed_sources():
    imported_names = set()
    for package in (core, rism1d):
        for path in Path(package.__path__[0]).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text("utf-8"))):
                if isinstance(node, ast.ImportFrom):
                    module = resolve_name("." * node.level + (node.module or ""), package.__name__)
                    imported_names |= {f"{module}.{alias.name}" for alias in node.names}
    hashed = (core.__name__, rism1d.__name__, "solvdata.constants")
    non_numerical = ("solvdata.errors", "solvdata.files")
    project_names = {name for name in imported_names if name.startswith("solv")}
    assert project_names
    assert not {name for name in project_names if not name.startswith(hashed + non_numerical)}
