"""Comparison of our GF SFEDs with those that Conn et al. published. It uses no measured ΔG."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from itertools import product

import numpy as np
import pandas as pd
from rdkit import Chem
from rdkit.Chem import rdForceFieldHelpers, rdMolDescriptors, rdPartialCharges

import solvdata
from solvref import rism
from solvref.chem.conformers import copy_with_coordinates, generate_conformers, molecule
from solvref.rism.molecular import amber, parameters, sites
from solvref.rism.molecular.states import build_liquid

_HYDROXYL = Chem.MolFromSmarts("[#8][#1]")


def _compare_curves(curve: np.ndarray, published_curve: np.ndarray) -> dict[str, float]:
    return {
        "correlation": np.corrcoef(curve, published_curve)[0, 1],
        "error": float(np.linalg.norm(curve - published_curve) / np.linalg.norm(published_curve)),
    }


def _extract_curves(table: pd.DataFrame) -> np.ndarray:
    return table.filter(like="sfed_").to_numpy(dtype=float)


def _has_hydroxyl(smiles: str) -> bool:
    return bool(molecule(smiles).HasSubstructMatch(_HYDROXYL))


def _classify_solute(smiles: str) -> str:
    if smiles == "O":
        return "water"
    if _has_hydroxyl(smiles):
        return "with OH"
    rotatable_bond_count = rdMolDescriptors.CalcNumRotatableBonds(Chem.MolFromSmiles(smiles))
    return "flexible" if rotatable_bond_count else "rigid"


def compare_with_published() -> pd.DataFrame:
    """Compare the stored SFED of each pair of ``conn2024`` with the published one.

    Returns
    -------
    DataFrame
        One row per pair: ``pair_id``, ``solute``, ``solvent``, ``kind`` (the solute's class),
        ``correlation`` (Pearson's, over the 160 points), ``error`` (the norm of the difference,
        relative to that of the published curve), and ``ours`` and ``published`` (the integrals of
        the curves to 8 Å, in kcal/mol).
    """
    pairs = solvdata.pairs("conn2024")[["pair_id", "solute", "solvent"]]
    curves = _extract_curves(solvdata.rism(pairs))
    published_curves = _extract_curves(solvdata.load_published_sfeds(pairs))
    spacing = rism.SFED_R[1] - rism.SFED_R[0]
    return (
        pairs.assign(kind=pairs["solute"].map(cache(_classify_solute)))
        .join(pd.DataFrame(map(_compare_curves, curves, published_curves, strict=True)))
        .assign(ours=curves.sum(axis=1) * spacing, published=published_curves.sum(axis=1) * spacing)
    )


def summarise_comparison(comparison: pd.DataFrame) -> pd.DataFrame:
    """Compute medians over all pairs, over each class of solute and over each solvent.

    Parameters
    ----------
    comparison : DataFrame
        The comparison of the stored with the published SFEDs, one row per pair.

    Returns
    -------
    DataFrame
        ``group``, the number of ``pairs``, and the median ``correlation``, ``error`` and
        ``integral_shift`` (kcal/mol).
    """
    groups = [("all", comparison), *comparison.groupby("kind"), *comparison.groupby("solvent")]
    return pd.DataFrame(
        {
            "group": name,
            "pairs": len(rows),
            "correlation": rows["correlation"].median(),
            "error": rows["error"].median(),
            "integral_shift": (rows["ours"] - rows["published"]).median(),
        }
        for name, rows in groups
    )


def _load_conformer(smiles: str) -> Chem.Mol:
    return copy_with_coordinates(
        molecule(smiles), sites.get_atom_parameters(smiles)[["x", "y", "z"]].to_numpy(dtype=float)
    )


def _compute_gasteiger_charges(mol: Chem.Mol) -> np.ndarray:
    rdPartialCharges.ComputeGasteigerCharges(mol)
    return np.array([atom.GetDoubleProp("_GasteigerCharge") for atom in mol.GetAtoms()])


def _compute_mmff94_charges(mol: Chem.Mol) -> np.ndarray:
    """Return zeros for the few small molecules that MMFF94 cannot type."""
    properties = rdForceFieldHelpers.MMFFGetMoleculeProperties(mol)
    if not properties:
        return np.zeros(mol.GetNumAtoms())
    return np.array([properties.GetMMFFPartialCharge(i) for i in range(mol.GetNumAtoms())])


def _compute_optimised_am1_bcc_charges(mol: Chem.Mol) -> np.ndarray:
    return amber.run_am1_bcc(mol, optimise=True)[1]


def _build_default_molecules(smiles: str) -> list[rism.Molecule]:
    return [sites.build_molecule_sites(smiles)]


def _build_with_core(core: tuple[float, float], smiles: str) -> list[rism.Molecule]:
    return [sites.build_sites_from_atoms(sites.get_atom_parameters(smiles), core=core)]


def _build_with_charges(
    compute_charges: Callable[[Chem.Mol], np.ndarray], smiles: str
) -> list[rism.Molecule]:
    mol = _load_conformer(smiles)
    charges = parameters.equalise_charges(mol, compute_charges(mol))
    return [sites.build_sites_from_atoms(sites.get_atom_parameters(smiles).assign(charge=charges))]


def _build_with_gaff2(smiles: str) -> list[rism.Molecule]:
    parameters_by_type = amber.read_lennard_jones_parameters("gaff2")
    atom_types = amber.assign_atom_types(_load_conformer(smiles), "gaff2")
    sigma, epsilon = np.array([parameters_by_type[name] for name in atom_types]).T
    return [
        sites.build_sites_from_atoms(
            sites.get_atom_parameters(smiles).assign(sigma=sigma, epsilon=epsilon)
        )
    ]


def _build_with_conformers(smiles: str) -> list[rism.Molecule]:
    atoms = sites.get_atom_parameters(smiles)
    coordinates = map(np.transpose, generate_conformers(smiles, 5)[:3])
    return [sites.build_sites_from_atoms(atoms.assign(x=x, y=y, z=z)) for x, y, z in coordinates]


@dataclass(frozen=True, slots=True)
class _Variant:
    """A variant of the protocol. Of several candidate molecules, the closest curve counts."""

    build_molecules: Callable[[str], list[rism.Molecule]] = _build_default_molecules
    density_factor: float = 1.0
    solve_solvent: Callable[[rism.Solvent], rism.SolvedSolvent] = rism.stabilise


def _solve_with_full_attraction_if_stable(solvent: rism.Solvent) -> rism.SolvedSolvent:
    try:
        return rism.solve_solvent(solvent)
    except rism.SpinodalError:
        return rism.stabilise(solvent)


VARIANTS = {
    "ours": _Variant(),
    "AM1-BCC after AM1 optimisation": _Variant(
        partial(_build_with_charges, _compute_optimised_am1_bcc_charges)
    ),
    "MMFF94 charges": _Variant(partial(_build_with_charges, _compute_mmff94_charges)),
    "Gasteiger charges": _Variant(partial(_build_with_charges, _compute_gasteiger_charges)),
    "GAFF2 Lennard-Jones values": _Variant(_build_with_gaff2),
    **{
        f"core σ {sigma}, ε {epsilon}": _Variant(partial(_build_with_core, (sigma, epsilon)))
        for sigma, epsilon in [(0.4, 0.046), (0.5, 0.046), (0.7, 0.0157), (1.07, 0.0157)]
    },
    "density 3% lower": _Variant(density_factor=0.97),
    "density 3% higher": _Variant(density_factor=1.03),
    "full attraction wherever stable": _Variant(
        solve_solvent=_solve_with_full_attraction_if_stable
    ),
    "closest of 3 conformers": _Variant(_build_with_conformers),
}


def evaluate_variants(sample_size: int, seed: int, on_variant: Callable[[], None]) -> pd.DataFrame:
    """Compare the SFEDs of each of `VARIANTS` with the published ones. Requires AmberTools.

    Parameters
    ----------
    sample_size : int
        The number of pairs to sample from ``conn2024``.
    seed : int
        The seed of the sample.
    on_variant : callable
        Called after each variant.

    Returns
    -------
    DataFrame
        For each ``variant``, the median ``correlation`` and ``error``, and ``hydroxyl_error``: the
        median error of the pairs in which the core of a hydroxyl hydrogen matters.
    """
    amber.find_antechamber()
    pairs = solvdata.pairs("conn2024")
    pairs = pairs.sample(min(sample_size, len(pairs)), random_state=seed, ignore_index=True)
    published_curves = _extract_curves(solvdata.load_published_sfeds(pairs))
    is_polar = pairs["solute"].str.contains("[NOno]")
    involves_hydroxyl = pairs["solute"].map(_has_hydroxyl) | (
        pairs["solvent"].map(_has_hydroxyl) & is_polar
    )

    # Most variants leave most molecules unchanged, so their solutions are reused.
    solve_solvent = cache(lambda solver, solvent: solver(solvent))
    compute_curve = cache(lambda solute, solvent: rism.solve(solute, solvent).sfed.gf)
    rows = []
    for name, variant in VARIANTS.items():
        build_molecules, closest_matches = cache(variant.build_molecules), []
        for solute, solvent, published_curve in zip(
            pairs["solute"], pairs["solvent"], published_curves, strict=True
        ):
            density = build_liquid(solvent).density * variant.density_factor
            solved_solvents = [
                solve_solvent(variant.solve_solvent, rism.Solvent(candidate, density))
                for candidate in build_molecules(solvent)
            ]
            matches = [
                _compare_curves(compute_curve(*pair), published_curve)
                for pair in product(build_molecules(solute), solved_solvents)
            ]
            closest_matches.append(min(matches, key=lambda match: match["error"]))
        table = pd.DataFrame(closest_matches)
        hydroxyl_error = table["error"][involves_hydroxyl].median()
        rows.append({"variant": name, **table.median(), "hydroxyl_error": hydroxyl_error})
        on_variant()
    return pd.DataFrame(rows)
