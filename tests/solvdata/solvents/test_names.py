"""Resolving solvent names."""

import re

import pytest

import solvdata
from solvdata.solvents.table import load_extra_names


def test_every_name_and_smiles_resolves_to_its_row(table):
    for smiles, names in table["names"].items():
        assert solvdata.find_solvent(smiles) == smiles
        for name in names.split("; "):
            for spelling in (name, name.lower(), name.upper()):
                assert solvdata.find_solvent(spelling) == smiles, spelling


def test_every_extra_name_resolves_to_its_smiles():
    for smiles, names in load_extra_names()["names"].items():
        for name in filter(None, names.split("; ")):
            assert solvdata.find_solvent(name) == smiles, name


def test_cas_numbers_have_valid_check_digit(table):
    names = "; ".join([*table["names"], *load_extra_names()["names"]])
    numbers = re.findall(r"(\d{2,7})-(\d\d)-(\d)\b", names)
    assert len(numbers) > len(table)
    for first, second, check in numbers:
        digits = reversed(first + second)
        assert sum(i * int(digit) for i, digit in enumerate(digits, 1)) % 10 == int(check), first


@pytest.mark.parametrize("text", "PBS BN NOP CPS IPB PCB FB BP SBO CF SCF OCS ClB P".split())
def test_unknown_abbreviation_raises_with_explicit_smiles(text):
    with pytest.raises(
        solvdata.InvalidInputError, match="looks like an abbreviation"
    ) as exception_info:
        solvdata.find_solvent(text)
    spelling = str(exception_info.value).split()[-1].removesuffix(".")
    assert solvdata.find_solvent(spelling) == solvdata.canonical(text)


def test_smiles_is_not_taken_for_abbreviation():
    molecules = solvdata.molecules()
    solvent_smiles = molecules["smiles"][~molecules["solvent_in"].isin(["", "cosmors-mixtures"])]
    for text in [*solvent_smiles, *"CO OC CCO O N CCOCC CCN CNC OCCO ICI CI CCl CBr BrBr".split()]:
        assert solvdata.find_solvent(text) == solvdata.canonical(text)


@pytest.mark.parametrize(
    ("text", "smiles"),
    [
        ("THF", "C1CCOC1"),
        ("Dcm", "ClCCl"),
        ("N-HEXANE", "CCCCCC"),
        (" Dimethylsulfoxide\n", "CS(C)=O"),
        ("CCl₄", "ClC(Cl)(Cl)Cl"),
        ("CO", "CO"),
        ("C[S+](C)[O-]", "CS(C)=O"),
        ("OCC(F)F", "OCC(F)F"),  # not in the table
        ("2-MeTHF", "CC1CCCO1"),
        ("Cyrene™", "O=C1CC[C@H]2CO[C@@H]1O2"),
        ("64-17-5", "CCO"),
        ("CH3CN", "CC#N"),
        ("C2HCl3", "ClC=C(Cl)Cl"),
        ("493-01-6", "C1CC[C@H]2CCCC[C@H]2C1"),
        # Synonyms, and other spellings of listed names.
        ("n-pentyl acetate", "CCCCCOC(C)=O"),
        ("n-butyric acid", "CCCC(=O)O"),
        ("n-propylamine", "CCCN"),
        ("di-n-butyl ether", "CCCCOCCCC"),
        ("2-propanone", "CC(C)=O"),
        ("1-butanamine", "CCCCN"),
        ("2-aminoethanol", "NCCO"),
        ("Transcutol®", "CCOCCOCCO"),
        ("BuCN", "CCCC#N"),
        ("butyl cyanide", "CCCCC#N"),
        ("n-BuCl", "CCCCCl"),
        ("iPr2O", "CC(C)OC(C)C"),
        ("methyl n-amyl ketone", "CCCCCC(C)=O"),
        ("t-amyl alcohol", "CCC(C)(C)O"),
        ("ortho-cresol", "Cc1ccccc1O"),
        ("sulpholane", "O=S1(=O)CCCC1"),
        ("DIPEA", "CCN(C(C)C)C(C)C"),  # no row of properties
        # Abbreviations that are also SMILES, and the way to write the SMILES.
        ("PC", "CC1COC(=O)O1"),
        ("CB", "Clc1ccccc1"),
        ("NB", "O=[N+]([O-])c1ccccc1"),
        ("NBP", "CCCCN1CCCC1=O"),
        ("[CH3][BH2]", "BC"),
        ("C-P", "CP"),
        # Isotopologues and enantiomers.
        ("cdcl3", "[2H]C(Cl)(Cl)Cl"),
        ("d-chloroform", "[2H]C(Cl)(Cl)Cl"),
        ("deuterated water", "[2H]O[2H]"),
        ("[D₃]acetonitrile", "[2H]C([2H])([2H])C#N"),
        ("methanol-d3", "[2H]C([2H])([2H])O"),
        ("d1-2-propanol", "[2H]OC(C)C"),
        ("(R)-2-butanol", "CC[C@@H](C)O"),
        ("(S)-(+)-sec-butanol", "CC[C@H](C)O"),
        ("(S)-ethyl lactate", "CCOC(=O)[C@H](C)O"),
        ("(R)-2-MeTHF", "C[C@@H]1CCCO1"),
        ("(±)-2-butanol", "CCC(C)O"),
    ],
)
def test_find_solvent_resolves_text(text, smiles):
    assert solvdata.find_solvent(text) == smiles


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("C4H10O", "formula of several molecules.*1-butanol"),
        ("C2H6O", "formula of several molecules"),
        ("toluene-d4", "Nor is it the name"),
        ("(R)-ethanol", "Nor is it the name"),
        ("D-ethyl lactate", "Nor is it the name"),
        ("64-17-6", "known solvent.$"),
        ("tolune", "Did you mean toluene"),
        ("xylene", "o-xylene"),
        ("hexanes", "is a mixture"),
        ("n-isopropanol", "Nor is it the name"),
        ("1-propanone", "Nor is it the name"),
        ("CO.O", "mixture"),
        ("", "must be a name or a SMILES"),
        (float("nan"), "must be a name or a SMILES"),
        ("x" * 10**6, "characters at most"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_unknown_or_ambiguous_text_raises(text, message):
    with pytest.raises(solvdata.InvalidInputError, match=message):
        solvdata.find_solvent(text)
