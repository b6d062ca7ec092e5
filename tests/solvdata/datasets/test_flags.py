import pandas as pd

import solvdata
from solvdata.datasets import catalog
from solvdata.datasets.flags import (
    SUSPECT_VALUE_FLAGS,
    Flag,
    build_flags_column,
    has_flag,
    split_flags,
)


def test_stored_flags_are_exactly_the_coded_flags():
    cells = pd.concat(solvdata.source_rows(name)["flags"] for name in catalog.DATASETS).unique()
    assert {flag for cell in cells for flag in split_flags(cell)} == set(Flag)


def test_suspect_value_flags_are_described_as_such():
    assert set(SUSPECT_VALUE_FLAGS) == {flag for flag in Flag if flag.startswith("suspect value")}


def test_has_flag_matches_whole_flags_only():
    column = pd.Series(
        [f"{Flag.IMIDIC_ACID}; {Flag.WRONG_SIGN}", f"not {Flag.WRONG_SIGN}", "", None]
    )
    assert has_flag(column, Flag.WRONG_SIGN).tolist() == [True, False, False, False]
    assert not has_flag(column, Flag.CONTRADICTED, Flag.HYDROCHLORIDE).any()


def test_estimated_volume_alone_is_not_suspect():
    masks = {
        Flag.ESTIMATED_VOLUME: pd.Series([False, True, True, False]),
        Flag.WRONG_SIGN: pd.Series([False, False, True, True]),
    }
    assert solvdata.is_suspect(build_flags_column(masks)).tolist() == [False, False, True, True]
