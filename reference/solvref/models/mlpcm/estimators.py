"""Regressors from SMILES to ΔG: the stored PCM components, followed by the networks."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from sklearn.pipeline import Pipeline, make_pipeline

from solvref.featurisers import Featuriser, SurrogateFreeEnergy
from solvref.models.abstaining import Abstaining
from solvref.models.base import MIN_TRAINING_ROWS, PipelineModel

from .ensemble import NetworkEnsemble
from .features import build_feature_pipeline


class MlPcm(PipelineModel):
    """Alibakhshi and Hartke's network on C-PCM components at B3LYP, with added features.

    It abstains on a pair whose components are not stored. A subclass sets the `level` of theory,
    whether the `extended` features are used, and any `extra_featuriser_classes`.

    Parameters
    ----------
    width : int or sequence of int
        The number of hidden units. Of several, one is chosen on validation rows.
    activation : {"logistic", "tanh"} or sequence of them
        Their activation function. Of several, one is chosen together with the width.
    n_features : int
        The number of the paper's features to select, including the permittivity.
    restarts : int
        The number of random initialisations of each architecture.
    repeats : int
        The number of post-validation repeats, whose networks are averaged.
    decay : float
        The weight decay.
    huber : float
        The scale of the pseudo-Huber loss, in kcal/mol.
    random_state : int, RandomState or None
        The seed of the splits and the initial weights.
    """

    description = "Alibakhshi and Hartke's ML-PCM with added inputs, on C-PCM at B3LYP/6-31G*."
    link = "https://doi.org/10.1038/s41467-021-23724-6"
    designed_on = (
        "Its inputs and settings were chosen on the training rows of fold 0 of mnsol/holdout, "
        "which other folds and tasks test."
    )
    level: ClassVar[str] = "b3lyp"
    extended: ClassVar[bool] = True
    extra_featuriser_classes: ClassVar[tuple[type[Featuriser], ...]] = ()

    def __init__(
        self,
        width: int | Sequence[int] = 100,
        activation: str | Sequence[str] = "logistic",
        n_features: int = 12,
        restarts: int = 4,
        repeats: int = 8,
        decay: float = 0.05,
        huber: float = 0.1,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.width = width
        self.activation = activation
        self.n_features = n_features
        self.restarts = restarts
        self.repeats = repeats
        self.decay = decay
        self.huber = huber
        self.random_state = random_state

    def _build_pipeline(self) -> Pipeline:
        extra_featurisers = [
            featuriser_class() for featuriser_class in self.extra_featuriser_classes
        ]
        ensemble = NetworkEnsemble(**self.get_params(), extended=self.extended)
        feature_description = (
            f"stored PCM components at the level {self.level} (see `solvref regenerate pcm`)"
        )
        return make_pipeline(
            build_feature_pipeline(self.level, extra_featurisers),
            Abstaining(ensemble, MIN_TRAINING_ROWS, feature_description),
        )

    @property
    def ensemble_(self) -> NetworkEnsemble:
        """The fitted networks, with the record of the search and of post-validation."""
        return self.pipeline_[-1].estimator_


class MlPcmPlain(MlPcm):
    """`MlPcm` on the paper's features only."""

    description = "ML-PCM at B3LYP/6-31G*, on the paper's inputs alone: the components and ε."
    extended = False


class MlPcmDsd(MlPcm):
    """`MlPcm` at the DSD level of theory."""

    description = "ML-PCM with added inputs, on C-PCM at DSD-PBEP86-D3/def2-TZVP."
    level = "dsd"


class MlPcmSurrogate(MlPcm):
    """`MlPcm` with the COSMO-RS surrogate's ΔG as an additional feature."""

    description = "ML-PCM at B3LYP/6-31G*, with networks that imitate COSMO-RS as a further input."
    outside_data = SurrogateFreeEnergy.outside_data
    extra_featuriser_classes = (SurrogateFreeEnergy,)


class MlPcmDsdSurrogate(MlPcmSurrogate):
    """`MlPcmSurrogate` at the DSD level of theory."""

    description = "ML-PCM at DSD-PBEP86-D3/def2-TZVP, with networks that imitate COSMO-RS too."
    level = "dsd"
