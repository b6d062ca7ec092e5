"""One reader for each data set: the module that has its name, with ``_`` for ``-``.

A reader must define ``read(*paths)``. It takes the files of the data set's record, and returns a
DataFrame of all source rows in order, with ``solute``, ``solvent`` and the label in the unit of its
quantity, such as ``dg`` in kcal/mol. `solvdata.load` calls it. A column ``source``, such as a DOI,
is passed on by `solvdata.load_measurements`.

Two more names are optional, and only curation uses them:

- ``build_structures(source)``, if the source lacks valid SMILES or has unusable rows. It takes the
  result of ``read``, and returns ``solute`` and ``solvent`` as SMILES. It may add ``reason`` (why
  the row is set aside, or ""), ``flags`` (from `solvdata.datasets.flags.build_flags_column`), any
  of `solvdata.schema.CONDITIONS`, ``subset`` (the row's part of the source's own split), and the
  parameters of `solvdata.datasets.conversion.convert_source_values`, which are applied on loading.
- ``SUSPECTS``, which maps (solute, solvent) to a `solvdata.datasets.flags.Flag`. A solvent of None
  matches every solvent.
"""

import importlib
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

import pandas as pd


def import_reader(name: str) -> ModuleType:
    """Import the reader module of the data set `name`."""
    return importlib.import_module(f"{__name__}.{name.replace('-', '_')}")


def read_source(name: str, paths: Sequence[Path]) -> pd.DataFrame:
    """Read all rows of `paths`, the source files of the data set `name`, indexed from 0."""
    return import_reader(name).read(*paths).reset_index(drop=True)
