"""A part of CombiSolv-QM: five files in the layout of the whole."""

from .combisolv_qm import build_structures, read

__all__ = ["build_structures", "read"]
