"""The components' identities, with PySCF's own solvent models as the oracle."""

import shutil
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

pytest.importorskip("pyscf", reason="needs the qm extra")

from pyscf import dft, mp

from solvdata.constants import HARTREE
from solvdata.errors import ConvergenceError
from solvdata.features import continuum
from solvdata.features.continuum import NODES
from solvref import chem, pcm
from solvref.chem import geometry
from solvref.pcm import engine
from solvref.pcm.calculation import Calculation, compute_code_version
from solvref.pcm.engine import exchange, functional, levels, repulsion, scf
from solvref.pcm.engine.levels import LEVELS
from solvref.pcm.engine.solute import Solute
from solvref.pcm.radii import UFF_RADII

SCF_NOISE = 1e-3  # kcal/mol
WATER_PERMITTIVITY = 78.355
B3LYP = LEVELS["b3lyp"]


@cache
def get_solute(smiles):
    return Solute.from_smiles(smiles, geometry.get_geometry(smiles))


@cache
def get_calculation(smiles):
    return Calculation(get_solute(smiles), B3LYP)


def compute_components(calculation, model, epsilon):
    return calculation.compute_components(model, epsilon, "water" if model == "smd" else "")


def build_pyscf_pcm(mol, method):
    solvated = dft.RKS(mol, xc="B3LYPG").PCM()
    solvated.with_solvent.method, solvated.with_solvent.eps = method, WATER_PERMITTIVITY
    solvated.with_solvent.radii_table = UFF_RADII
    return solvated


@pytest.mark.slow
@settings(max_examples=8)
@given(st.sampled_from(["O", "[N]=O"]), st.sampled_from(list(continuum.MODELS)), st.floats(1.5, 99))
def test_energies_have_the_variational_order(smiles, model, epsilon):
    row = compute_components(get_calculation(smiles), model, epsilon)
    assert row.polarised < row.electrostatic < row.unpolarised < 0 < row.polarisation
    # In linear response, the distortion costs half of the interaction energy that it gains.
    net_gain = row.unpolarised - row.electrostatic
    assert row.polarisation == pytest.approx(net_gain, rel=0.3, abs=0.005)
    # The cross term is an inner product of the two charge distributions (Cauchy–Schwarz).
    cross_term = (row.e_gas_field1 - row.e_gas) * HARTREE
    assert row.polarised < cross_term < row.unpolarised
    assert cross_term**2 < row.polarised * row.unpolarised


@pytest.mark.parametrize("model", ["cpcm", "cpcm-0.5", "iefpcm"])
def test_terms_vanish_in_vacuum_and_decrease_with_epsilon(model):
    vacuum, *solvated = (
        compute_components(get_calculation("O"), model, epsilon) for epsilon in (1, 2, 10, 80)
    )
    assert vacuum["unpolarised":"electrostatic"].abs().max() < SCF_NOISE
    assert (np.diff([0, *(row.electrostatic for row in solvated)]) < -0.1).all()


@settings(max_examples=8)
@given(st.floats(0.2, 0.9))
def test_hellmann_feynman_theorem(strength):
    terms = get_calculation("O").compute_terms("cpcm", [strength - 0.05, strength, strength + 0.05])
    lower, central, upper = continuum.compute_components(terms).itertuples()
    slope = (upper.electrostatic - lower.electrostatic) / 0.1
    assert central.polarised == pytest.approx(strength * slope, abs=5 * SCF_NOISE)


@pytest.mark.parametrize(
    ("model", "epsilon", "cpcm_epsilon"), [("cpcm-0.5", 7, 7.5 / 1.5), ("iefpcm", 1e5, 1e5)]
)
def test_models_reduce_to_cpcm(model, epsilon, cpcm_epsilon):
    water = get_calculation("O")
    expected = compute_components(water, "cpcm", cpcm_epsilon)
    np.testing.assert_allclose(compute_components(water, model, epsilon), expected, atol=SCF_NOISE)


@pytest.mark.parametrize(
    ("smiles", "model", "radius", "excess"),
    [
        ("[He]", "cpcm", 1.1 * 1.181, 0),
        ("[Ar]", "cpcm", 1.1 * 1.934, 0),
        ("I", "cpcm", 1.1 * 2.25, 0.1),
        ("Br", "smd", 3.06, 0),
        ("I", "smd", 1.98, 0.15),
    ],
)
def test_cavity_has_the_published_radius(smiles, model, radius, excess):
    """Hydrogen's sphere lies inside bromine's, and protrudes slightly from iodine's."""
    row = compute_components(get_calculation(smiles), model, 80)
    for ratio in row.area / (4 * np.pi * radius**2), row.volume / (4 / 3 * np.pi * radius**3):
        assert 1 + excess / 5 - 1e-3 < ratio < 1 + excess + 1e-3


@pytest.mark.parametrize("model", ["cpcm", "iefpcm"])
def test_lithium_ion_has_the_born_energy(model):
    ion = Calculation(Solute(np.array([3]), np.zeros((1, 3)), charge=1), B3LYP)
    born_energy = -(1 - 1 / 4) / (2 * UFF_RADII[3]) * HARTREE
    assert compute_components(ion, model, 4).electrostatic == pytest.approx(born_energy, rel=1e-3)


@pytest.mark.parametrize("field", ["cpcm", "iefpcm"])
def test_interpolation_agrees_with_direct_calculations(field):
    strengths = np.array([0.2, 0.5, 0.88])
    node_terms = get_calculation("O").compute_terms(field, NODES)
    expected = get_calculation("O").compute_terms(field, strengths.tolist())
    for name in continuum.CHANGES:
        interpolated = continuum.interpolate_changes(np.tile(node_terms[name], (3, 1)), strengths)
        np.testing.assert_allclose(interpolated, expected[name], atol=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("model", ["cpcm", "iefpcm", "smd"])
def test_free_energy_agrees_with_pyscf(model):
    """PySCF uses exact integrals and a finer grid, which change the energy by up to 1%."""
    mol = levels.build_orbital_mol(get_solute("O"), B3LYP)
    gas = dft.RKS(mol, xc="B3LYPG").run()
    if model == "smd":
        solvated = dft.RKS(mol, xc="B3LYPG").SMD()
        solvated.with_solvent.solvent = "water"
    else:
        solvated = build_pyscf_pcm(mol, {"cpcm": "C-PCM", "iefpcm": "IEF-PCM"}[model])
    expected = (solvated.kernel(gas.make_rdm1()) - gas.e_tot) * HARTREE
    row = compute_components(get_calculation("O"), model, WATER_PERMITTIVITY)
    assert row.free_energy == pytest.approx(expected, rel=0.01)
    assert row.e_gas == pytest.approx(gas.e_tot, abs=1e-3)


@pytest.mark.slow
def test_kinetic_energy_and_cross_terms_agree_with_pyscf():
    mol = levels.build_orbital_mol(get_solute("O"), B3LYP)
    gas_density = dft.RKS(mol, xc="B3LYPG").run().make_rdm1()
    solvated = build_pyscf_pcm(mol, "C-PCM")
    solvated_density = solvated.run(gas_density).make_rdm1()
    unpolarised, _ = solvated.with_solvent.kernel(gas_density)
    polarised, potential = solvated.with_solvent.kernel(solvated_density)
    cross_term = polarised + np.vdot(potential, gas_density - solvated_density) / 2
    row = compute_components(get_calculation("O"), "cpcm", WATER_PERMITTIVITY)
    field_energies = [row[name] - row.e_gas for name in ("e_gas_field0", "e_gas_field1")]
    assert field_energies == pytest.approx([unpolarised, cross_term], rel=0.01)
    assert row.kinetic == pytest.approx(np.vdot(solvated_density, mol.intor("int1e_kin")), abs=5e-4)


def test_screening_charge_is_negative_on_donors_and_positive_on_acceptors():
    water = get_calculation("O")
    profiles = water.compute_sigma_profile().reshape(3, -1)
    parts = dict(zip(continuum.SIGMA_PARTS, profiles, strict=True))
    assert parts["donor"] @ continuum.SIGMA < -0.1 < 0.1 < parts["acceptor"] @ continuum.SIGMA
    assert not parts["other"].any()
    assert profiles.sum() == pytest.approx(compute_components(water, "cpcm", 2).area)


@pytest.mark.parametrize(("model", "energy"), [("cpcm", -74.9667426), ("iefpcm", -74.9663497)])
def test_cavity_and_free_energy_agree_with_gaussian(model, energy):
    """Gaussian 16 on water in toluene at HF/STO-3G, from the test outputs of the cclib project."""
    xyz = [[0, -0.11916, 0], [-0.79065, 0.47664, 0], [0.79065, 0.47664, 0]]
    water = Solute(np.array([8, 1, 1]), np.array(xyz))
    level = levels.Level("0.999999*HF + 0.000001*B88,", "STO-3G", "", cartesian=False)
    gas_energy = levels.build_orbital_mol(water, level).RHF().kernel()
    row = compute_components(Calculation(water, level), model, 2.3741)
    expected = (energy - gas_energy) * HARTREE, 56.337, 37.993
    assert (row.free_energy, row.area, row.volume) == pytest.approx(expected, rel=0.01)


@pytest.mark.slow
def test_single_precision_and_screening_errors_are_within_the_scf_noise(monkeypatch):
    """Bromine's core is the most sensitive, and the chain is long enough for screening."""
    approximate = compute_components(Calculation(get_solute("CCCBr"), B3LYP), "cpcm", 80)
    monkeypatch.setattr(repulsion, "_OVERLAP_THRESHOLD", 1e-300)
    monkeypatch.setattr(functional, "_VALUE_THRESHOLD", 0)
    for module in (functional, exchange):
        monkeypatch.setattr(module, "convert_to_single", lambda array: array)
    exact = compute_components(Calculation(get_solute("CCCBr"), B3LYP), "cpcm", 80)
    unit_factors = [HARTREE if unit == "hartree" else 1 for unit in continuum.COMPONENTS.values()]
    assert 0 < ((approximate - exact).abs() * unit_factors).max() < 3 * SCF_NOISE


@pytest.mark.slow
@pytest.mark.parametrize("smiles", ["O", "[N]=O"])
def test_double_hybrid_agrees_with_pyscf(smiles):
    pytest.importorskip("dftd3", reason="needs the qm extra on Python 3.14")
    solute, level = get_solute(smiles), replace(LEVELS["dsd"], basis="def2-SVP")
    reference = dft.KS(levels.build_orbital_mol(solute, level), xc=level.functional).run()
    pt2 = mp.MP2(reference).set_frozen().run()
    expected = reference.e_tot + 0.52 * pt2.e_corr_os + 0.22 * pt2.e_corr_ss
    [gas_energy] = Calculation(solute, level).compute_terms("cpcm", [0])["e_gas"]
    dispersion_energy = levels.compute_dispersion_energy(solute, level)
    assert dispersion_energy < 0
    assert gas_energy - dispersion_energy == pytest.approx(expected, abs=1e-3)


def test_scf_is_retried_before_it_raises(monkeypatch):
    expected = compute_components(get_calculation("O"), "cpcm", 1).e_gas
    monkeypatch.setattr(scf, "_ATTEMPTS", ((1, 0.0), (150, 0.25)))
    [gas_energy] = Calculation(get_solute("O"), B3LYP).compute_terms("cpcm", [0])["e_gas"]
    assert gas_energy == pytest.approx(expected, abs=1e-7)
    monkeypatch.setattr(scf, "_ATTEMPTS", ((1, 0.0), (2, 0.25)))
    with pytest.raises(ConvergenceError, match="2 attempts"):
        Calculation(get_solute("O"), B3LYP)


def test_retry_preserves_the_state_of_a_degenerate_radical(monkeypatch):
    expected = compute_components(Calculation(get_solute("[OH]"), B3LYP), "cpcm", 80)
    radical = Calculation(get_solute("[OH]"), B3LYP)
    monkeypatch.setattr(scf, "_ATTEMPTS", ((1, 0.0), (150, 0.25)))
    retried = compute_components(radical, "cpcm", 80)
    assert retried.e_gas_field1 == pytest.approx(expected.e_gas_field1, abs=0.01 / HARTREE)


@pytest.mark.parametrize("package", [pcm, engine, chem])
def test_code_version_changes_with_every_source_file(package, tmp_path, monkeypatch):
    directory = shutil.copytree(package.__path__[0], tmp_path / "package")
    monkeypatch.setattr(package, "__path__", [str(directory)])
    paths = list(directory.rglob("*.py"))
    hashes = {compute_code_version()["code"]}
    for path in paths:
        with path.open("a") as file:
            file.write("# edited\n")
        hashes.add(compute_code_version()["code"])
    assert len(hashes) == len(paths) + 1 > 5


@pytest.mark.parametrize("package", [pcm, engine, chem])
def test_code_version_fails_if_a_package_has_no_sources(package, tmp_path, monkeypatch):
    monkeypatch.setattr(package, "__path__", [str(tmp_path)])
    with pytest.raises(FileNotFoundError):
        compute_code_version()
