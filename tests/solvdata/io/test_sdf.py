"""SD files."""

import gzip

import pandas as pd
import pytest
from rdkit import Chem
from rdkit.Chem import rdDistGeom

from solvdata.io.formats import read_pairs, write_answers

SMILES = ["CCO", "Oc1ccccc1", "CC(N)=O"]


def build_molblock(smiles, title="", **options):
    molecule = Chem.MolFromSmiles(smiles, sanitize=title != "invalid")
    molecule.SetProp("_Name", title)
    return Chem.MolToMolBlock(molecule, **options)


@pytest.fixture
def read_sdf(tmp_path):
    def read_sdf(text):
        (path := tmp_path / "a.sdf").write_text(text)
        return read_pairs(path)

    return read_sdf


@pytest.mark.parametrize("title", ["", "title"])
@pytest.mark.parametrize("is_v3000", [False, True])
@pytest.mark.parametrize(
    "ending", ["\n\n$$$$\n", "\n$$$$\n", "\n\n", "\n", "\n\n$$$$\n\n", "\n\n$$$$"]
)
def test_every_record_is_read(read_sdf, title, is_v3000, ending):
    records = [
        f"{build_molblock(smiles, title, forceV3000=is_v3000)}> <id>\n{index}{ending}"
        for index, smiles in enumerate(SMILES)
    ]
    expected = {"name": [title] * 3, "solute_smiles": SMILES, "id": ["0", "1", "2"]}
    assert read_sdf("".join(records)).to_dict("list") == expected


@pytest.mark.parametrize("separator", ["\n", ""])
def test_concatenated_molfiles_are_read(read_sdf, separator):
    text = separator.join(build_molblock(smiles, "a").rstrip() for smiles in SMILES)
    assert read_sdf(text)["solute_smiles"].tolist() == SMILES


@pytest.mark.parametrize("file_name", ["a.SDF.gz", "no-suffix"])
def test_compressed_file_is_read(tmp_path, file_name):
    (path := tmp_path / file_name).write_bytes(gzip.compress(build_molblock("CCO").encode()))
    assert read_pairs(path)["solute_smiles"].tolist() == ["CCO"]


def test_every_field_is_read(read_sdf):
    fields = (
        "> <a>\n1\n> <>\n2\n\n>  <_id>  (1)\n3\n\n> <a>\n4\n\n> 7 <IC50 >5>\n>100\n\nmore\n\n"
        f"> <SMILES>\nC\n\n> <parent>\n{build_molblock('C', 'methane')}\n$$$$\n"
    )
    assert read_sdf(build_molblock("CCO") + fields).loc[1].to_dict() == {
        "name": "",
        "solute_smiles": "CCO",
        "a": "1",
        "field 2": "2",
        "_id": "3",
        "a_input": "4",
        "IC50 >5": ">100\n\nmore",
        "SMILES_input": "C",
        "parent": build_molblock("C", "methane").strip(),
    }


def test_unusable_record_keeps_its_row(read_sdf):
    molblocks = [
        build_molblock("C(C)(C)(C)(C)C", "invalid"),
        "".join(build_molblock("CCCC").splitlines(keepends=True)[:6]),
        build_molblock("OCCO |Sg:n:1,2,3::ht|"),
        "".join(build_molblock(smiles).replace(" V2000", "") for smiles in SMILES),
        build_molblock("C"),
    ]
    table = read_sdf("".join(f"{molblock}> <id>\n7\n\n$$$$\n" for molblock in molblocks))
    assert [bool(Chem.MolFromSmiles(s)) for s in table["solute_smiles"]] == [False] * 4 + [True]
    assert table["id"].tolist() == ["7"] * 5


def test_output_preserves_input_record(read_sdf, tmp_path):
    molecule = Chem.AddHs(Chem.MolFromSmiles("C[C@H](N)CO"))
    rdDistGeom.EmbedMolecule(molecule, randomSeed=0)
    molblock = Chem.MolToMolBlock(molecule)
    table = read_sdf(f"{molblock}> <SMILES>\nC\n\n> <empty>\n\n> <smiles>\nN\n\n$$$$\n")
    write_answers(table.iloc[[0, 0]].assign(smiles="CC(N)CO", dg=[-1.5, 2.5]), tmp_path / "b.sdf")
    assert (tmp_path / "b.sdf").read_text().count(molblock) == 2
    shared_fields = {"SMILES": "C", "empty": "", "smiles_input": "N", "smiles": "CC(N)CO"}
    assert [record.GetPropsAsDict() for record in Chem.SDMolSupplier(tmp_path / "b.sdf")] == [
        shared_fields | {"dg": dg} for dg in (-1.5, 2.5)
    ]


def test_cell_cannot_end_field_or_record(tmp_path):
    table = pd.DataFrame({"smiles": ["CCO", None], "note": ["a\n\n$$$$\n> <x>\nb", "c"]})
    write_answers(table, path := tmp_path / "a.sdf")
    expected = [["a", "", "$$$$", "> <x>", "b"], ["c"]]
    rdkit_notes = [record.GetProp("note") for record in Chem.SDMolSupplier(path)]
    for notes in (rdkit_notes, read_pairs(path)["note"]):
        assert [[line.strip() for line in note.split("\n")] for note in notes] == expected
