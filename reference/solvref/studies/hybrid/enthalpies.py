"""`predict`'s dh of a liquid in itself, against the CRC Handbook's enthalpy of vaporisation."""

from collections.abc import Iterator

import pandas as pd
from rdkit import Chem

import solvdata
from solvdata.constants import KJ_PER_KCAL
from solvref import prediction
from solvref.extras import require_packages
from solvref.studies.scores import TableRow, assign_size_groups, summarise_errors

_CARBON = Chem.MolFromSmarts("[#6]")
_CARBOXYLIC_ACID = Chem.MolFromSmarts("C(=O)[OH]")  # excluded, as it dimerises in the vapour
_TRAINING_SUBSET = "in the training data"


def score_enthalpies() -> Iterator[TableRow]:
    """Score dh at 298 K for organic liquids.

    Yields
    ------
    Row
        The errors in kcal/mol, for the liquids that were trained on in themselves, and by size for
        the others.
    """
    rows = pd.DataFrame(_load_condensation_enthalpies(), columns=["solute", "measured"])
    rows = prediction.predict(rows.assign(solvent=rows["solute"])).dropna(subset="dh")
    subsets = assign_size_groups(rows["solute"]).cat.add_categories(_TRAINING_SUBSET)
    subsets = subsets.mask(rows["in_training"], _TRAINING_SUBSET)
    for name, errors in (rows["dh"] - rows["measured"]).groupby(subsets, observed=True):
        yield {"part": name, **summarise_errors(errors), "mean error": errors.mean()}


def _load_condensation_enthalpies() -> Iterator[tuple[str, float]]:
    """Yield each liquid's SMILES and its enthalpy of condensation at 298 K, in kcal/mol."""
    require_packages("qm", "chemicals")
    from chemicals import identifiers, phase_change

    for cas_number, enthalpy in phase_change.Hvap_data_CRC["Hvap298"].dropna().items():
        if not (compound := identifiers.get_pubchem_db().search_CAS(cas_number)):
            continue
        try:
            smiles = solvdata.canonical(compound.smiles)
        except solvdata.DataError:
            continue
        molecule = Chem.MolFromSmiles(smiles)
        if molecule.HasSubstructMatch(_CARBON) and not molecule.HasSubstructMatch(_CARBOXYLIC_ACID):
            yield smiles, -enthalpy / (1000 * KJ_PER_KCAL)
