"""The `solvbench` command. Each command imports its slow dependencies only when it runs."""

from . import console, data, entry, evaluating, leaderboard, site, submitting

app = console.create_app("A benchmark for solvation free energies and the solubility of solids.")
app.command("tasks")(data.list_tasks)
app.add_typer(data.app, name="data")
app.command("run")(evaluating.run_model)
app.command("export")(evaluating.export_task)
app.command("score")(evaluating.score_files)
app.command("show")(entry.show_entry)
app.command("plot")(entry.plot_scores)
app.command("leaderboard")(leaderboard.show_leaderboard)
app.command("compare")(leaderboard.compare_entries)
app.command("submit")(submitting.submit_entries)
app.command("verify")(submitting.verify_entries)
app.command("reproduce")(submitting.reproduce_entry)
app.command("site")(site.write_site)


def main() -> None:
    """Run the `solvbench` command."""
    console.run_app(app)
