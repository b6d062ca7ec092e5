"""A fitted model: its predictions, and its file."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from solvdata.errors import DamagedFileError
from solvref.arrays import read_archive, write_archive
from solvref.surrogate import Encoding, Surrogate, auxiliary_features

from . import doubt, novelty
from .kernels import Solutes
from .products import Products
from .rows import GAS, Molecules, Rows, warmths
from .settings import Settings

ANSWERS = ("dg", "sigma", "slope", "distance")
_PATHS_AT_ONCE = 256  # so that memory doesn't grow with the number of liquids
_UNMEASURED_ATOM = 1.0  # kcal/mol, the doubt about an element that no training row has


@dataclass(frozen=True)
class Posterior:
    """The correction to the surrogate is a row's covariance with `known`, times `coefficients`."""

    surrogate: Surrogate
    settings: Settings
    known: Rows
    coefficients: np.ndarray
    doubt: np.ndarray  # the coefficients of its signs
    axes: np.ndarray  # of the solutes that those were weighed on

    def answer(self, table: pd.DataFrame, aliases: Mapping[str, str] | None = None) -> pd.DataFrame:
        """For `spelt` rows. A solute with an alias counts as the known solute of that name.

        ``dg`` and ``sigma`` are in kcal/mol, and ``slope`` is ∂dg/∂T. ``distance`` is the solute's
        from the nearest known one, in lengths of the kernel.
        """
        if not len(table):
            return pd.DataFrame(index=table.index, columns=ANSWERS, dtype=float)
        rows = Rows.of(table, self.surrogate)
        names = np.array([(aliases or {}).get(name, name) for name in rows.solutes.names], object)
        found = self.at(replace(rows, solutes=replace(rows.solutes, names=names)))
        return pd.DataFrame(found.T, table.index, ANSWERS)

    def at(self, rows: Rows) -> np.ndarray:
        """(`ANSWERS`, rows)."""
        found, part = np.empty((len(ANSWERS), len(rows))), rows.paths()[1] // _PATHS_AT_ONCE
        for places in np.split(np.argsort(part, kind="stable"), np.bincount(part).cumsum()[:-1]):
            found[:, places] = self._at(rows.take(places))
        return found

    @cached_property
    def _products(self) -> Products:
        return Products(self.known, self.coefficients, self.settings)

    def _at(self, rows: Rows) -> np.ndarray:
        (paths, path), solutes = rows.paths(), Solutes.of(rows.solutes, self.settings, np.float32)
        means, evidence, nearest = self._products(solutes, paths)
        terms = means[rows.solute, :, rows.into]
        terms -= means[rows.solute, :, rows.out_of] * (rows.out_of != GAS)[:, None]
        correction, slope = (
            np.einsum("rw,wr->r", terms, warmths(rows.temperature, slope))
            for slope in (False, True)
        )
        support = doubt.Support(
            correction,
            evidence[:, rows.solute, :, path].transpose(1, 2, 0),
            novelty.leverage(rows.solutes.encoding.features @ self.axes)[rows.solute],
            self._measured(rows),
        )
        gaps = novelty.gaps(rows.liquids, self.known.liquids, self.settings)
        variance = doubt.variances(doubt.signs(rows, solutes, gaps, support), self.doubt).sum(0)
        variance += doubt.extrapolation(rows, solutes, self.known, self.settings)
        sigma = np.sqrt(variance + _UNMEASURED_ATOM**2 * self._unmeasured(rows))
        sigma[rows.into == rows.out_of] = 0
        dg = rows.imitated().mean(axis=1) + correction
        return np.array([dg, sigma, slope, nearest[rows.solute]])

    def _measured(self, rows: Rows) -> np.ndarray:
        """(2, rows): how many known rows have the liquid where each row ends, and starts."""
        phases = np.append(self.known.into, self.known.out_of[self.known.out_of != GAS])
        counts = np.append(np.bincount(phases), 0)[self.known.liquids.places_of(rows.liquids)]
        return np.asarray(counts[np.array([rows.into, rows.out_of])])

    def _unmeasured(self, rows: Rows) -> np.ndarray:
        """(rows,): atoms of an element that neither the networks nor the known rows have."""
        solutes = _unknown_atoms(rows.solutes, self.known.solutes)
        liquids = np.append(_unknown_atoms(rows.liquids, self.known.liquids), 0.0)  # and the gas
        return solutes[rows.solute] + liquids[rows.into] + liquids[rows.out_of]

    def save(self, path: Path, metadata: Mapping[str, Any]) -> None:
        """Write the model. The training labels can be estimated from the file.

        Parameters
        ----------
        path : Path
            The ``.npz`` file.
        metadata : mapping
            JSON-serialisable values, which `load` returns.
        """
        # The keys are the file format, and stay the same when an attribute is renamed.
        arrays = {
            "solute": self.known.solute,
            "into": self.known.into,
            "out_of": self.known.out_of,
            "temperature": self.known.temperature,
            "coefficients": self.coefficients,
            "doubt": self.doubt,
            "axes": self.axes,
            **_pack_encoding(self.known.solutes.encoding, "solutes"),
            **_pack_encoding(self.known.liquids.encoding, "liquids"),
        }
        model_metadata = {
            "weights": self.surrogate.digest,
            "settings": self.settings.to_json(),
            "solutes": self.known.solutes.names.tolist(),
            "liquids": self.known.liquids.names.tolist(),
        }
        write_archive(path, arrays, {**metadata, **model_metadata})

    @classmethod
    def load(cls, path: Path, surrogate: Surrogate) -> tuple[Self, dict[str, Any]]:
        """Read a model that `save` wrote.

        Parameters
        ----------
        path : Path
            The ``.npz`` file.
        surrogate : Surrogate
            The networks that the model was fitted with.

        Returns
        -------
        posterior : Posterior
        metadata : dict

        Raises
        ------
        DamagedFileError
            If the file is corrupt, or was fitted with another surrogate.
        """
        arrays, metadata = read_archive(path)
        if metadata["weights"] != surrogate.digest:
            raise DamagedFileError(
                f"{path} was fitted with other networks than the installed ones. "
                "Run `solvref regenerate hybrid`, or reinstall solvbench."
            )
        solutes, liquids = _unpack_encoding(arrays, "solutes"), _unpack_encoding(arrays, "liquids")
        solvent_vectors = surrogate.compute_solvent_vectors(liquids)
        known = Rows(
            Molecules(np.array(metadata["solutes"], object), solutes, solutes.solute_vectors),
            Molecules(np.array(metadata["liquids"], object), liquids, solvent_vectors),
            solute=arrays["solute"],
            into=arrays["into"],
            out_of=arrays["out_of"],
            temperature=arrays["temperature"],
        )
        posterior = cls(
            surrogate,
            Settings.from_json(metadata["settings"]),
            known,
            coefficients=arrays["coefficients"],
            doubt=arrays["doubt"],
            axes=arrays["axes"],
        )
        return posterior, metadata


def _pack_encoding(encoding: Encoding, prefix: str) -> dict[str, np.ndarray]:
    return {
        f"{prefix} vectors": encoding.vectors,
        f"{prefix} features": encoding.features,
        f"{prefix} atoms": encoding.atom_counts,
        f"{prefix} marks": encoding.auxiliary_features,
    }


def _unpack_encoding(arrays: Mapping[str, np.ndarray], prefix: str) -> Encoding:
    return Encoding(
        vectors=arrays[f"{prefix} vectors"],
        features=arrays[f"{prefix} features"],
        atom_counts=arrays[f"{prefix} atoms"],
        auxiliary_features=arrays[f"{prefix} marks"],
    )


def _unknown_atoms(asked: Molecules, known: Molecules) -> np.ndarray:
    elements = np.flatnonzero(
        auxiliary_features.IS_ELEMENT_FEATURE & asked.encoding.auxiliary_features.any(axis=0)
    )
    lacking = elements[~known.encoding.auxiliary_features[:, elements].any(axis=0)]
    return np.asarray(asked.encoding.auxiliary_features[:, lacking].sum(axis=1))
