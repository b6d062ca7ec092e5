"""Ridge regression on counts of molecular fragments, whose coefficients depend on the solvent."""

from .estimators import FingerprintRidge, GroupContribution

__all__ = ["FingerprintRidge", "GroupContribution"]
