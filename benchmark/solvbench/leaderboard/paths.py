"""Where the `leaderboards/` directory is, and its layout."""

from importlib import resources
from pathlib import Path

from solvbench.errors import EntryError
from solvdata.datasets import catalog

BOARD_FILE = "board.json"
SCHEMA_FILE = "entry.schema.json"
REPRODUCED_FILE = "reproduced.json"
REPORTED_DIRECTORY = "reported"


def find_local_root() -> Path | None:
    """Find the nearest `leaderboards/` in or above the working directory.

    Returns
    -------
    Path or None
        The first that has a subdirectory for a stored task. An empty one counts only in the
        working directory, where it starts a user's private boards.
    """
    nearest = Path.cwd() / "leaderboards"
    if nearest.is_dir() and not any(nearest.iterdir()):
        return nearest
    for directory in nearest.parents:
        root = directory / "leaderboards"
        if any((root / task_name).is_dir() for task_name in catalog.TASKS):
            return root
    return None


def find_writable_root() -> Path:
    """Return the local root, or raise `EntryError`: an upgrade would replace the installed one."""
    if root := find_local_root():
        return root
    raise EntryError(
        "Entries and boards are written to solvbench's leaderboards/, and there is no such "
        "directory here. Work in a clone of the repository, or create an empty one for private "
        "boards."
    )


def find_default_root() -> Path:
    """Return the local root if there is one, and else the installed one."""
    return find_local_root() or get_installed_root()


def get_installed_root() -> Path:
    """Return the `leaderboards/` directory that ships with the package."""
    return Path(str(resources.files("solvbench.leaderboards")))


def build_entry_path(root: Path, task_name: str, model_name: str) -> Path:
    """Return the path under `root` of the entry of `model_name` on `task_name`."""
    return root / task_name / f"{model_name}.json"


def list_entry_files(task_directory: Path) -> list[Path]:
    """Return the sorted paths of the entries in `task_directory`."""
    return sorted(path for path in task_directory.glob("*.json") if path.name != BOARD_FILE)
