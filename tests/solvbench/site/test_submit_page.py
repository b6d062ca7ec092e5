import html
import os
import re
import shutil
import subprocess
import sysconfig

import pytest

import solvbench
from solvbench.leaderboard.paths import find_default_root

CODE_BLOCK_PATTERN = r'<code class="language-(\w+)"(?: data-file="([^"]+)")?>(.*?)</code>'


@pytest.mark.slow
@pytest.mark.skipif(
    not (shutil.which("git") and shutil.which("bash")), reason="needs git and bash on the PATH"
)
def test_commands_run_as_printed(site, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.org")

    def run_script(script):
        result = subprocess.run(
            ["bash", "-ec", script], cwd=tmp_path, capture_output=True, text=True, check=False
        )
        assert result.returncode == 0, (script, result.stderr)
        return result.stdout

    task_directory = tmp_path / "leaderboards/freesolv/random"
    shutil.copytree(find_default_root() / "freesolv/random", task_directory)
    run_script("git init && git add . && git commit -m clone")
    page_text = (site / "submit.html").read_text(encoding="utf-8")
    install_block, *blocks = re.findall(CODE_BLOCK_PATTERN, page_text, re.DOTALL)
    assert len(blocks) + 1 == page_text.count("<pre")
    # This command needs the network, and the tests run in the installation that it produces.
    assert install_block == ("sh", "", "pip install .")
    for language, file_name, code in blocks:
        if language == "sh":
            run_script(html.unescape(code))
        else:
            (tmp_path / file_name).write_text(html.unescape(code))

    assert run_script("git show --name-only --format= my-model").split() == [
        "leaderboards/freesolv/random/board.json",
        "leaderboards/freesolv/random/my-model.json",
    ]
    assert solvbench.Entry.load(task_directory / "my-model.json").scores.r2 > 0.6
    assert solvbench.Entry.load(tmp_path / "median.json").coverage == 1
