"""The examples in the docstrings, and the signatures of the public functions."""

import doctest
import importlib
import inspect
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FILES = {
    path: ".".join(path.relative_to(ROOT / top).with_suffix("").parts)
    for top in ("datasets", "benchmark", "reference")
    for path in sorted((ROOT / top).glob("solv*/**/*.py"))
}


@pytest.mark.parametrize(
    "name", [name for path, name in FILES.items() if ">>> " in path.read_text(encoding="utf-8")]
)
def test_the_examples_in_docstrings_run(name):
    failed, attempted = doctest.testmod(importlib.import_module(name.removesuffix(".__init__")))
    assert attempted
    assert not failed


@pytest.mark.parametrize("package_name", ["solvdata", "solvdata.schema", "solvbench", "solvref"])
def test_public_signatures_have_resolvable_annotations(package_name):
    """`inspect.signature` evaluates annotations, and fails on a name under `TYPE_CHECKING`."""
    package = importlib.import_module(package_name)
    members = [getattr(package, name) for name in dir(package) if not name.startswith("_")]
    signatures = [inspect.signature(member) for member in members if inspect.isfunction(member)]
    assert signatures
