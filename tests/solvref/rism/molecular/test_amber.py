"""Running antechamber: its errors, and the lifetime of its child processes."""

import os
import shutil
import subprocess
import sys
import time

import psutil
import pytest

from solvref.chem.conformers import copy_with_coordinates, generate_conformers, molecule
from solvref.rism.molecular import ParameterError, amber, build_molecule_sites

UNTABULATED_SMILES = "OCC(F)C(C)C#N"


def wait_until(condition, timeout=30):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_exited(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def get_child_pid(tmp_path, monkeypatch):
    """Install a mock antechamber whose child hangs. Return a function that gets the child's PID."""
    if os.name != "posix":
        pytest.skip("the mock antechamber is a shell script")
    (tmp_path / "antechamber").write_text(
        f"#!/bin/sh\nsleep 60 &\necho $! > {tmp_path}/new\nmv {tmp_path}/new {tmp_path}/pid\nwait\n"
    )
    (tmp_path / "antechamber").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    def read_pid():
        wait_until((tmp_path / "pid").exists)
        return int((tmp_path / "pid").read_text())

    return read_pid


@pytest.mark.slow
def test_timeout_kills_antechambers_children(get_child_pid, monkeypatch):
    monkeypatch.setattr(amber, "_TIMEOUT_SECONDS", 2)
    with pytest.raises(ParameterError, match="timed out after 2 s"):
        build_molecule_sites(UNTABULATED_SMILES)
    wait_until(lambda: has_exited(get_child_pid()))


@pytest.mark.slow
def test_killing_the_command_kills_antechambers_children(get_child_pid):
    command = [sys.executable, "-m", "solvref", "rism", UNTABULATED_SMILES, "water"]
    with subprocess.Popen(command) as process:
        pid = get_child_pid()
        assert not has_exited(pid)
        process.kill()
    wait_until(lambda: has_exited(pid))


@pytest.mark.skipif(not shutil.which("antechamber"), reason="needs AmberTools")
def test_broken_bond_raises_a_parameter_error():
    xyz = generate_conformers("CO")[0]
    xyz[-1] += 1.2 * (xyz[-1] - xyz[1])
    with pytest.raises(ParameterError, match="O2-H6 breaks"):
        amber.run_am1_bcc(copy_with_coordinates(molecule("CO"), xyz))
