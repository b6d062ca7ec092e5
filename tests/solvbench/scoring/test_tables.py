import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt

from solvbench.scoring.tables import Cell, Table, escape_latex

SPECIAL_TEXT = (
    r"[x] *a* _b_ `c` ~~d~~ $e$ <b>f</b> &amp; a|b \input{g} 5% #1 ^ "
    '"ΔG" λ ± ![h](http://i) --j'
)


@pytest.fixture
def table():
    rows = [[Cell(SPECIAL_TEXT, marks="*†‡§"), Cell("-0.500 ± 0.010", is_best=True)]]
    return Table(["model", "sc3/unseen-solute"], {SPECIAL_TEXT: rows}, [SPECIAL_TEXT])


def test_markdown_shows_text_as_written(table):
    tokens = MarkdownIt("js-default", {"html": True}).parse(table.to_markdown())
    cells = [token.children for token in tokens if token.type == "inline"]
    assert ["".join(child.content for child in children) for children in cells] == [
        *table.header,
        *[SPECIAL_TEXT, ""],
        *[f"{SPECIAL_TEXT} *†‡§", "-0.500 ± 0.010"],
        SPECIAL_TEXT,
    ]
    assert [child.type for children in cells for child in children if child.type != "text"] == [
        *["em_open", "em_close"],
        *["strong_open", "strong_close"],
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\input{a_b}", r"\textbackslash{}input\{a\_b\}"),
        ("5% &\n\n$1", r"5\% \& \$1"),
        ("-0.5 ± 0.1", r"$-$0.5$\pm$0.1"),
        ("cpcm-0.5--a", "cpcm-0.5-{}-a"),
        ("ΔG, λ", r"$\Delta$G, $\lambda$"),
    ],
)
def test_latex_is_escaped(text, expected):
    assert escape_latex(text) == expected


def test_only_an_interval_is_rewritten():
    table = Table(["model", "interval"], {"": [[Cell("a..b"), Cell("-0.10..0.20")]]})
    assert table.to_markdown().endswith("| a..b | -0.10 to 0.20 |")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_with_booktabs_alone(table, tmp_path):
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\begin{table}"
        f"\n{table.to_latex()}\n"
        r"\end{table}\end{document}",
        encoding="utf-8",
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert (tmp_path / "paper.pdf").stat().st_size > 0
