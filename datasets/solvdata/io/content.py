"""Reading, decompressing and decoding a user's file, within the size limits."""

import gzip
import io
import math
import zlib
from pathlib import Path

from solvdata.errors import InvalidInputError

MAX_BYTES = 50_000_000
MAX_LINES = 2**20  # the rows of a spreadsheet

_GZIP_SIGNATURE = b"\x1f\x8b"
# The encodings that Excel saves in western Europe and America, in order of precedence. Nearly any
# bytes are valid Windows-1252, so it is last.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_content(path: Path) -> bytes:
    """Read a file or a pipe in one pass, and decompress it if it is in gzip format.

    Parameters
    ----------
    path : Path
        The file or pipe.

    Returns
    -------
    bytes
        The decompressed content.

    Raises
    ------
    InvalidInputError
        If the content exceeds `MAX_BYTES` before or after decompression, or is corrupt.
    """
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) <= MAX_BYTES and content.startswith(_GZIP_SIGNATURE):
        try:
            with gzip.open(io.BytesIO(content)) as archive:
                content = archive.read(MAX_BYTES + 1)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise InvalidInputError(f"{path} is a damaged gzip file: {error}.") from None
    if len(content) > MAX_BYTES:
        raise InvalidInputError(
            f"{path} is larger than the limit for a table, {MAX_BYTES / 1e6:g} MB uncompressed."
        )
    return content


def decode_lines(content: bytes, path: Path) -> list[str]:
    """Decode UTF-8, UTF-16 or Windows-1252 text, and split it into lines.

    Parameters
    ----------
    content : bytes
        The encoded text. UTF-16 needs a byte order mark.
    path : Path
        The file's name, for error messages.

    Returns
    -------
    list of str
        The lines, with their line endings converted to line feeds.

    Raises
    ------
    InvalidInputError
        If the text has another encoding, or more than `MAX_LINES` lines.
    """
    import charset_normalizer

    if max(content.count(b"\n"), content.count(b"\r")) > MAX_LINES:
        raise InvalidInputError(
            f"{path} is longer than the limit for a table, {MAX_LINES:,} lines."
        )
    # A table of SMILES is not prose, so the library's statistical scores are disabled.
    decodings = charset_normalizer.from_bytes(
        content,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
        threshold=math.inf,
        language_threshold=math.inf,
    )
    decoding = min(decodings, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if decoding is None:
        raise InvalidInputError(
            f"{path} is not text in UTF-8 or Windows-1252. Save it as 'CSV UTF-8'."
        )
    if "\0" in (text := str(decoding)):
        raise InvalidInputError(f"{path} is binary or damaged: it contains NUL characters.")
    return io.StringIO(text, newline=None).readlines()
