"""The ``solvref`` command."""

from itertools import groupby
from typing import Any

from typer.core import TyperGroup

from solvbench.cli.console import create_app, run_app

from . import (
    agreement,
    bench,
    curation,
    docs,
    entries,
    flexisol,
    hybrid,
    pcm,
    predict,
    report,
    rism,
    rism3d,
    rism_tables,
    rismnet,
    solvents,
    surrogate,
)

_USER_COMMANDS = ("predict", "screen", "rism", "rism3d", "pcm")


class _SectionedGroup(TyperGroup):
    """Lists the users' and the maintainers' commands in separate sections of the help.

    Typer's ``rich_help_panel`` has no effect on plain-text help.
    """

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        summary_width = formatter.width - 6 - max(map(len, self.commands))
        for is_for_users, names in groupby(self.commands, lambda name: name in _USER_COMMANDS):
            with formatter.section("Commands" if is_for_users else "Maintainers' commands"):
                formatter.write_dl(
                    [(n, self.commands[n].get_short_help_str(summary_width)) for n in names]
                )


app = create_app("Reference methods for solvation free energies.")
app.info.cls = _SectionedGroup
regenerate_app = create_app("Rebuild the stored tables, models and entries.")

app.command("predict")(predict.predict)
app.command("screen")(predict.screen)
app.command("rism")(rism.solve_rism)
app.command("rism3d")(rism3d.solve_rism3d)
app.command("pcm")(pcm.show_components)

app.command("report")(report.write_report)
app.command("agreement")(agreement.compare_sfeds)
app.command("bench")(bench.benchmark_solver)
app.command("timings")(bench.measure_timings)
app.add_typer(pcm.study_app, name="pcm-study")
app.add_typer(hybrid.study_app, name="hybrid-study")
app.add_typer(rismnet.study_app, name="rism-net-study")
app.add_typer(regenerate_app, name="regenerate")

regenerate_app.command("docs")(docs.regenerate_docs)
regenerate_app.command("entries")(entries.regenerate_entries)
regenerate_app.command("geometries")(pcm.regenerate_geometries)
regenerate_app.command("hybrid")(hybrid.regenerate_hybrid)
regenerate_app.command("pcm")(pcm.regenerate_components)
regenerate_app.command("reported")(flexisol.regenerate_reported)
regenerate_app.command("rism")(rism_tables.regenerate_results)
regenerate_app.command("sites")(rism_tables.regenerate_sites)
regenerate_app.command("solvents")(solvents.regenerate)
regenerate_app.command("surrogate")(surrogate.regenerate_surrogate)
regenerate_app.command("tables")(curation.regenerate_tables)


def main() -> None:
    """Run the ``solvref`` command."""
    run_app(app)
