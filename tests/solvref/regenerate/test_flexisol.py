import pytest

import solvbench
import solvdata
from solvbench.leaderboard.reported import read_reports
from solvdata.constants import KCAL_PER_LOG_UNIT
from solvref.regenerate.flexisol import score_flexisol

pytestmark = [pytest.mark.labels, pytest.mark.slow]


# The paper's RMSEs, in log units, are on the file's 294 rows, of which a few are merged here.
@pytest.mark.parametrize(("method", "expected_rmse"), [("cosmors", 1.53), ("smd", 1.50)])
def test_partition_ratios_have_the_published_errors(method, expected_rmse):
    predicted = solvdata.load_flexisol_predictions("partition")[method]
    measured = solvdata.load("partition").set_index("pair_id")["dg"][predicted.index]
    rmse = solvbench.score(measured, predicted).rmse
    assert rmse / KCAL_PER_LOG_UNIT == pytest.approx(expected_rmse, abs=0.03)


def test_stored_reports_are_reproduced():
    reports = score_flexisol().reports
    assert [report in read_reports(report.task) for report in reports] == [True, True]
