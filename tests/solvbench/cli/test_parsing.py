"""Repeated options."""

from typing import Annotated

import pytest
import typer
from typer.core import TyperGroup, TyperOption
from typer.testing import CliRunner

import solvbench.cli
import solvref.cli
from solvbench.cli.console import create_app

app, inner_app = create_app(""), create_app("")
app.add_typer(inner_app, name="group")


@inner_app.callback()
def accept_group_option(seed: int = 0):
    pass


@inner_app.command("echo")
def echo_arguments(
    words: Annotated[list[str] | None, typer.Argument()] = None,
    name: Annotated[str, typer.Option("--name", "-n")] = "",
    tag: list[str] | None = None,
    quiet: Annotated[bool, typer.Option("--quiet")] = False,
    cache: bool = True,
):
    print(words, name, tag)


@pytest.mark.parametrize(
    "arguments",
    [
        "echo --name a --name b",
        "echo --name=a word -nb",
        "echo --cache --no-cache",
        "--seed 1 --seed 2 echo",
    ],
)
def test_repeated_option_is_a_usage_error(arguments):
    invocation = CliRunner().invoke(app, f"group {arguments}")
    assert (invocation.exit_code, invocation.stdout) == (2, "")
    assert "takes one value, but is given 2 times" in invocation.stderr


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("--tag a --tag b --quiet --quiet", "None  ['a', 'b']"),
        ("--name --name", "None --name None"),
        ("--name a -- --name b", "['--name', 'b'] a None"),
    ],
)
def test_lists_flags_and_values_may_repeat(arguments, expected):
    assert CliRunner().invoke(app, f"group echo {arguments}").stdout == f"{expected}\n"


def iterate_commands(command, path=()):
    yield path, command
    if isinstance(command, TyperGroup):
        for name, subcommand in command.commands.items():
            yield from iterate_commands(subcommand, (*path, name))


@pytest.mark.parametrize("program", [solvbench.cli, solvref.cli])
def test_every_command_rejects_repeated_options(program, capsys):
    root = typer.main.get_command(program.app)
    cases = [
        (path, option.opts[0])
        for path, command in iterate_commands(root)
        for option in command.params
        if isinstance(option, TyperOption) and not (option.multiple or option.is_flag)
    ]
    assert len(cases) > 20
    for path, option in cases:
        # With --help, a command that accepted the repetition would exit with 0 instead of running.
        with pytest.raises(SystemExit, match=r"^2$"):
            root.main([*path, option, "1", option, "2", "--help"])
        assert f"{option} takes one value" in capsys.readouterr().err
