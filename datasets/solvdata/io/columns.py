"""The meaning of a user's column names, and the conversion of a user's table to the schema."""

# Without this, `inspect.signature` fails on the names that only the type checker imports.
from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from solvdata.errors import InvalidInputError
from solvdata.schema import (
    CONDITIONS,
    COSOLVENT,
    COSOLVENT_FRACTION,
    MOLECULE_COLUMNS,
    PAIR_COLUMNS,
    QUANTITIES,
    SOLVENT2,
    TEMPERATURE,
    Condition,
    MoleculeCondition,
    Quantity,
    drop_default_conditions,
    is_blank,
    validate_rows,
)

from .temperature import UNIT_PATTERN, TemperatureUnit, get_matched_unit, parse_temperature_column

if TYPE_CHECKING:
    import pandas as pd

# The accepted names of a temperature column, normalised; docs/data.md lists them. The table reader
# appends "(column 3)" to a repeated name.
_TEMPERATURE_NAME = re.compile(
    rf"(?:expt?)?(?:t|temp|temperature)(?:expt?)?(?:in)?{UNIT_PATTERN}(?:expt?)?(?:column\d+)?"
)
# These normalise like "T (C)", but they also denote the critical or the freezing temperature.
_AMBIGUOUS_SYMBOL = re.compile(r"t_?[cf]|tk", re.IGNORECASE)
# The names of a substance's characteristic temperatures, and of errors and differences.
_PROPERTY_WORD = re.compile(
    "boil|melt|freez|fusion|crit|flash|ignit|decomp|glass|transition|sublim|triple|onset|stor|ship"
    "|(?<!set)point|error|uncert|toler|sigma|delta|δ"
)
_PROPERTY_SYMBOL = re.compile(
    r"(?:T[_ ]?(?:[cf]|(?i:[mbg]|fus|dec|[mb]p))|(?i:[mbf]\.?p(?:t)?))(?![A-Za-z])"
)
_MARKED_UNIT = re.compile(
    r"(?:°\s*|\bdeg(?:rees?)?\s*|\bo(?=[cf]\b)|[(\[]\s*(?=[kcf]\s*[)\]])|(?=kelvin|celsius|fahren))"
    r"(?P<unit>kelvins?|k|celsius|c|fahrenheit|f)\b"
)
_TEMPERATURE_WORD = re.compile(
    r"temperat|\btemps?\d*\b|\bt ?(?:meas|obs|sys|rxn|set|bath)|\bt\d*\b.*\b[kcf]$|^t\w* ?/ ?[kcf]$"
)
_TRAILING_UNIT = re.compile(r"\b(?P<unit>[kcf])$")
# The normalised names of a mixture's composition, such as "molefrac2" and "Solvent 2 fraction".
_COMPOSITION_NAME = re.compile(
    r"(?<!co)solvent[12]?frac|frac(?:tion)?(?:of)?solvent"
    r"|(?:mole?|molar|mass|weight|vol|volume)frac|^(?:fraction[12]?|x[12])$"
)

# Words that describe a kind of SMILES, and the table reader's suffix on a repeated name.
_SMILES_MODIFIER = re.compile(r"canonical|isomeric|standardi[sz]ed|rdkit|string|column\d+")
_SOLUTE_QUALIFIERS = ("", "solute", "compound", "molecule", "mol")


def normalise_column_name(column_name: object) -> str:
    """Reduce `column_name` to its letters and digits, in lower case.

    Two names with the same result denote the same column, in every reader.

    >>> normalise_column_name(" Pair_ID"), normalise_column_name("T (°C)")
    ('pairid', 'tc')
    """
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", str(column_name)).casefold())


def get_condition_name(column_name: object) -> str | None:
    """Return the key in `solvdata.schema.CONDITIONS` that `column_name` denotes, or None.

    >>> [get_condition_name(name) for name in ("T/K", "Solvent 2", "T_m (K)", "Tmeas (K)")]
    ['temperature', 'solvent2', None, None]
    """
    key = normalise_column_name(column_name)
    if _TEMPERATURE_NAME.fullmatch(key):
        return None if _AMBIGUOUS_SYMBOL.fullmatch(str(column_name).strip()) else TEMPERATURE.name
    for name, condition in CONDITIONS.items():
        suffix = "smiles" if isinstance(condition, MoleculeCondition) else condition.unit
        if key in map(normalise_column_name, (name, name + suffix, suffix + name)):
            return name
    return None


def get_temperature_unit(column_name: object) -> TemperatureUnit | None:
    """Return the unit that `column_name`, the name of a temperature column, states, or None.

    >>> [get_temperature_unit(name) for name in ("T/K", "Temp (ºC)", "Bath, °F", "Reactor C")]
    ['K', 'C', 'F', None]
    """
    match = _TEMPERATURE_NAME.fullmatch(normalise_column_name(column_name))
    words = _separate_words(column_name)
    match = match or _MARKED_UNIT.search(words)
    if match is None and _TEMPERATURE_WORD.search(words):
        match = _TRAILING_UNIT.search(words)
    return get_matched_unit(match) if match else None


def find_temperature_columns(
    column_names: Sequence[object], temperature_column: str | None = None
) -> list[int]:
    """Find the columns that hold the temperature of each row.

    Parameters
    ----------
    column_names : sequence
        A table's column names.
    temperature_column : str, optional
        The name of the column to use, and no other. By default, the columns with an accepted name,
        such as ``temperature`` or ``T (°C)``, are used.

    Returns
    -------
    list of int
        Indices into `column_names`; empty if the table has no temperature.

    Raises
    ------
    InvalidInputError
        If `temperature_column` does not match exactly one column. Also if no column has an accepted
        name while one resembles a temperature, as ``Tmeas (K)`` does: it is neither used nor
        ignored without the user's decision.
    """
    if temperature_column is not None:
        indices = _find_named_columns(column_names, temperature_column)
        if len(indices) != 1:
            raise InvalidInputError(
                f"The temperature column {temperature_column!r} must match one column of the "
                f"table; it matches {len(indices)} of {list(column_names)}."
            )
        return indices
    indices = _find_condition_columns(column_names, TEMPERATURE.name)
    if not indices and (candidates := list(filter(_resembles_temperature, column_names))):
        raise InvalidInputError(
            f"The column {candidates[0]!r} resembles a temperature, but has no accepted name. "
            "To use it, rename it to 'T (K)', 'T (°C)' or 'T (°F)', or name it with "
            "--temperature-column (in Python, temperature_column). Otherwise remove it, or add a "
            "column 'T (K)'."
        )
    return indices


def standardise_columns(
    frame: pd.DataFrame, quantity: Quantity | None = None, *, temperature_column: str | None = None
) -> pd.DataFrame:
    """Give a user's table the schema's column names and units.

    Parameters
    ----------
    frame : DataFrame
        The user's table. Columns that the schema does not know are passed through.
    quantity : Quantity, optional
        The quantity whose column of labels is renamed too. The name may include its unit.
    temperature_column : str, optional
        See `find_temperature_columns`.

    Returns
    -------
    DataFrame
        A copy with temperatures in K, ready for `solvdata.schema.validate_rows`.

    Raises
    ------
    InvalidInputError
        If a temperature is invalid, two temperature columns disagree, or ``solvent2`` has a
        column of fractions and so seems to be a cosolvent.
    """
    column_names = list(frame.columns)
    _check_solvent2_is_not_cosolvent(column_names)
    new_names = list(column_names)
    for name in PAIR_COLUMNS:
        for index in _find_named_columns(column_names, name):
            new_names[index] = name
    if quantity is not None:
        for spelling in (quantity.name, f"{quantity.name} {quantity.unit}"):
            for index in _find_named_columns(column_names, spelling):
                new_names[index] = quantity.name
    for name in CONDITIONS.keys() - {TEMPERATURE.name}:
        _check_condition_unit(column_names, CONDITIONS[name])
        for index in _find_condition_columns(column_names, name):
            new_names[index] = name
    indices = find_temperature_columns(column_names, temperature_column)
    if not indices:
        return frame.set_axis(new_names, axis=1)
    temperatures = _merge_temperature_columns(frame.iloc[:, indices])
    # With `temperature_column`, other temperature columns would be mistaken for it downstream.
    superseded = {*indices, *_find_condition_columns(column_names, TEMPERATURE.name)} - {indices[0]}
    new_names[indices[0]] = TEMPERATURE.name
    retained = [index for index in range(len(new_names)) if index not in superseded]
    rows = frame.set_axis(new_names, axis=1).iloc[:, retained]
    return rows.assign(**{TEMPERATURE.name: temperatures.array})


def standardise_rows(
    frame: pd.DataFrame, quantity: Quantity | None = None, *, temperature_column: str | None = None
) -> pd.DataFrame:
    """Convert a user's table to validated rows that have only the conditions that they need.

    This is `standardise_columns`, `validate_rows` and `drop_default_conditions`, in that order. It
    does not parse the molecules.

    Parameters
    ----------
    frame : DataFrame
        The user's table.
    quantity : Quantity, optional
        If given, its column of labels is required and checked too.
    temperature_column : str, optional
        See `find_temperature_columns`.

    Returns
    -------
    DataFrame
        A copy with the same index.
    """
    rows = standardise_columns(frame, quantity, temperature_column=temperature_column)
    return drop_default_conditions(validate_rows(rows, quantity))


def check_pure_solvents(frame: pd.DataFrame) -> None:
    """Refuse mixtures before a lookup in a table that is keyed by solute and solvent alone.

    Parameters
    ----------
    frame : DataFrame
        The user's table, with any accepted column names.

    Raises
    ------
    InvalidInputError
        If a row has a ``cosolvent``, unless its ``cosolvent_fraction`` is 0.
    """
    column_names = list(frame.columns)
    for column_index in _find_condition_columns(column_names, COSOLVENT.name):
        cosolvents = frame.iloc[:, column_index]
        fractions = frame.iloc[:, _find_condition_columns(column_names, COSOLVENT_FRACTION.name)]
        is_mixture = ~is_blank(cosolvents).to_numpy() & ~fractions.eq(0).any(axis=1).to_numpy()
        if is_mixture.any():
            row_index = is_mixture.argmax()
            raise InvalidInputError(
                f"Row {frame.index[row_index]}: cosolvent must be empty, since the stored results "
                f"are for pure solvents; got {cosolvents.iloc[row_index]!r}. The featurisers of "
                "solvref.featurisers accept mixtures."
            )


def get_molecule_role(column_name: object) -> str | None:
    """Return which of `MOLECULE_COLUMNS` a column can hold, by name or as SMILES, or None.

    Any SMILES column that is not a solvent's can hold the solute; `ColumnLayout` picks one.

    >>> [get_molecule_role(name) for name in ("Solvent name", "Ligand SMILES", "Ligand Name")]
    ['solvent', 'solute', None]
    """
    qualifier = _get_smiles_qualifier(column_name)
    if qualifier is None:
        role = normalise_column_name(column_name).removesuffix("name")
    else:
        role = qualifier if qualifier in MOLECULE_COLUMNS or "solvent" in qualifier else "solute"
    return role if role in MOLECULE_COLUMNS else None


def is_solute_smiles_column(column_name: object) -> bool:
    """Test whether `column_name` unambiguously denotes the solute's SMILES."""
    return _get_smiles_qualifier(column_name) in _SOLUTE_QUALIFIERS


@dataclass(frozen=True, slots=True)
class ColumnLayout:
    """The indices of the columns of a user's table that hold the molecules and the temperature.

    Attributes
    ----------
    name_indices : dict of str to int
        By role, the column that is named after the role. It holds names or SMILES.
    smiles_indices : dict of str to int
        By role, the column whose name says that it holds SMILES.
    temperature_indices : list of int
        The result of `find_temperature_columns`.
    has_ambiguous_smiles : bool
        Whether the solute's SMILES column is named only ``SMILES`` and could be the solvent's.
    """

    name_indices: dict[str, int]
    smiles_indices: dict[str, int]
    temperature_indices: list[int]
    has_ambiguous_smiles: bool

    @property
    def roles(self) -> list[str]:
        """Those of `MOLECULE_COLUMNS` that the table has."""
        indices = self.name_indices | self.smiles_indices
        return [role for role in MOLECULE_COLUMNS if role in indices]

    @classmethod
    def from_names(
        cls, column_names: Sequence[object], temperature_column: str | None = None
    ) -> Self:
        """Interpret a table's column names.

        Parameters
        ----------
        column_names : sequence
            The names, in the table's order.
        temperature_column : str, optional
            See `find_temperature_columns`.

        Returns
        -------
        ColumnLayout

        Raises
        ------
        InvalidInputError
            If the solute's or the solvent's column is missing or ambiguous, or ``solvent2`` has a
            column of fractions and so seems to be a cosolvent.
        """
        _check_solvent2_is_not_cosolvent(column_names)
        name_indices, smiles_indices = _find_molecule_columns(column_names)
        for role in PAIR_COLUMNS:
            if role not in name_indices | smiles_indices:
                raise InvalidInputError(
                    f"The table needs one column {role}; it has {list(column_names)}."
                )
        has_ambiguous_smiles = (
            "solute" in name_indices
            and "solute" in smiles_indices
            and "solvent" not in smiles_indices
            and _get_smiles_qualifier(column_names[smiles_indices["solute"]]) == ""
        )
        temperature_indices = find_temperature_columns(column_names, temperature_column)
        return cls(name_indices, smiles_indices, temperature_indices, has_ambiguous_smiles)


def _find_molecule_columns(column_names: Sequence[object]) -> tuple[dict[str, int], dict[str, int]]:
    """Return ``name_indices`` and ``smiles_indices`` of a `ColumnLayout`."""
    name_indices: dict[str, int] = {}
    smiles_indices: dict[str, int] = {}
    other_smiles_indices = []  # such as "Ligand SMILES"
    for index, column_name in enumerate(column_names):
        role, qualifier = get_molecule_role(column_name), _get_smiles_qualifier(column_name)
        if qualifier is not None and qualifier not in (*_SOLUTE_QUALIFIERS, *MOLECULE_COLUMNS):
            other_smiles_indices.append(index)
            continue
        # In the output of an earlier prediction, "smiles" is the structure that the model used.
        is_output = column_name == "smiles" and any(q in column_names[index:] for q in QUANTITIES)
        if role is None or (is_output and role in smiles_indices):
            continue
        indices = name_indices if qualifier is None else smiles_indices
        if role in indices:
            raise InvalidInputError(
                f"The table needs one column {role}; it has {column_names[indices[role]]} and "
                f"{column_name}. Name each solute, solvent, solute_smiles or solvent_smiles."
            )
        indices[role] = index
    if other_smiles_indices and "solute" not in smiles_indices:
        solute_indices = [name_indices["solute"]] if "solute" in name_indices else []
        first, *others = solute_indices + other_smiles_indices
        if others:
            raise InvalidInputError(
                f"The solutes may be in {column_names[first]} or in {column_names[others[0]]}. "
                "Rename the column that holds their SMILES to solute_smiles."
            )
        if get_molecule_role(column_names[first]) == "solute":
            smiles_indices["solute"] = first
    return name_indices, smiles_indices


def _get_smiles_qualifier(column_name: object) -> str | None:
    """Return the rest of a SMILES column's normalised name, or None for any other column."""
    key = normalise_column_name(column_name)
    if key in ("smi", "structure"):
        return ""
    return _SMILES_MODIFIER.sub("", key.replace("smiles", "")) if "smiles" in key else None


def _find_named_columns(column_names: Sequence[object], name: str) -> list[int]:
    """Find the columns called exactly `name`, or else those with the same normalised name."""
    key = normalise_column_name(name)
    indices = [i for i, other in enumerate(column_names) if normalise_column_name(other) == key]
    return [index for index in indices if column_names[index] == name] or indices


def _find_condition_columns(column_names: Sequence[object], condition_name: str) -> list[int]:
    return [i for i, name in enumerate(column_names) if get_condition_name(name) == condition_name]


def _check_condition_unit(column_names: Sequence[object], condition: Condition) -> None:
    """Reject a column that has a numeric condition's name with another unit or qualifier."""
    if isinstance(condition, MoleculeCondition):
        return
    if indices := _find_condition_columns(column_names, condition.name):
        # Normalising a name drops its per cent sign.
        other_names = [column_names[i] for i in indices if "%" in str(column_names[i])]
    else:
        key = normalise_column_name(condition.name)
        other_names = [name for name in column_names if normalise_column_name(name).startswith(key)]
    if other_names:
        requirement = f"in {condition.unit}" if condition.unit else "a mole fraction from 0 to 1"
        raise InvalidInputError(
            f"The column {other_names[0]!r} resembles {condition.name}, which must be "
            f"{requirement}. Convert it and name it {condition.name}, or remove it."
        )


def _check_solvent2_is_not_cosolvent(column_names: Sequence[object]) -> None:
    """Reject ``solvent2`` with a composition column: a mixture would be read as a transfer."""
    roles = set(map(get_molecule_role, column_names))
    if SOLVENT2.name not in roles or COSOLVENT.name in roles:
        return
    for name in column_names:
        if _COMPOSITION_NAME.search(normalise_column_name(name)):
            raise InvalidInputError(
                f"The column {name!r} suggests a mixture, but solvent2 is the separate phase that "
                "the solute leaves. For a mixture, name the columns cosolvent and "
                f"cosolvent_fraction. For a transfer, remove or rename {name!r}."
            )


def _separate_words(column_name: object) -> str:
    """Convert camel case and underscores to spaces, in lower case, and keep the punctuation."""
    text = unicodedata.normalize("NFKC", str(column_name).replace("º", "°")).replace("_", " ")
    return re.sub("(?<=[a-z])(?=[A-Z])", " ", text).casefold().strip()


def _resembles_temperature(column_name: object) -> bool:
    """Test whether a column with no accepted name could hold the temperature of a measurement."""
    text, words = str(column_name).strip(), _separate_words(column_name)
    if _PROPERTY_SYMBOL.match(text) or _PROPERTY_WORD.search(normalise_column_name(text)):
        return False
    if re.match(r"(log|ln)\b", words):  # log(K) is an equilibrium constant
        return False
    return bool(
        _AMBIGUOUS_SYMBOL.fullmatch(text)
        or _TEMPERATURE_WORD.search(words)
        or _MARKED_UNIT.search(words)
    )


def _merge_temperature_columns(columns: pd.DataFrame) -> pd.Series:
    """Convert `columns` to K and take each row's first value, which the others must agree with."""
    temperatures, *others = (
        parse_temperature_column(column, get_temperature_unit(name))
        for name, column in columns.items()
    )
    for other in others:
        if (differs := (other - temperatures).abs() > TEMPERATURE.tolerance).any():
            raise InvalidInputError(
                f"The columns {list(columns)} all give the temperature, but differ in row "
                f"{columns.index[differs.argmax()]}. Remove all but one."
            )
        temperatures = temperatures.where(temperatures.notna(), other.to_numpy())
    return temperatures
