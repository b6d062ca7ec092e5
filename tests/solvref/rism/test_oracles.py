import json
from dataclasses import asdict
from pathlib import Path

import pytest

from solvref import rism

CASE_PATHS = sorted((Path(__file__).parent / "oracles").glob("*.json"))


@pytest.mark.parametrize("path", CASE_PATHS, ids=lambda path: path.stem)
def test_free_energies_match_pyrism(path):
    expected = json.loads(path.read_text())["expected"]["free_energy"]
    solution = rism.Case.read(path).solve()
    assert solution.grid == rism.Grid(2048, 20.48)
    assert asdict(solution.free_energy) == pytest.approx(expected, abs=0.02, rel=1e-3)
