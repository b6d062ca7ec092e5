"""Reference methods of the solvbench benchmark, and the commands that regenerate its results."""

import os

import lazy_loader

# ONNX Runtime sends telemetry and stores a device identifier unless this is set before it is
# imported. Its API call takes effect too late. Child processes inherit the setting.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# TensorFlow switches this on at import, unless it is set.
os.environ["ENABLE_RUNTIME_UPTIME_TELEMETRY"] = "0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
