"""Type aliases for the solvers' arrays."""

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[np.float64]
type Float32Array = NDArray[np.float32]
type IndexArray = NDArray[np.intp]
