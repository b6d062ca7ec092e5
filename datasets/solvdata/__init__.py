"""Molecules, data sets and folds of the solvbench benchmark."""

import lazy_loader

# The first import of a subpackage binds its name here, which would shadow the function `solvents`.
from . import solvents

del solvents

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
