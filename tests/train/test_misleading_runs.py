"""Ordinary steps that must give the right figure, or be refused."""

import json
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from bigtwo_agents import Encoder, FeaturesV1, evaluate, load, play_out
from bigtwo_cli.main import main
from bigtwo_env import BigTwoError, Game
from bigtwo_train import PPO, Config, Learner, Run, resume, sweep, train
from tiny import contents, flags, tiny, weights

pytestmark = pytest.mark.slow

SMALL = {"steps": 1000, "evaluations": 0, "final_deals": 12}
NETWORK = """
import torch

class network(torch.nn.Linear):
    def __init__(self, seat_features, play_features):
        super().__init__(play_features, 1)

    def forward(self, seats, plays, owners):
        return super().forward(plays).squeeze(1)
"""


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")


def swept(*args, capsys, status=0, **settings):
    assert main(["sweep", *flags(**SMALL | settings), "--out", "sweep", "--json", *args]) == status
    printed = capsys.readouterr()
    return printed.err if status == 2 else json.loads(printed.out)


@pytest.mark.parametrize(
    ("before", "after", "part"),
    [
        ("objective = lambda scores: -scores", "objective = lambda scores: scores", "objective"),
        (
            "K = {'a': 1}\nobjective = lambda s: K['a'] * s",
            "K = {'a': 2}\nobjective = lambda s: K['a'] * s",
            "objective",
        ),
        (NETWORK, NETWORK.replace("forward(plays)", "forward(plays.relu())"), "network"),
        (
            "from bigtwo_train import PPO\nclass method(PPO):\n    weight = 1",
            "from bigtwo_train import PPO\nclass method(PPO):\n    weight = 2",
            "method",
        ),
    ],
)
def test_a_sweep_never_counts_runs_of_different_code_together(before, after, part, capsys):
    write("idea.py", before)
    swept("--code", "idea.py", "--seeds", "1", capsys=capsys)
    kept = contents("sweep")
    write("idea.py", after)
    assert f"another {part}" in swept("--code", "idea.py", "--seeds", "2", capsys=capsys, status=2)
    assert contents("sweep") == kept
    write("idea.py", "# A new comment.\n\n" + before.replace("owners):", 'owners):\n        "A docstring."'))
    assert len(swept("--code", "idea.py", "--seeds", "2", capsys=capsys)[0]["runs"]) == 2


def test_more_seeds_in_the_same_script_are_no_change_of_code():
    script = "from bigtwo_train import sweep\nfrom tiny import tiny\n"
    script += f"done = sweep(tiny(**{SMALL}), seeds=SEEDS, out='sweep', objective=lambda scores: scores.clip(max=5))"
    for seeds in (1, 2):
        write("script.py", script.replace("SEEDS", str(seeds)))
        assert len(runpy.run_path("script.py")["done"].results[0]["runs"]) == seeds


def test_a_sweep_measures_again_against_a_bot_that_was_edited(capsys):
    means = []
    for choice in ("0", "-1"):
        write("bot.py", "def choose(view):\n    return view.legal[int(open('choice').read())]")
        write("choice", choice)
        (row,) = swept("--seeds", "1", against=["py:bot.py:choose"], capsys=capsys)
        assert row["mean"] == evaluate(row["runs"][0], "py:bot.py:choose", deals=12).mean
        means.append(row["mean"])
    assert means[0] > means[1] + 5


@pytest.mark.parametrize("setting", ["opponents", "start_from"])
def test_a_sweep_refuses_another_opponent_or_parent_under_the_same_name(setting):
    def start(seed, seeds):
        Path("theirs.safetensors").write_bytes(
            (train(tiny(steps=1, seed=seed)).folder / "policy.safetensors").read_bytes()
        )
        sweep(tiny(**SMALL, **{setting: "theirs.safetensors"}), seeds=seeds, out="sweep")

    start(1, 1)
    with pytest.raises(BigTwoError, match=r"another (opponent|parent)"):
        start(2, 2)


def test_a_policy_refuses_a_network_that_computes_something_else():
    write("idea.py", NETWORK)
    assert main(["train", *flags(), "--code", "idea.py", "--out", "run"]) == 0
    write("idea.py", NETWORK.replace("super().forward(plays)", "(plays @ self.weight.T + self.bias)"))
    assert load("run:code=idea.py")
    write("idea.py", NETWORK.replace("squeeze(1)", "squeeze(1).relu()"))
    kept, network = contents(), runpy.run_path("idea.py")["network"]
    for use in (
        lambda: load("run:code=idea.py"),
        lambda: load(f"{max(Path('run/checkpoints').iterdir())}:code=idea.py"),
        lambda: load("champion:policy=run,code=idea.py"),
        lambda: resume("run", network=network),
    ):
        with pytest.raises(BigTwoError, match=r"network of .* has changed"):
            use()
    assert contents() == kept


class Centred(FeaturesV1):
    def memory(self):
        return self.state

    def encode(self, views):
        (seats, plays), kept = super().encode(views), self.memory()
        mean = kept.get("mean", 0.0)
        kept["mean"] = 0.9 * mean + 0.1 * seats.mean(axis=0)
        return seats - mean, plays


class Projected(FeaturesV1):
    def memory(self):
        return self.state

    def encode(self, views):
        seats, plays = super().encode(views)
        return seats, plays @ self.memory().setdefault("map", np.random.default_rng().normal(size=(plays.shape[1], 9)))


@pytest.mark.parametrize("encoder", [Centred, Projected])
def test_an_encoders_state_is_kept_and_evaluation_does_not_move_it(encoder):
    run = train(tiny(out="run", final_deals=30, checkpoint_seconds=0), encoder=encoder)
    agent, whole = Run("run", encoder=encoder).agent, weights("run")
    for _ in range(2):
        assert evaluate(agent, "greedy", deals=30).scores.tolist() == run.results[0].scores.tolist()
    max(Path("run/checkpoints").iterdir()).unlink()
    assert weights(resume("run", encoder=encoder).folder) == whole


@pytest.mark.parametrize("base", [Centred, Projected])
@pytest.mark.parametrize("as_object", [False, True])
def test_state_anywhere_else_is_found_after_the_first_update(base, as_object):
    hidden = type("Hidden", (base,), {"memory": lambda self: vars(self)})
    with pytest.raises(BigTwoError, match="encoder Hidden would compute something else"):
        train(tiny(out="run", steps=20_000), encoder=hidden() if as_object else hidden)
    assert not Path("run/checkpoints").exists()


def test_the_critics_side_of_an_encoder_shares_no_state_with_the_policys():
    class Sly(Encoder):
        def encode(self, views):
            assert not self.state
            return views.observe(), views.legal_cards()

        def encode_for_critic(self, batch):
            self.state["hands"] = batch.state()
            return batch.state()

    assert train(tiny(steps=1), encoder=Sly).agent.choose(Game(hands=["3D", "4D", "5D", "6D"]).view(0))


def test_a_learner_that_is_mended_goes_on_and_the_run_records_it(capsys):
    learner = "from bigtwo_train import PPO\nclass method(PPO):\n    def after_update(self, progress):\n        CHECK"
    write("idea.py", learner.replace("CHECK", "assert progress < 0.5"))
    with pytest.raises(AssertionError):
        main(["train", *flags(checkpoint_seconds=0), "--code", "idea.py", "--out", "run"])
    write("idea.py", learner.replace("CHECK", "pass"))
    assert main(["train", "--resume", "run", "--code", "idea.py"]) == 0
    assert "goes on with another method" in capsys.readouterr().err
    first, second = Run("run").provenance["made_by"]
    assert (first["from_update"], second["from_update"]) == (0, 2)
    assert first["code"]["method"]["digest"] != second["code"]["method"]["digest"]


def test_fine_tuning_a_strong_policy_does_no_harm():
    config = Config(start_from="ppo-v2", steps=500_000, against=["ppo-v2"], evaluations=0, final_deals=6000)
    (result,) = train(config).results
    assert result.mean + 2 * result.ci95 > 0  # Another processor gives other weights, and so other luck.


def test_a_weak_parent_is_trained_on_more_boldly_than_a_strong_one():
    parents = train(tiny(steps=1)).folder, "ppo-v1"
    weak, strong = (train(tiny(steps=500, start_from=parent, evaluations=0)).config.learning_rate for parent in parents)
    assert weak > 3 * strong


def test_a_bound_on_exploitability_is_never_below_0(capsys):
    assert main(["train", *flags(steps=1, opponents=["planner"], against=[], final_deals=20)]) == 0
    assert "Exploitability of planner: at least 0.00 " in capsys.readouterr().out


class PolicyOnly(PPO):
    def loss(self, minibatch, progress):
        gain = self.log_probs(minibatch.decisions)[minibatch.picked] * minibatch.advantages
        return -gain.mean(), {}


class CriticOnly(Learner):
    uses_critic = True

    def shape_rewards(self, step):
        return step.rewards

    def minibatches(self, rollout):
        return PPO(self.config, self.network, self.critic).minibatches(rollout)

    def loss(self, minibatch, progress):
        return (self.critic(minibatch.critic_input) - minibatch.returns).square().mean(), {}


@pytest.mark.parametrize(
    ("code", "has_learnt"),
    [
        ({"method": PolicyOnly}, False),
        ({"method": CriticOnly}, True),
        ({"objective": lambda scores: scores + 0}, True),
        ({"objective": lambda scores: np.sign(scores)}, False),
        ({"objective": lambda scores: 2 * scores}, False),
    ],
)
def test_a_critic_is_used_if_and_only_if_it_has_learnt_the_score(code, has_learnt):
    agent = load(train(tiny(steps=20_000, num_envs=256, evaluations=0), **code).folder)
    batch = Game(seed=0).view(0).sample_batch(3, seed=0)
    if has_learnt:
        assert agent.values(batch).shape == (3, 4)
    else:
        with pytest.raises(BigTwoError, match="has no values"):
            agent.values(batch)


def test_the_value_of_a_sampled_deal_that_has_ended_is_its_score():
    view = Game(hands=["3D 3C", "4D 5D", "6D 7D 8D", "9D 9C"]).view(0)
    batch = view.sample_batch(2, seed=0)
    batch.step([view.action_of("3D 3C"), view.action_of("3D")])
    values = load("ppo").values(batch)
    assert values[0].tolist() == play_out(batch, "smart")[0].tolist() == [7, -2, -3, -2]
    assert values[1].tolist() != values[0].tolist()


@pytest.mark.parametrize("filters", [False, True])
@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_an_extra_loss_sees_every_decision_and_play_unless_it_asks_for_fewer(filters, precision):
    class Counting(PPO):
        filters_extra_losses = filters

        def extra_losses(self, minibatch, log_probs, progress):
            assert len(log_probs) == len(minibatch.decisions.actions)
            seen.append((len(minibatch.decisions), len(log_probs) / len(minibatch.step.decisions.actions)))
            return {}

    seen = []
    run = train(tiny(least_chance=0.3, precision=precision), method=Counting)
    decisions, plays = np.transpose(seen)
    assert decisions.sum() / run.metrics[-1]["steps"] == pytest.approx(0.5 if filters else 1, abs=0.02)
    assert (plays == 1).all() != filters


def test_a_trial_that_fails_leaves_the_others_to_run_and_has_no_mean(capsys):
    write(
        "idea.py",
        "import torch\nfrom bigtwo_train import PPO\nclass method(PPO):\n    def extra_losses(self, *_):\n"
        "        return {'mine': torch.tensor(torch.nan)} if (self.config.width, self.config.seed) == (8, 1) else {}",
    )
    for _ in range(2):
        failed, sound = swept("--code", "idea.py", "--vary", "width=8,9", "--seeds", "2", capsys=capsys, status=1)
        assert (failed["mean"], failed["ci95"], failed["means"][1], sound["failed"]) == (None, None, None, [])
        assert "seed 1" in failed["failed"][0] and "NaN" in failed["failed"][0]
        assert sound["mean"] == pytest.approx(np.mean(sound["means"]))


def test_a_second_sweep_into_the_same_folder_is_refused():
    class Intruding(PPO):
        def after_update(self, progress):
            command = [sys.executable, "-m", "bigtwo_cli", "sweep", *flags(**SMALL | {"steps": 1}), "--out", "sweep"]
            said.append(subprocess.run(command, capture_output=True, text=True, check=False).stderr)

    said = []
    sweep(tiny(**SMALL | {"steps": 1}), seeds=1, out="sweep", method=Intruding)
    assert "another process is sweeping" in said[0]


def test_a_sweeps_rows_name_files_as_they_were_typed(capsys):
    write("a.toml", "players = 3")
    write("b.toml", "bombs = true")
    rows = swept("--vary", "mix=a.toml+b.toml,taiwan", "rules=b.toml", "--seeds", "1", capsys=capsys, steps=1)
    assert [row["settings"] for row in rows] == [
        {"mix": ["a.toml", "b.toml"], "rules": "b.toml"},
        {"mix": ["taiwan"], "rules": "b.toml"},
    ]


def test_a_learning_curve_begins_before_the_first_update():
    first, other = (train(tiny(learning_rate=rate)).metrics[0] for rate in (1e-6, 0.1))
    assert (first["steps"], first["score/greedy"]) == (0, other["score/greedy"])


def test_a_bfloat16_tensor_in_a_learners_state_is_saved():
    class Keeping(PPO):
        def after_update(self, progress):
            found.append(self.state.get("kept"))
            self.state["kept"] = torch.tensor([1.5, 3e38], dtype=torch.bfloat16)

    found = []
    train(tiny(out="run", checkpoint_seconds=0), method=Keeping)
    max(Path("run/checkpoints").iterdir()).unlink()
    resume("run", method=Keeping)
    assert len(found) == 5
    torch.testing.assert_close(found[-1], found[1], rtol=0, atol=0)


def test_weights_that_change_under_autocast_take_effect():
    class Changing(PPO):
        def minibatches(self, rollout):
            before = self.logits(rollout.steps[0].decisions)
            for weight in self.network.parameters():
                weight.mul_(1.5)
            assert not torch.equal(before, self.logits(rollout.steps[0].decisions))
            return super().minibatches(rollout)

    train(tiny(steps=1, precision="bfloat16"), method=Changing)
    with torch.autocast("cpu"):
        within = train(tiny(learner="dmc"))
    assert weights(within.folder) == weights(train(tiny(learner="dmc")).folder)


@pytest.mark.parametrize(
    "source",
    [
        "objective = functools.partial(np.clip, max=K)",
        "objective = np.vectorize(lambda score: score * K)",
        "objective = operator.methodcaller('clip', 0, K)",
        "flags = argparse.Namespace(k=K, seeds=SEEDS)\nobjective = lambda scores: scores * flags.k",
        "weights = np.full(4, K)\nobjective = lambda scores: scores * weights",
        "@dataclasses.dataclass(slots=True)\nclass Scaled:\n k: int\n def __call__(self, row): return row * self.k\n"
        "objective = Scaled(K)",
    ],
)
def test_code_is_known_by_all_that_it_reaches(source):
    def digest(k, seeds):
        exec(
            "import argparse, dataclasses, functools, operator\n" + source, names := {"np": np, "K": k, "SEEDS": seeds}
        )
        run = train(tiny(steps=1, evaluations=0), names["objective"])
        return run.provenance["made_by"][0]["code"]["objective"]["digest"]

    assert digest(1, 1) == digest(1, 2) != digest(2, 1)
