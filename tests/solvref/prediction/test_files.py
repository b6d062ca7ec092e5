"""``solvref predict`` from an input file to an output file."""

import json

import openpyxl
import pytest
from rdkit import Chem
from typer.testing import CliRunner

import solvref
from solvdata import InvalidInputError
from solvdata.io.formats import read_pairs
from solvref.cli import app

SOLUTES = {"ethanol": "CCO", "L-lactic acid": "C[C@H](O)C(=O)O", "cis": r"Cl/C=C\Cl"}


def run_predict(*arguments):
    result = CliRunner().invoke(app, ["predict", *map(str, arguments)], catch_exceptions=False)
    return result.stdout


def write_sdf(path, solutes=SOLUTES):
    with Chem.SDWriter(str(path)) as writer:
        for name, smiles in solutes.items():
            molecule = Chem.MolFromSmiles(smiles, sanitize=name != "invalid")
            molecule.SetProp("_Name", name)
            molecule.SetProp("SMILES", "C")
            writer.write(molecule if name == "invalid" else Chem.AddHs(molecule))


def write_smi(path):
    lines = (f"{smiles}  {name}" for name, smiles in SOLUTES.items())
    path.write_text("# my list\n" + "\r\n\r\n".join(lines), encoding="utf-8-sig")


def write_workbook(path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Read me"])
    sheet = workbook.create_sheet("data")
    for row in [["My drugs, 2026"], [], [None, "name", "SMILES"]]:
        sheet.append(row)
    for name, smiles in SOLUTES.items():
        sheet.append([None, name, smiles])
    workbook.save(path)


@pytest.mark.parametrize(
    ("file_name", "write_file"),
    [("a.SDF", write_sdf), ("a.smi", write_smi), ("a.xlsx", write_workbook)],
)
def test_every_format_gives_each_solute_in_each_solvent(tmp_path, file_name, write_file):
    write_file(path := tmp_path / file_name)
    rows = json.loads(run_predict("--input", path, "--solvent=water", "--solvent=THF", "--json"))
    expected = [
        (name, solvent, *solvref.predict(smiles, solvent).loc[0, ["smiles", "dg"]])
        for name, smiles in SOLUTES.items()
        for solvent in ("water", "THF")
    ]
    assert [(row["name"], row["solvent"], row["smiles"], row["dg"]) for row in rows] == expected


def test_invalid_record_keeps_its_row(tmp_path):
    write_sdf(path := tmp_path / "a.sdf", {"invalid": "C(C)(C)(C)(C)C", "methane": "C"})
    invalid, valid = json.loads(run_predict("--input", path, "--solvent", "O", "--json"))
    assert "not valid SMILES" in invalid["error"]
    assert (invalid["name"], valid["smiles"]) == ("invalid", "C")


def test_cxsmiles_gives_answer_of_plain_smiles(tmp_path):
    (path := tmp_path / "a.csv").write_text('smiles\n"C[C@H](O)CC |&1:1,r|"\nC[C@H](O)CC\n')
    extended, plain = json.loads(run_predict("--input", path, "--solvent", "O", "--json"))
    assert (extended["smiles"], extended["dg"]) == (plain["smiles"], plain["dg"])


def test_sdf_output_keeps_input_records(tmp_path):
    input_path, output_path = tmp_path / "a.sdf", tmp_path / "b.sdf"
    write_sdf(input_path)
    run_predict("--input", input_path, "--solvent=O", "--solvent=THF", "--out", output_path)
    inputs, outputs = (
        list(Chem.SDMolSupplier(path, removeHs=False)) for path in (input_path, output_path)
    )
    assert list(map(Chem.MolToMolBlock, outputs[1::2])) == list(map(Chem.MolToMolBlock, inputs))
    assert outputs[1].GetProp("SMILES") == "C"
    assert outputs[1].GetDoubleProp("dg") == solvref.predict("CCO", "THF")["dg"].item()


def test_workbook_output_keeps_cell_types(tmp_path):
    workbook = openpyxl.Workbook()
    for row in [["solute", "solvent", "T (°C)", "well"], ["CCO", "O", 80, "1.10"]]:
        workbook.active.append(row)
    workbook.save(tmp_path / "a.xlsx")
    run_predict("--input", tmp_path / "a.xlsx", "--out", tmp_path / "b.xlsx")
    row = dict(zip(*openpyxl.load_workbook(tmp_path / "b.xlsx").active.values, strict=True))
    expected_dg = solvref.predict("CCO", "O", temperature="80C")["dg"].item()
    assert (row["T (°C)"], row["well"], row["dg"]) == (80, "1.10", expected_dg)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "sdf"])
def test_output_format_follows_suffix(tmp_path, suffix):
    (tmp_path / "a.csv").write_text('solute,solvent,note\nOCC,O,"a\n\n$$$$"\n?,O,b\n')
    run_predict("--input", tmp_path / "a.csv", "--out", output_path := tmp_path / f"b.{suffix}")
    answers = read_pairs(output_path)
    assert float(answers["dg"].iloc[0]) == solvref.predict("CCO", "O")["dg"].item()
    assert (len(answers), answers["note"].iloc[1]) == (2, "b")
    if suffix == "tsv":
        assert output_path.read_text().startswith("solute\tsolvent\t")


@pytest.mark.parametrize(
    ("file_name", "text", "message"),
    [
        ("a.xlsx", "solute\nC", "not an Excel workbook"),
        ("a.sdf", "", "no molecules"),
        ("a.smi", "", "no molecules"),
        ("a.xls", "", "not supported"),
    ],
)
def test_unusable_input_raises(tmp_path, file_name, text, message):
    (tmp_path / file_name).write_text(text)
    with pytest.raises(InvalidInputError, match=message):
        run_predict("--input", tmp_path / file_name, "--solvent", "O")


def test_unsupported_output_format_raises(tmp_path):
    with pytest.raises(InvalidInputError, match="must end in"):
        run_predict("C", "O", "--out", tmp_path / "a.parquet")


def test_output_never_replaces_input(tmp_path):
    write_smi(path := tmp_path / "a.txt")
    with pytest.raises(InvalidInputError, match="would overwrite the input"):
        run_predict("--input", path, "--out", tmp_path / "." / "a.txt")
