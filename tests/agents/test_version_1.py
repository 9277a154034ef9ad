"""The inputs and the choices of the version 1 agents. If one fails, correct the code and never the stored file."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest

from bigtwo_agents.beliefs.v1 import belief_inputs
from bigtwo_agents.features.critic_v1 import describe_deals
from bigtwo_agents.features.policy_v1 import describe
from positions import TABLES, departures, walk

STORED = json.loads((Path(__file__).parents[1] / "stored/agents-v1.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("table", TABLES)
def test_the_inputs_of_the_policy_the_critic_and_the_belief(table):
    digests = {network: hashlib.sha256() for network in STORED["inputs"][table]}
    for batch, views in walk(TABLES[table], 24, 60):
        choices = describe(views)
        clues, traits = belief_inputs(views.raw, choices.seats, views.raw.sample_hands(3, views.seeds))
        digests["policy"].update(choices.seats.tobytes() + choices.plays.tobytes())
        digests["critic"].update(describe_deals(batch.raw).tobytes())
        digests["belief"].update(clues.tobytes() + traits.tobytes())
    assert {network: digest.hexdigest()[:16] for network, digest in digests.items()} == STORED["inputs"][table]


@pytest.mark.parametrize("table", TABLES)
def test_the_choices_of_ppo_v1(table):
    assert departures("ppo-v1", STORED, table, 6) == 0


def test_the_choices_of_champion_v1():
    """A tie that falls the other way inside one of its rollouts can tip a close search, so 2 of 560 may differ."""
    assert sum(departures("champion-v1", STORED, table, 1) for table in TABLES) <= 2


def test_threads_that_share_the_features_change_none():
    for batch, views in walk("taiwan", 5, 20):
        assert all(map(np.array_equal, describe(views, threads=7), describe(views)))
        assert np.array_equal(describe_deals(batch.raw, threads=2), describe_deals(batch.raw))
