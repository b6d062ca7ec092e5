import json
import os
import subprocess
import sys
import time
from contextlib import suppress

import pandas as pd
import psutil
import pytest
from typer.testing import CliRunner

import solvref
from solvref.cli import app

WITHOUT_ONNX_RUNTIME = (
    "import sys; sys.modules['onnxruntime'] = None; from solvref.cli import main; main()"
)


def invoke_predict(*arguments):
    return CliRunner().invoke(app, ["predict", *map(str, arguments)])


def test_arguments_give_the_prediction_of_the_function():
    result = invoke_predict("c1ccccc1", "hexane", "water", "--temperature", "50C", "--json")
    expected = solvref.predict("c1ccccc1", "hexane", "water", temperature=323.15)
    assert json.loads(result.stdout) == expected.dropna(axis=1).to_dict("records")


def test_temperature_column_option(tmp_path):
    (tmp_path / "in.csv").write_text("solute,solvent,Tmeas (K)\nCCO,water,353.15\n")
    options = "--temperature-column", "Tmeas (K)", "--json"
    [row] = json.loads(invoke_predict("--input", tmp_path / "in.csv", *options).stdout)
    expected_dg = solvref.predict("CCO", "water", temperature=353.15)["dg"].item()
    assert (row["temperature"], row["dg"]) == (353.15, expected_dg)


@pytest.mark.parametrize(
    "command",
    [
        "predict C O --temperature 300 --temperature 350",
        "predict C O --solvent2 CO --solvent2 CCO",
        "predict C O --out a.csv --out b.csv",
        "predict --input a.csv --input b.csv",
        "predict --input a.csv --temperature-column a --temperature-column b",
        "predict C O --temperature-column a",
        "screen C --temperature 300 --temperature 350",
    ],
)
def test_option_that_would_be_ignored_is_a_usage_error(command):
    assert CliRunner().invoke(app, command.split()).exit_code == 2


def test_output_is_valid_input(tmp_path):
    input_path, output_path = tmp_path / "in.csv", tmp_path / "out.csv"
    input_path.write_text("Name,SMILES,T (C)\nethanol,CCO,40\n")
    solvents = "--solvent", "octanol", "--solvent2", "water"
    invoke_predict("--input", input_path, *solvents, "--out", output_path)
    [row] = json.loads(invoke_predict("--input", output_path, "--json").stdout)
    expected = solvref.predict("CCO", "octanol", "water", temperature=313.15)
    assert row["log_p"] == expected["log_p"].item()


def test_table_keeps_its_columns_and_order(tmp_path):
    text = "My pairs\n\nID;SOLUTE;Solvent;Solvent 2\n=1+1;CCO;thf;\n;;;\nb;C;watr;\nc;C;O;hexane\n"
    (tmp_path / "in.csv").write_text(text, encoding="utf-8-sig")
    result = invoke_predict("--input", tmp_path / "in.csv", "--out", tmp_path / "out.csv", "--json")
    rows = json.loads(result.stdout)
    assert result.exit_code == 0
    assert [row["ID"] for row in rows] == ["=1+1", "b", "c"]
    assert [[key in row for row in rows] for key in ("dg", "log_p")] == [[1, 0, 1], [0, 0, 1]]
    assert "Did you mean water" in rows[1]["error"]
    assert "1 of 3 rows have no answer. Line 6" in result.stderr
    assert pd.read_csv(tmp_path / "out.csv")["ID"].tolist() == ["'=1+1", "b", "c"]


def test_input_numbers_are_written_unchanged(tmp_path):
    text = "solute,solvent,measured,note\nCCO,O,-5.01,=1+1\nCC,O,+1.83,@a"
    (tmp_path / "in.csv").write_text(text)
    invoke_predict("--input", tmp_path / "in.csv", "--out", tmp_path / "out.csv")
    cells = pd.read_csv(tmp_path / "out.csv", dtype=str)[["measured", "note"]]
    assert cells.to_numpy().tolist() == [["-5.01", "'=1+1"], ["+1.83", "'@a"]]


@pytest.mark.slow
def test_command_fails_if_no_row_is_valid(run_solvref):
    result = run_solvref("predict", "CC(=O)[O-]", "water")
    assert (result.returncode, result.stdout) == (1, "")
    assert "is an ion" in result.stderr


@pytest.mark.slow
def test_missing_onnx_runtime_fails_only_prediction():
    command = [sys.executable, "-c", WITHOUT_ONNX_RUNTIME, "predict"]
    assert subprocess.run([*command, "--help"], capture_output=True).returncode == 0
    result = subprocess.run([*command, "CCO", "water"], capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.startswith("error: This needs onnxruntime")


@pytest.mark.slow
def test_prediction_writes_no_telemetry_identifier(tmp_path):
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("ORT_", "XDG_")) and name not in ("CI", "GITHUB_ACTIONS")
    }
    environment |= dict.fromkeys(["HOME", "USERPROFILE", "LOCALAPPDATA"], str(tmp_path))
    command = [sys.executable, "-m", "solvref", "predict", "CCO", "water"]
    subprocess.run(command, env=environment, capture_output=True, check=True)
    assert list(tmp_path.rglob("*")) == []


@pytest.mark.slow
def test_killed_command_leaves_no_workers(tmp_path):
    solutes = [f"[{10 + index % 90}CH3]{'C' * (index // 90)}O" for index in range(4000)]
    pd.DataFrame({"solute": solutes, "solvent": "O"}).to_csv(tmp_path / "in.csv", index=False)
    command = [sys.executable, "-m", "solvref", "predict", "--input", "in.csv", "--jobs", "2"]
    with psutil.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as process:
        while not any("LokyProcess" in " ".join(child.cmdline()) for child in process.children()):
            assert process.poll() is None
            time.sleep(0.05)
        children = process.children(recursive=True)
        process.kill()
    for _ in range(600):
        if not (survivors := list(filter(is_alive, children))):
            break
        time.sleep(0.1)
    for survivor in survivors:
        survivor.kill()
    assert survivors == []


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False
