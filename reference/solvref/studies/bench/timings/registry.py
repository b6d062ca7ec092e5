"""The registry of timing cases."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from .profiling import Cost

type CostAndBound = tuple[Cost, float]  # the measured cost, and its lower bound in CPU seconds
type CaseFunction = Callable[[Any], CostAndBound]

# The modules that a command of each kind cannot avoid importing.
TABLE_IMPORTS = ("typer", "pandas", "pyarrow.parquet")
SCORING_IMPORTS = (*TABLE_IMPORTS, "pydantic.main", "scipy.special")
CHEMISTRY_IMPORTS = (*TABLE_IMPORTS, "rdkit.Chem", "scipy.linalg")


@dataclass(frozen=True)
class Case:
    """One command or call, on one input.

    Attributes
    ----------
    name : str
        What is timed.
    size : str
        A description of the input.
    bound : str
        A description of the unavoidable work that defines the lower bound.
    reason : str
        Why the time may exceed the bound by more than the accepted ratio.
    measure : callable
        Runs the case, and returns its cost and its bound.
    """

    name: str
    size: str
    bound: str
    reason: str
    measure: Callable[[], CostAndBound]


CASES: list[Case] = []


def register_case(
    name: str, arguments_by_size: Mapping[str, Any], bound: str, reason: str = ""
) -> Callable[[CaseFunction], CaseFunction]:
    """Create a decorator that adds a function to `CASES`, once per input.

    The function runs in a new process, with an empty working directory and an empty cache. The
    parent of the working directory is shared by all cases.

    Parameters
    ----------
    name, bound, reason : str
        See `Case`.
    arguments_by_size : mapping
        The function's argument for each description of an input.

    Returns
    -------
    callable
        The decorator, which returns the function unchanged.
    """

    def register_function(function: CaseFunction) -> CaseFunction:
        for size, argument in arguments_by_size.items():
            CASES.append(Case(name, size, bound, reason, partial(function, argument)))
        return function

    return register_function
