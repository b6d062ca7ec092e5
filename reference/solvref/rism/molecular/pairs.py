"""A solute in a solvent, from SMILES to free energies."""

import os
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

import solvdata
from solvdata.errors import DamagedFileError, DataError, MissingDependencyError
from solvref import rism
from solvref.chem.xyz import read_xyz

from .composition import parse_composition
from .liquids import Attraction, solve_liquid
from .sites import build_molecule_sites
from .states import DEFAULT_TEMPERATURE, UnknownDensityError, resolve_state

# The first class that matches an error gives its status.
_STATUS_BY_ERROR_CLASS = {
    UnknownDensityError: "no-density",
    rism.SpinodalError: "unstable-solvent",
    rism.ConvergenceError: "not-converged",
    rism.InputError: "refused",
    DataError: "no-sites",
}


def build_solute_sites(solute: str, xyz: str | os.PathLike[str] | None = None) -> rism.Molecule:
    """Build a solute's sites.

    Parameters
    ----------
    solute : str
        The SMILES of a neutral molecule or an ion.
    xyz : path-like, optional
        An XYZ file whose geometry replaces the default one.

    Returns
    -------
    Molecule
    """
    return build_molecule_sites(solute, None if xyz is None else read_xyz(xyz, solute))


def solve_pair(
    solute: str,
    solvent: str | Mapping[str, float],
    *,
    xyz: str | os.PathLike[str] | None = None,
    density: float | None = None,
    temperature: float = DEFAULT_TEMPERATURE,
    closure: rism.Closure = "kh",
    theory: str = "xrism",
    permittivity: float | None = None,
    attraction: Attraction = None,
) -> rism.Solution:
    """Solve a solute at infinite dilution in a solvent.

    Parameters
    ----------
    solute : str
        The SMILES of a neutral molecule or an ion.
    solvent : str or mapping
        A name or a SMILES. A mixture is a mapping of components to mole fractions, or text such as
        ``water:0.7,methanol:0.3``.
    xyz : path-like, optional
        An XYZ file with the solute's geometry.
    density : float, optional
        In g/cm³. The default is the liquid's at `temperature`. A solvent outside
        `solvdata.solvents` has no default.
    temperature : float
        In K.
    closure : str or float
        ``"kh"``, ``"hnc"``, or ``"pse2"`` and higher orders.
    theory : {"xrism", "drism"}
        The integral equation of the solvent.
    permittivity : float, optional
        For DRISM only. The default is the liquid's at `temperature`.
    attraction : float or mapping, optional
        The attraction factor, from −1 to 1, of all the solvent's molecules, or of some by name or
        SMILES. A molecule's default is selected once, on its pure liquid at 298 K.

    Returns
    -------
    Solution

    Raises
    ------
    SpinodalError
        If the solvent is unstable in this state.
    ConvergenceError
        If the closure has no solution.
    """
    solute_sites = build_solute_sites(solute, xyz)
    composition = parse_composition(solvent) if isinstance(solvent, str) else solvent
    state = resolve_state(composition, density, temperature, theory, permittivity)
    return rism.solve(solute_sites, solve_liquid(state, closure, attraction))


def try_solve_pair(solute: str, solvent: str) -> rism.Solution | DataError:
    """Call `solve_pair` with its defaults, and return an error that is caused by the pair.

    Parameters
    ----------
    solute, solvent : str
        SMILES of neutral molecules, since the result is a feature for models.

    Returns
    -------
    Solution or DataError

    Raises
    ------
    DamagedFileError, MissingDependencyError
        Their cause is the installation, so a model must not abstain because of them.
    """
    try:
        return solve_pair(solvdata.canonical(solute), solvent)
    except DamagedFileError, MissingDependencyError:
        raise
    except DataError as error:
        return error


def build_record(outcome: rism.Solution | DataError) -> dict[str, Any]:
    """Convert the outcome of a solve to a row of the stored table.

    Parameters
    ----------
    outcome : Solution or DataError
        The solution, or the reason that there is none.

    Returns
    -------
    dict
        ``status``, and for a solution also ``residual``, the free energies in kcal/mol by
        functional, and the ``sfed_*`` curves of shape (160,) in kcal/mol/Å.
    """
    if isinstance(outcome, DataError):
        statuses = _STATUS_BY_ERROR_CLASS.items()
        return {"status": next(status for cls, status in statuses if isinstance(outcome, cls))}
    sfeds = {f"sfed_{functional}": sfed for functional, sfed in asdict(outcome.sfed).items()}
    values = asdict(outcome.free_energy) | sfeds
    rounded = {name: np.round(value, solvdata.RISM_DECIMALS) for name, value in values.items()}
    return {"status": "ok", "residual": outcome.residual, **rounded}


def compute_features(pairs: pd.DataFrame, functional: str = "gf") -> pd.DataFrame:
    """Look up pairs with `solvdata.rism`, and solve those that are not stored.

    Parameters
    ----------
    pairs : DataFrame
        The columns ``solute`` and ``solvent``.
    functional : {"gf", "kh", "hnc", "hncb"}
        The free-energy functional.

    Returns
    -------
    DataFrame
        As from `solvdata.rism`, with the index of `pairs`. If a pair has no solution, its
        ``status`` gives the cause.
    """
    table = solvdata.rism(pairs, functional).reset_index(drop=True)
    unsolved = pairs.reset_index(drop=True)[table["status"] == "not-cached"]
    for (solvent, solute), rows in solvdata.canonicalise_pairs(unsolved).groupby(
        ["solvent", "solute"]
    ):
        record = build_record(try_solve_pair(solute, solvent))
        if record["status"] == "ok":
            sfed = record.get(f"sfed_{functional}", [])
            table.loc[rows.index] = ["ok", record["residual"], record[functional], *sfed]
        else:
            table.loc[rows.index, "status"] = record["status"]
    return table.set_axis(pairs.index)
