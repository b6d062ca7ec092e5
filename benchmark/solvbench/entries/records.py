"""Base classes of the published JSON files: strictly validated, and formatted for line diffs."""

import codecs
import hashlib
import json
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import from_json

from solvbench.errors import EntryError
from solvdata.files import atomic

MAX_FILE_BYTES = 20_000_000


class Record(BaseModel):
    """An immutable model that rejects unknown fields, type coercion, NaN and infinity."""

    model_config = ConfigDict(
        strict=True,
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @classmethod
    def parse_data(cls, data: object) -> Self:
        """Validate plain data.

        Parameters
        ----------
        data : object
            Field values by name, as `json.loads` returns them.

        Returns
        -------
        Self

        Raises
        ------
        EntryError
            With one line that names the first invalid field and its value.
        """
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            details = error.errors()[0]
            field_path = ascii(".".join(map(str, details["loc"])))[1:-1]
            message = details["msg"].removeprefix("Value error, ")
            if details["type"] == "finite_number":
                message = "an infinite or NaN value is not allowed"
            if not isinstance(details["input"], dict):
                message += f" (got {details['input']!r:.60})"
            raise EntryError(f"{field_path}: {message}" if field_path else message) from None


class Document(Record):
    """A record that is stored as one file, and has a ``schema_version`` field."""

    latest_schema_version: ClassVar[int] = 1

    @classmethod
    def migrate_fields(cls, data: dict[str, Any]) -> dict[str, Any]:
        """Convert `data`, the fields of a file of any known version, to the latest schema."""
        return data

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read, migrate and validate a file.

        Parameters
        ----------
        path : str or Path
            A JSON file of at most `MAX_FILE_BYTES`.

        Returns
        -------
        Self

        Raises
        ------
        EntryError
            If the file is too large, is not JSON, or does not match a known schema.
        """
        content = _read_bytes(Path(path))
        try:
            data = from_json(content)
        except ValueError as error:
            raise EntryError(f"{path}: not valid JSON: {error}") from None
        version = data.get("schema_version") if isinstance(data, dict) else None
        if type(version) is not int or not 1 <= version <= cls.latest_schema_version:
            raise EntryError(
                f"{path}: unknown schema version {version!r:.20}; this release of solvbench "
                f"reads schema_version {cls.latest_schema_version} and earlier"
            )
        try:
            return cls.parse_data(cls.migrate_fields(data))
        except EntryError as error:
            raise EntryError(f"{path}: {error}") from None

    def save(self, path: str | Path) -> None:
        """Write the file atomically, with one line per field and per list item.

        Parameters
        ----------
        path : str or Path
            The output file. Missing parent directories are created.
        """
        field_texts = []
        for name, value in self.model_dump().items():
            text = _format_json(value)
            if isinstance(value, list) and value:
                text = "[\n" + ",\n".join(f"  {_format_json(item)}" for item in value) + "\n ]"
            field_texts.append(f' "{name}": {text}')
        content = ("{\n" + ",\n".join(field_texts) + "\n}\n").encode()
        _check_size(content, path)
        with atomic(Path(path)) as temporary_path:
            temporary_path.write_bytes(content)


def compute_file_hash(path: Path) -> str:
    """Compute the SHA-256 of a text file, independent of the line endings that Git chose.

    Parameters
    ----------
    path : Path
        A file of at most `MAX_FILE_BYTES`.

    Returns
    -------
    str
        The hexadecimal digest.
    """
    return hashlib.sha256(_read_bytes(path).replace(b"\r\n", b"\n")).hexdigest()


def _format_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False)


def _check_size(content: bytes, path: str | Path) -> None:
    if len(content) > MAX_FILE_BYTES:
        raise EntryError(f"{path}: the file is over the size limit of {MAX_FILE_BYTES / 1e6:g} MB")


def _read_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)
    _check_size(content, path)
    return content.removeprefix(codecs.BOM_UTF8)
