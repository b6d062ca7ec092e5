import pytest

import solvdata
from solvdata.datasets.flags import Flag, has_flag

pytest.importorskip("thermo")
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def rows():
    return solvdata.pure_liquids()


def test_water_self_solvation_matches_ben_naim(rows):
    water = rows.query("solute == 'O' and temperature == 298.15")
    assert water["dg"].item() == pytest.approx(-6.32, abs=0.01)


def test_carboxylic_acids_are_excluded(rows):
    assert {"CC(=O)O", "CCOC(C)=O"} & set(rows["solute"]) == {"CCOC(C)=O"}


@pytest.mark.labels
@pytest.mark.parametrize("name", ["brown", "solvatum"])
def test_values_agree_with_measured_self_solvation(rows, name):
    overlap = solvdata.load(name).merge(rows[["pair_id", "dg"]], on="pair_id")
    overlap = overlap[~has_flag(overlap["flags"], Flag.VAPOUR_PRESSURE_OUTLIER)]
    assert len(overlap) > 50
    assert (overlap["dg_x"] - overlap["dg_y"]).pow(2).mean() ** 0.5 < 0.15
