"""The neutral parent molecule of a salt, a solvate or an ion."""

from functools import cache, reduce

from chembl_structure_pipeline.standardizer import get_fragment_parent_mol
from rdkit import Chem, rdBase
from rdkit.Chem.MolStandardize import rdMolStandardize
from rdkit.Chem.SaltRemover import SaltRemover

from solvdata.errors import InvalidInputError

from .lookup import canonical
from .smiles import read_smiles

_SOLVENTS = "O CO CCO CC(C)O CC(C)=O CC#N C1CCOC1 C1COCCO1 CCOC(C)=O CS(C)=O CN(C)C=O ClCCl".split()
# The proton, and besylate, esylate and perchlorate, which RDKit's lists lack.
_STRONG_ACIDS = ["[H+]", "OS(=O)(=O)c1ccccc1", "CCS(O)(=O)=O", "OCl(=O)(=O)=O"]
# Meglumine, and the tautomer of arginine that ChEMBL's pattern does not match.
_BASES = ["CNCC(O)C(O)C(O)C(O)CO", "NC(N)=NCCCC(N)C(O)=O"]
# The metals of ChEMBL's list of salts, except in an organometallic compound.
_SALT_METAL = Chem.MolFromSmarts("[Li,Na,K,Rb,Cs,Fr,Be,Mg,Ca,Sr,Ba,Ra,Al,Bi,Ag,Zn;!$(*~[#6])]")
_UNBONDED_METAL = Chem.MolFromSmarts("[D0;!#1;!#5;!#6;!#7;!#8;!#9;!#15;!#16;!#17;!#35;!#53]")
_CARBON = Chem.MolFromSmarts("[#6]")


def find_neutral_parent(smiles: str) -> str:
    """Remove the counterions and solvents of a structure, and neutralise the remainder.

    A single neutral molecule is returned unchanged, even a zwitterion, unless it is a metal salt
    that is drawn with covalent bonds.

    Parameters
    ----------
    smiles : str
        A molecule, an ion, a salt or a solvate.

    Returns
    -------
    str
        The canonical SMILES of the parent.

    Raises
    ------
    InvalidInputError
        If `smiles` is invalid, or has no unique neutral parent.

    Examples
    --------
    >>> find_neutral_parent("CC(=O)[O-].[Na+].O.O.O"), find_neutral_parent("C[NH3+].[Cl-]")
    ('CC(=O)O', 'CN')
    """
    with rdBase.BlockLogs():
        molecule = read_smiles(smiles)
        has_metal = molecule.HasSubstructMatch(_SALT_METAL)
        if not (has_metal or "." in smiles or Chem.GetFormalCharge(molecule)):
            return canonical(smiles)
        molecule = _remove_metals(molecule)
        if match := molecule.GetSubstructMatch(_UNBONDED_METAL):
            symbol = molecule.GetAtomWithIdx(match[0]).GetSymbol()
            raise InvalidInputError(
                f"{smiles!r} has {symbol}, which is not a common counterion, so it may be a "
                "complex. Give the neutral molecule."
            )
        if molecule.GetNumAtoms():
            molecule = _remove_counterions(molecule)
    if has_metal and not molecule.HasSubstructMatch(_CARBON):
        raise InvalidInputError(f"{smiles!r} is a metal or an inorganic salt, and has no parent.")
    fragments = sorted(set(Chem.MolToSmiles(molecule).split(".")))
    if len(fragments) > 1:
        raise InvalidInputError(
            f"The parent of {smiles!r} may be {' or '.join(fragments)}. Give just one."
        )
    return canonical(fragments[0])


def _remove_metals(molecule: Chem.Mol) -> Chem.Mol:
    """Delete each `_SALT_METAL` atom, and replace its covalent bonds by bonds to hydrogen."""
    editable = Chem.RWMol(molecule)
    metal_indices = [index for (index,) in molecule.GetSubstructMatches(_SALT_METAL)]
    for index in sorted(metal_indices, reverse=True):
        for bond in editable.GetAtomWithIdx(index).GetBonds():
            ligand = editable.GetAtomWithIdx(bond.GetOtherAtomIdx(index))
            added_count = int(bond.GetBondTypeAsDouble())
            ligand.SetNumExplicitHs(ligand.GetNumExplicitHs() + added_count)
        editable.RemoveAtom(index)
    Chem.SanitizeMol(editable)
    return editable.GetMol()


def _remove_counterions(molecule: Chem.Mol) -> Chem.Mol:
    """Apply the lists of fragments in order. None of them removes the last fragment.

    The solvents go first, or one could be all that remains of an acid's solvate. ChEMBL's long
    list goes last, because it has molecules that are also parents, such as lysine.
    """
    for remover in _load_salt_removers():
        molecule = remover.StripMol(_neutralise_fragments(molecule), dontRemoveEverything=True)
    molecule = rdMolStandardize.FragmentRemover(skip_if_all_match=True).remove(molecule)
    if len(Chem.GetMolFrags(molecule)) > 1:
        molecule, _ = get_fragment_parent_mol(molecule)
        Chem.SanitizeMol(molecule)
    return _neutralise_fragments(molecule)


@cache
def _load_salt_removers() -> list[SaltRemover]:
    solvents, strong_acids, bases = (
        SaltRemover(defnData="\n".join(fragments), defnFormat="smiles")
        for fragments in (_SOLVENTS, _STRONG_ACIDS, _BASES)
    )
    return [solvents, strong_acids, SaltRemover(), bases]


def _neutralise_fragments(molecule: Chem.Mol) -> Chem.Mol:
    """Add or remove protons on each fragment that has a net charge."""
    fragments = Chem.GetMolFrags(molecule, asMols=True)
    return reduce(Chem.CombineMols, map(_neutralise_fragment, fragments))


def _neutralise_fragment(fragment: Chem.Mol) -> Chem.Mol:
    if not Chem.GetFormalCharge(fragment):
        return fragment
    try:
        uncharged = rdMolStandardize.Uncharger(force=True).uncharge(fragment)
        Chem.SanitizeMol(uncharged)
    except Chem.MolSanitizeException:  # An ion such as PF6- has no protonated form.
        return fragment
    return uncharged
