"""Timing cases of the featurisers, and of `predict` and `screen`."""

from collections.abc import Callable
from functools import partial
from importlib import resources
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from rdkit import Chem
from rdkit.Chem.Descriptors import descList
from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator

import solvdata
import solvref
from solvdata.stored_tables import TABLES_DIRECTORY
from solvref import featurisers

from . import inputs
from .profiling import profile_call, profile_command, time_call, time_imports
from .registry import CHEMISTRY_IMPORTS, CostAndBound, register_case

_NEW_MOLECULE_COUNTS = {"10 new molecules": 10, "6,400 new molecules": 6400}
_STORED_PAIR_COUNTS = {"10 stored pairs": 10, "88,000 stored pairs": 88_000}
_PREDICTION_COUNTS = {"1 new molecule": 1, "1,000 new molecules": 1000}
_SAMPLE_SIZE = 200  # the number of molecules from which a bound is extrapolated
_VALIDATION_REASON = (
    "each SMILES is also checked, standardised and looked up among the known molecules"
)
_LOOKUP_REASON = "each row's SMILES are looked up, at a few microseconds a row"
_TABLE_BY_FEATURISER = {
    "SolventProperties": "solvents",
    "Sfed": "rism/pairs",
    "RismFreeEnergy": "rism/pairs",
    "RismAtoms": "rism/atoms",
    "PcmComponents": "pcm/b3lyp",
    "SigmaProfile": "pcm/b3lyp",
}


def _time_per_molecule_calls(function: Callable[[Chem.Mol], object], molecules: list[str]) -> float:
    sample = molecules[:_SAMPLE_SIZE]
    sample_seconds = time_call(lambda: [function(Chem.MolFromSmiles(smiles)) for smiles in sample])
    return sample_seconds * len(molecules) / len(sample)


def _measure_molecule_featuriser(
    name: str, describe: Callable[[Chem.Mol], object], count: int
) -> CostAndBound:
    pairs = inputs.generate_pairs(count)
    cost = profile_call(getattr(featurisers, name)().transform, pairs)
    return cost, _time_per_molecule_calls(describe, list(dict.fromkeys(pairs.to_numpy().ravel())))


def _compute_descriptors(molecule: Chem.Mol) -> list[float]:
    names = set(featurisers.Descriptors().descriptors)
    return [function(molecule) for name, function in descList if name in names]


def _compute_fingerprint(molecule: Chem.Mol) -> np.ndarray:
    return GetMorganGenerator(radius=2).GetCountFingerprintAsNumPy(molecule)


register_case("Descriptors", _NEW_MOLECULE_COUNTS, "RDKit's calls", _VALIDATION_REASON)(
    partial(_measure_molecule_featuriser, "Descriptors", _compute_descriptors)
)
for _name in ("Fingerprints", "SurrogateFreeEnergy", "SurrogateEncoding"):
    _inference_reason = "" if _name == "Fingerprints" else ", and the networks run"
    register_case(
        _name, _NEW_MOLECULE_COUNTS, "RDKit's fingerprint", _VALIDATION_REASON + _inference_reason
    )(partial(_measure_molecule_featuriser, _name, _compute_fingerprint))


def _measure_table_featuriser(name: str, count: int) -> CostAndBound:
    featuriser, pairs = getattr(featurisers, name)(), inputs.sample_stored_pairs(count)
    cost = profile_call(featuriser.transform, pairs)
    files = (
        TABLES_DIRECTORY / f"{table}.parquet" for table in ("molecules", _TABLE_BY_FEATURISER[name])
    )
    read_seconds = sum(time_call(pq.read_table, file) for file in files)
    return cost, read_seconds + time_call(np.ones, (count, len(featuriser.get_feature_names_out())))


for _name in _TABLE_BY_FEATURISER:
    register_case(
        _name, _STORED_PAIR_COUNTS, "reading its tables, and filling the array", _LOOKUP_REASON
    )(partial(_measure_table_featuriser, _name))


@register_case("PublishedSfed", {"1,634 pairs": "conn2024"}, "reading its file")
def _measure_published_sfeds(name: str) -> CostAndBound:
    cost = profile_call(featurisers.PublishedSfed().transform, solvdata.pairs(name))
    return cost, time_call(pd.read_csv, *solvdata.fetch_source_files(name))


def _time_model_read() -> float:
    """Time reading the pretrained model and the table of solvents."""
    package_directory = Path(str(resources.files("solvref")))
    table_seconds = time_call(pq.read_table, TABLES_DIRECTORY / "solvents.parquet")
    return table_seconds + sum(
        time_call(file.read_bytes) for file in package_directory.rglob("*.npz")
    )


_MODEL_BOUND = "reading the model, and RDKit's fingerprint"
_PREDICTION_IMPORTS = (*CHEMISTRY_IMPORTS, "onnxruntime")
_INFERENCE_REASON = "the model's own arithmetic is not in the bound"


@register_case("solvref predict", _PREDICTION_COUNTS, f"imports, {_MODEL_BOUND}", _INFERENCE_REASON)
def _measure_predict_command(count: int) -> CostAndBound:
    (pairs := inputs.generate_pairs(count)).to_csv("pairs.csv", index=False)
    cost = profile_command("solvref", "predict", "--input", "pairs.csv", "--out", "answers.csv")
    return cost, time_imports(*_PREDICTION_IMPORTS) + _time_model_read() + _time_per_molecule_calls(
        _compute_fingerprint, pairs["solute"].tolist()
    )


@register_case("solvref.predict", _PREDICTION_COUNTS, _MODEL_BOUND, _INFERENCE_REASON)
def _measure_predict_call(count: int) -> CostAndBound:
    cost = profile_call(solvref.predict, pairs := inputs.generate_pairs(count))
    return cost, _time_model_read() + _time_per_molecule_calls(
        _compute_fingerprint, pairs["solute"].tolist()
    )


@register_case(
    "solvref screen",
    {"common solvents": [], "all solvents": ["--all"]},
    f"imports, {_MODEL_BOUND}",
    _INFERENCE_REASON,
)
def _measure_screen_command(options: list[str]) -> CostAndBound:
    cost = profile_command("solvref", "screen", *inputs.generate_molecules(1), *options)
    fingerprint_seconds = (
        _time_per_molecule_calls(_compute_fingerprint, solvdata.solvents()["smiles"].tolist())
        if options
        else 0
    )
    return cost, time_imports(*_PREDICTION_IMPORTS) + _time_model_read() + fingerprint_seconds


@register_case("solvref.screen", {"common solvents": 1}, _MODEL_BOUND, _INFERENCE_REASON)
def _measure_screen_call(count: int) -> CostAndBound:
    return profile_call(solvref.screen, *inputs.generate_molecules(count)), _time_model_read()
