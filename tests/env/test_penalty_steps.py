"""A table's own penalties. The oracle checks them under random mixes of options."""

import pickle
from pathlib import Path

import pytest

from bigtwo_env import Game, Rules, RulesError
from oracle import DECK

STEPS = {8: 2, 10: 3}


def scores(left, **options):
    """Seat 0 goes out at once. The others hold no 2, no four of a kind and no run in one suit."""
    piles = [[rank + "DCHS"[(n + seat) % 4] for n, rank in enumerate("3456789TJQKA")] for seat in (1, 2, 3)]
    game = Game(options, hands=["3D", *(pile[:n] for pile, n in zip(piles, left, strict=True))])
    game.play("3D")
    return game.scores


def test_each_step_sets_the_price_of_every_card():
    assert scores([7, 8, 10], penalty_steps=STEPS) == (53, -7, -16, -30)
    assert scores([10, 1, 11], penalty_steps={11: 2}, settlement="pairwise") == (33, -7, 29, -55)


@pytest.mark.parametrize("scoring", ["cards", "hong-kong", "pagat", "mainland", "taiwan"])
def test_the_steps_replace_those_of_the_scoring(scoring):
    assert scores([8, 10, 12], scoring=scoring, penalty_steps={12: 5}) == (78, -8, -10, -60)


def test_the_largest_penalty_is_exact():
    hand = [*DECK[-4:], *DECK[4:26]]
    game = Game(
        Rules(players=2, hand_size=26, scoring="taiwan", settlement="pairwise", penalty_steps={1: 999}),
        hands=["3D", hand],
    )
    game.play("3D")
    assert game.scores == (26 * 999 * 64, -26 * 999 * 64)


def test_rules_with_steps_are_a_frozen_value():
    given = {10: 3, 8: 2}
    rules = Rules(penalty_steps=given)
    given[8] = 9
    assert rules.penalty_steps == STEPS
    assert repr(rules) == "Rules(penalty_steps={8: 2, 10: 3})"
    copies = {Rules.load(rules.options()), pickle.loads(pickle.dumps(rules)), rules.model_copy()}
    assert copies == {rules} != {Rules()}
    with pytest.raises(TypeError):
        rules.penalty_steps[8] = 9


@pytest.mark.parametrize("text", ["penalty_steps = {8 = 2, 10 = 3}", '[Penalty-Steps]\n"10" = 3.0\n08 = "2"'])
def test_a_rule_file_gives_the_steps(text):
    Path("house.toml").write_text(text, encoding="utf-8")
    assert Rules.load("house.toml") == Rules(penalty_steps=STEPS)


@pytest.mark.parametrize("unused", [{}, None])
def test_unused_steps_are_empty(unused):
    assert Rules(penalty_steps=unused) == Rules()
    assert Rules(penalty_steps=unused).options()["penalty_steps"] == {}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"penalty_steps": [8, 2]}, "must map numbers of cards"),
        ({"penalty_steps": {0: 2}}, "from 1 to 26"),
        ({"penalty_steps": {27: 2}}, "from 1 to 26"),
        ({"penalty_steps": {"many": 2}}, "a number of cards in penalty_steps"),
        ({"penalty_steps": {8: 0}}, "from 1 to 1,000"),
        ({"penalty_steps": {8: 1001}}, "from 1 to 1,000"),
        ({"penalty_steps": {8: 1.5}}, "whole number"),
        ({"penalty_steps": {8: True}}, "whole number"),
        ({"penalty_steps": {8: 2, "8": 3}}, "8 cards twice"),
        ({"penalty_steps": STEPS, "scoring": "win"}, "counts the cards left"),
        ({"penalty_steps": STEPS, "scoring": "places"}, "counts the cards left"),
    ],
)
def test_wrong_steps_are_refused(options, cause):
    with pytest.raises(RulesError, match=cause):
        Rules.load(options)


def test_the_drawing_explains_the_steps():
    drawn = Rules(scoring="taiwan", penalty_steps=STEPS)._repr_html_()
    assert "1 per card, or 2 per card with 8 or more left, or 3 per card with 10 or more left" in drawn
    assert "It doubles for each 2 held" in drawn
    assert "It doubles for 10 or more cards, for each 2 held" in Rules(scoring="taiwan")._repr_html_()


@pytest.mark.parametrize(
    ("options", "hand", "paid"),
    [
        ({}, "2D 2S 5H", 12),
        ({}, "4D 5H", 2),
        ({"scoring": "taiwan"}, "2D 2S 5H", 12),
        ({"scoring": "mainland"}, "2D 2S 4D 5H 6C 7C 9S JS", 8 * 2 * 2 * 4),
        ({"scoring": "pagat", "penalty_steps": {2: 5}}, "2C 5H", 20),
    ],
)
def test_twos_double_on_top_of_any_scoring_that_counts_cards(options, hand, paid):
    game = Game(Rules(players=2, twos_double=True, **options), hands=["3D", hand])
    game.play("3D")
    assert game.scores == (paid, -paid)


@pytest.mark.parametrize("scoring", ["win", "places"])
def test_twos_cannot_double_what_counts_no_cards(scoring):
    with pytest.raises(RulesError, match="twos_double needs a scoring that counts the cards"):
        Rules(scoring=scoring, twos_double=True)
