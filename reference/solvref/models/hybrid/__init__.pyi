from .estimator import Hybrid as Hybrid
from .posterior import Posterior as Posterior
