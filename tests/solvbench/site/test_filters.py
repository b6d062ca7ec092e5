import pytest

from solvbench.site.filters import link_dois, render_markdown


@pytest.mark.parametrize("prefix", ["", "doi:", "https://doi.org/"])
@pytest.mark.parametrize("doi", ["10.1063/5.0059652", "10.1000/0021(72)9-4", "10.1000/a.1/v2"])
@pytest.mark.parametrize("template", ["See {}.", "({}), and", "{}; and"])
def test_doi_is_linked_without_surrounding_punctuation(prefix, doi, template):
    expected_link = f'<a href="https://doi.org/{doi}">{prefix}{doi}</a>'
    assert link_dois(template.format(prefix + doi)) == template.format(expected_link)


def test_text_around_doi_is_escaped():
    assert link_dois('<b>10.1000/a"<i>') == (
        '&lt;b&gt;<a href="https://doi.org/10.1000/a">10.1000/a</a>&#34;&lt;i&gt;'
    )


def test_markdown_link_to_doi_is_not_nested():
    assert render_markdown("<https://doi.org/10.1000/a> and 10.1000/b").count("<a ") == 2
