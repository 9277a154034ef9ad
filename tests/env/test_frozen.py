"""What users' results rest on. If one of these fails, mend the code and never the digest."""

import hashlib
import json
from collections import Counter
from itertools import pairwise
from math import comb
from pathlib import Path
from random import Random

import pytest

from bigtwo_env import Batch, Game, Rules, read_records, replay
from oracle import RANKS, Table
from random_tables import PRESETS, random_options

STORED = Path(__file__).parents[1] / "stored"


def digest(value):
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def all_plays(rules):
    """By action, without the dragon."""
    view = Game(rules, seed=0).view(0)
    return [view.play_of(action) for action in range(Batch(rules, 1).n_actions - view.rules.dragon)]


def deals_of_seeds():
    games = [Game({"players": players}, seed) for players in (2, 3, 4) for seed in (0, 1, 2**70)]
    batch, later = Batch(size=3, seed=1), []
    for _ in range(3):
        later.append([batch.view(row).hand for row in range(3)])
        batch.reset()
    return [[game.record()["hands"], game.record()["shown"]] for game in games] + later


def observations():
    seen = []
    for record in read_records(STORED / "records-1.jsonl"):
        for turns in range(len(record["plays"]) + 1):
            game = replay(record | {"plays": record["plays"][:turns], "scores": None})
            seen += [game.view(seat).observation().tolist() for seat in range(game.rules.players)]
    return seen


def test_the_deal_that_a_seed_gives():
    assert digest(deals_of_seeds()) == "07365356b92f9519"


def test_the_presets():
    first_options = list(next(read_records(STORED / "records-1.jsonl"))["rules"])
    assert (
        digest([[Rules.load(name).options()[key] for key in first_options] for name in PRESETS]) == "b8bb4cc0df8388f4"
    )


def test_the_action_numbers():
    assert digest([list(map(str, all_plays(name))) for name in PRESETS]) == "c2cbe0be34d68070"


def test_the_observation():
    assert digest(observations()) == "326c8ca18e8bb648"


def test_the_count_of_each_kind_matches_its_formula():
    assert Counter(play.kind for play in all_plays("standard")) == {
        "pass": 1,
        "single": 52,
        "pair": 13 * comb(4, 2),
        "triple": 13 * comb(4, 3),
        "straight": 9 * (4**5 - 4),
        "flush": 4 * (comb(13, 5) - 9),
        "full_house": 13 * comb(4, 3) * 12 * comb(4, 2),
        "quads": 13 * 48,
        "straight_flush": 9 * 4,
    }
    assert Batch(size=1).n_actions == 18_879


@pytest.mark.parametrize("seed", range(3))
def test_actions_rise_by_size_then_strength_then_cards(seed):
    options = random_options(Random(seed)) | {"same_kind": False}
    table = Table(**options)
    for low, high in pairwise(play.cards for play in all_plays(options)):
        assert len(low) <= len(high)
        if len(low) == len(high) and not table.beats(high, low):
            assert not table.beats(low, high)
            assert list(map(table.height, low)) < list(map(table.height, high))


def test_the_dragon_is_the_last_action():
    view = Game("taiwan", seed=0).view(0)
    assert view.action_of([rank + "D" for rank in RANKS]) == Batch("taiwan", 1).n_actions - 1


def test_a_stored_rule_file_opens():
    assert Rules.load(STORED / "rules-1.toml") == Rules(
        players=3,
        suits="CDHS",
        opening_card="3C",
        five_card_plays=["straight", "full_house", "quads", "straight_flush"],
        same_kind=True,
        straights=["34567", "45678", "TJQKA", "A3452"],
        flushes="top-card",
        bombs=True,
        dragon=True,
        last_card="highest-or-pass",
        scoring="mainland",
    )


def test_stored_records_replay():
    games = [replay(record) for record in read_records(STORED / "records-1.jsonl")]
    assert [game.scores for game in games] == [(-4, -1, 5), (-1, -2, 5, -2), None]


def test_stored_records_with_a_leader_replay():
    games = [replay(record) for record in read_records(STORED / "records-2.jsonl")]
    assert [(game.view(0).leader, game.scores) for game in games] == [(1, (-9, 11, -2)), (2, None)]
