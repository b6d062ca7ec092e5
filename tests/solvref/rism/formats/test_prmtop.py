import json

import pytest

from solvref import rism
from solvref.rism.formats import read_prmtop
from solvref.rism.molecular import build_liquid

parmed = pytest.importorskip("parmed", reason="needs the amber extra")
pytestmark = pytest.mark.slow  # runs tleap


def test_sites_have_the_force_field_parameters(peptide_paths):
    molecule = read_prmtop(peptide_paths["prmtop"], peptide_paths["rst7"])
    sites = {site.name: site for site in molecule.sites}
    oxygen, hydrogen = sites["OG"], sites["HG"]
    assert (oxygen.sigma, oxygen.epsilon, oxygen.charge) == pytest.approx(
        (3.0665, 0.2104, -0.6546), abs=1e-4
    )
    assert (hydrogen.sigma, hydrogen.epsilon) == rism.HYDROXYL_CORE


def test_command_solves_a_topology(peptide_paths, run_solvref):
    options = ["--prmtop", peptide_paths["prmtop"], "--coordinates", peptide_paths["pdb"]]
    report = json.loads(run_solvref("rism", "water", *options, "--json").stdout)
    molecule = read_prmtop(peptide_paths["prmtop"], peptide_paths["rst7"])
    expected = rism.solve(molecule, build_liquid("water")).free_energy.kh
    assert report["free_energy"]["kh"] == pytest.approx(expected, abs=0.05)


def test_swapped_arguments_are_rejected(peptide_paths):
    with pytest.raises(rism.InputError, match="not an Amber topology"):
        read_prmtop(peptide_paths["rst7"], peptide_paths["prmtop"])


def test_reordered_atoms_and_multiple_structures_are_rejected(peptide_paths, tmp_path):
    pdb_lines = peptide_paths["pdb"].read_text().splitlines()
    atom_lines = [line for line in pdb_lines if line.startswith("ATOM")]
    hydrogens_last = sorted(atom_lines, key=lambda line: (line[22:26], "H" in line[12:14]))
    two_models = ["MODEL        1", *atom_lines, "ENDMDL", "MODEL        2", *atom_lines, "ENDMDL"]
    for lines, message in [(hydrogens_last, "topology's order"), (two_models, "2 structures")]:
        (tmp_path / "invalid.pdb").write_text("\n".join([*lines, "END\n"]))
        with pytest.raises(rism.InputError, match=message):
            read_prmtop(peptide_paths["prmtop"], tmp_path / "invalid.pdb")


def test_geometric_combining_rule_is_rejected(peptide_paths, tmp_path):
    topology = parmed.amber.AmberParm(str(peptide_paths["prmtop"]))
    topology.combining_rule = "geometric"
    topology.recalculate_LJ()
    topology.write_parm(str(tmp_path / "opls.prmtop"))
    with pytest.raises(rism.InputError, match="not geometric"):
        read_prmtop(tmp_path / "opls.prmtop", peptide_paths["rst7"])
