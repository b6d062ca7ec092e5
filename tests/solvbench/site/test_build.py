import html
import re
from urllib.parse import urlsplit

import pytest

import solvbench
import solvdata
from solvbench.leaderboard.reported import read_reports
from solvbench.site.output import write_site_files
from solvdata.datasets import catalog

MANUAL_LINK_PATTERN = r' *<a href="[./]*manual/docs/index.html">Manual</a>'


@pytest.fixture(scope="module")
def site_without_labels(root, tmp_path_factory):
    """The directory of a site that was built with no source files and no repository."""
    output_directory = tmp_path_factory.mktemp("pages")
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("SOLVBENCH_MIRROR", raising=False)
        patch.setenv("SOLVBENCH_HOME", str(tmp_path_factory.mktemp("home")))
        solvbench.build_site(output_directory, root=root)
    return output_directory


def read_pages(directory):
    return {path: path.read_text(encoding="utf-8") for path in directory.rglob("*.html")}


@pytest.mark.slow
def test_links_resolve_to_site_files_or_web_pages(site):
    for path, text in read_pages(site).items():
        for tag, address in set(re.findall(r'<(\w+)[^>]* (?:href|src)="([^"]*)"', text)):
            url = urlsplit(address)
            if url.scheme:
                assert (tag, url.scheme) in {("a", "http"), ("a", "https")}, (path, address)
            elif "manual/docs/" in url.path:
                manual_path = (path.parent / url.path).resolve().relative_to(site.resolve())
                assert manual_path.parent.as_posix() == "manual/docs"
            elif url.path:
                assert (path.parent / url.path).is_file(), (path, address)


@pytest.mark.slow
def test_repository_and_manual_are_linked_only_with_repository(
    site, site_without_labels, repository
):
    assert f'href="{repository}"' in (site / "submit.html").read_text(encoding="utf-8")
    assert all(re.search(MANUAL_LINK_PATTERN, text) for text in read_pages(site).values())
    assert not any("manual/" in text for text in read_pages(site_without_labels).values())


@pytest.mark.slow
@pytest.mark.mnsol
def test_mnsol_pages_are_identical_without_labels(site, site_without_labels):
    assert solvdata.is_available_locally("mnsol")
    paths = [path for name in ("mnsol", "data/mnsol") for path in (site / name).rglob("*.*")]
    assert any("entries" in path.parts for path in paths)
    for path in paths:
        expected_text = (site_without_labels / path.relative_to(site)).read_text(encoding="utf-8")
        assert re.sub(MANUAL_LINK_PATTERN, "", path.read_text(encoding="utf-8")) == expected_text


@pytest.mark.slow
def test_pages_of_one_task_state_only_its_unit(site):
    for task in catalog.TASKS.values():
        other_units = {other.quantity.unit for other in catalog.TASKS.values()}
        other_units.remove(task.quantity.unit)
        for path, text in read_pages(site / task.name).items():
            # An entry's own description may mention any unit.
            visible_text = html.unescape(re.sub(r"<bdi>.*?</bdi>", "", text))
            assert task.quantity.unit in visible_text, path
            assert not any(unit in visible_text for unit in other_units), path


@pytest.mark.slow
def test_every_doi_is_a_link(site):
    link_count = 0
    for path, text in read_pages(site).items():
        link_count += text.count('<a href="https://doi.org/10.')
        unlinked_text = re.sub(r"<(a|script)\b.*?</\1>", "", text, flags=re.DOTALL)
        assert not re.search(r"\b10\.\d{4,}/", unlinked_text), path
    assert link_count >= len(catalog.DATASETS)


def test_build_refuses_to_overwrite_user_file(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(solvdata.InvalidInputError, match="did not write it"):
        write_site_files({"index.html": "page"}, tmp_path)
    assert (tmp_path / "index.html").read_text() == "mine"


def test_build_refuses_repository_that_is_not_http(tmp_path):
    with pytest.raises(solvdata.InvalidInputError, match=r"http\(s\) address; got 'git@"):
        solvbench.build_site(tmp_path, repository="git@example.org:us/solvbench.git")


def test_every_report_has_year_and_doi():
    for name in catalog.TASKS:
        for report in read_reports(name):
            assert re.fullmatch(r"[A-Z].+ \(\d{4}\)", report.source)
            assert report.link.startswith("https://doi.org/10.")
