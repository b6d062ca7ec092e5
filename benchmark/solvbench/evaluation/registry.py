"""Load a model from the entry-point group ``solvbench.models``, or from a user's file."""

import importlib
import re
import sys
import traceback
from importlib import metadata
from pathlib import Path
from typing import Any

from solvbench.errors import ModelError

ENTRY_POINT_GROUP = "solvbench.models"
MAX_NAME_LENGTH = 64


def list_registered_models() -> list[str]:
    """List the names of the models that installed packages register, in alphabetical order."""
    return sorted(metadata.entry_points(group=ENTRY_POINT_GROUP).names)


def load_model(spec: str) -> Any:
    """Import a model.

    Parameters
    ----------
    spec : str
        A registered name, or ``file.py:object``.

    Returns
    -------
    object
        The model's class or instance.

    Raises
    ------
    ModelError
        If the model is unknown, or importing it fails.
    """
    file_name, _, attribute = spec.rpartition(":")
    if file_name.endswith(".py"):
        module = _import_file(Path(file_name))
        if not hasattr(module, attribute):
            raise ModelError(f"{file_name} defines no {attribute!r}.")
        return getattr(module, attribute)
    entry_points = metadata.entry_points(group=ENTRY_POINT_GROUP)
    if spec not in entry_points.names:
        raise ModelError(
            f"Unknown model {spec!r}. Give file.py:object, or one of "
            f"{', '.join(sorted(entry_points.names))}."
        )
    try:
        return entry_points[spec].load()
    except ImportError as error:
        raise ModelError(f"The model {spec} cannot be loaded: {error}") from error


def derive_entry_name(spec: str) -> str:
    """Derive a valid entry name from `spec`: ``file.py:object``, or the name of a model or file."""
    file_name = spec.rpartition(":")[0]
    name = Path(file_name).stem if file_name.endswith(".py") else spec
    name = re.sub(r"[^A-Za-z0-9._+-]+", "-", name).strip("._+-")[:MAX_NAME_LENGTH]
    return "model" if name.casefold() in ("", "board") else name


def _import_file(path: Path) -> Any:
    if not path.is_file():
        raise ModelError(f"{path}: no such file.")
    path = path.resolve()
    name_error = ModelError(
        f"Python cannot import {path.name} under that name. Rename it, say to my_model.py."
    )
    if "." in path.stem:
        raise name_error
    # With its directory on the path, the file can import its siblings, and workers can import it.
    sys.path.insert(0, str(path.parent))
    importlib.invalidate_caches()
    try:
        module = importlib.import_module(path.stem)
    except (Exception, SystemExit) as error:
        raise ModelError(f"Importing {path} failed:\n{traceback.format_exc().rstrip()}") from error
    if Path(getattr(module, "__file__", None) or "").resolve() != path:
        raise name_error
    return module
