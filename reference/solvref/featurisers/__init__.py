"""Featurisers: scikit-learn transformers from a table of ``solute`` and ``solvent`` to numbers."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
