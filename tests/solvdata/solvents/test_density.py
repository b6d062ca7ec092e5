"""Density as a function of temperature."""

import numpy as np
import pytest

import solvdata


@pytest.mark.parametrize(
    ("smiles", "temperature", "density", "tolerance"),
    [
        ("O", 363.15, 0.9653, 1e-4),
        ("O", 273.16, 0.9998, 1e-4),
        ("O", 573.15, 0.7121, 2e-4),
        ("CCO", 351.4, 0.7364, 1e-3),
        ("CCCCCC", 341.9, 0.6134, 1e-3),
        ("CN1CCCC1=O", 343.15, 0.988, 1e-2),  # an estimated curve
    ],
)
def test_density_matches_literature(smiles, temperature, density, tolerance):
    assert solvdata.solvent_density(smiles, temperature) == pytest.approx(density, abs=tolerance)


def test_water_has_density_maximum_at_277_kelvin():
    temperature = np.arange(260, 300, 0.1)
    assert temperature[solvdata.solvent_density("O", temperature).argmax()] == pytest.approx(
        277.1, abs=0.5
    )
    assert solvdata.solvent_expansivity("O") == pytest.approx(2.57e-4, rel=0.02)


def test_curves_match_tabulated_density_and_expansivity(table):
    for smiles, row in table.iterrows():
        for temperature in (298, 298.15):
            assert solvdata.solvent_density(smiles, temperature) == row["density"]
            assert solvdata.solvent_number_density(smiles, temperature) == row["number_density"]
        temperature = np.linspace(row["lowest_temperature"], row["highest_temperature"], 50)
        slopes = solvdata.solvent_expansivity(smiles, temperature)
        assert "water" in row["name"] or (slopes > 2e-4).all(), smiles
        low, high = solvdata.solvent_density(smiles, np.array([294.9, 295.1]))
        expansivity = solvdata.solvent_expansivity(smiles, 295)
        assert np.log(low / high) / 0.2 == pytest.approx(expansivity, rel=1e-4)


@pytest.mark.parametrize("temperature", [25, 230, 650, -1, float("nan"), np.array([300, 700])])
def test_temperature_outside_liquid_range_raises(temperature):
    with pytest.raises(solvdata.InvalidInputError, match="water is known from 243 to 640 K"):
        solvdata.solvent_density("O", temperature)


def test_unknown_solvent_raises():
    with pytest.raises(solvdata.InvalidInputError, match="not in the table"):
        solvdata.solvent_density("CCCCCCC(F)CBr", 300)
