"""Runs AmberTools' ``rism1d`` on a solvent, with the MDIIS settings of Amber's examples."""

import os
import re
import shutil
import subprocess
import time
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from solvref import rism
from solvref.rism import formats

_PARAMETERS_TEMPLATE = """&PARAMETERS
THEORY='{solvent.theory}', CLOSURE='{closure}', NR={grid.points}, DR={grid.spacing},
OUTLIST='{output_list}', ROUT=12, KSAVE=0, PROGRESS=1, MDIIS_NVEC=20, MDIIS_DEL=0.3, MAXSTEP=10000,
TOLERANCE={tolerance}, SMEAR=1, ADBCOR={solvent.smoothing}, TEMPERATURE={solvent.temperature},
DIEPS={permittivity}, NSP={species_count}, ENTROPICDECOMP={derivative:d}
/
"""
_SPECIES_TEMPLATE = "&SPECIES\nDENSITY={density}, UNITS='1/A^3', MODEL='{index}.mdl'\n/\n"
_SHORT_RUN_SECONDS = 0.3  # a shorter run is timed again without output, which would dominate it


@dataclass(frozen=True)
class Job:
    """The input of one ``rism1d`` run.

    Attributes
    ----------
    solvent : Fluid
        The solvent. Its attraction factor must be 1, since ``rism1d`` has none.
    grid : Grid
        The radial grid.
    closure : str
        The closure.
    tolerance : float
        The residual at which ``rism1d`` stops.
    derivative : bool
        Also solve for the temperature derivative.
    """

    solvent: rism.Fluid
    grid: rism.Grid
    closure: rism.Closure = "kh"
    tolerance: float = 1e-6
    derivative: bool = False

    def write_input_files(self, directory: Path, output_list: str) -> None:
        """Write ``solvent.inp`` and one ``.mdl`` file per species.

        Parameters
        ----------
        directory : Path
            The directory to write to.
        output_list : str
            The value of ``OUTLIST``.
        """
        text = _PARAMETERS_TEMPLATE.format(
            **vars(self),
            output_list=output_list,
            species_count=len(self.solvent.species),
            permittivity=self.solvent.permittivity or 1,
        )
        for index, species in enumerate(self.solvent.species):
            formats.write_mdl(species, directory / f"{index}.mdl")
            text += _SPECIES_TEMPLATE.format(density=species.density, index=index)
        (directory / "solvent.inp").write_text(text)


@dataclass(frozen=True)
class JobResult:
    """The output and the cost of one ``rism1d`` run.

    Attributes
    ----------
    g : ndarray of shape (point_count, 1 + site_pair_count) or None
        r up to 12 Å, then g(r) of each distinct pair of sites. None if the run did not converge.
    iterations : int
        The number of MDIIS steps.
    seconds : float
        The CPU time.
    peak_bytes : int
        The peak resident memory.
    """

    g: np.ndarray | None
    iterations: int
    seconds: float
    peak_bytes: int


def is_installed() -> bool:
    """Return whether ``rism1d`` is on the ``PATH``."""
    return shutil.which("rism1d") is not None


def _read_peak_bytes(pid: int) -> int:
    """Read Linux's /proc, since a child's ``ru_maxrss`` includes the process that forked it."""
    status_path = Path(f"/proc/{pid}/status")
    status = status_path.read_text() if status_path.exists() else ""
    match = re.search(r"VmHWM:\s*(\d+) kB", status)
    return 1024 * int(match[1]) if match else 0


def _get_child_cpu_seconds() -> float:
    import resource  # not on Windows, nor is rism1d; os.times has a resolution of only 10 ms

    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def run_job(job: Job, directory: Path, output_list: str, timeout: float) -> JobResult:
    """Run ``rism1d`` once.

    Parameters
    ----------
    job : Job
        The solvent and the settings.
    directory : Path
        The working directory, which receives the input and output files.
    output_list : str
        The value of ``OUTLIST``.
    timeout : float
        The CPU time after which the process is killed.

    Returns
    -------
    JobResult
        The distribution functions and the cost.
    """
    job.write_input_files(directory, output_list)
    log_path, output_path = directory / "log", directory / "solvent.gvv"
    start_seconds, peak_bytes = _get_child_cpu_seconds(), 0
    with (
        log_path.open("w") as log,
        subprocess.Popen(
            ["rism1d", "solvent"],
            cwd=directory,
            stdout=log,
            stderr=log,
            env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        ) as process,
    ):
        monitor = psutil.Process(process.pid)
        while process.poll() is None and monitor.cpu_times().user < timeout:
            peak_bytes = max(peak_bytes, _read_peak_bytes(process.pid))
            time.sleep(0.01)
        process.kill()
    cpu_seconds = _get_child_cpu_seconds() - start_seconds
    g = np.loadtxt(output_path) if output_path.exists() and not process.returncode else None
    return JobResult(g, log_path.read_text().count("step="), cpu_seconds, peak_bytes)


def time_job(job: Job, timeout: float) -> JobResult:
    """Run and time ``rism1d`` in a temporary directory. A short run is timed three more times.

    Parameters
    ----------
    job : Job
        The solvent and the settings.
    timeout : float
        The limit of CPU time of each run, in seconds.

    Returns
    -------
    JobResult
        The distribution functions and the cost.
    """
    with TemporaryDirectory() as directory:
        job_result = run_job(job, Path(directory), "g", timeout)
        if job_result.g is None or job_result.seconds > _SHORT_RUN_SECONDS:
            return job_result
        min_seconds = min(run_job(job, Path(directory), "", timeout).seconds for _ in range(3))
        return replace(job_result, seconds=min_seconds)


def compute_max_difference(g_table: np.ndarray, solvent: rism.SolvedSolvent) -> float:
    """Compute the largest difference between ``rism1d``'s g(r) and ours, at its grid points.

    Parameters
    ----------
    g_table : ndarray of shape (point_count, 1 + site_pair_count)
        `JobResult.g`.
    solvent : SolvedSolvent
        Our solution of the same solvent.

    Returns
    -------
    float
        The largest absolute difference over all pairs of sites.
    """
    site_indices = solvent.distinct_sites
    rows, columns = np.take(site_indices, np.tril_indices(len(site_indices)))
    r, g = g_table[1:, 0], g_table[1:, 1:]
    return float(np.abs(g - solvent.g_at(r)[:, rows, columns]).max())
