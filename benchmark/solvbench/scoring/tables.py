"""A table with its notes, rendered as LaTeX or Markdown. No cell or note is read as markup."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

_LATEX_REPLACEMENTS = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    # After `\\` or a rule, these would be read as its argument.
    **{character: f"{{{character}}}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    " ± ": r"$\pm$",
    "±": r"$\pm$",
    "−": "$-$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "²": "$^2$",
    "³": "$^3$",
    "†": r"\dag{}",
    "‡": r"\ddag{}",
    "§": r"\S{}",
    # pdfLaTeX has Greek letters only in formulas.
    **{
        letter: f"$\\{name.title() if letter.isupper() else name}$"
        for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
        for name in [unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")]
    },
}
_LATEX_SPECIAL = re.compile("|".join(map(re.escape, _LATEX_REPLACEMENTS)))
_MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]<>|&~$#]|:(?=//)|(?<=www)\.")
_INTERVAL = re.compile(r"^(-?\d+\.\d+)\.\.(-?\d+\.\d+)$")  # as from `format_interval`
_NEGATIVE_NUMBER = re.compile(r"(?<![\w-])-(?=\d)")


@dataclass(frozen=True, slots=True)
class Cell:
    """One cell of a table.

    Attributes
    ----------
    text : str
        Its plain text.
    is_best : bool
        Set it in bold.
    marks : str
        The symbols, such as ``†``, of the notes that apply to it.
    """

    text: str
    is_best: bool = False
    marks: str = ""

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Table:
    """A table for a paper. `solvbench.build_table` returns one, and a notebook displays it.

    Attributes
    ----------
    header : sequence of str
        The column names.
    sections : mapping of str to sequence of sequence of Cell
        The rows under each title. An empty title is not shown.
    notes : sequence of str
        The paragraphs below the table.
    text_columns : sequence of str
        The columns that are aligned left. The others are aligned right.
    """

    header: Sequence[str]
    sections: Mapping[str, Sequence[Sequence[Cell]]] = field(repr=False)
    notes: Sequence[str] = field(default=(), repr=False)
    text_columns: Sequence[str] = field(default=("", "model"), repr=False)

    def to_latex(self) -> str:
        """Render a ``tabular`` and its notes, to go inside a ``table``. It needs ``booktabs``."""
        alignments = "".join("l" if name in self.text_columns else "r" for name in self.header)
        lines = [
            r"{\footnotesize\setlength{\tabcolsep}{4pt}\smallskip",
            r"\providecommand{\resizebox}[3]{#3}% With graphicx, a wide table shrinks to fit.",
            r"\noindent\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{@{{}}{alignments}@{{}}}}",
            r"\toprule",
            " & ".join(map(_format_latex_heading, self.header)) + r" \\",
        ]
        for title, rows in self.sections.items():
            lines.append(r"\midrule")
            if title:
                heading = rf"\emph{{{escape_latex(title)}}}"
                lines.append(rf"\multicolumn{{{len(self.header)}}}{{@{{}}l}}{{{heading}}} \\")
            lines += [" & ".join(map(_format_latex_cell, row)) + r" \\" for row in rows]
        lines += [r"\bottomrule", r"\end{tabular}}\par\smallskip\raggedright"]
        lines += [rf"{escape_latex(note)}\par" for note in self.notes]
        return "\n".join([*lines, "}"])

    def to_markdown(self) -> str:
        """Render a pipe table, as GitHub and Pandoc read it, and its notes."""
        table = [
            list(map(escape_markdown, self.header)),
            [":--" if name in self.text_columns else "--:" for name in self.header],
        ]
        for title, rows in self.sections.items():
            if title:
                table.append([f"*{escape_markdown(title)}*", *[""] * (len(self.header) - 1)])
            table += [list(map(_format_markdown_cell, row)) for row in rows]
        body = "\n".join(f"| {' | '.join(cells)} |" for cells in table)
        return "\n\n".join([body, *map(escape_markdown, self.notes)])

    def _repr_markdown_(self) -> str:
        return self.to_markdown()


def escape_latex(text: str) -> str:
    """Convert `text` to one line of LaTeX that prints it."""
    text = _NEGATIVE_NUMBER.sub("−", " ".join(text.split()))
    escaped = _LATEX_SPECIAL.sub(lambda match: _LATEX_REPLACEMENTS[match[0]], text)
    return re.sub("-(?=-)", "-{}", escaped)  # Two hyphens would be joined into a dash.


def escape_markdown(text: str) -> str:
    """Convert `text` to one line of Markdown that shows it."""
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", " ".join(text.split()))


def _format_latex_heading(name: str) -> str:
    """Break a task's name over lines, so that it is no wider than the numbers below it."""
    lines = re.split(r"(?<=[/-])|(?<!log) (?=[a-zR(])", name)
    content = r"\\".join(rf"\strut {escape_latex(line)}" for line in lines)
    return rf"\shortstack[r]{{{content}}}" if len(lines) > 1 else escape_latex(name)


def _format_cell(cell: Cell, escape: Callable[[str], str], bold_template: str) -> str:
    text = escape(_INTERVAL.sub(r"\1 to \2", cell.text))
    return bold_template.format(text) if cell.is_best else text


def _format_latex_cell(cell: Cell) -> str:
    marks = rf"\textsuperscript{{{escape_latex(cell.marks)}}}" if cell.marks else ""
    return _format_cell(cell, escape_latex, r"\textbf{{{}}}") + marks


def _format_markdown_cell(cell: Cell) -> str:
    marks = f" {escape_markdown(cell.marks)}" if cell.marks else ""
    return _format_cell(cell, escape_markdown, "**{}**") + marks
