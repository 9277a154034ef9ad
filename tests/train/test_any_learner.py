"""Memory, views, own critics and opponents, seats, and callbacks."""

import copy
import runpy
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

from bigtwo_agents import advise, evaluate, load, tournament
from bigtwo_env import Batch, BigTwoError, Game, Views
from bigtwo_train import PPO, Learner, PolicyNetwork, Run, extend, resume, train
from tiny import contents, tiny, untimed, weights

pytestmark = pytest.mark.slow

RECURRENT = Path(__file__).parents[2] / "examples/recurrent.py"
Recurrent = runpy.run_path(str(RECURRENT))["network"]


def go_back(checkpoints=2):
    for path in sorted(Path("run/checkpoints").iterdir())[-checkpoints:]:
        path.unlink()


@pytest.fixture(scope="module")
def remembering(tmp_path_factory):
    return train(tiny(steps=4000, evaluations=0, out=tmp_path_factory.mktemp("memory")), network=Recurrent)


@pytest.mark.parametrize("settings", [{}, {"opponents": ["self", "smart"], "rules": {"players": 3}, "free_leads": 0.5}])
def test_a_policy_plays_with_the_memory_that_it_had_in_training(settings):
    class Comparing(PPO):
        uses_views = True

        def minibatches(self, rollout):
            for step in rollout.steps[::5]:
                np.testing.assert_allclose(self.agent.probabilities(step.views), step.notes.exp(), atol=1e-5)
            for minibatch in (minibatches := super().minibatches(rollout)):
                torch.testing.assert_close(self.log_probs(minibatch.decisions), minibatch.old_log_probs)
                assert minibatch.views.legal()[0].tolist() == minibatch.decisions.actions.tolist()
            remembered.append(rollout.steps[-1].decisions.memory.abs().sum())
            return minibatches

    remembered = []
    train(tiny(steps=1, num_envs=16, num_steps=60, evaluations=0, **settings), network=Recurrent, method=Comparing)
    assert remembered[0] > 1


def test_the_gradient_reaches_what_was_remembered_at_earlier_decisions():
    class Delayed(nn.Module):
        memory_size = 1

        def __init__(self, seat_features, play_features):
            super().__init__()
            self.written = nn.Parameter(torch.ones(1))

        def forward(self, seats, plays, owners, memory):
            return memory[owners, 0] * plays.sum(dim=1), self.written.expand(len(seats), 1)

    assert train(tiny(steps=1, weight_decay=0), network=Delayed).agent.network.written != 1


def test_a_recurrent_run_resumes_to_the_weights_of_an_unbroken_one():
    settings = {"opponents": ["self", "league"], "league_interval": 2, "checkpoint_seconds": 0, "keep_checkpoints": 9}
    whole = weights(train(tiny(out="run", num_envs=16, steps=400, evaluations=0, **settings), network=Recurrent).folder)
    go_back()
    assert weights(resume("run", network=Recurrent).folder) == whole


def test_memory_depends_neither_on_the_batch_nor_on_hidden_cards(remembering):
    agent, batch = remembering.agent, Batch("standard", 12, seed=0, skip_forced=True)
    for _ in range(14):
        batch.step(agent.act(batch.views()))
    views = batch.views()
    alone = [agent.probabilities(views[[row]]) for row in range(12)]
    np.testing.assert_allclose(agent.probabilities(views), np.concatenate(alone), atol=1e-6)
    for view, expected in zip(views, alone, strict=True):
        guessed = view.sample_game(1).view(view.seat)
        assert agent.probabilities(Views.of([guessed], [7])).tolist() == expected.tolist()


def test_a_policy_with_memory_plays_wherever_an_agent_does(remembering):
    spec = f"{remembering.folder}:code={RECURRENT}"
    assert len(advise("4C 5D 5H 7S 8D 9C TD JH QS KD KH AC 2S", "3D 3H, 4D 4S, pass", agent=spec)) == 3
    assert len(advise("4C 5D KD", counts=[2, 5, 9], to_beat="4D", agent=spec)) == 4
    assert len(tournament([spec, "greedy"], deals=2, sealed=False).ratings) == 2
    game, searcher = Game(seed=0), load(f"champion:policy={remembering.folder},code={RECURRENT},samples=6,depth=2")
    assert searcher.choose(game.view(game.turn)) in game.legal_plays()


def test_a_learner_learns_soft_targets_from_a_teacher_and_logs_without_a_loss():
    class Pupil(PPO):
        uses_views = True

        def extra_losses(self, minibatch, log_probs, progress):
            targets = self.tensor(teacher.probabilities(minibatch.views)).float()
            self.log(agreement=targets @ log_probs.exp() / len(minibatch.decisions), progress=progress)
            return {"teacher": -10 * targets @ log_probs / len(minibatch.decisions)}

    teacher = load("ppo-v1")
    first, *_, last = train(tiny(steps=8000, evaluations=0), method=Pupil).metrics
    assert last["losses/agreement"] > first["losses/agreement"] + 0.2
    assert first["losses/progress"] == 0


def test_the_learners_agent_is_the_policy_as_it_now_is():
    class Asking(PPO):
        def after_update(self, progress):
            chances.append(self.agent.probabilities(batch.views()))
            assert self.agent.values(batch).shape == (9, 4)

    chances, batch = [], Batch("standard", 9, seed=0)
    run = train(tiny(), method=Asking)
    assert chances[-2].tolist() != chances[-1].tolist() == run.agent.probabilities(batch.views()).tolist()


class WithHead(PPO):
    def __init__(self, config, network, critic):
        super().__init__(config, network, critic)
        self.head = nn.Linear(config.width, 1)

    def extra_losses(self, minibatch, log_probs, progress):
        self.state["calls"] = self.state.get("calls", 0) + 1
        noise = torch.randn(len(minibatch.decisions)) / self.state["calls"]
        guesses = self.head(self.network.trunk(minibatch.decisions.seats)).squeeze(1)
        return {"head": (guesses - 3 - noise).square().mean(), "first": log_probs[0]}


def test_a_head_on_the_trunk_learns_in_the_kernels_and_on_threads_and_repeats(capsys):
    run = train(tiny(out="run", steps=4000, checkpoint_seconds=0, keep_checkpoints=9, evaluations=0), method=WithHead)
    assert "kernels compute the gradient" in capsys.readouterr().err
    assert run.metrics[-1]["losses/head"] < run.metrics[0]["losses/head"] / 2
    expected = weights("run"), untimed(run)
    go_back(5)
    assert (weights(resume("run", method=WithHead).folder), untimed(run)) == expected


def test_a_subclass_of_our_network_is_a_network_like_any_other():
    assert evaluate(train(tiny(steps=1), network=PolicyNetwork).agent, "random", deals=1).games == 4


def small_critic(inputs):
    return nn.Sequential(nn.Linear(inputs, 12), nn.Tanh(), nn.Linear(12, 4))


def test_an_own_critic_learns_is_stored_and_gives_values_with_its_code():
    run = train(tiny(out="run", steps=8000, checkpoint_seconds=0, evaluations=0), critic=small_critic)
    assert run.metrics[-1]["losses/explained_variance"] > run.metrics[0]["losses/explained_variance"] + 0.1
    batch, whole = Batch("standard", 3, seed=0), weights("run")
    assert Run("run", critic=small_critic).agent.values(batch).shape == (3, 4)
    with pytest.raises(BigTwoError, match="give its own critic"):
        load("run").values(batch)
    with pytest.raises(BigTwoError, match=r"critic of run has changed"):
        _ = Run("run", critic=lambda inputs: small_critic(inputs).append(nn.ReLU())).agent
    go_back(1)
    assert weights(resume("run", critic=small_critic).folder) == whole


def test_python_objects_are_opponents_under_their_names():
    def lowest(view):
        asked.append(view.seat)
        return view.legal[0]

    asked, agents = [], {"mine": lowest, "theirs": load("greedy")}
    run = train(tiny(out="run", opponents=["self", "mine"], against=["theirs"], final_deals=3), agents=agents)
    assert [result.against for result in Run("run").results] == ["theirs", "mine"]
    assert "score/mine" in run.metrics[-1]
    assert len(asked) > 500
    assert extend("run", steps=1, agents=agents).provenance["made_by"][-1]["from_update"] == 0


@pytest.mark.parametrize(("by", "shares_tables"), [("deal", False), ("seat", True)])
def test_each_seat_can_draw_its_own_opponent(by, shares_tables):
    def noting(name):
        def choose(view):
            tables.setdefault(str(view.history[:8]) if len(view.history) >= 8 else None, set()).add(name)
            return view.legal[-1]

        return choose

    tables = {}
    config = tiny(steps=300, evaluations=0, opponents=["a", "b"], opponents_by=by)
    train(config, agents={"a": noting("a"), "b": noting("b")})
    del tables[None]
    assert len(tables) > 20
    assert any(len(names) == 2 for names in tables.values()) == shares_tables


class Rivals(PPO):
    """Its own policy wants to win in seat 0, and its rival to lose in seat 2."""

    def __init__(self, config, network, critic):
        super().__init__(config, network, critic)
        self.policies["rival"] = copy.deepcopy(network)

    def seats(self, deals, players, rng):
        return [["self", "greedy", "rival", "greedy"]] * deals

    def shape_rewards(self, step):
        assert (step.turn[step.rows] == 2 * step.decisions.policy).all()
        return step.rewards * [1, 1, -1, 1]


def test_a_learner_trains_different_policies_in_different_seats():
    config = tiny(out="run", steps=12_000, num_envs=256, opponents=["greedy"], evaluations=0)
    train(config, method=Rivals)
    winner, loser = (evaluate(spec, "random", deals=50).mean for spec in ("run", "run/policy.rival.safetensors"))
    assert winner > loser + 8


def test_several_policies_can_have_memory_and_resume():
    config = tiny(out="run", steps=300, opponents=["greedy"], evaluations=0, checkpoint_seconds=0)
    assert train(config, method=Rivals, network=Recurrent).metrics[0]["losses/approx_kl"] < 0.01
    whole = contents()[Path("run/policy.rival.safetensors")]
    go_back(1)
    resume("run", method=Rivals, network=Recurrent)
    assert contents()[Path("run/policy.rival.safetensors")][-5000:] == whole[-5000:]


def test_the_callback_gets_each_row_and_its_exception_saves_the_run():
    def stopping(row):
        rows.append(row)
        if row["update"] == 2:
            raise LookupError("enough")

    rows = []
    with pytest.raises(LookupError, match="enough"):
        train(tiny(out="run"), callback=stopping)
    assert [path.stem for path in Path("run/checkpoints").iterdir()] == ["000000002"]
    assert resume("run", callback=rows.append).metrics == rows
    assert weights("run") == weights(train(tiny()).folder)
    assert extend("run", steps=1, callback=rows.append).metrics == rows


def with_memory(change):
    return type("Mine", (Recurrent,), {"forward": lambda self, *inputs: change(*Recurrent.forward(self, *inputs))})


def seating(names):
    return type("Mine", (PPO,), {"seats": lambda self, deals, players, rng: [names] * deals})


class Undefined(nn.Linear):
    def forward(self, deals):
        return super().forward(deals) * torch.nan


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        (
            {"network": with_memory(lambda logits, memory: logits)},
            "network Mine must return its logits and a new memory",
        ),
        ({"network": with_memory(lambda logits, memory: (logits, memory[:, 1:]))}, "network Mine must return its"),
        ({"network": with_memory(lambda logits, memory: (logits, memory / 0))}, "network Mine made its memory NaN"),
        ({"critic": lambda inputs: nn.Linear(inputs, 1)}, "critic Linear must return 4 values"),
        ({"critic": lambda inputs: Undefined(inputs, 4)}, "critic Undefined made .* NaN"),
        ({"critic": small_critic, "method": Learner}, "uses no critic"),
        ({"method": seating(["self"] * 3)}, "learner Mine must give seats of shape"),
        ({"method": seating(["self", "smart"] * 2)}, "learner Mine seated 'smart'"),
        ({"agents": {"smart": print}}, "'smart' cannot name an agent"),
        ({"callback": "print"}, "callback must be a function"),
    ],
)
def test_a_wrong_part_is_named_before_any_checkpoint(code, cause):
    with pytest.raises(BigTwoError, match=cause):
        train(tiny(out="run", evaluations=0), **code)
    assert not Path("run/checkpoints").exists()


def test_optuna_prunes_a_run_through_the_callback_and_mlflow_gets_every_row():
    import mlflow
    import optuna

    def trial_score(trial):
        def report(row):
            mlflow.log_metrics(row, step=row["steps"])
            trial.report(row["update"], row["steps"])
            if trial.should_prune():
                raise optuna.TrialPruned

        return train(tiny(out="run"), callback=report).results[0].mean

    mlflow.set_tracking_uri(f"sqlite:///{Path('mlflow.db').absolute().as_posix()}")
    study = optuna.create_study(pruner=optuna.pruners.ThresholdPruner(upper=1))
    with mlflow.start_run() as tracked:
        study.optimize(trial_score, n_trials=1)
    assert study.trials[0].state == optuna.trial.TrialState.PRUNED
    history = mlflow.MlflowClient().get_metric_history(tracked.info.run_id, "losses/entropy")
    assert [point.value for point in history] == [row["losses/entropy"] for row in Run("run").metrics[1:]]
    assert len(history) == 2
