"""Building the isotopologue or enantiomer that a name such as ``DMSO-d6`` denotes."""

from rdkit import Chem

from solvdata.identity.lookup import canonical


def build_deuterated(smiles: str, deuterium_count: int | None) -> str | None:
    """Replace a molecule's hydrogen atoms with deuterium.

    Parameters
    ----------
    smiles : str
        The unlabelled molecule.
    deuterium_count : int or None
        The number of all its hydrogens, of those on carbon (methanol-d3), or of the exchangeable
        ones (methanol-d1). None means all.

    Returns
    -------
    str or None
        The canonical SMILES, or None if `deuterium_count` does not determine the atoms.
    """
    molecule = Chem.AddHs(Chem.MolFromSmiles(smiles))
    hydrogens = [atom for atom in molecule.GetAtoms() if atom.GetAtomicNum() == 1]
    on_carbon = [atom for atom in hydrogens if atom.GetNeighbors()[0].GetAtomicNum() == 6]
    exchangeable = [atom for atom in hydrogens if atom.GetNeighbors()[0].GetAtomicNum() != 6]
    subsets = [hydrogens, on_carbon, exchangeable] if on_carbon and exchangeable else [hydrogens]
    count = deuterium_count or len(hydrogens)
    matching_subsets = [atoms for atoms in subsets if atoms and len(atoms) == count]
    if len(matching_subsets) != 1:
        return None
    for atom in matching_subsets[0]:
        atom.SetIsotope(2)
    return canonical(Chem.MolToSmiles(molecule))


def build_enantiomer(smiles: str, cip_label: str) -> str | None:
    """Set the configuration of a molecule's only stereocentre.

    Parameters
    ----------
    smiles : str
        The molecule.
    cip_label : {"R", "S"}
        The configuration.

    Returns
    -------
    str or None
        The canonical SMILES, or None unless the molecule has exactly one stereocentre.
    """
    molecule = Chem.MolFromSmiles(smiles)
    centres = Chem.FindMolChiralCenters(
        molecule, includeUnassigned=True, useLegacyImplementation=False
    )
    if len(centres) != 1:
        return None
    atom = molecule.GetAtomWithIdx(centres[0][0])
    atom.SetChiralTag(Chem.ChiralType.CHI_TETRAHEDRAL_CW)
    Chem.AssignCIPLabels(molecule)
    if atom.GetProp("_CIPCode") != cip_label:
        atom.InvertChirality()
    return canonical(Chem.MolToSmiles(molecule))
