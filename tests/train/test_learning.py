from pathlib import Path

import numpy as np
import pytest
import torch

from bigtwo_agents import evaluate, load
from bigtwo_agents.features.policy_v1 import PLAY_SIZE, SEAT_SIZE, describe
from bigtwo_agents.neural.files import under
from bigtwo_agents.neural.policy import Policy
from bigtwo_agents.neural.stored import StoredPolicy
from bigtwo_agents.neural.torch_networks import weights_of
from bigtwo_env import Batch, BigTwoError
from bigtwo_env.support.ragged import sampled_places
from bigtwo_train import Config, Decisions, Run, resume, train
from bigtwo_train.hardware.ranks import Ranks
from bigtwo_train.learners.advantages import advantages, from_mover
from bigtwo_train.learners.dmc import final_rewards
from bigtwo_train.learners.ppo import PPO, clipped_loss
from bigtwo_train.networks import PolicyNetwork, log_softmax
from bigtwo_train.own_code.parts import Code
from bigtwo_train.trainer import Trainer
from tiny import tiny, weights


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    out = tmp_path_factory.mktemp("trained")
    return train(Config(steps=100_000, num_envs=512, num_steps=8, evaluations=0, final_deals=0, out=out))


@pytest.fixture(scope="module")
def usual_weights(tmp_path_factory):
    return weights(train(tiny(steps=3000, out=tmp_path_factory.mktemp("usual"))).folder)


def test_advantages_match_a_deal_worked_on_paper():
    # Two seats. The deal ends at step 2 with +3, -3, and step 3 belongs to the next deal.
    rewards = np.array([[0, 0], [0, 0], [3, -3], [0, 0]], float)[:, None]
    values = np.array([[1, -1], [0, 1], [2, -2], [5, 4], [6, 2]], float)[:, None]
    done = np.array([False, False, True, False])[:, None]
    # Surprises: (-1, 2), (2, -3), (1, -1), (1, -2). Each step adds half of the next step's sum, within its deal.
    expected = [[0.25, 0.25], [2.5, -3.5], [1, -1], [1, -2]]
    assert advantages(rewards, values, done, 0.5)[:, 0].tolist() == expected
    paid, ended = final_rewards(rewards, done)
    assert paid[:3, 0].tolist() == [[3, -3]] * 3
    assert ended[:, 0].tolist() == [True, True, True, False]


def test_seats_turn_round_to_put_the_mover_first():
    assert from_mover(np.array([[10, 11, 12, 13]]), np.array([3])).tolist() == [[13, 10, 11, 12]]


@pytest.mark.slow
def test_each_seat_is_credited_with_its_own_score():
    class Checking(PPO):
        def minibatches(self, rollout):
            batches, later = super().minibatches(rollout), np.full((64, 4), np.nan)
            for step, batch in reversed(list(zip(rollout.steps, batches, strict=True))):
                later = np.where(step.done[:, None], step.rewards, later)
                for deal in np.flatnonzero(~np.isnan(later[:, 0])):
                    found.append((np.roll(later[deal], -step.turn[deal]), batch.returns[deal].numpy()))
            return batches

    found = []
    train(tiny(steps=1, num_steps=48, gae_lambda=1), method=Checking)
    expected, returns = map(np.array, zip(*found, strict=True))
    assert len(found) > 1000
    np.testing.assert_allclose(returns, expected, atol=1e-4)


@pytest.mark.parametrize("shape", [(96, 2, 64, 2), (7, 1, 3, 1), (33, 3, 50, 4)])
def test_the_compiled_network_that_plays_agrees_with_the_one_in_training(shape):
    batch, network = Batch("standard", 61, seed=1), PolicyNetwork(SEAT_SIZE, PLAY_SIZE, *shape)
    policy = Policy(StoredPolicy(under("network", weights_of(network)), batch.rules, network.shape))
    learner = PPO(Config(), network, None)
    for _ in range(20):
        views = batch.views()
        expected = learner.log_probs(Decisions.of(describe(views), learner.device)).detach().exp()
        chances = policy.probabilities(views)
        np.testing.assert_allclose(chances, expected, atol=1e-6)
        np.testing.assert_allclose(np.add.reduceat(chances, views.legal()[1][:-1]), 1)
        batch.step(policy.act(views))


def test_ragged_softmax_equals_the_plain_one_in_value_and_gradient():
    logits = torch.tensor([1.0, 200.0, 3.0, -500.0, 0.5, 0.7], requires_grad=True)
    ragged = log_softmax(logits, torch.tensor([0, 0, 0, 1, 2, 2]), 3)
    plain = torch.cat([part.log_softmax(0) for part in logits.split([3, 1, 2])])
    torch.testing.assert_close(ragged, plain)
    torch.testing.assert_close(*(torch.autograd.grad(result[[0, 4]].sum(), logits) for result in (ragged, plain)))


def test_plays_are_drawn_by_their_probability():
    log_probs, offsets = np.log(np.tile([0.1, 0.6, 0.3], 20_000)), np.arange(0, 60_001, 3)
    drawn = sampled_places(log_probs, offsets, np.random.default_rng(0)) % 3
    np.testing.assert_allclose(np.bincount(drawn) / 20_000, [0.1, 0.6, 0.3], atol=0.01)


def test_clipping_stops_the_push_only_past_the_limit():
    log_ratio = torch.tensor([1.5, 1.5, 0.5, 1.1]).log().requires_grad_()
    loss, drift = clipped_loss(log_ratio, torch.tensor([1.0, -1.0, -1.0, 2.0]), 0.2)
    assert loss.item() == pytest.approx(-(1.2 - 1.5 - 0.8 + 2.2) / 4)
    assert torch.autograd.grad(loss, log_ratio)[0].tolist() == pytest.approx([0, 1.5 / 4, 0, -2.2 / 4])
    assert drift["clip_fraction"] == 0.75


def test_a_short_run_clearly_beats_random_and_greedy(trained):
    assert evaluate(trained.agent, "random", deals=200).mean > 9
    result = evaluate(trained.agent, "greedy", deals=200)
    assert result.mean - result.ci95 > 2


def test_a_brief_fine_tune_keeps_strength_also_under_other_rules(trained):
    tuned = train(Config(start_from=trained.folder, rules="pagat", steps=20_000, num_envs=256, num_steps=8, width=7,
                         evaluations=0, final_deals=0))  # fmt: skip
    assert tuned.config.width == trained.config.width
    assert weights(tuned.folder) != weights(trained.folder)
    before, after = (evaluate(run.agent, "greedy", "pagat", deals=400) for run in (trained, tuned))
    assert after.mean > before.mean - before.ci95 > 0


@pytest.mark.slow
@pytest.mark.parametrize("learner", ["ppo", "dmc"])
def test_bfloat16_takes_nearly_the_same_update_and_keeps_whole_weights(learner):
    settings = {"learner": learner, "steps": 1, "num_steps": 48}
    whole, halved = (train(tiny(**settings, precision=kind)) for kind in ("float32", "bfloat16"))
    losses = [run.metrics[-1]["losses/value_loss"] for run in (whole, halved)]
    assert losses[0] != losses[1] == pytest.approx(losses[0], rel=0.5)
    assert list(map(len, weights(halved.folder).values())) == list(map(len, weights(whole.folder).values()))


def test_opponents_do_not_share_the_learners_precision():
    Path("plain.py").write_text(
        "import torch\n"
        "def choose(view):\n"
        "    return view.legal[(torch.ones(1, 1) @ torch.ones(1, 1)).numpy().argmax()]\n",
        encoding="utf-8",
    )
    assert train(tiny(steps=1, num_envs=4, precision="bfloat16", opponents=["py:plain.py:choose"])).metrics


@pytest.mark.slow
def test_another_objective_is_really_learnt():
    settings = Config(steps=40_000, num_envs=256, num_steps=8, against=["random"], evaluations=0, final_deals=200)
    (loser,) = train(settings, lambda scores: -scores).results
    assert loser.mean + loser.ci95 < -1


@pytest.mark.slow
def test_deep_monte_carlo_learns():
    settings = Config.load("dmc", steps=150_000, num_envs=256, against=["random"], evaluations=0, final_deals=200)
    assert train(settings).results[0].mean > 6


@pytest.mark.slow
def test_a_best_response_reports_what_it_gains():
    run = train(Config.load("best-response", opponents=["greedy"], steps=25_000, num_envs=512, num_steps=8,
                            against=[], evaluations=0, final_deals=300))  # fmt: skip
    assert run.exploited.against == "greedy"
    assert run.exploited.mean > run.exploited.ci95


def test_the_league_prefers_the_past_selves_that_are_hard():
    config = tiny(opponents=["self", "league", "greedy"], opponent_weights=[2, 1, 1], league_size=2)
    seating = next(iter(Trainer(config, Code(), Ranks()).gather())).seating
    seating.running_reward[:] = 0
    assert seating.odds().tolist() == [0.5, 0.125, 0.125, 0.25]
    for _ in range(300):
        seating.holders[0] = -1, 1, 1, 1
        seating.reseat(np.array([0]), -np.ones((1, 4)))
    odds = seating.odds()
    assert odds[2] > 5 * odds[1]
    assert odds[1] + odds[2] == pytest.approx(0.25)


@pytest.mark.slow
@pytest.mark.parametrize(
    "change",
    [
        {"rules": {"triples": False, "five_card_plays": []}},
        {"rules": {"players": 2, "hand_size": 26, "dragon": True}},
        {"rules": {"players": 3, "scoring": "places"}},
        {"rules": {"hand_size": 1}},
        {"objective": "win"},
        {"critic_sight": "own"},
        {"opponents": ["self", "smart"]},
        {"opponents": ["league"]},
        {"threads": 3, "device": "auto"},
        {"update_epochs": 2},
        {"advantage_share": 1},
        {"minibatches_per_step": 2},
    ],
)
def test_settings_alone_change_what_is_trained(change, usual_weights):
    run = train(tiny(**{"steps": 3000} | change))
    assert weights(run.folder) != usual_weights
    assert all(np.isfinite(list(row.values())).all() for row in run.metrics)
    assert evaluate(run.agent, "random", run.config.rules, deals=3).games == 3 * run.config.rules.players


def test_a_step_in_which_only_opponents_move_is_no_trouble():
    run = train(tiny(opponents=["league"], critic_sight="own", num_envs=2, steps=20))
    assert all(np.isfinite(list(row.values())).all() for row in run.metrics)


class Linear(torch.nn.Module):
    def __init__(self, seat_features, play_features):
        super().__init__()
        self.logit = torch.nn.Linear(play_features, 1)

    def forward(self, seats, plays, owners):
        return self.logit(plays).squeeze(1)


def test_the_users_own_network_trains_and_opens_only_with_its_class():
    run = train(tiny(), network=Linear)
    assert isinstance(Run(run.folder, network=Linear).agent.network, Linear)
    with pytest.raises(BigTwoError, match="custom network"):
        load(run.folder)
    with pytest.raises(BigTwoError, match="custom network"):
        resume(run.folder)


@pytest.mark.parametrize("objective", [lambda scores: scores[:2], lambda scores: scores * np.nan])
def test_a_faulty_objective_is_refused_before_anything_is_written(objective, tmp_path):
    with pytest.raises(BigTwoError, match="objective must return 4 finite numbers"):
        train(tiny(), objective)
    assert not list(tmp_path.iterdir())
