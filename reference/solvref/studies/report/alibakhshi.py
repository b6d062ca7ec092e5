"""Alibakhshi and Hartke, Nature Communications (2021): ML-PCM."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import solvbench
import solvdata
from solvref.models.mlpcm import MlPcm
from solvref.regenerate.published import (
    ALIBAKHSHI_TASK,
    CONTINUUM_METHODS,
    ML_PCM_METHODS,
    load_published_scores,
)

from .entries import format_parity_axes, load_entry, load_mean_predictions
from .sections import FigureSection, OmittedSection, Section, TableSection

_METHODS = CONTINUUM_METHODS | ML_PCM_METHODS
_DSD_METHODS = {"cpcm": "C-PCM (DSD)", "cpcm-0.5": "C-PCM, x = 0.5 (DSD)"}
_PUBLISHED_LARGEST_ERRORS = {"ml-pcm": 6.23, "ml-pcm-dsd": 3.88}
_WIDTHS = (1, 2, 5, 10, 25, 50, 100, 140)


def build_sections() -> Iterator[Section]:
    """Build the report's sections on this paper.

    Yields
    ------
    Section
        Tables and figures, and an `OmittedSection` for those whose labels are unavailable.
    """
    yield _build_score_table()
    yield _build_held_out_table()
    yield OmittedSection(
        "Alibakhshi and Hartke's COSMO-RS, which is commercial, and their SMD at the DSD level."
    )
    try:
        task = solvbench.get_task(ALIBAKHSHI_TASK)
        train, test = task.folds[0].train, task.get_test_rows().query("fold == 0")
    except solvdata.LabelsUnavailableError as error:
        yield OmittedSection(f"ML-PCM's post-validation and figures, which need MNSol. {error}")
        return
    yield _build_largest_error_table()
    yield _build_level_table()
    yield _build_post_validation_table(train, test)
    yield _plot_width_search(train)
    yield _plot_parity()


def _build_score_table() -> TableSection:
    rows = []
    for model, method in _METHODS.items():
        published = load_published_scores(ALIBAKHSHI_TASK, method)
        entry = load_entry("mnsol/random" if model in CONTINUUM_METHODS else ALIBAKHSHI_TASK, model)
        scores = entry.covered_scores or entry.scores
        rows.append((model, published.mue, scores.mue, published.rmse, scores.rmse, entry.coverage))
    note = (
        "Ours are on the rows that have stored components, whose share is the coverage. "
        "The untrained models are scored on all of MNSol, and ML-PCM on "
        f"the test rows of {ALIBAKHSHI_TASK}. The paper has 2493 pairs, and its ML-PCM figure "
        "includes rows that it had trained on. Only ml-pcm-plain keeps to its inputs, "
        "and the surrogates stand for its models with COSMO-RS as an input. "
        "The paper's first three rows follow its text, as its Table 3 swaps the "
        "two levels of theory."
    )
    columns = ["", "paper's MUE", "MUE", "paper's RMSE", "RMSE", "coverage"]
    return TableSection("Alibakhshi and Hartke: scores", note, pd.DataFrame(rows, columns=columns))


def _build_held_out_table() -> TableSection:
    models, rows = ("ml-pcm-surrogate", "ml-pcm", "hybrid"), []
    for task in ("mnsol/leave-solvent-out", "mnsol/unseen-element"):
        for folds in zip(*(load_entry(task, model).folds for model in models), strict=True):
            published = load_published_scores(task, f"ML-PCM, {folds[0].name} held out")
            rows.append((folds[0].name, published.mue, *(fold.scores.mue for fold in folds)))
    note = (
        "MUE on a solvent or an element that training left out. The paper's model has COSMO-RS as "
        "an input. Our COSMO-RS surrogates have seen its values for most of these molecules."
    )
    table = pd.DataFrame(rows, columns=["left out", "paper", *models])
    return TableSection("Alibakhshi and Hartke: held-out groups", note, table)


def _build_largest_error_table() -> TableSection:
    rows = []
    for model, published_error in _PUBLISHED_LARGEST_ERRORS.items():
        pairs = load_mean_predictions(ALIBAKHSHI_TASK, model)
        largest_error = (pairs["predicted"] - pairs["dg"]).abs().max()
        rows.append((model, published_error, round(largest_error, 1)))
    note = (
        f"Ours are on the test rows of {ALIBAKHSHI_TASK}, "
        "each averaged over the runs and the folds that test it."
    )
    table = pd.DataFrame(rows, columns=["", "paper", "ours"])
    return TableSection("Alibakhshi and Hartke: largest errors", note, table)


def _build_level_table() -> TableSection:
    measured, rows = solvdata.load("mnsol"), []
    for model, dsd_method in _DSD_METHODS.items():
        for level, method in {"b3lyp": _METHODS[model], "dsd": dsd_method}.items():
            published = load_published_scores(ALIBAKHSHI_TASK, method)
            predicted = solvdata.pcm(measured, model, level)["free_energy"].dropna()
            scores = solvbench.score(measured["dg"][predicted.index], predicted)
            name = f"{model} at {level}"
            rows.append((name, published.mue, scores.mue, published.rmse, scores.rmse))
    note = (
        "The paper's text gives the smaller errors to DSD, and its Table 3 gives them to B3LYP. "
        "Ours are smaller at DSD too, so we follow the text."
    )
    table = pd.DataFrame(rows, columns=["", "paper's MUE", "MUE", "paper's RMSE", "RMSE"])
    return TableSection("Alibakhshi and Hartke: the two levels of theory", note, table)


def _score_covered_rows(model: MlPcm, rows: pd.DataFrame) -> solvbench.Scores:
    predicted = model.predict(rows)
    is_covered = np.isfinite(predicted)
    return solvbench.score(rows["dg"][is_covered], predicted[is_covered])


def _build_post_validation_table(train: pd.DataFrame, test: pd.DataFrame) -> TableSection:
    all_rows = pd.concat([train, test])
    rows = []
    for protocol, training_rows in {
        "inside the training rows": train,
        "as published": all_rows,
    }.items():
        model = MlPcm(random_state=0).fit(training_rows, training_rows["dg"])
        test_scores, overall_scores = (
            _score_covered_rows(model, part) for part in (test, all_rows)
        )
        agreement = model.ensemble_.agreement_
        rows.append((protocol, test_scores.mue, test_scores.rmse, overall_scores.mue, agreement))
    note = (
        f"On fold 0 of {ALIBAKHSHI_TASK}. As published, the first training and the repeats draw "
        "their splits from all rows, so theirs is no hold-out error. "
        "The paper scores training rows too."
    )
    columns = ["post-validation", "test MUE", "test RMSE", "all rows' MUE", "repeats that agree"]
    return TableSection(
        "Alibakhshi and Hartke: post-validation", note, pd.DataFrame(rows, columns=columns)
    )


def _plot_width_search(train: pd.DataFrame) -> FigureSection:
    model = MlPcm(_WIDTHS, restarts=2, repeats=1, random_state=0).fit(train, train["dg"])
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot(model.ensemble_.search_.groupby("width")["mue"].mean(), marker="o")
    axes.set(xscale="log", xlabel="hidden units", ylabel="validation MUE (kcal/mol)")
    return FigureSection(
        "mlpcm-widths", f"ML-PCM on the training rows of fold 0 of {ALIBAKHSHI_TASK}.", figure
    )


def _plot_parity() -> FigureSection:
    figure = Figure(figsize=(3.2 * len(_METHODS), 3.4), layout="constrained")
    for axes, model in zip(figure.subplots(1, len(_METHODS)), _METHODS, strict=True):
        rows = load_mean_predictions(ALIBAKHSHI_TASK, model)
        axes.scatter(rows["dg"], rows["predicted"], s=4)
        format_parity_axes(axes, model)
    caption = (
        "MNSol's values can be read from this figure, and its licence forbids passing them on."
    )
    return FigureSection("mlpcm-parity", caption, figure)
