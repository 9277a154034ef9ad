import json
import shutil
import tracemalloc
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import torch

from bigtwo_agents import evaluate, load, transitions
from bigtwo_cli.main import main
from bigtwo_env import BigTwoError, Game, read_records, replay, write_records
from bigtwo_train import Imitation, Run, extend, resume, train
from tiny import flags, tiny, weights

ENDGAME = {"rules": {"players": 2}, "hands": ["3D 4D 9S", "4C 5H KD"], "agents": ["ann", "bo"]}


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    path = str(tmp_path_factory.mktemp("records") / "games.jsonl")
    args = ["smart", "--against", "random", "--rules", "pagat", "--deals", "400", "--fresh", "--record", path]
    assert main(["eval", *args]) == 0
    return path


def imitating(records, /, **changes):
    return tiny(**{"learner": "imitation", "records": [records], "imitate_agents": ["smart"]} | changes)


def test_transitions_of_deals_worked_on_paper():
    finished = ENDGAME | {"plays": ["3D", "4C", "9S", "pass", "4D"]}
    swapped = ENDGAME | {"hands": ENDGAME["hands"][::-1], "plays": ["3D", "5H"]}
    other = ENDGAME | {"hands": ["3D 9S", "4C 5H"], "plays": ["3D", "4C", "9S"]}
    data = transitions([finished, swapped, other])
    made = [str(view.play_of(action)) for view, action in zip(data.views, data.actions, strict=True)]
    assert made == ["4C", "9S", "pass", "5H", "4C", "9S"]
    assert (data.seat.tolist(), data.record.tolist()) == ([1, 0, 1, 0, 1, 0], [0, 0, 0, 1, 2, 2])
    assert (data.next.tolist(), data.done.tolist()) == ([2, -1, -1, -1, -1, -1], [False, True, True, False, True, True])
    assert data.rewards.tolist() == [0, 2, -2, 0, -1, 1]
    np.testing.assert_array_equal(data.scores, [-2, 2, -2, np.nan, -1, 1])
    assert data.deal[0] == data.deal[3] != data.deal[4]
    assert np.array_equal(data.observations[1], replay(ENDGAME | {"plays": ["3D", "4C"]}).view(0).observation())
    assert (
        transitions([finished], agents=["ann"]).seat.tolist() == transitions(finished, seats=[0]).seat.tolist() == [0]
    )


def test_a_file_gives_the_chosen_agents_own_plays(records):
    data = transitions(records, agents="smart")
    assert np.array_equal(load("smart").act(data.views), data.actions)
    assert len(np.unique(data.deal)) == 400
    assert data.rewards.sum() == sum(
        record["scores"][record["agents"].index("smart")] for record in read_records(records)
    )


def test_a_name_chooses_its_player_however_either_is_spelt():
    names = ["Jos\u00e9", None], [None, "Jose\u0301 "], ["Jos\u00e8", None]
    given = [ENDGAME | {"plays": ["3D", "4C", "9S"], "agents": table} for table in names]
    data = transitions(given, agents=[" Jose\u0301"])
    assert (data.record.tolist(), data.seat.tolist()) == ([0, 1], [0, 1])


def test_a_wrong_deal_is_named_by_its_line():
    write_records("deals.jsonl", [ENDGAME | {"plays": ["3D"]}, ENDGAME | {"plays": ["4D"]}])
    with pytest.raises(BigTwoError, match=r"^deals\.jsonl, line 2: turn 1"):
        transitions("deals.jsonl")


@pytest.mark.slow
def test_a_long_file_shows_progress_and_gives_every_decision(capsys):
    short, led = ENDGAME | {"plays": ["3D", "4C", "9S"]}, ENDGAME | {"leader": 1, "plays": ["KD"]}
    data = transitions([short] * 2000 + [led])
    assert "2,000 deals" in capsys.readouterr().err
    assert (len(data), data.record[-1], data.views[-1]) == (4001, 2000, replay(led | {"plays": []}).view(1))


def test_imitation_keeps_little_of_each_decision(records):
    """100,000 deals have about three million decisions."""
    write_records("few.jsonl", islice(read_records(records), 30))
    config, decisions = tiny(learner="imitation", records=["few.jsonl"], rules="pagat"), len(transitions("few.jsonl"))
    tracemalloc.start()
    try:
        learner = Imitation(config, torch.nn.Linear(1, 1), None)
        kept = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert learner.state["records"]
    assert kept / decisions < 400


@pytest.mark.parametrize(
    ("given", "choice", "cause"),
    [
        ([], {}, "no records"),
        ([ENDGAME | {"plays": ["4D"]}], {}, "record 1: turn 1"),
        ([ENDGAME | {"plays": []}], {}, "no decision"),
        ([ENDGAME | {"plays": []}, Game(seed=0).record()], {}, "record 2: .*same rules"),
        ([ENDGAME | {"plays": []}], {"agents": ["cy"]}, r"'cy' plays in none .*\['ann', 'bo'\]"),
        ([ENDGAME | {"plays": []}], {"seats": [2]}, "a seat must be"),
    ],
)
def test_records_that_cannot_be_used_are_refused(given, choice, cause):
    with pytest.raises(BigTwoError, match=cause):
        transitions(given, **choice)


@pytest.mark.slow
def test_imitation_learns_its_teachers_plays_and_ppo_goes_on_from_it(records):
    args = ["--learner", "imitation", "--records", records, "--imitate-agents", "smart", "--out", "run"]
    assert main(["train", *flags(steps=60_000, num_envs=256, width=48, play_width=48), *args]) == 0
    run = Run("run")
    assert str(run.config.rules) == "pagat"
    assert run.metrics[-1]["losses/held_out_accuracy"] > 0.85
    assert evaluate("run", "smart", "pagat", deals=200).mean > -1
    assert records not in json.dumps(load("run", "pagat").training)
    later = train(tiny(start_from="run", rules="pagat", steps=4000))
    assert evaluate(later.agent, "smart", "pagat", deals=200).mean > -1.5


@pytest.mark.slow
def test_held_out_deals_are_never_learnt_from_even_where_records_repeat_them(records):
    """`random` cannot be foreseen, so it can only be learnt by heart."""
    write_records("twice.jsonl", list(read_records(records))[:8] * 2)
    config = imitating("twice.jsonl", imitate_agents=["random"], held_out=0.5, steps=60_000, width=64, play_width=64)
    last = train(config).metrics[-1]
    assert last["losses/cross_entropy"] < 0.3
    assert last["losses/held_out_cross_entropy"] > 1.5


@pytest.mark.slow
def test_imitation_resumes_exactly_and_only_on_the_same_records(records):
    shutil.copy(records, "mine.jsonl")
    whole = weights(train(imitating("mine.jsonl", out="run", checkpoint_seconds=0)).folder)
    max(Path("run/checkpoints").iterdir()).unlink()
    assert weights(resume("run").folder) == whole
    Path("mine.jsonl").write_bytes(b"".join(Path(records).read_bytes().splitlines(keepends=True)[:50]))
    with pytest.raises(BigTwoError, match="records have changed"):
        extend("run", steps=100)
    assert weights("run") == whole


def test_imitation_needs_records_under_its_rules(records, tmp_path):
    for make, cause in (
        (lambda: tiny(learner="imitation"), "needs records"),
        (lambda: tiny(records=[records]), "add --learner imitation"),
        (lambda: imitating(records, rules="taiwan"), "not under taiwan rules"),
        (lambda: imitating("nowhere.jsonl"), "cannot read"),
    ):
        with pytest.raises(BigTwoError, match=cause):
            train(make())
    assert not list(tmp_path.iterdir())


def test_bad_deals_are_counted_and_refused_unless_they_may_be_skipped(tmp_path, capsys):
    good = ENDGAME | {"plays": ["3D", "4C", "9S", "pass", "4D"]}
    write_records(path := str(tmp_path / "club.jsonl"), [good | {"plays": ["KD"]}, good, good | {"scores": [1, -1]}])
    with pytest.raises(BigTwoError, match=r"(?s)club.jsonl, line 1: turn 1.*2 of 3 deals are bad; --skip-bad"):
        train(imitating(path, imitate_agents=[]))
    assert main(["train", *flags(learner="imitation", out="skipping"), "--records", path, "--skip-bad"]) == 0
    assert Run("skipping").config.rules.players == 2
    assert "2 of 3 deals are bad and left out" in capsys.readouterr().err
