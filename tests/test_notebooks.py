from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
SMALL = "DEALS = 20\nSTEPS = 30_000"


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def pictures(notebook):
    return sum("image/png" in output.get("data", {}) for output in outputs(notebook))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
@pytest.mark.slow
def test_a_notebook_runs_at_a_small_size_and_draws_the_pictures_that_it_holds(path):
    notebook = nbformat.read(path, 4)
    held = pictures(notebook)
    assert not any(output.get("name") == "stderr" for output in outputs(notebook))
    (parameters,) = (cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", []))
    parameters.source = SMALL
    assert pictures(NotebookClient(notebook, extra_arguments=["--HistoryManager.enabled=False"]).execute()) == held > 0
