"""One SMILES for each molecule or ion. `solvdata.feature_smiles` accepts only neutral molecules."""

from rdkit import Chem, rdBase
from rdkit.Chem.rdMolDescriptors import CalcMolFormula

import solvdata
from solvdata.errors import InvalidInputError
from solvdata.identity.smiles import MAX_ATOMS, mirror_smiles, normalise_resonance, read_smiles

_MAX_RESONANCE_FORMS = 1000
_STABILISED_CARBOCATION = Chem.MolFromSmarts("[CX3+]-[NX3,OX2,SX2;+0]")
# Of two resonance forms, the preferred one has its negative charge on the earlier element.
_ELEMENTS_BY_ELECTRONEGATIVITY = ("O", "N", "S")


def standardise_molecule_or_ion(smiles: str) -> str:
    """Return the SMILES under which the structure of a molecule or an ion is cached.

    Parameters
    ----------
    smiles : str
        One neutral molecule or one ion.

    Returns
    -------
    str
        The same for all atom orders, atom maps and resonance forms, and for both enantiomers.

    Raises
    ------
    InvalidInputError
        If `smiles` is invalid, has several fragments, or has too many atoms.

    Examples
    --------
    >>> standardise_molecule_or_ion("[CH2-]C=O")
    'C=C[O-]'
    """
    with rdBase.BlockLogs():
        mol = read_smiles(smiles)
        if len(Chem.GetMolFrags(mol)) > 1:
            raise InvalidInputError(
                f"{smiles.strip()!r} is a mixture or a salt; give one molecule or one ion."
            )
        if not Chem.GetFormalCharge(mol):
            return solvdata.feature_smiles(smiles)
        if (atom_count := mol.GetNumAtoms(onlyExplicit=False)) > MAX_ATOMS:
            raise InvalidInputError(f"An ion may have {MAX_ATOMS} atoms at most, got {atom_count}.")
        mol = Chem.AddHs(mol)
        for atom in mol.GetAtoms():
            atom.SetAtomMapNum(0)
        normalise_resonance(mol)
        _complete_carbocation_octets(mol)
        standard_smiles = _select_resonance_form(Chem.CanonSmiles(Chem.MolToSmiles(mol)))
        return min(standard_smiles, mirror_smiles(standard_smiles))


def _complete_carbocation_octets(mol: Chem.Mol) -> None:
    """Convert [C+]-N to C=[N+] in place. RDKit does not enumerate this resonance."""
    while match := mol.GetSubstructMatch(_STABILISED_CARBOCATION):
        carbon, donor = map(mol.GetAtomWithIdx, match)
        carbon.SetFormalCharge(0)
        donor.SetFormalCharge(1)
        mol.GetBondBetweenAtoms(*match).SetBondType(Chem.BondType.DOUBLE)
    Chem.SanitizeMol(mol)


def _select_resonance_form(smiles: str) -> str:
    """Return the canonical SMILES of the resonance form that `_rank_resonance_form` puts first."""
    mol = Chem.MolFromSmiles(smiles)
    candidates = [mol]
    # A resonance form with another double bond cannot represent its configuration.
    if not any(bond.GetStereo() for bond in mol.GetBonds()):
        forms = Chem.ResonanceMolSupplier(mol, maxStructs=_MAX_RESONANCE_FORMS)
        candidates += [Chem.MolFromSmiles(Chem.MolToSmiles(form)) for form in forms if form]
    formula = CalcMolFormula(mol)
    ranks = (
        _rank_resonance_form(form)
        for form in candidates
        if form and CalcMolFormula(form) == formula
    )
    return min(ranks)[-1]


def _rank_resonance_form(mol: Chem.Mol) -> tuple[int, int, int, str]:
    """Prefer few formal charges, then aromatic rings, then a charge on a suitable element."""
    charged_atoms = [atom for atom in mol.GetAtoms() if atom.GetFormalCharge()]
    element_ranks = {symbol: rank for rank, symbol in enumerate(_ELEMENTS_BY_ELECTRONEGATIVITY)}
    charge_penalty = sum(
        element_ranks.get(atom.GetSymbol(), len(element_ranks))
        for atom in charged_atoms
        if atom.GetFormalCharge() < 0 or atom.GetSymbol() == "C"
    )
    squared_charge_sum = sum(atom.GetFormalCharge() ** 2 for atom in charged_atoms)
    return squared_charge_sum, -len(mol.GetAromaticAtoms()), charge_penalty, Chem.MolToSmiles(mol)
