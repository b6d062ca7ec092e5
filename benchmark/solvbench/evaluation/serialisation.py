"""Pickle a user's model for a new interpreter, which cannot import a script or a notebook."""

import pickle
import sys
from collections.abc import Collection
from importlib.machinery import ModuleSpec
from itertools import accumulate
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, BinaryIO

import cloudpickle

from solvbench.errors import ModelError


class _ScriptRecordingPickler(cloudpickle.Pickler):
    """Records which top-level functions and classes of ``__main__`` it pickles."""

    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file)
        self.script_definitions: dict[str, Any] = {}

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type | FunctionType):
            name = value.__qualname__
            if vars(sys.modules["__main__"]).get(name) is value:
                self.script_definitions[name] = value
        return super().reducer_override(value)


def dump_payload(payload: object, module_names: Collection[str], path: Path) -> None:
    """Write an object for `load_payload`.

    Parameters
    ----------
    payload : object
        An object that contains the model.
    module_names : collection of str
        The modules that define the model. Those that cannot be imported are pickled by value.
    path : Path
        The file to write.

    Raises
    ------
    ModelError
        If `payload` cannot be pickled.
    """
    script = sys.modules["__main__"]
    script_spec = getattr(script, "__spec__", None)
    script_attributes = {
        "__file__": getattr(script, "__file__", None),
        "__spec__": script_spec and ModuleSpec(script_spec.name, None),
    }
    embedded_modules = [
        sys.modules[name]
        for name in module_names
        if name != "__main__" and name in sys.modules and not _is_importable(name)
    ]
    for module in embedded_modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        with path.open("wb") as file:
            pickler = _ScriptRecordingPickler(file)
            pickler.dump(list(sys.path))
            pickler.dump(payload)
            # The pickler's memo makes these the same objects as those in the payload.
            pickler.dump(script_attributes | pickler.script_definitions)
    except (pickle.PicklingError, TypeError, ValueError, RuntimeError) as error:
        raise ModelError(
            f"The model must be sent to a new interpreter, but it cannot be pickled: {error}. "
            "Define it in a file, and open files, locks and connections in its fit method."
        ) from error
    finally:
        for module in embedded_modules:
            cloudpickle.unregister_pickle_by_value(module)


def load_payload(path: Path) -> Any:
    """Read an object in a new interpreter, and restore the user's ``sys.path`` and ``__main__``.

    A model's own process pool pickles a script's functions by name, and its workers import the
    script's file. So both must be found in ``__main__``.

    Parameters
    ----------
    path : Path
        A file that `dump_payload` wrote.

    Returns
    -------
    object
        The payload.
    """
    script = sys.modules["__main__"] = sys.modules["__mp_main__"] = ModuleType("__main__")
    with path.open("rb") as file:
        unpickler = pickle.Unpickler(file)
        sys.path[:] = unpickler.load()
        payload = unpickler.load()
        vars(script).update(unpickler.load())
    return payload


def _is_importable(module_name: str) -> bool:
    """Test whether an import would find the module if it were not in ``sys.modules``."""
    finders = [finder for finder in sys.meta_path if hasattr(finder, "find_spec")]
    search_path = None
    for name in accumulate(module_name.split("."), "{}.{}".format):
        specs = (finder.find_spec(name, search_path) for finder in finders)
        if (spec := next(filter(None, specs), None)) is None:
            return False
        search_path = list(spec.submodule_search_locations or [])
    return True
