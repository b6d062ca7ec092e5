"""``solvref rism-net-study``."""

from solvbench.cli.console import JsonOption, create_app

from .studies import print_study_table

study_app = create_app("Measure rism-net on the development rows. Each takes minutes.")


@study_app.command("ablation")
def run_ablation(as_json: JsonOption = False) -> None:
    """Score the model without each input, on unseen solutes, unseen water and larger solutes."""
    from solvref.studies import rismnet

    print_study_table(rismnet.run_ablation(), as_json)


@study_app.command("extras")
def evaluate_extra_features(as_json: JsonOption = False) -> None:
    """Measure what DRISM, a second closure and the solver's entropy would add."""
    from solvref.studies import rismnet

    print_study_table(rismnet.evaluate_extra_features(), as_json)
