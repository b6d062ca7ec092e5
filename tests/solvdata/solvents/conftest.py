import pytest

import solvdata


@pytest.fixture(scope="module")
def table():
    return solvdata.solvents().set_index("smiles")
