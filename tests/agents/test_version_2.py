"""The choices of the version 2 agents. If one fails, correct the code and never the stored file."""

import json
from pathlib import Path

import pytest

from positions import TABLES, departures

STORED = json.loads((Path(__file__).parents[1] / "stored/agents-v2.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("table", TABLES)
def test_the_choices_of_ppo_v2(table):
    assert departures("ppo-v2", STORED, table, 6) == 0


@pytest.mark.slow
def test_the_choices_of_champion_v2():
    """Rounding can keep a swap or tip a rollout, and so change a close search. So 3 of 560 may differ."""
    assert sum(departures("champion-v2", STORED, table, 1) for table in TABLES) <= 3
