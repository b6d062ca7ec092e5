"""A table of rows as the process sees it, with each distinct molecule encoded once."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from solvdata.constants import OCTANOL, ROOM_TEMPERATURE, WATER
from solvref.surrogate import Encoding, Surrogate, get_molecule_keys

# Measured log P is for octanol that is saturated with water, which gets to be a liquid of its own.
WET_OCTANOL = f"{OCTANOL}.{WATER}"
GAS = -1  # in place of a liquid's index
_STEP = 50  # K, at which the terms in the temperature are about 1


def warmths(temperature: np.ndarray, slope: bool = False) -> np.ndarray:
    """(3, rows): how ΔG at 298 K, the entropy and a constant heat capacity enter ΔG, or ∂ΔG/∂T."""
    rise, log = temperature - ROOM_TEMPERATURE, np.log(temperature / ROOM_TEMPERATURE)
    ones = np.ones_like(rise)
    terms = (0 * ones, ones, -log) if slope else (ones, rise, rise - temperature * log)
    return np.array(terms) / [[1], [_STEP], [_STEP**2 / (2 * ROOM_TEMPERATURE)]]


def spelt(table: pd.DataFrame) -> pd.DataFrame:
    """Canonical rows with all four columns, numbered from 0, as the process names its molecules."""
    found = table.reindex(columns=["solute", "solvent", "solvent2"]).reset_index(drop=True)
    found = found.astype(object).apply(get_molecule_keys).astype(object)
    solvent, other = found["solvent"], found["solvent2"]
    return found.assign(
        solvent=solvent.mask((solvent == OCTANOL) & (other == WATER), WET_OCTANOL),
        solvent2=other.mask((other == OCTANOL) & (solvent == WATER), WET_OCTANOL),
        temperature=np.asarray(table.get("temperature", ROOM_TEMPERATURE), float),
    )


@dataclass(frozen=True)
class Molecules:
    """Distinct molecules, with their SMILES in `names`."""

    names: np.ndarray
    encoding: Encoding
    vectors: np.ndarray  # (molecules, rank), as solutes or as solvents

    def __len__(self) -> int:
        return len(self.names)

    def take(self, places: Any) -> Self:
        """Select molecules by index."""
        return type(self)(self.names[places], self.encoding.take(places), self.vectors[places])

    def places_of(self, others: Self) -> np.ndarray:
        """Where each of the `others` is among these, or -1."""
        return np.array([self._places.get(name, -1) for name in others.names], int)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.names)}


@dataclass(frozen=True)
class Rows:
    """Each row moves a solute out of one phase and into another. The arrays hold indices."""

    solutes: Molecules
    liquids: Molecules
    solute: np.ndarray
    into: np.ndarray
    out_of: np.ndarray
    temperature: np.ndarray

    @classmethod
    def of(cls, table: pd.DataFrame, surrogate: Surrogate) -> Self:
        """From one or more `spelt` rows."""
        solute, solutes = pd.factorize(table["solute"].to_numpy(object), sort=True)
        both = table[["solvent", "solvent2"]].to_numpy(object).T
        phases, liquids = pd.factorize(both.ravel(), sort=True)
        first = surrogate.encode(list(solutes))
        second = surrogate.encode([OCTANOL if name == WET_OCTANOL else name for name in liquids])
        into, out_of = phases.reshape(2, -1)
        return cls(
            Molecules(solutes, first, first.solute_vectors),
            Molecules(liquids, second, surrogate.compute_solvent_vectors(second)),
            solute,
            into,
            out_of,
            table["temperature"].to_numpy(float),
        )

    def __len__(self) -> int:
        return len(self.solute)

    def take(self, places: Any) -> Self:
        """Select rows, with only their own molecules."""
        solutes, solute = np.unique(self.solute[places], return_inverse=True)
        both = np.append([self.into[places], self.out_of[places]], GAS)
        liquids, phases = np.unique(both, return_inverse=True)
        into, out_of = phases[:-1].reshape(2, -1) - 1
        molecules = self.solutes.take(solutes), self.liquids.take(liquids[1:])
        return type(self)(*molecules, solute, into, out_of, self.temperature[places])

    def across(self, values: np.ndarray) -> np.ndarray:
        """(rows, ...): `values` (liquids, ...) where each row ends, less those where it starts."""
        found, moved = values[self.into], self.out_of != GAS
        found[moved] -= values[self.out_of[moved]]
        return found

    def paths(self) -> tuple[Self, np.ndarray]:
        """Return a row for each distinct pair of phases, and each row's index among those."""
        keys = self.into * (len(self.liquids) + 1) + self.out_of + 1
        _, first, path = np.unique(keys, return_index=True, return_inverse=True)
        own = (values[first] for values in (self.solute, self.into, self.out_of, self.temperature))
        return type(self)(self.solutes, self.liquids, *own), path

    def imitated(self) -> np.ndarray:
        """(rows, networks): each network's ΔG, at 298 K."""
        vectors = self.solutes.encoding.vectors[self.solute]
        return np.einsum("rnk,rk->rn", vectors, self.across(self.liquids.vectors))
