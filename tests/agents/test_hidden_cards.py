"""Agents are asked through `Batch.views`, in batches that differ only in cards that the seat to move cannot see."""

import pickle

import numpy as np
import pytest

from bigtwo_agents import load
from bigtwo_agents.features.critic_v1 import describe_deals
from bigtwo_agents.features.policy_v1 import describe
from bigtwo_env import Batch, Game

SPECS = ["smart", "planner", "ucb:rollouts=50", "ismcts:rollouts=50", "ppo-v1", "ppo-v2"]
SPECS += ["champion-v1:samples=12,depth=2", "champion-v2:samples=12,depth=2"]
TABLES = ["taiwan-online", {"players": 3, "scoring": "places", "opening": "free"}, {"players": 2, "dragon": True}]


def batch_of(game):
    record, batch = game.record(), Batch(game.rules, 1)
    batch.reset(hands=[record["hands"]], shown=[record["shown"]], leader=record.get("leader"))
    for play in record["plays"]:
        batch.step([batch.view(0).action_of(play)])
    return batch


def twins(rules, leader=None):
    """Two batches for every third turn of a deal."""
    game, dice = Game(rules, seed=4, leader=leader), load("random")
    while not game.over:
        view = game.view(game.turn)
        if len(view.history) % 3 == 0:
            yield batch_of(game), batch_of(view.sample_game(len(view.history)))
        game.play(dice.choose(view))


@pytest.mark.parametrize("leader", [None, 1])
@pytest.mark.parametrize("rules", TABLES, ids=str)
def test_hidden_cards_change_the_critics_inputs_and_no_byte_of_the_views(rules, leader):
    differed = 0
    for one, other in twins(rules, leader):
        differed += not np.array_equal(describe_deals(one.raw), describe_deals(other.raw))
        ours, theirs = one.views(seeds=[1]), other.views(seeds=[1])
        assert pickle.dumps(ours) == pickle.dumps(theirs)
        assert all(map(np.array_equal, describe(ours), describe(theirs)))
        for array in (array for array in vars(ours).values() if isinstance(array, np.ndarray)):
            owner = array if array.base is None else array.base
            assert owner.flags.owndata and owner.nbytes == array.nbytes
            assert not any(np.shares_memory(owner, dealt) for dealt in (one.raw.positions, one.raw.hands))
    assert differed > 5


@pytest.mark.parametrize("rules", TABLES, ids=str)
@pytest.mark.parametrize("spec", SPECS)
def test_hidden_cards_change_no_choice(spec, rules):
    agent = load(spec, rules)
    for one, other in twins(rules):
        assert agent.act(one.views(seeds=[1])) == agent.act(other.views(seeds=[1]))
