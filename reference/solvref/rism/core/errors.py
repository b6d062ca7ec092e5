"""The errors of the RISM solvers."""

from solvdata import errors


class RismError(errors.DataError):
    """Base class of the solvers' errors."""


class InputError(RismError, errors.InvalidInputError):
    """A site, molecule, state, grid or input file is invalid or exceeds a limit."""


class ConvergenceError(RismError, errors.ConvergenceError):
    """The iteration stopped above its tolerance. The message gives the last residual."""


class SpinodalError(RismError):
    """The solvent lies inside the theory's spinodal, where the equations have no solution."""
