"""The engine against the oracle, on the seat to move, the legal plays and the scores.

Half of the deals are clustered by suit or rank, to produce rare plays. For a longer run of the random mixes:

    BIGTWO_ORACLE_DEALS=20000 pytest tests/env/test_oracle.py -k random_mixes
"""

import os
from collections import Counter
from itertools import combinations, product
from random import Random

import pytest

from bigtwo_env import Game, IllegalPlay, Rules
from oracle import DECK, PASS, STRAIGHTS, Deal, Table
from random_tables import ALL_RUNS, PRESETS, random_deck, random_leader, random_options

DEALS = int(os.environ.get("BIGTWO_ORACLE_DEALS", "600"))
CLUSTERINGS = [None, "suit", None, "rank", None, "dragons"]


def choose(rng, plays):
    """A size first, so that singles and passes are not drowned among flushes."""
    size = rng.choice(sorted({len(play.cards) for play in plays}))
    return rng.choice([play for play in plays if len(play.cards) == size])


def any_play(rng, deal):
    """Of the hand as it was dealt, so it may be too low, forbidden or no longer held."""
    return PASS if rng.random() < 0.3 else rng.choice(sorted(deal.dealt_plays[deal.turn], key=sorted))


def compare_deal(rules, table, deck, rng):
    """Returns the kinds that were played."""
    leader = random_leader(rng, table.players)
    hands, shown = table.deal(deck, leader)
    game, deal = Game(rules, hands=hands, shown=shown, leader=leader), Deal(table, hands, leader)
    kinds = []
    while deal.turn is not None:
        plays, legal = game.legal_plays(), deal.legal()
        assert game.turn == deal.turn, game.record()
        assert {frozenset(play.cards) for play in plays} == legal, game.record()
        assert len(plays) == len(legal), game.record()
        if rng.random() < 0.2 and (wrong := any_play(rng, deal)) not in legal:
            with pytest.raises(IllegalPlay):
                game.play(sorted(wrong))
        play = choose(rng, plays)
        assert play.kind == (table.kind(play.cards) or "pass")
        game.play(play)
        deal.play(play.cards)
        kinds.append(play.kind)
    assert (game.turn, game.scores) == (None, deal.scores), game.record()
    return kinds


@pytest.mark.slow
def test_random_mixes_of_options_agree_turn_by_turn():
    kinds, deals = Counter(), 0
    while deals < DEALS:
        rng = Random(deals)
        options = random_options(rng)
        rules, table = Rules(**options), Table(**options)
        for clustering in CLUSTERINGS * 2:
            kinds.update(compare_deal(rules, table, random_deck(rng, clustering), rng))
            deals += 1
    print(f"{deals:,} deals, {kinds.total():,} turns: {dict(kinds)}")
    assert len(kinds) == 12, "every kind of play should have come up"


@pytest.mark.parametrize("preset", PRESETS)
def test_presets_agree_turn_by_turn(preset):
    rules, rng = Rules.load(preset), Random(preset)
    for clustering in CLUSTERINGS:
        assert compare_deal(rules, Table(**rules.options()), random_deck(rng, clustering), rng)


@pytest.mark.parametrize("straights", STRAIGHTS)
def test_all_pairs_of_runs(straights):
    rules, table = Rules(straights=straights), Table(straights=straights)
    # Each card of a run has the high suit once, so a wrong deciding card shows.
    patterns = ["SDDDD", "DSDDD", "DDSDD", "DDDSD", "DDDDS", "CCCCC", "HHHHH"]
    plays = [" ".join(map("".join, zip(run, suits, strict=True))) for run in ALL_RUNS for suits in patterns]
    assert [rules.kind(play) for play in plays] == [table.kind(play) for play in plays]
    assert [pair for pair in product(plays, plays) if rules.beats(*pair) != table.beats(*pair)] == []


@pytest.mark.parametrize("seed", range(30))
def test_kind_and_beats(seed):
    rng = Random(seed)
    options = random_options(rng)
    rules, table = Rules(**options), Table(**options)
    by_kind = {}
    for clustering, size in product(["suit", "rank", "dragons"] * 40, [1, 2, 3, 4, 5, 5, 6, 13]):
        cards = random_deck(rng, clustering)[:size]
        assert rules.kind(cards) == table.kind(cards), cards
        by_kind.setdefault(table.kind(cards), []).append(cards)
    for run in ALL_RUNS:
        for cards in ([rank + rng.choice("DCHS") for rank in run], [rank + options["suits"][seed % 4] for rank in run]):
            assert rules.kind(cards) == table.kind(cards), cards
            by_kind.setdefault(table.kind(cards), []).append(cards)
    plays = [cards for group in by_kind.values() for cards in rng.sample(group, min(len(group), 6))]
    assert [pair for pair in product(plays, plays) if rules.beats(*pair) != table.beats(*pair)] == []


@pytest.mark.parametrize("clustering", [None, "suit", "rank", "dragons"])
def test_the_oracle_finds_the_plays_that_trying_every_choice_finds(clustering):
    table = Table(four_card_plays=True, dragon=True, straights=ALL_RUNS)
    hand = random_deck(Random(1), clustering)[:13]
    choices = [cards for size in (1, 2, 3, 4, 5, 13) for cards in combinations(hand, size)]
    assert table.plays_in(hand) == {frozenset(cards) for cards in choices if table.kind(cards)}


@pytest.mark.parametrize("opening_card", ["lowest", "3C", "2S"])
def test_the_spare_card_goes_to_the_holder_of_the_opening_card(opening_card):
    table = Table(players=3, opening_card=opening_card)
    for seed in range(150):
        game = Game(Rules(players=3, opening_card=opening_card), seed)
        hands, shown = [hand.split() for hand in game.record()["hands"]], game.record()["shown"]
        deck = [card for hand in hands for card in hand if card != shown] + [shown]
        assert sorted(deck) == sorted(DECK)
        assert [set(hand) for hand in table.deal(deck)[0]] == [set(hand) for hand in hands]
        assert shown in hands[game.turn]
