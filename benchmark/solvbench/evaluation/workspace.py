"""Private copies of the working directory, so that no fold reads a file that another one wrote.

A workspace reproduces the path from the file system's root to the working directory, so that
relative paths through ``..`` resolve too. The working directory's contents are copied, up to
`MAX_COPIED_BYTES` and `MAX_COPIED_ENTRIES`. Everything else is a link to the original, which an
audit hook replaces by a copy before Python code modifies it.
"""

import contextlib
import logging
import os
import shutil
import sys
import tempfile
import threading
from collections import deque
from dataclasses import dataclass
from itertools import accumulate, islice
from pathlib import Path
from typing import Any

from solvdata.files import get_cache_directory

logger = logging.getLogger(__name__)

# The directory for the files that folds write. It is left out of every workspace.
OUTPUT_DIRECTORY_NAME = "solvbench-files"
MAX_COPIED_BYTES = 256_000_000
MAX_COPIED_ENTRIES = 2000

_KERNEL_DIRECTORIES = ("/proc", "/sys", "/dev")
_TOOL_DIRECTORIES = (".git", ".hg", ".svn", ".tox", ".nox", "__pycache__", "node_modules")
_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT
# Audit events that may modify the file at their first argument.
_CONTENT_EVENTS = frozenset({"os.chmod", "os.truncate", "os.utime", "sqlite3.connect"})
# Audit events that modify or enter directories, with the indices of their path arguments.
_DIRECTORY_EVENTS = {
    "os.chdir": (0,),
    "os.link": (1,),
    "os.mkdir": (0,),
    "os.remove": (0,),
    "os.rename": (0, 1),
    "os.rmdir": (0,),
    "os.symlink": (1,),
    "shutil.rmtree": (0,),
}


class Workspace:
    """A copy of the working directory for one fold at a time.

    Parameters
    ----------
    scratch_directory : Path
        The run's temporary directory, in which the copy is made.
    """

    def __init__(self, scratch_directory: Path) -> None:
        self._scratch_directory = scratch_directory
        self._source_directory = Path.cwd()
        self.root = Path(tempfile.mkdtemp(dir=scratch_directory))
        self.working_directory = self._get_private_path(self._source_directory)
        self.working_directory.mkdir(parents=True, exist_ok=True)
        for ancestor in self._source_directory.parents:
            _link_entries(ancestor, self._get_private_path(ancestor))
        self._copy_working_directory()
        self._initial_snapshot = _take_snapshot(self.root)

    def collect_files(self, output_directory: Path) -> bool:
        """Move out the files that a fold created or modified.

        Parameters
        ----------
        output_directory : Path
            It receives the files under their relative paths, with ``_parent`` for each ``..``. It
            is created only if there is a file.

        Returns
        -------
        bool
            Whether the workspace is unchanged, and so can be reused. If not, it is deleted.
        """
        snapshot = _take_snapshot(self.root)
        if snapshot == self._initial_snapshot:
            return True
        for name, signature in snapshot.items() - self._initial_snapshot.items():
            if isinstance(signature, str):  # a link or a directory
                continue
            path = Path(name)
            original = self._source_directory.anchor / path.relative_to(self.root)
            if original.is_file() and _get_signature(original.stat()) == signature:
                continue  # It was opened for writing, but not modified.
            parts = path.relative_to(self.working_directory, walk_up=True).parts
            target = output_directory.joinpath(*("_parent" if p == ".." else p for p in parts))
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(path, target)
        shutil.rmtree(self.root, ignore_errors=True)
        return False

    def _get_private_path(self, path: Path) -> Path:
        return self.root / path.relative_to(path.anchor)

    def _copy_working_directory(self) -> None:
        """Copy breadth-first, and link whatever exceeds the limits."""
        remaining_bytes, remaining_entries = MAX_COPIED_BYTES, MAX_COPIED_ENTRIES
        directories = deque([self._source_directory])
        while directories:
            directory = directories.popleft()
            private_directory = self._get_private_path(directory)
            if directory == self._source_directory:
                paths = _list_directory(directory)
            else:
                paths = _list_directory(directory, limit=max(remaining_entries, 0) + 1)
                if len(paths) > remaining_entries or not _is_project_directory(directory):
                    _create_link(directory, private_directory)
                    continue
                private_directory.mkdir()
            for path in paths:
                remaining_entries -= 1
                if path == self._scratch_directory:
                    continue
                if path.is_dir():
                    directories.append(path)
                    continue
                target = private_directory / path.name
                try:
                    size = path.stat().st_size
                    if path.is_file() and size <= remaining_bytes and remaining_entries >= 0:
                        shutil.copy2(path, target)
                        remaining_bytes -= size
                        continue
                except OSError:  # A link reproduces a dangling or unreadable file.
                    target.unlink(missing_ok=True)
                _create_link(path, target)


@dataclass(frozen=True)
class FoldDirectories:
    """The directories of one fold.

    Attributes
    ----------
    root, working_directory : Path
        Those of its `Workspace`.
    temporary_directory : Path
        A new, empty directory.
    run_start_time, fold_start_time : int
        In ns, by the file system's clock.
    """

    root: Path
    working_directory: Path
    temporary_directory: Path
    run_start_time: int
    fold_start_time: int

    def activate(self) -> None:
        """Make this process use the directories until it exits."""
        cache_directory = get_cache_directory().absolute()
        os.environ["SOLVBENCH_HOME"] = str(cache_directory)
        tempfile.tempdir = str(self.temporary_directory)
        os.environ.update(dict.fromkeys(["TMPDIR", "TEMP", "TMP"], tempfile.tempdir))
        os.chdir(self.working_directory)
        os.environ["PWD"] = str(self.working_directory)
        sys.addaudithook(_FileAccessHook(self, cache_directory))


class _FileAccessHook:
    """Copies a linked file before it is modified, and reports files that folds share."""

    def __init__(self, directories: FoldDirectories, cache_directory: Path) -> None:
        self._directories = directories
        # Kernel files have arbitrary modification times, and the others hold no labels of a fold.
        unchecked = (*_KERNEL_DIRECTORIES, cache_directory, directories.temporary_directory)
        self._unchecked_prefixes = tuple(f"{directory}{os.sep}" for directory in unchecked)
        self._has_reported = False
        self._lock = threading.RLock()
        self._is_copying = False

    def __call__(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            path, _, flags = arguments
            if flags & _WRITE_FLAGS:
                self._replace_links(path, copy_file=True)
            if not flags & (os.O_WRONLY | os.O_TRUNC):
                self._report_shared_file(path)
        elif event in _CONTENT_EVENTS:
            self._replace_links(arguments[0], copy_file=True)
        elif event in _DIRECTORY_EVENTS:
            for index in _DIRECTORY_EVENTS[event]:
                self._replace_links(arguments[index], copy_file=False)

    def _replace_links(self, argument: Any, *, copy_file: bool) -> None:
        root = self._directories.root
        if (name := _get_absolute_path(argument)) is None or not Path(name).is_relative_to(root):
            return
        with self._lock:
            if self._is_copying:  # The operations below raise audit events too.
                return
            self._is_copying = True
            try:
                for path in accumulate(
                    Path(name).relative_to(root).parts, Path.joinpath, initial=root
                ):
                    if _is_link(path):
                        _replace_link(path, copy_file=copy_file)
            finally:
                self._is_copying = False

    def _report_shared_file(self, argument: Any) -> None:
        name = _get_absolute_path(argument)
        if self._has_reported or name is None or name.startswith(self._unchecked_prefixes):
            return
        is_hidden = f"{os.sep}." in name and not Path(name).is_relative_to(self._directories.root)
        if is_hidden or "__pycache__" in name:  # libraries' caches
            return
        try:
            modification_time = Path(name).stat().st_mtime_ns
        except OSError, ValueError:
            return
        if (
            self._directories.run_start_time < modification_time < self._directories.fold_start_time
            and Path(name).is_file()
            and Path(name).parent != self._directories.root.parent  # the pickled model
        ):
            self._has_reported = True
            logger.warning(
                "A fold read %s, which was written after the run started. If an earlier fold "
                "derived it from its labels, the scores are invalid: write it under the working "
                "directory, by a relative path.",
                name,
            )


def _get_absolute_path(argument: Any) -> str | None:
    """Make an audit event's path absolute, without resolving links."""
    try:
        return os.path.abspath(os.fsdecode(argument))  # noqa: PTH100
    except TypeError, FileNotFoundError:  # a file descriptor, or a deleted working directory
        return None


def _is_project_directory(directory: Path) -> bool:
    """Exclude tools' directories, installed packages, kernel interfaces and unreadable ones."""
    return not (
        directory.name in _TOOL_DIRECTORIES
        or directory.match(".*cache")
        # The hidden directories of a home hold credentials and settings, which are not copied.
        or (directory.name.startswith(".") and directory.parent == Path.home())
        or not os.access(directory, os.R_OK | os.X_OK)
        or (directory / "pyvenv.cfg").exists()
        or (directory / "conda-meta").exists()
        or str(directory.resolve()) in _KERNEL_DIRECTORIES
    )


def _list_directory(directory: Path, limit: int | None = None) -> list[Path]:
    try:
        with os.scandir(directory) as entries:
            names = [entry.name for entry in islice(entries, limit)]
    except OSError:  # An ancestor may be traversable but not readable.
        return []
    return [directory / name for name in sorted(names) if name != OUTPUT_DIRECTORY_NAME]


def _link_entries(directory: Path, private_directory: Path) -> None:
    for path in _list_directory(directory):
        with contextlib.suppress(FileExistsError):
            _create_link(path, private_directory / path.name)


def _create_link(original: Path, link: Path) -> None:
    if sys.platform == "win32":  # Symbolic links need a privilege there.
        import _winapi

        with contextlib.suppress(OSError):  # System files cannot be linked.
            if original.is_dir():
                _winapi.CreateJunction(str(original), str(link))
            else:
                link.hardlink_to(original)
    else:
        link.symlink_to(original)


def _is_link(path: Path) -> bool:
    if sys.platform == "win32":
        return path.is_junction() or (path.is_file() and path.stat().st_nlink > 1)
    return path.is_symlink()


def _replace_link(link: Path, *, copy_file: bool) -> None:
    """Replace a link by a directory of links or, if `copy_file`, by a copy of its file."""
    if link.is_dir():
        original = link.resolve()
        link.unlink()
        link.mkdir()
        _link_entries(original, link)
    elif copy_file and link.is_file():
        Path(shutil.copy2(link, f"{link}.solvbench-copy")).replace(link)
    elif copy_file and not link.exists():
        link.unlink()


def _get_signature(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns


def _take_snapshot(directory: Path | str) -> dict[str, tuple[int, int] | str]:
    """Map each path to its size and modification time, or to its kind if it is not a file."""
    snapshot: dict[str, tuple[int, int] | str] = {}
    with os.scandir(directory) as entries:
        for entry in entries:
            if entry.name == "__pycache__":
                continue
            if entry.is_file(follow_symlinks=False):
                snapshot[entry.path] = _get_signature(entry.stat())
            elif entry.is_dir(follow_symlinks=False) and not entry.is_junction():
                snapshot[entry.path] = "directory"
                snapshot |= _take_snapshot(entry.path)
            else:
                snapshot[entry.path] = f"link {entry.inode()}"
    return snapshot
