"""Writing a site into a directory that may hold an earlier build, and the user's files."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from solvdata.errors import InvalidInputError
from solvdata.files import atomic

# Lists a build's files, so that a later build replaces or removes no others.
MANIFEST_FILE = ".solvbench-site"


def write_site_files(files: Mapping[str, str], output_directory: Path) -> None:
    """Write a site's files, and remove those that only an earlier build had.

    Parameters
    ----------
    files : mapping of str to str
        The text of each file, by its relative path.
    output_directory : Path
        The site's root.

    Raises
    ------
    InvalidInputError
        If a file that no build wrote would be replaced. Nothing is written then.
    """
    manifest_path = output_directory / MANIFEST_FILE
    previous_names = set()
    if manifest_path.exists():
        previous_names = set(manifest_path.read_text(encoding="utf-8").split())
    for name in files.keys() - previous_names:
        if (path := output_directory / name).exists():
            raise InvalidInputError(
                f"{path} exists, and solvbench did not write it. Choose another directory."
            )
    # Written first, so that an interrupted build can be repeated.
    _write_manifest(previous_names | files.keys(), manifest_path)
    for name, text in files.items():
        _write_text(text, output_directory / name)
    for name in previous_names - files.keys():
        if (path := output_directory / name).resolve().is_relative_to(output_directory.resolve()):
            path.unlink(missing_ok=True)
    _write_manifest(files, manifest_path)


def _write_manifest(names: Iterable[str], path: Path) -> None:
    _write_text("\n".join(sorted(names)) + "\n", path)


def _write_text(text: str, path: Path) -> None:
    with atomic(path) as temporary_path:
        temporary_path.write_bytes(text.encode())
