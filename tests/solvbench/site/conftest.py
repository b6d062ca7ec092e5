import os
import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from typer.testing import CliRunner

import solvbench
from solvbench.cli import app
from solvbench.leaderboard.paths import find_default_root


@pytest.fixture(scope="session")
def markup():
    return '<img src=x onerror="document.title=1"><b id="injected">bold</b> & co'


@pytest.fixture(scope="session")
def repository():
    return "https://example.org/us/solvbench"


@pytest.fixture(scope="session")
def root(tmp_path_factory, markup):
    """The committed boards, with fixed entries on freesolv/random and one more on mixtures."""
    root = tmp_path_factory.mktemp("site") / "leaderboards"
    shutil.copytree(find_default_root(), root)
    shutil.rmtree(root / "freesolv/random")
    entries = [
        solvbench.Entry.load(find_default_root() / f"freesolv/random/{name}.json")
        for name in ("rism-hnc", "mean", "descriptor-trees")
    ]
    task = solvbench.get_task("freesolv/random")
    labels = task.get_test_rows()[["fold", "pair_id", "dg"]]
    errors = np.random.default_rng(0).normal(size=(5, len(labels)))
    runs = [labels.assign(dg=labels["dg"] + 2 * run_errors) for run_errors in errors]
    partial_run = runs[3].assign(dg=runs[3]["dg"].where(np.arange(len(labels)) % 2 == 0))
    entries += [
        solvbench.score_predictions(task, runs[:3], name="three-runs", seed=0),
        solvbench.score_predictions(task, partial_run, name="partial"),
        solvbench.score_predictions(
            task, runs[4], name="a-guest", description=markup, outside_data=[markup]
        ),
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SOLVBENCH_HOME", str(root.parent / "home"))
        if os.environ.get("SOLVBENCH_MIRROR"):
            task = solvbench.get_task("mixsol/unseen-solute")
            table = task.get_test_rows()[["fold", "pair_id", "log_s"]]
            table["log_s"] += np.random.default_rng(0).normal(size=len(table))
            entries.append(solvbench.score_predictions(task, table, name="mixture-guest"))
        solvbench.submit(entries, root=root)
    return root


@pytest.fixture(scope="session")
def site(root, repository):
    """The directory of a site that the command built with `--repository`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root.parent)
        patch.setenv("SOLVBENCH_HOME", str(root.parent / "home"))
        arguments = ["site", "pages", "--repository", f"{repository}.git"]
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return root.parent / "pages"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium or Chrome on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking"]
        )


@pytest.fixture
def open_page(browser, site):
    """Return a function that opens a page from disk. A script error or a request fails the test."""
    errors = []

    def record_failure(request):
        # Leaving a page cancels its pending request for the icon, which is not a fault.
        if not (request.failure == "net::ERR_ABORTED" and request.url.startswith("file:")):
            errors.append((request.url, request.failure))

    with browser.new_context(offline=True) as context:

        def open_site_page(path, width=1200):
            page = context.new_page()
            page.set_viewport_size({"width": width, "height": 740})
            page.on("pageerror", lambda error: errors.append(error))
            page.on("requestfailed", record_failure)
            page.goto((site / path).as_uri())
            return page

        yield open_site_page
    assert errors == []
