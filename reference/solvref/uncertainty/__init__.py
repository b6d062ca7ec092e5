"""How far a model's predictions can be trusted, for any model."""

from .applicability import ApplicabilityDomain

__all__ = ["ApplicabilityDomain"]
