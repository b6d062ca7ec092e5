"""Site selection, density maps, the slice plot and the solute's structure."""

from dataclasses import replace

import numpy as np
import pytest
from rdkit import Chem

import solvdata
from solvdata.errors import MissingDependencyError
from solvref import extras, rism
from solvref.chem.conformers import copy_with_coordinates, molecule
from solvref.rism import Molecule, Site, formats
from solvref.rism.molecular.pairs import build_solute_sites
from solvref.rism.rism3d.solvent import get_bulk_solvent
from solvref.rism.site_labels import find_site_index, list_site_labels
from solvref.rism.slice_plot import plot_slice
from solvref.rism.structure import restore_handedness, write_xyz

POSITIONS = np.array([(10.1, -20.2, 5.3), (14.1, -19.2, 5.3), (10.1, -17.7, 6.1)])


@pytest.fixture(scope="module")
def solution(water):
    """A solute far from the origin, with no symmetry, in a box with three different edges."""
    sites = [Site(f"$C{i}^$", 3.4, 0.1, 0, xyz) for i, xyz in enumerate(POSITIONS.tolist())]
    return rism.solve_3d(Molecule(sites), water)


@pytest.mark.parametrize(
    ("solvent_name", "site", "expected_label"),
    [
        ("water", None, "O1"),
        ("water", "H", "H2"),
        ("brine", "Cl", "Cl-"),
        ("brine", "Na+", "Na+"),
        ("aqueous methanol", None, "O1"),  # Water is the second species.
    ],
)
def test_site_is_found(get_solvent, solvent_name, site, expected_label):
    solvent = get_bulk_solvent(get_solvent(solvent_name))
    assert list_site_labels(solvent)[find_site_index(solvent, site)] == expected_label


def test_default_site_skips_a_leading_hydrogen(water):
    solvent = get_bulk_solvent(water)
    assert find_site_index(replace(solvent, mass=solvent.mass[::-1])) == 1


def test_repeated_names_get_distinct_labels(water):
    solvent = replace(get_bulk_solvent(water), site_names=("C1", "C1"))
    assert list_site_labels(solvent) == ["C1#1", "C1#2"]
    assert find_site_index(solvent, "C1#2") == 1
    for site in ("C", "C1", "N"):
        with pytest.raises(rism.InputError, match="C1#1, C1#2"):
            find_site_index(solvent, site)


@pytest.mark.parametrize("name", ["g.dx", "g.mrc", "site.O.DX"])
def test_map_has_the_grid_and_the_frame_of_the_solute(solution, tmp_path, name):
    grid_data = pytest.importorskip("gridData")
    formats.write_density_map(solution, tmp_path / name, "H")
    assert [path.name for path in tmp_path.iterdir()] == [name]
    density_map = grid_data.Grid(tmp_path / name)
    assert len(set(density_map.grid.shape)) == 3
    np.testing.assert_allclose(density_map.grid, solution.g[1], atol=1e-6)
    np.testing.assert_allclose(density_map.origin, solution.grid.origin, atol=1e-5)
    np.testing.assert_allclose(density_map.delta, solution.grid.spacing, atol=1e-6)
    # Three equal spheres exclude a volume whose centre is near theirs.
    cavity = density_map.origin + density_map.delta * np.argwhere(density_map.grid < 0.01)
    np.testing.assert_allclose(cavity.mean(axis=0), POSITIONS.mean(axis=0), atol=0.2)


def test_mrc_map_is_valid_and_has_x_as_its_fastest_axis(solution, tmp_path):
    mrcfile = pytest.importorskip("mrcfile")
    formats.write_density_map(solution, tmp_path / "g.mrc")
    assert mrcfile.validate(tmp_path / "g.mrc")
    np.testing.assert_array_equal(mrcfile.read(tmp_path / "g.mrc"), solution.g[0].T)


def test_failed_write_keeps_the_previous_map(solution, tmp_path, monkeypatch):
    open_dx = pytest.importorskip("gridData.OpenDX")

    def raise_disk_full(*arguments):
        raise OSError("No space left on device")

    monkeypatch.setattr(open_dx.array, "write", raise_disk_full)
    (tmp_path / "g.dx").write_text("previous")
    with pytest.raises(OSError, match="No space"):
        formats.write_density_map(solution, tmp_path / "g.dx")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["previous"]


def test_map_needs_a_known_suffix_and_the_extra(solution, tmp_path, monkeypatch):
    with pytest.raises(rism.InputError, match=r"\.dx or \.mrc"):
        formats.write_density_map(solution, tmp_path / "g.cube")
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    with pytest.raises(MissingDependencyError, match=r"\[maps\]"):
        formats.write_density_map(solution, tmp_path / "g.dx")


def test_slice_shows_the_cavity_at_the_marked_atoms(solution):
    figure = plot_slice(solution)
    figure.draw_without_rendering()  # The sites' names are invalid as mathtext.
    mesh, markers = figure.axes[0].collections
    g, pixels = mesh.get_array(), mesh.get_coordinates()[:-1, :-1]
    distances = np.linalg.norm(pixels[:, :, None] - markers.get_offsets(), axis=-1).min(axis=-1)
    assert len(markers.get_offsets()) == 3
    assert g[distances < 2.1].max() < 0.05
    assert g[(distances > 3.3) & (distances < 3.5)].min() > 1.3


def get_positions(solute):
    return np.array([site.xyz for site in solute.sites])


@pytest.mark.parametrize("smiles", ["CC[C@H](C)O", "CC[C@@H](C)O"])
def test_structure_is_the_requested_enantiomer(smiles, tmp_path):
    solute = restore_handedness(build_solute_sites(smiles), smiles)
    write_xyz(solute, tmp_path / "solute.xyz")
    positions = Chem.MolFromXYZFile(str(tmp_path / "solute.xyz")).GetConformer().GetPositions()
    perceived = copy_with_coordinates(molecule(smiles), positions)
    Chem.AssignStereochemistryFrom3D(perceived)
    assert Chem.MolToSmiles(Chem.RemoveHs(perceived)) == solvdata.canonical(smiles)

    # The file's coordinates are kept, whichever enantiomer the SMILES names.
    for other_smiles in ("CC[C@H](C)O", "CC[C@@H](C)O", "CCC(C)O"):
        sites = build_solute_sites(other_smiles, tmp_path / "solute.xyz")
        restored = restore_handedness(sites, other_smiles, tmp_path / "solute.xyz")
        assert sorted(get_positions(restored).tolist()) == sorted(positions.tolist())
