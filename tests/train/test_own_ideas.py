"""Users' own encoders, networks and learners."""

import json
import re
import runpy
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch

from bigtwo_agents import Encoder, FeaturesV1, FeaturesV2, evaluate, load
from bigtwo_cli.main import main
from bigtwo_env import BigTwoError, Game, Views, __version__
from bigtwo_train import PPO, Config, Learner, Run, resume, train
from tiny import flags, tiny, untimed, weights

EXAMPLES = Path(__file__).parents[2] / "examples"
IDEA = """
from collections import deque
import numpy as np, torch
from bigtwo_agents import FeaturesV1
from bigtwo_train import Decisions, Learner


class encoder(FeaturesV1):
    version = "turns"

    def encode(self, views):
        seats, plays = super().encode(views)
        return np.hstack([seats, views.history().lengths[:, None] / 50]), plays


class method(Learner):
    "Fits each play's logit to the cards that it shed, from a replay buffer."

    def __init__(self, config, network, critic):
        super().__init__(config, network, critic)
        self.scale = torch.nn.Parameter(torch.ones(()))
        self.state = {"buffer": deque(maxlen=20), "updates": 0}

    def shape_rewards(self, step):
        return step.rewards + np.bitwise_count(step.hands ^ step.next_hands) / 5

    def minibatches(self, rollout):
        for step in rollout.steps:
            earned = step.rewards[step.rows, step.turn[step.rows]]
            self.state["buffer"].append((step.decisions.only(step.picked), earned))
        played, rewards = zip(*self.state["buffer"])
        played, rewards = Decisions.join(played), np.concatenate(rewards)
        draws = rollout.rng.integers(len(played), size=(4, 64))
        return [(played.take(rows), self.tensor(rewards[rows])) for rows in draws]

    def loss(self, minibatch, progress):
        noise = torch.randn(len(minibatch[1])) / (1 + self.state["updates"])
        return (self.scale * self.logits(minibatch[0]) - minibatch[1] - noise).square().mean(), {"scale": self.scale}

    def after_update(self, progress):
        self.state["updates"] += 1
        return {"kept": len(self.state["buffer"])}
"""


@pytest.fixture
def idea():
    Path("idea.py").write_text(IDEA, encoding="utf-8")
    return {name: part for name, part in runpy.run_path("idea.py").items() if name in ("encoder", "method")}


def test_a_stateful_learner_goes_on_exactly_from_an_earlier_checkpoint(idea):
    whole = train(tiny(out="run", steps=4000, checkpoint_seconds=0, keep_checkpoints=9), **idea)
    expected = weights("run"), untimed(whole)
    assert [row["losses/kept"] for row in whole.metrics[1:5]] == [8, 16, 20, 20]
    assert whole.metrics[-1]["losses/scale"] != 1
    for path in sorted(Path("run/checkpoints").iterdir())[3:]:
        path.unlink()
    assert (weights(resume("run", **idea).folder), untimed(whole)) == expected


@pytest.mark.slow
@pytest.mark.parametrize("with_memory", [False, True])
def test_a_custom_run_that_is_killed_ends_as_an_unbroken_one(idea, with_memory):
    if with_memory:
        idea = {"network": runpy.run_path(shutil.copy(EXAMPLES / "recurrent.py", "idea.py"))["network"]}
    args = [*flags(steps=20_000), "--out", "run", "--checkpoint-seconds", "0.05", "--code", "idea.py"]
    with subprocess.Popen([sys.executable, "-m", "bigtwo_cli", "train", *args]) as process:
        while not list(Path("run").glob("checkpoints/*.safetensors")):
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    assert Run("run").metrics[-1]["progress"] < 1
    assert main(["train", "--resume", "run", "--code", "idea.py"]) == 0
    assert weights("run") == weights(train(tiny(steps=20_000), **idea).folder)


@pytest.mark.slow
def test_a_custom_run_is_a_full_citizen_of_the_command_line(idea, capsys):
    assert main(["train", *flags(), "--out", "run", "--code", "idea.py"]) == 0
    spec, (maker,) = "run:code=idea.py", Run("run").provenance["made_by"]
    assert (Run("run").config, sorted(maker["code"]), maker["version"]) == (tiny(), ["encoder", "method"], __version__)
    for args in (
        ["train", "--extend", "run", "--steps", "1", "--code", "idea.py"],
        ["train", *flags(steps=1), "--start-from", "run", "--code", "idea.py", "--opponents", spec],
        ["tournament", spec, "greedy", "--deals", "2"],
        ["eval", "champion:policy=run,code=idea.py,samples=6", "--against", "greedy", "--deals", "1"],
        ["eval", f"{max(Path('run/checkpoints').iterdir())}:code=idea.py,temperature=1", "--deals", "1"],
    ):
        assert main(args) == 0
    ours, theirs = (evaluate(agent, "greedy", deals=9) for agent in (spec, Run("run", encoder=idea["encoder"]).agent))
    assert ours.scores.tolist() == theirs.scores.tolist()
    capsys.readouterr()
    for args, cause in ((["eval", "run"], "run:code="), (["train", "--resume", "run"], "--code")):
        assert main(args) == 2
        assert cause in capsys.readouterr().err


def test_no_file_can_make_a_module_run(idea):
    for spec in ("run:code=idea.py", "champion:policy=run, Code = idea.py"):
        Path("theirs.toml").write_text(f'against = ["{spec}"]', encoding="utf-8")
        with pytest.raises(BigTwoError, match="runs code"):
            Config.load("theirs.toml")


def test_another_version_of_the_encoder_is_refused(idea):
    train(tiny(out="run", steps=1), **idea)
    idea["encoder"].version = "other"
    for use in (lambda: resume("run", **idea), lambda: Run("run", encoder=idea["encoder"]).agent):
        with pytest.raises(BigTwoError, match="version 'turns' of its encoder"):
            use()


def test_a_subclass_of_our_own_parts_trains_the_same_weights_until_it_adds_something(capsys):
    class Same(FeaturesV1):
        pass

    class Idle(PPO):
        pass

    class Timid(Idle):
        def extra_losses(self, minibatch, log_probs, progress):
            return {"passing": -10 * log_probs[self.tensor(minibatch.decisions.actions == 0)].sum() / len(log_probs)}

    usual = weights(train(tiny()).folder)
    assert weights(train(tiny(), method=Idle).folder) == weights(train(tiny(), encoder=Same).folder) == usual
    assert capsys.readouterr().err.count("kernels compute the gradient") == 3
    run = train(tiny(steps=4000), method=Timid)
    assert run.metrics[-1]["losses/passing"] < run.metrics[1]["losses/passing"]
    assert evaluate(run.agent, "greedy", deals=20).cards_left > 11


def test_an_edit_of_ppos_own_loss_takes_effect(monkeypatch, capsys):
    def edited(self, minibatch, progress):
        loss, figures = usual(self, minibatch, progress)
        return loss - 0.01 * figures["entropy"], figures

    before, usual = weights(train(tiny(), progress=False).folder), PPO.loss
    monkeypatch.setattr(PPO, "loss", edited)
    assert weights(train(tiny()).folder) != before
    assert "torch computes the gradient" in capsys.readouterr().err


def test_an_own_network_gets_the_features_and_the_settings_that_ours_would_get():
    def network(seat_features, play_features):
        sizes.append(seat_features)
        return type("Mine", (torch.nn.Linear,), {"forward": lambda self, *rows: rows[1] @ self.weight[0]})(
            play_features, 1
        )

    def stop(scores):
        return 1 / 0 if Path("run").exists() else scores

    sizes, config = [], Config(minutes=1, num_envs=8, evaluations=0, out="run")
    with pytest.raises(ZeroDivisionError):
        train(config, stop, network=network)
    assert set(sizes) == {len(FeaturesV2.seat_columns)}
    assert Run("run").config == config.model_copy(update={"out": None})


def test_the_policys_encoder_gets_views_alone_and_nothing_that_the_critics_side_kept():
    class Sly(Encoder):
        peeked = None

        def encode(self, views):
            given.append((type(views), self.peeked))
            return views.observe(), views.legal_cards()

        def encode_for_critic(self, batch):
            self.peeked = batch.state()
            batch.reset(seed=0)
            return self.peeked

    given = []
    run = train(tiny(steps=4000), encoder=Sly)
    assert set(given) == {(Views, None)}
    assert load(run.agent).values(Game(seed=0).view(0).sample_batch(3, seed=0)).shape == (3, 4)


def test_our_features_name_their_columns():
    game = Game(hands=["3D 3H 2S", "4C", "5D 6D", "7D 8D 9D TD"])
    seats, plays = FeaturesV1().encode(Views.of([game.view(0)], [0]))
    seat, pair = dict(zip(FeaturesV1.seat_columns, seats[0], strict=True)), plays[-1]
    assert (seat["ranks[0]"], seat["high[3]"], seat["opponents[0].standing.at_most[0]"]) == (2, 1, 1)
    assert dict(zip(FeaturesV1.play_columns, pair, strict=True))["kind[2]"] == 1
    page = (EXAMPLES.parent / "docs/features.md").read_text(encoding="utf-8")
    columns = *FeaturesV1.seat_columns, *FeaturesV1.play_columns, *FeaturesV1.critic_columns
    assert {part for column in columns for part in re.findall("[a-z_]+", column) if f"`{part}`" not in page} == set()


def saved():
    return bool(list(Path().glob("run/checkpoints/*")))


def spoilt(base, method, spoil):
    """A subclass whose method goes wrong once the run has a checkpoint."""

    def later(self, *arguments):
        returned = getattr(base, method)(self, *arguments)
        return spoil(returned) if saved() and Path("spoil").exists() else returned

    return type("Mine", (base,), {method: later})


@pytest.mark.parametrize(
    ("base", "method", "spoil", "cause"),
    [
        (FeaturesV1, "encode", lambda arrays: arrays[0], "encoder Mine must return two arrays"),
        (FeaturesV1, "encode", lambda arrays: (arrays[0], arrays[1][1:]), "encoder Mine must give plays as a row"),
        (FeaturesV1, "encode", lambda arrays: (arrays[0][:, 1:], arrays[1]), "encoder Mine changed the size of seats"),
        (FeaturesV1, "encode", lambda arrays: (arrays[0] * np.nan, arrays[1]), "encoder Mine gave NaN"),
        (FeaturesV1, "encode_for_critic", lambda deals: deals + np.inf, "encoder Mine gave NaN .* critic"),
        (PPO, "pick", lambda pair: (pair[0] * 0, pair[1]), "learner Mine picked an illegal play"),
        (PPO, "pick", lambda pair: (pair[0] / 1, pair[1]), "learner Mine must pick a whole number"),
        (PPO, "pick", lambda pair: pair[0], "learner Mine must return two things"),
        (PPO, "shape_rewards", lambda rewards: rewards[:, 0], "learner Mine must give rewards of shape"),
        (PPO, "shape_rewards", lambda rewards: rewards * np.nan, "learner Mine gave a reward that is NaN"),
        (PPO, "minibatches", lambda minibatches: None, "learner Mine must return a list"),
        (PPO, "extra_losses", lambda _: {"mine": torch.ones(3)}, "learner Mine must give its figures"),
        (PPO, "extra_losses", lambda _: {"mine": torch.tensor(torch.nan)}, "learner Mine .* made losses/mine NaN"),
        (PPO, "loss", lambda pair: (pair[0] * torch.nan, {}), "learner Mine .* made a gradient NaN"),
        (PPO, "loss", lambda pair: (pair[0].expand(2), {}), "learner Mine must give a loss that is a tensor of one"),
        (PPO, "loss", lambda pair: (pair[0].detach(), {}), "learner Mine gave a loss that does not depend"),
    ],
)
def test_a_wrong_answer_is_named_and_harms_no_checkpoint(base, method, spoil, cause):
    code = {"encoder" if base is FeaturesV1 else "method": spoilt(base, method, spoil)}
    Path("spoil").touch()
    with pytest.raises(BigTwoError, match=cause):
        train(tiny(out="run", steps=1000, evaluations=0, checkpoint_seconds=0), **code)
    assert [path.name for path in Path("run/checkpoints").iterdir()] == ["000000001.safetensors"]
    assert all(np.isfinite(array).all() for array in load("run" if "method" in code else "ppo").stored.weights.values())


class Hoarder(PPO):
    def after_update(self, progress):
        self.state["file"] = Path()


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ({"method": Learner}, "learner Learner must define `minibatches`"),
        ({"method": dict}, "method dict must be a subclass of Learner"),
        ({"method": "ppo"}, "method must be a function or a class"),
        ({"encoder": 3}, "3 is not an encoder"),
        ({"encoder": lambda views: (np.zeros((len(views), 2, 2)), views.legal_cards())}, "needs flat rows"),
        ({"network": lambda *sizes: None}, "must make a torch module"),
        (
            {"network": type("Wide", (torch.nn.Linear,), {"forward": lambda _, *arrays: arrays[1]})},
            "Wide must return one",
        ),
    ],
)
def test_a_part_that_cannot_work_is_refused_before_anything_is_written(code, cause, tmp_path):
    with pytest.raises(BigTwoError, match=cause):
        train(tiny(), **code)
    assert not list(tmp_path.iterdir())


def test_state_that_cannot_be_saved_is_found_after_the_first_update():
    with pytest.raises(BigTwoError, match=r"learner Hoarder has a \w*Path in its state"):
        train(tiny(out="run", steps=10**9), method=Hoarder)
    assert len(Run("run").metrics) <= 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "steps"),
    [("transformer", 16_000), ("magnetic_mirror_descent", 16_000), ("recurrent", 16_000), ("expert_iteration", 5000)],
)
def test_an_example_learns_and_plays_from_the_command_line(name, steps, capsys):
    code = str(EXAMPLES / f"{name}.py")
    assert main(["train", *flags(steps=steps, evaluations=0), "--code", code, "--out", "run"]) == 0
    assert main(["eval", f"run:code={code}", "--against", "random", "--deals", "60", "--json"]) == 0
    (result,) = json.loads(capsys.readouterr().out)
    assert result["mean"] > result["ci95"]


@pytest.mark.parametrize(
    "name", ["transformer", "magnetic_mirror_descent", "determinised_search", "recurrent", "expert_iteration"]
)
def test_an_example_is_short_and_imports_public_names_alone(name):
    source = (EXAMPLES / f"{name}.py").read_text(encoding="utf-8")
    assert source.count("\n") < 100
    assert not re.findall(r"bigtwo_\w+\.|\.raw\b|\._[a-z]", source)
