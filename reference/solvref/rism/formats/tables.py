"""The correlation functions and structure factors of each distinct site pair, as tables."""

import csv
from itertools import combinations_with_replacement, product
from typing import NamedTuple

import numpy as np

from solvdata.files import atomic
from solvref.rism.core.array_types import Array
from solvref.rism.core.errors import InputError
from solvref.rism.rism1d.coordination import compute_running_numbers
from solvref.rism.rism1d.solute import Solution
from solvref.rism.rism1d.solvent import SolvedSolvent

from .parsing import FilePath

MAX_WAVENUMBER = 20.0  # 1/Å; beyond it, S(k) has only its intramolecular term


class PairFunctions(NamedTuple):
    """The correlation functions of the distinct site pairs.

    Attributes
    ----------
    r : ndarray of shape (points,)
        The distances in Å.
    pair_names : list of (str, str)
        The names of each pair's sites.
    h, c : ndarray of shape (points, pair_count)
        The total and the direct correlation functions.
    """

    r: Array
    pair_names: list[tuple[str, str]]
    h: Array
    c: Array


def extract_pair_functions(solution: Solution | SolvedSolvent) -> PairFunctions:
    """Select the correlation functions of each distinct site pair.

    Parameters
    ----------
    solution : Solution or SolvedSolvent
        A solute gives its solute–solvent pairs, and a solvent each unordered pair of its sites.

    Returns
    -------
    PairFunctions
    """
    correlations = solution.correlations
    potential = correlations.potential
    row_names, column_names = potential.rows.labels, potential.columns.labels
    mask = np.ones(potential.shape)
    rows, columns = (np.triu(mask) if potential.rows is potential.columns else mask).nonzero()
    pair_names = [(row_names[i], column_names[j]) for i, j in zip(rows, columns, strict=True)]
    h, c = correlations.h[:, rows, columns], correlations.c[:, rows, columns]
    return PairFunctions(solution.grid.r, pair_names, h, c)


def extract_structure_factors(solved_solvent: SolvedSolvent) -> tuple[Array, dict[str, Array]]:
    """Select the partial structure factors of each distinct, unordered site pair.

    Parameters
    ----------
    solved_solvent : SolvedSolvent
        A solvent with its full attraction.

    Returns
    -------
    k : ndarray of shape (k_count,)
        The grid's wavenumbers up to `MAX_WAVENUMBER`, in 1/Å.
    structure_factors : dict of str to ndarray of shape (k_count,)
        S(k) by pair, as in ``O1-H2``.

    Raises
    ------
    InputError
        If an attraction factor is below 1.
    """
    if (structure_factor := solved_solvent.structure_factor) is None:
        raise InputError(
            "S(k) needs an attraction factor of 1, because a lower one sets its value at small k; "
            f"this solvent's is {min(solved_solvent.solvent.attraction_factors):g}."
        )
    k, sites = solved_solvent.grid.k, solved_solvent.correlations.potential.rows
    in_range = k <= MAX_WAVENUMBER
    labelled_indices = zip(sites.labels, sites.representative_indices, strict=True)
    return k[in_range], {
        f"{first}-{second}": structure_factor[in_range, i, j]
        for (first, i), (second, j) in combinations_with_replacement(labelled_indices, 2)
    }


def _write_csv(path: FilePath, header: list[str], rows: Array) -> None:
    with (
        atomic(path) as temporary_path,
        temporary_path.open("w", encoding="utf-8", newline="") as file,
    ):
        csv.writer(file, lineterminator="\n").writerow(header)
        np.savetxt(file, rows, fmt="%.10g", delimiter=",")


def write_table(
    solution: Solution | SolvedSolvent, path: FilePath, radius: float | None = None
) -> None:
    """Write a CSV file with r in Å, g, h and c of each distinct site pair, and then n(r).

    The column ``n A-B`` is the running coordination number of B around A, in both orders.

    Parameters
    ----------
    solution : Solution or SolvedSolvent
        A solved solute or solvent.
    path : path-like
        The output file.
    radius : float, optional
        The largest r in Å; by default the grid's radius.
    """
    r, pair_names, h, c = extract_pair_functions(solution)
    potential = solution.correlations.potential
    header = ["r", *(f"{symbol} {'-'.join(names)}" for symbol in "ghc" for names in pair_names)]
    header += [f"n {a}-{b}" for a, b in product(potential.rows.labels, potential.columns.labels)]
    running_numbers = compute_running_numbers(solution.correlations).reshape(len(r), -1)
    rows = np.column_stack([r, h + 1, h, c, running_numbers])
    _write_csv(path, header, rows[r <= (radius or np.inf)])


def write_structure_factor(solved_solvent: SolvedSolvent, path: FilePath) -> None:
    """Write a CSV file with k in 1/Å, and then the S(k) of `extract_structure_factors`.

    Parameters
    ----------
    solved_solvent : SolvedSolvent
        A solvent with its full attraction.
    path : path-like
        The output file.
    """
    k, structure_factors = extract_structure_factors(solved_solvent)
    header = ["k", *(f"S {pair_name}" for pair_name in structure_factors)]
    _write_csv(path, header, np.column_stack([k, *structure_factors.values()]))
