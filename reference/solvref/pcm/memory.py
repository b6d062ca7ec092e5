"""The memory limit of PCM calculations."""

import psutil

_USABLE_FRACTION = 0.7


def get_memory_limit() -> float:
    """Return the number of bytes that all workers on this machine may use together."""
    return _USABLE_FRACTION * psutil.virtual_memory().total
