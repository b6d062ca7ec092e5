"""Construction of every curated table from the source files."""

import hashlib
from collections.abc import Callable, Collection, Mapping

import pandas as pd
import rdkit
from rdkit import Chem

from solvdata.datasets import catalog, store
from solvdata.datasets.catalog import DatasetRecord, TaskInfo
from solvdata.datasets.flags import Flag
from solvdata.datasets.loader import average_labels, load
from solvdata.datasets.readers import import_reader, read_source
from solvdata.datasets.sources import fetch_record_files
from solvdata.errors import InvalidInputError, build_unknown_name_error
from solvdata.identity.molecule_table import molecules
from solvdata.identity.smiles import compute_formula, compute_molecule_id, mirror_smiles
from solvdata.schema import CONDITIONS, MOLECULE_COLUMNS, build_pair_ids

from . import tasks
from .agreement import find_contradicted_pairs, is_reference_dataset
from .groups import compute_group_ids
from .output import CuratedTables
from .rows import add_flag, curate_rows

type TablesByDataset = Mapping[str, pd.DataFrame]

# The molecule table's lists of data sets, and the columns that each list covers.
_MEMBERSHIP_COLUMNS = {"solute_in": MOLECULE_COLUMNS[:1], "solvent_in": MOLECULE_COLUMNS[1:]}
_MOLECULE_COLUMN_ORDER = (
    "molecule_id",
    "smiles",
    "group",
    "feature_smiles",
    "formula",
    "elements",
    "atoms",
)


def _curate_dataset(record: DatasetRecord) -> tuple[pd.DataFrame, pd.Series]:
    """Return the curated source rows, with molecules as SMILES, and the source's values."""
    source = read_source(record.name, fetch_record_files(record))
    reader = import_reader(record.name)
    structures = reader.build_structures(source) if hasattr(reader, "build_structures") else source
    source_values = source[record.quantity.name]
    suspects = getattr(reader, "SUSPECTS", {})
    return curate_rows(structures, source_values, suspects, record.quantity), source_values


def _map_molecule_columns(
    rows: pd.DataFrame, mapping: pd.Series, old_suffix: str = "", new_suffix: str = ""
) -> pd.DataFrame:
    """Convert the molecule columns between SMILES and identifiers, and change their suffix."""
    new_names = {
        role + old_suffix: role + new_suffix
        for role in MOLECULE_COLUMNS
        if role + old_suffix in rows
    }
    mapped_columns = {name: rows[name].map(mapping) for name in new_names}
    return rows.assign(**mapped_columns).rename(columns=new_names)


def _collect_smiles(rows: pd.DataFrame, roles: Collection[str]) -> set[str]:
    return set().union(*(rows[role].dropna().unique() for role in rows.filter(roles)))


def describe_molecule(smiles: str) -> dict[str, str | int]:
    """Compute the columns of the molecule table that need only the standard SMILES `smiles`."""
    mol = Chem.AddHs(Chem.MolFromSmiles(smiles))
    return {
        "molecule_id": compute_molecule_id(smiles),
        "smiles": smiles,
        "feature_smiles": min(smiles, mirror_smiles(smiles)) if "@" in smiles else smiles,
        "formula": compute_formula(smiles),
        "elements": " ".join(sorted({atom.GetSymbol() for atom in mol.GetAtoms()})),
        "atoms": mol.GetNumAtoms(),
    }


def _build_molecule_table(
    curated_rows: TablesByDataset, known_molecules: pd.DataFrame
) -> pd.DataFrame:
    """List the molecules of `curated_rows`, and compute only those not in `known_molecules`."""
    memberships = {
        column_name: {name: _collect_smiles(rows, roles) for name, rows in curated_rows.items()}
        for column_name, roles in _MEMBERSHIP_COLUMNS.items()
    }
    all_smiles = set().union(
        *memberships["solute_in"].values(), *memberships["solvent_in"].values()
    )
    known_records = {record["smiles"]: record for record in known_molecules.to_dict("records")}
    group_ids = compute_group_ids(all_smiles - known_records.keys())
    records = []
    for smiles in sorted(all_smiles):
        record = known_records.get(smiles) or describe_molecule(smiles) | {
            "group": group_ids[smiles]
        }
        for column_name, smiles_by_dataset in memberships.items():
            names = [name for name, members in smiles_by_dataset.items() if smiles in members]
            record[column_name] = " ".join(names)
        records.append(record)
    return pd.DataFrame(records, columns=[*_MOLECULE_COLUMN_ORDER, *_MEMBERSHIP_COLUMNS])


def _flag_contradictions(
    rows: TablesByDataset, new_labels: TablesByDataset, records: Mapping[str, DatasetRecord]
) -> None:
    """Flag the `rows` of the data sets in `new_labels`, in place."""
    stored_labels = {
        name: load(name)
        for name, record in records.items()
        if name not in new_labels and is_reference_dataset(record)
    }
    labels = {
        name: table.set_index("pair_id")[records[name].quantity.name]
        for name, table in {**new_labels, **stored_labels}.items()
    }
    for name in new_labels:
        pair_ids = find_contradicted_pairs(name, labels, records)
        add_flag(rows[name], build_pair_ids(rows[name]).isin(pair_ids), Flag.CONTRADICTED)


def _build_task(
    name: str,
    pairs: TablesByDataset,
    label_hashes: Mapping[str, str],
    records: Mapping[str, DatasetRecord],
) -> tuple[TaskInfo, pd.DataFrame]:
    """Return a task's manifest entry and its table of folds."""
    dataset, split = name.split("/")
    train_dataset, *more_datasets = tasks.get_training_datasets(name)
    datasets = [train_dataset, dataset, *more_datasets]
    if len(quantities := {records[member].quantity.name for member in datasets}) > 1:
        raise InvalidInputError(
            f"The data sets of {name} must have one quantity; got {sorted(quantities)}."
        )
    fold_table, fold_names = tasks.draw_task_folds(name, pairs)
    folds_hash = store.hash_table(fold_table)
    hashes = [folds_hash, *(label_hashes[member] for member in datasets)]
    task_hash = hashlib.sha256(" ".join(hashes).encode()).hexdigest()
    version = 1
    if stored_task := catalog.TASKS.get(name):
        version = stored_task.version if stored_task.hash == task_hash else stored_task.version + 1
    column_names = {column for member in datasets for column in pairs[member]}
    task_info = TaskInfo(
        name=name,
        dataset=dataset,
        train_dataset=train_dataset,
        split=split,
        version=version,
        hash=task_hash,
        folds_hash=folds_hash,
        fold_names=fold_names,
        test_rows=int(fold_table["test"].sum()),
        cluster="solvent" if split in tasks.SOLVENT_SPLITS else "solute",
        more_datasets=tuple(more_datasets),
        conditions=tuple(condition for condition in CONDITIONS if condition in column_names),
    )
    return task_info, fold_table


def build_tables(
    report_progress: Callable[[str], None] = lambda step: None, only: Collection[str] = ()
) -> CuratedTables:
    """Curate the data sets, and draw the folds of every task.

    Parameters
    ----------
    report_progress : callable
        Called with the description of each step, as it starts.
    only : collection of str
        The data sets to curate; the default is all. The other stored data sets keep their rows,
        flags and molecules.

    Returns
    -------
    CuratedTables
    """
    records = catalog.read_records()
    if unknown_names := sorted(set(only) - set(records)):
        raise build_unknown_name_error("data set", unknown_names[0], records)
    stored_molecules = molecules()
    smiles_by_id = stored_molecules.set_index("molecule_id")["smiles"]
    curated_rows, source_values = {}, {}
    for name, record in records.items():
        if only and name not in only and name in catalog.DATASETS:
            stored_rows = store.source_rows(name)
            curated_rows[name] = _map_molecule_columns(stored_rows, smiles_by_id, old_suffix="_id")
        else:
            report_progress(f"Curating {name}")
            curated_rows[name], source_values[name] = _curate_dataset(record)

    report_progress("Grouping the molecules")
    known_molecules = stored_molecules if only else stored_molecules.head(0)
    molecule_table = _build_molecule_table(curated_rows, known_molecules)
    ids_by_smiles = molecule_table.set_index("smiles")["molecule_id"]
    rows = {
        name: _map_molecule_columns(table, ids_by_smiles, new_suffix="_id")
        for name, table in curated_rows.items()
    }

    report_progress("Comparing the data sets")
    labels = {name: average_labels(rows[name], values) for name, values in source_values.items()}
    _flag_contradictions(rows, labels, records)
    label_hashes = {name: dataset.labels_hash for name, dataset in catalog.DATASETS.items()}
    label_hashes |= {name: store.hash_table(table) for name, table in labels.items()}

    report_progress("Drawing the folds")
    frames = {"molecules.parquet": molecule_table}
    frames |= {f"rows/{name}.parquet": table for name, table in rows.items()}
    task_datasets = {
        name
        for task in tasks.TASKS
        for name in (task.split("/")[0], *tasks.get_training_datasets(task))
    }
    pairs = {name: store.join_molecules(rows[name], molecule_table) for name in task_datasets}
    task_infos = []
    for name in tasks.TASKS:
        task_info, frames[f"folds/{name}.parquet"] = _build_task(name, pairs, label_hashes, records)
        task_infos.append(task_info)
    dataset_entries = [
        {
            "name": name,
            "rows": int((rows[name]["outcome"] == store.KEPT).sum()),
            "labels_hash": label_hashes[name],
        }
        for name in records
    ]
    manifest = catalog.format_manifest(rdkit.__version__, dataset_entries, task_infos)
    return CuratedTables(frames, manifest)
