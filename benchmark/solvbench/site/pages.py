"""Rendering of the site's pages."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib import metadata, resources
from pathlib import Path
from typing import Any

import jinja2

import solvdata
from solvbench.entries.entry import TRACK_DESCRIPTIONS, EntryRecord
from solvbench.leaderboard.boards import MIN_COVERAGE
from solvbench.leaderboard.paths import build_entry_path, find_default_root
from solvbench.scoring.comparison import compare_all_pairs
from solvbench.scoring.formatting import ONE_RUN_CAVEAT, format_percent
from solvbench.scoring.results import MIN_GROUP_PAIRS
from solvbench.scoring.runs import extract_runs
from solvbench.scoring.subgroups import GROUPING_TITLES
from solvbench.scoring.units import convert_to_log_units
from solvbench.tasks import suites
from solvdata.datasets import catalog
from solvdata.errors import InvalidInputError
from solvdata.schema import CONDITIONS

from . import filters, verdicts, views
from .breakdown import compute_error_breakdown, index_subgroup_scores, load_public_test_rows
from .croissant import METADATA_FILE, build_croissant_files
from .descriptions import get_quantity_text
from .models import build_model_views, format_differences
from .output import write_site_files
from .plots import BIN_COUNT, SHADE_THRESHOLDS, draw_molecule_svg
from .views import BoardView, EntryView, SuiteView

# Where the pages workflow publishes the manual, relative to the site's root.
MANUAL_DIRECTORY = "manual/docs"


@dataclass(frozen=True)
class Site:
    """The outcome of `build_site`.

    Attributes
    ----------
    index_path : Path
        The front page.
    entry_count : int
        The number of entries that have a page.
    unverified_paths : list of Path
        The entries that were left out, as new, changed or unsealed.
    missing_labels : list of str
        The public data sets that were not available locally, so that some pages have no plots.
    """

    index_path: Path
    entry_count: int
    unverified_paths: list[Path]
    missing_labels: list[str]


def build_site(
    output_directory: str | Path,
    *,
    root: Path | None = None,
    repository: str | None = None,
    on_task: Callable[[], None] = lambda: None,
) -> Site:
    """Write the verified entries as static pages. Nothing is downloaded.

    Parameters
    ----------
    output_directory : str or Path
        Where to write. An earlier build there is replaced.
    root : Path, optional
        The `leaderboards/` directory. The default is the nearest one, or else the installed one.
    repository : str, optional
        The http(s) address that the Submit page links to. With it, the pages also link to the
        manual, which must be published at `MANUAL_DIRECTORY`.
    on_task : callable
        Called after each task's pages are rendered.

    Returns
    -------
    Site
    """
    if repository and not re.fullmatch(r"https?://[!-~]+", repository):
        raise InvalidInputError(f"repository must be an http(s) address; got {repository!r}.")
    root = root or find_default_root()
    dataset_order = [task.dataset for task in catalog.TASKS.values()]
    tasks = sorted(catalog.TASKS.values(), key=lambda task: dataset_order.index(task.dataset))
    boards = [BoardView.load(task, root) for task in tasks]
    suite_views = [SuiteView.load(suite, root) for suite in suites.SUITES.values()]

    renderer = _SiteRenderer(
        boards,
        [suite for suite in suite_views if suite.rows],
        (repository or "").rstrip("/").removesuffix(".git"),
    )
    renderer.add_page("index.html", "overview")
    renderer.add_page("submit.html", "submit")
    renderer.add_dataset_pages()
    entries = []
    for board in boards:
        entries += renderer.add_task_pages(board, root)
        on_task()
    renderer.add_model_pages(entries)
    write_site_files(renderer.files, Path(output_directory))
    return Site(
        index_path=Path(output_directory, "index.html"),
        entry_count=len(entries),
        unverified_paths=[path for board in boards for path in board.unverified_paths],
        missing_labels=sorted({name for board in boards for name in board.missing_labels}),
    )


class _SiteRenderer:
    """Collects the text of the site's files in `files`, by relative path."""

    def __init__(
        self, boards: list[BoardView], suite_views: list[SuiteView], repository: str
    ) -> None:
        static_files = (resources.files("solvbench.site") / "static").iterdir()
        self.files = {file.name: file.read_text(encoding="utf-8") for file in static_files}
        self.environment = jinja2.Environment(
            loader=jinja2.PackageLoader("solvbench.site"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self.environment.filters.update(
            number=filters.format_number,
            duration=filters.format_duration,
            link_dois=filters.link_dois,
            link_model_names=verdicts.link_model_names,
            percent=format_percent,
        )
        self.environment.globals.update(
            baseline=suites.BASELINE,
            bin_count=BIN_COUNT,
            boards=boards,
            conditions=CONDITIONS,
            convert_to_log_units=convert_to_log_units,
            describe_board=verdicts.describe_board,
            describe_suite=verdicts.describe_suite,
            get_quantity_text=get_quantity_text,
            group_by_model=views.group_by_model,
            grouping_titles=GROUPING_TITLES,
            list_subgroups=views.list_subgroups,
            manual_directory=MANUAL_DIRECTORY,
            min_coverage=MIN_COVERAGE,
            min_group_rows=MIN_GROUP_PAIRS,
            one_run_caveat=ONE_RUN_CAVEAT,
            # A page about one task, data set or model overrides this.
            page_quantities=list(dict.fromkeys(board.task.quantity for board in boards)),
            repository=repository,
            shade_thresholds=SHADE_THRESHOLDS,
            solvent_names=solvdata.solvents().set_index("smiles")["name"].to_dict(),
            split_into_tables=views.split_into_tables,
            suite_score=suites.SCORE_DESCRIPTION,
            suites=suite_views,
            tracks=TRACK_DESCRIPTIONS,
            version=metadata.version("solvbench"),
        )

    def add_page(self, path: str, template_name: str, **context: Any) -> None:
        template = self.environment.get_template(f"{template_name}.html")
        self.files[path] = template.render(context, site_root="../" * path.count("/"), path=path)

    def add_task_pages(self, board: BoardView, root: Path) -> list[EntryView]:
        """Render the pages of a task and of its entries, and return the entries' views."""
        task_name = board.task.name
        context = {"board": board, "page_quantities": [board.task.quantity]}
        records = {
            standing.model: EntryRecord.load(build_entry_path(root, task_name, standing.model))
            for standing in board.standings
        }
        predictions, intervals = {}, board.stored_differences
        if test_rows := load_public_test_rows(task_name) if records else None:
            task = test_rows.task
            predictions = {name: extract_runs(record, task)[0] for name, record in records.items()}
            intervals = compare_all_pairs(task, predictions)

        entries = []
        for standing in board.standings:
            name, breakdown, subgroup_scores = standing.model, None, {}
            if test_rows:
                breakdown = compute_error_breakdown(predictions[name], test_rows)
                subgroup_scores = index_subgroup_scores(predictions[name], test_rows.task)
            for row in breakdown.worst_rows if breakdown else []:
                if (image_path := f"molecules/{row['solute_id']}.svg") not in self.files:
                    self.files[image_path] = draw_molecule_svg(str(row["solute"]))
            self.add_page(
                f"{task_name}/entries/{name}.html",
                "entry",
                standing=standing,
                entry=records[name],
                breakdown=breakdown,
                subgroup_scores=subgroup_scores,
                **context,
            )
            differences = {
                other: intervals[name, other] for other in records if (name, other) in intervals
            }
            entries.append(
                EntryView(board, standing, records[name].model, subgroup_scores, differences)
            )
        self.add_page(f"{task_name}/index.html", "task", entries=entries, **context)
        return entries

    def add_model_pages(self, entries: list[EntryView]) -> None:
        models = build_model_views(entries)
        for model in models:
            self.add_page(
                f"models/{model.name}.html",
                "model",
                model=model,
                differences=format_differences(model),
                page_quantities=model.quantities,
            )
        self.add_page("models.html", "models", models=models)

    def add_dataset_pages(self) -> None:
        summaries = {}
        for name, dataset in catalog.DATASETS.items():
            files = build_croissant_files(dataset)
            self.files |= {f"data/{name}/{file_name}": text for file_name, text in files.items()}
            _, summary, details = solvdata.card(name).split("\n\n", 2)
            summaries[dataset] = filters.render_markdown(summary, inline=True)
            self.add_page(
                f"data/{name}/index.html",
                "dataset",
                dataset=dataset,
                summary=summaries[dataset],
                card=filters.render_markdown(details),
                downloads=list(files),
                croissant=json.loads(files[METADATA_FILE]),
                page_quantities=[dataset.quantity],
            )
        self.add_page("data/index.html", "datasets", summaries=summaries)
