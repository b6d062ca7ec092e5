"""The base class of all solvbench errors, and one subclass for each cause."""

from collections.abc import Iterable
from difflib import get_close_matches


class DataError(ValueError):
    """Base class of the errors that a command reports as one message, without a traceback."""


class InvalidInputError(DataError):
    """An argument, a molecule, a name or an input file is invalid or exceeds a limit."""


class ConvergenceError(DataError):
    """An iterative solver stopped with a residual above its tolerance."""


class MissingDependencyError(DataError):
    """A required library or external program is not installed."""


class WorkerError(DataError):
    """A worker process exited without returning its result."""


class DamagedFileError(DataError):
    """A stored or cached file is corrupt. The cause is not a molecule, so no model abstains."""


class LabelsUnavailableError(DataError):
    """A data set's source file was not supplied and could not be downloaded."""


def build_unknown_name_error(kind: str, name: str, known_names: Iterable[str]) -> InvalidInputError:
    """Build the error for an unknown name, with the closest known names as suggestions.

    Parameters
    ----------
    kind : str
        What the name should identify, such as ``"task"``.
    name : str
        The name that was not found.
    known_names : iterable of str
        The valid names.

    Returns
    -------
    InvalidInputError
        The error, for the caller to raise.
    """
    names = list(known_names)
    if suggestions := get_close_matches(name.lower(), names):
        hint = f"Did you mean {' or '.join(suggestions)}?"
    else:
        hint = f"Choose from {', '.join(names)}."
    return InvalidInputError(f"Unknown {kind} {name!r}. {hint}")
