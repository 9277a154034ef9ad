import copy
import pickle
from random import Random

import numpy as np
import pytest

from bigtwo_env import BigTwoError, Game, IllegalPlay, NotationError, Rules
from oracle import DECK, RANKS
from random_tables import play_on, random_options

TWO = {"players": 2}
DRAGON = " ".join(rank + "D" for rank in RANKS[:-1]) + " 2C"


@pytest.mark.parametrize("seed", range(40))
def test_a_deal_conserves_its_cards_ends_and_sums_to_zero(seed):
    rng = Random(seed)
    game = Game(random_options(rng), seed)
    seats = range(game.rules.players)
    dealt = sorted(card for seat in seats for card in game.view(seat).hand)
    assert len(set(dealt)) == len(dealt) == len(seats) * game.rules.hand_size + (game.view(0).shown is not None)
    played = []
    for _ in range(len(dealt) * len(seats)):
        assert game.scores is None
        play = rng.choice(game.legal_plays())
        game.play(play)
        played += play.cards
        hands = [game.view(seat).hand for seat in seats]
        assert sorted(played + [card for hand in hands for card in hand]) == dealt
        assert game.view(0).counts == tuple(map(len, hands))
        if game.over:
            break
    assert (game.over, game.turn, game.legal_plays(), sum(game.scores)) == (True, None, [], 0)


def test_every_card_is_as_likely_in_every_hand():
    deals, counts = 1500, np.zeros((4, 52))
    for seed in range(deals):
        game = Game(seed=seed)
        for seat in range(4):
            counts[seat, [DECK.index(card) for card in game.view(seat).hand]] += 1
    assert np.abs(counts - deals / 4).max() < 4.5 * (deals * 3 / 16) ** 0.5


@pytest.mark.parametrize(
    ("options", "hands", "before", "play", "reason"),
    [
        (TWO, ["3D 4C", "5H 6H"], [], "5H", "seat 0 does not hold 5H"),
        (TWO, ["3D 4C", "5H 6H"], [], "3D 4C", "3D 4C is not a play"),
        (TWO, ["3D 4C", "5H 6H"], [], "pass", "seat 0 leads, and may not pass"),
        (TWO, ["3D 4C", "5H 6H"], [], "4C", "must include 3D"),
        (TWO | {"opening": "single"}, ["3D 3C", "5H"], [], "3D 3C", "must be 3D alone"),
        (TWO, ["3D 4C 9S", "5H 6H"], ["3D", "5H"], "4C", r"4C \(single\) does not beat 5H"),
        (TWO, ["3D 4C", "5H 5S"], ["3D"], "5H 5S", r"\(pair\) does not beat 3D \(single\)"),
        (TWO | {"last_card": "highest"}, ["3D 4C", "5H 6H"], ["3D"], "5H", "single must be your highest card, 6H"),
        (TWO | {"last_card": "highest"}, ["3D 4C", "5H 6H"], ["3D"], "pass", "must play your highest card, 6H"),
        (TWO | {"dragon": True}, [DRAGON + " 9S", "5H"], [], DRAGON, "a dragon must be the whole hand"),
        (TWO, ["3D", "5H"], ["3D"], "5H", "the deal is over"),
    ],
)
def test_an_illegal_play_is_refused_with_its_reason_and_changes_nothing(options, hands, before, play, reason):
    game = Game(options, hands=hands)
    for earlier in before:
        game.play(earlier)
    view, record = game.view(0), game.record()
    with pytest.raises(IllegalPlay, match=reason):
        game.play(play)
    assert (game.view(0), game.record()) == (view, record)


def three_hands(*sizes):
    ends = np.cumsum(sizes)
    return [DECK[end - size : end] for size, end in zip(sizes, ends, strict=True)]


@pytest.mark.parametrize(
    ("options", "hands", "shown", "reason"),
    [
        (TWO, ["3D"], None, "a list of 2 hands"),
        (TWO, "3D", None, "a list of 2 hands"),
        (TWO, ["3D", "3D 4C"], None, "two hands hold 3D"),
        (TWO, ["3D", []], None, "seat 1 holds 0 cards"),
        (TWO, ["3D", "4X"], None, "hand of seat 1"),
        (TWO | {"hand_size": 1}, ["3D", "4C 5C"], None, "seat 1 holds 2 cards"),
        (TWO, ["3D", "4C"], "3D", "no spare card"),
        (TWO, None, "3D", "shown can be given only together with hands"),
        ({"players": 3}, ["3D", "4C", "5C"], "4C", "in the hand of the leader"),
        ({"players": 3}, ["3D 3C", "4C", "5C"], "3D 3C", "one card"),
        ({"players": 3}, three_hands(17, 18, 17), None, "goes to the leader"),
        ({"players": 3}, three_hands(18, 18, 16), None, "seat 1 holds 18 cards"),
        ({"players": 3}, three_hands(19, 17, 16), None, "seat 0 holds 19 cards"),
        ({"players": 3, "spare_card": False}, three_hands(18, 17, 17), None, "seat 0 holds 18 cards"),
    ],
)
def test_impossible_hands_are_refused(options, hands, shown, reason):
    with pytest.raises(BigTwoError, match=reason):
        Game(options, hands=hands, shown=shown)


def test_cards_are_read_as_typed_in_hands_and_plays():
    game = Game(TWO, hands=["方塊3，紅心3、10♠", ["c4", "S4", "2s"]])
    game.play("3♥️3♦️")
    game.play("過")
    assert game.record()["hands"] == ["3D 3H TS", "4C 4S 2S"]
    assert game.record()["plays"] == ["3D 3H", "pass"]
    with pytest.raises(NotationError):
        game.play("")


@pytest.mark.parametrize("clone", [Game.copy, copy.copy, copy.deepcopy, lambda game: pickle.loads(pickle.dumps(game))])
def test_a_copy_plays_alike_and_apart(clone):
    game = play_on(Game(Rules(players=3), seed=1), Random(0), turns=5)
    before, twin = game.record(), clone(game)
    play_on(twin, Random(1))
    assert game.record() == before
    assert play_on(game, Random(1)).record() == twin.record()


def test_a_dragon_is_listed_although_it_holds_no_other_large_play():
    game = Game({"players": 2, "dragon": True, "straights": []}, hands=["3D 4C 5H 6S 7D 8C 9H TS JD QC KH AS 2D", "3C"])
    assert [play.kind for play in game.legal_plays()] == ["single", "dragon"]
