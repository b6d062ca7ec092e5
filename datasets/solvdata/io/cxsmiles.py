"""Converting ChemAxon's extended SMILES to plain SMILES."""

import re

from rdkit import Chem, rdBase

from solvdata.errors import InvalidInputError

_CXSMILES = re.compile(r"\s*(?P<smiles>\S+)\s+\|(?P<extension>[^|]*)\|\s*")
# Repeating units, link nodes, variable attachment points and R-groups.
_GENERIC_FEATURE = re.compile(r"(?:^|,)(?:Sg|LN|m|RG):")


def convert_cxsmiles(text: str) -> str:
    """Convert a CXSMILES to the plain SMILES of the isomer that it draws.

    Radicals and double-bond geometry in the extension are applied. Stereo groups, which mark a
    racemate or an unknown absolute configuration, are dropped, as are labels and coordinates.

    Parameters
    ----------
    text : str
        A CXSMILES. Any other text is returned unchanged.

    Returns
    -------
    str
        The SMILES.

    Raises
    ------
    InvalidInputError
        If the extension is invalid, or describes a polymer or a Markush structure.

    Examples
    --------
    >>> convert_cxsmiles("C[C@H](O)c1ccccc1 |&1:1,r|")
    'C[C@H](O)c1ccccc1'
    """
    if "|" not in text or not (match := _CXSMILES.fullmatch(text)):
        return text
    if _GENERIC_FEATURE.search(match["extension"]):
        raise InvalidInputError(
            f"{text!r} is a polymer or a Markush structure; give the SMILES of one molecule."
        )
    with rdBase.BlockLogs():
        base, extended = Chem.MolFromSmiles(match["smiles"]), Chem.MolFromSmiles(text.strip())
    if base is None:
        return match["smiles"]
    if extended is None:
        raise InvalidInputError(f"{text!r} has an invalid CXSMILES extension between its bars.")
    molecule = Chem.RWMol(extended)
    molecule.SetStereoGroups([])
    smiles = str(Chem.MolToSmiles(molecule))
    # The user's spelling is preferred, because validation detects marks that RDKit drops.
    return match["smiles"] if smiles == Chem.MolToSmiles(base) else smiles
