import numpy as np
import pandas as pd
import pytest

import solvdata
from solvdata import schema
from solvdata.datasets import catalog
from solvdata.errors import InvalidInputError
from solvdata.io.columns import standardise_rows


def create_rows(**columns):
    return pd.DataFrame({"solute": ["C", "CC"], "solvent": "O"} | columns, index=[7, 8])


def test_validation_converts_text_and_fills_defaults():
    rows = create_rows(dg=["-1.5", 2], temperature=[" ", "310.004"], solvent2=["", "CO"], note="x")
    expected = create_rows(
        dg=[-1.5, 2.0], temperature=[298.15, 310.0], solvent2=[None, "CO"], note="x"
    )
    pd.testing.assert_frame_equal(schema.validate_rows(rows, schema.DG), expected)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("dg", None),
        ("dg", "low"),
        ("dg", np.inf),
        ("dg", -999),
        ("temperature", 25),
        ("temperature", "warm"),
        ("temperature", np.inf),
    ],
)
def test_invalid_value_is_rejected_with_its_row(name, value):
    rows = create_rows(dg=0.0).assign(**{name: [200, value]})
    with pytest.raises(InvalidInputError, match=f"Row 8: {name}"):
        schema.validate_rows(rows, schema.DG)


@pytest.mark.parametrize("name", ["solute", "solvent", "dg"])
def test_missing_or_repeated_column_is_rejected(name):
    rows = create_rows(dg=0.0)
    for invalid_rows in (rows.drop(columns=name), pd.concat([rows, rows[name]], axis=1)):
        with pytest.raises(InvalidInputError, match=f"column {name}"):
            schema.validate_rows(invalid_rows, schema.DG)


def test_default_conditions_are_dropped_or_snapped():
    rows = schema.validate_rows(create_rows(temperature=[298, 298.2], solvent2=""))
    assert list(schema.drop_default_conditions(rows)) == ["solute", "solvent"]
    rows["temperature"] = [298.0, 299.0]
    assert schema.drop_default_conditions(rows)["temperature"].tolist() == [298.15, 299]


def test_pair_id_has_a_suffix_for_each_non_default_condition():
    key_parts = {"solvent2_id": [None, "c", None, "c"], "temperature": [298.15, 298.15, 298, 310.5]}
    rows = pd.DataFrame({"solute_id": "a", "solvent_id": "b"} | key_parts)
    assert schema.build_pair_ids(rows).tolist() == ["a-b", "a-b-c", "a-b-298.00K", "a-b-c-310.50K"]


def test_new_numeric_condition_needs_only_a_record(monkeypatch):
    pressure = schema.NumericCondition(
        name="pressure", unit="MPa", default=0.1, key_template="-{}MPa", limits=(0, 100)
    )
    monkeypatch.setitem(schema.CONDITIONS, "pressure", pressure)
    plain_ids = solvdata.identify(create_rows())["pair_id"].tolist()
    frame = create_rows(**{"Pressure (MPa)": [None, 5]})
    rows = solvdata.identify(frame)
    assert rows["pair_id"].tolist() == [plain_ids[0], f"{plain_ids[1]}-5.00MPa"]
    assert standardise_rows(frame)["pressure"].tolist() == [0.1, 5]
    with pytest.raises(InvalidInputError, match="Row 7: pressure"):
        standardise_rows(create_rows(pressure=-1))


def test_key_templates_are_distinct():
    templates = [condition.key_template for condition in schema.CONDITIONS.values()]
    assert len(set(templates)) == len(templates)


def test_datasets_and_tasks_declare_a_quantity():
    assert catalog.get_dataset("freesolv").quantity is schema.DG
    assert catalog.get_task_info("partition/external").quantity is schema.DG
    with pytest.raises(InvalidInputError, match="log_k"):
        schema.get_quantity("log_k")
