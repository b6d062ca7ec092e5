"""The manual's examples. The documentation build checks its links."""

import re
from pathlib import Path

import pytest

from solvref import rism

ROOT = Path(__file__).parents[1]


def read_code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def run_examples(page):
    namespace = {}
    for block in read_code_blocks(page, "python"):
        exec(block, namespace)
    return namespace


@pytest.fixture
def offline_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SOLVBENCH_MIRROR", raising=False)
    return tmp_path


@pytest.mark.slow
def test_readme_example_runs_offline(offline_directory):
    entry = run_examples(ROOT / "README.md")["entry"]
    assert 0.8 < entry.scores.r2 < 1
    assert (offline_directory / "letters.json").is_file()


@pytest.mark.slow
@pytest.mark.parametrize(
    "page_name",
    ["data", "evaluating", "solvents", "solver", "rism", "rism3d", "pcm", "predicting", "hybrid"],
)
def test_page_examples_run_offline(page_name, offline_directory, capsys):
    run_examples(ROOT / "docs" / f"{page_name}.md")
    assert re.search(r"\d", capsys.readouterr().out)


def test_solver_page_case_converges(tmp_path):
    [case] = read_code_blocks(ROOT / "docs/solver.md", "json")
    (tmp_path / "case.json").write_text(case)
    assert rism.Case.read(tmp_path / "case.json").solve().residual < 1e-6
