"""The sentences that introduce each task and each quantity."""

from typing import NamedTuple

from solvdata.datasets.catalog import TaskInfo
from solvdata.schema import Quantity


class QuantityText(NamedTuple):
    """A quantity's `title` in headings, and its `definition` in the footer."""

    title: str
    definition: str


_QUANTITY_TEXTS = {
    "dg": QuantityText(
        "Solvation free energy",
        "Free energies and their errors are in kcal/mol, at 1 mol/L on both sides. Unless a task "
        "says otherwise, they are from the gas at 298 K.",
    ),
    "log_s": QuantityText(
        "Solubility",
        "Solubilities and their errors are in log10 mol/L, counting moles of solute per litre of "
        "solvent.",
    ),
}
_SPLIT_SUMMARIES = {
    "unseen-solute": "Five folds, each testing solutes that the model was not trained on.",
    "random": "Five random folds. No pair is on both sides, but a solute or solvent may be.",
    "unseen-solvent": "Five folds, each testing solvents that the model was not trained on.",
    "unseen-element": "Six folds: test on the solutes with N, F, P, S, Cl or Br, and train on "
    "those without.",
    "resampled": "Fifty random splits that each test 30% of the pairs, as Conn et al. did.",
    "holdout": "Ten random splits that each test 25% of the pairs, as Alibakhshi and Hartke did.",
    "leave-solvent-out": "The twenty solvents of Alibakhshi and Hartke, held out one at a time.",
    "external": "Train on all of CombiSolv, and test on the pairs of this set that it lacks.",
    "larger-solutes": "Train on solutes of at most 14 heavy atoms, and test on the larger ones.",
}
# The tasks that their split's sentence doesn't describe.
_TASK_SUMMARIES = {
    "brouwer/unseen-solute": "Five folds of Brouwer's rows, at all their temperatures. Each trains "
    "on CombiSolv and Brouwer without the solutes that it tests.",
    "brouwer/hotter": "Train on CombiSolv, and on Brouwer up to 303.15 K. Test on pairs of those "
    "rows at 323.15 K and above, so that only the temperature is new.",
    "koa/external": "Train on CombiSolv and Brouwer, and test on the solutes that have no value in "
    "octanol there, at several temperatures.",
    "partition/external": "Train on CombiSolv and on PHYSPROP's log P, without the tested solutes. "
    "Test on drug-sized solutes that move from one liquid to another.",
    "sc3/unseen-solute": "Train on SC³'s training split without the tested solutes, and test on "
    "its bronze tier.",
    "sc3/unseen-solvent": "Train on SC³'s training split, and test on its split of other solvents.",
    "sc3/one-measurement": "Train on SC³'s training split, and on one measurement of each tested "
    "solute. Test on those solutes in other solvents.",
    "leeds/external": "Train on all of SC³ without the tested solutes, and test on Leeds's rows in "
    "acetone, benzene and ethanol.",
    "mixsol/unseen-solute": "Train on SC³ and the mixed solvents, without the tested solutes. Test "
    "on a fifth of the solutes, in mixtures of two solvents.",
}


def get_quantity_text(quantity: Quantity) -> QuantityText:
    """Return the texts of `quantity`, or its symbol and unit if it has none."""
    default = QuantityText(quantity.symbol, f"{quantity.symbol} is in {quantity.unit}.")
    return _QUANTITY_TEXTS.get(quantity.name, default)


def get_task_summary(task: TaskInfo) -> str:
    """Return a description of the training rows and the test rows of `task`."""
    return _TASK_SUMMARIES.get(task.name) or _SPLIT_SUMMARIES[task.split]
