"""Timing cases of RISM, PCM, the preparation of a new molecule, and ``regenerate``."""

import subprocess
from functools import partial

import numpy as np
from rdkit.Chem import rdDistGeom, rdForceFieldHelpers
from scipy import fft

from solvref import pcm
from solvref.chem import conformers, geometry
from solvref.extras import require_packages
from solvref.rism import Solution, molecular
from solvref.rism.molecular import parameters

from . import inputs
from .profiling import profile_call, profile_command, record_durations, time_call, time_imports
from .registry import CHEMISTRY_IMPORTS, SCORING_IMPORTS, CostAndBound, register_case

# None of these is in a data set.
_SMALL_MOLECULE, _LARGE_MOLECULE = "FCC(O)C#N", "COc1ccc(cc1F)C(=O)N1CCC(CC1)OCc1cccnc1C#N"
_MOLECULES = {"10 atoms": _SMALL_MOLECULE, "47 atoms": _LARGE_MOLECULE}
_CONFORMER_REASON = "the search for conformers comes first, and tblite is loaded"
_PHTHALATE = "CCCCC(CC)COC(=O)c1ccccc1C(=O)OCC(CC)CCCC"
_RISM_IMPORTS = ("pandas", "scipy.fft", "rdkit.Chem")


def _time_transforms(solution: Solution) -> float:
    """Time SciPy's forward and inverse sine transform, once per product and iteration."""
    site_pair_count = len(solution.solute) * len(solution.solvent.sites)
    transform_seconds = time_call(
        fft.dst, np.ones((solution.grid.points, site_pair_count), np.float32), 4, axis=0
    )
    return 2 * transform_seconds * (solution.products + solution.iterations)


@register_case(
    "solvref rism",
    {
        "ethanol in water": ("CCO", "water"),
        "66 atoms in octanol": (_PHTHALATE, "1-octanol"),
    },
    "importing pandas, SciPy's FFT and RDKit, and the FFTs",
)
def _measure_rism_command(pair: tuple[str, str]) -> CostAndBound:
    solution = molecular.solve_pair(*pair)  # also caches the solvent, as a user's first call does
    cost = min(profile_command("solvref", "rism", *pair) for _ in range(2))
    return cost, time_imports(*_RISM_IMPORTS) + _time_transforms(solution)


@register_case("molecular.solve_pair", {"10 pairs": 10, "100 pairs": 100}, "SciPy's FFTs")
def _measure_solve_pair(count: int) -> CostAndBound:
    solutes, solutions = inputs.sample_stored_pairs(count)["solute"], list[Solution]()
    molecular.solve_pair("C", "ethanol")
    cost = profile_call(
        lambda: solutions.extend(molecular.solve_pair(solute, "ethanol") for solute in solutes)
    )
    return cost, sum(map(_time_transforms, solutions))


@register_case("conformers of a new molecule", _MOLECULES, "RDKit's embedding and force field")
def _measure_conformer_search(smiles: str) -> CostAndBound:
    mol = conformers.molecule(smiles)
    with record_durations(rdDistGeom, "EmbedMultipleConfs") as durations:
        cost = profile_call(conformers.generate_conformers, smiles)
    rdDistGeom.EmbedMolecule(mol, randomSeed=1)
    optimisation_seconds = time_call(rdForceFieldHelpers.MMFFOptimizeMolecule, mol, maxIters=2000)
    return cost, sum(durations) + optimisation_seconds * min(10, 2 * mol.GetNumHeavyAtoms() // 3)


@register_case(
    "sites and charges of a new molecule", _MOLECULES, "AmberTools, and RDKit's embedding"
)
def _measure_parameterisation(smiles: str) -> CostAndBound:
    with (
        record_durations(subprocess.Popen, "wait") as amber_durations,
        record_durations(rdDistGeom, "EmbedMultipleConfs") as embedding_durations,
    ):
        cost = profile_call(parameters.parameterise_molecule, smiles)
    return cost, sum(amber_durations + embedding_durations)


@register_case(
    "geometry of a new molecule", _MOLECULES, "tblite's energies and gradients", _CONFORMER_REASON
)
def _measure_geometry_optimisation(smiles: str) -> CostAndBound:
    require_packages("qm", "tblite")
    from tblite.interface import Calculator

    with record_durations(Calculator, "singlepoint") as durations:
        return profile_call(geometry.compute_geometry, smiles), sum(durations)


@register_case("solvref pcm", {"a stored molecule": "CCO"}, "imports")
def _measure_stored_pcm_command(smiles: str) -> CostAndBound:
    return profile_command("solvref", "pcm", smiles, "water"), time_imports(*CHEMISTRY_IMPORTS)


_SOLUTES = {"10 atoms": _SMALL_MOLECULE, "21 atoms": "CC(=O)Nc1ccc(F)cc1OC#C"}
_SCF_REASON = "most of it is the matrix products of two SCFs; see the SCF engine"


@register_case(
    "solvref pcm", {"10 new atoms": _SMALL_MOLECULE}, "imports, and PySCF's integrals", _SCF_REASON
)
def _measure_new_pcm_command(smiles: str) -> CostAndBound:
    cost = profile_command("solvref", "pcm", smiles, "water")
    return cost, time_imports(
        *CHEMISTRY_IMPORTS, "pyscf.dft", "tblite.interface"
    ) + _measure_pcm_components(smiles)[1]


@register_case("pcm.components", _SOLUTES, "PySCF's integrals", _SCF_REASON)
def _measure_pcm_components(smiles: str) -> CostAndBound:
    require_packages("qm", "pyscf")
    from pyscf.gto import moleintor

    with record_durations(moleintor, "getints") as durations:
        return profile_call(pcm.components, smiles, "water"), sum(durations)


@register_case(
    "the SCF engine",
    {"10 atoms": _SMALL_MOLECULE},
    "plain PySCF: the same fitting, grid and cavity",
)
def _measure_scf_engine(smiles: str) -> CostAndBound:
    require_packages("qm", "pyscf")
    from solvref.pcm.calculation import Calculation
    from solvref.pcm.engine.levels import LEVELS
    from solvref.pcm.engine.solute import Solute
    from solvref.studies.pcm import direct

    solute, level = Solute.from_smiles(smiles, geometry.get_geometry(smiles)), LEVELS["b3lyp"]
    cost = profile_call(lambda: Calculation(solute, level).compute_components("cpcm", 78.355))
    return cost, time_call(
        direct.compute_cpcm_energy, solute, level, 78.355, fine=False, fitted=True
    )


def _measure_regeneration(modules: tuple[str, ...], arguments: str) -> CostAndBound:
    return profile_command("solvref", "regenerate", *arguments.split(), "--check"), time_imports(
        *modules
    )


# For each target: the description of the input, the options, the imports and the main cost.
_REGENERATIONS = {
    "tables": (
        "FreeSolv alone",
        "freesolv",
        CHEMISTRY_IMPORTS,
        "curating the rows, and drawing folds",
    ),
    "solvents": (
        "all",
        "",
        (*CHEMISTRY_IMPORTS, "thermo"),
        "thermo's correlations, and the estimators",
    ),
    "sites": (
        "a sample of 5",
        "--sample 5",
        CHEMISTRY_IMPORTS,
        "AmberTools, as for a new molecule",
    ),
    "rism": ("a sample of 5", "--sample 5", CHEMISTRY_IMPORTS, "solving each pair's solvent"),
    "pcm": (
        "a sample of 1",
        "--sample 1 --tier 1",
        (*CHEMISTRY_IMPORTS, "pyscf.dft"),
        "the SCF engine",
    ),
    "entries": (
        "3 of mean",
        "--model mean --sample 3",
        (*SCORING_IMPORTS, "sklearn.base"),
        "the folds",
    ),
    "reported": ("all", "", SCORING_IMPORTS, "scoring each method"),
}
for _name, (_size, _options, _modules, _reason) in _REGENERATIONS.items():
    register_case(
        f"solvref regenerate {_name}", {_size: f"{_name} {_options}"}, "imports", _reason
    )(partial(_measure_regeneration, _modules))
