"""Solving real liquids with one attraction factor per molecule, through the user's cache."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from functools import cache, lru_cache
from pathlib import Path

import solvdata
from solvdata import constants
from solvdata.cache import Cache, hash_source_files
from solvdata.errors import InvalidInputError
from solvdata.files import get_cache_directory
from solvref import rism
from solvref.rism import core, rism1d

from .miscibility import check_miscibility
from .reference_states import build_reference_liquid
from .states import LiquidState

type Attraction = float | Mapping[str, float] | None
type _SolveFunction = Callable[[rism.Fluid, rism.Closure], rism.SolvedSolvent]

MAX_FALLBACK_COMPRESSIBILITY = 2 / 3  # ρkTκ at the factor −1; an ideal gas has 1
_MIN_FALLBACK_SITES = 40  # if no factor stabilises a smaller solvent, its density is wrong


@cache
def compute_solver_version() -> str:
    """Hash the source files that determine a solved solvent or solute, for cache keys.

    They are all files at any depth of ``core`` and ``rism1d``, the physical constants, and this
    module. Plots and file formats are excluded.

    Raises
    ------
    FileNotFoundError
        If either package has no source file.
    """
    packages = map(Path, [*core.__path__, *rism1d.__path__])
    return hash_source_files(*packages, Path(constants.__file__), Path(__file__))


def stabilise_liquid(solvent: rism.Fluid, closure: rism.Closure = "kh") -> rism.SolvedSolvent:
    """Call `solvref.rism.stabilise`, with the factor −1 as a fallback for large molecules.

    A large solvent with many buried sites, such as heptamethylnonane, is a real liquid although no
    factor gives it a liquid's compressibility.

    Parameters
    ----------
    solvent : Solvent
        A pure liquid at its liquid density.
    closure : str or float
        The closure under which the factor is selected.

    Returns
    -------
    SolvedSolvent

    Raises
    ------
    SpinodalError
        If ρkTκ exceeds `MAX_FALLBACK_COMPRESSIBILITY` at the factor −1, or if the molecule is too
        small for the fallback.
    """
    try:
        return rism.stabilise(solvent, closure=closure)
    except rism.SpinodalError:
        if len(solvent.sites) < _MIN_FALLBACK_SITES:
            raise
        fallback = _solve_as_given(replace(solvent, attraction=-1), closure)
        if fallback.compressibility > MAX_FALLBACK_COMPRESSIBILITY:
            raise
        return fallback


def solve_liquid(
    state: LiquidState, closure: rism.Closure = "kh", attraction: Attraction = None
) -> rism.SolvedSolvent:
    """Solve a solvent, or load it from the user's cache.

    A molecule's default attraction factor is selected on its pure liquid at 298 K. It does not
    depend on the temperature, density, composition or permittivity of `state`. Ions have 1.

    Parameters
    ----------
    state : LiquidState
        The solvent.
    closure : str or float
        The closure, which is also used to select the default factors.
    attraction : float or mapping, optional
        A factor from −1 to 1 for all molecules, or factors for some of them by name or SMILES.

    Returns
    -------
    SolvedSolvent

    Raises
    ------
    SpinodalError
        If the state is unstable with these factors, or the mixture separates into two liquids.
    InvalidInputError
        If `attraction` names a molecule that is not in the solvent, or names one twice.
    """
    fluid = state.fluid
    factors = _resolve_given_factors(attraction, list(state.molecule_amounts))
    check_miscibility(state.molecule_amounts, fluid.temperature)
    for smiles in state.molecule_amounts:
        if smiles in factors:
            continue
        if (reference := build_reference_liquid(smiles)) is None:
            factors[smiles] = 1.0
            continue
        if reference == fluid:
            return _solve_cached(get_cache_directory(), stabilise_liquid, reference, closure)
        factors[smiles] = _select_factor(reference, closure)
    species_factors = [factors.get(name, 1.0) for name in state.species_names]
    if isinstance(fluid, rism.Solvent):
        fluid = replace(fluid, attraction=species_factors[0])
    else:
        fluid = replace(fluid, attraction=species_factors)
    return _solve_cached(get_cache_directory(), _solve_as_given, fluid, closure)


def _resolve_given_factors(attraction: Attraction, components: list[str]) -> dict[str, float]:
    """Return the user's factors by canonical SMILES."""
    if attraction is None:
        return {}
    if not isinstance(attraction, Mapping):
        return dict.fromkeys(components, attraction)
    factors = {}
    for name, factor in attraction.items():
        smiles = solvdata.find_solvent(name)
        if smiles not in components:
            raise InvalidInputError(
                f"attraction names {name!r}, but the solvent's molecules are "
                f"{', '.join(components)}."
            )
        if smiles in factors:
            raise InvalidInputError(f"attraction names {smiles} twice.")
        factors[smiles] = factor
    return factors


def _select_factor(reference: rism.Solvent, closure: rism.Closure) -> float:
    """Return the reference liquid's factor, or the lowest one if no factor stabilises it."""
    try:
        solved = _solve_cached(get_cache_directory(), stabilise_liquid, reference, closure)
    except rism.SpinodalError:  # an estimated density can be too low; the real state is tested
        return -1.0
    return solved.solvent.attraction_factors[0]


def _solve_as_given(fluid: rism.Fluid, closure: rism.Closure) -> rism.SolvedSolvent:
    return rism.solve_solvent(fluid, closure=closure)


@lru_cache(maxsize=8)
def _solve_cached(
    cache_directory: Path, solve: _SolveFunction, fluid: rism.Fluid, closure: rism.Closure
) -> rism.SolvedSolvent:
    """Cache `solve` on disk and in memory. `cache_directory` is only part of the memory key."""
    protocol = {"solver": compute_solver_version()}
    solvents = Cache("solvents", protocol, ".npz", rism.SolvedSolvent.load, rism.SolvedSolvent.save)
    key = [solve.__name__, asdict(fluid), closure]
    return solvents.get_or_compute(key, lambda: solve(fluid, closure))
