"""Group identifiers of many molecules. Tautomer enumeration is slow, so they are cached."""

import inspect
from collections.abc import Iterable
from itertools import batched

import pandas as pd
import rdkit

from solvdata.cache import Cache
from solvdata.identity.smiles import compute_group_id
from solvdata.io import parquet

GROUP_CACHE = Cache(
    "groups",
    {"rdkit": rdkit.__version__, "code": inspect.getsource(compute_group_id)},
    ".parquet",
    parquet.read_parquet,
    parquet.write_parquet,
)
GROUP_CACHE_KEY = "smiles and group"
_BATCH_SIZE = 2000  # molecules between writes, so that an interrupted run loses little work


def compute_group_ids(standard_smiles: Iterable[str]) -> dict[str, str]:
    """Return the group identifier of each of `standard_smiles`, and of all cached molecules."""
    cached_table = GROUP_CACHE.get(GROUP_CACHE_KEY)
    group_ids = {} if cached_table is None else dict(cached_table.to_numpy())
    for batch in batched(sorted(set(standard_smiles) - set(group_ids)), _BATCH_SIZE, strict=False):
        group_ids |= {smiles: compute_group_id(smiles) for smiles in batch}
        table = pd.DataFrame(group_ids.items(), columns=["smiles", "group"])
        GROUP_CACHE.put(GROUP_CACHE_KEY, table)
    return group_ids
