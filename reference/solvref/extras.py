"""Checks for optional dependencies."""

import sys
from importlib.util import find_spec

from solvdata.errors import MissingDependencyError

# On newer versions of Python these have no wheel, so `pyproject.toml` does not install them.
LATEST_SUPPORTED_PYTHON = {
    "dftd3": (3, 14),
    "onnxruntime": (3, 14),
    "tblite": (3, 14),
    "tensorflow": (3, 14),
}


def require_packages(extra: str | None, *packages: str) -> None:
    """Check that packages can be imported.

    Parameters
    ----------
    extra : str or None
        The extra that installs the packages, or None for the base install.
    *packages : str
        Import names.

    Raises
    ------
    MissingDependencyError
        If a package is missing. The message names it and says how to install it.
    """
    requirement = f'".[{extra}]"' if extra else "."
    for package in packages:
        if find_spec(package) is not None:
            continue
        python_version = sys.version_info[:2]
        supported_version = LATEST_SUPPORTED_PYTHON.get(package, python_version)
        if python_version > supported_version:
            running, supported = ("{}.{}".format(*v) for v in (python_version, supported_version))
            raise MissingDependencyError(
                f"This needs {package}, which had no build for Python {running} when this version "
                f"of solvbench was released. Use Python {supported}: in the solvbench directory, "
                f"run: python{supported} -m pip install {requirement}"
            )
        raise MissingDependencyError(
            f"This needs {package}. In the solvbench directory, run: pip install {requirement}"
        )
