"""The applicability domain: a summary of a model's training table."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from rdkit import Chem

from solvdata.errors import InvalidInputError
from solvdata.schema import TEMPERATURE
from solvref.surrogate.graphs import parse_molecule
from solvref.surrogate.molecule_keys import (
    get_molecule_key,
    get_molecule_keys,
    strip_stereocentres,
    strip_stereochemistry,
)

MIN_SOLUTES_PER_ELEMENT = 10
GAS_PHASE = ""
_STEREO_SYMBOL = re.compile(r"[@/\\]")

# The two phases of a transfer in either direction, in descending order, so `GAS_PHASE` is second.
type PhasePair = tuple[str, str]


@dataclass(frozen=True)
class ApplicabilityDomain:
    """The molecules, elements and temperatures that a model was trained on.

    Enantiomers and isotopologues count as one molecule. All methods take canonical SMILES.

    Attributes
    ----------
    measured_solutes : dict of PhasePair to frozenset of str
        The solutes that have a measurement between each pair of phases, at any temperature.
    elements : tuple of str
        The symbols of the elements that are allowed in any molecule.
    rare_element_molecules : frozenset of str
        The training molecules that have other elements.
    max_atom_count : int
        The number of heavy atoms of the largest training solute.
    temperature_range : tuple of float
        The lowest and the highest training temperature, in K.
    """

    measured_solutes: dict[PhasePair, frozenset[str]]
    elements: tuple[str, ...]
    rare_element_molecules: frozenset[str]
    max_atom_count: int
    temperature_range: tuple[float, float]

    @classmethod
    def from_rows(
        cls,
        rows: pd.DataFrame,
        is_measured: ArrayLike = True,
        pretrained_elements: Sequence[str] = (),
    ) -> Self:
        """Summarise a training table.

        Parameters
        ----------
        rows : DataFrame
            Canonical ``solute`` and ``solvent``, and optionally ``solvent2`` and ``temperature``
            in K.
        is_measured : bool or array-like of shape (row_count,)
            False for a row whose label is an estimate.
        pretrained_elements : sequence of str
            Elements that the model knows from other data. Any other element is allowed if at least
            `MIN_SOLUTES_PER_ELEMENT` solutes have it.

        Returns
        -------
        ApplicabilityDomain
        """
        solutes = [strip_stereocentres(get_molecule_key(smiles)) for smiles in rows["solute"]]
        phase_pairs = _list_phase_pairs(rows)
        measured_solutes = defaultdict(set)
        for index in np.flatnonzero(np.broadcast_to(is_measured, len(rows))):
            measured_solutes[phase_pairs[index]].add(solutes[index])

        molecules = set(solutes).union(*phase_pairs) - {GAS_PHASE}
        symbols = {smiles: _collect_elements(smiles) for smiles in molecules}
        solute_counts = Counter(symbol for smiles in set(solutes) for symbol in symbols[smiles])
        common = {s for s, count in solute_counts.items() if count >= MIN_SOLUTES_PER_ELEMENT}
        elements = (*pretrained_elements, *sorted(common.difference(pretrained_elements)))
        temperatures = np.asarray(rows.get(TEMPERATURE.name, TEMPERATURE.default), float)
        return cls(
            measured_solutes={pair: frozenset(group) for pair, group in measured_solutes.items()},
            elements=elements,
            rare_element_molecules=frozenset(s for s in molecules if symbols[s] - set(elements)),
            max_atom_count=max(parse_molecule(smiles).GetNumAtoms() for smiles in set(solutes)),
            temperature_range=(float(temperatures.min()), float(temperatures.max())),
        )

    def to_json(self) -> dict[str, Any]:
        """Return the domain as JSON-serialisable values, under the keys of a model's file."""
        return {
            "measured": {
                " ".join(pair): " ".join(sorted(solutes))
                for pair, solutes in sorted(self.measured_solutes.items())
            },
            "elements": list(self.elements),
            "exceptions": sorted(self.rare_element_molecules),
            "most_atoms": self.max_atom_count,
            "temperatures": list(self.temperature_range),
        }

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        """Build the domain from `values`, a result of `to_json`."""
        return cls(
            measured_solutes={
                _order_phases(*phases.split(" ")): frozenset(solutes.split())
                for phases, solutes in values["measured"].items()
            },
            elements=tuple(values["elements"]),
            rare_element_molecules=frozenset(values["exceptions"]),
            max_atom_count=values["most_atoms"],
            temperature_range=tuple(values["temperatures"]),
        )

    def resolve_solute(self, smiles: str) -> str:
        """Return the SMILES under which the measurements of the solute `smiles` would be listed.

        A measurement without stereochemistry counts for each isomer that has no measurement.
        """
        key = strip_stereocentres(get_molecule_key(smiles))
        if _STEREO_SYMBOL.search(key) and key not in self._solutes:
            return strip_stereochemistry(key)
        return key

    def has_solute(self, smiles: str) -> bool:
        """Test whether the solute `smiles` has a measurement in any solvent."""
        return self.resolve_solute(smiles) in self._solutes

    def has_solvent(self, smiles: str) -> bool:
        """Test whether the solvent `smiles` has a measurement of a solute other than itself."""
        return get_molecule_key(smiles) in self._solvents

    def is_measured(self, rows: pd.DataFrame) -> np.ndarray:
        """Test which rows have a measurement, in either direction and at any temperature.

        Parameters
        ----------
        rows : DataFrame
            Canonical ``solute`` and ``solvent``, and optionally ``solvent2``.

        Returns
        -------
        ndarray of bool, of shape (row_count,)
        """
        solutes = rows["solute"].tolist()
        keys = {smiles: self.resolve_solute(smiles) for smiles in set(solutes)}
        mask = np.array([keys[smiles] in self._solutes for smiles in solutes], bool)
        indices = np.flatnonzero(mask)
        for index, pair in zip(indices, _list_phase_pairs(rows.iloc[indices]), strict=True):
            mask[index] = keys[solutes[index]] in self.measured_solutes.get(pair, ())
        return mask

    def check_elements(self, smiles: str, role: str) -> None:
        """Reject a molecule that has a rare element, unless the model was trained on it.

        Parameters
        ----------
        smiles : str
            The molecule.
        role : str
            The name of its column, such as ``"solute"`` or ``"solvent"``.

        Raises
        ------
        InvalidInputError
            If the molecule is outside the domain.
        """
        if not parse_molecule(smiles).HasSubstructMatch(self._rare_atom):
            return
        key = get_molecule_key(smiles)
        exceptions = self.rare_element_molecules if role == "solute" else self._phases
        rare_elements = sorted(_collect_elements(key).difference(self.elements))
        if rare_elements and key not in exceptions:
            raise InvalidInputError(
                f"{smiles} has {' and '.join(rare_elements)}, for which the model has too few "
                f"training molecules. The supported elements are {', '.join(self.elements)}."
            )

    @cached_property
    def _solutes(self) -> frozenset[str]:
        return frozenset().union(*self.measured_solutes.values())

    @cached_property
    def _phases(self) -> frozenset[str]:
        return frozenset().union(*self.measured_solutes)

    @cached_property
    def _solvents(self) -> frozenset[str]:
        pairs = self.measured_solutes.items()
        return frozenset(phase for pair, solutes in pairs for phase in pair if solutes != {phase})

    @cached_property
    def _rare_atom(self) -> Chem.Mol:
        atomic_numbers = map(Chem.GetPeriodicTable().GetAtomicNumber, self.elements)
        return Chem.MolFromSmarts(f"[*{''.join(f';!#{number}' for number in atomic_numbers)}]")


def _collect_elements(smiles: str) -> set[str]:
    return {atom.GetSymbol() for atom in parse_molecule(smiles).GetAtoms()}


def _order_phases(first: str, second: str) -> PhasePair:
    return (first, second) if first > second else (second, first)


def _list_phase_pairs(rows: pd.DataFrame) -> list[PhasePair]:
    phases = rows.reindex(columns=["solvent", "solvent2"])
    keys = (get_molecule_keys(phases[name]).fillna(GAS_PHASE).tolist() for name in phases)
    return list(map(_order_phases, *keys, strict=True))
