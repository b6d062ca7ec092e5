import json
from urllib.parse import urlsplit

import pandas as pd
import pytest

import solvdata
from solvdata.datasets import catalog

pytestmark = pytest.mark.slow


def read_metadata(site, name):
    return json.loads((site / "data" / name / "croissant.json").read_bytes())


@pytest.mark.parametrize("name", catalog.DATASETS)
def test_metadata_is_valid(site, name):
    import mlcroissant

    dataset = mlcroissant.Dataset(site / "data" / name / "croissant.json")
    assert dataset.metadata.name == f"solvbench-{name}"
    assert not dataset.metadata.issues.errors
    fields = read_metadata(site, name)
    assert {urlsplit(fields[key]).scheme for key in ("url", "license")} == {"https"}
    assert dataset.metadata.date_published.year == int(fields["datePublished"][:4])
    assert fields["variableMeasured"]["unitText"] == catalog.get_dataset(name).quantity.unit


def test_metadata_loads_pairs(site):
    import mlcroissant

    records = list(mlcroissant.Dataset(site / "data/freesolv/croissant.json").records("pairs"))
    pair_ids = [record["pairs/pair_id"].decode() for record in records]
    assert pair_ids == solvdata.pairs("freesolv")["pair_id"].tolist()


@pytest.mark.labels
def test_described_columns_exist_in_source_files(site):
    checked_names = set()
    for name, dataset in catalog.DATASETS.items():
        if dataset.restricted:
            continue
        source_paths = {path.name: path for path in solvdata.fetch_source_files(name)}
        for record_set in read_metadata(site, name)["recordSet"]:
            sources = [field["source"] for field in record_set["field"]]
            if source_path := source_paths.get(sources[0]["fileObject"]["@id"]):
                column_names = {source["extract"]["column"] for source in sources}
                assert column_names <= set(pd.read_csv(source_path, nrows=0)), source_path
                checked_names.add(name)
    assert checked_names >= {"sc3", "leeds", "aqsoldb", "mixsol", "cosmors-mixtures"}


def test_fold_table_lists_training_rows_of_task_that_trains_on_a_subset(site):
    folds = pd.read_csv(site / "data/sc3/unseen-solute.csv")
    assert folds["test"].tolist() == solvdata.load_folds("sc3/unseen-solute")["test"].tolist()
    assert 0 < (~folds["test"]).sum() < catalog.get_dataset("sc3").rows - folds["test"].sum()
