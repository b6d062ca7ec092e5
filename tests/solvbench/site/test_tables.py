"""Sorting, scrolling and layout, in a browser."""

import pytest

pytestmark = pytest.mark.slow

BOARD_PAGE = "freesolv/random/index.html"
HEADLINE_ENTRIES = "combisolv/unseen-solute/entries"
PHONE_WIDTHS = [320, 390]
# Whether the text is inside its scrolling frame from side to side, with nothing drawn over it.
IS_VISIBLE_SCRIPT = """element => {
    const range = document.createRange();
    range.selectNodeContents(element);
    window.scrollBy(0, range.getBoundingClientRect().top - 200);
    const box = range.getBoundingClientRect(), y = (box.top + box.bottom) / 2;
    const cell = element.closest("th, td");
    return [box.left + 1, box.right - 1].every(x => cell.contains(document.elementFromPoint(x, y)));
}"""
OVERFLOW_SCRIPT = "frames => frames.map(frame => frame.scrollWidth - frame.clientWidth)"


def list_model_names(page):
    return page.locator("table.board tbody th a:visible").all_inner_texts()


def test_board_sorts_within_track_and_keeps_unranked_last(open_page):
    page = open_page(BOARD_PAGE)
    assert list_model_names(page) == [
        "descriptor-trees",
        "three-runs",
        "mean",
        "partial",
        "a-guest",
    ]
    for _ in range(2):
        page.get_by_role("button", name="MUE").click()
    assert list_model_names(page) == [
        "mean",
        "three-runs",
        "descriptor-trees",
        "partial",
        "a-guest",
    ]
    page.get_by_text("Far off: rism-hnc").click()
    assert list_model_names(page)[-1] == "rism-hnc"


def test_sort_survives_back_but_not_a_new_visit(open_page):
    page = open_page(BOARD_PAGE)
    initial_names = list_model_names(page)
    for _ in range(2):
        page.get_by_role("button", name="MUE").click()
    sorted_names = list_model_names(page)
    page.locator("table.board .score a").first.click()
    page.wait_for_url("**/entries/*")
    page.go_back()
    assert list_model_names(page) == sorted_names != initial_names
    assert page.locator("[aria-sort=descending]").inner_text() == "MUE"
    assert list_model_names(open_page(BOARD_PAGE)) == initial_names


@pytest.mark.parametrize("width", [*PHONE_WIDTHS, 1200, 1920])
def test_rank_name_and_sorted_column_stay_visible(open_page, width):
    table = open_page("partition/external/index.html", width).locator("table.board").first
    row = table.locator("tr", has_text="descriptor-trees")
    for column_name in "CPU time", "MUE", "Coverage", "RMSE":
        table.get_by_role("button", name=column_name).first.click()
        column_index = table.locator("[aria-sort]").evaluate("heading => heading.cellIndex")
        parts = [row.locator(".rank"), row.locator("th a"), row.locator("> *").nth(column_index)]
        parts += table.locator(".divider span").all()
        assert [part.evaluate(IS_VISIBLE_SCRIPT) for part in parts] == [True] * 5, column_name


@pytest.mark.parametrize(("width", "is_scrollable"), [(320, True), (1920, False)])
def test_hint_shows_only_if_table_scrolls(open_page, width, is_scrollable):
    table = open_page("partition/external/index.html", width).locator(".table").first
    table.evaluate("() => new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
    hint = table.evaluate("table => getComputedStyle(table, '::before').content")
    assert (table.locator(".scroll").evaluate_all(OVERFLOW_SCRIPT) != [0]) == is_scrollable
    assert ("Scroll sideways" in hint) == is_scrollable


@pytest.mark.parametrize(
    "path",
    [
        "freesolv/random/entries/three-runs.html",
        "freesolv/random/entries/rism-hnc.html",
        f"{HEADLINE_ENTRIES}/chemprop.html",
        f"{HEADLINE_ENTRIES}/rism-hnc.html",
    ],
)
def test_entry_tables_fit_phone(open_page, path):
    assert set(open_page(path, 320).locator(".scroll").evaluate_all(OVERFLOW_SCRIPT)) == {0}


@pytest.mark.parametrize(
    "path",
    [
        "index.html",
        BOARD_PAGE,
        "freesolv/random/entries/mean.html",
        "models.html",
        "models/descriptor-trees.html",
        "data/mnsol/index.html",
        "data/mixsol/index.html",
        "submit.html",
    ],
)
def test_page_fits_phone(open_page, path):
    assert open_page(path, 320).evaluate("document.documentElement.scrollWidth") <= 320


@pytest.mark.parametrize("width", PHONE_WIDTHS)
def test_solvent_names_break_only_between_words_on_phone(open_page, width):
    page = open_page(f"{HEADLINE_ENTRIES}/rism-hnc.html", width)
    line_counts = page.locator(".groups tbody th:not(:has(.smiles))").evaluate_all(
        """cells => cells.flatMap(cell => [...cell.textContent.matchAll(/[a-z]+/g)].map(word => {
            const range = document.createRange();
            range.setStart(cell.firstChild, word.index);
            range.setEnd(cell.firstChild, word.index + word[0].length);
            return range.getClientRects().length;
        }))"""
    )
    assert (len(line_counts) > 100, set(line_counts)) == (True, {1})


@pytest.mark.parametrize("width", PHONE_WIDTHS)
def test_axis_title_does_not_overlap_ticks_on_phone(open_page, width):
    page = open_page("freesolv/random/entries/rism-hnc.html", width)
    title = page.locator(".parity text", has_text="predicted").bounding_box()
    ticks = [tick.bounding_box()["x"] for tick in page.locator(".parity text.end").all()]
    assert page.locator(".parity svg").bounding_box()["x"] <= title["x"]
    assert title["x"] + title["width"] < min(ticks)


def test_solvents_sort_by_error_and_sorting_resets_scroll(open_page):
    page = open_page(f"{HEADLINE_ENTRIES}/descriptor-trees.html")
    frame = page.get_by_role("region", name="Errors by solvent")

    def read_column(position):
        texts = frame.locator(f"tbody td:nth-child({position})").all_inner_texts()
        return [float(text.replace("−", "-")) for text in texts]

    assert read_column(3) == sorted(read_column(3), reverse=True)
    frame.evaluate("frame => frame.scrollTop = 900")
    frame.get_by_role("button", name="Bias").dispatch_event("click")
    assert frame.evaluate("frame => frame.scrollTop") == 0
    assert (
        read_column(6)
        == sorted(read_column(6), key=abs, reverse=True)
        != sorted(read_column(6), reverse=True)
    )
