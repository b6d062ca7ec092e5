"""TensorFlow, Keras and SciKeras, imported with their log output suppressed.

Import them from this module. Importing it starts no TensorFlow thread, so the process can still
fork one worker per fold.
"""

import contextlib
import os
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from .extras import require_packages

__all__ = ["KerasRegressor", "keras", "tf", "use_cpu_device"]

_STDERR_DESCRIPTOR = 2


@contextlib.contextmanager
def _suppress_stderr() -> Iterator[None]:
    """Redirect the file descriptor, since TensorFlow logs before it has read its log level."""
    sys.stderr.flush()
    saved_descriptor = os.dup(_STDERR_DESCRIPTOR)
    try:
        with Path(os.devnull).open("w") as null_device:
            os.dup2(null_device.fileno(), _STDERR_DESCRIPTOR)
        yield
    finally:
        os.dup2(saved_descriptor, _STDERR_DESCRIPTOR)
        os.close(saved_descriptor)


require_packages("cnn", "tensorflow", "scikeras")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# The matrices are too small to parallelise, and the order of summation must not depend on the
# number of cores.
os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "1")
os.environ.setdefault("TF_NUM_INTEROP_THREADS", "1")

with _suppress_stderr():
    import keras
    import tensorflow as tf
    from scikeras.wrappers import KerasRegressor


@cache
def _initialise_devices() -> None:
    with _suppress_stderr():
        tf.config.list_physical_devices()


def use_cpu_device() -> contextlib.AbstractContextManager[None]:
    """Initialise TensorFlow's runtime and select the CPU, where results are deterministic.

    Returns
    -------
    context manager
        Operations inside it run on the CPU.
    """
    _initialise_devices()
    return tf.device("CPU")
