"""ML-PCM's features: derived from a continuum model's results, then selected and scaled."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, QuantileTransformer, StandardScaler

from solvdata.features.continuum import COMPONENTS, SIGMA, compute_field_strength
from solvref.featurisers import Featuriser, PcmComponents, SigmaProfile, SolventProperties

from .network import NetworkInputs

CONTINUUM_MODEL = "cpcm-0.5"
RATIO_NAMES = ["polarity", "softness", "shape", "virial", "heaviness"]
# Proxies for dispersion and cavitation, which PCM lacks.
_BULK_PROPERTIES = ["refractive_index", "number_density"]
FEATURE_NAMES = [*COMPONENTS, "epsilon", *RATIO_NAMES, "donors", "acceptors", *_BULK_PROPERTIES]
_TOTAL_ENERGIES = [name for name, unit in COMPONENTS.items() if unit == "hartree"]
_EPSILON_INDEX = FEATURE_NAMES.index("epsilon")
# These enter only as ranks, because water's density is an outlier.
_RANK_ONLY_INDICES = [FEATURE_NAMES.index(name) for name in _BULK_PROPERTIES]
_LINEAR_INDICES = [FEATURE_NAMES.index(name) for name in ("free_energy", "area", "volume")]


def build_feature_pipeline(level: str, extra_featurisers: Sequence[Featuriser] = ()) -> Pipeline:
    """Build the transformer from pairs to a DataFrame of features.

    Parameters
    ----------
    level : {"b3lyp", "dsd"}
        The level of theory of the PCM components.
    extra_featurisers : sequence of Featuriser
        Their columns are appended after `FEATURE_NAMES`.

    Returns
    -------
    Pipeline
        An unfitted transformer.
    """
    featurisers = PcmComponents(CONTINUUM_MODEL, level), SigmaProfile(), SolventProperties()
    union = make_union(*featurisers, *extra_featurisers, verbose_feature_names_out=False)
    extra_names = [name for extra in extra_featurisers for name in extra.get_feature_names_out()]
    derivation = FunctionTransformer(_derive_features, kw_args={"extra_names": extra_names})
    return make_pipeline(union, derivation).set_output(transform="pandas")


def _derive_features(raw: pd.DataFrame, extra_names: Sequence[str]) -> pd.DataFrame:
    """Add ratios of components, and take the logarithm of what spans orders of magnitude.

    The ratios depend mostly on the solute. A small network cannot form them, since they are small
    differences between its inputs. ``donors`` and ``acceptors`` are a conductor's screening charge
    over those atoms, at the B3LYP level.
    """
    dielectric_factor = compute_field_strength(CONTINUUM_MODEL, raw["epsilon"])
    polarity = 0.1 - raw["unpolarised"] / dielectric_factor
    features = raw.assign(
        epsilon=np.log(raw["epsilon"] - 0.9),
        polarity=np.log(polarity),
        softness=np.arcsinh(50 * raw["polarisation"] / (polarity * dielectric_factor**2)),
        shape=raw["volume"] / raw["area"] ** 1.5,
        virial=raw["kinetic"] / raw["total"],
        heaviness=np.log(-raw["e_gas"] / raw["volume"]),
        donors=raw.filter(like="donor").to_numpy(float) @ np.maximum(-SIGMA, 0),
        acceptors=raw.filter(like="acceptor").to_numpy(float) @ np.maximum(SIGMA, 0),
    )
    features[_TOTAL_ENERGIES] = np.log(features[_TOTAL_ENERGIES].abs())
    return features[[*FEATURE_NAMES, *extra_names]]


def select_by_mrmr(features: np.ndarray, y: np.ndarray, count: int) -> list[int]:
    """Select features by maximum relevance and minimum redundancy.

    Each step selects the feature with the largest correlation with `y`, minus its mean correlation
    with those already selected. A constant feature is never selected.

    Parameters
    ----------
    features : ndarray of shape (row_count, feature_count)
        Standardised features.
    y : ndarray of shape (row_count,)
        The labels.
    count : int
        The maximum number of features to select.

    Returns
    -------
    list of int
        Column indices, in the order of selection.
    """
    relevance = np.abs(features.T @ (y - y.mean())) / (len(y) * (y.std() or 1))
    redundancy = np.abs(features.T @ features) / len(y)
    candidates, selected = np.flatnonzero(redundancy.diagonal() > 0.5).tolist(), list[int]()
    while candidates and len(selected) < count:
        merit = relevance - redundancy[:, selected].sum(axis=1) / max(len(selected), 1)
        selected.append(candidates.pop(int(np.argmax(merit[candidates]))))
    return selected


@dataclass(frozen=True, slots=True)
class Preprocessor:
    """The fitted selection and scaling of the features.

    Columns after `FEATURE_NAMES` are other models' ΔG, and also enter the skip connection.

    Attributes
    ----------
    scaler : StandardScaler
        Standardises all features.
    rank_transformer : QuantileTransformer
        Ranks the solvent's properties, which separates the many permittivities near 2.
    selected_indices : list of int
        The features of the hidden layer.
    """

    scaler: StandardScaler
    rank_transformer: QuantileTransformer
    selected_indices: list[int]

    @classmethod
    def from_training_rows(
        cls, features: np.ndarray, y: np.ndarray, count: int, extended: bool = True
    ) -> Self:
        """Fit the scaling, and select ε and `count` − 1 components by MRMR.

        ε is always selected: it barely correlates with ΔG, but it alone distinguishes water from
        other polar solvents, in which the components have saturated.

        Parameters
        ----------
        features : ndarray of shape (row_count, feature_count)
            The output of `build_feature_pipeline`.
        y : ndarray of shape (row_count,)
            The labels.
        count : int
            The number of the paper's features to select, including ε.
        extended : bool
            Also select every feature after ε.
        """
        scaler = StandardScaler().set_output(transform="default").fit(features)
        selected = select_by_mrmr(scaler.transform(features)[:, :_EPSILON_INDEX], y, count - 1)
        selected += range(_EPSILON_INDEX, features.shape[1]) if extended else [_EPSILON_INDEX]
        row_count = len(features)
        rank_transformer = QuantileTransformer(n_quantiles=min(row_count, 200), subsample=row_count)
        rank_transformer.set_output(transform="default").fit(features[:, _filter_ranked(selected)])
        return cls(scaler, rank_transformer, selected)

    def transform(self, features: np.ndarray) -> NetworkInputs:
        """Convert features to a network's inputs, in single precision.

        Parameters
        ----------
        features : ndarray of shape (row_count, feature_count)
            The output of `build_feature_pipeline`.
        """
        scaled, ones = self.scaler.transform(features), np.ones(len(features))
        ranks = self.rank_transformer.transform(features[:, _filter_ranked(self.selected_indices)])
        scaled_indices = [i for i in self.selected_indices if i not in _RANK_ONLY_INDICES]
        hidden = np.column_stack([scaled[:, scaled_indices], np.sqrt(12) * (ranks - 0.5), ones])
        extras = scaled[:, len(FEATURE_NAMES) :]
        linear = np.column_stack([scaled[:, _LINEAR_INDICES], extras, ones])
        return NetworkInputs(hidden.astype(np.float32), linear.astype(np.float32))


def _filter_ranked(indices: list[int]) -> list[int]:
    return [index for index in indices if index in (_EPSILON_INDEX, *_RANK_ONLY_INDICES)]
