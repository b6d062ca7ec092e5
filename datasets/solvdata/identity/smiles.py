"""Parsing and standardisation of SMILES, and the identifiers of molecules and groups."""

import base64
import hashlib
import re
from functools import cache
from typing import NamedTuple

from rdkit import Chem, rdBase
from rdkit.Chem.MolStandardize import rdMolStandardize
from rdkit.Chem.rdMolDescriptors import CalcMolFormula

from solvdata.errors import InvalidInputError

from .stereochemistry import find_double_bond_error

MAX_SMILES_LENGTH = 4000
MAX_ATOMS = 500  # hydrogens included; the largest molecule of the data sets has 167

# RDKit also converts a single bond from a saturated atom to a metal into a dative bond.
_DATIVE_BOND = Chem.MolFromSmarts("*->*")
_WILDCARD = Chem.MolFromSmarts("[#0]")
_UNSUPPORTED_BOND = Chem.MolFromSmarts("*!-;!=;!#;!:*")
_ACYCLIC_AROMATIC_BOND = Chem.MolFromSmarts("*:;!@*")
# A SMILES without isotopes, atom maps, explicit hydrogen atoms, or charges that an aromatic ring
# could conceal. Most molecules match, and take a fast path that needs a third of the time.
_SIMPLE_SMILES = re.compile(r"(?:[^\[]|\[(?:nH|C@@?H?|[Nn]\+|O-)\])*+")


class _ResonanceRule(NamedTuple):
    """A change of charges and bond orders along a chain of atoms, which moves no nucleus."""

    pattern: Chem.Mol
    charge_changes: tuple[int, ...]  # one per atom of the pattern
    bond_orders: tuple[int, ...]  # one per bond along it


# RDKit's own Normalizer also moves protons, which would merge tautomers. Pentavalent nitrogen
# (nitro groups, N-oxides) needs no rule: RDKit separates its charges on reading.
_RESONANCE_RULES = [
    _ResonanceRule(Chem.MolFromSmarts(smarts), charges, orders)
    for smarts, charges, orders in [
        # sulfoxides, sulfones, phosphine oxides and ylides
        ("[#15,#16,#33,#34;+{1-}]-[#6,#7,#8,#16;-1]", (-1, 1), (2,)),
        # azides, diazo compounds and nitrous oxide
        ("[#6,#7,#8;-1]-[#7+]#[#7+0]", (1, 0, -1), (2, 2)),
        # carbon monoxide and isocyanides
        ("[#6X1+0]=[#7,#8;+0]", (-1, 1), (3,)),
        # amides and thioamides
        ("[#8,#16;-1]-[#6]=;!@[#7+;!$(*-[#8-])]", (1, 0, -1), (2, 1)),
    ]
]


def _has_acyclic_aromatic_bond(smiles: str) -> bool:
    """Test for an aromatic bond outside a ring, before sanitisation can convert it."""
    Chem.FastFindRings(mol := Chem.MolFromSmiles(smiles, sanitize=False))
    return mol.HasSubstructMatch(_ACYCLIC_AROMATIC_BOND)


def read_smiles(smiles: str) -> Chem.Mol:
    """Parse a SMILES, and reject one that RDKit would silently read as another molecule.

    Parameters
    ----------
    smiles : str
        A SMILES of at most `MAX_SMILES_LENGTH` characters. Ions and salts are accepted.

    Returns
    -------
    rdkit.Chem.Mol

    Raises
    ------
    InvalidInputError
        If `smiles` is invalid, or has a bond or a stereo mark that is not supported.
    """
    if not isinstance(smiles, str) or not smiles.strip():
        raise InvalidInputError(f"A molecule must be a SMILES string, got {smiles!r}.")
    text = smiles.strip()
    if len(text) > MAX_SMILES_LENGTH:
        raise InvalidInputError(
            f"A SMILES may have {MAX_SMILES_LENGTH} characters at most, got {len(text)}."
        )
    # RDKit would stop at a space, or drop a non-ASCII character, and return another molecule.
    if len(text.split()) > 1 or not text.isascii():
        raise InvalidInputError(
            f"{text!r} is not valid SMILES: it has a space or a non-ASCII character."
        )
    mol = Chem.MolFromSmiles(text)
    # The text is searched too, because RDKit cannot parse a dative bond to BH3 or BF3.
    if "->" in text or "<-" in text or (mol and mol.HasSubstructMatch(_DATIVE_BOND)):
        raise InvalidInputError(
            f"{text!r} has a dative bond, so the number of hydrogens is ambiguous. Draw "
            "it as a single bond between charged atoms, as in C[N+](C)(C)[BH3-]."
        )
    if mol is None:
        raise InvalidInputError(f"{text!r} is not valid SMILES.")
    if mol.HasSubstructMatch(_UNSUPPORTED_BOND) or (
        ":" in text and _has_acyclic_aromatic_bond(text)
    ):
        raise InvalidInputError(
            f"{text!r} has a bond that isn't single, double, triple or in an aromatic ring."
        )
    if re.search("@(SP|TB|OH)", text):
        raise InvalidInputError(
            f"{text!r} marks a stereocentre that isn't tetrahedral, and solvbench can't build a "
            "chosen isomer of one. Leave the mark out to accept any."
        )
    if cause := find_double_bond_error(text):
        raise InvalidInputError(f"{text!r} {cause}. Correct the marks / and \\, or leave them out.")
    return mol


def _read_neutral_molecule(smiles: str) -> Chem.Mol:
    mol, text = read_smiles(smiles), smiles.strip()
    if "." in text and len(Chem.GetMolFrags(mol)) > 1:
        raise InvalidInputError(f"{text!r} is a mixture or a salt; give one neutral molecule.")
    if charge := Chem.GetFormalCharge(mol):
        raise InvalidInputError(
            f"{text!r} is an ion (charge {charge:+d}); give a neutral molecule."
        )
    if mol.HasSubstructMatch(_WILDCARD):
        raise InvalidInputError(f"{text!r} has a wildcard atom; give a whole molecule.")
    if (atom_count := mol.GetNumAtoms(onlyExplicit=False)) > MAX_ATOMS:
        raise InvalidInputError(f"A molecule may have {MAX_ATOMS} atoms at most, got {atom_count}.")
    return mol


def normalise_resonance(mol: Chem.Mol) -> None:
    """Convert `mol`, which has explicit hydrogens, to the standard resonance form, in place."""
    Chem.Kekulize(mol, clearAromaticFlags=True)
    for rule in _RESONANCE_RULES:
        while match := mol.GetSubstructMatch(rule.pattern):
            for index, change in zip(match, rule.charge_changes, strict=True):
                atom = mol.GetAtomWithIdx(index)
                atom.SetFormalCharge(atom.GetFormalCharge() + change)
                atom.SetNumRadicalElectrons(0)
            for begin, end, order in zip(match, match[1:], rule.bond_orders, strict=False):
                mol.GetBondBetweenAtoms(begin, end).SetBondType(Chem.BondType.values[order])
    Chem.SanitizeMol(mol)


def _write_smiles(mol: Chem.Mol) -> str:
    # The round trip drops the stereo marks of atoms that are no longer stereocentres.
    return str(Chem.CanonSmiles(Chem.MolToSmiles(mol)))


def standardise_smiles(smiles: str) -> str:
    """Return the standard SMILES of a neutral molecule, in the installed RDKit's atom order.

    Parameters
    ----------
    smiles : str
        Any SMILES of one neutral molecule of at most `MAX_ATOMS` atoms.

    Returns
    -------
    str
        The same for all atom orders, atom maps, explicit hydrogens and resonance forms.

    Raises
    ------
    InvalidInputError
        If `smiles` is invalid, or is not one neutral molecule.
    """
    with rdBase.BlockLogs():
        mol = _read_neutral_molecule(smiles)
        if _SIMPLE_SMILES.fullmatch(smiles) and not any(
            mol.HasSubstructMatch(rule.pattern) for rule in _RESONANCE_RULES
        ):
            return (
                _write_smiles(mol) if re.search(r"[@/\\]", smiles) else str(Chem.MolToSmiles(mol))
            )
        mol = Chem.AddHs(mol)
        for atom in mol.GetAtoms():
            atom.SetAtomMapNum(0)
            if atom.GetAtomicNum() == 1 and atom.GetIsotope() == 1:
                atom.SetIsotope(0)
        normalise_resonance(mol)
        return _write_smiles(Chem.RemoveHs(mol))


def mirror_smiles(smiles: str) -> str:
    """Return the standard SMILES of the mirror image of the standard SMILES `smiles`."""
    mol = Chem.MolFromSmiles(smiles)
    for atom in mol.GetAtoms():
        atom.InvertChirality()
    return _write_smiles(mol)


def compute_formula(smiles: str) -> str:
    """Return the molecular formula of `smiles`, in Hill order."""
    return str(CalcMolFormula(Chem.MolFromSmiles(smiles)))


def _hash_to_identifier(prefix: str, text: str) -> str:
    # The prefix prevents a spreadsheet from reading the identifier as a number.
    return prefix + base64.b32encode(hashlib.sha256(text.encode()).digest()).decode().lower()[:9]


def compute_molecule_id(smiles: str) -> str:
    """Hash the canonical SMILES `smiles` to an identifier of ten characters."""
    return _hash_to_identifier("m", smiles)


@cache
def _get_tautomer_enumerator() -> rdMolStandardize.TautomerEnumerator:
    """Build it once: parsing its rules takes twice as long as applying them to a molecule."""
    return rdMolStandardize.TautomerEnumerator()


def compute_group_id(smiles: str) -> str:
    """Compute the identifier that isotopologues, stereoisomers, tautomers and zwitterions share.

    Parameters
    ----------
    smiles : str
        A standard SMILES.

    Returns
    -------
    str
        An identifier of ten characters.
    """
    with rdBase.BlockLogs():
        mol = Chem.MolFromSmiles(smiles)
        Chem.RemoveStereochemistry(mol)
        for atom in mol.GetAtoms():
            atom.SetIsotope(0)
        mol = rdMolStandardize.Uncharger().uncharge(Chem.MolFromSmiles(_write_smiles(mol)))
        # RDKit merges keto and enol forms, which InChI does not; InChI then merges the mobile
        # protons that RDKit's rules miss.
        tautomer = _get_tautomer_enumerator().Canonicalize(mol)
        skeleton = Chem.MolToInchiKey(tautomer)[:14]
    return _hash_to_identifier("g", skeleton or Chem.MolToSmiles(tautomer))
