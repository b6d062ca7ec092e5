import subprocess
import sys

import pytest


@pytest.fixture
def run_solvref(tmp_path):
    """Return a function that runs `solvref` in a subprocess, outside the checkout."""

    def run_command(*arguments):
        command = [sys.executable, "-m", "solvref", *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    return run_command
