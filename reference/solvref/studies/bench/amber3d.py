"""Runs AmberTools' ``rism3d.snglpnt``, the reference and the peer of the 3D solver."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from solvdata.errors import ConvergenceError
from solvref import rism
from solvref.extras import require_packages
from solvref.rism.core.closures import ClosureRule
from solvref.rism.formats import read_prmtop
from solvref.rism.formats.mdl import SIGMA_PER_HALF_RMIN
from solvref.rism.molecular.amber import find_amber_program

PROGRAM = "rism3d.snglpnt"
_STAGE_TOLERANCE = 1e-2  # of the lower closures on the way to PSE-n
# The adhesion domain of human CD2, PDB entry 1GYA, which one of AmberTools' tutorials includes.
_PROTEIN_PATH = "dat/SIRAH/tutorial/8/1GYA_glycam_nw.pdb"
_PROTEIN_RESIDUE_COUNT = 105  # its glycan follows


@dataclass(frozen=True)
class Rism3dResult:
    """The output and the cost of one run.

    Attributes
    ----------
    free_energy, gf, pc_plus : float
        The closure's functional, GF and PC+, in kcal/mol.
    partial_molar_volume : float
        In Å³.
    shape : tuple of int
        The grid's points along each axis.
    seconds : float
        The program's own CPU timer for the solve, without its start-up and its reading of files.
    megabytes : float
        The peak of its own count of allocated memory.
    """

    free_energy: float
    gf: float
    pc_plus: float
    partial_molar_volume: float
    shape: tuple[int, ...]
    seconds: float
    megabytes: float

    def correct_pc_plus(self, solvent: rism.BulkSolvent) -> float:
        """Return PC+ for `solvent`. The program's pressure counts three sites in any molecule."""
        extra_site_density = float(solvent.density.sum()) - 3 * solvent.molecular_density
        return self.pc_plus - solvent.kt * extra_site_density * self.partial_molar_volume / 2


def find_program() -> Path:
    """Return the path of ``rism3d.snglpnt``, or raise `MissingDependencyError`."""
    return find_amber_program(PROGRAM, "This")


def write_solute_files(solute: rism.Molecule, directory: Path) -> None:
    """Write ``solute.prmtop``, ``solute.rst7`` and ``solute.pdb``, with no bonded terms.

    Parameters
    ----------
    solute : Molecule
        Its sites need masses, as the program centres the box on the centre of mass.
    directory : Path
    """
    require_packages("amber", "parmed")
    import parmed

    structure = parmed.Structure()
    atom_types: dict[tuple[float, float], parmed.AtomType] = {}
    for site in solute.sites:
        if (key := (site.sigma, site.epsilon)) not in atom_types:
            atom_types[key] = parmed.AtomType(f"T{len(atom_types)}", len(atom_types) + 1, 1.0, 6)
            atom_types[key].set_lj_params(site.epsilon, site.sigma / SIGMA_PER_HALF_RMIN)
        atom_type = atom_types[key]
        atom = parmed.Atom(None, 6, "X", atom_type.name, site.charge, site.mass)
        atom.atom_type = atom_type
        structure.add_atom(atom, "MOL", 1)
    structure.coordinates = [site.xyz for site in solute.sites]
    topology = parmed.amber.AmberParm.from_structure(structure)
    for suffix in ("prmtop", "rst7", "pdb"):
        topology.save(str(directory / f"solute.{suffix}"), overwrite=True)


def run_rism3d(
    directory: Path,
    xvv_path: Path,
    spacing: float,
    buffer: float,
    closure: str = "kh",
    tolerance: float = 1e-6,
) -> Rism3dResult:
    """Run the program once, on one thread.

    Parameters
    ----------
    directory : Path
        It has the files of `write_solute_files`.
    xvv_path : Path
        The solvent.
    spacing, buffer : float
        In Å.
    closure : str
        ``"kh"`` or ``"pse<n>"``, which is reached through the lower orders.
    tolerance : float
        The residual at which the program stops.

    Returns
    -------
    Rism3dResult
    """
    rule = ClosureRule.parse(closure)
    higher_closures = [] if rule.is_kh else [f"pse{n}" for n in range(2, int(rule.order) + 1)]
    options = {
        **{name: f"solute.{name}" for name in ("pdb", "prmtop")},
        "rst": "solute.rst7",
        "xvv": xvv_path.resolve(),
        "closure": ",".join(["kh", *higher_closures]),
        "tolerance": ",".join(map(str, [_STAGE_TOLERANCE] * len(higher_closures) + [tolerance])),
        "grdspc": ",".join([str(spacing)] * 3),
        "buffer": buffer,
        "verbose": 1,
    }
    arguments = [str(part) for name, value in options.items() for part in (f"--{name}", value)]
    process = subprocess.run(
        [find_program(), *arguments, "--gf", "--pc+"],
        cwd=directory,
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    log = process.stdout

    def parse_value(label: str) -> float:
        if not (match := re.search(rf"^{label} +(\S+)", log, re.MULTILINE)):
            raise ConvergenceError(f"{PROGRAM} gave no result. It ended with: {log[-300:]}")
        return float(match[1])

    return Rism3dResult(
        free_energy=parse_value("rism_excessChemicalPotential"),
        gf=parse_value("rism_excessChemicalPotentialGF"),
        pc_plus=parse_value("rism_excessChemicalPotentialPCPLUS"),
        partial_molar_volume=parse_value("rism_partialMolarVolume"),
        shape=tuple(map(int, re.findall(r"grid size:(.*)", log)[-1].split()[::2])),
        seconds=parse_value(r"\|  3D-RISM(?= +\d)"),
        megabytes=1e3 * parse_value(r"\|Total"),
    )


def build_protein(directory: Path) -> rism.Molecule:
    """Build a protein of 1774 atoms with ff14SB, by running ``tleap`` in `directory`."""
    amber_directory = find_program().parents[1]
    heavy_atom_lines = [
        line.replace("NLN", "ASN")
        for line in (amber_directory / _PROTEIN_PATH).read_text().splitlines()
        if line.startswith("ATOM")
        and int(line[22:26]) <= _PROTEIN_RESIDUE_COUNT
        and "H" not in line[12:14]
    ]
    (directory / "protein.pdb").write_text("\n".join(heavy_atom_lines) + "\n")
    (directory / "protein.in").write_text(
        "source leaprc.protein.ff14SB\nprotein = loadpdb protein.pdb\n"
        "saveamberparm protein protein.prmtop protein.rst7\nquit\n"
    )
    subprocess.run(
        [amber_directory / "bin/tleap", "-f", "protein.in"],
        cwd=directory,
        env=os.environ | {"AMBERHOME": str(amber_directory)},
        capture_output=True,
        check=True,
    )
    return read_prmtop(directory / "protein.prmtop", directory / "protein.rst7")
