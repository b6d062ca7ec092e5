"""What a process would have said of some of its own rows, had it not seen their groups.

The inverse of its covariance tells, with no further fit (Rasmussen and Williams 2006, 5.4.2).
"""

import numpy as np
import pandas as pd
from scipy.linalg import cho_solve

from . import doubt, novelty
from .kernels import Solutes
from .process import factorise
from .rows import GAS, Rows, warmths
from .settings import Settings


class Witness:
    """`inverse` is that of the rows' covariance plus their noise, and `y` their labels."""

    def __init__(self, rows: Rows, y: np.ndarray, inverse: np.ndarray, settings: Settings) -> None:
        self._rows, self._y, self._inverse, self._pull = rows, y, inverse, inverse @ y
        self.solutes, self._settings = Solutes.of(rows.solutes, settings), settings
        self._places = rows.solutes.encoding.features @ novelty.axes(rows.solutes)
        self._gaps = novelty.gaps(rows.liquids, rows.liquids, settings)
        self._phases = np.array([rows.into, rows.out_of]) - GAS
        self._sizes, self._counts = np.bincount(rows.solute), np.bincount(self._phases.ravel())
        paths, self._path = rows.paths()
        self._like_paths = doubt.like_paths(paths, paths, settings).transpose(2, 1, 0)

    def test(self, places: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The errors and the signs of the rows at these `places`."""
        rows, members = self._rows, pd.Series(groups).groupby(groups).indices
        found = np.zeros((4, len(rows)))
        for own in map(members.get, set(groups[places])):
            found[:, own] = self._errors(own), self._leverage(own), *self._measured(own)
        (errors, leverage), measured = found[:2, places], found[2:, places]
        tested = rows.take(places)
        solutes = Solutes.of(tested.solutes, self._settings)
        evidence = self._evidence(solutes, tested.solute, places, groups)
        support = doubt.Support(self._y[places] - errors, evidence, leverage, measured)
        gaps = self._gaps[:, np.append(rows.liquids.places_of(tested.liquids), GAS)]
        return errors, doubt.signs(tested, solutes, gaps, support)

    def _errors(self, group: np.ndarray) -> np.ndarray:
        block, pull = self._inverse[np.ix_(group, group)], self._pull[group]
        if len(group) == 1:
            return np.asarray(pull / block[0])
        return np.asarray(cho_solve((factorise(block, 0), True), pull, check_finite=False))

    def _leverage(self, group: np.ndarray) -> np.ndarray:
        """Compute the leverage without the solutes whose rows are all in the group."""
        solutes, solute = np.unique(self._rows.solute[group], return_inverse=True)
        here, gone = self._places[solutes], np.bincount(solute) == self._sizes[solutes]
        return np.asarray(novelty.leverage(here, here[gone])[solute])

    def _measured(self, group: np.ndarray) -> np.ndarray:
        phases = self._phases[:, group]
        taken = np.bincount(phases.ravel(), minlength=len(self._counts))
        return np.asarray((self._counts - taken)[phases])

    def _evidence(
        self, solutes: Solutes, solute: np.ndarray, places: np.ndarray, groups: np.ndarray
    ) -> np.ndarray:
        rows, path = self._rows, self._path
        decay = solutes.matern("similar atoms", self.solutes)[1]
        alike = np.stack([solutes.same(self.solutes), doubt.alike(decay)], axis=1, dtype=np.float32)
        warmth = np.square(warmths(rows.temperature)[1])
        worth = np.column_stack([np.ones((len(rows), 2)), warmth]).astype(np.float32)
        found = [
            alike[own].take(rows.solute, axis=1)
            * (groups != groups[place])
            @ (self._like_paths[path[place]].take(path, axis=0) * worth)
            for own, place in zip(solute, places, strict=True)
        ]
        return np.stack(found, axis=2)
