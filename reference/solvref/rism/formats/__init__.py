"""Readers of calculation inputs, and writers of results. docs/amber.md covers Amber's formats."""

from .cases import Case
from .density_maps import write_density_map
from .inp import Rism1dInput
from .mdl import read_mdl, write_mdl
from .prmtop import read_prmtop
from .tables import write_structure_factor, write_table
from .xvv import write_xvv
from .xvv_reader import read_xvv

__all__ = [
    "Case",
    "Rism1dInput",
    "read_mdl",
    "read_prmtop",
    "read_xvv",
    "write_density_map",
    "write_mdl",
    "write_structure_factor",
    "write_table",
    "write_xvv",
]
