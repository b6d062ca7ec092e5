"""Conversion of imidic acids to the amides that they are tautomers of.

A SMILES that was generated from an InChI has its mobile protons on oxygen, so every amide in it is
drawn as an imidic acid. That tautomer is never the dominant one.
"""

from rdkit import Chem, rdBase

_DONOR = "[O,S;D1;H1;+0]"
_ACCEPTOR = "[#7;X2;+0]"
# Each pattern starts with the proton's donor, the central atom and the proton's acceptor.
_PATTERNS = [
    Chem.MolFromSmarts(smarts)
    for smarts in (
        # amides, ureas, carbamates, their thio analogues, sulfonamides and phosphoramides
        f"{_DONOR}-[CX3,SX4,PX4]={_ACCEPTOR}",
        # position 4 of a pyrimidine or a 1,3,5-triazine, as in uracil and guanine
        f"{_DONOR}-c1:{_ACCEPTOR}:c:n:a:a:1",
        # position 2: cytosine has the proton on the nitrogen that is far from its amino group
        f"{_DONOR}-c1:{_ACCEPTOR}:a:a:c(-[NX3]):n:1",
        f"{_DONOR}-c1:{_ACCEPTOR}:a:a:a:n:1",
    )
]


def convert_imidic_acids(molecule: Chem.Mol) -> Chem.Mol:
    """Redraw each C(OH)=N group as C(=O)NH, and likewise for S and P and for thiols.

    An aromatic ring is redrawn only if it has nitrogen at positions 1 and 3. Hydroxypyridines,
    hydroxyazoles and enols are not, because either of their tautomers can be the dominant one.

    Parameters
    ----------
    molecule : Mol
        A sanitised molecule with implicit hydrogens. It is not modified.

    Returns
    -------
    Mol
        The amide, or `molecule` itself if it has no such group.

    Examples
    --------
    >>> Chem.MolToSmiles(convert_imidic_acids(Chem.MolFromSmiles("CC(O)=NC")))
    'CNC(C)=O'
    """
    for pattern in _PATTERNS:
        for match in molecule.GetSubstructMatches(pattern, uniquify=False):
            if (amide := _move_proton(molecule, *match[:3])) is not None:
                return convert_imidic_acids(amide)
    return molecule


def _move_proton(molecule: Chem.Mol, donor: int, centre: int, acceptor: int) -> Chem.Mol | None:
    """Return the tautomer, or None if it has no Kekulé structure. The arguments are indices."""
    tautomer = Chem.RWMol(molecule)
    for index, change in ((donor, -1), (acceptor, 1)):
        atom = tautomer.GetAtomWithIdx(index)
        atom.SetNumExplicitHs(atom.GetTotalNumHs() + change)
        atom.SetNoImplicit(True)
    tautomer.GetBondBetweenAtoms(donor, centre).SetBondType(Chem.BondType.DOUBLE)
    if not (imine_bond := tautomer.GetBondBetweenAtoms(centre, acceptor)).GetIsAromatic():
        imine_bond.SetBondType(Chem.BondType.SINGLE)
        imine_bond.SetStereo(Chem.BondStereo.STEREONONE)
    with rdBase.BlockLogs():
        if Chem.SanitizeMol(tautomer, catchErrors=True) != Chem.SANITIZE_NONE:
            return None
        return Chem.MolFromSmiles(Chem.MolToSmiles(tautomer))
