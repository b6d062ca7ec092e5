"""The output of ``solvref rism``, as JSON data and as text."""

from dataclasses import asdict, dataclass
from itertools import compress, zip_longest
from typing import TYPE_CHECKING, Any

from solvbench.cli.console import print_table

if TYPE_CHECKING:
    from solvref.rism import Solution, SolvedSolvent

type Report = dict[str, Any]

_THERMODYNAMIC_KEYS = ("free_energy", "energy", "entropy")
_MAX_PRINTED_SHELLS = 10


@dataclass(frozen=True)
class SolventResult:
    """A solved solvent, with the settings that its input gives to the outputs.

    Attributes
    ----------
    solved : SolvedSolvent
        The solution.
    provenance : dict
        Entries for the report: the sources of the density and the permittivity, and the density
        in g/cm³ if it is known.
    smear : float
        The charge smearing length of an ``.xvv`` file, in Å.
    table_radius : float or None
        The largest distance in the CSV table, in Å; None for the whole grid.
    species_names : tuple of str
        The name of each species in the input. A species without one is numbered.
    species_smiles : tuple of str
        The canonical SMILES of each species, if the input was names or SMILES.
    """

    solved: SolvedSolvent
    provenance: dict[str, Any]
    smear: float = 1.0
    table_radius: float | None = None
    species_names: tuple[str, ...] = ()
    species_smiles: tuple[str, ...] = ()

    def get_unique_names(self) -> list[str]:
        """Return a distinct name for each species. If two are equal, all are numbered."""
        numbers = range(1, len(self.solved.solvent.species) + 1)
        names = [name or f"species {i}" for i, name in zip_longest(numbers, self.species_names)]
        if len(set(names)) == len(names):
            return names
        return [f"{name}#{number}" for number, name in enumerate(names, 1)]


def build_report(solution: Solution | SolvedSolvent, solvent_result: SolventResult) -> Report:
    """Collect the results that ``--json`` prints.

    Parameters
    ----------
    solution : Solution or SolvedSolvent
        The solute's solution, or the solvent's if there is no solute.
    solvent_result : SolventResult
        The solvent.

    Returns
    -------
    dict
        With an attraction factor below 1, the compressibility, the pressure, the volumes, the
        Kirkwood–Buff integrals and the structure factor are None, because it determines them.
    """
    from solvref.rism import SFED_R, Solution

    solved, fluid = solvent_result.solved, solution.solvent
    factors = fluid.attraction_factors
    names = solvent_result.get_unique_names()
    if isinstance(solution, Solution):
        results: Report = {
            **_format_thermodynamics(solution.free_energy, solution.energy, solution.entropy),
            "sfed": {name: sfed.tolist() for name, sfed in asdict(solution.sfed).items()},
            "r": SFED_R.tolist(),
            "partial_molar_volume": solution.partial_molar_volume,
        }
    else:
        results = _build_solvent_results(solvent_result)
    return results | {
        "temperature": fluid.temperature,
        "theory": fluid.theory,
        "closure": solution.closure,
        "number_density": fluid.density,
        "permittivity": solved.permittivity,
        **solvent_result.provenance,
        "compressibility": solved.compressibility if fluid.has_full_attraction else None,
        **_build_bulk_properties(solved, names),
        "coordination_numbers": list(map(asdict, solution.coordination_numbers)),
        "attraction": min(factors),
        "attraction_factors": dict(zip(names, factors, strict=True)),
        "merged": fluid.merged,
        "grid": asdict(solution.grid),
        "residual": solution.residual,
        "iterations": solution.iterations,
    }


def _build_solvent_results(solvent_result: SolventResult) -> Report:
    """Return the entries that only a solvent without a solute has."""
    from solvref.rism.formats.tables import extract_structure_factors

    solved, names = solvent_result.solved, solvent_result.get_unique_names()
    sites, thermodynamics = (
        solved.correlations.potential.rows,
        _compute_species_thermodynamics(solved),
    )
    species_reports = [
        {
            "name": names[index],
            "smiles": smiles,
            "sites": list(compress(sites.labels, sites.species_indices == index)),
            "number_density": species.density,
            **thermodynamics[index],
        }
        for index, (species, smiles) in enumerate(
            zip_longest(solved.solvent.species, solvent_result.species_smiles)
        )
    ]
    structure_factor = None
    if solved.solvent.has_full_attraction:
        k, curves = extract_structure_factors(solved)
        structure_factor = {"k": k.tolist()} | {pair: s.tolist() for pair, s in curves.items()}
    return (thermodynamics[0] if len(names) == 1 else {}) | {
        "species": species_reports,
        "structure_factor": structure_factor,
    }


def _build_bulk_properties(solved: SolvedSolvent, names: list[str]) -> Report:
    """Return the pressure, and the volumes and Kirkwood–Buff integrals by species' names."""

    def label_values(values: Any) -> Report:
        return dict(zip(names, values, strict=True))

    volumes, integrals = solved.partial_molar_volumes, solved.kirkwood_buff_integrals
    return {
        "pressure": solved.pressure,
        "partial_molar_volumes": None if volumes is None else label_values(volumes.tolist()),
        "kirkwood_buff_integrals": (
            None if integrals is None else label_values(map(label_values, integrals.tolist()))
        ),
    }


def _compute_species_thermodynamics(solved: SolvedSolvent) -> list[Report]:
    """Return the solvation of one molecule of each species, with its unscaled potential."""
    from solvref.rism import solve

    if solved.free_energy and solved.energy and solved.entropy:  # None with a factor below 1
        quantities = (solved.free_energy, solved.energy, solved.entropy)
        return list(map(_format_thermodynamics, *quantities, strict=True))
    solutions = (solve(species.molecule, solved) for species in solved.solvent.species)
    return [_format_thermodynamics(s.free_energy, s.energy, s.entropy) for s in solutions]


def _format_thermodynamics(*quantities: Any) -> Report:
    """Convert a free energy, an energy and an entropy to dictionaries by functional."""
    return {
        key: {name: value for name, value in asdict(quantity).items() if value is not None}
        for key, quantity in zip(_THERMODYNAMIC_KEYS, quantities, strict=True)
    }


def print_report(report: Report) -> None:
    """Print tables of the results, and the state and settings that gave them.

    Parameters
    ----------
    report : dict
        From `build_report`.
    """
    rows = []
    for entry in report.get("species", [report]):
        for functional, free_energy in entry["free_energy"].items():
            energy = entry["energy"].get(functional)
            terms = [None, None] if energy is None else [energy, free_energy - energy]
            label = functional.upper() + (f", {entry['name']}" if "species" in report else "")
            cells = ["" if value is None else f"{value:9.3f}" for value in (free_energy, *terms)]
            rows.append([label, *cells])
    print_table(["functional", "kcal/mol", "energy", "−T × entropy"], rows)
    if "species" in report:
        _print_species_table(report)
        _print_first_shells(report)

    mass_density = f"{report['density']:.4f} g/cm³, or " if "density" in report else ""
    print(
        f"Solved at {report['temperature']:g} K and {mass_density}{report['number_density']:.4g} "
        f"molecules per Å³ ({report['density_source']})."
    )
    source = f" ({report['permittivity_source']})" if "permittivity_source" in report else ""
    print(
        f"{report['theory'].upper()} with the closure {str(report['closure']).upper()}. The "
        f"solvent's permittivity is {report['permittivity']:.4g}{source}."
    )
    if report["compressibility"] is not None:
        print(f"The solvent's ρkTκ is {report['compressibility']:.3g}.")
    if "species" in report and report["pressure"] is not None:
        print(f"Its pressure in this theory is {report['pressure']:.4g} MPa.")
    if report.get("partial_molar_volume") is not None:
        print(f"Partial molar volume {report['partial_molar_volume']:.1f} Å³.")
    if report["attraction"] < 1:
        factors = report["attraction_factors"].items()
        listing = ", ".join(f"{factor:g} for {name}" for name, factor in factors)
        print(
            f"The solvent's attraction factor is {listing}. Below 1 it determines the "
            "compressibility, the pressure and the partial molar volumes, so those are not "
            "reported."
        )
    print(
        "Residual {residual:.0e} after {iterations} steps, on {grid[points]} points over "
        "{grid[radius]:g} Å.".format(**report)
    )
    if report["merged"]:
        print("This large solvent's sites with equal parameters are merged, so HNCB is inaccurate.")


def _print_species_table(report: Report) -> None:
    if (volumes := report["partial_molar_volumes"]) is None:
        return
    print("\nPartial molar volumes, and Kirkwood–Buff integrals G, in Å³ per molecule:")
    rows = [
        [name, *(f"{value:9.2f}" for value in (volumes[name], *integrals.values()))]
        for name, integrals in report["kirkwood_buff_integrals"].items()
    ]
    print_table(["species", "volume", *(f"G with {name}" for name in volumes)], rows)


def _print_first_shells(report: Report) -> None:
    """Print the shells with the highest peaks, in the order of the sites."""
    all_shells, species = report["coordination_numbers"], report["species"]
    highest = sorted(all_shells, key=lambda shell: -shell["peak_height"])[:_MAX_PRINTED_SHELLS]
    labels = {
        site: site if len(species) == 1 or site == entry["name"] else f"{site} of {entry['name']}"
        for entry in species
        for site in entry["sites"]
    }
    rows = [
        [labels[shell["site"]], labels[shell["neighbour"]]]
        + [f"{shell[key]:6.2f}" for key in ("peak_radius", "radius")]
        + [f"{shell['count']:7.3f}"]
        for shell in all_shells
        if shell in highest
    ]
    if rows:
        selection = f"the {len(rows)} highest of {len(all_shells)} peaks; --json has all"
        print(f"\nCoordination numbers{f' ({selection})' if len(rows) < len(all_shells) else ''}:")
        print_table(["around", "counting", "peak (Å)", "up to (Å)", "number"], rows)
    print()
