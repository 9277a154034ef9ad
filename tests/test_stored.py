"""What earlier releases stored. Every later release must open it whole; never make these files anew."""

import runpy
import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from safetensors.numpy import load_file

from bigtwo_agents import advise, evaluate, load, tournament, transitions
from bigtwo_agents.neural.files import within
from bigtwo_env import Batch, BigTwoError, Game, Play, Rules
from bigtwo_train import Config, Run, Sweep, resume, sweep
from bigtwo_train.runs.checkpoints import read_checkpoint
from pickles import unpickled

RUN = Path(__file__).parent / "stored/run-1"
IDEA = str(RUN.with_name("idea.py"))


def test_the_stored_config_opens():
    config = Config.load(RUN / "config.toml")
    assert (config.width, config.opponents, config.rules.last_card) == (8, ("self", "league"), "highest")
    assert config.advantage_share == 1 != Config().advantage_share


def test_the_stored_policy_still_thinks_the_same():
    ranked = advise("4C 5D 5H 7S 8D 9C TD JH QS KD KH AC 2S", "3D 3H, 4D 4S, pass", agent=RUN)
    expected = {"KD KH": 0.340284, "5D 5H": 0.335148, "pass": 0.324568}
    assert {str(advice.play): advice.probability for advice in ranked} == pytest.approx(expected, abs=1e-5)
    assert load(RUN).belief is not None


def test_the_stored_run_goes_on_from_its_earlier_checkpoint():
    folder = Path(shutil.copytree(RUN, "run"))
    rows = Run(folder).metrics
    max((folder / "checkpoints").iterdir()).unlink()
    resumed = resume(folder).metrics
    assert resumed[:-1] == rows[:-1]
    assert resumed[-1]["update"] == len(rows)
    assert resumed[-1]["losses/entropy"] == pytest.approx(rows[-1]["losses/entropy"], rel=1e-3)


@pytest.fixture
def pickled():
    return unpickled("objects-1.pickle")


def test_a_pickled_game_and_its_parts_open_whole(pickled):
    rules, game, view = (pickled[name] for name in ("rules", "game", "view"))
    assert rules == game.rules == Rules.load({"base": "taiwan", "players": 3})
    assert pickled["play"] == view.history[0][1] == Play(("3C", "3S", "AC", "AH", "AS"), "full_house")
    assert pickled["hand"] == view.hand == ("3H", "7D", "TD", "QC", "QD", "AD", "2S")
    twin = Game(rules, seed=5)
    for _, play in view.history:
        twin.play(play)
    assert view == game.view(1) == twin.view(1)
    while not game.over:
        twin.play(play := game.legal_plays()[-1])
        game.play(play)
    assert game.record() == twin.record()


def test_pickled_results_open_whole(pickled):
    assert pickled["result"].scores.tolist() == [[11, 5, 16, -4], [-6, 12, -4, 10], [-7, 17, -1, -3]]
    assert pickled["result"].summary()["mean"] == evaluate("smart", "greedy", deals=3).mean
    assert pickled["comparison"].mean == 3.875
    played = tournament(["smart", "greedy"], deals=2).ratings
    assert [row["rating"] for row in pickled["cross_table"].ratings] == [row["rating"] for row in played]
    assert (str(pickled["advice"].play), pickled["config"].steps) == ("3D", 5)
    assert (pickled["config"].records, pickled["config"].critic_features) == ((), 1)


def test_what_was_pickled_with_the_second_release_opens_whole():
    pickled = unpickled("objects-2.pickle")
    then = {"features": 1, "width": 64, "play_width": 64, "critic_width": 64, "learning_rate": 0.006, "head_coef": 0}
    assert pickled["config"] == Config(minutes=0.5, seed=3, num_envs=2048, num_steps=16, **then)
    assert pickled["config"].model_copy(update={"minutes": 2}) == Config(seed=3)
    assert pickled["stored_config"] == Run(RUN.with_name("run-2")).config
    assert pickled["result"].scores.tolist() == evaluate("smart", "greedy", deals=3, fresh=True).scores.tolist()
    assert pickled["transitions"].actions.tolist() == transitions([pickled["record"]], seats=[0]).actions.tolist()
    assert len(pickled["review"].to_frame()) == len(pickled["review"].choices) > 0
    assert "Big Two tournament" in pickled["cross_table"].to_html()


def test_pickled_batches_and_environments_play_on(pickled):
    batch, twin, greedy = pickled["batch"], Batch("pagat", 2, seed=1), load("greedy")
    twin.step(greedy.act(twin.views()))
    assert list(pickled["views"]) == list(twin.views())
    for _ in range(100):
        actions = greedy.act(batch.views())
        assert np.array_equal(batch.step(actions)[0], twin.step(actions)[0])
    pickled["env"].step(1)
    assert pickled["env"].game.record()["plays"] == ["3D"]
    assert gymnasium.make(pickled["spec"]).reset(seed=0)[1]["seat"] in range(4)


def test_a_stored_checkpoint_gives_the_deals_that_were_in_play():
    path = max((RUN / "checkpoints").iterdir())
    batch = Batch(Run(RUN).config.rules, 4)
    batch.restore(within("shard0", read_checkpoint(path)[0]))
    assert batch.raw.hands.tolist() == load_file(path)["shard0.hands"].tolist()
    assert batch.turn.tolist() == load_file(path)["shard0.positions"].view(np.int64)[::129].tolist()


def test_a_run_resumes_although_the_rules_have_gained_an_option():
    config = Run(RUN).config
    stored = config.fixed_settings()
    del stored["rules"]["supreme_two"]
    assert config.differences(stored) == []
    stored["rules"]["bombs"] = True
    assert config.differences(stored) == ["rules"]


def test_a_run_with_checkpoints_of_format_2_opens_and_goes_on():
    run = Run(shutil.copytree(RUN.with_name("run-2"), "run"))
    (result,) = run.results
    assert result.scores.tolist() == evaluate(run.agent, "greedy", run.config.rules, deals=3).scores.tolist()
    assert (run.config.extra, len(run.provenance["extended_at"])) == ({"note": "kept"}, 1)
    rows = run.metrics
    max((run.folder / "checkpoints").iterdir()).unlink()
    resumed = resume(run.folder).metrics
    assert resumed[:-1] == rows[:-1]
    assert resumed[-1]["losses/entropy"] == pytest.approx(rows[-1]["losses/entropy"], rel=1e-3)


def test_a_stopped_run_of_the_second_release_keeps_the_decisions_that_its_extra_loss_saw():
    run, method = Run(shutil.copytree(RUN.with_name("run-2-custom"), "run")), runpy.run_path(IDEA)["Counting"]
    rows = run.metrics
    max((run.folder / "checkpoints").iterdir()).unlink()
    with pytest.raises(BigTwoError, match="custom method"):
        resume(run.folder)
    last = resume(run.folder, method=method).metrics[-1]
    assert last["losses/decisions"] == rows[-1]["losses/decisions"] == 4
    assert last["losses/entropy"] == pytest.approx(rows[-1]["losses/entropy"], rel=1e-3)


def test_a_run_of_format_3_opens_with_its_memory_and_its_encoders_state_and_goes_on():
    idea = runpy.run_path(IDEA)
    code = {"network": idea["Summing"], "encoder": idea["Sizes"]}
    run = Run(shutil.copytree(RUN.with_name("run-3"), "run"), **code)
    assert evaluate(run.agent, "greedy", deals=3).scores.tolist() == run.results[0].scores.tolist()
    assert (run.provenance["recipe"], run.provenance["own_parts"]) == ("tiny", ["network", "encoder"])
    rows = run.metrics
    max((run.folder / "checkpoints").iterdir()).unlink()
    assert resume(run.folder, **code).metrics[-1]["losses/entropy"] == pytest.approx(
        rows[-1]["losses/entropy"], rel=1e-3
    )


def test_a_stored_sweep_of_format_2_has_its_differences():
    assert Sweep(RUN.with_name("sweep-2")).to_frame()["difference"].round(2).tolist() == [0, 0.75]


def test_a_stored_sweep_opens():
    frame = Sweep(RUN.with_name("sweep-1")).to_frame()
    assert frame[["ent_coef", "against", "seeds"]].to_numpy().tolist()[1] == [0.01, "random", 2]
    assert frame["mean"].round(2).tolist() == [-5.28, -0.78, -5.28, -0.88]


def test_a_stored_sweep_takes_more_seeds_with_its_own_method_as_the_changelog_says():
    shutil.copytree(RUN.with_name("sweep-1-with-run"), "sweep")
    config = Config.load("sweep/runs/seed-0/config.toml", final_deals=10)
    (row,) = sweep(config, seeds=2, out="sweep", progress=False).results
    assert (len(row["means"]), row["means"][0]) == (2, -9.025)
    assert not Run("sweep/runs/seed-1").has_value_heads


def test_a_stored_policy_of_format_2_still_thinks_the_same_and_plays_at_any_table():
    policy = RUN.with_name("policy-2.safetensors")
    ranked = advise("4C 5D 5H 7S 8D 9C TD JH QS KD KH AC 2S", "3D 3H, 4D 4S, pass", agent=policy)
    assert [advice.probability for advice in ranked] == pytest.approx([0.347395, 0.338581, 0.314023], abs=1e-5)
    assert evaluate(policy, "greedy", {"players": 2}, deals=1).games == 2


def test_a_stored_sealed_tournament_resumes_without_playing():
    folder = shutil.copytree(RUN.with_name("tournament-1"), "tournament")
    table = tournament(["random", "Mei=greedy", "cmd:./missing"], resume=folder)
    assert [(rating["agent"], round(rating["rating"], 4)) for rating in table.ratings] == [
        ("Mei", 1.8125),
        ("random", -1.8125),
    ]
    assert (table.disqualified, len(table.faults), table.results[0].adjusted_scores.shape) == (
        ("cmd:./missing",),
        1,
        (4,),
    )
