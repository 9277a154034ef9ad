"""Version 2 of the features says what its columns claim, and nothing that a seat cannot know."""

import json
import random
from pathlib import Path

import numpy as np
import pytest

from bigtwo_agents import FeaturesV1, FeaturesV2
from bigtwo_env import Batch, Game, Rules, Views
from positions import TABLES, walk
from random_tables import play_on, random_game

STORED = json.loads((Path(__file__).parents[1] / "stored/features-v2.json").read_text(encoding="utf-8"))
HANDS = ["3D 5D 5C 9S KH 2D", "4D 7D 7C 8S QH 2S", "3C 6H 6S TS JH AD", "4C 8D 9D JC KS AS"]


def game_after(*plays, **options):
    game = Game(Rules(**options), hands=HANDS)
    for play in plays:
        game.play(play)
    return game


def columns(game):
    """The seat's row, and each legal play's, by name."""
    view = game.view(game.turn)
    seats, plays = FeaturesV2().encode(Views.of([view], [0]))
    by_play = {
        str(play): dict(zip(FeaturesV2.play_columns, row, strict=True))
        for play, row in zip(view.legal, plays, strict=True)
    }
    return dict(zip(FeaturesV2.seat_columns, seats[0], strict=True)), by_play


def marked(row, part):
    return [int(name[len(part) + 1 : -1]) for name, value in row.items() if name.startswith(f"{part}[") and value]


def critics_row(game):
    batch, record = Batch(game.rules, 1), game.record()
    batch.reset(hands=[record["hands"]])
    for play in record["plays"]:
        batch.step([batch.view(0).action_of(play)])
    return dict(zip(FeaturesV2.critic_columns, FeaturesV2().encode_for_critic(batch)[0], strict=True))


@pytest.mark.parametrize("table", ["standard", "taiwan-online", "longest-hands", "places"])
def test_it_holds_every_column_of_version_1(table):
    for _, views in walk(TABLES[table], 8, 30):
        for new, old, names, old_names in zip(
            FeaturesV2().encode(views),
            FeaturesV1().encode(views),
            (FeaturesV2.seat_columns, FeaturesV2.play_columns),
            (FeaturesV1.seat_columns, FeaturesV1.play_columns),
            strict=True,
        ):
            assert np.array_equal(new[:, [names.index(name) for name in old_names]], old)


def test_the_course_tells_what_each_play_was_made_on():
    seat, _ = columns(game_after("3D", "8S", "pass", "AS"))
    assert (marked(seat, "course[0].singles"), marked(seat, "course[0].skipped")) == ([5], [1, 2, 3, 4])
    assert (marked(seat, "course[1].singles"), seat["course[1].passes"]) == ([], pytest.approx(0.2))
    assert marked(seat, "course[2].skipped") == [6, 7, 8, 9, 10]
    assert not any(seat[f"course[{other}].last_led"] for other in range(3))


def test_a_lead_skips_every_lower_rank():
    seat, _ = columns(game_after("3D", "2S", "pass", "pass", "pass", "7D 7C"))
    assert (marked(seat, "course[2].sets"), marked(seat, "course[2].skipped_pairs")) == ([4], [0, 1, 2, 3])
    assert (seat["course[2].last_led"], marked(seat, "course[2].last_kind")) == (1, [1])


def test_a_locked_out_seat_cannot_answer():
    turns = "3D", "pass", "pass", "4C"
    locked, free = (columns(game_after(*turns, pass_locks=locks))[1]["9S"] for locks in (True, False))
    assert locked["live_control"] > locked["control"] == pytest.approx(free["live_control"])
    assert marked(locked, "passed_by") == [0, 1]


def test_a_play_saves_most_where_it_gets_below_a_penalty_step():
    saved = [columns(game_after(penalty_steps=steps))[1]["3D"]["saves"] for steps in ({}, {6: 3}, {4: 3})]
    assert saved == pytest.approx(2 * np.log([7 / 6, 19 / 6, 19 / 16]))


@pytest.mark.parametrize(
    "option",
    [
        {"players": 3}, {"hand_size": 9}, {"opening": "free"}, {"triples": False}, {"four_card_plays": True},
        {"five_card_plays": ["flush", "straight"]}, {"same_kind": True}, {"straights": "no-twos"},
        {"flushes": "top-card"}, {"supreme_two": True}, {"bombs": True}, {"dragon": True}, {"pass_locks": False},
        {"last_card": "highest"}, {"scoring": "pagat"}, {"scoring": "win"}, {"settlement": "pairwise"},
        {"penalty_steps": {9: 2}},
    ],
    ids=str,
)  # fmt: skip
def test_each_rule_is_told_and_the_standard_ones_are_zeros(option):
    told, usual = (marked(columns(Game(rules, seed=0))[0], "rules") for rules in (option, "standard"))
    assert told
    assert not usual


def test_the_critic_compares_the_very_cards():
    row = critics_row(game_after("3D", "2S", "pass", "pass", "pass", "7D 7C"))
    assert [row[f"hands[{seat}].can_answer"] for seat in range(4)] == [0, 0, 0, 0]
    assert [row[f"hands[{seat}].has_top_card"] for seat in range(4)] == [0, 0, 1, 0]
    row = critics_row(game_after("3D", "QH"))
    assert [row[f"hands[{seat}].can_answer"] for seat in range(4)] == [1, 1, 1, 1]


@pytest.mark.parametrize("table", ["charlesworth", "longest-hands", "places"])
def test_the_critics_row_does_not_depend_on_earlier_calls(table):
    for batch, _ in walk(TABLES[table], 8, 60):
        anew = Batch(batch.rules, batch.size)
        anew.restore(batch.snapshot())
        assert np.array_equal(*map(FeaturesV2().encode_for_critic, (batch, anew)))


def test_under_any_rules_the_numbers_are_small_and_hidden_cards_change_none():
    rng, checked = random.Random(5), 0
    while checked < 60:
        if not (game := play_on(random_game(rng), rng, rng.randrange(30))).over:
            view, checked = game.view(game.turn), checked + 1
            guessed = view.sample_batch(3, seed=0)
            seats, plays = FeaturesV2().encode(guessed.views())
            assert all(
                map(
                    np.array_equal, FeaturesV2().encode(guessed.views()[:1]), FeaturesV2().encode(Views.of([view], [0]))
                )
            )
            assert (seats == seats[0]).all()
            assert max(np.abs(rows).max() for rows in (seats, plays, FeaturesV2().encode_for_critic(guessed))) < 30


@pytest.mark.parametrize("table", TABLES)
def test_the_columns_never_change(table):
    """If this fails, mend the code and never the stored file."""
    assert sums_of_columns(table) == pytest.approx(STORED[table], abs=2e-3)


def sums_of_columns(table):
    """For the seats, the plays and the critic: a sum in which each row and each column has a weight of its own."""
    sums = np.zeros(3)
    for batch, views in walk(TABLES[table], 24, 60):
        for place, rows in enumerate((*FeaturesV2().encode(views), FeaturesV2().encode_for_critic(batch))):
            sums[place] += np.sin(np.arange(rows.size)) @ rows.ravel().astype(np.float64)
    return sums.tolist()
