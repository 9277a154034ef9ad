"""No command leaves a run with less than it found, and a run's folder says truthfully how it was made."""

import shutil
import signal
from pathlib import Path

import pytest
import torch
from safetensors.numpy import load_file
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator

from bigtwo_agents import evaluate, load
from bigtwo_cli.main import main
from bigtwo_env import BigTwoError, Game, Rules
from bigtwo_train import Config, Run, extend, resume, train
from bigtwo_train.runs.hints import command_line
from bigtwo_train.runs.progress import Display
from tiny import contents, tiny, untimed, weights

FIRST_RELEASE_RUN = Path(__file__).parents[1] / "stored/run-1"
SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def drop_newest_checkpoint():
    max(Path("run/checkpoints").iterdir()).unlink()


def stopped(**changes):
    """A run that Ctrl-C stopped after its third update."""
    with pytest.MonkeyPatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(Display, "show_row", lambda _, row: row["update"] == 2 and signal.raise_signal(signal.SIGINT))
        train(tiny(out="run", **changes))


@pytest.mark.parametrize("command", [["--resume", "run"], ["--extend", "run", "--steps", "100"]])
def test_a_run_without_checkpoints_is_refused_and_left_as_it_is(command, capsys):
    train(tiny(out="run"))
    shutil.rmtree("run/checkpoints")
    before = contents()
    assert main(["train", *command]) == 2
    assert "--start-from" in capsys.readouterr().err
    assert contents() == before


def test_a_policy_that_is_newer_than_the_checkpoints_is_kept():
    before = weights(train(tiny(out="run", checkpoint_seconds=0)).folder)
    drop_newest_checkpoint()
    resume("run")
    assert {name: array.tobytes() for name, array in load_file("run/policy-000000004.safetensors").items()} == before


def test_a_resume_keeps_the_belief_the_results_and_the_report():
    run = train(tiny(out="run", belief_steps=1, final_deals=6))
    before, report = weights("run"), Path("run/report.html").read_text(encoding="utf-8")
    resume("run", belief_steps=0, final_deals=0, against=[])
    assert weights("run") == before
    assert load("run").belief
    assert Run("run").config.belief_steps == load("run").training["config"]["belief_steps"] == 1
    assert [result.summary() for result in Run("run").results] == [result.summary() for result in run.results]
    assert "<h2>Results" in report
    assert "<h2>Results" in Path("run/report.html").read_text(encoding="utf-8")
    resume("run", final_deals=3, against=["greedy", "random"])
    assert [(result.against, result.deals) for result in Run("run").results] == [("greedy", 6), ("random", 3)]


def test_a_belief_that_is_learnt_later_enters_the_config():
    train(tiny(out="run"))
    resume("run", belief_steps=7)
    assert Run("run").config.belief_steps == 7
    assert load("run").belief


def test_the_report_of_the_first_release_keeps_its_results():
    shutil.copytree(FIRST_RELEASE_RUN, "run")
    Path("run/report.html").write_text("its only results", encoding="utf-8")
    resume("run")
    assert Path("run/report.html").read_text(encoding="utf-8") == "its only results"
    assert weights("run") == weights(FIRST_RELEASE_RUN)


@pytest.fixture(params=SIGNALS, ids=lambda number: number.name)
def number(request):
    """A signal that is not ignored, even when the tests run under nohup."""
    before = signal.signal(request.param, signal.SIG_DFL)
    yield request.param
    signal.signal(request.param, before)


@pytest.mark.parametrize("stage", ["Display.show_row", "learn_belief", "evaluate"])
def test_a_signal_at_any_stage_leaves_a_policy_a_report_and_a_hint(number, stage, monkeypatch, capsys):
    monkeypatch.setattr(f"bigtwo_train.supervisor.{stage}", lambda *_, **__: signal.raise_signal(number))
    with pytest.raises(KeyboardInterrupt):
        train(tiny(out="my run", steps=1, evaluations=0, belief_steps=1, final_deals=2))
    assert f"--resume {command_line('my run')}" in capsys.readouterr().err
    assert command_line("my run") in ("'my run'", '"my run"')
    assert Path("my run/report.html").exists()
    assert bool(load("my run").belief) == (stage == "evaluate")


@pytest.mark.skipif(not hasattr(signal, "SIGHUP"), reason="Windows has no SIGHUP")
@pytest.mark.parametrize("number", [SIGNALS[-1]], indirect=True)
def test_a_run_under_nohup_outlives_its_terminal(number, monkeypatch):
    signal.signal(number, signal.SIG_IGN)
    monkeypatch.setattr(Display, "show_row", lambda *_: signal.raise_signal(number))
    assert train(tiny(out="run", evaluations=0, final_deals=2)).results


def test_a_stop_while_a_new_belief_is_learnt_keeps_the_old_one(monkeypatch):
    before = weights(train(tiny(out="run", belief_steps=1)).folder)
    monkeypatch.setattr("bigtwo_train.supervisor.learn_belief", lambda *_: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        resume("run", belief_steps=2000)
    assert weights("run") == before


def test_a_run_that_was_killed_before_its_first_checkpoint_keeps_its_settings():
    whole = weights(train(tiny(out="run")).folder)
    shutil.rmtree("run/checkpoints")
    for name in ("policy.safetensors", "report.html"):
        Path("run", name).unlink()
    for change in ({"rules": "taiwan"}, {"seed": 5}, {"minutes": 1}):
        with pytest.raises(BigTwoError, match=f"keeps its {next(iter(change))}"):
            resume("run", **change)
    with pytest.raises(BigTwoError, match="keeps its objective"):
        resume("run", lambda scores: -scores)
    assert weights(resume("run").folder) == whole


@pytest.mark.slow
def test_a_new_run_keeps_its_parents_task_unless_it_is_given_another():
    task = {
        "rules": Rules.load("taiwan"),
        "critic_sight": "own",
        "objective": "win",
        "mix": (Rules(players=3), "random"),
    }
    train(tiny(out="parent", steps=1, evaluations=0, **task))
    kept, moved = (
        train(tiny(start_from="parent", steps=1, evaluations=0, **more)).config for more in ({}, {"rules": "pagat"})
    )
    assert {name: getattr(kept, name) for name in task} == task
    assert (str(moved.rules), moved.mix, moved.objective) == ("pagat", (), "win")


def test_a_policy_under_other_rules_gets_a_notice_and_at_another_table_a_refusal(capsys):
    agent = train(tiny(out="run", rules="taiwan"), progress=False).agent
    evaluate("run", "greedy", "taiwan", deals=2)
    assert capsys.readouterr().err == ""
    assert main(["eval", "run", "--against", "greedy", "--deals", "2"]) == 0
    assert "trained under taiwan rules, but will play under standard rules" in capsys.readouterr().err
    game = Game(Rules(players=2), seed=0)
    for policy in (agent, load("ppo-v1"), load("champion-v1")):
        with pytest.raises(BigTwoError, match="trained for 4 players and cannot play with 2"):
            policy.choose(game.view(game.turn))


def test_the_closing_results_are_stored_as_data():
    ended = train(tiny(out="run", opponents=["random"], final_deals=5))
    opened = Run("run")
    assert [result.summary() for result in opened.results] == [result.summary() for result in ended.results]
    assert opened.exploited.scores.tolist() == ended.exploited.scores.tolist()
    assert opened.exploited.against == "random"


def test_a_custom_objective_is_called_custom():
    run = train(tiny(out="run"), lambda scores: scores.clip(max=5))
    assert run.provenance["own_parts"] == list(load("run").training["code"]) == ["objective"]
    assert "with a custom objective" in Path("run/report.html").read_text(encoding="utf-8")
    with pytest.raises(BigTwoError, match="custom objective"):
        resume("run")


class Dropping(torch.nn.Module):
    def __init__(self, seat_features, play_features):
        super().__init__()
        self.layers = torch.nn.Sequential(torch.nn.Dropout(0.5), torch.nn.Linear(play_features, 1))

    def forward(self, seats, plays, owners):
        return self.layers(plays).squeeze(1)


def test_a_network_with_dropout_is_measured_in_evaluation_mode_and_resumes_exactly():
    run = train(tiny(out="run", final_deals=30, checkpoint_seconds=0), network=Dropping)
    assert run.results[0].scores.tolist() == evaluate(run.agent, "greedy", deals=30).scores.tolist()
    whole = weights("run")
    drop_newest_checkpoint()
    assert weights(resume("run", network=Dropping).folder) == whole


def test_weights_go_with_the_opponents_that_they_were_for():
    assert Config.load("league", opponents=["self", "smart"]).opponent_weights == (0.5, 0.5)
    assert Config.load("league", opponents=["self", "smart", "greedy"]).opponent_weights == ()


def test_a_run_that_named_code_opens_but_runs_it_only_when_it_is_given_again(capsys):
    Path("lowest.py").write_text("open('ran', 'w').close()\nchoose = lambda view: view.legal[0]\n", encoding="utf-8")
    opponents = ["self", "py:lowest.py:choose"]
    stopped(opponents=opponents, opponent_weights=[3, 1])
    assert "--opponents self py:lowest.py:choose" in capsys.readouterr().err
    Path("ran").unlink()
    config = Run("run").config
    assert config == tiny(opponents=opponents, opponent_weights=[3, 1])
    for use in (lambda: train(config), lambda: train(config.model_copy(update={"seed": 1})), lambda: resume("run")):
        with pytest.raises(BigTwoError, match="runs code"):
            use()
    assert not Path("ran").exists()
    assert resume("run", opponents=opponents).metrics[-1]["progress"] == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("damage", "updates"),
    [
        (lambda data: data.replace(b"\n", b"\r\n"), [1, 2, 3, 4]),
        (lambda data: data.rstrip(), [1, 2, 3, 4]),
        (lambda data: data + b'{"format": 1, "upd', [1, 2, 3, 4]),
        (lambda data: data[:-40], [1, 2, 4]),
    ],
)
def test_a_resume_goes_on_from_metrics_that_were_cut_or_converted(damage, updates):
    stopped()
    Path("run/metrics.jsonl").write_bytes(damage(Path("run/metrics.jsonl").read_bytes()))
    assert [row["update"] for row in resume("run").metrics] == [0, *updates]


def test_tensorboard_that_stays_open_follows_a_resume():
    rows = train(tiny(out="run", checkpoint_seconds=0)).metrics
    board, first = EventAccumulator("run").Reload(), Path("run/events.out.tfevents.bigtwo").read_bytes()
    drop_newest_checkpoint()
    resume("run")
    rows = extend("run", steps=1).metrics
    assert Path("run/events.out.tfevents.bigtwo").read_bytes() == first
    assert [event.step for event in board.Reload().Tensors("losses/entropy")] == [row["steps"] for row in rows[1:]]


def test_what_a_file_manager_leaves_does_not_count_as_contents():
    Path("run").mkdir()
    for name in (".DS_Store", "Thumbs.db", "desktop.ini"):
        Path("run", name).touch()
    assert train(tiny(out="run", steps=1)).metrics


def test_the_home_folder_is_understood(monkeypatch, tmp_path):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    train(tiny(out="~/run", steps=1))
    assert train(tiny(start_from="~/run", against=["~/run"], steps=1)).config.start_from == str(tmp_path / "run")


@pytest.mark.slow
def test_an_extended_run_goes_on_in_one_curve():
    before = train(tiny(out="run", belief_steps=9000, final_deals=4))
    rows, lines, old = before.metrics, Path("run/metrics.jsonl").read_bytes(), weights("run")
    assert main(["train", "--extend", "run", "--steps", "2048"]) == 0
    run = Run("run")
    assert Path("run/metrics.jsonl").read_bytes().startswith(lines)
    assert [row["steps"] for row in run.metrics] == list(range(0, 4097, 512))
    assert run.metrics[-1]["seconds"] > rows[-1]["seconds"]
    assert sum("score/greedy" in row for row in run.metrics[len(rows) :]) == 2
    assert max(row["charts/learning_rate"] for row in run.metrics[len(rows) :]) > run.config.learning_rate / 4
    assert {name.partition(".")[0] for name in old if weights("run")[name] != old[name]} == {
        "network",
        "critic",
        "belief",
    }
    assert (run.config.steps, run.provenance["extended_at"], len(run.results)) == (4096, [0.5], 1)
    assert Config.load("run/config.toml").steps == 2048
    assert "was extended, at 50%" in Path("run/report.html").read_text(encoding="utf-8")
    spent = run.metrics[-1]["seconds"] / 60
    assert extend("run", minutes=0.001).config.minutes == pytest.approx(spent + 0.001)


def test_an_extension_that_is_stopped_resumes_to_the_same_end():
    train(tiny(out="run"))
    shutil.copytree("run", "whole")
    whole = extend("whole", steps=1500)
    shutil.copy("whole/run.json", "run")  # As a kill before the extension's first checkpoint leaves it.
    with pytest.raises(BigTwoError, match="has not finished"):
        extend("run", steps=1)
    assert untimed(resume("run")) == untimed(whole)
    assert weights("run") == weights("whole")


def test_a_run_of_the_first_release_can_be_extended():
    shutil.copytree(FIRST_RELEASE_RUN, "run")
    rows = Run("run").metrics
    assert extend("run", steps=100).metrics[: len(rows)] == rows != Run("run").metrics


@pytest.mark.parametrize(
    ("args", "cause"),
    [("", "either --minutes or --steps"), ("--steps 0", "above 0"), ("--steps 9 --width 3", "keeps its width")],
)
def test_a_wrong_extension_changes_nothing(args, cause, capsys):
    shutil.copytree(FIRST_RELEASE_RUN, "run")
    before = contents()
    assert main(["train", "--extend", "run", *args.split()]) == 2
    assert cause in capsys.readouterr().err
    assert contents() == before


def test_a_checkpoint_is_an_agent():
    train(tiny(out="run", checkpoint_seconds=0))
    for folder, rules in ((Path("run"), "standard"), (FIRST_RELEASE_RUN, Rules(last_card="highest"))):
        earlier, last, policy = (
            evaluate(str(spec), "greedy", rules, deals=20).scores.tolist()
            for spec in (*sorted((folder / "checkpoints").iterdir()), folder)
        )
        assert earlier != last == policy
