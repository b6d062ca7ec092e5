"""The network's features, for each *group*: a heavy atom of the solute with its hydrogens."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.preprocessing import StandardScaler

from solvdata.errors import build_unknown_name_error
from solvdata.schema import PAIR_COLUMNS
from solvref.featurisers import RismAtoms
from solvref.models.transfers import canonicalise_solvent2
from solvref.rism.molecular.curves import INTEGRALS

INPUT_BLOCKS = ("integrals", "components", "molecule", "solvent")
LINEAR_TERMS = ("repulsion", "dispersion", "coulomb", "heavy_atoms")
_ELEMENTS = ("C", "N", "O", "F", "Cl", "Br", "I", "S", "P")
_PRINCIPAL_COMPONENT_COUNTS = {"heavy": 32, "hydrogens": 16, "molecule": 6}


def _build_sum_operator(row_indices: np.ndarray, weights: np.ndarray, row_count: int) -> csr_array:
    """Build the (row_count, item_count) matrix that adds each weighted item to its row."""
    item_count = len(row_indices)
    return csr_array((weights, (row_indices, np.arange(item_count))), (row_count, item_count))


def _compute_atom_features(atoms: pd.DataFrame, mean_operator: csr_array) -> pd.DataFrame:
    """Add the derived features. `mean_operator` (pair_count, atom_count) averages over a solute."""
    # A constant potential has no effect on a neutral molecule, and would mask each atom's part.
    mean_potential = mean_operator @ atoms["potential"].to_numpy()
    potential = atoms["potential"] - mean_potential[atoms["pair"]]
    return atoms.assign(
        epsilon=np.sqrt(atoms["epsilon"]),
        polarity=atoms["charge"] ** 2,
        potential=potential,
        coulomb=atoms["charge"] * potential,
        volume=atoms["volume"] * atoms["solvent_number_density"],  # in solvent molecules
        heavy_atoms=1.0 * (atoms["element"] != "H"),
        **{element: 1.0 * (atoms["element"] == element) for element in _ELEMENTS},
    )


def _compute_solvent_features(atoms: pd.DataFrame) -> pd.DataFrame:
    atom_count, density = atoms["solvent_atoms"], atoms["solvent_number_density"]
    self_solvation = atoms.filter(like="solvent_own_")
    coulomb = self_solvation["solvent_own_coulomb"]
    energy = coulomb + atoms["solvent_own_repulsion"] + atoms["solvent_own_dispersion"]
    return self_solvation.div(atom_count, axis=0).assign(
        size=np.log(atom_count),
        density=np.log(density),
        attraction=atoms["solvent_attraction"],
        compressibility=atoms["solvent_compressibility"],
        # Analogues of Hildebrand's solubility parameter and of its polar part.
        cohesion=np.sqrt(np.maximum(-density * energy, 0)),
        polar_cohesion=np.sqrt(np.maximum(-density * coulomb, 0)),
    )


def _check_names(kind: str, names: Collection[str], valid_names: Sequence[str]) -> None:
    for name in names:
        if name not in valid_names:
            raise build_unknown_name_error(kind, name, valid_names)


@dataclass(frozen=True, eq=False)
class AtomGroups:
    """The distinct groups of a table. Equivalent groups, and repeated pairs, are stored once.

    Attributes
    ----------
    features : DataFrame of shape (group_count, feature_count)
        The unscaled inputs of the networks.
    linear_terms : ndarray of shape (group_count, term_count)
        The inputs of the linear path.
    atom_indices : ndarray of shape (group_count,)
        The index of each group's heavy atom in its molecule.
    counts : csr_array of shape (row_count, group_count)
        How often each group occurs in each row. It is negative in ``solvent2``.
    is_from_gas : ndarray of shape (row_count,)
        Whether the row has no ``solvent2``.
    is_solved : ndarray of shape (row_count,)
        Whether RISM has a solution in each of the row's liquids.
    """

    features: pd.DataFrame
    linear_terms: np.ndarray
    atom_indices: np.ndarray
    counts: csr_array
    is_from_gas: np.ndarray
    is_solved: np.ndarray

    @classmethod
    def from_rows(
        cls, rows: pd.DataFrame, input_blocks: Collection[str], term_names: Sequence[str]
    ) -> Self:
        """Look up or solve each row's RISM results, and group them.

        Parameters
        ----------
        rows : DataFrame
            Validated rows, with a canonical ``solute`` and ``solvent``.
        input_blocks : collection of str
            A subset of `INPUT_BLOCKS`.
        term_names : sequence of str
            Names from `LINEAR_TERMS`, or of the atoms' integrals.
        """
        _check_names("input", input_blocks, INPUT_BLOCKS)
        _check_names("linear term", term_names, sorted({*LINEAR_TERMS, *INTEGRALS}))
        source = canonicalise_solvent2(rows)
        is_from_gas = source == ""
        # One solvation per row in its solvent, then one per transfer in its solvent2.
        solvations = pd.concat([rows, rows.assign(solvent=source)[~is_from_gas]])
        pair_indices, pairs = pd.MultiIndex.from_frame(solvations[list(PAIR_COLUMNS)]).factorize()
        atoms = RismAtoms().atoms(pairs.to_frame(name=PAIR_COLUMNS)).reset_index(names="pair")
        row_indices = np.r_[np.arange(len(rows)), np.flatnonzero(~is_from_gas)]
        signs = np.where(np.arange(len(row_indices)) < len(rows), 1.0, -1.0)
        pair_signs = csr_array((signs, (row_indices, pair_indices)), (len(rows), len(pairs)))
        failure_counts = np.bincount(row_indices, ~np.isin(pair_indices, atoms["pair"]))

        heavy_atoms = atoms[atoms["atom"] == atoms["heavy"]]
        multiplicities = heavy_atoms["count"].to_numpy(float)
        counts = pair_signs @ _build_sum_operator(heavy_atoms["pair"], multiplicities, len(pairs))
        features, terms = _compute_group_features(
            atoms, heavy_atoms, len(pairs), input_blocks, term_names
        )
        atom_indices = heavy_atoms["atom"].to_numpy()
        return cls(features, terms, atom_indices, counts, is_from_gas, failure_counts == 0)


def _compute_group_features(
    atoms: pd.DataFrame,
    heavy_atoms: pd.DataFrame,
    pair_count: int,
    input_blocks: Collection[str],
    term_names: Sequence[str],
) -> tuple[pd.DataFrame, np.ndarray]:
    """Compute the network's features and the linear terms of the group of each heavy atom."""
    solute_sizes = atoms.groupby("pair")["count"].transform("sum")
    atom_fractions = (atoms["count"] / solute_sizes).to_numpy()
    mean_operator = _build_sum_operator(atoms["pair"], atom_fractions, pair_count)
    atom_features = _compute_atom_features(atoms, mean_operator)
    group_keys = pd.MultiIndex.from_frame(heavy_atoms[["pair", "atom"]])
    group_indices = group_keys.get_indexer(pd.MultiIndex.from_frame(atoms[["pair", "heavy"]]))
    counts_in_group = atoms["count"].to_numpy() / heavy_atoms["count"].to_numpy()[group_indices]
    is_bonded_hydrogen = (atoms["atom"] != atoms["heavy"]).to_numpy()
    hydrogen_operator = _build_sum_operator(
        group_indices, counts_in_group * is_bonded_hydrogen, len(heavy_atoms)
    )
    hydrogen_counts = hydrogen_operator.sum(axis=1)

    def select_features(prefix: str, *extra_columns: str) -> pd.DataFrame:
        columns = ["sigma", "epsilon", "charge", *extra_columns]
        if "integrals" in input_blocks:
            columns += [*INTEGRALS, "coulomb"]
        if "components" in input_blocks:
            columns += [f"pc_{index + 1}" for index in range(_PRINCIPAL_COMPONENT_COUNTS[prefix])]
        return atom_features[columns].add_prefix(f"{prefix}_")

    def aggregate_by_group(operator: csr_array, table: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame(operator @ table.to_numpy(), heavy_atoms.index, table.columns)

    blocks = [
        select_features("heavy", *_ELEMENTS).loc[heavy_atoms.index],
        aggregate_by_group(hydrogen_operator, select_features("hydrogens"))
        .div(np.maximum(hydrogen_counts, 1), axis=0)
        .assign(hydrogens=hydrogen_counts),
    ]
    if "molecule" in input_blocks:
        molecule_features = (
            select_features("molecule", "polarity", "heavy_atoms", "N", "O")
            .drop(columns="molecule_charge")
            .assign(molecule_size=np.log(solute_sizes))
        )
        solute_mean_operator = mean_operator[heavy_atoms["pair"].to_numpy()]
        blocks.append(aggregate_by_group(solute_mean_operator, molecule_features))
    if "solvent" in input_blocks:
        blocks.append(_compute_solvent_features(heavy_atoms))
    sum_operator = _build_sum_operator(group_indices, counts_in_group, len(heavy_atoms))
    return pd.concat(blocks, axis=1), sum_operator @ atom_features[list(term_names)].to_numpy(float)


class ClippingScaler:
    """Clip features to their training range, standardise them, and compress their tails.

    Outside that range the networks' outputs are constant, and only the linear path extrapolates.

    Parameters
    ----------
    features : DataFrame of shape (group_count, feature_count)
        The features of the training groups.
    """

    def __init__(self, features: pd.DataFrame) -> None:
        values = features.to_numpy()
        scaler = StandardScaler().fit(values)
        self.is_component = np.array(features.columns.str.contains("_pc_"))
        # Full standardisation would amplify the noise in the last principal components.
        self.scale = np.where(self.is_component, np.sqrt(2 * scaler.scale_), scaler.scale_)
        self.mean, self.limits = scaler.mean_, (values.min(axis=0), values.max(axis=0))

    def transform(self, features: pd.DataFrame) -> np.ndarray:
        """Return the scaled features in single precision.

        Parameters
        ----------
        features : DataFrame of shape (group_count, feature_count)
            The features of any groups.
        """
        standardised = (features.to_numpy().clip(*self.limits) - self.mean) / self.scale
        values = standardised.astype(np.float32, order="C")
        return np.where(self.is_component, values, 2 * np.arcsinh(values / 2))
