import hashlib
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors
import safetensors.numpy

import bigtwo_agents
from bigtwo_agents import advise, evaluate, load
from bigtwo_agents.beliefs.v1 import belief_inputs
from bigtwo_agents.coaching.advice import rank_plays
from bigtwo_agents.features.policy_v1 import describe
from bigtwo_env import Batch, BigTwoError, Game, Rules
from bigtwo_env.rules.presets import PRESETS

POLICIES = Path(bigtwo_agents.__file__).parent / "neural/weights"
TABLES = [*PRESETS, {"players": 3}, {"players": 2}]
SMALL_SEARCH = "champion:samples=12,depth=2"


@pytest.fixture
def policy():
    return Path(shutil.copy(POLICIES / "v1/standard.safetensors", "policy.safetensors"))


@pytest.mark.parametrize("rules", TABLES, ids=str)
def test_the_shipped_policies_know_their_rules_and_beat_the_planner(rules, capsys):
    assert load("ppo-v1", rules).trained_for == Rules.load(rules)
    for spec in ("ppo-v1", "ppo-v2"):
        result = evaluate(spec, "planner", rules, deals=200)
        assert result.mean > result.ci95
    assert not capsys.readouterr().err


def test_ppo_is_version_2_and_plays_house_rules_without_a_notice(capsys):
    rules = {"players": 3, "hand_size": 9, "scoring": "places", "bombs": True}
    newest, frozen = (evaluate(spec, "planner", rules, deals=200) for spec in ("ppo", "ppo-v2"))
    assert newest.mean == frozen.mean > frozen.ci95
    assert not capsys.readouterr().err


@pytest.mark.parametrize(("version", "most"), [("v1", 10_000_000), ("v2", 15_000_000)])
def test_the_shipped_policies_are_small(version, most):
    assert 0 < sum(path.stat().st_size for path in (POLICIES / version).iterdir()) < most


@pytest.mark.parametrize(("version", "digest"), [("v1", "a9659f8cade9dad3"), ("v2", "1a8ab85a946d8535")])
def test_a_version_names_its_weights_for_good(version, digest):
    weights = b"".join(path.read_bytes() for path in sorted((POLICIES / version).iterdir()))
    assert hashlib.sha256(weights).hexdigest()[:16] == digest


def test_ppo_v2_has_a_policy_of_its_own_only_for_charlesworth_rules():
    def mix_of(rules):
        return load("ppo-v2", rules).training["config"]["mix"]

    assert mix_of("charlesworth") == ["charlesworth"]
    assert "random" in mix_of("standard")
    assert "random" in mix_of({"base": "charlesworth", "bombs": True})


def test_other_rules_get_the_nearest_policy_with_a_notice(capsys):
    assert load("ppo-v1", {"base": "taiwan", "triples": True}).trained_for == Rules.load("taiwan")
    assert "using that for taiwan, which differs in triples" in capsys.readouterr().err


def test_the_champion_gives_the_same_numbers_on_any_number_of_workers():
    one, two = (evaluate(SMALL_SEARCH, "smart", deals=3, workers=workers).scores for workers in (1, 2))
    np.testing.assert_array_equal(one, two)


def test_the_champion_knows_the_exact_score_of_a_sure_ending():
    # Leading the top card keeps the lead, and the last card goes out before anyone else has played.
    game = Game({"opening": "free"}, hands=["3D 2S", "4C", "5H", "6S"])
    best, _ = rank_plays(load("champion", game.rules), game.view(0))
    assert (str(best.play), best.score) == ("2S", pytest.approx(3))


def self_play(steps):
    batch, policy = Batch("standard", 500, seed=3, skip_forced=True), load("ppo-v1")
    for _ in range(steps):
        batch.step(policy.act(batch.views()))
    return batch, policy


def test_the_shipped_belief_prefers_the_real_deal_to_a_sampled_one():
    batch, policy = self_play(16)
    views = batch.views(seeds=np.arange(batch.size))
    deals = np.hstack([batch.raw.hands[:, None], views.raw.sample_hands(1, views.seeds)])
    weights = policy.belief((inputs := belief_inputs(views.raw, describe(views).seats, deals))[0])
    real, sampled = weights[np.arange(batch.size)[:, None, None], inputs[1]].sum(axis=2).T
    assert (real > sampled).sum() > 0.7 * batch.size


def test_the_shipped_critic_foretells_the_scores():
    batch, policy = self_play(12)
    values = policy.values(batch)
    scores, rows = np.zeros((batch.size, 4)), np.arange(batch.size)
    while len(rows):
        scores[rows], done = batch.step(policy.act(batch.views(rows)), rows)
        rows = rows[~done]
    assert np.mean((values - scores) ** 2) < 0.7 * scores.var()


@pytest.mark.slow
@pytest.mark.parametrize("spec", ["champion-v1", "champion-v2"])
def test_the_champions_expected_scores_come_true(spec):
    """This goes through its belief, its rollouts and its critic, as a search does."""
    champion, policy, expected, scored = load(f"{spec}:samples=12,depth=1"), load("ppo-v1"), [], []
    for seed in range(150):
        game = Game(seed=seed)
        for _ in range(10):
            game.play(policy.choose(game.view(game.turn)))
        seat = game.turn
        expected.append(rank_plays(champion, game.view(seat))[0].score)
        while not game.over:
            game.play(policy.choose(game.view(game.turn)))
        scored.append(game.scores[seat])
    assert np.corrcoef(expected, scored)[0, 1] > 0.3


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: b"", "damaged"),
        (lambda data: data[: len(data) // 2], "damaged"),
        (lambda data: data[:-4] + b"\xff\xff\xff\x7f", "checksum"),
        (lambda data: data.replace(b'"format":"1"', b'"format":"4"'), "format '4'"),
        (lambda data: safetensors.numpy.save({"weights": np.zeros(3)}), "not a bigtwo policy"),
    ],
)
def test_a_damaged_policy_is_refused(policy, damage, cause):
    policy.write_bytes(damage(policy.read_bytes()))
    for spec in (policy, f"champion:policy={policy}"):
        with pytest.raises(BigTwoError, match=cause):
            load(spec)


def test_a_policy_is_refused_at_a_table_of_another_size(policy):
    assert evaluate(policy, "random", "taiwan", deals=5).mean > 0
    with pytest.raises(BigTwoError, match="trained for 4 players and cannot play with 3"):
        load(policy, {"players": 3})


def test_a_policy_says_how_it_was_made(policy):
    with safetensors.safe_open(policy, "np") as file:
        assert {"format", "rules", "features", "network", "training"} <= set(file.metadata())


@pytest.mark.parametrize("agent", ["ppo", "champion", "ismcts", "greedy", "random"])
def test_advice_ranks_every_legal_play(agent):
    ranked = advise("4C 5D 5H 7S 8D 9C 10D JH QS KD KH AC 2S", "3d3h", agent=agent)
    chances = [advice.probability for advice in ranked]
    assert sorted(str(advice.play) for advice in ranked) == ["5D 5H", "KD KH", "pass"]
    assert chances == sorted(chances, reverse=True)
    assert sum(chances) == pytest.approx(1, abs=1e-5)
    assert (ranked[0].score is not None) == (agent in ("champion", "ismcts"))
