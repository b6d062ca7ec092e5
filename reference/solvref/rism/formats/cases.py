"""A calculation on explicit sites, and its JSON format."""

import json
from collections import Counter
from dataclasses import dataclass, field
from typing import Self

from pydantic import Field

from solvref.rism.core.closures import Closure, ClosureRule
from solvref.rism.core.errors import InputError
from solvref.rism.core.fluids import Fluid, Mixture, Solvent, Species
from solvref.rism.core.grid import Grid
from solvref.rism.core.molecules import Molecule, Site
from solvref.rism.rism1d.solute import Solution, solve
from solvref.rism.rism1d.solvent import DEFAULT_TOLERANCE, SolvedSolvent, solve_solvent

from .parsing import FilePath, StrictSchema, prefix_errors, read_text


class _SiteSchema(StrictSchema):
    name: str = ""
    sigma: float
    epsilon: float
    charge: float
    xyz: list[float]
    mass: float = 0.0


def _build_molecule(sites: list[_SiteSchema]) -> Molecule:
    return Molecule(
        [
            Site(site.name or str(site_number), **site.model_dump(exclude={"name"}))
            for site_number, site in enumerate(sites, 1)
        ]
    )


class _MoleculeSchema(StrictSchema):
    name: str = ""
    sites: list[_SiteSchema]


class _SpeciesSchema(_MoleculeSchema):
    density: float
    attraction: float | None = None


class _SolventSchema(StrictSchema):
    name: str = ""
    sites: list[_SiteSchema] | None = None
    density: float | None = None
    species: list[_SpeciesSchema] | None = None
    attraction: float = 1.0
    permittivity: float | None = None

    def build_pure_solvent(self, temperature: float, permittivity: float | None) -> Solvent:
        if self.sites is None or self.density is None:
            missing_key = "sites" if self.sites is None else "density"
            raise InputError(f"solvent.{missing_key}: Field required.")
        with prefix_errors("solvent"):
            molecule = _build_molecule(self.sites)
        return Solvent(
            molecule, self.density, temperature, self.attraction, permittivity=permittivity
        )

    def build_mixture(self, temperature: float, permittivity: float | None) -> Mixture:
        if self.sites is not None or self.density is not None:
            raise InputError(
                "solvent: 'species' conflicts with 'sites' and 'density'; give those for each "
                "species."
            )
        species, factors = [], []
        for index, entry in enumerate(self.species or []):
            with prefix_errors(f"solvent.species.{index}"):
                species.append(Species(_build_molecule(entry.sites), entry.density))
            factors.append(self.attraction if entry.attraction is None else entry.attraction)
        attraction = factors[0] if len(set(factors)) == 1 else factors
        return Mixture(species, temperature, attraction, permittivity)


class _GridSchema(StrictSchema):
    points: int = Field(strict=False)  # some programs write 2048 as 2048.0
    radius: float


class _CaseSchema(StrictSchema):
    temperature: float = 298.0
    closure: str | float = "kh"
    theory: str = "xrism"
    permittivity: float | None = None
    grid: _GridSchema | None = None
    solvent: _SolventSchema
    solute: _MoleculeSchema | None = None

    def build_fluid(self) -> Fluid:
        permittivity = self._resolve_permittivity()
        if self.solvent.species is None:
            return self.solvent.build_pure_solvent(self.temperature, permittivity)
        return self.solvent.build_mixture(self.temperature, permittivity)

    def _resolve_permittivity(self) -> float | None:
        """Return the permittivity, which may be given at the top level or in the solvent."""
        values = {self.permittivity, self.solvent.permittivity} - {None}
        match self.theory.strip().lower():
            case "xrism" if values:
                raise InputError(
                    f"permittivity={values.pop()} needs theory='drism'; XRISM takes none."
                )
            case "xrism":
                return None
            case "drism" if len(values) != 1:
                raise InputError(f"theory='drism' needs one permittivity, not {len(values)}.")
            case "drism":
                return values.pop()
        raise InputError(f"theory must be 'xrism' or 'drism', not {self.theory!r}.")


def _check_unique_keys(items: list[tuple[str, object]]) -> None:
    for key, count in Counter(key for key, _ in items).items():
        if count > 1 and key.lower() not in StrictSchema.ignored_keys:
            raise InputError(f"The key {key!r} is given {count} times.")


@dataclass(frozen=True)
class Case:
    """The complete input of a calculation.

    Parameters
    ----------
    solute : Molecule or None
        The solute, or None to solve only the solvent.
    solvent : Solvent or Mixture
        The solvent and its state.
    closure, grid, tolerance
        As for `solvref.rism.solve_solvent`.
    species_names : tuple of str
        The name that the file gives to each species of the solvent; empty where it gives none.
    """

    solute: Molecule | None
    solvent: Fluid
    closure: Closure = "kh"
    grid: Grid | None = None
    tolerance: float = DEFAULT_TOLERANCE
    species_names: tuple[str, ...] = field(default=(), compare=False)

    @classmethod
    def read(cls, path: FilePath) -> Self:
        """Read a JSON file in the format that docs/solver.md describes.

        Parameters
        ----------
        path : path-like
            The input file. Its keys are case-insensitive.

        Returns
        -------
        Case

        Raises
        ------
        InputError
            If a key is unknown, missing or repeated, or a value is invalid.
        """
        text = read_text(path)
        with prefix_errors(path):
            fields = _CaseSchema.model_validate_json(text)
            # pydantic would silently keep the last value of a repeated key.
            json.loads(text, object_pairs_hook=_check_unique_keys)
            with prefix_errors("solute"):
                solute = _build_molecule(fields.solute.sites) if fields.solute else None
            grid = Grid(fields.grid.points, fields.grid.radius) if fields.grid else None
            fluid, closure = fields.build_fluid(), ClosureRule.parse(fields.closure).name
            species = fields.solvent.species
            names = tuple(entry.name for entry in species) if species else (fields.solvent.name,)
            return cls(solute, fluid, closure, grid, species_names=names)

    def solve_solvent(self) -> SolvedSolvent:
        """Solve the solvent with this case's closure, grid and tolerance."""
        return solve_solvent(
            self.solvent, self.grid, closure=self.closure, tolerance=self.tolerance
        )

    def solve(self) -> Solution | SolvedSolvent:
        """Solve the solute or, if there is none, the solvent."""
        solved_solvent = self.solve_solvent()
        return solved_solvent if self.solute is None else solve(self.solute, solved_solvent)
