"""Predictions for a user's molecules, from the pretrained model or any other `Predictor`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
