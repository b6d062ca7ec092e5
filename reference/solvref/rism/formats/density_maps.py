"""A solvent site's density around a solute, as an OpenDX or MRC file, through GridDataFormats."""

from pathlib import Path
from typing import Any

from solvdata.files import atomic
from solvref.extras import require_packages
from solvref.rism.core.errors import InputError
from solvref.rism.rism3d.solution import Solution3D
from solvref.rism.site_labels import find_site_index

from .parsing import FilePath

MAP_SUFFIXES = (".dx", ".mrc")


def check_map_format(path: FilePath) -> None:
    """Check that `write_density_map` supports a file's suffix, and that its library is installed.

    Parameters
    ----------
    path : path-like
        The output file.

    Raises
    ------
    InputError
        If the suffix is not in `MAP_SUFFIXES`.
    MissingDependencyError
        Without the ``maps`` extra.
    """
    if Path(path).suffix.lower() not in MAP_SUFFIXES:
        raise InputError(
            f"A density map's name must end in {' or '.join(MAP_SUFFIXES)}; got {Path(path).name}."
        )
    require_packages("maps", "gridData")


def write_density_map(solution: Solution3D, path: FilePath, site: str | None = None) -> None:
    """Write one solvent site's g, its density over the bulk's. Needs the ``maps`` extra.

    Parameters
    ----------
    solution : Solution3D
        The map has its grid, in Å and in the solute's coordinates.
    path : path-like
        The output file, which is written atomically: OpenDX for ``.dx``, and MRC for ``.mrc``.
    site : str, optional
        The site's name. By default, the first heavy atom of the most abundant species.
    """
    check_map_format(path)
    from gridData import Grid

    g = solution.g[find_site_index(solution.solvent, site)]
    density_map = Grid(g, origin=solution.grid.origin, delta=solution.grid.spacing)
    write = _write_dx if Path(path).suffix.lower() == ".dx" else _write_mrc
    with atomic(path) as temporary_path:
        write(density_map, str(temporary_path))


def _write_dx(density_map: Any, filename: str) -> None:
    """`Grid.export` would replace the temporary file's suffix."""
    from gridData.OpenDX import field

    dx_field = field.from_grid(density_map)
    # PyMOL reads only this type. Setting it afterwards keeps single precision's 6 decimals.
    dx_field.components["data"].type = "double"
    dx_field.write(filename)


def _write_mrc(density_map: Any, filename: str) -> None:
    """`Grid.export` would round the origin to a multiple of the spacing, and so shift the map."""
    from gridData.mrc import MRC

    mrc = MRC.from_grid(density_map)
    header = mrc.native.header
    header.nxstart = header.nystart = header.nzstart = 0
    header.origin = tuple(density_map.origin)
    mrc.header = header
    mrc.write(filename)
