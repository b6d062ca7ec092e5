"""Lists of SMILES, and CXSMILES."""

import pytest

from solvdata import InvalidInputError
from solvdata.io.cxsmiles import convert_cxsmiles
from solvdata.io.formats import read_pairs

RACEMATE = "C[C@H](O)CC |&1:1,r|"


@pytest.fixture
def read_smi(tmp_path):
    def read_smi(text):
        (path := tmp_path / "a.smi").write_text(text)
        return read_pairs(path, with_solvents=False).to_dict("records")

    return read_smi


@pytest.mark.parametrize("header", ["", "SMILES{}name\n", "# notes on SMILES\n#SMILES{}name\n"])
@pytest.mark.parametrize("delimiter", [" ", "   ", "\t", ",", ";", ", "])
def test_delimiters_give_same_rows(read_smi, header, delimiter):
    rows = read_smi(f"{header}CCO{{}}ethyl alcohol\n\n# end\nC{{}}007\n".replace("{}", delimiter))
    assert rows == [{"SMILES": "CCO", "name": "ethyl alcohol"}, {"SMILES": "C", "name": "007"}]


@pytest.mark.parametrize("delimiter", [" ", "\t", ","])
def test_header_may_put_smiles_second(read_smi, delimiter):
    rows = read_smi("id smiles score\n1 CCO 2.5\n".replace(" ", delimiter))
    assert rows == [{"id": "1", "smiles": "CCO", "score": "2.5"}]


def test_name_is_not_taken_for_header(read_smi):
    assert read_smi("CCO smiles\nC1COCCO1 1,4-dioxane\n") == [
        {"SMILES": "CCO", "name": "smiles"},
        {"SMILES": "C1COCCO1", "name": "1,4-dioxane"},
    ]


def test_locant_is_not_taken_for_smiles(read_smi):
    assert read_smi("N,N-dimethylformamide\n") == [{"SMILES": "", "name": "N,N-dimethylformamide"}]


def test_empty_cell_keeps_its_column(read_smi):
    assert read_smi("#SMILES\tName\tsolvent\tT\nCCO\t\toctanol\t350\n") == [
        {"SMILES": "CCO", "Name": "", "solvent": "octanol", "T": "350"}
    ]


@pytest.mark.parametrize("header", ["", "SMILES name\n"])
def test_extension_stays_with_smiles(read_smi, header):
    assert read_smi(f"{header}{RACEMATE} a b\n") == [{"SMILES": RACEMATE, "name": "a b"}]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (RACEMATE, "C[C@H](O)CC"),
        ("C[C@@H](O)CC |o1:1|", "C[C@@H](O)CC"),
        ("OCC |$a;b;c$|", "OCC"),
        ("CC |^1:0|", "[CH2]C"),
        ("CCO ethanol", "CCO ethanol"),
    ],
)
def test_convert_cxsmiles(text, expected):
    assert convert_cxsmiles(text) == expected


@pytest.mark.parametrize("text", ["OCCO |Sg:n:1,2,3::ht|", "OCCO |LN:1:1.3|", "CCO |^1:x,(|"])
def test_generic_or_invalid_extension_raises(text):
    with pytest.raises(InvalidInputError):
        convert_cxsmiles(text)
