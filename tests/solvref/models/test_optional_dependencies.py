import subprocess
import sys

import pytest

# A None in sys.modules makes an import fail, as if the package were not installed.
SCRIPT = """
import sys
sys.modules.update(dict.fromkeys(["tensorflow", "keras", "scikeras", "onnxruntime"]))

import numpy as np, pytest, solvdata
from solvdata.errors import MissingDependencyError
from solvref import models

rows = solvdata.load("freesolv").head(30)
for model in (
    models.Mean(), models.Additive(), models.DescriptorTrees(max_iter=2), models.RismGf(),
    models.Smd(), models.Transfers(models.Cpcm()), models.MlPcm(2, restarts=1, repeats=1),
):
    assert np.isfinite(model.fit(rows, rows["dg"]).predict(rows)).any(), model
transfers = rows.assign(solvent="CCCCCCCCO", solvent2="O")
assert np.isfinite(models.Crippen().fit(transfers, rows["dg"]).predict(transfers)).all()

for name, package in {
    "RismCnn": "tensorflow", "RismNet": "tensorflow", "MlPcmSurrogate": "onnxruntime"
}.items():
    with pytest.raises(MissingDependencyError, match=package):
        getattr(models, name)().fit(rows, rows["dg"])
"""


@pytest.mark.slow
def test_only_models_that_need_tensorflow_or_onnxruntime_require_them():
    result = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
