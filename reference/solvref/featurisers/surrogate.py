"""Features from the networks that are trained as a surrogate of COSMO-RS."""

import numpy as np
import pandas as pd

import solvdata
from solvdata.schema import PAIR_COLUMNS
from solvref import surrogate

from .base import Preloading


class _SurrogateFeaturiser(Preloading):
    """Encodes both molecules of a pair with the surrogate's networks."""

    outside_data = (surrogate.PRETRAINING_DESCRIPTION,)

    def __init__(self, networks: surrogate.Surrogate | None = None) -> None:
        self.networks = networks

    def preload(self, X: pd.DataFrame) -> None:
        """Encode every solute and solvent of `X` once, for the forked folds."""
        pairs = solvdata.canonicalise_pairs(X)
        keys = pd.concat(surrogate.get_molecule_keys(pairs[role]) for role in PAIR_COLUMNS)
        self._get_networks().preload(keys)

    def _get_networks(self) -> surrogate.Surrogate:
        return self.networks or surrogate.load_pretrained_surrogate()

    def _encode_pairs(self, pairs: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Return the solutes' and the solvents' vectors, each of shape (row_count, rank)."""
        networks = self._get_networks()
        solute_codes, solutes = pd.factorize(surrogate.get_molecule_keys(pairs["solute"]))
        solvent_codes, solvents = pd.factorize(surrogate.get_molecule_keys(pairs["solvent"]))
        solvent_vectors = networks.compute_solvent_vectors(networks.encode(list(solvents)))
        return networks.encode(list(solutes)).solute_vectors[solute_codes], solvent_vectors[
            solvent_codes
        ]


class SurrogateFreeEnergy(_SurrogateFeaturiser):
    """The surrogate's estimate of the COSMO-RS solvation free energy, in kcal/mol.

    Parameters
    ----------
    networks : Surrogate, optional
        The networks. The default is the pretrained ensemble in the package.
    """

    names = ("cosmo_rs",)

    def compute(self, pairs: pd.DataFrame) -> np.ndarray:
        """Predict the free energy of `pairs`, as an array of shape (row_count, 1)."""
        return np.multiply(*self._encode_pairs(pairs)).sum(axis=1, keepdims=True)


class SurrogateEncoding(_SurrogateFeaturiser):
    """The solute's vector and the solvent's, whose dot product is `SurrogateFreeEnergy`.

    Parameters
    ----------
    networks : Surrogate, optional
        The networks. The default is the pretrained ensemble in the package.
    """

    @property
    def names(self) -> list[str]:
        """``solute_vector_1`` and so on, and then the same for the solvent."""
        numbers = range(1, self._get_networks().rank + 1)
        return [f"{role}_vector_{number}" for role in PAIR_COLUMNS for number in numbers]

    def compute(self, pairs: pd.DataFrame) -> np.ndarray:
        """Encode `pairs`, as an array of shape (row_count, 2 * rank)."""
        return np.hstack(self._encode_pairs(pairs))
