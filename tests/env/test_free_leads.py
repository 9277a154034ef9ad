"""Deals with a given leader. The oracle checks their legal plays and scores."""

from collections import Counter
from random import Random

import numpy as np
import pytest

from bigtwo_env import Batch, BigTwoError, Game, IllegalPlay, Rules, env, read_records, replay, write_records
from bigtwo_env.reading.reconstruct import reconstruct
from oracle import DECK
from random_tables import play_on, random_options

THREE = Rules(players=3)
HANDS = ["3D 9H", "4C 5H", "6D KD", "7S 8S"]


def piles(record):
    """The hands without the spare card."""
    return [set(hand.split()) - {record["shown"]} for hand in record["hands"]]


def step(batch):
    actions, offsets = batch.legal()
    return batch.step(actions[offsets[1:] - 1])


def views(batch):
    return list(batch.views())


def test_the_leader_may_make_any_play_but_may_not_pass():
    game = Game({"opening": "single"}, hands=HANDS, leader=2)
    assert (game.turn, game.view(0).leader, list(map(str, game.legal_plays()))) == (2, 2, ["6D", "KD"])
    with pytest.raises(IllegalPlay, match="may not pass"):
        game.play("pass")
    assert Game(hands=HANDS).view(0).leader is None


@pytest.mark.parametrize("leader", range(3))
def test_a_seed_deals_the_same_cards_and_the_leader_takes_the_spare_one(leader):
    for seed in range(10):
        usual, led = Game(THREE, seed).record(), Game(THREE, seed, leader=leader).record()
        assert (piles(led), led["shown"], led["leader"]) == (piles(usual), usual["shown"], leader)
        assert led["shown"] in led["hands"][leader].split()


def test_a_spare_card_in_another_hand_is_refused():
    record = Game(THREE, 1, leader=0).record()
    for shown in (record["shown"], None):
        with pytest.raises(BigTwoError, match="the leader, seat 1"):
            Game(THREE, hands=record["hands"], shown=shown, leader=1)


@pytest.mark.parametrize("leader", [-1, 3, True, 1.5, "west", [1], 10**30])
def test_a_leader_that_is_not_a_seat_is_refused_and_changes_nothing(leader):
    batch, table = Batch(THREE, 2, seed=0), env(THREE)
    before = views(batch), table.game.record()
    for attempt in (
        lambda: Game(THREE, leader=leader),
        lambda: batch.reset(leader=leader),
        lambda: batch.reset(leader=[0, leader]),
        lambda: table.reset(options={"leader": leader}),
        lambda: replay(before[1] | {"leader": leader}),
    ):
        with pytest.raises(BigTwoError, match="leader"):
            attempt()
    assert (views(batch), table.game.record()) == before


@pytest.mark.parametrize("plays", [[], ["KD"]])
def test_a_free_lead_says_nothing_about_the_hidden_cards(plays):
    game = Game({"players": 2}, hands=["6D 7D KD", "9C JH"], leader=0)
    for play in plays:
        game.play(play)
    view, rng, samples = game.view(1), np.random.default_rng(0), 1500
    counts = Counter(card for _ in range(samples) for card in view.sample_game(rng).view(0).hand)
    assert set(counts) == set(DECK) - {"9C", "JH", *plays}
    each = samples * view.counts[0] / len(counts)
    assert max(abs(n - each) for n in counts.values()) < 4.5 * each**0.5


def test_a_sampled_batch_keeps_the_free_lead_and_the_spare_card():
    view = Game(THREE, 2, leader=1).view(0)
    guesses = views(view.sample_batch(60, seed=0))
    assert all(guess.leader == guess.seat == 1 and view.shown in guess.hand for guess in guesses)
    lowest = next(card for card in DECK if card not in (*view.hand, view.shown))
    assert 10 < sum(lowest in guess.hand for guess in guesses) < 50


@pytest.mark.parametrize("rules", [THREE, Rules(opening="single")], ids=str)
def test_a_reset_gives_leaders_to_its_own_deals_alone(rules):
    batch, usual = Batch(rules, 3, skip_forced=True), Batch(rules, 3, seed=4, skip_forced=True)
    batch.reset(4, leader=[2, None, 0])
    assert [view.leader for view in views(batch)] == [2, None, 0]
    assert (batch.view(0), batch.view(1)) == (Game(rules, 4, leader=2).view(2), usual.view(1))
    batch.reset(leader=np.int8(1))
    assert batch.turn.tolist() == [1, 1, 1]
    batch.reset()
    usual.reset()
    usual.reset()
    assert views(batch) == views(usual)


def test_a_batch_plays_given_hands_from_their_leaders():
    batch = Batch(size=2)
    batch.reset(hands=[HANDS, HANDS], leader=np.array([3, 1]))
    assert views(batch) == [Game(hands=HANDS, leader=seat).view(seat) for seat in (3, 1)]
    while not step(batch)[1][0]:
        pass
    assert replay(batch.records()[0]).view(0).leader == 3
    assert batch.view(0).leader is None


def test_a_share_of_the_training_deals_has_a_random_leader_and_the_same_cards():
    usual, mixed = Batch.from_key(THREE, 3000, 7), Batch.from_key(THREE, 3000, 7, free_leads=0.3)
    leaders = Counter(view.leader for view in views(mixed))
    assert [leaders[seat] for seat in (None, 0, 1, 2)] == pytest.approx([2100, 300, 300, 300], abs=80)
    for row in range(40):
        one, other = (Game.from_raw(batch.raw, row).record() for batch in (usual, mixed))
        assert piles(one) == piles(other)
        assert (one == other) == (other["leader"] is None)
        assert replay(other).turn == mixed.turn[row]
    with pytest.raises(BigTwoError, match="from 0 to 1"):
        Batch.from_key(THREE, 1, 7, free_leads=30)


def test_a_snapshot_keeps_the_leaders_and_their_share():
    batch = Batch.from_key(THREE, 20, 7, skip_forced=True, free_leads=0.5)
    twin = Batch.from_key(THREE, 20, 7, skip_forced=True)
    step(batch)
    twin.restore(batch.snapshot())
    for _ in range(60):
        assert views(twin) == views(batch)
        step(batch), step(twin)
    for leaders in (np.full(20, 3), np.zeros(2, np.int64)):
        with pytest.raises(BigTwoError, match="stored leaders"):
            twin.restore(batch.snapshot() | {"leaders": leaders})


def test_pettingzoo_takes_a_leader_for_one_deal():
    table = env(THREE)
    table.reset(seed=3, options={"leader": 2})
    assert (table.agent_selection, table.game.record()) == ("player_2", Game(THREE, 3, leader=2).record())
    table.reset()
    assert table.game.view(0).leader is None


def test_a_record_keeps_its_leader():
    usual, led = Game(hands=HANDS).record(), Game(hands=HANDS, leader=0).record()
    typed = {"rules": "standard", "hands": HANDS, "plays": []}
    write_records("deals.jsonl", [usual, typed, led, usual | {"leader": np.int64(0)}, typed | {"Leader": 0.0}])
    assert [replay(record).view(0).leader for record in read_records("deals.jsonl")] == [None, None, 0, 0, 0]


@pytest.mark.parametrize("seed", range(8))
def test_a_view_is_rebuilt_from_what_its_seat_can_tell(seed):
    rng = Random(seed)
    options = random_options(rng) | ({"players": 3, "hand_size": 17, "spare_card": True} if seed < 2 else {})
    game = Game(options, seed, leader=rng.randrange(options["players"]))
    while not game.over:
        view = game.view(game.turn)
        plays = [play for _, play in view.history]
        assert reconstruct(options, view.hand, plays, shown=view.shown, leader=view.leader) == view
        play_on(game, rng, turns=3)
