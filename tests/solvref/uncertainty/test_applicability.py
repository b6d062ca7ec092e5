import json

import pandas as pd
import pytest

from solvdata.errors import InvalidInputError
from solvref.uncertainty import ApplicabilityDomain

COLUMNS = ["solute", "solvent", "solvent2", "temperature"]
OCTANOL = "CCCCCCCCO"


@pytest.fixture(scope="module")
def domain():
    rows = [
        ("CCC(C)O", "O", None, 280.0),
        ("CC=CC", "O", None, 298.15),
        ("C/C=C/C", "CO", None, 298.15),
        ("[Xe]", OCTANOL, "O", 298.15),
        ("CCOCC", "CCOCC", None, 350.0),
        *(("C" * length + "Cl", "O", None, 298.15) for length in range(1, 11)),
        ("CCN", "CCCCCC", None, 298.15),
    ]
    is_measured = [True] * (len(rows) - 1) + [False]
    return ApplicabilityDomain.from_rows(pd.DataFrame(rows, columns=COLUMNS), is_measured, ["O"])


def test_limits_come_from_the_table(domain):
    assert domain.elements == ("O", "C", "Cl")
    assert domain.rare_element_molecules == {"[Xe]", "CCN"}
    assert (domain.max_atom_count, domain.temperature_range) == (11, (280, 350))


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (("CC[C@H](C)O", "[2H]O[2H]", None), True),
        ((r"C/C=C\C", "O", None), True),
        (("C/C=C/C", "O", None), False),  # This isomer has a measurement of its own.
        (("[Xe]", "O", OCTANOL), True),
        (("[Xe]", OCTANOL, None), False),
        (("CCN", "CCCCCC", None), False),
    ],
)
def test_is_measured(domain, row, expected):
    assert domain.is_measured(pd.DataFrame([row], columns=COLUMNS[:3])).tolist() == [expected]


def test_solvent_needs_a_measurement_of_another_solute(domain):
    solvents = ["O", OCTANOL, "CCOCC", "CCCCCC"]
    assert list(map(domain.has_solvent, solvents)) == [True, True, False, False]


@pytest.mark.parametrize(("smiles", "role"), [("CCCN", "solute"), ("[Xe]", "solvent")])
def test_rare_element_is_allowed_only_as_trained(domain, smiles, role):
    domain.check_elements("[Xe]", "solute")
    domain.check_elements("[2H]C(Cl)(Cl)Cl", role)
    with pytest.raises(InvalidInputError, match="too few training molecules"):
        domain.check_elements(smiles, role)


def test_json_round_trip(domain):
    assert ApplicabilityDomain.from_json(json.loads(json.dumps(domain.to_json()))) == domain
