"""Advice from a bare position, and from a record."""

import json
import random

import pytest

from bigtwo_agents import advise
from bigtwo_cli.main import main
from bigtwo_env import BigTwoError, Game, write_records
from random_tables import play_on, random_game

HAND = "5D 5S 9D KH 2C"
LOG = {
    "rules": {"players": 3},
    "hands": ["3D 8C KH", "4C 5H", "6S 9D 2S"],
    "plays": ["3D", "pass", "6S", "8C", "pass", "9D"],
}


def plays(advice):
    return sorted(str(one.play) for one in advice)


def test_a_bare_position_has_the_legal_plays_of_the_real_one():
    rng, checked = random.Random(3), 0
    while checked < 100:
        game = play_on(random_game(rng), rng, rng.randrange(1, 40))
        if game.over or any((view := game.view(game.turn)).locked):
            continue
        counts, checked = (view.counts * 2)[view.seat + 1 : view.seat + len(view.counts)], checked + 1
        advice = advise(view.hand, counts=counts, to_beat=view.to_beat or "", rules=game.rules, agent="greedy")
        assert plays(advice) == sorted(map(str, view.legal))


@pytest.mark.parametrize("agent", ["ppo", "planner", "champion:samples=12", "ucb:rollouts=50"])
def test_it_guards_against_a_last_card(agent):
    best = advise("4D 2S", counts=[1, 5, 5], to_beat="3C", agent=agent)[0]
    assert str(best.play) == "2S"


def test_cards_that_were_seen_are_in_no_hand():
    def score(seen):
        advice = advise("4D AS", counts=[1, 1, 1], to_beat="KD", seen=seen, agent="champion")
        return next(one.score for one in advice if str(one.play) == "AS")

    assert score("2D 2C 2H 2S") == pytest.approx(3)
    assert score("") < 2.9


def test_a_record_gives_the_advice_of_its_history():
    game = play_on(Game(seed=2), random.Random(0))
    twin = play_on(Game(seed=2), random.Random(0), 9)
    view = twin.view(twin.turn)
    typed = advise(view.hand, [play for _, play in view.history])
    assert advise(record=game.record(), turn=10) == typed == advise(record=twin.record())


def test_turns_of_a_log_count_as_it_writes_them():
    assert plays(advise(record=LOG, turn=6, agent="greedy")) == ["2S", "9D", "pass"]
    assert plays(advise(record=LOG, turn=7, agent="greedy")) == ["KH", "pass"]


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"hand": HAND, "to_beat": "8C"}, "counts must give"),
        ({"hand": HAND, "counts": [1, 2, 0]}, "a count must be"),
        ({"hand": HAND, "counts": [1, 2, 3], "seen": "5D"}, "5D was played, but it is still"),
        ({"hand": HAND, "counts": [1, 2, 3], "to_beat": "3D 4D"}, "not a play"),
        ({"hand": HAND, "counts": [1, 2, 3], "to_beat": "3D", "passes": 3}, "passes must be"),
        ({"hand": HAND, "counts": [1, 2, 3], "passes": 1}, "only together with a play"),
        ({"hand": HAND, "counts": [13] * 3, "seen": "3D 3C 3H 3S 4D 4C 4H 4S 6D"}, "only 38 are unseen"),
        ({"hand": HAND, "counts": [1, 2, 3], "history": "3D"}, "leave out history"),
        ({"hand": HAND, "turn": 1}, "needs a record"),
        ({"record": LOG, "rules": "taiwan"}, "leave out rules"),
        ({"record": LOG, "turn": 5}, "out of the trick"),
        ({"record": LOG, "turn": 8}, "from 1 to 7"),
    ],
)
def test_a_wrong_question_is_refused(asked, cause):
    with pytest.raises(BigTwoError, match=cause):
        advise(**asked)


def test_the_command_says_that_a_history_would_help(capsys):
    assert main(["advise", "--hand", HAND, "--counts", "1", "6", "4", "--to-beat", "8c", "--json"]) == 0
    printed = capsys.readouterr()
    assert sorted(one["play"] for one in json.loads(printed.out)) == ["2C", "9D", "KH", "pass"]
    assert "With --history the advice is better" in printed.err


def test_the_command_needs_a_line_only_in_a_file_of_several_deals(capsys):
    write_records("one.jsonl", [LOG])
    write_records("two.jsonl", [LOG, LOG])
    assert main(["advise", "--record", "one.jsonl"]) == main(["advise", "--record", "two.jsonl", "--line", "2"]) == 0
    assert main(["advise", "--record", "two.jsonl"]) == 2
    assert "choose one with --line" in capsys.readouterr().err
