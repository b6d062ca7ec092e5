"""Hash the code that a featuriser runs, so that editing it invalidates its cached features.

The hash covers the loaded code, not the source files: a notebook has no file, a file may have been
edited since its import, and an edit to an unrelated function should not discard hours of work.
"""

import contextlib
import dis
import importlib.util
import inspect
import pickle
import sys
from collections.abc import Collection, Iterator, Mapping, Set
from functools import cached_property, partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import joblib

from solvdata.cache import hash_json

_PROJECT_PACKAGES = ("solvdata", "solvbench", "solvref")
# Class attributes that Python or scikit-learn adds, and that do not affect the features.
_GENERATED_ATTRIBUTES = frozenset(
    "__annotate_func__ __annotations_cache__ __dict__ __doc__ __firstlineno__ __slotnames__ "
    "__static_attributes__ __weakref__ _abc_impl".split()
)


def hash_code(value: object, module_names: Collection[str]) -> str:
    """Hash a value, with the functions, classes and constants to which it refers.

    Parameters
    ----------
    value : object
        A class, a function, or a container of these and of data.
    module_names : collection of str
        Modules whose code is hashed even if they are installed. The code of other installed
        libraries counts only by name.

    Returns
    -------
    str
        A hash that is the same in every process that has loaded the same code.
    """
    return hash_json(_CodeSerialiser(module_names).serialise(value))


class _CodeSerialiser:
    """Converts code and data to nested lists of strings."""

    def __init__(self, module_names: Collection[str]) -> None:
        self._module_names = module_names
        # The values keep their IDs from being reused.
        self._visited: dict[int, tuple[int, object]] = {}

    def serialise(self, value: Any) -> Any:
        if isinstance(value, str | bytes | int | float | complex | None):
            return repr(value)
        if isinstance(value, tuple):
            return list(map(self.serialise, value))
        if isinstance(value, Set):
            return sorted(hash_code(item, self._module_names) for item in value)
        if id(value) in self._visited:
            return f"reference {self._visited[id(value)][0]}"
        self._visited[id(value)] = len(self._visited), value
        return list(map(self.serialise, self._list_dependencies(value)))

    def _list_dependencies(self, value: Any) -> list[Any]:
        match value:
            case list():
                return value
            case dict():
                return list(value.items())
            case CodeType():
                return [value.co_code, value.co_consts, value.co_names]
            case ModuleType():
                return [value.__name__]
            case FunctionType() | type() if self._is_library(value.__module__):
                wrapped = vars(value).get("__wrapped__")
                return [value.__module__, value.__qualname__, wrapped]
            case FunctionType():
                return list(self._iter_function_dependencies(value))
            case type():
                names = sorted(vars(value).keys() - _GENERATED_ATTRIBUTES)
                return [*value.__bases__, *((name, vars(value)[name]) for name in names)]
            case property():
                return [value.fget]
            case cached_property():
                return [value.func]
            case classmethod() | staticmethod():
                return [value.__func__]
            case MethodType():
                return [value.__func__, value.__self__]
            case partial():
                return [value.func, value.args, value.keywords]
        attributes: Mapping[str, Any] = getattr(value, "__dict__", {})
        if "__wrapped__" in attributes:  # as from functools.cache
            return [attributes["__wrapped__"]]
        if attributes and not self._is_library(type(value).__module__):
            return [type(value), attributes]
        try:
            return [type(value), joblib.hash(value)]
        except pickle.PicklingError, TypeError, ValueError, RuntimeError:  # a lock or a file
            return [type(value)]

    def _iter_function_dependencies(self, function: FunctionType) -> Iterator[Any]:
        yield from (function.__code__, function.__defaults__, function.__kwdefaults__)
        values = []
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):  # The variable is not bound yet.
                values.append(cell.cell_contents)
        code_objects = list(_iter_code_objects(function.__code__))
        names = dict.fromkeys(name for code in code_objects for name in code.co_names)
        values += [function.__globals__[name] for name in names if name in function.__globals__]
        # The list grows, to follow attribute access such as helpers.atoms.count.
        for value in values:
            yield value
            if inspect.ismodule(value) and not self._is_library(value.__name__):
                attributes = [vars(value)[name] for name in names if name in vars(value)]
                values += [new for new in attributes if all(new is not old for old in values)]
        for code in code_objects:
            for instruction in dis.get_instructions(code):
                if instruction.opname == "IMPORT_NAME":
                    yield self._read_lazy_import(instruction.argval)

    def _read_lazy_import(self, module_name: str) -> list[bytes]:
        """Read the source of a user's module that a function imports only when it is called."""
        try:
            spec = importlib.util.find_spec(module_name.partition(".")[0])
        except ImportError, ValueError:
            return []
        if not spec or not spec.has_location or self._is_library(spec.name, spec.origin):
            return []
        origin = Path(str(spec.origin))
        paths = sorted(origin.parent.rglob("*.py")) if spec.submodule_search_locations else [origin]
        return [path.read_bytes() for path in paths]

    def _is_library(self, module_name: str | None, file_name: str | None = None) -> bool:
        if module_name is None or module_name in self._module_names:
            return False
        package = module_name.partition(".")[0]
        file_name = file_name or getattr(sys.modules.get(module_name), "__file__", None) or ""
        return (
            package in sys.stdlib_module_names
            or package in _PROJECT_PACKAGES
            or not {"site-packages", "dist-packages"}.isdisjoint(Path(file_name).parts)
        )


def _iter_code_objects(code: CodeType) -> Iterator[CodeType]:
    """Yield `code`, and that of the functions and generator expressions nested in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _iter_code_objects(constant)
