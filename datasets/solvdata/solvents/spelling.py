"""Reducing the spellings of a chemical name to one lookup key."""

import re
import unicodedata

_CHAIN = r"(?:prop|but|pent|hex|hept|oct|non|(?:un|do|tri|tetra|penta|hexa|hepta|octa)?dec|e?icos)"
_WORD_START = r"(?<![a-z,'])"
# Each rule replaces a spelling with an equivalent one, and applies to the result of those above.
_EQUIVALENT_SPELLINGS = [
    ("sulph", "sulf"),
    ("α", "alpha"),
    ("β", "beta"),
    ("γ", "gamma"),
    ("δ", "delta"),
    ("ε", "epsilon"),
    (rf"{_WORD_START}(?:(o)rtho|(m)eta|(p)ara)-", r"\1\2\3-"),
    (rf"{_WORD_START}tert\.?-?", "t-"),
    (rf"{_WORD_START}sec\.?-?(?=but|pent|amyl)", "s-"),
    (rf"{_WORD_START}i-(?=prop|but|pent|amyl|oct)", "iso"),
    ("amyl", "pentyl"),
    ("methanoate", "formate"),
    ("ethanoate", "acetate"),
    ("propionate", "propanoate"),
    ("butyrate", "butanoate"),
    # "n-" marks a straight chain, which is the default.
    (rf"{_WORD_START}n-(?={_CHAIN}|valer|capr)", ""),
    # propan-2-one is 2-propanone, and butane-1,4-diol is 1,4-butanediol.
    (
        rf"((?:eth|{_CHAIN})(?:ane?|a)?)-(\d+(?:,\d+)*)-((?:di|tri)?(?:ol|one|amine|ene|yne|thiol))",
        r"\2-\1\3",
    ),
    ("pyrrolidinone", "pyrrolidone"),
    ("chloroethylene", "chloroethene"),
    ("glycol-mono-?", "glycol-"),
]


def normalise_name(name: str) -> str:
    """Normalise a name's letter case, subscripts, separators and trade mark signs.

    Parameters
    ----------
    name : str
        A chemical name.

    Returns
    -------
    str
        The name in lower case, with a hyphen for each run of spaces or dashes.
    """
    text = unicodedata.normalize("NFKC", re.sub("[™®]", "", name)).casefold()
    return re.sub(r"[\s_\-‐–−]+", "-", text).replace("′", "'")


def build_name_key(name: str) -> str:
    """Build the key that a name shares with those that differ only in case and separators.

    Parameters
    ----------
    name : str
        A chemical name.

    Returns
    -------
    str
        The normalised name without hyphens.
    """
    return normalise_name(name).replace("-", "")


def build_synonym_key(name: str) -> str:
    """Build the key that a name shares with its other conventional spellings.

    Parameters
    ----------
    name : str
        A chemical name.

    Returns
    -------
    str
        The key. It need not be a valid name.

    Examples
    --------
    >>> build_synonym_key("n-Amyl acetate"), build_synonym_key("propan-2-one")
    ('pentylacetate', '2propanone')
    """
    text = normalise_name(name)
    for pattern, replacement in _EQUIVALENT_SPELLINGS:
        text = re.sub(pattern, replacement, text)
    return text.replace("-", "")
