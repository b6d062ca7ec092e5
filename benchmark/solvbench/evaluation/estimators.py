"""Inspect a model: its components, what they declare, and the copy that every fold clones."""

import inspect
import os
import traceback
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cached_property
from typing import Any

import pandas as pd
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from solvbench.errors import ModelError
from solvbench.tasks.task import Task


def iter_components(model: Any, *, enter_frozen: bool = True) -> Iterator[Any]:
    """Yield a model and, recursively, its parameters: steps, splitters and search candidates.

    Parameters
    ----------
    model : object
        An estimator, or a container of estimators.
    enter_frozen : bool
        Also yield the components of each ``FrozenEstimator``.

    Yields
    ------
    object
        Each component that is not a string, a number or None.
    """
    children: Iterable[Any] = ()
    if isinstance(model, dict):
        children = model.values()
    elif isinstance(model, list | tuple):
        children = model
    else:
        yield model
        is_estimator = hasattr(model, "get_params") and not isinstance(model, type)
        if is_estimator and (enter_frozen or not isinstance(model, FrozenEstimator)):
            children = model.get_params(deep=False).values()
    for child in children:
        if not isinstance(child, str | int | float | None):
            yield from iter_components(child, enter_frozen=enter_frozen)


def get_module_names(model: Any) -> frozenset[str]:
    """Return the names of the modules that define the classes and functions of `model`."""
    names = (getattr(component, "__module__", None) for component in iter_components(model))
    return frozenset(name for name in names if isinstance(name, str))


def build_template(model: Any, seed: int) -> Any:
    """Build an unfitted, seeded copy of a model, which is not modified.

    Parameters
    ----------
    model : object
        A regressor, or its class.
    seed : int
        The value for every ``random_state`` that is None.

    Returns
    -------
    object
        The copy.
    """
    if not (hasattr(model, "fit") and hasattr(model, "predict")):
        raise ModelError(f"A model needs fit(X, y) and predict(X); got {model!r:.80}.")
    try:
        template = clone(model() if isinstance(model, type) else model, safe=False)
        # A clone shares its frozen estimators with the original.
        for component in iter_components(template, enter_frozen=False):
            if isinstance(component, type):
                continue
            if hasattr(component, "get_params"):
                if component.get_params(deep=False).get("random_state", 0) is None:
                    component.set_params(random_state=seed)
            elif getattr(component, "random_state", 0) is None:
                component.random_state = seed
    except Exception as error:
        raise build_model_error("The model could not be built and cloned") from error
    return template


def build_model_error(summary: str) -> ModelError:
    """Build an error from `summary` and the traceback of the exception that is being handled."""
    return ModelError(f"{summary}:\n{traceback.format_exc().rstrip()}")


def get_declared_text(model: Any, attribute: str) -> str | None:
    """Return the ``description`` or ``link`` that `attribute` names, if `model` declares it."""
    value = getattr(model, attribute, None)
    # A generalised linear model's `link` is "log" or a function, not an address.
    return value if isinstance(value, str) and (attribute != "link" or "://" in value) else None


def collect_declarations(models: Sequence[Any], attribute: str, argument: Any) -> list[str]:
    """Collect what any component declares: a pipeline is pretrained if one of its steps is.

    Parameters
    ----------
    models : sequence
        The models whose components are read.
    attribute : {"outside_data", "designed_on"}
        The attribute to read.
    argument : str or iterable of str
        The caller's own declaration, which comes last.

    Returns
    -------
    list of str
        The distinct, non-empty declarations.

    Raises
    ------
    ModelError
        If a declaration is not text or a collection of texts.
    """
    values = [getattr(component, attribute, None) for component in iter_components(list(models))]
    # A class has the property where its instance, the template, has the value.
    values = [value for value in values if not isinstance(value, property | cached_property)]
    texts = (text for value in [*values, argument] for text in _list_texts(value, attribute))
    return list(dict.fromkeys(filter(None, texts)))


def _list_texts(value: Any, attribute: str) -> list[str]:
    if value is None or value is False:
        return []
    if isinstance(value, str | os.PathLike):
        return [str(value)]
    if isinstance(value, bytes | pd.DataFrame) or not isinstance(value, Iterable):
        raise ModelError(
            f"{attribute} must be a string or a collection of strings; got {value!r:.80}."
        )
    texts = [text for item in value for text in _list_texts(item, attribute)]
    return sorted(texts) if isinstance(value, Set) else texts


def describe_ignored_conditions(model: Any, conditions: Sequence[str]) -> str:
    """Return a sentence for each of a task's `conditions` that is in ``model.ignores``."""
    ignored = getattr(model, "ignores", None) or ()
    return "".join(f" It ignores the column {name}." for name in conditions if name in ignored)


def validate_task(template: Any, task: Task) -> None:
    """Call ``validate_task(task_name, quantity, conditions)`` on the components that have it.

    The method raises to refuse the task. It does not receive `task`, which has the test labels. A
    model that has the method itself decides for its components, since it may convert their input.

    Parameters
    ----------
    template : object
        The result of `build_template`.
    task : Task
        The task on which it is to be evaluated.
    """
    for component in iter_components(template):
        if inspect.ismethod(getattr(component, "validate_task", None)):
            component.validate_task(task.name, task.quantity.name, task.conditions)
            if component is template:
                return


def preload_components(template: Any, X: pd.DataFrame) -> None:
    """Call ``preload(X)`` on a copy of each component that has that method.

    Parameters
    ----------
    template : object
        The result of `build_template`.
    X : DataFrame
        The inputs of every row of the task, without labels.
    """
    try:
        for component in iter_components(clone(template, safe=False)):
            if inspect.ismethod(getattr(component, "preload", None)):
                component.preload(X.copy())
    except (Exception, SystemExit) as error:
        raise build_model_error("The model failed before its first fold") from error
