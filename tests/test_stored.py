"""A run in the first formats. Every later release must open it whole; never make these files anew."""

import shutil
from pathlib import Path

import pytest

from bigtwo_agents import advise, load
from bigtwo_train import Config, Run, resume

RUN = Path(__file__).parent / "stored/run-1"


def test_the_stored_config_opens():
    config = Config.load(RUN / "config.toml")
    assert (config.width, config.opponents, config.rules.last_card) == (8, ("self", "league"), "highest")


def test_the_stored_policy_still_thinks_the_same():
    ranked = advise("4C 5D 5H 7S 8D 9C TD JH QS KD KH AC 2S", "3D 3H, 4D 4S, pass", agent=RUN)
    expected = {"KD KH": 0.340284, "5D 5H": 0.335148, "pass": 0.324568}
    assert {str(advice.play): advice.probability for advice in ranked} == pytest.approx(expected, abs=1e-5)
    assert load(RUN).belief is not None


def test_the_stored_run_goes_on_from_its_earlier_checkpoint():
    folder = Path(shutil.copytree(RUN, "run"))
    rows = Run(folder).metrics
    max((folder / "checkpoints").iterdir()).unlink()
    resumed = resume(folder).metrics
    assert resumed[:-1] == rows[:-1]
    assert resumed[-1]["update"] == len(rows)
