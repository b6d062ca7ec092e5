"""The entry format. `python -m solvbench.entries.entry` prints its JSON Schema.

Entries outlive releases: a field's meaning changes only with a new `schema_version`.
"""

import json
import operator
import re
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    ConfigDict,
    Discriminator,
    Field,
    SerializerFunctionWrapHandler,
    Tag,
    computed_field,
    field_serializer,
    field_validator,
    model_validator,
)

from solvbench.errors import EntryError
from solvdata.schema import DG, QUANTITIES

from .records import Document, Record

SCHEMA_VERSION = 3
MAX_RUN_COUNT = 100
METRICS = ("r2", "rmse", "bias", "sdep", "mue")
PREDICTION_DECIMALS = 4
# Far above any physical value, and far below the overflow of a sum of squares.
MAX_PREDICTION = 1e6

# No control characters, so that an entry cannot send escape sequences to a terminal.
Text = Annotated[str, Field(max_length=2000, pattern=r"^[^\x00-\x1f\x7f-\x9f]*$")]
Name = Annotated[str, Field(max_length=64, pattern=r"^[A-Za-z0-9][A-Za-z0-9._+-]*$")]
Link = Annotated[str, Field(max_length=500, pattern=r"^https?://[!-~]+$")]
Prediction = Annotated[float, Field(ge=-MAX_PREDICTION, le=MAX_PREDICTION)]
Sigma = Annotated[float, Field(ge=0, le=MAX_PREDICTION)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Track = Literal["closed", "open"]
Outcome = Literal["win", "tie", "loss"]

_BASE64_PATTERN = r"^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$"

TRACK_DESCRIPTIONS: dict[Track, str] = {
    "closed": "learnt from the task's training rows alone",
    "open": "also learnt from other data",
}
# Schema 1 had no `designed_on`; its entries stored that note in `outside_data`, with this prefix.
_DESIGN_NOTE_PREFIX = re.compile(r"For its [a-z ]+ alone: ")


class Scores(Record):
    """The five metrics. All but R² are in the unit of the task's quantity."""

    r2: float | None
    """Null where the observed values are all equal."""
    rmse: float
    bias: float
    """The mean of predicted minus observed."""
    sdep: float
    mue: float


class Interval(Record):
    """A 95% interval over the choice of molecules and, with several runs, over the seed."""

    low: float
    high: float

    def determine_outcome(self, equality: float = 0.0) -> Outcome:
        """Interpret a difference of errors, or with `equality` 1 a ratio, for the first model."""
        return "win" if self.high < equality else "loss" if self.low > equality else "tie"


class Intervals(Record):
    """The interval of each metric of `Scores`."""

    r2: Interval | None
    rmse: Interval
    bias: Interval
    sdep: Interval
    mue: Interval


class Uncertainty(Record):
    """The calibration of a model's sigma, on the rows that it predicts."""

    inside_90: Fraction
    """The fraction of measurements within 1.645 sigma of the prediction. It should be 0.9."""
    crps: float
    """The continuous ranked probability score of a normal distribution, in the labels' unit."""


class GroupScores(Record):
    """The scores of one fold, or of one solvent, named by its SMILES."""

    name: Text
    rows: int
    scores: Scores


class Run(Record):
    """One repetition of training and testing on every fold."""

    seed: int | None
    scores: Scores


class ModelInfo(Record):
    """What the author declares about a model."""

    name: Name
    """Also the stem of the entry's file on a leaderboard."""
    description: Text = ""
    link: Link | None = None
    outside_data: list[Text] = Field(default=[], max_length=50)
    """Any data, beyond the task's training rows, that the model was trained or fitted on."""
    designed_on: Text = ""
    """Which tested rows, if any, the model's settings were chosen on."""

    @field_validator("name")
    @classmethod
    def _reject_reserved_name(cls, name: str) -> str:
        if name.casefold() == "board":
            raise ValueError("this name is reserved for the leaderboard's board.json")
        return name


def determine_track(outside_data: list[str]) -> Track:
    """Return ``"open"`` if `outside_data` names any training data, and else ``"closed"``."""
    return "open" if outside_data else "closed"


def split_design_notes(outside_data: object) -> dict[str, Any]:
    """Split schema 1's ``outside_data`` into the two fields that replace it.

    Parameters
    ----------
    outside_data : object
        The field's unvalidated value.

    Returns
    -------
    dict
        ``outside_data`` and ``designed_on``; empty if the value is not a list.
    """
    if not isinstance(outside_data, list):
        return {}
    notes = [text for text in outside_data if _DESIGN_NOTE_PREFIX.match(str(text))]
    sources = [text for text in outside_data if text not in notes]
    return {"outside_data": sources, "designed_on": " ".join(notes)}


class TaskRef(Record):
    """Identifies one version of a task. The hash covers its folds and its labels."""

    name: Text
    version: int
    hash: Text
    restricted: bool
    """The labels may not be passed on: rows are sealed, and scores have 3 decimals."""


class FoldPredictions(Record):
    """One run's columns of equal length, with a row for each test pair of the fold.

    The column of predictions has the name of the entry's quantity, such as ``dg``. Null is an
    abstention.
    """

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[Name, list[Prediction | None]] = Field(init=False)

    run: Annotated[int, Field(ge=0, lt=MAX_RUN_COUNT, exclude_if=operator.not_)] = 0
    """The index in the entry's ``runs``."""
    fold: Annotated[int, Field(ge=0, le=1_000_000)]
    pair_id: list[Text] = Field(default=[], exclude_if=operator.not_)
    """Omitted if an earlier run has listed the fold's rows, in the same order."""
    sigma: list[Sigma | None] | None = None
    """The standard deviation of each prediction, in the same unit, if the model gives one."""

    if TYPE_CHECKING:

        def __getattr__(self, quantity_name: str) -> list[float | None]: ...


class Sealed(Record):
    """A restricted task's rows, encrypted with a key that follows from its labels."""

    cipher: Literal["AES-256-SIV"]
    base64: Annotated[str, Field(pattern=_BASE64_PATTERN, repr=False)]


def _get_predictions_tag(predictions: object) -> str:
    return "sealed" if isinstance(predictions, dict | Sealed) else "folds"


class Results(Record):
    """Everything that follows from the predictions and the labels, and that is verified.

    Each score is the mean of the runs' scores, and not the score of their mean prediction.
    """

    scores: Scores
    """Pooled over all test rows. An abstention counts as its fold's training mean."""
    coverage: Fraction
    intervals: Intervals | None
    """Null where the test rows hold fewer than two clusters."""
    covered_scores: Scores | None
    """Without the abstentions. Null where too few rows remain."""
    fold_mean: Scores
    fold_sd: Scores | None
    """The sample standard deviation over folds. Null where there is one fold."""
    folds: list[GroupScores]
    solvents: list[GroupScores] | None
    """The solvents with 10 test pairs or more. Null in the files of a restricted task."""
    uncertainty: Uncertainty | None = None
    """Null where the model gives no sigma, or too few rows are covered."""
    runs: list[Run] = Field(min_length=1, max_length=MAX_RUN_COUNT)
    run_sd: Scores | None = None
    """The sample standard deviation over runs. Null where there is one run."""


class Provenance(Record):
    """The model, the task and the environment that produced an entry."""

    schema_version: Literal[3]
    model: ModelInfo
    task: TaskRef
    quantity: Name
    """What is predicted, such as ``dg``. It determines the unit of predictions and errors."""
    seed: int | None
    """The seed of the first run."""
    software: dict[Text, Text]
    """Versions by name."""
    cpu_seconds: Annotated[float, Field(ge=0)] | None
    """Fitting and predicting, summed over folds and averaged over runs. Null if not known."""

    @field_validator("quantity")
    @classmethod
    def _check_quantity(cls, name: str) -> str:
        if name not in QUANTITIES:
            raise ValueError(f"must be one of {', '.join(QUANTITIES)}")
        return name


class EntryRecord(Results, Provenance, Document):
    """One model's test predictions on one task, with the scores that follow from them.

    This class holds only the stored fields. Its subclass `solvbench.Entry` adds the methods that
    need the task's labels.
    """

    latest_schema_version: ClassVar[int] = SCHEMA_VERSION

    predictions: Annotated[
        Annotated[list[FoldPredictions], Tag("folds")] | Annotated[Sealed, Tag("sealed")],
        Discriminator(_get_predictions_tag),
    ] = Field(repr=False)
    """Sealed whenever a restricted task's entry is written."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def track(self) -> Track:
        """Open if the model declares outside data, and else closed."""
        return determine_track(self.model.outside_data)

    @property
    def run_count(self) -> int:
        """The number of runs."""
        return len(self.runs)

    @property
    def needs_sealing(self) -> bool:
        """Whether the entry holds a restricted task's rows in plain text."""
        return self.task.restricted and not isinstance(self.predictions, Sealed)

    @classmethod
    def migrate_fields(cls, data: dict[str, Any]) -> dict[str, Any]:
        """Convert `data` from schema 1 or 2, which held one run's predictions of ``dg``."""
        if data["schema_version"] == 1 and isinstance(model := data.get("model"), dict):
            data = data | {"model": model | split_design_notes(model.get("outside_data"))}
        if data["schema_version"] < 3:
            run = {"seed": data.get("seed"), "scores": data.get("scores")}
            data = {"quantity": DG.name, "runs": [run]} | data | {"schema_version": 3}
        return data

    def seal_predictions(self) -> Self:
        """Return the entry as it may be written. Only `solvbench.Entry` can encrypt the rows."""
        if self.needs_sealing:
            raise EntryError(f"The rows of {self.task.name} must be sealed; use solvbench.Entry.")
        return self

    @model_validator(mode="before")
    @classmethod
    def _check_and_drop_track(cls, data: Any) -> Any:
        if not isinstance(data, dict) or "track" not in data:
            return data
        model = data.get("model")
        if isinstance(model, dict) and data["track"] != determine_track(
            model.get("outside_data", [])
        ):
            raise ValueError("track must be open if there is outside data, and else closed")
        return {name: value for name, value in data.items() if name != "track"}

    @model_validator(mode="after")
    def _check_runs(self) -> Self:
        seeds = [run.seed for run in self.runs if run.seed is not None]
        if len(set(seeds)) < len(seeds):
            raise ValueError(f"the runs must have different seeds; got {seeds}")
        if isinstance(self.predictions, Sealed):
            return self
        row_counts: dict[int, int] = {}
        for part in self.predictions:
            if part.run >= self.run_count:
                raise ValueError(f"run must be less than {self.run_count}; got {part.run}")
            if (names := list(part.model_extra or ())) != [self.quantity]:
                raise ValueError(
                    f"fold {part.fold} must have its predictions in {self.quantity}; got {names!a}"
                )
            row_count = row_counts[part.fold] = len(part.pair_id) or row_counts.get(part.fold, 0)
            for column in getattr(part, self.quantity), part.sigma:
                if column is not None and len(column) != row_count:
                    raise ValueError(
                        f"missing or extra rows: {row_count} pair_ids but {len(column)} values"
                    )
        return self

    @field_serializer("solvents", mode="wrap")
    def _serialize_solvents(self, solvents: object, handler: SerializerFunctionWrapHandler) -> Any:
        return None if self.task.restricted else handler(solvents)

    @field_serializer("predictions", mode="wrap")
    def _serialize_predictions(self, _: object, handler: SerializerFunctionWrapHandler) -> Any:
        return handler(self.seal_predictions().predictions)


def build_json_schema() -> dict[str, object]:
    """Build the JSON Schema of an entry's file.

    Returns
    -------
    dict
        Schema 3. It also accepts schemas 1 and 2, which only lack some fields.
    """
    schema = EntryRecord.model_json_schema()
    schema["title"] = "Entry"
    properties = schema["properties"]
    properties["schema_version"] = {"enum": list(range(1, SCHEMA_VERSION + 1))}
    added_names = ["quantity", "runs"]
    schema["required"] = [name for name in schema["required"] if name not in added_names]
    schema["if"] = {"properties": {"schema_version": {"const": SCHEMA_VERSION}}}
    schema["then"] = {"required": added_names}
    properties["track"] = {
        "enum": list(TRACK_DESCRIPTIONS),
        "description": EntryRecord.track.__doc__,
    }
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


if __name__ == "__main__":
    print(json.dumps(build_json_schema(), indent=2))  # noqa: T201
