import random

import pytest

from bigtwo_env import BigTwoError, Game, Rules
from bigtwo_env.reading.reconstruct import reconstruct
from random_tables import PRESETS

RULE_SETS = [
    *PRESETS,
    {"players": 3, "opening_card": "5H", "last_card": "highest"},
    {"players": 2, "opening": "free", "opening_card": "3C"},
    {"scoring": "places", "last_card": "highest-or-pass", "hand_size": 6},
]
HAND = "4C 4S 6D 7S 8D 9C TD JH QS QD KH AC 2S"


def views_of_a_random_deal(game, dice):
    while not game.over:
        yield game.view(game.turn)
        game.play(dice.choice(game.legal_plays()))


@pytest.mark.parametrize("rules", RULE_SETS, ids=str)
def test_every_view_of_full_deals_and_endgames_is_rebuilt(rules):
    rules, dice = Rules.load(rules), random.Random(0)
    hands = [hand.split() for hand in Game(rules, seed=2).record()["hands"]]
    endgames = [Game(rules, hands=[dice.sample(hand, dice.randint(1, 5)) for hand in hands]) for _ in range(6)]
    for game in (Game(rules, seed=1), *endgames):
        for view in views_of_a_random_deal(game, dice):
            seats, plays = [seat for seat, _ in view.history], [str(play) for _, play in view.history]
            told = {"seats": [*seats, view.seat], "counts": view.counts, "shown": view.shown}
            assert reconstruct(rules, view.hand, plays, **told) == view


@pytest.mark.parametrize("rules", RULE_SETS[-3:], ids=str)
def test_the_plays_alone_rebuild_a_full_deal_with_the_opener_in_seat_0(rules):
    game = next(game for seed in range(99) if (game := Game(rules, seed)).turn == 0)
    for view in views_of_a_random_deal(game, random.Random(0)):
        assert reconstruct(rules, view.hand, [play for _, play in view.history], shown=view.shown) == view


@pytest.mark.parametrize(
    ("rules", "hand", "plays", "told", "cause"),
    [
        ({}, HAND, [], {}, "turn 1: the holder of 3D leads"),
        ({}, HAND, ["3C"], {}, "turn 1: 3C cannot open"),
        ({}, HAND, ["pass"], {}, "turn 1: .*may not pass"),
        ({}, HAND, ["3D", "9D", "5D"], {}, "turn 3: 5D .*does not beat"),
        ({}, HAND, ["3D", "3D"], {}, "turn 2: 3D was played before"),
        ({}, HAND, ["3D", "4C"], {}, "turn 2: 4C .*still in the hand"),
        ({}, HAND, ["3D", "5X"], {}, "turn 2: 'X'"),
        ({}, HAND, ["pass"] * 999, {}, "fewer than 208"),
        ({}, "4C", ["3D"], {}, "turn 2: .*should hold 13 cards, not 1"),
        ({}, HAND, ["3D"], {"seats": [0, 2]}, "turn 2: it is the turn of seat 1"),
        ({}, HAND, ["3D"], {"seats": [0, 4]}, "a seat must be"),
        ({}, HAND, ["3D"], {"seats": [0, 1], "counts": [13] * 4}, "seat 0 was dealt 14"),
        ({}, "4C", ["3D"], {"seats": [0, 1], "counts": [0, 1, 1, 1]}, "turn 2: the deal is already over"),
        ({}, "3C", ["5D"], {"seats": [0, 1], "counts": [1] * 4}, "turn 1: 5D cannot open"),
        ({}, "2S", [], {"seats": [0], "counts": [1] * 4}, "no deal of the unseen cards"),
        ({"players": 3}, HAND, ["3D"], {}, "should hold 17 cards"),
        ({"players": 3}, "4C", ["3D"], {"seats": [0, 1], "counts": [1] * 3, "shown": "4C"}, "went to the leader"),
        (
            {"players": 2, "last_card": "highest"},
            "2S",
            ["3D 3C", "pass", "5D", "pass"],
            {"seats": [0, 1, 0, 1, 0], "counts": [1, 1]},
            "turn 3: 5D is not allowed",
        ),
    ],
)
def test_an_impossible_position_is_refused(rules, hand, plays, told, cause):
    with pytest.raises(BigTwoError, match=cause):
        reconstruct(rules, hand, plays, **told)
