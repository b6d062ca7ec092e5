"""Rebuilds the stored sites and RISM results, or compares them with recomputed ones."""

import time
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rdkit import Chem
from scipy.spatial.distance import pdist

import solvdata
from solvdata.cache import hash_json, hash_source_files
from solvdata.io import parquet
from solvdata.schema import MOLECULE_COLUMNS
from solvdata.stored_tables import TABLES_DIRECTORY
from solvref import rism
from solvref.extras import require_packages
from solvref.rism.molecular import amber, basis, curves, parameters, sites
from solvref.rism.molecular.liquids import compute_solver_version, stabilise_liquid
from solvref.rism.molecular.pairs import build_record
from solvref.rism.molecular.states import DEFAULT_TEMPERATURE, build_liquid
from solvref.shards import ShardCache, Workers

TABLE_DIRECTORY = TABLES_DIRECTORY / "rism"
_DEFAULT_DATASETS = ("freesolv", "combisolv", "mnsol", "conn2024", "solvatum", "flexisol")
# No task tests PHYSPROP, whose 13,000 solutes would take hours.
TABULATED_DATASETS = (*_DEFAULT_DATASETS, "brown", "brouwer", "koa", "partition")
_FUNCTIONALS = ("hnc", "kh", "gf", "hncb")
_SOLVENT_COLUMN_PATTERN = (
    "^(solvent|number_density|attraction|merged|compressibility|radius|solvent_residual"
    "|cpu_seconds|atoms|own_.*)$"
)
_ATOM_COLUMN_PREFIX = "atoms_"  # marks a column whose cells hold one value per atom
# The tolerances cover another processor's rounding: the solver stops at a different iterate, and
# antechamber prints three decimals of each AM1 charge.
RESULT_TOLERANCE = 2e-3  # kcal/mol, and kcal/mol/Å
_ATOM_TOLERANCE = 0.02  # for an atom's integrals and components, which have fewer decimals
SITE_TOLERANCE = 2e-3  # e, Å and kcal/mol

type ProgressCallback = Callable[[], None]


def list_measured_pairs(datasets: Iterable[str] = _DEFAULT_DATASETS) -> pd.DataFrame:
    """List the distinct solute–solvent pairs of data sets. A transfer gives one for each liquid.

    Parameters
    ----------
    datasets : iterable of str
        The names of the data sets.

    Returns
    -------
    DataFrame
        ``solvent`` and ``solute`` as feature SMILES, sorted.
    """
    rows = pd.concat(map(solvdata.pairs, datasets), ignore_index=True)
    pairs = pd.concat(
        rows[[column, "solute"]].set_axis(["solvent", "solute"], axis=1).dropna()
        for column in rows.filter(MOLECULE_COLUMNS).drop(columns="solute")
    )
    feature_smiles = solvdata.molecules().set_index("smiles")["feature_smiles"].to_dict()
    pairs = pairs.map(feature_smiles.get).drop_duplicates()
    return pairs.sort_values(["solvent", "solute"], ignore_index=True)


def _has_supported_elements(smiles: str) -> bool:
    atoms = Chem.MolFromSmiles(smiles).GetAtoms()
    return all(atom.GetSymbol() in parameters.ELEMENTS for atom in atoms)


def list_tabulated_molecules() -> pd.DataFrame:
    """List the molecules of the stored pairs that have only supported elements, as ``smiles``."""
    molecules = sorted(set(list_measured_pairs(TABULATED_DATASETS).to_numpy().ravel()))
    return pd.DataFrame({"smiles": filter(_has_supported_elements, molecules)})


def _get_versions(*packages: str) -> dict[str, str]:
    return {name: version(name) for name in ("solvbench", "numpy", "scipy", *packages)}


def write_sites(
    molecules: list[str], workers: Workers, advance: ProgressCallback, path: Path = sites.TABLE_PATH
) -> None:
    """Parameterise molecules, and store one row per atom.

    Parameters
    ----------
    molecules : list of str
        Feature SMILES.
    workers : Workers
        The processes or the cluster to compute on.
    advance : callable
        Called after each molecule.
    path : Path
        The Parquet file to write.
    """
    require_packages("qm", "tblite")
    items = {smiles: smiles for smiles in molecules}
    cache = sites.open_parameter_cache()
    tables = cache.compute_tables(parameters.parameterise_molecule, items, workers, advance)
    table = pd.concat(tables, keys=molecules, names=["smiles"]).reset_index("smiles")
    gaff_version = amber.read_parameter_file().splitlines()[0]
    software = _get_versions("rdkit", "tblite") | {"gaff": gaff_version}
    parquet.write_parquet(table, path, {"protocol": parameters.PROTOCOL, "software": software})


def check_sites(molecules: list[str], workers: Workers, advance: ProgressCallback) -> pd.Series:
    """Compare the stored sites with recomputed ones.

    Parameters
    ----------
    molecules, workers, advance
        As for `write_sites`.

    Returns
    -------
    Series
        By SMILES, the largest difference in σ, ε, a charge or an interatomic distance.
    """

    def flatten_atoms(atoms: pd.DataFrame) -> np.ndarray:
        distances = pdist(atoms[["x", "y", "z"]])
        return np.append(atoms[["sigma", "epsilon", "charge"]], np.sort(distances))

    differences = {}
    items = {smiles: smiles for smiles in molecules}
    for smiles, recomputed in workers.map(parameters.parameterise_molecule, items):
        stored = sites.get_atom_parameters(smiles)
        differences[smiles] = np.abs(flatten_atoms(recomputed) - flatten_atoms(stored)).max()
        advance()
    return pd.Series(differences, dtype=float)


@dataclass(frozen=True, slots=True)
class _Batch:
    """One solvent with all its solutes, so that a worker reads no table."""

    solvent_smiles: str
    solvent: rism.Solvent
    solutes: dict[str, rism.Molecule | None]  # None for a molecule with an unsupported element

    @property
    def site_pair_count(self) -> int:
        solute_site_count = sum(len(solute or ()) for solute in self.solutes.values())
        return len(self.solvent.molecule) * solute_site_count


def _build_batches(pairs: pd.DataFrame) -> dict[str, _Batch]:
    """Return the batches by a hash of all their inputs, the most expensive first."""
    solutes = {
        smiles: sites.build_molecule_sites(smiles) if _has_supported_elements(smiles) else None
        for smiles in pairs["solute"].unique()
    }
    hashes = {smiles: solute and hash_json(asdict(solute)) for smiles, solute in solutes.items()}

    def hash_batch(batch: _Batch) -> str:
        solute_hashes = {smiles: hashes[smiles] for smiles in batch.solutes}
        return hash_json([batch.solvent_smiles, asdict(batch.solvent), solute_hashes])

    batches = [
        _Batch(solvent, build_liquid(solvent), {smiles: solutes[smiles] for smiles in group})
        for solvent, group in pairs.groupby("solvent")["solute"]
    ]
    batches.sort(key=lambda batch: -batch.site_pair_count)
    return {hash_batch(batch): batch for batch in batches}


def _solve_batch(batch: _Batch) -> pd.DataFrame:
    """Return one row per solute, with the solvent's results repeated in further columns."""
    start_time = time.process_time()
    solvent_columns = {"solvent": batch.solvent_smiles, "number_density": batch.solvent.density}
    try:
        solved = stabilise_liquid(batch.solvent)
    except rism.RismError as error:
        rows = [build_record(error)] * len(batch.solutes)
    else:
        rows = [_solve_solute(smiles, solute, solved) for smiles, solute in batch.solutes.items()]
        solvent_columns |= curves.compute_solvent_descriptors(solved) | {
            "merged": solved.solvent.merged,
            "radius": solved.grid.radius,
            "solvent_residual": solved.residual,
        }
    table = pd.DataFrame(rows).assign(solute=list(batch.solutes), **solvent_columns)
    return table.assign(cpu_seconds=time.process_time() - start_time)


def _solve_solute(
    smiles: str, solute: rism.Molecule | None, solvent: rism.SolvedSolvent
) -> dict[str, Any]:
    if solute is None:
        return build_record(amber.ParameterError())
    try:
        solution = rism.solve(solute, solvent)
    except rism.RismError as error:
        return build_record(error)
    atoms = curves.compute_atom_table(solution, smiles)
    return build_record(solution) | {
        _ATOM_COLUMN_PREFIX + name: np.hstack(atoms[name].tolist()) for name in atoms
    }


def _solve_pairs(pairs: pd.DataFrame, workers: Workers, advance: ProgressCallback) -> pd.DataFrame:
    """Return one row per pair. The cache holds the samples, so a new basis needs no new solve."""
    protocol = _build_protocol() | {"curves": hash_source_files(Path(curves.__file__))}
    tables = ShardCache("rism", protocol).compute_tables(
        _solve_batch, _build_batches(pairs), workers, advance
    )
    return pd.concat(tables).sort_values(["solvent", "solute"], ignore_index=True)


def _build_protocol() -> dict[str, Any]:
    return {
        "closure": "kh",
        "temperature": DEFAULT_TEMPERATURE,
        "hydroxyl_core": rism.HYDROXYL_CORE,
        "solver": compute_solver_version(),
    }


def _unpack_atoms(table: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """Return one row per group of equivalent atoms of the solved pairs, and their samples."""
    solved = table[table["status"] == "ok"]
    packed = solved.filter(regex=f"^{_ATOM_COLUMN_PREFIX}")
    columns = {
        name.removeprefix(_ATOM_COLUMN_PREFIX): np.hstack(list(packed[name])) for name in packed
    }
    row_counts = packed[f"{_ATOM_COLUMN_PREFIX}atom"].map(len)
    samples = columns.pop("samples").reshape(row_counts.sum(), -1)
    pairs = solved.loc[solved.index.repeat(row_counts), ["solute", "solvent"]]
    return pairs.reset_index(drop=True).assign(**columns), samples


def write_results(
    pairs: pd.DataFrame,
    workers: Workers,
    advance: ProgressCallback,
    output_directory: Path = TABLE_DIRECTORY,
) -> None:
    """Solve pairs, and store the tables of pairs, solvents and atoms with the atoms' basis.

    Parameters
    ----------
    pairs : DataFrame
        As from `list_measured_pairs`.
    workers : Workers
        The processes or the cluster to compute on.
    advance : callable
        Called after each solvent.
    output_directory : Path
        The directory of the Parquet files.
    """
    table = _solve_pairs(pairs, workers, advance)
    provenance = {"protocol": _build_protocol(), "software": _get_versions()}

    solvdata.write_rism(table, output_directory / "pairs.parquet", provenance)
    solvents = table.filter(regex=_SOLVENT_COLUMN_PATTERN)
    solvents = solvents.drop_duplicates("solvent").rename(columns={"solvent_residual": "residual"})
    parquet.write_parquet(solvents, output_directory / "solvents.parquet", provenance)

    atoms, samples = _unpack_atoms(table)
    charges = atoms["charge"].to_numpy()
    new_basis = basis.fit_basis(samples, charges)
    parquet.write_parquet(
        new_basis, output_directory / basis.TABLE_PATH.name, provenance | new_basis.attrs
    )
    atoms = atoms.join(basis.project_samples(samples, charges, new_basis))
    solvdata.write_rism_atoms(atoms, output_directory / "atoms.parquet", provenance)


def _compare_atoms(solved: pd.DataFrame) -> pd.Series:
    """Return each pair's largest difference in an atom's row, scaled to `RESULT_TOLERANCE`."""
    atoms, samples = _unpack_atoms(solved)
    scores = basis.project_samples(samples, atoms["charge"].to_numpy(), basis.read_basis())
    stored, recomputed = solvdata.rism_atoms(solved), atoms.join(scores).loc[:, "sigma":]
    differences = (stored[recomputed.columns] - recomputed.to_numpy()).abs()
    differences["volume"] *= stored["solvent_number_density"]  # in solvent molecules
    return differences.max(axis=1).groupby(level=0).max() * RESULT_TOLERANCE / _ATOM_TOLERANCE


def check_results(pairs: pd.DataFrame, workers: Workers, advance: ProgressCallback) -> pd.Series:
    """Compare the stored results with recomputed ones.

    Parameters
    ----------
    pairs, workers, advance
        As for `write_results`.

    Returns
    -------
    Series
        By ``"SOLUTE in SOLVENT"``, the largest difference, to compare with `RESULT_TOLERANCE`. It
        is infinite if the status differs.
    """
    tables = []
    for _, table in workers.map(_solve_batch, _build_batches(pairs)):
        tables.append(table)
        advance()
    recomputed = pd.concat(tables, ignore_index=True)
    differences = pd.Series(0.0, recomputed.index)
    for functional in _FUNCTIONALS:
        stored = solvdata.rism(recomputed, functional)
        differences[stored["status"] != recomputed["status"]] = np.inf
        for index in recomputed.index[(stored["status"] == "ok") & (recomputed["status"] == "ok")]:
            cells = recomputed.loc[index].filter([functional, f"sfed_{functional}"])
            stored_values = stored.loc[index, "free_energy":].to_numpy(dtype=float)
            difference = np.abs(np.hstack(cells.tolist()) - stored_values).max()
            differences[index] = np.maximum(differences[index], difference)
    solved = recomputed[(recomputed["status"] == "ok") & (differences < np.inf)]
    if len(solved):
        differences[solved.index] = np.maximum(differences[solved.index], _compare_atoms(solved))
    return differences.set_axis(recomputed["solute"] + " in " + recomputed["solvent"])


def summarise_tables() -> dict[str, Any]:
    """Summarise the stored results.

    Returns
    -------
    dict
        ``statuses`` (pair counts by data set and status), ``solvents`` (their number),
        ``full_attraction`` (how many have the factor 1), ``attraction_quartiles`` and
        ``cpu_minutes``.
    """
    statuses = {
        name: solvdata.rism(list_measured_pairs([name]), "hncb")["status"].value_counts().to_dict()
        for name in TABULATED_DATASETS
    }
    solvents = parquet.read_parquet(TABLE_DIRECTORY / "solvents.parquet")
    quartiles = solvents["attraction"].quantile([0, 0.25, 0.5, 0.75, 1])
    return {
        "statuses": statuses,
        "solvents": len(solvents),
        "full_attraction": int((solvents["attraction"] == 1).sum()),
        "attraction_quartiles": quartiles.round(3).tolist(),
        "cpu_minutes": round(solvents["cpu_seconds"].sum() / 60, 1),
    }
