"""ML-PCM: a network on a continuum model's components.

Alibakhshi and Hartke, Nature Communications 12, 3584 (2021), doi:10.1038/s41467-021-23724-6.
"""

from .estimators import MlPcm, MlPcmDsd, MlPcmDsdSurrogate, MlPcmPlain, MlPcmSurrogate

__all__ = ["MlPcm", "MlPcmDsd", "MlPcmDsdSurrogate", "MlPcmPlain", "MlPcmSurrogate"]
