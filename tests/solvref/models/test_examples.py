"""The Python examples in the manual's pages on featurisers and rism-net run offline."""

import re
from pathlib import Path

import numpy as np
import pytest

import solvdata

DOCS_DIRECTORY = Path(__file__).parents[3] / "docs"
pytestmark = pytest.mark.slow


@pytest.fixture
def run_examples(tmp_path, monkeypatch):
    """Return a function that runs a page's Python blocks and returns their variables."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SOLVBENCH_MIRROR", raising=False)

    def run_page(page_name):
        text, namespace = (DOCS_DIRECTORY / page_name).read_text(encoding="utf-8"), {}
        for block in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
            exec(block, namespace)
        return namespace

    return run_page


def test_featuriser_examples(run_examples):
    namespace = run_examples("featurisers.md")
    assert namespace["entry"].scores.r2 > 0.85
    assert np.isnan(namespace["linear"].predict(namespace["pairs"])).tolist() == [False, True]
    chlorine_counts = solvdata.pairs("freesolv")["solute"].str.count("Cl")
    assert namespace["halogens"]["solute_Cl"].tolist() == chlorine_counts.tolist()


def test_rism_net_example(run_examples, tmp_path):
    pytest.importorskip("scikeras", reason="needs the cnn extra")
    namespace = run_examples("rism-net.md")
    assert namespace["dg"] == pytest.approx([-4.85], abs=0.5)  # as measured for 1-propanol
    assert (tmp_path / "paracetamol.png").stat().st_size > 10_000
