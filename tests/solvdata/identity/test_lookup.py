import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rdkit import Chem

import solvdata
from solvdata.identity import lookup
from solvdata.identity.smiles import compute_formula, compute_molecule_id

MOLECULES = solvdata.molecules()


@pytest.mark.parametrize(
    ("input_smiles", "expected"),
    [
        ("C1CC[S+2](C1)([O-])[O-]", "O=S1(=O)CCCC1"),
        ("C[S+](C)[O-]", "CS(C)=O"),
        ("C[P+](C)(C)[O-]", "CP(C)(C)=O"),
        ("CO[P+]([S-])(OC)OC", "COP(=S)(OC)OC"),
        ("CN(=O)=O", "C[N+](=O)[O-]"),
        ("C[N+](C)=C[O-]", "CN(C)C=O"),
        ("N#[N+][O-]", "[N-]=[N+]=O"),
        ("[C]=O", "[C-]#[O+]"),
        ("[O-][S+]=O", "O=S=O"),
        ("C1=CC=CC=C1", "c1ccccc1"),
        ("[H]OC([H])([H])[H]", "CO"),
        ("[1H]O[1H]", "O"),
        ("[CH3:1][C@H:2]([CH3:3])O", "CC(C)O"),
        (" OCC\t", "CCO"),
        ("[HH]", "[H][H]"),
        ("[N]=O", "[N]=O"),
        ("[O-]C(=O)C[NH3+]", "[NH3+]CC(=O)[O-]"),
    ],
)
def test_canonical_smiles(input_smiles, expected):
    assert solvdata.canonical(input_smiles) == expected


def test_resonance_normalisation_preserves_sulfoxide_chirality():
    assert solvdata.canonical("C[S@+]([O-])CC") == solvdata.canonical("C[S@](=O)CC")
    assert solvdata.canonical("C[S@+]([O-])CC") != solvdata.canonical("C[S@@](=O)CC")


@settings(max_examples=300)
@given(st.sampled_from(MOLECULES["smiles"].tolist()), st.randoms(), st.booleans(), st.booleans())
@pytest.mark.slow
def test_canonical_is_invariant_to_order_maps_hydrogens_and_kekulisation(
    smiles, random, explicit, kekule
):
    mol = Chem.MolFromSmiles(smiles)
    mol = Chem.AddHs(mol) if explicit else mol
    order = list(range(mol.GetNumAtoms()))
    random.shuffle(order)
    mol = Chem.RenumberAtoms(mol, order)
    for atom in mol.GetAtoms():
        atom.SetAtomMapNum(atom.GetIdx() + 1)
    input_smiles = Chem.MolToSmiles(mol, canonical=False, kekuleSmiles=kekule)
    assert solvdata.canonical(input_smiles) == smiles


@pytest.mark.parametrize(
    "forms",
    [
        ("Cl/C=C/Cl", r"Cl/C=C\Cl"),
        ("[NH3+]CC(=O)[O-]", "NCC(=O)O"),
        ("O", "[2H]O[2H]"),
        ("O=c1cccc[nH]1", "Oc1ccccn1"),
        ("CC(=O)CC(C)=O", "CC(O)=CC(C)=O"),
        ("C[C@H]1CCCC[C@H]1C", "C[C@H]1CCCC[C@@H]1C"),
    ],
)
def test_related_forms_are_two_molecules_in_one_group(forms):
    rows = solvdata.identify(pd.DataFrame({"solute": forms, "solvent": "CO"}))
    assert rows["pair_id"].nunique() == 2
    assert rows["solute_group"].nunique() == 1
    assert len({solvdata.feature_smiles(form) for form in forms}) == 2


def test_constitutional_isomers_are_in_different_groups():
    isomers = ["CCC=O", "CC(C)=O", "C=CCO", "CC1CO1"]
    rows = solvdata.identify(pd.DataFrame({"solute": isomers, "solvent": "O"}))
    assert rows["solute_group"].nunique() == len(isomers)


@pytest.mark.parametrize("smiles", ["CC[C@H](C)O", "F[C@](Cl)(Br)CCCI", "C[C@H]1CCCC[C@@H]1C"])
def test_enantiomers_share_their_features(smiles):
    mirror_image = smiles.replace("@", "@@").replace("@@@@", "@")
    assert solvdata.canonical(mirror_image) != solvdata.canonical(smiles)
    assert solvdata.feature_smiles(mirror_image) == solvdata.feature_smiles(smiles)


@pytest.mark.parametrize(
    ("smiles", "cause"),
    [
        ("CC(=O)[O-]", "an ion"),
        ("[Na+].[Cl-]", "a mixture"),
        ("C(", "not valid SMILES"),
        ("CC O", "a space"),
        ("CC\N{CYRILLIC CAPITAL LETTER O}", "non-ASCII"),
        ("*C", "wildcard"),
        ("", "must be a SMILES"),
        (None, "must be a SMILES"),
        ("CN(C)(C)->B", "dative"),
        ("B<-N(C)(C)C", "dative"),
        ("CN(C)(C)->[BH3]", "dative"),
        ("CCO(CC)->B(F)(F)F", "dative"),
        ("CN(C)(C)[Cu]Cl", "dative"),
        ("C$C", "a bond that isn't"),
        ("CC~O", "a bond that isn't"),
        ("CC:CC", "a bond that isn't"),
        ("c1ccccc1:C", "a bond that isn't"),
        ("CCO |$;;$|", "a space"),
        ("F[S@OH1](F)(F)(F)(Cl)Cl", "isn't tetrahedral"),
        ("F[P@TB1](F)(Cl)(Cl)Br", "isn't tetrahedral"),
        ("C/C=C=C=C/C", "cumulene"),
        ("C1CC/C=C/C1", "ring of 6 atoms can't be trans"),
        ("C1CCC/C=C/C1", "ring of 7 atoms can't be trans"),
        ("C[C@@]12CC[C@H](C1(C)C)CC2=O", "inside out"),  # camphor
        ("CC1=CC[C@@H]2C[C@@H]1C2(C)C", "inside out"),  # α-pinene
        ("C1C[C@H]2C[C@@H]2C1", "small rings trans"),
        ("C" * 200, "500 atoms at most"),
        ("C" * 5000, "4000 characters at most"),
    ],
)
def test_unsupported_smiles_is_rejected(smiles, cause):
    with pytest.raises(solvdata.InvalidInputError, match=cause):
        solvdata.canonical(smiles)


@pytest.mark.parametrize(
    "smiles",
    [
        r"C1CC/C=C\C1",
        "C/C1=C/CCCC1",
        "C1CCC/C=C/CC1",
        "C/C=C/C1=C(/C=C/C)CCCC1",  # marks that are meant for the chains
        r"C/C=C/C1=C(\C=C\C)CCCC1",
        "C[C@@]12CC[C@@H](C1(C)C)CC2=O",
        "C1CC[C@H]2CCCC[C@@H]2C1",
        "C1CC[C@H]2CCCCC[C@@H](C1)C2",
        "C1CC[C@H]2CCCCC[C@H](C1)C2",
    ],
)
def test_possible_stereoisomer_is_accepted(smiles):
    assert solvdata.canonical(smiles) == Chem.CanonSmiles(smiles)


def test_charge_separated_adduct_preserves_its_hydrogens():
    assert compute_formula(solvdata.canonical("[BH3-][N+](C)(C)C")) == "C3H12BN"


def test_identify_names_the_invalid_row():
    rows = pd.DataFrame({"solute": ["C", "[OH-]"], "solvent": "O"}, index=[7, 8])
    with pytest.raises(solvdata.InvalidInputError, match=r"Row 8, solute: .* an ion"):
        solvdata.identify(rows)


@pytest.mark.parametrize("name", ["mnsol", "koa", "partition"])
def test_identify_reproduces_the_stored_identifiers(name):
    stored = solvdata.pairs(name)
    rows = solvdata.identify(stored.filter(["solute", "solvent", "solvent2", "temperature"]))
    pd.testing.assert_frame_equal(rows, stored[rows.columns])


def test_only_non_default_conditions_add_a_pair_id_suffix():
    conditions = {"solvent2": [None, "", "OC", None], "temperature": [None, 298.15, 310, "310"]}
    rows = pd.DataFrame({"solute": "C", "solvent": "O"} | conditions, index=[0, 0, 1, 1])
    base_id = solvdata.identify(rows[["solute", "solvent"]])["pair_id"].iloc[0]
    suffixes = ["", "", f"-{compute_molecule_id('CO')}-310.00K", "-310.00K"]
    assert solvdata.identify(rows)["pair_id"].tolist() == [base_id + text for text in suffixes]
    assert solvdata.identify(rows[:0]).empty


def test_identify_converts_column_names_and_units():
    pair = {"solute": "C", "solvent": "O"}
    expected = solvdata.identify(pd.DataFrame(pair | {"solvent2": "OC", "temperature": [298, 350]}))
    assert expected["pair_id"][0].endswith("-298.00K")
    frame = pd.DataFrame(pair | {"Solvent 2": "OC", "T (°C)": [24.85, 76.85]})
    pd.testing.assert_frame_equal(solvdata.identify(frame), expected)
    frame = frame.rename(columns={"T (°C)": "Bath (°C)"})
    rows = solvdata.identify(frame, temperature_column="Bath (°C)")
    pd.testing.assert_frame_equal(rows, expected)


def test_identifiers_are_distinct():
    assert MOLECULES["molecule_id"].is_unique
    assert MOLECULES["smiles"].is_unique


def test_stored_smiles_is_returned_under_another_rdkit_order(monkeypatch):
    def standardise_in_another_order(smiles):
        return {"CCO": "OCC", "C(C)O": "OCC"}.get(smiles, smiles)

    monkeypatch.setattr(lookup, "RDKIT_VERSION", "1999.01.1")
    monkeypatch.setattr(lookup, "standardise_smiles", standardise_in_another_order)
    monkeypatch.setattr(lookup, "_index_stored_isomers", lookup._index_stored_isomers.__wrapped__)
    monkeypatch.setattr(lookup, "compute_formula", lambda smiles: "C2H6O")
    assert lookup.canonical.__wrapped__("C(C)O") == "CCO"
