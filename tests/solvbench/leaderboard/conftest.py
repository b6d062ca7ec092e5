import pytest
from typer.testing import CliRunner

from solvbench import score_predictions
from solvbench.cli import app


@pytest.fixture
def root(tmp_path, monkeypatch):
    """An empty `leaderboards/` in the working directory."""
    (tmp_path / "leaderboards").mkdir()
    monkeypatch.chdir(tmp_path)
    return tmp_path / "leaderboards"


@pytest.fixture
def make_entry(task, make_noisy_predictions):
    """Make an entry whose errors are normal, with the standard deviation `sigma`."""

    def make_entry(name="mine", sigma=1.0, seed=0, **model_fields):
        return score_predictions(
            task, make_noisy_predictions(task, sigma, seed), name=name, **model_fields
        )

    return make_entry


@pytest.fixture
def invoke_cli():
    """Run `solvbench` in this process, and check its exit code."""

    def invoke_cli(*arguments, exit_code=0):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return result

    return invoke_cli
