"""Components of continuum solvation calculations, through PySCF."""

from .pairs import PcmResult, components

__all__ = ["PcmResult", "components"]
