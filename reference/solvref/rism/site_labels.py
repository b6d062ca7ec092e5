"""Unique labels for a solvent's distinct sites, and the selection of one site."""

import re
from collections import Counter

import numpy as np

from .core.errors import InputError
from .rism1d.solvent import SolvedSolvent
from .rism3d.solvent import BulkSolvent, get_bulk_solvent

MAX_HYDROGEN_MASS = 3.5  # g/mol; above tritium, and above a hydrogen with repartitioned mass


def list_site_labels(solvent: BulkSolvent) -> list[str]:
    """Label each distinct site of a solvent.

    Parameters
    ----------
    solvent : BulkSolvent

    Returns
    -------
    list of str
        The sites' names. A name that occurs more than once is followed by ``#`` and the number of
        its occurrence, as in ``O1#2``.
    """
    totals, occurrences = Counter(solvent.site_names), Counter[str]()
    labels = []
    for name in solvent.site_names:
        occurrences[name] += 1
        labels.append(name if totals[name] == 1 else f"{name}#{occurrences[name]}")
    return labels


def find_site_index(solvent: BulkSolvent | SolvedSolvent, site: str | None = None) -> int:
    """Find a solvent site's index along the first axis of `Solution3D.g`.

    Parameters
    ----------
    solvent : BulkSolvent or SolvedSolvent
    site : str, optional
        A label from `list_site_labels`, or its leading letters if no other label has the same:
        ``O`` selects water's ``O1``. By default, the first heavy atom of the most abundant species.

    Returns
    -------
    int

    Raises
    ------
    InputError
        If `site` matches no site, or several.
    """
    if isinstance(solvent, SolvedSolvent):
        solvent = get_bulk_solvent(solvent)
    if site is None:
        abundances = solvent.density / solvent.multiplicity
        first_index = np.isclose(abundances, abundances.max(), rtol=1e-6, atol=0).argmax()
        indices = np.flatnonzero(solvent.species_indices == solvent.species_indices[first_index])
        return int(indices[np.argmax(solvent.mass[indices] > MAX_HYDROGEN_MASS)])
    labels = list_site_labels(solvent)
    if site in labels:
        return labels.index(site)
    prefixes = [re.split("[^A-Za-z]", label)[0] for label in labels]
    if prefixes.count(site) == 1:
        return prefixes.index(site)
    listing = "; ".join(
        f"{', '.join(np.array(labels)[solvent.species_indices == index])} (species {index + 1})"
        for index in np.unique(solvent.species_indices)
    )
    raise InputError(f"site must name exactly one of {listing}; got {site!r}.")
