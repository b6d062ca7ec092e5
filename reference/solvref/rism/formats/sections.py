"""Amber's text format of named sections, each under a %FLAG and a Fortran %FORMAT."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from solvdata.files import atomic

from .parsing import FilePath

NAME_WIDTH = 4  # characters
NAMES_PER_LINE = 20


class _LineFormat(NamedTuple):
    fortran_format: str
    values_per_line: int
    python_format: str


_FORMATS_BY_DTYPE_KIND = {
    "U": _LineFormat("20A4", NAMES_PER_LINE, "%-4.4s"),
    "i": _LineFormat("10I8", 10, "%8d"),
    "f": _LineFormat("1P5E24.16", 5, "%24.16E"),
}
_COORDINATE_FORMAT = _LineFormat("1P3E24.16", 3, "%24.16E")
_SECTION = re.compile(r"^%FLAG +(\S+)(.*?)(?=^%FLAG|\Z)", re.MULTILINE | re.DOTALL | re.IGNORECASE)


def parse_sections(text: str) -> dict[str, list[str]]:
    """Split a file into its sections.

    Parameters
    ----------
    text : str
        The file's content.

    Returns
    -------
    dict of str to list of str
        The data lines of each section, by its name in upper case.
    """
    return {
        name.upper(): [
            line for line in body.splitlines() if line.strip() and not line.lstrip().startswith("%")
        ]
        for name, body in _SECTION.findall(text)
    }


def _format_section(name: str, values: ArrayLike) -> Iterator[str]:
    array = np.ravel(values)
    line_format = (
        _COORDINATE_FORMAT if name == "COORD" else _FORMATS_BY_DTYPE_KIND[array.dtype.kind]
    )
    yield f"%FLAG {name}\n%FORMAT({line_format.fortran_format})\n"
    items = array.tolist()
    for start in range(0, len(items), line_format.values_per_line):
        line_items = tuple(items[start : start + line_format.values_per_line])
        yield (line_format.python_format * len(line_items)) % line_items + "\n"


def write_sections(path: FilePath, version: str, sections: Mapping[str, ArrayLike]) -> None:
    """Write a file of sections atomically.

    Parameters
    ----------
    path : path-like
        The output file.
    version : str
        The format's version stamp, such as ``"V0001.000"``.
    sections : mapping of str to array-like
        The strings, integers or floats of each section, which are flattened in C order.
    """
    with (
        atomic(path) as temporary_path,
        temporary_path.open("w", encoding="ascii", errors="replace") as file,
    ):
        file.write(f"%VERSION  VERSION_STAMP = {version}\n")
        for name, values in sections.items():
            file.writelines(_format_section(name, values))
