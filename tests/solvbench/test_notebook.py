from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOK_PATH = Path(__file__).parents[2] / "examples/from-features-to-an-entry.ipynb"
STATEFUL_MODEL_CELL = """
class StatefulModel:
    class_labels = []

    def fit(self, X, y):
        self.class_labels.append(y)
        print("fitted")

    def predict(self, X):
        return [len(self.class_labels)] * len(X)

print(set(solvbench.evaluate(StatefulModel, TASK, jobs=2).to_frame()["predicted"]))
"""


@pytest.mark.slow
def test_the_example_notebook_submits_an_entry_offline(tmp_path, monkeypatch):
    """An extra cell checks that the folds of a class defined in a notebook share no state."""
    monkeypatch.delenv("SOLVBENCH_MIRROR", raising=False)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    notebook = nbformat.read(NOTEBOOK_PATH, 4)
    notebook.cells.append(nbformat.v4.new_code_cell(STATEFUL_MODEL_CELL))
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    rich_outputs = [output["data"] for output in outputs if "data" in output]
    printed_text = "".join(output.get("text", "") for output in outputs)
    assert "CRPS" in rich_outputs[0]["text/html"]
    assert "image/png" in rich_outputs[1]
    for fragment in "\\toprule", "passed physics-ridge.json", "fitted", "{1.0}":
        assert fragment in printed_text
