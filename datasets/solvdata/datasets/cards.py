"""A data set's card in Markdown: its record, then the counts that curation stored."""

import pandas as pd

from . import store
from .catalog import Dataset, get_dataset
from .flags import split_flags


def _describe_source(dataset: Dataset) -> str:
    filenames = ", ".join(f"`{file.name}`" for file in dataset.files)
    if dataset.restricted:
        return (
            f"{filenames}, from <{dataset.url}>. solvbench never downloads it: get it there and "
            f"run `solvbench data add {dataset.name} {dataset.files[0].name}`."
        )
    origin = "downloaded from a pinned commit" if dataset.files[0].url else "shipped with solvbench"
    return f"<{dataset.url}>. Read from {filenames}, {origin}."


def _format_counts(name: str) -> list[str]:
    rows = store.source_rows(name)
    pairs = rows[rows["outcome"] == store.KEPT]
    solvent_ids = pd.concat(ids for _, ids in pairs.filter(["solvent_id", "cosolvent_id"]).items())
    lines = [
        f"Pairs: {len(pairs)}. Solutes: {pairs['solute_id'].nunique()}. "
        f"Solvents: {solvent_ids.nunique()}.",
        "",
        "| source rows | count |",
        "|---|--:|",
    ]
    for (outcome, reason), count in rows.groupby(["outcome", "reason"]).size().items():
        lines.append(f"| {outcome}{': ' if reason else ''}{reason} | {count} |")
    lines.append(f"| total | {len(rows)} |")
    flag_counts = (
        pairs["flags"][pairs["flags"] != ""].map(split_flags).explode().value_counts().sort_index()
    )
    if not flag_counts.empty:
        lines += ["", "| flag | pairs |", "|---|--:|"]
        lines += [f"| {flag} | {count} |" for flag, count in flag_counts.items()]
    return lines


def card(name: str) -> str:
    """Describe a data set's source, terms, citation and curation.

    Parameters
    ----------
    name : str
        The data set, such as ``"mnsol"``.

    Returns
    -------
    str
        The card, in Markdown.
    """
    dataset = get_dataset(name)
    lines = [
        f"# {dataset.title} (`{name}`)",
        "",
        dataset.summary,
        "",
        f"- **Source:** {_describe_source(dataset)}",
        f"- **Terms:** {dataset.terms}",
        f"- **Citation:** {dataset.citation}",
    ]
    if dataset.noise:
        lines.append(f"- **Noise:** about {dataset.noise:g} {dataset.quantity.unit}.")
    lines += ["", dataset.details, "", "## Counts", "", *_format_counts(name)]
    return "\n".join(lines) + "\n"
