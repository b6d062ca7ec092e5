"""A neural surrogate of COSMO-RS, trained on CombiSolv-QM and on no measurement."""

from .ensemble import (
    PRETRAINING_DESCRIPTION,
    WEIGHTS_PATH,
    Encoding,
    Surrogate,
    compute_distances,
    compute_median_distance,
    load_pretrained_surrogate,
)
from .molecule_keys import get_molecule_key, get_molecule_keys

__all__ = [
    "PRETRAINING_DESCRIPTION",
    "WEIGHTS_PATH",
    "Encoding",
    "Surrogate",
    "compute_distances",
    "compute_median_distance",
    "get_molecule_key",
    "get_molecule_keys",
    "load_pretrained_surrogate",
]
