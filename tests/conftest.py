import os

import pytest

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes():
    """xdist sends a path to its workers in UTF-8, and on Windows they would read it in the code page."""
    os.environ["PYTHONIOENCODING"] = "utf-8"


def pytest_configure():
    os.environ.pop("PYTHONIOENCODING", None)  # The programs that the tests start get the system's own encoding.


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
