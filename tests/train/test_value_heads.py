"""Every network and every subclass of PPO can have the value heads, and a run that had none says so."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

from bigtwo_cli.main import main
from bigtwo_env import BigTwoError
from bigtwo_train import PPO, Config, PolicyNetwork, Sweep, train
from bigtwo_train.hardware.ranks import Ranks
from bigtwo_train.own_code.parts import Code
from bigtwo_train.trainer import Trainer
from tiny import tiny, weights


class Own(nn.Module):
    heads_on = ("scorer.1", "reader")

    def __init__(self, seat_features, play_features):
        super().__init__()
        self.reader = nn.Sequential(nn.Linear(seat_features, 12), nn.Tanh())
        self.scorer = nn.Sequential(nn.Linear(12 + play_features, 10), nn.Tanh(), nn.Linear(10, 1))
        self.unused, self.passes = nn.Identity(), []

    def forward(self, seats, plays, owners):
        self.passes.append(torch.is_grad_enabled())
        return self.scorer(torch.cat([self.reader(seats)[owners], plays], dim=1)).squeeze(1)


class Remembering(Own):
    memory_size = 3

    def forward(self, seats, plays, owners, memory):
        return super().forward(seats, plays, owners), memory + 1


class OwnLoss(PPO):
    def loss(self, minibatch, progress):
        return -self.log_probs(minibatch.decisions)[minibatch.picked] @ minibatch.advantages, {}


class ExtraLoss(PPO):
    def extra_losses(self, minibatch, log_probs, progress):
        return {"plays": log_probs.mean()}


class Reversed(PPO):
    def minibatches(self, rollout):
        return [
            replace(one, decisions=one.decisions.take(np.arange(len(one.decisions))[::-1].copy()))
            for one in super().minibatches(rollout)
        ]


def naming(*names):
    return type("Named", (Own,), {"heads_on": names})


@pytest.mark.parametrize(
    ("network", "method", "passes"),
    [(Own, None, 1), (Own, OwnLoss, 1), (Own, ExtraLoss, 1), (Own, Reversed, 2), (Remembering, None, None)],
)
def test_each_head_learns_the_targets_of_its_own_decisions(network, method, passes):
    trainer = Trainer(tiny(threads=1), Code(network=network, method=method), Ranks())
    learner, (experience,) = trainer.learner, trainer.gather().values()
    minibatch, own = experience.minibatches[-1], learner.network
    own.passes.clear()
    _, figures = learner.checked_loss(minibatch, 0.0)
    assert passes in (None, len(own.passes))
    decisions, picked, goals = minibatch.head_targets
    seats = own.reader(decisions.seats)[decisions.owners[picked]]
    plays = own.scorer[:2](torch.cat([seats, decisions.plays[picked]], dim=1))
    heads, error = learner.value_heads, nn.functional.mse_loss
    expected = error(heads["seat"](seats), goals[:, 0]) + 2 * error(heads["play"](plays), goals[:, 1:].flatten(1))
    assert figures["head_loss"].item() == pytest.approx(expected.item(), rel=1e-5)
    if network is Own:
        assert decisions.actions[picked].tolist() == minibatch.step.actions[minibatch.rows].tolist()
        assert goals[:, 1].tolist() == minibatch.returns[minibatch.rows].tolist()


def test_the_third_goal_adds_up_the_cards_that_each_seat_sheds_until_the_deal_ends():
    (experience,) = Trainer(tiny(threads=1, advantage_share=1, num_steps=40), Code(), Ranks()).gather().values()
    steps = [minibatch.step for minibatch in experience.minibatches]
    shed = np.array([np.bitwise_count(step.hands ^ step.next_hands) for step in steps]) / 3
    shed, ends = shed - shed.mean(), np.argmax([step.done for step in steps], axis=0)
    for deal in np.flatnonzero(ends):
        expected = np.roll(0.6 ** np.arange(ends[deal] + 1) @ shed[: ends[deal] + 1, deal], -steps[0].turn[deal])
        assert experience.minibatches[0].head_targets.goals[deal, 2].tolist() == pytest.approx(expected, abs=1e-5)
    assert ends.any()


@pytest.mark.parametrize("network", [None, Own, naming("scorer.1")])
def test_the_heads_change_what_the_policy_learns_and_stay_out_of_its_file(network):
    runs = [train(tiny(head_coef=coef, evaluations=0), network=network) for coef in (0, 1)]
    without, with_heads = (weights(run.folder) for run in runs)
    assert [run.has_value_heads for run in runs] == [False, True]
    assert without.keys() == with_heads.keys()
    assert all(without[name] != with_heads[name] for name in without if name.startswith("network") and "weight" in name)


def test_a_network_that_names_no_layers_trains_and_its_run_says_so(capsys):
    run = train(tiny(out="run", steps=1), network=naming())
    assert not run.has_value_heads
    assert "no value heads, since the network names no layers in `heads_on`" in capsys.readouterr().err
    assert "without value heads" in Path("run/report.html").read_text(encoding="utf-8")
    train(tiny(out="ours", steps=1))
    assert "value heads" not in capsys.readouterr().err + Path("ours/report.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_a_sweep_says_which_rows_had_no_heads(capsys):
    Path("bare.py").write_text(
        "from bigtwo_train import PolicyNetwork\n\nclass network(PolicyNetwork):\n    heads_on = ()\n", encoding="utf-8"
    )
    Path("tiny.toml").write_text(tiny(steps=1, final_deals=2, evaluations=0).as_toml(), encoding="utf-8")
    assert main(["sweep", "tiny.toml", "--vary", "code=none,bare.py", "--seeds", "1", "--out", "sweep"]) == 0
    noted = [line for line in capsys.readouterr().out.splitlines() if "(no value heads)" in line]
    assert noted and all("bare.py" in line for line in noted)
    assert Sweep("sweep").to_frame()["value_heads"].tolist() == [True, False]


def test_a_changed_copy_of_our_network_trains_even_if_our_names_no_longer_fit():
    class PlaysAlone(PolicyNetwork):
        def forward(self, seats, plays, owners):
            return self.play(plays).sum(dim=1)

    assert not train(tiny(steps=1), network=PlaysAlone).has_value_heads


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["raeder"], "names 'raeder', which is none of its layers"),
        ([1], "names 1, which is none of its layers"),
        (["unused"], "must run once in each pass, not 0 times"),
        ([""], "one flat row for each decision or for each play"),
        (["reader.0", "reader.1"], "not two of a kind"),
    ],
)
def test_wrong_names_are_refused_before_anything_is_written(names, cause):
    with pytest.raises(BigTwoError, match=f"`heads_on` of the network Named .*{cause}"):
        train(tiny(out="run"), network=naming(*names))
    assert not Path("run").exists()


def test_a_run_of_an_earlier_release_keeps_its_method_and_a_config_of_it_gets_the_heads():
    assert Config.load(Path(__file__).parents[1] / "stored/run-2/config.toml").head_coef == 0
    Path("old.toml").write_text("format = 1\nminutes = 1\n", encoding="utf-8")
    assert Config.load("old.toml").head_coef > 0
