import pytest

from solvref import rism

ARGON = rism.Molecule([rism.Site("Ar", 3.4, 0.238, 0, (0, 0, 0))])
TWO_SPECIES = [rism.Species(ARGON, 0.01)] * 2


@pytest.mark.parametrize(
    ("attraction", "expected_factors", "expected_full"),
    [(1, (1, 1), True), ([1, 1], (1, 1), True), (0.5, (0.5, 0.5), False), ([1, 0], (1, 0), False)],
)
def test_mixture_has_one_attraction_factor_per_species(attraction, expected_factors, expected_full):
    mixture = rism.Mixture(TWO_SPECIES, attraction=attraction)
    assert mixture.attraction_factors == expected_factors
    assert mixture.has_full_attraction is expected_full


@pytest.mark.parametrize("attraction", [[1], [1, 1, 1], [1, 1.1], -2, "1"])
def test_invalid_attraction_is_rejected(attraction):
    with pytest.raises(rism.InputError, match="attraction"):
        rism.Mixture(TWO_SPECIES, attraction=attraction)


@pytest.mark.parametrize("types", [[0], [0, 0]])
def test_types_must_match_the_sites(types):
    molecule = rism.Molecule([*ARGON.sites, rism.Site("Kr", 3.6, 0.3, 0, (2, 0, 0))])
    with pytest.raises(rism.InputError, match="types"):
        rism.Species(molecule, 0.01, types=types)
