"""The kinds of section in a report, and their Markdown output."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from solvbench import figures
from solvdata.files import atomic


@dataclass(frozen=True)
class TableSection:
    """A table that compares our results with a paper's.

    Attributes
    ----------
    title : str
        The heading, and the table's key in the JSON output.
    note : str
        How our rows or protocol differ from the paper's.
    rows : DataFrame
        The cells.
    """

    title: str
    note: str
    rows: pd.DataFrame

    def format_cells(self) -> list[list[str]]:
        """Format each row's cells as text: floats with 3 decimals, and missing values empty."""
        return [list(map(_format_cell, row)) for row in self.rows.itertuples(index=False)]


@dataclass(frozen=True)
class FigureSection:
    """A figure with its caption.

    Attributes
    ----------
    name : str
        The stem of the PNG file.
    caption : str
        The text below the figure.
    figure : Figure
        The plot.
    """

    name: str
    caption: str
    figure: Figure


@dataclass(frozen=True)
class OmittedSection:
    """A section that cannot be computed.

    Attributes
    ----------
    reason : str
        What is omitted, and why.
    """

    reason: str


type Section = TableSection | FigureSection | OmittedSection


def _format_cell(value: object) -> str:
    if pd.isna(value):
        return ""
    return f"{value:z.3f}" if isinstance(value, float) else str(value)


def write_markdown(sections: Iterable[Section], output_directory: Path) -> Path:
    """Write ``report.md`` and one PNG file per figure.

    Parameters
    ----------
    sections : iterable of Section
        The contents, in order.
    output_directory : Path
        The directory to write to.

    Returns
    -------
    Path
        The path of ``report.md``.
    """
    lines = ["# The papers beside solvbench", "", "Free energies and errors are in kcal/mol.", ""]
    for section in sections:
        match section:
            case TableSection(title, note, rows):
                grid = [list(rows.columns), ["---"] * rows.shape[1], *section.format_cells()]
                lines += [f"## {title}", "", note, ""]
                lines += [f"| {' | '.join(row)} |" for row in grid]
            case FigureSection(name, caption, figure):
                figures.save_figure(figure, output_directory / f"{name}.png")
                lines += [f"![{name}]({name}.png)", "", caption]
            case OmittedSection(reason):
                lines.append(f"Left out: {reason}")
        lines.append("")
    path = output_directory / "report.md"
    with atomic(path) as temporary_path:
        temporary_path.write_text("\n".join(lines), encoding="utf-8")
    return path
