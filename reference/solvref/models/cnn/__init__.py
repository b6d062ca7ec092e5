"""The convolutional network of Conn et al. (Liquids 2024) on 1D-RISM free energy densities."""

from .estimators import RismCnn, RismCnnPublished, build_cnn_pipeline

__all__ = ["RismCnn", "RismCnnPublished", "build_cnn_pipeline"]
