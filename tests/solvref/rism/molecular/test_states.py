import pytest

from solvdata.errors import InvalidInputError
from solvref.rism.molecular import build_liquid
from solvref.rism.molecular.states import resolve_state


@pytest.mark.parametrize("salt", ["NaCl", "[Na+].[Cl-]"])
def test_molar_brine_has_its_measured_density(salt):
    state = resolve_state({"water": 0.982, salt: 0.018})
    assert state.density == pytest.approx(1.037, abs=0.005)
    assert [species.molecule.charge for species in state.fluid.species[1:]] == [1, -1]
    assert "estimated" in state.density_source


def test_given_density_applies_to_the_whole_mixture():
    water, ethanol = build_liquid({"water": 0.75, "ethanol": 0.25}, 0.92).species
    assert water.density == pytest.approx(3 * ethanol.density)
    mass_density = (18.015 * water.density + 46.069 * ethanol.density) / 0.602214
    assert mass_density == pytest.approx(0.92, 1e-4)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"temperature": 298}, pytest.approx(78.4, abs=0.1)),
        ({"temperature": 330}, pytest.approx(67.8, rel=0.04)),
        ({"permittivity": 60}, 60),
    ],
)
def test_drism_permittivity_of_water(options, expected):
    assert build_liquid("water", theory="drism", **options).permittivity == expected


def test_xrism_rejects_a_permittivity():
    with pytest.raises(InvalidInputError, match="Only DRISM"):
        build_liquid("water", permittivity=60)
