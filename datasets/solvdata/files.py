"""The cache directory, and atomic file writes."""

import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import InvalidInputError

# These resolve to the file that a stream is redirected to, which a rename would replace.
_STREAM_PREFIXES = ("/dev/std", "/dev/fd/", "/proc/")


def get_cache_directory() -> Path:
    """Return the cache directory.

    Returns
    -------
    Path
        ``SOLVBENCH_HOME`` if it is set, or else the platform's cache directory for solvbench.
    """
    if directory := os.environ.get("SOLVBENCH_HOME"):
        return Path(directory).expanduser()
    import platformdirs

    return platformdirs.user_cache_path("solvbench")


@contextmanager
def atomic(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` if the block completes.

    Parameters
    ----------
    path : path-like
        The file to write. Missing directories are created. A symbolic link is followed, and an
        existing file keeps its mode and, where permitted, its owner and group.

    Yields
    ------
    Path
        The temporary file. Its name ends in ``.partial``, so that a killed process leaves nothing
        that matches a search for complete files. A writer that infers the format from the suffix
        must be passed the format.

    Raises
    ------
    InvalidInputError
        If `path` is a directory, a pipe or a device.
    """
    target = _resolve_target(Path(path))
    with _create_temporary_file(target) as temporary:
        yield temporary
        if target.exists():
            _copy_permissions(target, temporary)
        temporary.replace(target)


def check_writable(output_path: Path | None, *input_paths: Path) -> None:
    """Check that an output file can be written, before the work that produces it starts.

    Parameters
    ----------
    output_path : Path or None
        The file to write. None is accepted without a check.
    *input_paths : Path
        The files that the output must not overwrite.

    Raises
    ------
    InvalidInputError
        If `output_path` is an input, is read-only, or cannot be created.
    """
    if output_path is None:
        return
    if output_path.exists():
        if any(path.exists() and output_path.samefile(path) for path in input_paths):
            raise InvalidInputError(
                f"The output would overwrite the input, {output_path}. Give another name."
            )
        if not os.access(output_path, os.W_OK):
            raise InvalidInputError(f"{output_path} can't be written: it is read-only.")
    try:
        with _create_temporary_file(_resolve_target(output_path)) as temporary:
            temporary.touch()
    except OSError as error:
        raise InvalidInputError(
            f"{output_path} can't be written: {error.strerror or error}."
        ) from None


def _resolve_target(path: Path) -> Path:
    if (path.exists() and not path.is_file()) or str(path).startswith(_STREAM_PREFIXES):
        raise InvalidInputError(
            f"The output must be a regular file; {path} is a directory, a pipe or a device."
        )
    return path.resolve()


@contextmanager
def _create_temporary_file(target: Path) -> Iterator[Path]:
    target.parent.mkdir(parents=True, exist_ok=True)
    # The name is truncated to stay within the file system's limit of 255 bytes.
    temporary = target.with_name(f".{target.name[:50]}.{secrets.token_hex(6)}.partial")
    try:
        if target.exists():  # The content of a private file must be private while it is written.
            temporary.touch(stat.S_IRUSR | stat.S_IWUSR)
        yield temporary
    finally:
        temporary.unlink(missing_ok=True)


def _copy_permissions(source: Path, destination: Path) -> None:
    if hasattr(os, "chown"):  # absent on Windows
        status = source.stat()
        with suppress(OSError):  # Only root may change the owner, and only a member the group.
            os.chown(destination, -1, status.st_gid)
            os.chown(destination, status.st_uid, -1)
    shutil.copymode(source, destination)
