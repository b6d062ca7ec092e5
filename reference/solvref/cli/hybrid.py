"""``solvref regenerate hybrid`` and ``solvref hybrid-study``."""

from pathlib import Path
from typing import Annotated

import typer

from solvbench.cli.console import JobsOption, JsonOption, create_app, print_json, show_progress

from .studies import print_study_table

study_app = create_app("Measure the hybrid model. Most studies take minutes.")


def regenerate_hybrid(
    tune: Annotated[bool, typer.Option("--tune", help="Refit the hyperparameters first.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Retrain the model that `predict` uses."""
    from solvref.prediction.pretrained import MODEL_PATH
    from solvref.regenerate import retraining, tuning

    with show_progress("Training", 2 if tune else 1) as advance:
        if tune:
            tuning.tune_settings().save()
            advance()
        retraining.regenerate_predictor()
    if as_json:
        print_json({"path": str(MODEL_PATH)})
    else:
        print(f"Wrote {MODEL_PATH}.")


@study_app.command("ablation")
def run_ablation(as_json: JsonOption = False) -> None:
    """Score each stage, and each kind of physical feature, on the development rows."""
    from solvref.studies.hybrid import ablation

    print_study_table(ablation.score_components(), as_json)


@study_app.command("pretraining")
def measure_pretraining_overlap(as_json: JsonOption = False) -> None:
    """Score the model with and without the held-out molecules in the pretraining data."""
    from solvref.studies.hybrid import ablation

    print_study_table(ablation.score_pretraining_overlap(), as_json)


@study_app.command("intervals")
def measure_interval_coverage(as_json: JsonOption = False) -> None:
    """Measure the coverage of the 90% intervals on each task."""
    from solvref.studies.hybrid import accuracy

    print_study_table(accuracy.score_entries(), as_json)


@study_app.command("shipped")
def cross_validate_predictor(jobs: JobsOption = 1, as_json: JsonOption = False) -> None:
    """Cross-validate, by solute, the training of the model that `predict` uses."""
    from solvref.shards import Workers
    from solvref.studies.hybrid import accuracy

    print_study_table(accuracy.score_cross_validation(Workers(jobs)), as_json)


@study_app.command("mnsol")
def score_on_mnsol(as_json: JsonOption = False) -> None:
    """Test the model that `predict` uses on MNSol, which it was not trained on."""
    from solvref.studies.hybrid import accuracy

    print_study_table(accuracy.score_mnsol(), as_json)


@study_app.command("enthalpies")
def compare_enthalpies(as_json: JsonOption = False) -> None:
    """Compare `predict`'s dh with measured enthalpies of vaporisation."""
    from solvref.studies.hybrid import enthalpies

    print_study_table(enthalpies.score_enthalpies(), as_json)


@study_app.command("speed")
def compare_speed(
    checkout: Annotated[Path, typer.Argument(help="Another version of solvbench.")],
    chemprop_path: Annotated[
        Path | None, typer.Option("--chemprop", exists=True, help="Chemprop's executable.")
    ] = None,
    checkpoint_path: Annotated[
        Path | None, typer.Option("--network", exists=True, help="A checkpoint for Chemprop.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Time `solvref predict` against another version, and against Chemprop."""
    if (chemprop_path is None) != (checkpoint_path is None):
        raise typer.BadParameter("Give --chemprop and --network together.")
    from solvref.studies.hybrid import speed

    print_study_table(speed.compare_timings(checkout, chemprop_path, checkpoint_path), as_json)
