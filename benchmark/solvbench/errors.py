"""The errors of solvbench. Commands print each as a message, as they do every `DataError`."""

from solvdata.errors import DataError, WorkerError


class EntryError(DataError):
    """An entry, a board or a table of predictions is invalid."""


class ModelError(DataError):
    """A model could not be loaded, raised an exception, or returned invalid predictions."""


class FoldProcessError(ModelError, WorkerError):
    """The process that ran a model exited without returning predictions."""
