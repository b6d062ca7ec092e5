"""`screen`: a ranking of solvents for one solute."""

import pandas as pd

import solvdata
from solvdata.errors import InvalidInputError

from .cells import parse_temperature_argument
from .free_energies import predict
from .predictor import Predictor
from .row_warnings import is_liquid

REFERENCE_SOLVENT = "ethanol"
_SOLUBILITY_COLUMNS = {"log_p": "log_solubility", "log_p_sigma": "log_solubility_sigma"}
_OUTPUT_COLUMNS = [
    "solvent",
    "solvent_smiles",
    "smiles",
    "dg",
    "sigma",
    *_SOLUBILITY_COLUMNS.values(),
    "chem21",
    "warning",
]


def screen(
    solute: str,
    *,
    temperature: float | str | None = None,
    all_solvents: bool = False,
    unit: str = "kcal",
    parent: bool = False,
    predictor: Predictor | None = None,
) -> pd.DataFrame:
    """Rank solvents by a solute's solvation free energy, the lowest first.

    Parameters
    ----------
    solute : str
        A SMILES.
    temperature : float or str, optional
        A number in K, or text with a unit, such as ``"60C"``. The default is 298.15 K.
    all_solvents : bool
        Rank every known solvent, instead of those of the CHEM21 guide that are liquid.
    unit, parent, predictor
        See `predict`.

    Returns
    -------
    DataFrame
        ``solvent`` (its name), ``solvent_smiles``, ``smiles`` (the solute that was used), ``dg``
        and ``sigma`` in `unit`, ``log_solubility``, ``log_solubility_sigma``, ``chem21`` (that
        guide's rating) and ``warning``. ``log_solubility`` is log₁₀ of the molar solubility over
        that in ethanol; the solid's free energy cancels while both solutions are dilute.

    Raises
    ------
    InvalidInputError
        If an argument is invalid, or no common solvent is liquid at `temperature`.

    Examples
    --------
    >>> screen("CCCCCCCCCC")["solvent"].iloc[-1]
    'water'
    """
    solvents, kelvin = solvdata.solvents(), parse_temperature_argument(temperature)
    if not all_solvents:
        is_usable = is_liquid(kelvin, solvents["melting_point"], solvents["boiling_point"])
        solvents = solvents[solvents["chem21"].notna() & is_usable]
    if solvents.empty:
        raise InvalidInputError(
            f"No common solvent is a liquid at {kelvin:g} K. Use --all (in Python, all_solvents)."
        )
    pairs = pd.DataFrame(
        {"solute": solute, "solvent": solvents["name"], "solvent_smiles": solvents["smiles"]}
    )
    predictions = predict(
        pd.concat([pairs, pairs.assign(solvent2=REFERENCE_SOLVENT)]),
        temperature=kelvin,
        unit=unit,
        parent=parent,
        predictor=predictor,
    )
    # The warnings come from the rows without the reference solvent, whose state is irrelevant.
    ranking = predictions.iloc[len(pairs) :].assign(
        warning=predictions["warning"].iloc[: len(pairs)], chem21=solvents["chem21"]
    )
    if ranking["error"].notna().all():
        raise InvalidInputError(ranking["error"].iloc[0])
    # Any remaining error is that of a solvent with an unsupported element.
    ranking = ranking[ranking["error"].isna()].rename(columns=_SOLUBILITY_COLUMNS)
    return ranking.sort_values(["dg", "solvent"], ignore_index=True)[_OUTPUT_COLUMNS]
