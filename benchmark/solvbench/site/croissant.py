"""Croissant 1.0 metadata, by which search engines and loaders find a data set.

The published tables hold no labels, not even FreeSolv's, many of which MNSol has too. For the
labels, the metadata links to the source's files, or names the loader.
"""

import hashlib
import json
from typing import Any

import pandas as pd

import solvdata
from solvdata.datasets import catalog
from solvdata.schema import CONDITIONS, DG, Condition, NumericCondition

from .descriptions import get_quantity_text

METADATA_FILE = "croissant.json"

type Json = dict[str, Any]
# The Croissant data type and the description of each column, by name.
type ColumnTypes = dict[str, tuple[str, str]]

# The specification's standard context.
_CROISSANT_TERMS = """citeAs column equivalentProperty extract field fileObject fileProperty
fileSet format includes isLiveDataset jsonPath key md5 parentField path recordSet references regex
repeated replace samplingRate separator source subField transform"""
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    **{term: f"cr:{term}" for term in _CROISSANT_TERMS.split()},
}
_MEDIA_TYPES = {
    "sdf": "chemical/x-mdl-sdfile",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_PAIR_COLUMNS = {
    "pair_id": ("sc:Text", "Identifies the pair in every data set and entry."),
    "solute": ("sc:Text", "Canonical SMILES."),
    "solvent": ("sc:Text", "Canonical SMILES."),
}
_FLAGS_COLUMN = ("sc:Text", "What curation noted or found suspect, separated by semicolons.")
_FOLD_COLUMNS = {"fold": ("sc:Integer", "Counts from 0."), "pair_id": ("sc:Text", "A test pair.")}
_MULTI_DATASET_FOLD_COLUMNS = _FOLD_COLUMNS | {
    "pair_id": ("sc:Text", "A pair under its conditions."),
    "test": ("sc:Boolean", "False for a training row."),
    "dataset": ("sc:Text", "The data set whose label the row takes."),
}
_DG_COLUMN = ("sc:Float", f"Solvation free energy in {DG.unit}, at 298 K.")
_COMBISOLV_COLUMNS = {"ssid": ("sc:Text", "SMILES, as solvent.solute."), "dgsolv": _DG_COLUMN}
_SMILES_COLUMN = ("sc:Text", "SMILES.")
_KELVIN_COLUMN = ("sc:Float", "In K.")
_SC3_COLUMNS = {
    "Solute_Canon": _SMILES_COLUMN,
    "Solvent_Canon": _SMILES_COLUMN,
    "Temperature_K": _KELVIN_COLUMN,
}
_SC3_LABEL_COLUMN = ("sc:Float", "Solubility, as log10 of moles per litre of solvent.")
_UNCONVERTED_LOG_S_COLUMN = (
    "sc:Float",
    "Solubility, as log10 of mol/L by the source's definition. solvdata.load converts it.",
)
# By data set, or by "data set/file" for a file that differs from the set's others.
_SOURCE_COLUMNS = {
    "combisolv": _COMBISOLV_COLUMNS,
    "combisolv-qm": _COMBISOLV_COLUMNS,
    "combisolv-qm-subset": _COMBISOLV_COLUMNS,
    "sc3": _SC3_COLUMNS | {"LogS": _SC3_LABEL_COLUMN},
    "sc3/bronze.csv": _SC3_COLUMNS | {"LogS_consensus": _SC3_LABEL_COLUMN},
    "leeds": {
        "SMILES": ("sc:Text", "The solute. The file's name has the solvent."),
        "LogS": _UNCONVERTED_LOG_S_COLUMN,
    },
    "aqsoldb": {"SMILES": ("sc:Text", "The solute."), "Solubility": _UNCONVERTED_LOG_S_COLUMN},
    "mixsol": {
        "solute_smiles": _SMILES_COLUMN,
        "solvent_smiles": _SMILES_COLUMN,
        "solvent2_smiles": ("sc:Text", "The second component of the solvent."),
        "molefrac": ("sc:Float", "The mole fraction of solvent_smiles."),
        "temperature": _KELVIN_COLUMN,
        "logS_true": _UNCONVERTED_LOG_S_COLUMN,
    },
    "cosmors-mixtures": {
        "can_smiles_solute": _SMILES_COLUMN,
        **{f"can_smiles_solvent{number}": _SMILES_COLUMN for number in (1, 2, 3)},
        **{f"mol_frac_solvent{number}": ("sc:Float", "A mole fraction.") for number in (1, 2, 3)},
        "T_K": _KELVIN_COLUMN,
        "DGsolv_cosmors": ("sc:Float", f"Computed solvation free energy in {DG.unit}."),
    },
    "conn2024": {
        "solute_smiles": _SMILES_COLUMN,
        "solvent_smiles": _SMILES_COLUMN,
        "DG": _DG_COLUMN,
    },
    "flexisol": {
        "SMILES": ("sc:Text", "The solute."),
        "Solvent": ("sc:Text", "The solvent's name."),
        r"Value (\kcalpmole)": _DG_COLUMN,
    },
}


def build_croissant_files(dataset: catalog.Dataset) -> dict[str, str]:
    """Build a data set's metadata, and the tables that it describes.

    Parameters
    ----------
    dataset : Dataset
        The data set's record.

    Returns
    -------
    dict of str to str
        The text of `croissant.json` and of each CSV file, by file name.
    """
    name = dataset.name
    tasks = [task for task in catalog.TASKS.values() if task.dataset == name]
    files: dict[str, str] = {}
    distribution, record_sets = [], []

    def add_table(
        file_name: str, table: pd.DataFrame, description: str, columns: ColumnTypes
    ) -> None:
        files[file_name] = table[list(columns)].to_csv(index=False, lineterminator="\n")
        sha256 = hashlib.sha256(files[file_name].encode()).hexdigest()
        distribution.append(_build_file_object(file_name, file_name, sha256))
        record_sets.append(_build_record_set(file_name, description, columns))

    if any(name in task.datasets for task in catalog.TASKS.values()):
        pairs = solvdata.pairs(name)
        conditions = {
            key: _describe_condition(CONDITIONS[key]) for key in CONDITIONS if key in pairs
        }
        pair_columns = _PAIR_COLUMNS | conditions | {"flags": _FLAGS_COLUMN}
        add_table("pairs.csv", pairs, "The curated pairs.", pair_columns)
    for task in tasks:
        folds, file_name = solvdata.load_folds(task.name), f"{task.split}.csv"
        scope = f"each fold of {task.name}, version {task.version}"
        if "dataset" in folds:
            description = f"The training and test rows of {scope}."
            add_table(file_name, folds, description, _MULTI_DATASET_FOLD_COLUMNS)
        else:
            description = (
                f"The test pairs of {scope}. "
                f"A fold trains on every other pair of {task.train_dataset}."
            )
            add_table(file_name, folds[folds["test"]], description, _FOLD_COLUMNS)
    for source in dataset.files:
        if not (source.url and source.sha256):
            continue
        distribution.append(_build_file_object(source.name, source.url, source.sha256))
        if source_columns := _SOURCE_COLUMNS.get(
            f"{name}/{source.name}", _SOURCE_COLUMNS.get(name)
        ):
            description = "The source's rows, before curation."
            record_sets.append(_build_record_set(source.name, description, source_columns))

    metadata = {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": f"solvbench-{name}",
        "alternateName": dataset.title,
        "description": (
            f"{_strip_markdown(dataset.summary)} "
            f'In Python, solvdata.load("{name}") gives the curated pairs with their values.'
        ),
        "url": dataset.url,
        "datePublished": dataset.date_published,
        "citeAs": dataset.citation,
        # Without a general licence, the source's page states the terms.
        "license": dataset.licence or dataset.url,
        "conditionsOfAccess": dataset.terms,
        "creator": {"@type": "sc:Organization", "name": "The solvbench developers"},
        "keywords": [get_quantity_text(dataset.quantity).title.lower(), "chemistry", "benchmark"],
        "variableMeasured": {
            "@type": "sc:PropertyValue",
            "name": dataset.quantity.name,
            "unitText": dataset.quantity.unit,
        },
        "version": f"{max((task.version for task in tasks), default=1)}.0.0",
        "distribution": distribution,
        "recordSet": record_sets,
    }
    return files | {METADATA_FILE: json.dumps(metadata, indent=1, ensure_ascii=False) + "\n"}


def _describe_condition(condition: Condition) -> tuple[str, str]:
    if isinstance(condition, NumericCondition):
        return (
            "sc:Float",
            f"In {condition.unit}." if condition.unit else "A mole fraction, without the solute.",
        )
    return "sc:Text", f"Canonical SMILES. An empty cell means {condition.default_description}."


def _strip_markdown(markdown: str) -> str:
    return " ".join(markdown.translate(str.maketrans("", "", "<>`")).split())


def _build_file_object(name: str, url: str, sha256: str) -> Json:
    return {
        "@type": "cr:FileObject",
        "@id": name,
        "name": name,
        "contentUrl": url,
        "encodingFormat": _MEDIA_TYPES.get(name.rpartition(".")[2], "text/csv"),
        "sha256": sha256,
    }


def _build_record_set(file_name: str, description: str, columns: ColumnTypes) -> Json:
    name = file_name.partition(".")[0]
    return {
        "@type": "cr:RecordSet",
        "@id": name,
        "name": name,
        "description": description,
        "field": [
            {
                "@type": "cr:Field",
                "@id": f"{name}/{column.split()[0]}",
                "name": column.split()[0],
                "description": column_description,
                "dataType": data_type,
                "source": {"fileObject": {"@id": file_name}, "extract": {"column": column}},
            }
            for column, (data_type, column_description) in columns.items()
        ],
    }
