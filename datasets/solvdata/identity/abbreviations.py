"""Detection of abbreviations, such as PCP, that are also valid SMILES."""

import re

from rdkit import Chem

_BORON_OR_PHOSPHORUS = re.compile("B(?!r)|P")


def resembles_abbreviation(text: str) -> bool:
    """Test whether a valid SMILES is more probably an abbreviation.

    Parameters
    ----------
    text : str
        A SMILES as the user wrote it, without surrounding whitespace.

    Returns
    -------
    bool
        True for a string of letters that has boron or phosphorus, or that is in capitals and has
        several atoms but fewer than two carbons.

    Examples
    --------
    >>> [resembles_abbreviation(text) for text in ("PCP", "NO", "CCO", "CBr", "N")]
    [True, True, False, False, False]
    """
    has_few_carbons = text.isupper() and len(text) > 1 and text.count("C") < 2
    return text.isalpha() and (has_few_carbons or bool(_BORON_OR_PHOSPHORUS.search(text)))


def format_explicit_smiles(smiles: str) -> str:
    """Write every atom in brackets, so that the result cannot be an abbreviation.

    Parameters
    ----------
    smiles : str
        A valid SMILES.

    Returns
    -------
    str
        The same molecule, such as ``[CH3][NH2]`` for ``CN``.
    """
    return str(Chem.MolToSmiles(Chem.MolFromSmiles(smiles), allHsExplicit=True))
