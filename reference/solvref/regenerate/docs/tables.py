"""Builders of the manual's tables. Each maps the ``leaderboards`` directory to Markdown."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

from solvbench import Entry
from solvbench.leaderboard.paths import build_entry_path
from solvbench.tasks.suites import get_task_names
from solvdata.constants import KCAL_PER_LOG_UNIT
from solvref.regenerate import published
from solvref.regenerate.entries.recipes import DG_TASKS, RECIPES

_MAIN_MODELS = (
    "hybrid",
    "chemprop-pretrained",
    "rism-net",
    "chemprop",
    "descriptor-trees",
    "rism-cnn",
)
_FRAGMENT_MODELS = ("group-contribution", "fingerprint-ridge")
# The RMSEs in kcal/mol, or the ranks, that were set as targets before rism-net was built.
_RISM_NET_TARGETS = {
    "combisolv/unseen-solute": "0.68",
    "conn2024/resampled": "0.55",
    "combisolv/unseen-solvent": "1.2",
    "freesolv/random": "0.85",
    "solvatum/external": "0.55",
    "combisolv/larger-solutes": "first",
    "brouwer/hotter": "first",
}
# The task, the method's name in its report, and its description in the table.
_HYBRID_COMPARISONS = (
    ("combisolv/random", "message-passing network", "Vermeire and Green (2021), on 10,145 rows"),
    ("freesolv/random", "A3D-PNAConv-FT", "A3D-PNAConv-FT, a pretrained graph network"),
    (
        "mnsol/holdout",
        published.ML_PCM_METHODS["ml-pcm-dsd-surrogate"],
        "ML-PCM at DSD with COSMO-RS as an input, on 2224 rows",
    ),
    ("flexisol/external", "COSMO-RS", "COSMO-RS, on the same rows"),
    ("flexisol/external", "openCOSMO-RS", "openCOSMO-RS, on the same rows"),
    ("flexisol/external", "SMD", "SMD, on the same rows"),
)
# The model, task and metric of each row of the comparison of fold 0 with the whole task.
_FIRST_FOLD_ROWS = (
    ("hybrid", "combisolv/unseen-solute", "rmse"),
    ("hybrid", "brouwer/unseen-solute", "rmse"),
    ("rism-net", "combisolv/unseen-solute", "rmse"),
    ("chemprop", "combisolv/unseen-solute", "rmse"),
    ("ml-pcm", "mnsol/holdout", "mue"),
)


def _format_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: Sequence[int] = (0,)
) -> str:
    """Format a Markdown table. Columns other than `text_columns` are right-aligned."""
    header_line, *row_lines = (
        "|" + "".join(f" {cell} |" if cell else " |" for cell in row) for row in [header, *rows]
    )
    rule = "|".join("---" if index in text_columns else "--:" for index in range(len(header)))
    return "\n".join([header_line, f"|{rule}|", *row_lines])


def _load_entry(root: Path, model: str, task: str) -> Entry:
    return Entry.load(build_entry_path(root, task, model))


def _load_rmses(root: Path, models: Iterable[str], task: str) -> dict[str, float]:
    """Load the RMSE of each model whose recipe includes `task`."""
    return {
        model: _load_entry(root, model, task).scores.rmse
        for model in models
        if task in RECIPES[model].tasks
    }


def _build_rmse_table(models: Sequence[str], tasks: Sequence[str], root: Path) -> str:
    rows = []
    for task in tasks:
        rmses = _load_rmses(root, models, task)
        cells = {model: f"{rmse:.2f}" for model, rmse in rmses.items()}
        best_model = min(rmses, key=rmses.__getitem__)
        cells[best_model] = f"**{cells[best_model]}**"
        rows.append([f"`{task}`", *(cells.get(model, "") for model in models)])
    return _format_table(["RMSE", *(f"`{model}`" for model in models)], rows)


def _build_solubility_table(root: Path) -> str:
    """Tabulate the models that have the suite's first task, in the order of their RMSE on it."""
    tasks = get_task_names("solubility")
    rmses = _load_rmses(root, RECIPES, tasks[0])
    return _build_rmse_table(sorted(rmses, key=rmses.__getitem__), tasks, root)


def _build_log_p_table(root: Path) -> str:
    rows = []
    for model in ("descriptor-trees", "crippen"):
        entry = _load_entry(root, model, "partition/external")
        rmse = (entry.covered_scores or entry.scores).rmse / KCAL_PER_LOG_UNIT
        rows.append([f"`{model}`", f"{entry.coverage:.0%}", f"{rmse:.2f}"])
    return _format_table(["`partition/external`", "coverage", "RMSE there, in log units"], rows)


def _build_functional_table(root: Path) -> str:
    rmses = _load_rmses(root, ("rism-gf", "rism-hncb", "rism-kh", "rism-hnc"), "freesolv/random")
    row = ["`freesolv/random`", *(f"{rmse:.1f}" for rmse in rmses.values())]
    return _format_table(["RMSE", *(f"`{model}`" for model in rmses)], [row])


def _build_cnn_table(root: Path) -> str:
    rows = [["the paper", *published.CONN_SCORES["common solvents"]]]
    for model in ("rism-cnn-published", "rism-cnn"):
        entry = _load_entry(root, model, "conn2024/resampled")
        row = [f"`{model}`"]
        for metric in published.CONN_METRICS:
            mean, deviation = getattr(entry.fold_mean, metric), getattr(entry.fold_sd, metric)
            decimals = 3 if metric == "r2" else 2
            row.append(f"{mean:z.{decimals}f} ({deviation:.{decimals}f})".replace("-", "−"))
        rows.append(row)
    return _format_table(["mean (SD) of 50 splits", *published.CONN_METRICS.values()], rows)


def _format_published_errors(root: Path, task: str, method: str) -> str:
    """Format the MUE and RMSE with as many decimals as the more precise of the two has."""
    scores = published.load_published_scores(task, method, root)
    decimals = max(len(str(value).partition(".")[2]) for value in (scores.mue, scores.rmse))
    return f"{scores.mue:.{max(decimals, 2)}f} / {scores.rmse:.{max(decimals, 2)}f}"


def _format_entry_errors(root: Path, model: str, task: str) -> str:
    entry = _load_entry(root, model, task)
    scores = entry.covered_scores or entry.scores
    return f"{scores.mue:.3f} / {scores.rmse:.3f}"


def _build_alibakhshi_table(methods: Mapping[str, str], task: str, root: Path) -> str:
    rows = [
        [
            f"`{model}`",
            _format_entry_errors(root, model, task),
            _format_published_errors(root, published.ALIBAKHSHI_TASK, method),
        ]
        for model, method in methods.items()
    ]
    return _format_table([f"MUE / RMSE on `{task}`", "ours", "Alibakhshi and Hartke"], rows)


def _build_hybrid_comparison_table(root: Path) -> str:
    rows = [
        [
            f"`{task}`",
            _format_entry_errors(root, "hybrid", task),
            description,
            _format_published_errors(root, task, method),
        ]
        for task, method, description in _HYBRID_COMPARISONS
    ]
    header = ["task", "`hybrid`'s MUE / RMSE", "compared with", "its MUE / RMSE"]
    return _format_table(header, rows, text_columns=(0, 2))


def _build_rism_net_table(root: Path) -> str:
    models, rows = ("rism-net", "rism-cnn", "descriptor-trees"), []
    for task in dict.fromkeys([*_RISM_NET_TARGETS, *sorted(RECIPES["rism-net"].tasks)]):
        rmses = _load_rmses(root, models, task)
        uncertainty = _load_entry(root, "rism-net", task).uncertainty
        rows.append(
            [
                f"`{task}`",
                _RISM_NET_TARGETS.get(task, ""),
                *(f"{rmses[model]:.2f}" if model in rmses else "" for model in models),
                f"{uncertainty.inside_90:.0%}" if uncertainty else "",
            ]
        )
    header = ["task", "our aim", *(f"`{model}`" for model in models), "within ±1.645 sigma"]
    return _format_table(header, rows)


def _build_first_fold_table(root: Path) -> str:
    rows = []
    for model, task, metric in _FIRST_FOLD_ROWS:
        entry = _load_entry(root, model, task)
        cells = (f"{getattr(part.scores, metric):.3f}" for part in (entry.folds[0], entry))
        rows.append([f"`{model}`", f"`{task}`", metric.upper(), *cells])
    header = ["model", "task", "metric", "fold 0", "all folds"]
    return _format_table(header, rows, text_columns=(0, 1, 2))


# For each page, the builder of each marked table.
TABLE_BUILDERS: dict[str, dict[str, Callable[[Path], str]]] = {
    "README.md": {
        "core-rmse": partial(
            _build_rmse_table,
            (*_MAIN_MODELS, "group-contribution", "mean"),
            (*get_task_names("core"), "mnsol/unseen-solute", "freesolv/random"),
        ),
    },
    "docs/models.md": {
        "rmse": partial(_build_rmse_table, (*_MAIN_MODELS, "additive", "mean"), DG_TASKS),
        "fragments": partial(
            _build_rmse_table, (*_FRAGMENT_MODELS, "descriptor-trees"), get_task_names("core")
        ),
        "solubility": _build_solubility_table,
        "log-p": _build_log_p_table,
        "functionals": _build_functional_table,
        "cnn": _build_cnn_table,
        "continuum": partial(_build_alibakhshi_table, published.CONTINUUM_METHODS, "mnsol/random"),
        "ml-pcm": partial(_build_alibakhshi_table, published.ML_PCM_METHODS, "mnsol/holdout"),
        "hybrid-comparison": _build_hybrid_comparison_table,
    },
    "docs/rism-net.md": {"rism-net": _build_rism_net_table},
    "docs/trust.md": {"first-fold": _build_first_fold_table},
}
