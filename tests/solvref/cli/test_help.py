import re

from typer.testing import CliRunner

from solvref.cli import app


def test_help_lists_user_commands_before_a_separate_maintainer_section():
    output = CliRunner().invoke(app, ["--help"]).stdout
    user_commands, maintainer_commands = (
        re.findall(r"^  ([\w-]+)", section, re.MULTILINE) for section in output.split("\n\n")[-2:]
    )
    assert user_commands == ["predict", "screen", "rism", "rism3d", "pcm"]
    assert {"regenerate", "bench", "hybrid-study"} <= set(maintainer_commands)
    assert len(user_commands + maintainer_commands) == len(
        app.registered_commands + app.registered_groups
    )
