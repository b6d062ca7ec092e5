import pandas as pd
import pytest

import solvdata
from solvdata.errors import InvalidInputError

PAIRS = pd.DataFrame({"solute": "CCO", "solvent": "O"}, index=["pure", "mixed"])


@pytest.mark.parametrize("function_name", ["rism", "rism_atoms", "pcm", "load_published_sfeds"])
@pytest.mark.parametrize(
    "columns",
    [
        {"cosolvent": [None, "CO"], "cosolvent_fraction": [0, 0.3]},
        {"cosolvent": "CO", "cosolvent_fraction": [0, 1]},
        {"Co-solvent": ["", "CO"]},
    ],
)
def test_stored_lookup_refuses_a_cosolvent(function_name, columns):
    with pytest.raises(InvalidInputError, match=r"Row mixed: cosolvent must be empty.*'CO'"):
        getattr(solvdata, function_name)(PAIRS.assign(**columns))


def test_stored_lookup_accepts_mixture_columns_of_pure_solvents():
    rows = PAIRS.assign(cosolvent=[None, "CO"], cosolvent_fraction=0.0)
    pd.testing.assert_frame_equal(solvdata.pcm(rows), solvdata.pcm(PAIRS))
