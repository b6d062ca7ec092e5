"""The content of the pages, in a browser."""

import pytest

import solvbench
import solvdata
from solvbench.leaderboard.noise import describe_noise
from solvbench.leaderboard.standings import build_suite_standings, build_task_standings
from solvbench.leaderboard.suite_leaders import describe_suite_verdicts
from solvbench.scoring.formatting import ONE_RUN_CAVEAT
from solvbench.tasks.suites import BASELINE, SUITES

pytestmark = pytest.mark.slow

TASK = "freesolv/random"


@pytest.fixture
def load_entry(root):
    return lambda name: solvbench.Entry.load(root / TASK / f"{name}.json")


def read_cells(row):
    return [
        " ".join(text.replace("−", "-").split()) for text in row.locator("td").all_inner_texts()
    ]


def test_overview_defines_terms_and_starts_with_core_suite(open_page):
    page = open_page("index.html")
    assert page.locator("dfn").all_inner_texts() == ["task", "suite", "track"]
    assert page.locator("h2").first.inner_text() == "The core suite"
    assert "† The model’s settings" in page.inner_text("#core").replace("\xa0", " ")


def test_overview_states_the_one_run_caveat(open_page):
    assert ONE_RUN_CAVEAT in open_page("index.html").inner_text("#core")


@pytest.mark.parametrize("suite_name", SUITES)
def test_overview_shows_verdicts_and_intervals_of_suite(open_page, root, suite_name):
    rows = build_suite_standings(suite_name, root=root)
    section = open_page("index.html").locator(f"#{suite_name}")
    assert section.locator(".verdicts p").all_inner_texts() == describe_suite_verdicts(rows)
    for row in rows:
        if row.rank and row.model != BASELINE:
            table_row = section.locator(f'tr:has(a[href="models/{row.model}.html"])')
            assert read_cells(table_row)[1:3] == [
                f"{row.score:.2f}",
                f"{row.interval.low:.2f} to {row.interval.high:.2f}",
            ]


def test_board_states_lead_and_noise_with_linked_names(open_page, root):
    verdicts = open_page(f"{TASK}/index.html").locator(".verdicts")
    closed, _, noise = verdicts.locator("p").all_inner_texts()
    assert closed.endswith("kcal/mol, significantly ahead of three-runs.")
    assert noise == describe_noise(TASK, build_task_standings(TASK, root=root))
    assert verdicts.locator("a").all_inner_texts() == ["descriptor-trees", "three-runs", "a-guest"]


def test_unranked_row_keeps_track_and_gives_reason(open_page):
    page = open_page(f"{TASK}/index.html")
    texts = page.locator("table.board").first.locator("tbody th").all_inner_texts()
    assert texts[0].startswith("Closed track")
    assert texts[4] == "partial\nNot ranked: it predicts 50% of the rows, and a rank needs 99%"
    assert texts[5].startswith("Open track")


def test_repeated_runs_show_sd_and_one_run_says_so(open_page, load_entry):
    entry = load_entry("three-runs")
    rmse, sd = f"{entry.scores.rmse:.3f}", f"± {entry.run_sd.rmse:.3f}"
    rows = open_page(f"{TASK}/index.html").locator("table.board tr")
    assert read_cells(rows.filter(has_text="three-runs"))[1:3] == [rmse, f"{sd} (3 runs)"]
    assert read_cells(rows.filter(has_text="a-guest"))[2] == "one run"
    page = open_page(f"{TASK}/entries/three-runs.html")
    assert read_cells(page.locator(".scores tbody tr").first)[0] == f"{rmse} {sd}"
    assert "One run" in open_page(f"{TASK}/entries/a-guest.html").inner_text(".scores")


def test_subgroups_match_the_library_on_entry_board_and_model(open_page, load_entry):
    subgroups = load_entry("three-runs").score_subgroups()
    expected_rmses = [
        f"{row.rmse:.2f}" if row.row_count >= 10 else "–" for row in subgroups.itertuples()
    ]
    assert "–" in expected_rmses
    for path, row_text in (f"{TASK}/index.html", "three-runs"), ("models/three-runs.html", TASK):
        table = open_page(path).get_by_role("region", name="RMSE by subgroup")
        cells = read_cells(table.locator("tr", has_text=row_text))
        assert [cell.split()[0] for cell in cells] == expected_rmses
        assert table.locator("thead th[scope=col]").all_inner_texts()[1:] == [
            *subgroups["subgroup"]
        ]
    rows = open_page(f"{TASK}/entries/three-runs.html").locator(".subgroups tbody tr:has(td)").all()
    assert [read_cells(row)[1].split()[0] for row in rows] == expected_rmses


def test_model_page_is_linked_and_lists_every_task(open_page, root):
    page = open_page(f"{TASK}/index.html")
    page.locator("table.board").get_by_role("link", name="descriptor-trees").click()
    rows = page.get_by_role("region", name="Scores on each task").locator("tbody tr:has(td)")
    rows.first.wait_for()
    assert set(rows.locator("th a").all_text_contents()) == {
        path.parent.relative_to(root).as_posix() for path in root.glob("*/*/descriptor-trees.json")
    }
    assert read_cells(rows.filter(has_text=TASK))[0] == "1 of 4"


@pytest.mark.parametrize(
    ("other_name", "outcome"),
    [("descriptor-trees", "worse"), ("a-guest", "tied"), ("mean", "better")],
)
def test_model_page_compares_with_selected_model(open_page, load_entry, other_name, outcome):
    comparison = solvbench.compare(load_entry("three-runs"), load_entry(other_name))
    expected_cells = [
        outcome,
        f"{comparison.difference:+.3f}",
        f"{comparison.interval.low:.3f} to {comparison.interval.high:.3f}",
        f"{comparison.first.rmse:.3f}",
        f"{comparison.second.rmse:.3f}",
        "kcal/mol",
    ]
    page = open_page("models/three-runs.html")
    page.get_by_label("Compare three-runs with").select_option(other_name)
    assert read_cells(page.locator("#compare tbody tr")) == expected_cells
    page.reload()
    assert read_cells(page.locator("#compare tbody tr")) == expected_cells


def test_restricted_task_has_intervals_only_against_the_leader(open_page, root):
    standings = build_task_standings("mnsol/random", root=root)
    leader, second, third, *_ = (row for row in standings if row.track == "closed")
    page = open_page(f"models/{third.model}.html")
    row = page.locator("#compare tr", has_text="mnsol/random")
    page.locator("select").select_option(second.model)
    difference = third.scores.rmse - second.scores.rmse
    assert read_cells(row)[:3] == ["not tested", f"{difference:+.3f}", "–"]
    page.locator("select").select_option(leader.model)
    assert read_cells(row)[2] == f"{third.behind_best.low:.3f} to {third.behind_best.high:.3f}"


@pytest.mark.parametrize(
    "path", [f"{TASK}/entries/a-guest.html", "models/a-guest.html", "models.html"]
)
def test_entry_text_is_escaped(open_page, markup, path):
    page = open_page(path)
    assert markup in page.locator("bdi").all_inner_texts()
    assert page.locator("#injected").count() == 0


@pytest.mark.parametrize(
    ("path", "selector"),
    [("submit.html", ".code"), (f"{TASK}/entries/mean.html", ".molecules [data-copy]")],
)
def test_copy_buttons_copy_the_code(open_page, path, selector):
    page = open_page(path)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    blocks = page.locator(selector).all()
    assert len(blocks) > 1
    for block in blocks:
        block.get_by_role("button").click()
        block.get_by_text("Copied").wait_for()
        assert page.evaluate("navigator.clipboard.readText()") == block.locator("code").inner_text()


@pytest.mark.labels
def test_mixture_entry_shows_composition_and_unit(open_page):
    page = open_page("mixsol/unseen-solute/entries/mixture-guest.html")
    assert "measured log S (log10 mol/L)" in page.locator(".parity text").all_text_contents()
    captions = page.locator(".molecules p").all_inner_texts()
    assert {" with " in caption and "mol%) at" in caption for caption in captions} == {True}


def test_worst_molecules_are_drawn_and_withheld_pairs_are_counted(open_page, load_entry):
    page = open_page(f"{TASK}/entries/a-guest.html")
    assert page.locator(".parity .dots").count() > 0
    assert page.locator(".molecules img").first.evaluate("image => image.naturalWidth") > 0
    listed_smiles = page.locator(".molecules code").all_inner_texts()
    rows = load_entry("a-guest").to_frame()
    errors = (rows["predicted"] - rows["observed"]).abs().set_axis(rows["solute"])
    withheld_count = (errors >= errors[listed_smiles[-1]]).sum() - len(listed_smiles)
    assert f"published: {withheld_count}." in page.inner_text("main")
    assert not set(listed_smiles) & set(solvdata.pairs("mnsol").query("solvent == 'O'")["solute"])
