"""The yardstick's file is not ours to ship. Set BIGTWO_YARDSTICK to its path to run the test that needs it."""

import os
import pickle
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from bigtwo_agents import evaluate

WRAPPER = [sys.executable, str(Path(__file__).parents[1] / "benchmarks/yardstick.py")]
PUBLISHED = os.environ.get("BIGTWO_YARDSTICK", "")


class Trap:
    def __reduce__(self):
        return open, ("opened", "w")


def test_no_other_file_is_unpickled():
    Path("weights").write_bytes(pickle.dumps(Trap()))
    ended = subprocess.run([*WRAPPER, "weights"], input="", capture_output=True, text=True)
    assert ended.returncode != 0
    assert "is not the published" in ended.stderr
    assert not Path("opened").exists()


@pytest.mark.skipif(not PUBLISHED, reason="needs the published file")
def test_it_plays_as_the_published_network_does():
    result = evaluate("cmd:" + shlex.join([*WRAPPER, PUBLISHED]), "smart", "charlesworth", deals=50)
    assert result.scores.sum() == 1087
