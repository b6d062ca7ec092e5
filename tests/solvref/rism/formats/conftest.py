import shutil
import subprocess
from pathlib import Path

import pytest

from solvref import rism
from solvref.rism import formats
from solvref.rism.molecular import build_liquid

MOLAR = 6.02214076e-4  # molecules per Å³ at 1 mol/L
WATER_INPUT = """A title
&PARAMETERS
  theory='DRISM', CLOSUR='PSE', closure_order=2, ! an old name, and a comment
  NR=1024, DR=0.04, OUTLIST='xg', ROUT=10, TEMPERATURE=298.d0, DIEPS=78.5, NSP=1
/
&SPECIES
  DENSITY=55.345, MODEL="water.mdl"
/
"""


@pytest.fixture
def write_water_input(tmp_path):
    """Return a function that writes water.inp, with text replacements, and its model."""

    def write_input(replacements=None):
        text = WATER_INPUT
        for old, new in (replacements or {}).items():
            assert old in text
            text = text.replace(old, new)
        formats.write_mdl(build_liquid("water").species[0], tmp_path / "water.mdl")
        (tmp_path / "water.inp").write_text(text)
        return tmp_path / "water.inp"

    return write_input


@pytest.fixture(scope="session")
def amber_model_directory():
    """Locate the models that AmberTools ships, or skip the test."""
    if (executable := shutil.which("rism1d")) is None:
        pytest.skip("needs AmberTools on the PATH")
    return Path(executable).resolve().parents[1] / "dat" / "rism1d" / "mdl"


@pytest.fixture
def build_salt_solution(amber_model_directory):
    def build_mixture(cation, anion, molarity):
        ions = [
            formats.read_mdl(amber_model_directory / "jc_SPCE" / f"{name}.mdl", molarity * MOLAR)
            for name in (cation, anion)
        ]
        water = formats.read_mdl(amber_model_directory / "cSPCE.mdl", (55.345 - molarity) * MOLAR)
        return rism.Mixture([water, *ions], permittivity=78.497)

    return build_mixture


@pytest.fixture(scope="session")
def peptide_paths(tmp_path_factory, amber_model_directory):
    """Build a capped serine, and return the paths of its prmtop, rst7 and pdb files by suffix."""
    directory = tmp_path_factory.mktemp("peptide")
    (directory / "leap.in").write_text(
        "source leaprc.protein.ff14SB\nm = sequence {ACE SER NME}\n"
        "saveamberparm m m.prmtop m.rst7\nsavepdb m m.pdb\nquit\n"
    )
    subprocess.run(["tleap", "-f", "leap.in"], cwd=directory, check=True, capture_output=True)
    return {suffix: directory / f"m.{suffix}" for suffix in ("prmtop", "rst7", "pdb")}
