"""The flags that curation puts on rows, and the operations on a ``flags`` column.

Code refers to a flag by its member of `Flag`, and tests for it with `has_flag`. The stored tables
and the ``flags`` column hold the members' descriptions, joined by `FLAG_SEPARATOR`.
"""

from collections.abc import Iterable, Mapping
from enum import StrEnum, unique

import pandas as pd

FLAG_SEPARATOR = "; "


@unique
class Flag(StrEnum):
    """A flag's code and its description. Editing a description requires rebuilding the tables."""

    # Set by the rules that apply to every data set.
    CONTRADICTED = "suspect value: another data set differs by more than three times the noise"
    DISCORDANT_REPEATS = "the mean of repeats that differ by more than 0.5 kcal/mol"
    DISCORDANT_SOLUBILITIES = "the mean of repeats that differ by more than 0.4 log units"
    IMPOSSIBLE_VALENCE = "suspect structure: an atom has a valence that no stable molecule has"

    # Set by a reader, about a value.
    HOMOLOGUE_OUTLIER = "suspect value: out of line with similar solutes in this solvent"
    SOLVENT_OUTLIER = "suspect value: out of line with this solute in other solvents"
    TEMPERATURE_OUTLIER = "suspect value: far from this pair's other values at similar temperatures"
    STEREOISOMER_OUTLIER = "suspect value: its stereoisomer's differs by two log units"
    VAPOUR_PRESSURE_OUTLIER = "suspect value: the liquid's vapour pressure gives twice as much"
    WRONG_LOG_BASE = "suspect value: the source seems to give log10 γ in place of ln γ"
    WRONG_SIGN = "suspect value: its sign seems to be wrong"
    POSSIBLY_IONISED = "suspect value: so low that it may be an ion's"
    LIPOPHILIC_DIPHOSPHATE = "suspect value: no nucleoside diphosphate prefers octanol to water"
    VALUE_OF_PARENT_AMINE = "suspect value: it is that of the amine, not of this N-oxide"
    CONFLICTING_TRANSCRIPTION = "suspect value: SC³ has other values from the same paper"
    SOURCE_DISCORDANT = "the source chose it among values whose SD is over 0.5 log units"
    ASSUMED_TEMPERATURE = "the source gives no temperature, so 298.15 K is assumed"
    SOURCE_OUTLIER = "the source marks it as an outlier"
    DESCRIPTORS_ONLY = "the source cites only its solute descriptors"
    ESTIMATED_VOLUME = "the solvent's molar volume is estimated"

    # Set by a reader, about a structure.
    MISREAD_NAME = "suspect structure: it can't be what was measured, and looks like a misread name"
    MISDRAWN_SOLVENT = "suspect structure: the source gives this solvent another molecule's name"
    UNSTABLE_STRUCTURE = "the source's structure is unstable and probably misdrawn"
    IMIDIC_ACID = "the source draws this amide as its imidic acid"
    MINOR_TAUTOMER = "the source draws a rarer tautomer"
    HYDROCHLORIDE = "the source draws the hydrochloride of this base"
    ISOMER_MIXTURE = "the solvent is a mixture of isomers"
    DODECANE_GEOMETRY = "MNSol's geometry and formula for this solute are dodecane's"
    TERT_BUTANOL_GEOMETRY = "MNSol's geometry for this solute is tert-butanol's"
    INVERTED_CAGE = (
        "the stereo marks turn the cage inside out, and features are for the cage that can exist"
    )


# Maps (solute, solvent), as SMILES, to a flag. A solvent of None matches every solvent.
type SuspectPairs = Mapping[tuple[str, str | None], Flag]

# The flags for which curation found evidence against the label itself.
SUSPECT_VALUE_FLAGS = (
    Flag.CONTRADICTED,
    Flag.HOMOLOGUE_OUTLIER,
    Flag.SOLVENT_OUTLIER,
    Flag.TEMPERATURE_OUTLIER,
    Flag.STEREOISOMER_OUTLIER,
    Flag.VAPOUR_PRESSURE_OUTLIER,
    Flag.WRONG_LOG_BASE,
    Flag.WRONG_SIGN,
    Flag.POSSIBLY_IONISED,
    Flag.LIPOPHILIC_DIPHOSPHATE,
    Flag.VALUE_OF_PARENT_AMINE,
    Flag.CONFLICTING_TRANSCRIPTION,
)


def split_flags(cell: str) -> list[str]:
    """Split one `cell` of a ``flags`` column into its flags; an empty cell has none."""
    return cell.split(FLAG_SEPARATOR) if cell else []


def merge_flags(cells: Iterable[str]) -> str:
    """Merge `cells` of a ``flags`` column into one, with each flag once and in sorted order."""
    return FLAG_SEPARATOR.join(sorted({flag for cell in cells for flag in split_flags(cell)}))


def build_flags_column(masks: Mapping[Flag, pd.Series]) -> pd.Series:
    """Build a ``flags`` column.

    Parameters
    ----------
    masks : mapping of Flag to Series of shape (row_count,)
        For each flag, a Boolean mask of the rows that have it.

    Returns
    -------
    Series of shape (row_count,)
        Each row's flags in the order of `masks`, with the masks' index.
    """
    table = pd.DataFrame(masks)
    cells = [FLAG_SEPARATOR.join(table.columns[row]) for row in table.to_numpy(bool)]
    return pd.Series(cells, table.index)


def has_flag(column: pd.Series, *flags: Flag) -> pd.Series:
    """Test which rows have at least one of the given flags.

    Parameters
    ----------
    column : Series of shape (row_count,)
        A ``flags`` column. A missing cell has no flag.
    *flags : Flag
        The flags to look for.

    Returns
    -------
    Series of bool, of shape (row_count,)
    """
    cells = column.dropna().unique()
    return column.isin([cell for cell in cells if set(flags).intersection(split_flags(cell))])


def is_suspect(flags: pd.Series) -> pd.Series:
    """Test which rows have a flag other than `Flag.ESTIMATED_VOLUME`.

    That estimate errs by about 0.03 kcal/mol, in labels whose noise is 0.24 kcal/mol.

    Parameters
    ----------
    flags : Series of shape (row_count,)
        A ``flags`` column.

    Returns
    -------
    Series of bool, of shape (row_count,)
    """
    return ~flags.isin(["", Flag.ESTIMATED_VOLUME])
