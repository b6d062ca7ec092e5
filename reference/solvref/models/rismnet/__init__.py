"""A free energy functional that is learnt from each atom's 1D-RISM results (docs/rism-net.md)."""

from .estimator import RismNet

__all__ = ["RismNet"]
