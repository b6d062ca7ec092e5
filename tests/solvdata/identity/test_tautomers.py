import pytest
from rdkit import Chem

from solvdata.identity.tautomers import convert_imidic_acids

AMIDES = {
    "paracetamol": "CC(=O)Nc1ccc(O)cc1",
    "urea": "NC(N)=O",
    "thiourea": "NC(N)=S",
    "carbaryl": "CNC(=O)Oc1cccc2ccccc12",
    "caprolactam": "O=C1CCCCCN1",
    "phenobarbital": "CCC1(c2ccccc2)C(=O)NC(=O)NC1=O",
    "acetohydroxamic acid": "CC(=O)NO",
    "dipeptide": "C/C=C/C(=O)N[C@@H](C)C(=O)N[C@H](CO)C(N)=O",
    "uracil": "O=c1cc[nH]c(=O)[nH]1",
    "1-methylthymine": "Cc1cn(C)c(=O)[nH]c1=O",
    "quinazolinone": "O=c1[nH]cnc2ccccc12",
    "cyanuric acid": "O=c1[nH]c(=O)[nH]c(=O)[nH]1",
}


@pytest.mark.parametrize("smiles", AMIDES.values(), ids=AMIDES)
def test_structure_from_inchi_is_converted_to_the_amide(smiles):
    imidic_acid = Chem.MolFromInchi(Chem.MolToInchi(Chem.MolFromSmiles(smiles)))
    assert Chem.MolToSmiles(imidic_acid) != Chem.CanonSmiles(smiles)
    assert Chem.MolToSmiles(convert_imidic_acids(imidic_acid)) == Chem.CanonSmiles(smiles)


@pytest.mark.parametrize(
    ("smiles", "expected"),
    [
        (r"C/C=C\C(O)=N/C", r"C/C=C\C(=O)NC"),
        ("CS(=O)(O)=NC", "CS(=O)(=O)NC"),
        ("COP(O)(OC)=NC", "COP(=O)(OC)NC"),
        ("Nc1ccnc(O)n1", "Nc1cc[nH]c(=O)n1"),
        ("Oc1cc(O)ncn1", "O=c1cc(O)nc[nH]1"),
    ],
)
def test_drawn_imidic_acid_is_converted(smiles, expected):
    amide = convert_imidic_acids(Chem.MolFromSmiles(smiles))
    assert Chem.MolToSmiles(amide) == Chem.CanonSmiles(expected)


@pytest.mark.parametrize(
    "smiles",
    [
        "CCOC(C)=N",
        "CC(C)=NO",
        "CSC(N)=N",
        "Oc1ccccn1",
        "Oc1cncnc1",
        "Oc1cccc2cccnc12",
        "Cc1cc(O)no1",
        "CC(=O)C=C(C)O",
        *AMIDES.values(),
    ],
)
def test_other_structures_are_unchanged(smiles):
    molecule = Chem.MolFromSmiles(smiles)
    assert convert_imidic_acids(molecule) is molecule
