import numpy as np
import pandas as pd
import pytest

from solvdata import schema
from solvdata.errors import InvalidInputError
from solvdata.io.columns import standardise_rows
from solvref.models import Additive, DescriptorTrees, Mean, Transfers

PAIRS = pd.DataFrame({"solute": ["C", "CC"], "solvent": "O"})
LABELS = [2.0, 1.8]


@pytest.mark.parametrize("model", [Mean(), DescriptorTrees(), Transfers(Additive())], ids=repr)
@pytest.mark.parametrize(
    ("column_name", "value"), [("T (K)", 350), ("Solvent 2", "CO"), ("Tmeas (K)", 350)]
)
def test_condition_with_a_nonstandard_name_is_rejected(model, column_name, value):
    with pytest.raises(InvalidInputError) as error:
        model.fit(PAIRS.assign(**{column_name: value}), LABELS)
    assert column_name in str(error.value)


def test_standardised_table_is_accepted_with_its_unrelated_columns():
    rows = standardise_rows(PAIRS.assign(**{"T (°C)": 60, "mp (°C)": -180, "name": "alkane"}))
    assert Mean().fit(rows, LABELS).predict(rows) == pytest.approx([1.9, 1.9])


@pytest.mark.parametrize(
    "X", [np.zeros((2, 2)), PAIRS[["solute"]], PAIRS.assign(temperature=[25, 300])]
)
def test_input_that_violates_the_schema_is_rejected(X):
    with pytest.raises(InvalidInputError):
        Mean().fit(X, LABELS)


def test_condition_that_is_added_to_the_schema_is_rejected_unless_default(monkeypatch):
    pressure = schema.NumericCondition(
        name="pressure", unit="MPa", default=0.1, key_template="-{}MPa"
    )
    monkeypatch.setitem(schema.CONDITIONS, "pressure", pressure)
    model = Additive(1e-9).fit(PAIRS.assign(pressure=0.1), LABELS)
    assert model.predict(PAIRS) == pytest.approx(LABELS)
    with pytest.raises(InvalidInputError, match="pressure"):
        model.predict(PAIRS.assign(pressure=[0.1, 50]))
