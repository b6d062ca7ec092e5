import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
import rdkit

import solvdata
from solvdata.datasets import catalog, curation
from solvdata.datasets.curation.agreement import find_contradicted_pairs
from solvdata.datasets.curation.build import describe_molecule
from solvdata.datasets.curation.groups import GROUP_CACHE, GROUP_CACHE_KEY
from solvdata.datasets.curation.rows import curate_rows
from solvdata.datasets.flags import Flag
from solvdata.datasets.loader import average_labels
from solvdata.datasets.readers import import_reader, read_source
from solvdata.datasets.readers.mnsol import check_formula
from solvdata.identity.smiles import compute_group_id
from solvdata.stored_tables import RDKIT_VERSION, TABLES_DIRECTORY


@pytest.fixture
def stored_groups():
    """Fill the cache of groups, so that a rebuild enumerates no tautomers."""
    GROUP_CACHE.put(GROUP_CACHE_KEY, solvdata.molecules(["smiles", "group"]))


def test_rows_are_kept_merged_or_set_aside():
    solutes = ["CO", "OC", "C", "[CH4]", "[Cl-]", "N", "S"]
    dg = pd.Series([-5.0, -6.0, 2.0, -2.0, -75.0, -4.0, -1.0], name="dg")
    structures = pd.DataFrame(
        {
            "solute": solutes,
            "solvent": "O",
            "reason": [""] * 6 + ["given"],
            "flags": ["", Flag.IMIDIC_ACID, *[""] * 5],
        }
    )
    rows = curate_rows(structures, dg, {})
    assert rows["outcome"].tolist() == ["kept", "merged", *["set-aside"] * 3, "kept", "set-aside"]
    assert rows.loc[0, "flags"] == f"{Flag.DISCORDANT_REPEATS}; {Flag.IMIDIC_ACID}"
    assert rows.loc[[2, 4, 6], "reason"].tolist() == [
        "its repeats differ by more than 3 kcal/mol",
        "not one neutral molecule",
        "given",
    ]
    labels = average_labels(
        rows.rename(columns={"solute": "solute_id", "solvent": "solvent_id"}), dg
    )
    assert dict(labels.to_numpy()) == {"CO-O": -5.5, "N-O": -4.0}


def test_impossible_structures_are_flagged_or_set_aside():
    solutes = ["C[SH](F)(F)F", "C[CH2]", "C[PH](C)(C)C", "[N]=O", "FS(F)(F)(F)(F)F", "CO[PH](=O)OC"]
    structures = pd.DataFrame({"solute": [*solutes, "C1C[C@H]2CC[C@H]1C2"], "solvent": "O"})
    rows = curate_rows(structures, pd.Series([0.0] * 7), {})
    assert rows["flags"].tolist() == [Flag.IMPOSSIBLE_VALENCE] * 3 + [""] * 4
    assert rows["reason"].tolist() == [""] * 6 + ["a stereoisomer that can't exist"]


def test_contradiction_needs_a_public_set_of_the_same_quantity_beyond_the_noise():
    base = catalog.get_dataset("freesolv")
    records = {
        "target": replace(base, noise=0.3),
        "precise": replace(base, noise=0.2),
        "noisy": replace(base, noise=2.0),
        "restricted": replace(base, noise=0.2, restricted=True),
        "solubility": replace(base, quantity=replace(base.quantity, name="log_s")),
    }
    labels = {
        "target": pd.Series(0.0, list("abcde")),
        "precise": pd.Series({"a": 0.8, "b": -1.0}),
        "noisy": pd.Series({"c": 5.0, "d": 7.0}),
        "restricted": pd.Series({"e": 9.0}),
        "solubility": pd.Series({"a": 9.0}),
    }
    assert find_contradicted_pairs("target", labels, records) == {"b", "d"}
    assert find_contradicted_pairs("restricted", labels, records) == {"e"}


def test_structure_must_match_the_mnsol_formula():
    check_formula("0174chl", "Clc1ccccc1", "H5C6CL1")
    with pytest.raises(solvdata.InvalidInputError, match="0174chl has the formula H5C6CL1"):
        check_formula("0174chl", "ClC1CCCCC1", "H5C6CL1")


@pytest.mark.labels
@pytest.mark.skipif(
    rdkit.__version__ != RDKIT_VERSION,
    reason=f"the tables are identical only at RDKit {RDKIT_VERSION}",
)
@pytest.mark.slow
def test_stored_tables_are_rebuilt_identically(tmp_path, stored_groups):
    sample = solvdata.molecules().sample(400, random_state=0)
    assert sample["smiles"].map(compute_group_id).tolist() == sample["group"].tolist()
    descriptions = pd.DataFrame(map(describe_molecule, sample["smiles"]), sample.index)
    pd.testing.assert_frame_equal(descriptions, sample[descriptions.columns])
    # Brouwer's set has its own test, and combisolv-qm-subset has the reader of the million.
    tables = curation.build_tables(only=set(catalog.DATASETS) - {"brouwer", "combisolv-qm"})
    assert curation.find_changed_files(tables, TABLES_DIRECTORY) == []
    curation.write_tables(tables, tmp_path)
    tables.frames["molecules.parquet"].loc[0, "group"] = "changed"
    assert curation.find_changed_files(tables, tmp_path) == ["molecules.parquet"]


@pytest.mark.labels
@pytest.mark.slow
def test_brouwer_term_is_rebuilt_identically():
    version = pytest.importorskip("thermo").__version__
    if f"`thermo` {version}." not in catalog.get_dataset("brouwer").details:
        pytest.skip("the term is identical only at the version of thermo that the card names")
    source = read_source("brouwer", solvdata.fetch_source_files("brouwer"))
    stored = solvdata.source_rows("brouwer")["term"].dropna()
    terms = import_reader("brouwer").build_structures(source)["term"]
    assert terms[stored.index].tolist() == stored.tolist()


@pytest.mark.labels
@pytest.mark.slow
def test_documented_card_and_reader_define_a_dataset(tmp_path):
    page = (Path(__file__).parents[3] / "docs/data.md").read_text(encoding="utf-8")
    package = shutil.copytree(TABLES_DIRECTORY.parent, tmp_path / "solvdata")
    for language, path in [("toml", "cards/toy.md"), ("py", "datasets/readers/toy.py")]:
        [text] = re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)
        (package / path).write_text(text, encoding="utf-8")
    (package / "embedded/toy.csv").write_text("smiles,dg\nOCC,-5.0\nCCO,-5.2\nC,9\n[Cl-],-75\n")

    def run_python(code):
        command = [sys.executable, "-c", code]
        environment = os.environ | {"PYTHONPATH": str(tmp_path), "PYTHONUTF8": "1"}
        return subprocess.check_output(command, env=environment, cwd=tmp_path, encoding="utf-8")

    run_python(
        "from solvdata.datasets import curation\n"
        "from solvdata.stored_tables import TABLES_DIRECTORY\n"
        f"assert TABLES_DIRECTORY.parent.samefile({str(package)!r})\n"
        "curation.write_tables(curation.build_tables(only=['toy']), TABLES_DIRECTORY)"
    )
    output = run_python("import solvdata as s; print(s.load('toy').to_csv(), s.card('toy'))")
    assert "CCO,O,-5.1,\n" in output
    assert f"C,O,9.0,{Flag.CONTRADICTED}" in output
    assert "| set-aside: not one neutral molecule | 1 |" in output
