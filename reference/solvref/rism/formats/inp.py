"""The input of AmberTools' ``rism1d`` (.inp): Fortran namelists, with its defaults and units."""

import contextlib
import io
import logging
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import f90nml

from solvdata.constants import AVOGADRO
from solvref.rism.core.closures import Closure, ClosureRule
from solvref.rism.core.dielectric import align_with_dipole
from solvref.rism.core.errors import InputError
from solvref.rism.core.fluids import Mixture, Species
from solvref.rism.core.grid import Grid
from solvref.rism.core.validation import validate_number
from solvref.rism.rism1d.solvent import DEFAULT_TOLERANCE

from .cases import Case
from .mdl import read_mdl, read_model_name
from .parsing import FilePath, StrictSchema, prefix_errors, read_text

logger = logging.getLogger(__name__)

MIN_TOLERANCE = 1e-10  # on Amber's long grids, rounding errors leave a residual not far below it

_DEPRECATED_NAMES = {
    "closur": "closure",
    "outlst": "outlist",
    "routup": "rout",
    "toutup": "kout",
    "kshow": "progress",
    "nis": "mdiis_nvec",
    "maxste": "maxstep",
    "delvv": "mdiis_del",
    "tolvv": "tolerance",
    "temper": "temperature",
}
_UNSET_VALUES = (None, "", -1)  # of a deprecated option
# The factors to molecules per Å³. A mass density is also divided by the molar mass in g/mol.
_NUMBER_DENSITY_UNITS = {"M": AVOGADRO * 1e-27, "mM": AVOGADRO * 1e-30, "1/A^3": 1.0}
_MASS_DENSITY_UNITS = {"g/cm^3": AVOGADRO * 1e-24, "kg/m^3": AVOGADRO * 1e-27}
_NAMELIST_START = r"[&$](?:parameters|species)\b"
# A comment, or a namelist up to the / or &END that closes it.
_COMMENT_OR_NAMELIST = re.compile(
    rf"""[!#].*|{_NAMELIST_START}(?:'[^']*'|"[^"]*"|[!#].*|[^/&$])*+.""", re.IGNORECASE
)


class _ParametersNamelist(StrictSchema):
    # These control rism1d's iteration or select its reports. None changes the solution.
    ignored_keys = tuple(
        "outlist kout mdiis_nvec mdiis_del mdiis_restart ksave progress maxstep extra_precision "
        "exchem_pr exchem_sc exchem_sm selftest entropicdecomp".split()
    )

    theory: str = "DRISM"
    closure: str = "KH"
    closure_order: int = 3
    nr: int = 16384
    dr: float = 0.025
    rout: float = 0.0
    tolerance: float = 1e-12
    smear: float = 1.0
    adbcor: float = 0.5
    temperature: float = 298.15
    dieps: float | None = None
    nsp: int | None = None

    @property
    def uses_closure_order(self) -> bool:
        return self.closure.strip().upper() in ("PSE", "PSEN")

    def resolve_closure(self) -> Closure:
        name = self.closure.strip().upper()
        if not re.fullmatch(r"KH|HNC|PSE.*", name):  # ClosureRule would read a number as C
            raise InputError(f"CLOSURE={name} is not supported. Use KH, HNC or PSE-n.")
        if self.uses_closure_order:
            name = f"pse{self.closure_order}"
        return ClosureRule.parse(name).name

    def resolve_permittivity(self, species: list[Species]) -> float | None:
        """Return DRISM's permittivity, or None where ``rism1d`` solves XRISM."""
        if (theory := self.theory.strip().upper()) not in ("XRISM", "DRISM"):
            raise InputError(f"THEORY must be XRISM or DRISM, not {self.theory!r}.")
        if theory == "XRISM":
            return None
        if self.dieps is None:
            raise InputError("DRISM, which is the default THEORY, needs DIEPS.")
        if any(align_with_dipole(entry.molecule).moment for entry in species):
            return self.dieps
        if self.dieps != 1:
            logger.warning(
                "No species has a dipole, so the permittivity is 1, as in rism1d, not DIEPS=%g.",
                self.dieps,
            )
        return None


class _SpeciesNamelist(StrictSchema):
    ignored_keys = ()

    density: float
    model: str
    units: str = "M"
    chg_scale: float = 1.0

    def find_model(self, input_directory: Path) -> Path:
        name = self.model.strip()
        for path in (input_directory / name, Path(name)):
            if path.is_file():
                return path
        raise InputError(
            f"MODEL={name!r} is in neither the input's directory nor the working directory."
        )

    def read_species(self, model_path: Path) -> Species:
        units, known_units = self.units.strip(), _NUMBER_DENSITY_UNITS | _MASS_DENSITY_UNITS
        if units not in known_units:
            raise InputError(f"UNITS must be one of {', '.join(known_units)}, not {units!r}.")
        # The density is a placeholder, because its conversion may need the model's mass.
        species = read_mdl(model_path, 1e-3, self.chg_scale)
        density = self.density * known_units[units]
        if units in _MASS_DENSITY_UNITS:
            molar_mass = sum(site.mass for site in species.molecule.sites)
            density /= validate_number("The model's mass (g/mol)", molar_mass, 0.1, 1e6)
        return replace(species, density=density)


def _parse_namelists(text: str) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """Return the options of &PARAMETERS, and those of each &SPECIES."""
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # f90nml prints its state on a failure
            groups = [(str(name), dict(group)) for name, group in f90nml.reads(text).items()]
    except ValueError, AssertionError, StopIteration, LookupError, TypeError:
        raise InputError(
            "The namelists cannot be parsed. Check the quotes and each closing /."
        ) from None
    names = [name for name, _ in groups]
    if names.count("parameters") != 1 or set(names) != {"parameters", "species"}:
        listing = ", ".join(f"&{name.upper()}" for name in names) or "no namelist"
        raise InputError(f"Expected one &PARAMETERS and at least one &SPECIES, but got {listing}.")
    _check_no_truncated_options(text)
    return dict(groups)["parameters"], [group for name, group in groups if name == "species"]


def _check_no_truncated_options(text: str) -> None:
    """Reject options after an unquoted /, as in DR=1/40, where Fortran ends the namelist."""
    option_names = [
        *_DEPRECATED_NAMES,
        *_ParametersNamelist.ignored_keys,
        *_ParametersNamelist.model_fields,
        *_SpeciesNamelist.model_fields,
    ]
    start = re.search(_NAMELIST_START, text, re.IGNORECASE)
    remainder = _COMMENT_OR_NAMELIST.sub("\0", text[start.start() :] if start else "")
    pattern = rf"(?<=\0)[\d.]+|\b({'|'.join(option_names)})\s*=\s*[^\s,\0]*"
    if match := re.search(pattern, remainder, re.IGNORECASE):
        raise InputError(
            f"{match[0]!r} comes after the / that closes its namelist, and would be ignored. "
            "Move it, or put a ! before it."
        )


def _replace_deprecated_names(options: dict[str, Any]) -> dict[str, Any]:
    """Rename deprecated options. As in ``rism1d``, one overrides a default under the new name."""
    renamed = {name: value for name, value in options.items() if name not in _DEPRECATED_NAMES}
    for old_name, new_name in _DEPRECATED_NAMES.items():
        if options.get(old_name) in _UNSET_VALUES:
            continue
        if new_name in renamed and new_name in _ParametersNamelist.model_fields:
            _check_override(old_name, options[old_name], new_name, renamed[new_name])
        renamed[new_name] = options[old_name]
    return renamed


def _check_override(old_name: str, old_value: Any, new_name: str, new_value: Any) -> None:
    """Accept an option under both names if the values agree, or the new name has its default."""
    if isinstance(old_value, str) and isinstance(new_value, str):
        old_value, new_value = old_value.strip().upper(), new_value.strip().upper()
    if old_value == new_value:
        return
    old_option, new_option = f"{old_name.upper()}={old_value}", f"{new_name.upper()}={new_value}"
    if new_value != _ParametersNamelist.model_fields[new_name].default:
        raise InputError(f"{new_option} conflicts with its old name, {old_option}; give only one.")
    logger.warning("%s overrides %s, as in rism1d.", old_option, new_option)


def _read_all_species(
    groups: list[dict[str, Any]], input_directory: Path
) -> tuple[list[Species], list[Path]]:
    """Return each species, and the path of its model."""
    species, model_paths, charge_scale = [], [], 1.0
    for species_number, group in enumerate(groups, 1):
        with prefix_errors(f"species {species_number}"):
            namelist = _SpeciesNamelist.model_validate({"chg_scale": charge_scale} | group)
            model_paths.append(namelist.find_model(input_directory))
            species.append(namelist.read_species(model_paths[-1]))
        charge_scale = namelist.chg_scale  # in rism1d it persists until it is set again
    return species, model_paths


@dataclass(frozen=True)
class Rism1dInput:
    """The content of an input file of ``rism1d``.

    Attributes
    ----------
    case : Case
        The solvent's calculation.
    smear : float
        The Coulomb splitting length in Å, for `write_xvv`.
    table_radius : float or None
        The largest r in Å for `write_table`; None for the whole grid.
    ignored_options : tuple of str
        The names of the file's options that have no effect on this solver.
    model_paths : tuple of Path
        The .mdl files that were read.
    """

    case: Case
    smear: float
    table_radius: float | None
    ignored_options: tuple[str, ...]
    model_paths: tuple[Path, ...]

    @classmethod
    def read(cls, path: FilePath) -> Self:
        """Read an .inp file and the models that it names.

        Parameters
        ----------
        path : path-like
            The input file.

        Returns
        -------
        Rism1dInput

        Raises
        ------
        InputError
            If the file is invalid, or has an unsupported option that would change the result.
        """
        text, path = read_text(path), Path(path)
        with prefix_errors(path):
            raw_options, species_groups = _parse_namelists(text)
            options = _replace_deprecated_names(raw_options)
            if "closure_coeff" in options:
                raise InputError("CLOSURE_COEFF is not supported, nor is its closure, MV0.")
            if (nbfix_path := path.with_suffix(".nbfix")).exists():
                raise InputError(
                    f"NBFIX is not supported, and rism1d would read {nbfix_path.name}."
                )
            parameters = _ParametersNamelist.model_validate(options)
            species, model_paths = _read_all_species(species_groups, path.parent)
            if parameters.nsp not in (None, len(species)):
                raise InputError(f"NSP is {parameters.nsp}, but there are {len(species)} &SPECIES.")

            permittivity = parameters.resolve_permittivity(species)
            case = Case(
                solute=None,
                solvent=Mixture(
                    species,
                    parameters.temperature,
                    permittivity=permittivity,
                    smoothing=parameters.adbcor,
                ),
                closure=parameters.resolve_closure(),
                grid=Grid(parameters.nr, parameters.nr * parameters.dr),
                tolerance=min(max(parameters.tolerance, MIN_TOLERANCE), DEFAULT_TOLERANCE),
                species_names=tuple(map(read_model_name, model_paths)),
            )
            ignored_keys = set(parameters.ignored_keys)
            if permittivity is None:
                ignored_keys |= {"dieps", "adbcor"}
            if not parameters.uses_closure_order:
                ignored_keys.add("closure_order")
            return cls(
                case=case,
                smear=validate_number("SMEAR", parameters.smear, 0.01, 10),
                table_radius=validate_number("ROUT", parameters.rout, 0, 1e6) or None,
                ignored_options=tuple(key.upper() for key in options if key in ignored_keys),
                model_paths=tuple(model_paths),
            )
