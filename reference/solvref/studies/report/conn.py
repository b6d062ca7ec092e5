"""Conn et al., Liquids (2024): the CNN on 1D-RISM free energy densities."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

import solvdata
from solvref.regenerate.published import CONN_METRICS, CONN_SCORES
from solvref.rism.molecular import solve_pair
from solvref.rism.plot import plot_correlations

from .entries import format_parity_axes, load_entry, load_mean_predictions
from .sections import FigureSection, OmittedSection, Section, TableSection

TASK = "conn2024/resampled"
MODELS = ("rism-cnn-published", "rism-cnn")
_PUBLISHED_RMSE_BY_SOLVENT = {
    "CO": 1.07, "CN(C)C=O": 1.06, "CCCO": 1.00, "CCO": 1.10, "CC(C)O": 1.00, "CCCCO": 0.90,
    "ClC(Cl)(Cl)Cl": 0.70, "CC(C)=O": 1.18, "CCOC(C)=O": 0.97, "COC(C)=O": 1.27,
    "CC(=O)N(C)C": 0.88, "CCC(C)=O": 0.79, "NC=O": 1.21, "ClCCCl": 1.29, "CC#N": 0.69,
    "C1COCCO1": 1.16,
}  # fmt: skip
_PLOTTED_MOLECULE_COUNT = 10


def build_sections() -> Iterator[Section]:
    """Build the report's sections on this paper.

    Yields
    ------
    Section
        Tables and figures, and an `OmittedSection` for those whose labels are unavailable.
    """
    yield _build_score_table()
    yield _build_solvent_table()
    caption = "Methanol in water: g(r) = h(r) + 1, c(r) and the SFEDs."
    yield FigureSection("methanol-in-water", caption, plot_correlations(solve_pair("CO", "water")))
    yield _plot_r2_by_row_count()
    try:
        dataset = solvdata.load("conn2024")
    except solvdata.LabelsUnavailableError as error:
        yield OmittedSection(f"the figures that need the labels of conn2024. {error}")
        return
    yield from _build_pca_sections(dataset)
    yield _plot_label_distributions(dataset)
    yield _plot_parity()


def _get_display_name(smiles: str) -> str:
    return str(solvdata.solvents().set_index("smiles")["name"].get(smiles, smiles))


def _build_score_table() -> TableSection:
    rows: list[tuple[str, ...]] = [
        (f"paper, {name}", *values) for name, values in CONN_SCORES.items()
    ]
    for task, model in [*((TASK, model) for model in MODELS), ("combisolv/random", "rism-cnn")]:
        entry = load_entry(task, model)
        mean, deviation = (dict(scores or {}) for scores in (entry.fold_mean, entry.fold_sd))
        cells = (f"{mean[metric]:z.2f} ({deviation[metric]:.2f})" for metric in CONN_METRICS)
        rows.append((f"{model} on {task}", *cells))
    note = (
        "Means over the test sets, with the standard deviation. conn2024 is the paper's file of "
        "common solvents: 1634 rows, where its text counts 1705. The authors publish their full "
        "table too, evidently the 2698 pairs, but it is no task here. combisolv has all 8780 "
        "pairs, water included. The paper's bias has the opposite sign."
    )
    return TableSection(
        "Conn et al.: scores", note, pd.DataFrame(rows, columns=["", *CONN_METRICS.values()])
    )


def _build_solvent_table() -> TableSection:
    columns = {"paper": pd.Series(_PUBLISHED_RMSE_BY_SOLVENT).rename(solvdata.canonical)}
    for model in MODELS:
        groups = load_entry(TASK, model).solvents or []
        columns[model] = pd.Series({group.name: group.scores.rmse for group in groups})
    rows = pd.DataFrame(columns).rename(_get_display_name).reset_index(names="solvent")
    note = "The paper's are from its model of 2698 pairs; ours pool the 50 test sets of conn2024."
    return TableSection("Conn et al.: RMSE by solvent", note, rows)


def _plot_r2_by_row_count() -> FigureSection:
    groups = load_entry("combisolv/random", "rism-cnn").solvents or []
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    axes.scatter([g.rows for g in groups], [max(g.scores.r2 or 0, -1) for g in groups], s=12)
    axes.set(xscale="log", xlabel="rows of the solvent", ylabel="R² (cut off at −1)")
    return FigureSection("r2-by-rows", "rism-cnn on combisolv/random: each solvent's R².", figure)


def _build_pca_sections(dataset: pd.DataFrame) -> Iterator[Section]:
    figure = Figure(figsize=(10, 4), layout="constrained")
    rows = [("paper, 2698 pairs", 0.28, 0.25, 0.80)]
    sources = {"published": solvdata.load_published_sfeds(dataset), "ours": solvdata.rism(dataset)}
    for axes, (name, table) in zip(figure.subplots(1, 2), sources.items(), strict=True):
        pca = PCA(4, svd_solver="full")
        pc1, pc2, *_ = pca.fit_transform(scale(table.filter(like="sfed_"))).T
        variance_ratios = pca.explained_variance_ratio_
        rows.append(
            (f"{name}, conn2024", variance_ratios[0], variance_ratios[1], variance_ratios.sum())
        )
        points = axes.scatter(pc1, pc2, c=dataset["dg"], s=6)
        axes.set(
            title=name,
            xlabel=f"PC1 ({variance_ratios[0]:.0%})",
            ylabel=f"PC2 ({variance_ratios[1]:.0%})",
        )
    figure.colorbar(points, label="measured ΔG (kcal/mol)")
    yield TableSection(
        "Conn et al.: principal components",
        "Shares of the variance of the standardised GF SFEDs.",
        pd.DataFrame(rows, columns=["SFEDs", "PC1", "PC2", "first four"]),
    )
    yield FigureSection("pca", "The first two principal components of conn2024's GF SFEDs.", figure)


def _plot_label_distributions(dataset: pd.DataFrame) -> FigureSection:
    figure = Figure(figsize=(11, 4.5), layout="constrained")
    for axes, role in zip(figure.subplots(1, 2), ("solvent", "solute"), strict=True):
        most_frequent = dataset[role].value_counts().index[:_PLOTTED_MOLECULE_COUNT]
        axes.boxplot([dataset["dg"][dataset[role] == smiles] for smiles in most_frequent])
        axes.set_xticklabels(list(map(_get_display_name, most_frequent)), rotation=40, ha="right")
        axes.set(title=f"commonest {role}s", ylabel="measured ΔG (kcal/mol)")
    return FigureSection("distributions", "ΔG in conn2024.", figure)


def _plot_parity() -> FigureSection:
    rows = load_mean_predictions(TASK, "rism-cnn")
    figure = Figure(figsize=(11, 5), layout="constrained")
    for axes, role in zip(figure.subplots(1, 2), ("solvent", "solute"), strict=True):
        axes.scatter(rows["dg"], rows["predicted"], s=6, color="lightgrey")
        for smiles in rows[role].value_counts().index[:_PLOTTED_MOLECULE_COUNT]:
            molecule_rows = rows[rows[role] == smiles]
            axes.scatter(
                molecule_rows["dg"],
                molecule_rows["predicted"],
                s=8,
                label=_get_display_name(smiles),
            )
        axes.legend(fontsize="small")
        format_parity_axes(axes, f"by {role}")
    caption = "rism-cnn on conn2024: each pair's mean prediction over all runs and splits."
    return FigureSection("cnn-parity", caption, figure)
