import pytest

import solvdata
from solvdata.errors import InvalidInputError
from solvdata.identity.parents import find_neutral_parent

DOXYLAMINE = "CN(C)CCOC(C)(c1ccccc1)c1ccccn1"
IBUPROFEN = "CC(C)Cc1ccc(C(C)C(=O)O)cc1"
IBUPROFEN_ANION = "CC(C)Cc1ccc(C(C)C(=O)[O-])cc1"
BETAINE = "C[N+](C)(C)CC(=O)[O-]"
ACIDS = {
    "citrate": "OC(=O)CC(O)(CC(O)=O)C(O)=O",
    "succinate": "OC(=O)CCC(O)=O",
    "L-malate": "OC(=O)C[C@H](O)C(O)=O",
    "pamoate": "OC(=O)c1cc2ccccc2c(Cc2c(O)c(C(O)=O)cc3ccccc23)c1O",
    "fumarate": "OC(=O)/C=C/C(O)=O",
    "perchlorate": "[H+].[O-]Cl(=O)(=O)=O",
    "hexafluorophosphate": "[H+].F[P-](F)(F)(F)(F)F",
    "tetrafluoroborate": "[H+].F[B-](F)(F)F",
    "nitrate": "O[N+]([O-])=O",
    "orotate": "OC(=O)c1cc(=O)[nH]c(=O)[nH]1",
    "xinafoate": "OC(=O)c1ccc2ccccc2c1O",
}
BASES = {
    "L-lysine": "NCCCC[C@H](N)C(O)=O",
    "arginine": "NC(N)=NCCCC(N)C(O)=O",
    "tromethamine": "NC(CO)(CO)CO",
    "choline": "C[N+](C)(C)CCO",
}


@pytest.mark.parametrize("acid", ACIDS.values(), ids=ACIDS)
def test_acidic_counterion_is_removed(acid):
    assert find_neutral_parent(f"{acid}.{DOXYLAMINE}.O") == solvdata.canonical(DOXYLAMINE)


@pytest.mark.parametrize("base", BASES.values(), ids=BASES)
def test_basic_counterion_is_removed(base):
    assert find_neutral_parent(f"{IBUPROFEN_ANION}.{base}") == solvdata.canonical(IBUPROFEN)


@pytest.mark.parametrize(
    ("smiles", "expected"),
    [
        ("[Na+].[O-]C(=O)c1ccccc1", "O=C(O)c1ccccc1"),
        ("CC(=O)[O-].CC(=O)[O-].[Zn+2]", "CC(=O)O"),
        ("CC(=O)O[Zn]OC(C)=O.O.O", "CC(=O)O"),
        ("[Na]OC(=O)c1ccccc1", "O=C(O)c1ccccc1"),
        ("O=C1CCC(=O)O[Ca]O1", "O=C(O)CCC(=O)O"),
        ("[K]n1ccc2ccccc21", "c1ccc2[nH]ccc2c1"),
        ("CC(=O)O[Al](O)O", "CC(=O)O"),
        ("C/C=C/C=C/C(=O)O.[KH]", "C/C=C/C=C/C(=O)O"),
        ("Cl.NCCO.O", "NCCO"),
        ("CC(=O)O.[H+].[Cl-]", "CC(=O)O"),
        ("Cl.CNCC(O)C(O)C(O)C(O)CO", "CNCC(O)C(O)C(O)C(O)CO"),
        ("Cl.NCCCC[C@H](N)C(O)=O", "NCCCC[C@H](N)C(=O)O"),
        ("CCN.Cc1ccc(cc1)S(=O)(=O)O", "CCN"),
        ("CCN(CC)CC.OS(=O)(=O)c1ccccc1", "CCN(CC)CC"),
        ("Cc1ccc(cc1)S(=O)(=O)O.C1CCOC1", "Cc1ccc(S(=O)(=O)O)cc1"),
        ("[2H]C([2H])([2H])NCc1ccccc1.OC(=O)CCC(O)=O", "[2H]C([2H])([2H])NCc1ccccc1"),
        (f"{BETAINE}.O", BETAINE),
        (BETAINE, BETAINE),
        ("CCCC[Sn](Cl)(CCCC)CCCC", "CCCC[Sn](Cl)(CCCC)CCCC"),
        ("CC[Zn]CC", "CC[Zn]CC"),
    ],
)
def test_parent_structure(smiles, expected):
    assert find_neutral_parent(smiles) == solvdata.canonical(expected)


@pytest.mark.parametrize(
    ("smiles", "message"),
    [
        ("[Zn+2]", "has no parent"),
        ("[Na+].[Cl-]", "has no parent"),
        ("[Zn+2].[O-]S([O-])(=O)=O.O", "has no parent"),
        ("CC(=O)[O-].CC(=O)[O-].[Pd+2]", "has Pd"),
        ("Cl.Cl.N.N.[Pt]", "has Pt"),
        ("NC(=O)c1cccnc1.Oc1cccc(O)c1", "Give just one"),
        ("C1CNCCN1.OC(=O)CCCCC(O)=O", "Give just one"),
    ],
)
def test_structure_without_unique_parent_is_rejected(smiles, message):
    with pytest.raises(InvalidInputError, match=message):
        find_neutral_parent(smiles)


@pytest.mark.parametrize(
    ("smiles", "message"),
    [("C[N+](C)(C)C.[Cl-]", "is an ion"), ("C1CC/C=C/C1N.Cl", "Correct the marks")],
)
def test_parent_must_be_a_valid_neutral_molecule(smiles, message):
    with pytest.raises(InvalidInputError, match=message):
        find_neutral_parent(smiles)
