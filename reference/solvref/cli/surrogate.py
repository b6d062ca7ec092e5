"""``solvref regenerate surrogate``."""

from solvbench.cli.console import JobsOption, JsonOption, print_json, print_message


def regenerate_surrogate(jobs: JobsOption = 1, as_json: JsonOption = False) -> None:
    """Train the surrogate of COSMO-RS on CombiSolv-QM."""
    from solvref.regenerate import pretraining
    from solvref.shards import Workers
    from solvref.surrogate import WEIGHTS_PATH

    print_message(f"Training {pretraining.NETWORK_COUNT} networks, for about 3 minutes each.")
    pretraining.regenerate_surrogate(Workers(jobs))
    if as_json:
        print_json({"path": str(WEIGHTS_PATH)})
    else:
        print(f"Wrote {WEIGHTS_PATH}. Now run: solvref regenerate hybrid")
