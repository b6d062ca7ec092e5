"""Resolving a solvent's name, formula, CAS number or SMILES to its canonical SMILES."""

import re
from collections.abc import Callable
from difflib import get_close_matches
from functools import cache, lru_cache

from solvdata.errors import DataError, InvalidInputError
from solvdata.identity.abbreviations import format_explicit_smiles, resembles_abbreviation
from solvdata.identity.lookup import canonical
from solvdata.identity.molecule_table import molecules

from .isomers import build_deuterated, build_enantiomer
from .spelling import build_name_key, build_synonym_key, normalise_name
from .table import load_extra_names, load_solvent_table

_MAX_NAME_LENGTH = 200

# Names of isotopologues and enantiomers, after `normalise_name`.
_DEUTERATED = [
    re.compile(r"(?P<name>.+?)(?:-d|-?d(?P<count>[1-9]\d?))"),  # chloroform-d, DMSO-d6
    re.compile(r"(?:d-|\[?d(?P<count>[1-9]\d?)(?:\]|-))(?P<name>.+)"),  # d6-DMSO, [D6]DMSO
]
_PERDEUTERATED = re.compile(r"(?:per)?deuter(?:ated|io|o)(?P<name>.+)")
_ENANTIOMER = re.compile(r"\(2?(?P<label>[rs])\)(?:-\([+-]\))?(?P<name>.+)")  # (S)-(+)-2-butanol
_RACEMATE = re.compile(r"(?:\(±\)|\(\+/-\)|\(rs\)|rac-|dl-)(?P<name>.+)")

# Common solvents that are mixtures, with the compounds to suggest instead.
_XYLENES = "o-xylene, m-xylene (the nearest in its properties) or p-xylene"
_MIXTURES = {
    "xylene": _XYLENES,
    "xylenes": _XYLENES,
    "xylene(mixture)": _XYLENES,
    "turpentine": "α-pinene or β-pinene",
    "hexanes": "hexane",
    "heptanes": "heptane",
    "petroleumether": "pentane or hexane",
}


def find_solvent(text: str) -> str:
    """Resolve a name, a formula, a CAS number or any SMILES to a solvent's canonical SMILES.

    An abbreviation is never parsed as SMILES, even if it is valid SMILES. docs/solvents.md gives
    the rules.

    Parameters
    ----------
    text : str
        The solvent.

    Returns
    -------
    str
        Its canonical SMILES.

    Raises
    ------
    InvalidInputError
        If `text` is unknown or does not determine one molecule.

    Examples
    --------
    >>> find_solvent("dmso"), find_solvent("n-Hexane"), find_solvent("OC"), find_solvent("CDCl3")
    ('CS(C)=O', 'CCCCCC', 'CO', '[2H]C(Cl)(Cl)Cl')
    """
    if not isinstance(text, str) or not text.strip():
        raise InvalidInputError(f"A solvent must be a name or a SMILES string, got {text!r}.")
    return _resolve_text(text.strip())


@lru_cache(maxsize=4096)
def _resolve_text(text: str) -> str:
    try:
        smiles = canonical(text)
    except DataError as error:
        if named_smiles := _resolve_name(text):
            return named_smiles
        raise InvalidInputError(_describe_unknown_name(text, error)) from None
    if not _is_abbreviation(text, smiles):
        return smiles
    if named_smiles := _resolve_name(text):
        return named_smiles
    explicit_smiles = format_explicit_smiles(smiles)
    raise InvalidInputError(
        f"{text!r} looks like an abbreviation, and is not that of a known solvent. Give the "
        f"solvent's full name. If you do mean the SMILES, write it as {explicit_smiles}."
    )


@cache
def _build_name_index(build_key: Callable[[str], str]) -> dict[str, tuple[str, str]]:
    """Map the key of every listed name to (name, SMILES)."""
    entries = [
        (name, smiles)
        for table in (load_extra_names(), load_solvent_table())
        for smiles, names in zip(table.index.tolist(), table["names"].tolist(), strict=True)
        for name in filter(None, names.split("; "))
    ]
    # One call on the joined names is much faster than one call per name.
    keys = build_key("\0".join(name for name, _ in entries)).split("\0")
    return dict(zip(keys, entries, strict=True))


def _look_up_name(name: str) -> str | None:
    """Return the SMILES of a listed name, or of another spelling of one."""
    for build_key in (build_name_key, build_synonym_key):
        if entry := _build_name_index(build_key).get(build_key(name)):
            return entry[1]
    return None


def _resolve_name(text: str) -> str | None:
    """Return the SMILES of a name, which may have an isotope or a stereo descriptor."""
    if len(text) > _MAX_NAME_LENGTH:
        return None
    name = normalise_name(text)
    if smiles := _look_up_name(name):
        return smiles
    for pattern in (*_DEUTERATED, _PERDEUTERATED, _ENANTIOMER, _RACEMATE):
        if not (match := pattern.fullmatch(name)) or not (smiles := _look_up_name(match["name"])):
            continue
        if pattern is _ENANTIOMER:
            return build_enantiomer(smiles, match["label"].upper())
        is_racemic = "@" not in smiles and build_enantiomer(smiles, "R")
        if pattern is _RACEMATE:
            return smiles if is_racemic else None
        if is_racemic and name.startswith("d-"):
            return None  # D is then a configuration, which the structure does not determine.
        deuterium_count = None if pattern is _PERDEUTERATED else int(match["count"] or 1)
        return build_deuterated(smiles, deuterium_count)
    return None


@cache
def _load_data_set_solvents() -> frozenset[str]:
    table = molecules()
    # That computed set takes arbitrary molecules as solvents, such as CF and P.
    return frozenset(table["smiles"][~table["solvent_in"].isin(["", "cosmors-mixtures"])])


def _is_abbreviation(text: str, smiles: str) -> bool:
    """Test whether `text`, which parses as `smiles`, is an abbreviation and no known solvent."""
    return resembles_abbreviation(text) and not (
        smiles in load_solvent_table().index or smiles in _load_data_set_solvents()
    )


def _describe_unknown_name(text: str, smiles_error: DataError) -> str:
    key = build_name_key(text[:_MAX_NAME_LENGTH])
    if key in _MIXTURES:
        return f"{text!r} is a mixture. Give one compound: {_MIXTURES[key]}."
    table = load_solvent_table()
    if isomer_names := list(table["name"][table["formula"].str.lower() == key]):
        return (
            f"{text!r} is the formula of several molecules. Give a name, such as "
            f"{' or '.join(isomer_names)}."
        )
    message = f"{smiles_error} Nor is it the name of a known solvent."
    # A CAS number that differs by one digit is another compound, so none is suggested.
    name_index = _build_name_index(build_name_key)
    if not key.isdigit() and (close_keys := get_close_matches(key, name_index)):
        message += f" Did you mean {' or '.join(name_index[close][0] for close in close_keys)}?"
    return message
