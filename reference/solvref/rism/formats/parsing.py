"""What the readers share: the size limit, the validation of keys, and the context of errors."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from solvdata.errors import InvalidInputError
from solvdata.io.content import MAX_LINES, decode_lines
from solvref.rism.core.errors import InputError

type FilePath = str | os.PathLike[str]

MAX_FILE_BYTES = 10_000_000


def read_text(path: FilePath) -> str:
    """Read a text file or pipe.

    Parameters
    ----------
    path : path-like
        The input file, in UTF-8, UTF-16 or Windows-1252.

    Returns
    -------
    str
        The text, with Unix line endings.
    """
    with Path(path).open("rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"{path} exceeds the limit of {MAX_FILE_BYTES:,} bytes for an input file.")
    try:
        return "".join(decode_lines(content, Path(path)))
    except InvalidInputError as error:  # its message is about tables
        raise InputError(
            f"{path} must be text in UTF-8, UTF-16 or Windows-1252, of at most {MAX_LINES:,} lines."
        ) from error


class StrictSchema(BaseModel):
    """A schema whose keys are case-insensitive, and that rejects unknown keys.

    Attributes
    ----------
    ignored_keys : tuple of str
        The keys that are accepted although they are not fields.
    """

    model_config = ConfigDict(strict=True)
    ignored_keys: ClassVar[tuple[str, ...]] = ("expected", "comment")

    @model_validator(mode="before")
    @classmethod
    def _normalise_keys(cls, raw_fields: Any) -> Any:
        if not isinstance(raw_fields, dict):
            return raw_fields
        fields = {}
        for raw_key, value in raw_fields.items():
            key = raw_key.strip().lower()
            if key in fields:
                raise ValueError(f"The key {key!r} is given twice, in different letter cases.")
            if key not in cls.model_fields and key not in cls.ignored_keys:
                if suggestions := get_close_matches(key, cls.model_fields, n=1, cutoff=0.5):
                    hint = f"Did you mean {suggestions[0]}?"
                else:
                    hint = f"Choose from {', '.join(cls.model_fields)}."
                raise ValueError(f"Unknown key {key!r}. {hint}")
            fields[key] = value
        return fields


@contextmanager
def prefix_errors(location: object) -> Iterator[None]:
    """Re-raise an `InputError` or a schema's error as an `InputError` that names its location.

    Parameters
    ----------
    location : object
        The file, or the part of it, that the block reads.
    """
    try:
        yield
    except ValidationError as error:
        details = error.errors()[0]
        reason = details["msg"].removeprefix("Value error, ")
        if not reason.endswith((".", "?")):
            reason += "."
        parts = [str(location), ".".join(map(str, details["loc"])), reason]
        raise InputError(": ".join(filter(None, parts))) from None
    except InputError as error:
        raise InputError(f"{location}: {error}") from None
