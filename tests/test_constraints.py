import json
from pathlib import Path

ROOT = Path(__file__).parents[1]
NUMERICAL_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "rdkit", "keras")


def test_constraints_pin_the_versions_that_made_the_reference_entries():
    lines = (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    pins = dict(line.split("==") for line in lines if not line.startswith("#"))
    # Other people's entries have other versions, so only the registered baselines are compared.
    paths = [
        path
        for name in ("descriptor-trees", "hybrid", "rism-net")
        for path in ROOT.glob(f"leaderboards/*/*/{name}.json")
    ]
    recorded_versions = {
        (library, version)
        for path in paths
        for library, version in json.loads(path.read_bytes())["software"].items()
        if library in NUMERICAL_LIBRARIES
    }
    assert recorded_versions == {(library, pins[library]) for library in NUMERICAL_LIBRARIES}
