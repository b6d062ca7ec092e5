"""SMD's term for cavitation, dispersion and the solvent's structure (CDS)."""

from pyscf import gto
from pyscf.solvent import smd

from solvdata.constants import HARTREE
from solvdata.errors import MissingDependencyError
from solvref.pcm.engine.solute import Solute


def require_library() -> None:
    """Raise MissingDependencyError if PySCF was built without its SMD library."""
    if smd.libsolvent is None:
        raise MissingDependencyError(
            "This PySCF lacks the library for SMD's CDS term, as its wheels for macOS and Windows "
            "do. Use its wheel for Linux, or build PySCF with -DENABLE_SMD=ON. The other models "
            "don't need the library."
        )


def compute_cds_energy(solute: Solute, smd_name: str) -> float:
    """Compute the CDS term.

    Parameters
    ----------
    solute : Solute
        The molecule.
    smd_name : str
        The solvent's name in SMD's table.

    Returns
    -------
    float
        In kcal/mol.
    """
    require_library()
    # PySCF infers the elements from the nuclear charges, which a core potential would lower.
    all_electron_mol = gto.M(
        atom=list(zip(solute.atomic_numbers.tolist(), solute.xyz.tolist(), strict=True)),
        basis={"default": [[0, [1.0, 1.0]]]},
        spin=None,
        verbose=0,
        parse_arg=False,
    )
    return float(smd.SMD(all_electron_mol, smd_name).get_cds()) * HARTREE
