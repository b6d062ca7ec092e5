from importlib.util import find_spec

import pytest

from solvdata.errors import InvalidInputError, MissingDependencyError
from solvref.chem import geometry
from solvref.pcm import components, pairs

needs_pyscf = pytest.mark.skipif(not find_spec("pyscf"), reason="needs the qm extra")


def test_result_has_the_source_of_its_permittivity():
    assert components("O", "MTBE").epsilon_source.startswith("estimated")
    assert components("O", "MTBE", epsilon=4.5).epsilon_source == "given"


@needs_pyscf
def test_missing_smd_library_raises_before_the_geometry_is_computed(monkeypatch):
    monkeypatch.setattr("pyscf.solvent.smd.libsolvent", None)
    monkeypatch.setattr(geometry, "get_geometry", None)
    with pytest.raises(MissingDependencyError, match="ENABLE_SMD"):
        components("O", "water", "smd", recompute=True)


@needs_pyscf
@pytest.mark.parametrize(
    ("package", "solute", "level"),
    [("pyscf", "O", "b3lyp"), ("dftd3", "O", "dsd"), ("tblite", "OCC(F)C(C)C#N", "b3lyp")],
)
def test_missing_package_is_named(package, solute, level, monkeypatch):
    monkeypatch.setattr(
        "solvref.extras.find_spec", lambda name: None if name == package else find_spec(name)
    )
    with pytest.raises(MissingDependencyError, match=package):
        components(solute, "water", level=level, recompute=True)


@needs_pyscf
def test_molecule_above_the_memory_limit_is_rejected(monkeypatch):
    monkeypatch.setattr(pairs, "get_memory_limit", lambda: 4e9)
    with pytest.raises(InvalidInputError, match=r"needs at least \d+ GB at the level dsd"):
        components("C" * 60, "water", level="dsd")
