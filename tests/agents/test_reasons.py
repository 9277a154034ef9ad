"""Every reason is true."""

import random

import pytest

from bigtwo_agents import advise, load
from bigtwo_env import Game
from random_tables import play_on, random_game

SURE = "nothing can beat this"


def reasons(hand, **position):
    return {str(one.play): one.reasons for one in advise(hand, agent="greedy", **{"counts": [6, 6, 6]} | position)}


def test_a_play_that_nothing_can_beat_gets_no_answer_in_any_guessed_deal():
    rng, sure = random.Random(4), 0
    for _ in range(200):
        if (game := play_on(random_game(rng), rng, rng.randrange(5, 50))).over:
            continue
        view = game.view(game.turn)
        for advice in [one for one in advise(record=game.record(), agent="greedy") if SURE in one.reasons][:3]:
            guess, sure = view.sample_game(sure), sure + 1
            guess.play(advice.play)
            while guess.view(0).to_beat:
                assert [str(play) for play in guess.legal_plays()] == ["pass"]
                guess.play("pass")
    assert sure > 30


@pytest.mark.parametrize(
    ("position", "is_sure"),
    [
        ({}, False),
        ({"seen": "2C 2H 2S"}, True),
        ({"seen": "2C 2H 2S", "rules": {"bombs": True}}, False),
        ({"seen": "2C 2H 2S", "rules": {"bombs": True}, "counts": [4, 4, 4]}, True),
    ],
)
def test_it_counts_the_cards_seen_and_the_bombs(position, is_sure):
    assert (SURE in reasons("4D 7C 2D", **position)["2D"]) == is_sure


def test_it_names_what_a_play_breaks():
    found = reasons("3D 4C 5H 6S 7D 7C TD TS")
    assert found["3D"] == ("breaks your straight",)
    assert found["7D"] == ("splits your two 7s",)
    assert found["7D 7C"] == ("breaks your straight",)
    assert found["TD"] == ("splits your two 10s",)


def test_it_warns_of_a_last_card_and_sees_the_end():
    found = reasons("4D 9C 9S", counts=[1, 5, 5])
    assert found["4D"] == ("the next seat has one card", "leaves a hand that is one play")
    assert reasons("9C 9S")["9C 9S"] == ("empties your hand",)


def test_hints_repeat_and_a_first_play_that_expects_less_says_why():
    champion, explained = load("champion:samples=6"), 0
    for seed in range(100):
        record = play_on(Game(seed=seed), random.Random(seed), 6).record()
        first, *rest = ranked = advise(record=record, agent=champion)
        assert advise(record=record, agent=champion) == ranked
        expects_less = any(one.score is not None and one.score > first.score for one in rest)
        assert expects_less == any("first although" in reason for reason in first.reasons)
        explained += expects_less
    assert explained
