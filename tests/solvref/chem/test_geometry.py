import numpy as np
import pytest

from solvref.chem.conformers import GeometryError
from solvref.chem.geometry import compute_geometry

pytest.importorskip("tblite", reason="needs the qm extra on Python 3.14")


@pytest.mark.parametrize("smiles", ["N#CC#N", "O=C=O"])
def test_linear_molecule_stays_linear(smiles):
    assert np.linalg.svd(compute_geometry(smiles), compute_uv=False)[1] < 0.02


@pytest.mark.parametrize("smiles", ["[H][H]", "[Ar]", "[N]=O", "CI"])
def test_unusual_molecule_has_a_finite_geometry(smiles):
    assert np.isfinite(compute_geometry(smiles)).all()


def test_zwitterion_is_not_converted_to_its_neutral_form():
    with pytest.raises(GeometryError, match="becomes another molecule"):
        compute_geometry("[NH3+]CC(=O)[O-]")
