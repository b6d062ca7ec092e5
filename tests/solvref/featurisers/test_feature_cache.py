"""A cached feature is used only if it is intact, and if the same code would compute it."""

import functools
import logging
import os
import subprocess
import sys
import textwrap
from pathlib import Path
from types import ModuleType

import numpy as np
import pandas as pd
import pytest
from rdkit import Chem

from solvref.featurisers import Descriptors, MoleculeFeaturiser

X = pd.DataFrame({"solute": ["OCC", "c1ccccc1", "CCO"], "solvent": ["O", "O", "CO"]})
MOLECULES = ["CCO", "CO", "O", "c1ccccc1"]
EXPECTED_COUNTS = [[3, np.nan], [6, np.nan], [3, 2]]
FEATURISER_SOURCE = """
import functools
import helpers
from solvref.featurisers import MoleculeFeaturiser

WEIGHTS = {"atom": 1}
UNRELATED = 1

@functools.cache
def get_scale():
    return 1

class Parent(MoleculeFeaturiser):
    factor = 1

class AtomCount(Parent):
    names = ("atom_count",)
    version = 1

    def describe(self, molecule):
        import lazy_helpers

        print("computed")
        count = sum(1 for atom in molecule.GetAtoms())
        factors = WEIGHTS["atom"] * get_scale() * self.factor
        return count * factors * helpers.get_factor() * lazy_helpers.FACTOR
"""


class AtomCount(MoleculeFeaturiser):
    """Has no features for water, and logs each molecule that it describes."""

    names = ("atom_count",)
    version = 1

    def __init__(self, roles=("solute", "solvent"), factor=1):
        self.roles, self.factor = roles, factor

    def describe(self, molecule):
        smiles = Chem.MolToSmiles(molecule)
        logging.getLogger("described").warning(smiles)
        return None if smiles == "O" else self.factor * molecule.GetNumAtoms()


@pytest.fixture
def list_described(caplog):
    """Return a function that transforms `X`, and lists the molecules that were not cached."""

    def transform_and_list(featuriser):
        caplog.clear()
        featuriser.transform(X)
        return sorted(record.message for record in caplog.records if record.name == "described")

    return transform_and_list


@pytest.fixture
def run_featuriser(tmp_path, monkeypatch, capsys):
    """Return a function that defines a featuriser anew, as a notebook does, and applies it."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def define_and_transform(old_text="", new_text=""):
        sources = {"helpers": "def get_factor(): return 1.0", "lazy_helpers": "FACTOR = 1"}
        for name, source in sources.items():
            (tmp_path / f"{name}.py").write_text(source.replace(old_text, new_text))
            sys.modules.pop(name, None)
        namespace = {"__name__": "notebook"}
        exec(FEATURISER_SOURCE.replace(old_text, new_text), namespace)
        [[value]] = namespace["AtomCount"]("solute").transform(X[:1])
        return value, "computed" in capsys.readouterr().out

    return define_and_transform


def test_a_molecule_is_described_once_for_each_version_and_parameter(list_described, monkeypatch):
    assert list_described(AtomCount()) == MOLECULES
    assert list_described(AtomCount()) == list_described(AtomCount("solvent")) == []
    np.testing.assert_array_equal(AtomCount().transform(X), EXPECTED_COUNTS)
    assert list_described(AtomCount(factor=2)) == MOLECULES
    monkeypatch.setattr(AtomCount, "version", 2)
    assert list_described(AtomCount()) == MOLECULES


def test_a_subclass_does_not_inherit_caching(list_described, home):
    class Subclass(AtomCount):
        pass

    assert list_described(Subclass()) == list_described(Subclass()) == MOLECULES
    assert not any(home.iterdir())


@pytest.mark.parametrize(
    ("old_text", "new_text"),
    [
        ("sum(1 for", "sum(2 for"),
        ('"atom": 1', '"atom": 2'),
        ("    return 1\n", "    return 2\n"),
        ("factor = 1", "factor = 2"),
        ("return 1.0", "return 2.0"),
        ("FACTOR = 1", "FACTOR = 2"),
    ],
    ids=["method", "constant", "function", "base class", "module", "lazy import"],
)
def test_editing_the_code_invalidates_the_cache(run_featuriser, old_text, new_text):
    assert run_featuriser() == (3, True)
    assert run_featuriser(old_text, new_text) == (6, True)


def test_an_unrelated_edit_does_not_invalidate_the_cache(run_featuriser):
    assert run_featuriser() == (3, True)
    assert run_featuriser("UNRELATED = 1", "UNRELATED = 2\n\n# A comment.") == (3, False)


def test_editing_a_function_parameter_invalidates_the_cache(monkeypatch):
    class FunctionFeaturiser(MoleculeFeaturiser):
        names = ("value",)
        version = 1

        def __init__(self, roles="solute", function=None):
            self.roles, self.function = roles, function

        def describe(self, molecule):
            return self.function(molecule)

    module = ModuleType("helper_module")
    monkeypatch.setitem(sys.modules, "helper_module", module)
    for value in (1, 2):
        exec(f"def compute_value(molecule): return {value}", vars(module))
        featuriser = FunctionFeaturiser(function=functools.partial(module.compute_value))
        assert featuriser.transform(X[:1]).item() == value


@pytest.mark.slow
def test_another_process_reads_the_same_cache(home):
    Descriptors().transform(X)
    cache_files = sorted(home.rglob("*"))
    script = f"""
        import pandas as pd
        from solvref.featurisers import Descriptors
        Descriptors().transform(pd.DataFrame({X.to_dict("list")}))
    """
    subprocess.run([sys.executable, "-c", textwrap.dedent(script)], check=True)
    assert sorted(home.rglob("*")) == cache_files != []


def flip_last_bit(path, other_path):
    content = path.read_bytes()
    path.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))


@pytest.mark.parametrize(
    "corrupt",
    [
        flip_last_bit,
        lambda path, other_path: os.truncate(path, 0),
        lambda path, other_path: os.truncate(path, path.stat().st_size - 1),
        lambda path, other_path: path.write_bytes(other_path.read_bytes()),
    ],
    ids=["flipped bit", "empty", "truncated", "another molecule"],
)
def test_a_corrupt_file_is_computed_again(list_described, home, corrupt):
    AtomCount().transform(X)
    corrupt(*list(filter(Path.is_file, home.rglob("*")))[:2])
    assert len(list_described(AtomCount())) == 1
    np.testing.assert_array_equal(AtomCount().transform(X), EXPECTED_COUNTS)


def test_an_unwritable_cache_is_reported_once(home, caplog):
    (home / "features").touch()
    np.testing.assert_array_equal(AtomCount().transform(X), EXPECTED_COUNTS)
    assert len([record for record in caplog.records if record.name != "described"]) == 1
