"""One run on several sets of rules."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from bigtwo_agents import evaluate, load
from bigtwo_agents.neural.torch_networks import torch_threads, weights_of
from bigtwo_cli.main import main
from bigtwo_env import Batch, BigTwoError, Rules
from bigtwo_train import PPO, Config, Run, resume, train
from bigtwo_train.learners.belief import learn_belief
from bigtwo_train.settings.mixes import random_rules
from tiny import flags, tiny, weights

TWO, THREE = {"players": 2}, {"players": 3, "scoring": "places"}


@pytest.fixture(autouse=True)
def quick_changes_of_rules(monkeypatch):
    monkeypatch.setattr("bigtwo_train.rollouts.shards._STEPS_PER_RULE_SET", 8)


def test_the_tables_follow_the_weights():
    met = []

    class Counting(PPO):
        thread_safe = True

        def minibatches(self, rollout):
            met.append(rollout.steps[0].rewards.shape[1])
            return super().minibatches(rollout)

    mix = {"mix": ["taiwan", TWO, THREE], "mix_weights": [3, 1, 0]}
    train(tiny(**mix, steps=1024, evaluations=0), method=Counting)
    assert Counter(met) == {4: 12, 2: 4}


def test_the_policy_plays_at_any_table_without_a_notice(capsys):
    run = train(tiny(mix=["standard", TWO], evaluations=0), progress=False)
    assert (run.config.features, run.config.mix_tables) == (2, 4)
    assert evaluate(run.folder, "greedy", THREE, deals=2).games == 6
    assert "trained under" not in capsys.readouterr().err


def test_values_are_in_the_points_of_each_scoring():
    policy = load(train(tiny(mix=["random"], mix_tables=1, evaluations=0)).folder)
    small, large = (np.abs(policy.values(Batch({"scoring": way}, 50, seed=0))).mean() for way in ("win", "taiwan"))
    assert large > 3 * small


def test_a_resumed_mix_ends_as_an_unbroken_one():
    settings = {
        "num_envs": 32,
        "num_steps": 4,
        "steps": 400,
        "evaluations": 0,
        "checkpoint_seconds": 0,
        "keep_checkpoints": 99,
    }
    run = train(tiny(mix=["random", "pagat"], free_leads=0.5, opponents=["self", "league", "smart"], **settings))
    unbroken, checkpoints = weights(run.folder), sorted((run.folder / "checkpoints").iterdir())
    assert len(checkpoints) > 4
    for later in checkpoints[3:]:
        later.unlink()
    assert weights(resume(run.folder).folder) == unbroken


def test_a_rules_file_in_a_mix_is_sought_beside_the_config_and_stored_by_value():
    Path("idea").mkdir()
    Path("idea/house.toml").write_text("players = 3", encoding="utf-8")
    Path("idea/mix.toml").write_text('mix = ["Hong Kong", "house.toml", "Random"]', encoding="utf-8")
    assert main(["train", "idea/mix.toml", *flags(out="run", evaluations=0)]) == 0
    Path("idea/house.toml").unlink()
    assert Run("run").config.mix == (Rules.load("hong-kong"), Rules(players=3), "random")
    with pytest.raises(BigTwoError, match="keeps its mix"):
        resume("run", mix=["standard"])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"mix": ["taiwn"]}, "did you mean 'taiwan'"),
        ({"mix": ["taiwan"], "mix_weights": [1, 2]}, "mix_weights needs 1 numbers"),
        ({"mix": ["taiwan"], "num_envs": 4}, "mix_tables"),
        ({"mix": ["taiwan"], "learner": "imitation", "records": ["games.jsonl"]}, "their own rules"),
        ({"free_leads": 2}, "free_leads"),
    ],
)
def test_a_wrong_mix_is_refused(settings, cause):
    with pytest.raises(BigTwoError, match=cause):
        Config(**settings)


def test_random_house_rules_vary_every_option_that_changes_play():
    rng = np.random.default_rng(0)
    drawn = [random_rules(rng) for _ in range(200)]
    fixed = [option for option in Rules.model_fields if len({getattr(rules, option) for rules in drawn}) == 1]
    assert fixed == ["twos_double"]  # Drawing it would change what every seeded run trains on.


def test_free_leads_let_any_card_open():
    leads = []

    class Watching(PPO):
        def minibatches(self, rollout):
            first = rollout.steps[0]
            leads.append((first.hands[np.arange(len(first.turn)), first.turn] & 1).mean())
            return super().minibatches(rollout)

    for share in (0, 1):
        train(tiny(free_leads=share, threads=1, steps=1, evaluations=0), method=Watching)
    assert leads[0] > leads[1] + 0.2


@pytest.mark.slow
def test_a_mix_learns_a_belief_that_champion_can_use_at_any_table():
    run = train(tiny(mix=["standard", TWO], evaluations=0, steps=1, belief_steps=2048))
    assert evaluate(f"champion:policy={run.folder},samples=6,depth=1", "greedy", THREE, deals=1).games == 3


@pytest.mark.slow
def test_a_long_belief_is_the_same_on_one_thread_and_on_two(monkeypatch):
    monkeypatch.setattr("bigtwo_train.learners.belief._FEWEST_UPDATES", 2)
    config = tiny(mix=[TWO], belief_steps=4096)
    with torch_threads(1):
        (one, nats), (two, same) = (learn_belief(load("ppo-v2"), config, threads) for threads in (1, 2))
    assert nats == same
    np.testing.assert_equal(weights_of(one), weights_of(two))
