"""``solvref predict`` and ``solvref screen``."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import solvref
from solvbench.cli.console import JsonOption, print_json, print_message, print_table, show_progress
from solvdata.errors import InvalidInputError
from solvdata.files import check_writable

if TYPE_CHECKING:
    import pandas as pd

_OutputOption = Annotated[
    Path | None,
    typer.Option("--out", dir_okay=False, help="Write a .csv, .tsv, .xlsx, .json or .sdf file."),
]
_TemperatureOption = Annotated[
    str | None,
    typer.Option("--temperature", help="In K, or with its unit, as in 60C. Default: 298.15."),
]
_UnitOption = Annotated[str, typer.Option(help="kcal or kj, per mole.")]
_ParentOption = Annotated[
    bool, typer.Option("--parent", help="Take the neutral parent of a salt, hydrate or ion.")
]


def predict(
    solute: Annotated[str | None, typer.Argument(help="SMILES.")] = None,
    solvent: Annotated[str | None, typer.Argument(help="SMILES, or a common name.")] = None,
    solvent2: Annotated[str | None, typer.Argument(help="A second solvent, for log P.")] = None,
    input_path: Annotated[
        Path | None, typer.Option("--input", help="A CSV, .xlsx, .sdf or .smi file of solutes.")
    ] = None,
    solvents: Annotated[
        list[str] | None, typer.Option("--solvent", help="A solvent for every solute. Repeatable.")
    ] = None,
    second_solvent: Annotated[
        str | None, typer.Option("--solvent2", help="A second solvent for every row.")
    ] = None,
    temperature: _TemperatureOption = None,
    temperature_column: Annotated[
        str | None, typer.Option("--temperature-column", help="The input's column of temperatures.")
    ] = None,
    unit: _UnitOption = "kcal",
    parent: _ParentOption = False,
    jobs: Annotated[
        int | None,
        typer.Option(min=1, help="Processes for a long table. Default: one per core, up to 8."),
    ] = None,
    output_path: _OutputOption = None,
    as_json: JsonOption = False,
) -> None:
    """Predict a solvation free energy, with its uncertainty."""
    if solvent is not None and solvents:
        raise typer.BadParameter(
            f"--solvent={solvents[0]!r} conflicts with the argument SOLVENT; pass only one."
        )
    if (solute is None) == (input_path is None) or (solute and solvent is None and not solvents):
        raise typer.BadParameter("Give a SOLUTE and a SOLVENT, or --input FILE.")
    if solvent2 and second_solvent:
        raise typer.BadParameter("Give either SOLVENT2 or --solvent2.")
    if temperature_column is not None and input_path is None:
        raise typer.BadParameter("--temperature-column needs --input FILE.")
    from solvdata.io import formats

    if output_path:
        formats.check_output_format(output_path)
        check_writable(output_path, *filter(None, [input_path]))
    predict_pairs = partial(
        solvref.predict,
        solvent=solvents or solvent,
        solvent2=solvent2 or second_solvent,
        temperature=temperature,
        temperature_column=temperature_column,
        unit=unit,
        parent=parent,
        jobs=jobs,
    )
    if input_path:
        pairs = formats.read_pairs(input_path, with_solvents=not solvents)
        with show_progress("Pairs", len(pairs) * (len(solvents) if solvents else 1)) as advance:
            predictions = predict_pairs(pairs, progress_callback=advance)
    else:
        predictions = predict_pairs(solute or "")

    errors = predictions["error"].dropna()
    if output_path or as_json or len(errors) < len(predictions):
        _output_table(predictions, unit, output_path, as_json)
    if errors.empty:
        return
    message = errors.iloc[0]
    if input_path:
        location = f"{str(errors.index.name).capitalize()} {errors.index[0]}"
        message = f"{len(errors)} of {len(predictions)} rows have no answer. {location}, {message}"
    if len(errors) == len(predictions):
        raise InvalidInputError(message)
    print_message(message)


def screen(
    solute: Annotated[str, typer.Argument(help="SMILES.")],
    all_solvents: Annotated[
        bool, typer.Option("--all", help="Every known solvent, not just the common ones.")
    ] = False,
    temperature: _TemperatureOption = None,
    unit: _UnitOption = "kcal",
    parent: _ParentOption = False,
    plot_path: Annotated[
        Path | None, typer.Option("--plot", help="Plot the ranking: .png, .svg or .pdf.")
    ] = None,
    output_path: _OutputOption = None,
    as_json: JsonOption = False,
) -> None:
    """Rank solvents for one solute, the best first."""
    from solvbench import figures
    from solvdata.io import formats
    from solvref.prediction.cells import parse_temperature_argument

    if output_path:
        formats.check_output_format(output_path)
        check_writable(output_path)
    if plot_path:
        figures.check_format(plot_path)
        check_writable(plot_path)
    kelvin = parse_temperature_argument(temperature)
    ranking = solvref.screen(
        solute, temperature=kelvin, all_solvents=all_solvents, unit=unit, parent=parent
    )
    if plot_path:
        from solvref.prediction.plot import plot_ranking

        figures.save_figure(plot_ranking(ranking), plot_path)
    if not (output_path or as_json):
        print(f"{ranking['smiles'].iloc[0]} at {kelvin:g} K, with solubilities relative to ethanol")
        ranking = ranking.drop(columns=["smiles", "solvent_smiles"])
    _output_table(ranking, unit, output_path, as_json)


def _output_table(table: pd.DataFrame, unit: str, output_path: Path | None, as_json: bool) -> None:
    from solvdata.io import formats

    if output_path:
        formats.write_answers(table, output_path)
        print_message(f"Wrote {output_path}.")
    if as_json:
        print_json(formats.convert_to_records(table))
    elif not output_path:
        cells = table.dropna(axis="columns", how="all").astype(object).fillna("")
        print_table(list(cells.columns), cells.itertuples(index=False))
        energy_unit = "kJ/mol" if unit.lower().startswith("kj") else "kcal/mol"
        print_message(f"Energies are in {energy_unit}, and temperatures in K.")
