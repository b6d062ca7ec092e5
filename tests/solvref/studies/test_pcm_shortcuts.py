import pytest

pytest.importorskip("pyscf", reason="needs the qm extra")
pytest.importorskip("dftd3", reason="needs the qm extra on Python 3.14")

from solvref.shards import Workers
from solvref.studies.pcm import shortcuts


@pytest.mark.slow
def test_shortcuts_change_the_free_energy_of_water_slightly(monkeypatch):
    monkeypatch.setattr(shortcuts, "_select_molecules", lambda count: ["O"])
    measurements = shortcuts.measure_shortcuts(Workers(), lambda: None)
    summary = shortcuts.summarise_shortcuts(measurements).set_index("shortcut")
    assert summary["largest"].drop("geometry").between(1e-4, 0.05).all()
    # B3LYP's smaller bond angle gives water a larger dipole than GFN2-xTB's does.
    assert 0.05 < summary.at["geometry", "mean"] < 0.3
