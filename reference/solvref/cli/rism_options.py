"""The options that ``solvref rism`` and ``solvref rism3d`` share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from solvdata.errors import InvalidInputError


def _parse_temperature(text: str) -> float:
    """Return K. A bare number has no lower limit here, unlike a row's, so liquid argon is valid."""
    try:
        return float(text)
    except ValueError:
        from solvdata.io.temperature import parse_temperature
    try:
        kelvin = parse_temperature(text)
    except InvalidInputError as error:
        raise typer.BadParameter(str(error)) from None
    if kelvin is None:
        raise typer.BadParameter(f"Expected a temperature, such as 298 or 25C; got {text!r}.")
    return kelvin


InputOption = Annotated[
    Path | None,
    typer.Option("--input", help="Explicit sites: JSON, or rism1d's .inp."),
]
XyzOption = Annotated[Path | None, typer.Option(help="The solute's geometry.")]
PrmtopOption = Annotated[Path | None, typer.Option(help="The solute, as an Amber topology.")]
CoordinatesOption = Annotated[Path | None, typer.Option(help="The coordinates for --prmtop.")]
DensityOption = Annotated[float | None, typer.Option(help="The solvent's, in g/cm³.")]
TemperatureOption = Annotated[
    float | None,
    typer.Option(
        parser=_parse_temperature,
        metavar="<str>",
        help="In K, or with its unit, as in 60C. Default: 298.",
    ),
]
TheoryOption = Annotated[str | None, typer.Option(help="xrism (default) or drism.")]
PermittivityOption = Annotated[float | None, typer.Option(help="The solvent's, for DRISM.")]
AttractionOption = Annotated[
    str | None,
    typer.Option(
        help="The solvent's attraction factor, from -1 to 1, or factors such as "
        "ethanol:0.9,water:1. Default: that of each pure liquid at 298 K.",
    ),
]


def select_given_options(**options: Any) -> dict[str, Any]:
    """Drop the absent options, so that the library's defaults apply to them.

    Parameters
    ----------
    **options
        The value of each option, or None if it is absent.

    Returns
    -------
    dict
    """
    return {name: value for name, value in options.items() if value is not None}
