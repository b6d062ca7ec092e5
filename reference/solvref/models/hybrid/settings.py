"""The process's hyperparameters. ``solvref regenerate hybrid --tune`` finds them."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

from solvdata.files import atomic

PATH = Path(__file__).with_name("settings.json")


@dataclass(frozen=True)
class Settings:
    """The scales and weights of the kernels, the noise, and the initial calibration."""

    # What makes the kernels' inputs of order 1.
    vector_spread: list[float]  # of each component of the solutes' vectors
    feature_spread: list[float]  # of their features, for one atom
    centre: list[float]  # of the organic solvents' vectors
    lengths: dict[str, float]  # of the kernels that decay with a distance
    # By a solute's kernel, and then by a liquid's: one for each of the three `warmths`.
    weights: dict[str, dict[str, list[float]]]
    noise: dict[str, float]  # the squared scale of Student's t by the kind of row, (kcal/mol)²
    doubt: list[float]  # the coefficients of its signs that a calibration starts from

    def to_json(self) -> dict[str, Any]:
        """Return the values under the keys of ``settings.json`` and of a model's file."""
        return {
            "vector_spread": self.vector_spread,
            "feature_spread": self.feature_spread,
            "centre": self.centre,
            "lengths": self.lengths,
            "weights": self.weights,
            "noise": self.noise,
            "doubt": self.doubt,
        }

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        """Build the settings from `values`, a result of `to_json`."""
        return cls(
            vector_spread=values["vector_spread"],
            feature_spread=values["feature_spread"],
            centre=values["centre"],
            lengths=values["lengths"],
            weights=values["weights"],
            noise=values["noise"],
            doubt=values["doubt"],
        )

    def save(self) -> None:
        """Replace the package's ``settings.json``."""
        with atomic(PATH) as temporary:
            temporary.write_text(json.dumps(self.to_json(), indent=1) + "\n", encoding="utf-8")
        tuned.cache_clear()


@cache
def tuned() -> Settings:
    """Load the package's settings, once per process."""
    return Settings.from_json(json.loads(PATH.read_bytes()))
