"""Every reason is true, tells two plays apart, and speaks for the better one."""

import pickle
import random
import re
import tomllib
from importlib.resources import files

import pytest

from bigtwo_agents import advise, load, review
from bigtwo_env import Game, replay
from random_tables import play_on, random_game
from reason_oracle import Position

SURE = "nothing can beat this"


def reasons(hand, agent="greedy", **position):
    return {str(one.play): one.reasons for one in advise(hand, agent=agent, **{"counts": [6, 6, 6]} | position)}


def smart_deal(rules, seed):
    game, smart = Game(rules, seed), load("smart", rules)
    while not game.over:
        game.play(smart.choose(game.view(game.turn)))
    return game.record()


def check_mistakes(record, seat=None):
    mistakes = review(record, seat=seat, workers=1).mistakes
    for choice in mistakes:
        before = replay(record | {"plays": record["plays"][: choice.turn - 1], "scores": None})
        position = Position(before.view(choice.seat))
        assert 1 <= len(choice.reasons) <= 2
        for against, merit in zip(choice.reasons, choice.best_reasons, strict=True):
            position.check(choice.play, choice.best, against, merit)
    return mistakes


@pytest.mark.slow
@pytest.mark.parametrize(
    "rules", ["standard", *(pytest.param(one, marks=pytest.mark.slow) for one in ("hong-kong", "taiwan-online"))]
)
def test_every_mistake_has_a_true_reason(rules):
    assert sum(len(check_mistakes(smart_deal(rules, seed), seed)) for seed in range(3)) >= 3


def test_advice_is_true_at_any_table():
    rng, checked = random.Random(4), 0
    for _ in range(60):
        if (game := play_on(random_game(rng), rng, rng.randrange(5, 50))).over:
            continue
        position, (first, *rest) = Position(game.view(game.turn)), advise(record=game.record(), agent="planner")
        for advice in rest[:3]:
            bad, good = frozenset(advice.play.cards), frozenset(first.play.cards)
            assert all(position.is_true(text, bad, good) for text in advice.reasons), (position.view, first, advice)
            checked += len(advice.reasons)
    assert checked > 40


def test_figures_are_those_of_a_forced_ending():
    deal = {"rules": "standard", "hands": ["4D 2S", "KH", "5C 9C JD", "6C 8H QS"], "leader": 0, "plays": ["4D"]}
    (choice,) = review(deal).choices
    assert choice.best_reasons == (SURE, "you go out first in 100% of the simulated deals")
    assert int(re.search(r"(\d+)%", choice.reasons[1])[1]) < 20
    assert choice.reasons[0] == next(one for one in advise(record=deal, turn=1) if one.play == choice.play).reasons[0]
    assert pickle.loads(pickle.dumps(choice)).best_reasons[0].words["zh-HK"] == "沒有牌大得過"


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
    found = reasons("4D 7C 2D", to_beat="AS", **position)
    assert (SURE in found["2D"], "passes up a sure trick" in found["pass"]) == (is_sure, is_sure)


def test_it_names_what_one_play_breaks_and_the_other_does_not():
    assert "breaks your straight" in reasons("3D TC JH QS KD KC KH KS AD", "ppo")["3D KD KC KH KS"]
    found = reasons("4D 9C AC AH", to_beat="KS")
    assert not any("splits" in reason for reason in found["AH"])
    assert reasons("9C 9S")["9C 9S"] == reasons("9C")["9C"] == ("empties your hand",)


def test_it_warns_of_a_last_card():
    found = reasons("4D 9C 9S", "planner", counts=[1, 5, 5])
    assert "makes it easier for the next seat to play its last card" in found["4D"]


def test_every_language_has_every_reason_with_the_same_figures():
    words = tomllib.loads(files("bigtwo_agents.coaching").joinpath("reasons.toml").read_text("utf-8"))
    english = words.pop("en")
    assert words["zh-Hans"].keys() == words["zh-Hant"].keys() == english.keys()
    for table in words.values():
        for name in table.keys() - {"count", "rank", "kind"}:
            figures, text = re.compile(r"{\w+}"), str(table[name])
            assert set(figures.findall(text)) == set(figures.findall(str(english[name])))
            assert not re.search("[a-zB-Z]", figures.sub("", text))


@pytest.mark.slow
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
