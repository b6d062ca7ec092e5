"""The catalogue of data sets and tasks. It imports no large library, so commands start quickly.

A data set's record is ``cards/<name>.md``: TOML front matter between two lines of ``+++``, then the
text of its card. The counts and hashes that curation computes are in ``tables/manifest.json``.
"""

import json
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from solvdata import stored_tables
from solvdata.errors import InvalidInputError, build_unknown_name_error
from solvdata.schema import DG, Quantity, get_quantity

CARDS_DIRECTORY = Path(__file__).parents[1] / "cards"


@dataclass(frozen=True, slots=True)
class Citation:
    """A publication to cite. ``str`` formats it as one line.

    Attributes
    ----------
    authors : tuple of str
        Family names.
    year : int
    title : str
    published_in : str
        The journal or the publisher.
    doi : str or None
    """

    authors: tuple[str, ...]
    year: int
    title: str
    published_in: str
    doi: str | None = None

    def __str__(self) -> str:
        *other_authors, last_author = self.authors
        names = f"{', '.join(other_authors)} and {last_author}" if other_authors else last_author
        link = f" https://doi.org/{self.doi}" if self.doi else ""
        return f"{names} ({self.year}). {self.title}. {self.published_in}.{link}"


@dataclass(frozen=True, slots=True)
class SourceFile:
    """A file that another project publishes.

    Attributes
    ----------
    name : str
        The file's name in the cache and in a mirror.
    url : str or None
        The download address. Without one, the file ships in ``embedded/``, or the user supplies it
        if its data set is restricted.
    sha256 : str or None
        The checksum of the download.
    """

    name: str
    url: str | None = None
    sha256: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class DatasetRecord:
    """The content of a data set's file in ``cards/``.

    Attributes
    ----------
    name, title : str
        The identifier and the display name.
    quantity : Quantity
        What the labels measure.
    url : str
        Where the authors publish the data set.
    date_published : str
        An ISO 8601 date, or only the year.
    terms : str
        The terms of use, in a sentence or two.
    citations : tuple of Citation
    files : tuple of SourceFile
        The arguments of the data set's reader, in order.
    summary, details : str
        The card's first paragraph and its remainder, in Markdown.
    licence : str or None
        A URL; None if the source states no public licence.
    restricted : bool
        Whether redistribution of the labels is forbidden.
    noise : float or None
        The RMSE between independent measurements, in the quantity's unit; None for computed labels.
    noise_by_split : mapping of str to float
        The noise of a task's test rows, where it is not `noise`.
    other_files : tuple of SourceFile
        Files that `solvdata.load` does not need.
    """

    name: str
    title: str
    quantity: Quantity
    url: str
    date_published: str
    terms: str
    citations: tuple[Citation, ...]
    files: tuple[SourceFile, ...]
    summary: str
    details: str
    licence: str | None = None
    restricted: bool = False
    noise: float | None = None
    noise_by_split: Mapping[str, float] = field(default_factory=dict, hash=False)
    other_files: tuple[SourceFile, ...] = ()

    @property
    def citation(self) -> str:
        """All of `citations` as one line."""
        return " ".join(map(str, self.citations))


@dataclass(frozen=True, slots=True, kw_only=True)
class Dataset(DatasetRecord):
    """A curated data set: its record and its entry in the manifest.

    Attributes
    ----------
    rows : int
        The number of rows after curation.
    labels_hash : str
        The SHA-256 of the rows' keys and labels.
    """

    rows: int
    labels_hash: str


@dataclass(frozen=True, slots=True)
class TaskInfo:
    """A task's entry in the manifest.

    Attributes
    ----------
    name : str
        ``<dataset>/<split>``.
    dataset, train_dataset : str
        The data sets of the test rows and of the training rows.
    split : str
    version : int
        Incremented whenever `hash` changes.
    hash, folds_hash : str
        The SHA-256 of the folds and the labels, and of the folds alone.
    fold_names : tuple of str
    test_rows : int
        The number of test rows, summed over the folds.
    cluster : {"solute", "solvent"}
        The molecule whose groups the bootstrap resamples.
    more_datasets : tuple of str
        The data sets of training rows besides `train_dataset`.
    conditions : tuple of str
        The names in `solvdata.schema.CONDITIONS` that are columns of its rows.
    """

    name: str
    dataset: str
    train_dataset: str
    split: str
    version: int
    hash: str
    folds_hash: str
    fold_names: tuple[str, ...]
    test_rows: int
    cluster: Literal["solute", "solvent"]
    more_datasets: tuple[str, ...]
    conditions: tuple[str, ...]

    @property
    def quantity(self) -> Quantity:
        """What the labels measure. Curation checks that all of `datasets` declare the same."""
        return DATASETS[self.dataset].quantity

    @property
    def noise(self) -> float | None:
        """The RMSE between independent measurements of the test rows, in the quantity's unit."""
        dataset = DATASETS[self.dataset]
        return dataset.noise_by_split.get(self.split, dataset.noise)

    @property
    def datasets(self) -> tuple[str, ...]:
        """The names of all data sets that supply labels, the tested one first."""
        return tuple(dict.fromkeys([self.dataset, self.train_dataset, *self.more_datasets]))


def _read_card_fields(name: str) -> dict[str, Any]:
    card_text = (CARDS_DIRECTORY / f"{name}.md").read_text(encoding="utf-8")
    _, front_matter, body = card_text.split("+++\n", 2)
    fields = tomllib.loads(front_matter)
    for key in ("files", "other_files"):
        fields[key] = tuple(SourceFile(**file) for file in fields.get(key, ()))
    fields["citations"] = tuple(
        Citation(**citation | {"authors": tuple(citation["authors"])})
        for citation in fields["citations"]
    )
    fields["quantity"] = get_quantity(fields.get("quantity", DG.name))
    summary, _, details = body.strip().partition("\n\n")
    return fields | {"name": name, "summary": summary, "details": details}


def _convert_lists_to_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return fields | {key: tuple(value) for key, value in fields.items() if isinstance(value, list)}


DATASETS = {
    entry["name"]: Dataset(**_read_card_fields(entry["name"]) | entry)
    for entry in stored_tables.MANIFEST["datasets"]
    # After a card is deleted, the manifest lists it until the tables are rebuilt.
    if (CARDS_DIRECTORY / f"{entry['name']}.md").is_file()
}
TASKS = {
    entry["name"]: TaskInfo(**_convert_lists_to_tuples(entry))
    for entry in stored_tables.MANIFEST["tasks"]
}


def read_records() -> dict[str, DatasetRecord]:
    """Read every card, by name: first those of `DATASETS`, then those not yet curated."""
    card_names = sorted(path.stem for path in CARDS_DIRECTORY.glob("*.md"))
    names = dict.fromkeys([*DATASETS, *card_names])
    return {name: DatasetRecord(**_read_card_fields(name)) for name in names}


def format_manifest(
    rdkit_version: str, datasets: Iterable[dict[str, Any]], tasks: Iterable[TaskInfo]
) -> str:
    """Format the content of ``manifest.json``.

    Parameters
    ----------
    rdkit_version : str
        The version that wrote the SMILES.
    datasets : iterable of dict
        ``name``, ``rows`` and ``labels_hash`` of each data set.
    tasks : iterable of TaskInfo

    Returns
    -------
    str
    """
    entries = {"datasets": list(datasets), "tasks": list(map(asdict, tasks))}
    return json.dumps({"rdkit": rdkit_version} | entries, indent=1) + "\n"


def get_dataset(name: str) -> Dataset:
    """Return the curated data set `name`, such as ``"freesolv"``, or raise InvalidInputError."""
    if name in DATASETS:
        return DATASETS[name]
    if name in read_records():
        raise InvalidInputError(
            f"{name} has a card but no tables. Run: solvref regenerate tables {name}"
        )
    raise build_unknown_name_error("data set", name, DATASETS)


def get_task_info(name: str) -> TaskInfo:
    """Return the task `name`, such as ``"freesolv/random"``, or raise InvalidInputError."""
    if name not in TASKS:
        raise build_unknown_name_error("task", name, TASKS)
    return TASKS[name]
