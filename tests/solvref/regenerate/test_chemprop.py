"""The Chemprop example. Its network is tested where CHEMPROP_PYTHON names an interpreter for it."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import solvbench
from solvref.regenerate.entries import chemprop

EXAMPLE_DIRECTORY = Path(__file__).parents[3] / chemprop.SCRIPT_PATH.parent
INTERPRETER = os.environ.get("CHEMPROP_PYTHON")
needs_chemprop = pytest.mark.skipif(not INTERPRETER, reason="needs Chemprop: set CHEMPROP_PYTHON")

# A stand-in for the script. It predicts the number of pretraining rows, in thousands.
FAKE_SCRIPT = """
import sys, pandas as pd
directory, options = sys.argv[1], dict(zip(sys.argv[2::2], sys.argv[3::2]))
count = len(pd.read_csv(options["--pretrain"])) if "--pretrain" in options else 0
rows = pd.read_csv(f"{directory}/fold-0/test.csv").assign(fold=0, dg=count // 1000)
rows.to_csv(f"{directory}/predictions.csv", index=False)
open(f"{directory}/run.json", "w").write('{"seed": 0, "cpu_seconds": 1, "software": {}}')
"""
EQUIVALENCE_SCRIPT = """
import torch, network
encoder = network.Network(network.Architecture()).solute_encoder.double()
graphs = [network.build_graph(smiles) for smiles in ("O", "CC(=O)Nc1ccccc1", "[Ar]", "CCO")]
results = []
for encode, batch in (
    (network.BondMessagePassing.__call__, network.BatchMolGraph(graphs)),
    (network.pass_messages, network.build_padded_batch(graphs)),
):
    batch.V, batch.E = batch.V.double(), batch.E.double()
    atoms = encode(encoder, batch)[batch.batch < len(graphs)]
    results.append([atoms, *torch.autograd.grad(atoms.square().sum(), encoder.parameters())])
torch.testing.assert_close(*results)
"""
DESCRIPTOR_SCRIPT = """
import numpy as np, network
from chemprop.featurizers import V1RDKit2DNormalizedFeaturizer
smiles = ["O", "CC(=O)Nc1ccccc1", "OC(=O)c1ccccc1Cl"]
expected = [V1RDKit2DNormalizedFeaturizer()(network.make_mol(item)) for item in smiles]
np.testing.assert_allclose(network.compute_descriptors(smiles) + 0.5, expected, atol=1e-6)
"""
MIXTURE_SCRIPT = """
import numpy as np, pandas as pd, network, training
rows = pd.DataFrame(
    [("O", "CCO", 0.3), ("CCO", "O", 0.7), ("O", "CCO", 1e-6), ("O", None, 0), ("CCO", None, 0)],
    columns=["solvent", "cosolvent", "cosolvent_fraction"],
).assign(solute="c1ccccc1O")
model = network.Network(training.ARCHITECTURES["log_s"])
mixed, swapped, dilute, water, ethanol = training.predict_rows(model, rows)
[without_columns] = training.predict_rows(model, rows[3:4][["solute", "solvent"]])
np.testing.assert_allclose([mixed, dilute, water], [swapped, water, without_columns], atol=1e-6)
assert min(abs(mixed - water), abs(mixed - ethanol)) > 1e-5
"""
EARLY_STOPPING_SCRIPT = """
import dataclasses, numpy as np, pandas as pd, torch, network, training
torch.manual_seed(0)
training.VALIDATION_INTERVAL, training.STOPPING_STEPS = 10, 30
rows = pd.DataFrame(
    [("C" * size + "O", "O", t, size) for size in range(1, 21) for t in (290.0, 310.0)]
    + [("N", "O", 290.0, 0)],
    columns=["solute", "solvent", "temperature", "group"],
).assign(log_s=lambda rows: -0.2 * rows["group"] + np.sin(rows["group"] * 5))
masks = [training.select_validation_rows(rows["group"], seed) for seed in range(10)]
assert np.sum(masks, axis=0).tolist() == [1] * 40 + [0]
assert not set(rows["group"][masks[0]]) & set(rows["group"][~masks[0]])

schedule = dataclasses.replace(training.select_schedule("log_s", 41, False), batch_size=16)
model = network.Network(training.ARCHITECTURES["log_s"])
history = training.train_network(model, rows, schedule, 0)
errors = training.predict_rows(model, rows[masks[0]]) - rows["log_s"][masks[0]]
np.testing.assert_allclose(np.sqrt(np.mean(errors**2)), history[max(history) - 30], atol=1e-5)
try:
    training.train_network(model, rows, dataclasses.replace(schedule, step_count=20), 0)
except RuntimeError as error:
    assert "still falling" in str(error)
else:
    raise AssertionError("an unconverged network was returned")
"""


@pytest.mark.labels
@pytest.mark.slow
@pytest.mark.parametrize(("name", "thousands"), [("chemprop", 0), ("chemprop-pretrained", 270)])
def test_only_the_model_that_declares_outside_data_receives_it(tmp_path, name, thousands):
    (tmp_path / chemprop.SCRIPT_PATH).parent.mkdir(parents=True)
    (tmp_path / chemprop.SCRIPT_PATH).write_text(FAKE_SCRIPT)
    task = solvbench.get_task("flexisol/external")
    entry = chemprop.evaluate_chemprop(
        name, task, Path(sys.executable), tmp_path, tmp_path / "work", 1
    )
    assert set(entry.predictions[0].dg) == {thousands}
    assert (entry.model.name, bool(entry.model.outside_data)) == (name, bool(thousands))


@pytest.mark.slow
@needs_chemprop
@pytest.mark.parametrize(
    "script",
    [
        pytest.param(EQUIVALENCE_SCRIPT, id="message passing and gradients match Chemprop"),
        pytest.param(DESCRIPTOR_SCRIPT, id="descriptors match Chemprop"),
        pytest.param(MIXTURE_SCRIPT, id="a mixture has no order and tends to the pure solvent"),
        pytest.param(EARLY_STOPPING_SCRIPT, id="early stopping restores the best weights"),
    ],
)
def test_network_in_chemprop_environment(script):
    subprocess.run([INTERPRETER, "-B", "-c", script], cwd=EXAMPLE_DIRECTORY, check=True)


@pytest.mark.slow
@needs_chemprop
def test_conditions_are_learnt_and_checkpoints_are_reused(tmp_path):
    rows = pd.DataFrame(
        [
            ("298 K", "CCO", "O", None, 298.15, -5.0),
            ("398 K", "CCO", "O", None, 398.15, -3.0),
            ("transfer", "CCO", "CCCCCC", "O", 298.15, 2.5),
            ("implied", "CCO", "CCCCCC", None, 298.15, -2.5),
        ],
        columns=["pair_id", "solute", "solvent", "solvent2", "temperature", "dg"],
    )
    (tmp_path / "fold-0").mkdir()
    rows[:3].to_csv(tmp_path / "fold-0/train.csv", index=False)
    rows.drop(columns="dg").to_csv(tmp_path / "fold-0/test.csv", index=False)
    rows[:1][["solute", "solvent", "dg"]].to_csv(tmp_path / "pretraining.csv", index=False)

    def run_script(*options):
        command = [
            INTERPRETER,
            "-B",
            EXAMPLE_DIRECTORY / "fit_predict.py",
            ".",
            "--steps",
            "200",
            *options,
        ]
        subprocess.run(command, cwd=tmp_path, check=True)
        predicted = pd.read_csv(tmp_path / "predictions.csv")["dg"].tolist()
        return predicted, {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.pt")}

    predicted, checkpoints = run_script()
    assert predicted == pytest.approx(rows["dg"].tolist(), abs=0.2)
    assert run_script() == (predicted, checkpoints)
    fine_tuned, all_checkpoints = run_script("--pretrain", "pretraining.csv")
    assert (fine_tuned != predicted, len(checkpoints), len(all_checkpoints)) == (True, 1, 3)


@pytest.mark.slow
@needs_chemprop
def test_each_task_of_a_suite_gets_runs_of_its_own_label(tmp_path):
    for label in "dg", "log_s":
        (fold_directory := tmp_path / label / "random/fold-0").mkdir(parents=True)
        rows = pd.DataFrame({"pair_id": ["a", "b"], "solute": ["CCO", "CCN"], "solvent": "O"})
        rows.assign(**{label: [-1.0, -2.0]}).to_csv(fold_directory / "train.csv", index=False)
        rows.to_csv(fold_directory / "test.csv", index=False)
    script_path = EXAMPLE_DIRECTORY / "fit_predict.py"
    command = [INTERPRETER, "-B", script_path, ".", "--steps", "2", "--seeds", "2"]
    subprocess.run(command, cwd=tmp_path, check=True)
    for label in "dg", "log_s":
        table = pd.read_csv(tmp_path / label / "random/predictions.csv")
        assert table["run"].tolist() == [0, 0, 1, 1]
        assert table[label].is_unique
