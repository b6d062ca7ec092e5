"""The spin state of a molecule."""

from rdkit import Chem

# SMILES writes these ground-state triplets with paired electrons.
_TRIPLET_PATTERN = Chem.MolFromSmarts("[OX1,SX1]=[OX1,SX1]")


def count_unpaired_electrons(mol: Chem.Mol) -> int:
    """Count the unpaired electrons, with all radical spins parallel.

    Parameters
    ----------
    mol : Mol
        A molecule or an ion, with explicit hydrogens.

    Returns
    -------
    int
        The number of radical electrons in the SMILES; 2 for O₂, SO and S₂.
    """
    net_charge = Chem.GetFormalCharge(mol)
    if net_charge == 0 and mol.HasSubstructMatch(_TRIPLET_PATTERN):
        return 2
    radical_count = sum(atom.GetNumRadicalElectrons() for atom in mol.GetAtoms())
    parity = (sum(atom.GetAtomicNum() for atom in mol.GetAtoms()) - net_charge) % 2
    return int(radical_count if radical_count % 2 == parity else parity)
