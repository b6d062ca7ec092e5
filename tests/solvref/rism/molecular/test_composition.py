import pytest

from solvdata.errors import InvalidInputError
from solvref.rism.molecular import build_liquid
from solvref.rism.molecular.composition import parse_composition


@pytest.mark.parametrize(
    "text", ["O:0.7,CO:0.3", " O : .7 ; CO : 3e-1 ", "O:0.7 CO:0.3", "water:0.7, methanol:0.3"]
)
def test_notations_of_a_mixture_give_the_same_fluid(text):
    assert build_liquid(parse_composition(text)) == build_liquid({"water": 0.7, "methanol": 0.3})


@pytest.mark.parametrize("text", ["1,4-dioxane", "[CH3:1][OH:2]", "c:1:c:c:c:c:c:1"])
def test_name_or_smiles_is_not_parsed_as_a_mixture(text):
    assert parse_composition(text) == text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("O:70,CO:30", "sum to 1, and are 70, 30"),
        ("O:0.7,CO:0.3,CCO", "'CCO' has no mole fraction"),
        ("O:0.7,CO", "'CO' has no mole fraction"),
        ("NaCl", "needs a solvent"),
        ("O:0.5,O:0.5", "twice"),
        ("O:1,CO:0", "above 0"),
        ("O:1.2,CO:-0.2", "above 0"),
        ("O:0.99,Na+:0.01", "sum to zero"),
        ("NaCl:0.5,KCl:0.5", "needs a solvent"),
        ("O:0.5,FCCCCBr:0.5", "--density"),
        pytest.param("O:0.5," * 400, "at most 2000 characters", id="long"),
    ],
)
def test_invalid_mixture_is_rejected(text, message):
    with pytest.raises(InvalidInputError, match=message):
        build_liquid(parse_composition(text))
