"""RISM for molecules given as SMILES; docs/rism.md is its manual."""

from .amber import ParameterError
from .pairs import compute_features, solve_pair
from .parameters import ELEMENTS
from .sites import build_molecule_sites
from .states import build_liquid

__all__ = [
    "ELEMENTS",
    "ParameterError",
    "build_liquid",
    "build_molecule_sites",
    "compute_features",
    "solve_pair",
]
