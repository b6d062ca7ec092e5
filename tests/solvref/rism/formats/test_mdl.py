import pytest

from solvref import rism
from solvref.rism import formats
from solvref.rism.formats.sections import write_sections


def write_model(path, type_charges, multiplicities):
    type_count, site_count = len(type_charges), sum(multiplicities)
    sections = {
        "POINTERS": [site_count, type_count],
        "MASS": [10.0] * type_count,
        "CHG": [18.2223 * charge for charge in type_charges],
        "LJEPSILON": [0.1] * type_count,
        "LJSIGMA": [2.0] * type_count,
        "MULTI": multiplicities,
        "COORD": [[float(index), 0, 0] for index in range(site_count)],
    }
    write_sections(path, "V0001.000", sections)
    return path


# The expected charges are those that rism1d writes to its .xvv file.
@pytest.mark.parametrize(
    ("type_charges", "multiplicities", "charge_scale", "expected_charges", "expects_warning"),
    [
        ([-0.8, 0.41], [1, 2], 1, [-0.80667, 0.40333, 0.40333], True),
        ([-0.8, 0.7], [1, 2], 1, [-0.66667, 0.83333, 0.83333], True),
        ([-0.8, 0, 0.7], [1, 1, 1], 1, [-0.76667, 0.03333, 0.73333], True),
        ([0.3], [1], 1, [0], True),
        ([-0.5], [1], 1, [-1], True),
        ([0.8], [1], 0.5, [0.5], True),
        ([1], [1], 0.75, [0.75], False),
        ([-0.8, 0.4000001], [1, 2], 1, [-0.8, 0.4, 0.4], False),
    ],
)
def test_net_charge_is_rounded_before_scaling(
    tmp_path, caplog, type_charges, multiplicities, charge_scale, expected_charges, expects_warning
):
    path = write_model(tmp_path / "model.mdl", type_charges, multiplicities)
    molecule = formats.read_mdl(path, 0.01, charge_scale).molecule
    assert [site.charge for site in molecule.sites] == pytest.approx(expected_charges, abs=1e-5)
    assert bool(caplog.records) is expects_warning


def test_non_finite_charge_is_rejected(tmp_path):
    path = write_model(tmp_path / "model.mdl", [float("nan")], [1])
    with pytest.raises(rism.InputError, match="CHG"):
        formats.read_mdl(path, 0.01)


def test_fractional_net_charge_is_not_written(tmp_path):
    ion = rism.Molecule([rism.Site("Na", 2.2, 0.35, 0.75, (0, 0, 0))])
    with pytest.raises(rism.InputError, match=r"0\.75 e"):
        formats.write_mdl(rism.Species(ion, 1e-4), tmp_path / "ion.mdl")
    assert not (tmp_path / "ion.mdl").exists()


def test_every_ambertools_model_is_read(amber_model_directory):
    all_species = [formats.read_mdl(path, 0.01) for path in amber_model_directory.rglob("*.mdl")]
    assert len(all_species) > 40
    assert {round(species.molecule.charge, 9) for species in all_species} == {-1, 0, 1, 2}


@pytest.mark.parametrize("molarity", [0.1, 1])
@pytest.mark.parametrize("anion", ["F-", "Cl-", "Br-", "I-", "ClO4"])
def test_every_spce_salt_converges(build_salt_solution, anion, molarity):
    cation_free_energies = [
        rism.solve_solvent(build_salt_solution(cation, anion, molarity)).free_energy[1].kh
        for cation in ("Li+", "Na+", "K+", "Rb+", "Cs+")
    ]
    # A smaller ion is solvated more strongly.
    assert cation_free_energies == sorted(cation_free_energies)
