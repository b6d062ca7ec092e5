"""Delimited text."""

import gzip
import os
from threading import Thread

import numpy as np
import pandas as pd
import pytest

from solvdata import InvalidInputError
from solvdata.io.content import MAX_BYTES
from solvdata.io.formats import read_pairs
from solvdata.io.tables import read_table, write_table


@pytest.fixture
def read_content(tmp_path):
    def read_content(content):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(
            path,
            text_columns=["pair_id"],
            numeric_columns=["dg"],
            optional_numeric_columns=["sigma"],
        )

    return read_content


@pytest.mark.parametrize(
    "content",
    [
        "pair_id,dg\nNA,-1.5\nb,\n",
        "pair_id;dg\r\nNA;-1,500\r\nb;\r\n",
        "pair_id\tdg\nNA\t-1,5\nb\t\n",
        'pair_id,dg\r"NA","-1,5"\rb,NaN',
        "\ufeff Pair ID , DG \n NA , −1.5 \nb,#N/A\n",
        'My "results, final\n\ndg,note,pair_id,,\n-15e-1,x,NA,,\n,,,,\n\n,y,b\n',
        "pair_id,dg\nNA,－１．５\nb,\n",
        'pair_id,"two\nlines",dg\nNA,x,-1.5\nb,y,\n',
        gzip.compress(b"pair_id,dg\nNA,-1.5\nb,\n", mtime=0),
    ],
)
def test_dialects_give_same_table(read_content, content):
    table = read_content(content)
    assert table["pair_id"].tolist() == ["NA", "b"]
    np.testing.assert_array_equal(table["dg"], [-1.5, np.nan])


def test_index_is_line_number_and_other_columns_are_text(read_content):
    table = read_content('title\npair_id,dg,Note\n\na,1,"two\nlines"\nb,2,007\n')
    assert table["Note"].to_dict() == {4: "two\nlines", 6: "007"}


def test_optional_column_is_numeric_and_blank_column_is_dropped(read_content):
    table = read_content("pair_id;dg;Sigma;;\na;1;0,5;;x\n")
    assert table.loc[2].to_dict() == {"pair_id": "a", "dg": 1, "sigma": 0.5, "column 5": "x"}


def test_long_cell_is_read_in_full(read_content):
    assert read_content(f"pair_id,dg\n{'x' * 200_000},1\n")["pair_id"].item() == "x" * 200_000


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "missing: pair_id, dg"),
        ("pair_id,energy\na,1\n", "missing: dg"),
        ("pair_id,dg,DG\na,1,2\n", "two columns named dg"),
        ("pair_id,dg\na,1\nb,low\n", "line 3: dg is 'low'"),
        ("pair_id,dg\na,inf\n", "line 2: dg is 'inf'.*finite"),
        ("pair_id,dg\na,1e999\n", "line 2.*finite"),
        ("pair_id,dg\na,-1,5\n", "line 2: expected 2 cells.*decimal commas"),
        ("pair_id,dg\na,1\nb\n", "line 3: expected 2 cells"),
        ('pair_id,dg\na,"1,234"\n', "line 2: dg is '1,234'.*thousands"),
        ("pair_id;dg\na;1,5\nb;1.234\n", "line 2.*line 3 has a decimal point"),
        ('pair_id,dg,note\na,1,"open\nb,2,\n', "line 2.*quotation mark"),
        ('pair_id,dg,note\na,1,"open\nb,2,"again\nc,3,\n', "line 2.*quotation mark"),
        pytest.param("pair_id,dg\n" + "a,1\n" * 2**20, "1,048,576 lines", id="lines"),
        pytest.param("pair_id,dg" + ",x" * 10**4 + "\na,1" * 10**4, "cells at most", id="cells"),
        (b"pair_id,dg\n\x81,1\n", "is not text in UTF-8 or Windows-1252"),
        pytest.param(gzip.compress(b"pair_id,dg\na,1\n")[:-9], "damaged gzip", id="gzip"),
    ],
)
def test_invalid_table_raises(read_content, content, message):
    with pytest.raises(InvalidInputError, match=message):
        read_content(content)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("row_count", [1, 2000])
def test_excel_encodings_are_decoded(read_content, encoding, row_count):
    text = "pair_id;dg\r\n" + "C[C@H](N)C(=O)O;1\r\n" * row_count + "Müller’s at 25 °C;1\r\n"
    assert read_content(text.encode(encoding))["pair_id"].iloc[-1] == "Müller’s at 25 °C"


@pytest.mark.parametrize("cell", ["Δ9-THC −6.82", "µM", "α-β ±1 °C", "Ã©", "乙醇"])
def test_valid_utf8_is_never_decoded_as_windows_1252(read_content, cell):
    assert read_content(f"pair_id,dg,ΔG\n{cell},1,−6.82\n")["pair_id"].item() == cell


def test_size_limit_applies_after_decompression(read_content):
    megabyte = gzip.compress(b"x" * 10**6)
    with pytest.raises(InvalidInputError, match="larger than the limit"):
        read_content(megabyte * (MAX_BYTES // 10**6 + 1))


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
def test_pipe_is_read(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    Thread(target=path.write_bytes, args=[gzip.compress(b"smiles\nCCO\n")], daemon=True).start()
    assert read_pairs(path, with_solvents=False).to_dict("list") == {"smiles": ["CCO"]}


@pytest.mark.parametrize(
    ("content", "column_name"),
    [
        ("id\tLigand SMILES\n1\tCCO\n", "Ligand SMILES"),
        ("Our SMILES, March\n\nid,smiles\n1,CCO\n", "smiles"),
        ("SMILES\nid;smiles\n1;CCO\n", "smiles"),
        ("List of SMILES\nid,Ligand SMILES\n1,CCO\n", "Ligand SMILES"),
        (",smiles,note\n0,CCO,checked SMILES\n", "smiles"),
    ],
)
def test_title_or_note_is_not_taken_for_header(tmp_path, content, column_name):
    (path := tmp_path / "a.txt").write_text(content)
    assert read_pairs(path, with_solvents=False)[column_name].tolist() == ["CCO"]


def test_unit_row_joins_header(tmp_path):
    (path := tmp_path / "a.csv").write_text("solute,solvent,T\n,,°C\nC,O,200\n", encoding="utf-8")
    assert read_pairs(path).to_dict("records") == [{"solute": "C", "solvent": "O", "T °C": "200"}]


def test_formula_is_escaped_and_read_back(tmp_path):
    path = tmp_path / "new" / "table.csv"
    write_table(pd.DataFrame({"name": ["=1+1", "C=O"], "dg": [-1.5, 2.0]}), path)
    assert path.read_text() == "name,dg\n'=1+1,-1.5\nC=O,2.0\n"
    assert read_table(path, text_columns=["name"], numeric_columns=[])["name"].tolist() == [
        "=1+1",
        "C=O",
    ]


@pytest.mark.parametrize("cell", ["-5.01", "+1.83", "-5,01", "-1e-3", "-1,234.5", "-7%", "-.5"])
def test_signed_number_is_not_escaped(tmp_path, cell):
    cells = [cell, f"{cell}+A1", f"{cell}\n=1"]
    write_table(pd.DataFrame({"value": cells}), tmp_path / "table.csv")
    written = pd.read_csv(tmp_path / "table.csv", dtype=str)["value"].tolist()
    assert written == [cell, f"'{cells[1]}", f"'{cells[2]}"]
