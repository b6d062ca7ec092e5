"""Arguments and options that several `solvbench` commands share."""

from typing import Annotated

import typer

from .display import Format

TaskOrSuiteArgument = Annotated[
    str, typer.Argument(help="A task, such as combisolv/unseen-solute, or a suite, such as papers.")
]
FormatOption = Annotated[Format, typer.Option("--format", help="How to print the table.")]
ModelsOption = Annotated[
    list[str] | None,
    typer.Option("--model", help="Show only this stored model beside your entries. Repeatable."),
]
NameOption = Annotated[
    str | None, typer.Option(help="The model's name: letters, digits and . _ + -")
]
DescriptionOption = Annotated[str, typer.Option(help="A sentence about the model.")]
LinkOption = Annotated[str | None, typer.Option(help="An http(s) address of its code or paper.")]
OutsideDataOption = Annotated[
    list[str] | None, typer.Option(help="Other data that it was trained on. Repeatable.")
]
DesignedOnOption = Annotated[
    str, typer.Option(help="A sentence on any tested rows that its settings were chosen on.")
]
SeedsOption = Annotated[
    int, typer.Option(min=1, help="The number of runs, with consecutive seeds from --seed.")
]
SolventsOption = Annotated[
    bool, typer.Option("--solvents", help="Show the scores of every solvent.")
]
