"""The `Predictor` that is distributed with the package: a fitted `hybrid` model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from solvdata.constants import OCTANOL
from solvref.models.hybrid import Posterior
from solvref.models.hybrid.rows import WET_OCTANOL, spelt
from solvref.surrogate import load_pretrained_surrogate
from solvref.uncertainty import ApplicabilityDomain

MODEL_PATH = Path(__file__).with_name("model.npz")
# In kcal/mol. Most data sets copy the same measurements, and so understate the error of a new one.
# The octanol–air ratios are independent, and differ from CombiSolv by this much.
INTERLABORATORY_SIGMA = 0.17
# To the nearest training solute, in kernel lengths. 2% of held-out PHYSPROP solutes exceed it.
NOVELTY_DISTANCE = 3.0
_DOMAIN_KEY = "experience"  # in the metadata of the model's file


@dataclass(frozen=True)
class PretrainedPredictor:
    """A fitted `Hybrid` as a `Predictor`, which needs neither scikit-learn nor SciPy.

    Attributes
    ----------
    posterior : Posterior
        The ``posterior_`` of the fitted estimator.
    domain : ApplicabilityDomain
        The summary of its training table.
    """

    posterior: Posterior
    domain: ApplicabilityDomain

    def predict_rows(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Predict ΔG for `rows`; see `Predictor.predict_rows`."""
        model_rows = spelt(rows)
        aliases = {key: self.domain.resolve_solute(key) for key in set(model_rows["solute"])}
        predictions = self.posterior.answer(model_rows, aliases)
        has_two_phases = model_rows["solvent"] != model_rows["solvent2"]
        return pd.DataFrame(
            {
                "dg": predictions["dg"],
                "sigma": np.hypot(predictions["sigma"], INTERLABORATORY_SIGMA * has_two_phases),
                "dg_derivative": predictions["slope"],
                "is_novel": predictions["distance"] > NOVELTY_DISTANCE,
            }
        )

    def save(self, path: Path, dataset_names: Sequence[str]) -> None:
        """Write the model to the ``.npz`` file `path`, and record its training `dataset_names`."""
        self.posterior.save(path, {"datasets": dataset_names, _DOMAIN_KEY: self.domain.to_json()})

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read the model that `save` wrote to `path`."""
        posterior, metadata = Posterior.load(path, load_pretrained_surrogate())
        domain_values = metadata[_DOMAIN_KEY]
        # The distributed file lists log P under the Gaussian process's name for wet octanol.
        domain_values["measured"] = {
            phases.replace(WET_OCTANOL, OCTANOL): solutes
            for phases, solutes in domain_values["measured"].items()
        }
        return cls(posterior, ApplicabilityDomain.from_json(domain_values))


@cache
def load_pretrained_predictor() -> PretrainedPredictor:
    """Load the model that is distributed with the package, once per process."""
    return PretrainedPredictor.load(MODEL_PATH)
