"""Evaluate models of solvation free energy on fixed splits, and verify the results."""

import lazy_loader

# The first import of a subpackage binds its name here, which would
# shadow the function `leaderboard`.
from . import leaderboard

del leaderboard

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
