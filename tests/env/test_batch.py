import copy
import pickle
from itertools import pairwise
from random import Random

import numpy as np
import pytest

from bigtwo_env import Batch, BigTwoError, Game, IllegalPlay, Rules, replay
from oracle import Deal, Table
from random_tables import random_options

ENDGAMES = [["3D 9S", "4C 5H KD"], ["6D 7D", "5C"]]


def choices(batch):
    """Depends on the legal plays alone, so a row plays alike however it is stepped."""
    actions, offsets = batch.legal()
    return np.array([actions[low + actions[low:high].sum() % (high - low)] for low, high in pairwise(offsets)])


def first_deals(batch, count=2, rows=lambda: None):
    """Each row's first records, with the rewards that came with them."""
    ended = [[] for _ in range(batch.size)]
    while min(map(len, ended)) < count:
        chosen = rows()
        moved = np.arange(batch.size) if chosen is None else chosen
        rewards, done = batch.step(choices(batch)[moved], chosen)
        records = batch.records()
        assert list(records) == moved[done].tolist()
        assert not rewards[~done].any()
        for row, reward in zip(moved[done], rewards[done], strict=True):
            assert reward.tolist() == records[row]["scores"]
            ended[row].append(records[row])
    return [records[:count] for records in ended]


@pytest.mark.parametrize("seed", range(10))
def test_a_batch_equals_its_deals_played_alone(seed):
    options = random_options(Random(seed))
    deals = [iter(records) for records in first_deals(Batch(options, 4, seed), count=3)]
    batch, games = Batch(options, 4, seed), [None] * 4
    for _ in range(1000):
        for row in range(4):
            if games[row] is None or games[row].over:
                if (record := next(deals[row], None)) is None:
                    return
                games[row] = replay(record | {"plays": [], "scores": None})
                view = games[row].view(games[row].turn)
                opening = Deal(Table(**options), record["hands"]).legal()
                assert set(np.flatnonzero(batch.action_mask()[row])) == {view.action_of(play) for play in opening}
        (actions, offsets), seen, mask, chosen = batch.legal(), batch.observe(), batch.action_mask(), choices(batch)
        for row, game in enumerate(games):
            view = game.view(game.turn)
            assert (batch.turn[row], batch.view(row)) == (game.turn, view)
            legal = [view.action_of(play) for play in view.legal]
            assert actions[offsets[row] : offsets[row + 1]].tolist() == legal == np.flatnonzero(mask[row]).tolist()
            assert np.array_equal(seen[row], view.observation())
            game.play(view.play_of(chosen[row]))
        rewards, done = batch.step(chosen)
        assert done.tolist() == [game.over for game in games]
        assert rewards.tolist() == [list(game.scores or [0] * options["players"]) for game in games]
    pytest.fail("the deals did not end")


@pytest.mark.parametrize(
    "options", [{}, {"players": 2, "hand_size": 1}, *(random_options(Random(n)) for n in (1, 2, 3))]
)
def test_threads_forced_turns_rows_and_size_change_no_result(options):
    usual, rng = first_deals(Batch(options, 5, 7)), np.random.default_rng(0)
    assert first_deals(Batch(options, 5, 7, threads=3)) == usual
    assert first_deals(Batch(options, 5, 7, skip_forced=True)) == usual
    assert first_deals(Batch(options, 5, 7), rows=lambda: np.flatnonzero(rng.random(5) < 0.6)) == usual
    assert first_deals(Batch(options, 2, 7, skip_forced=True, threads=4)) == usual[:2]
    assert first_deals(Batch(options, 5, 8)) != usual


def test_skip_forced_leaves_only_choices():
    batch = Batch(size=16, seed=0, skip_forced=True)
    for _ in range(60):
        assert np.diff(batch.legal()[1]).min() > 1
        batch.step(choices(batch))


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(("action", "reason"), [(0, "may not pass"), (-1, "no action"), (1 << 40, "no action")])
def test_a_refused_step_names_its_row_and_changes_nothing(threads, action, reason):
    batch = Batch(size=6, seed=1, threads=threads)
    actions = choices(batch)
    actions[4] = action
    with pytest.raises(IllegalPlay, match=f"row 4.*{reason}"):
        batch.step(actions)
    with pytest.raises(IllegalPlay, match=f"row 4.*{reason}"):
        batch.step(actions[[1, 4]], rows=[1, 4])
    assert first_deals(batch, 1) == first_deals(Batch(size=6, seed=1), 1)


@pytest.mark.parametrize(
    ("actions", "rows"),
    [([1], None), ([1.0, 1.0], None), ([[1], [1, 2]], None), ("ab", None), (None, None), ([1], [2]), ([1, 1], [0, 0])],
)
def test_misshapen_steps_are_refused(actions, rows):
    with pytest.raises(BigTwoError, match="must"):
        Batch(size=2, seed=0).step(actions, rows)


@pytest.mark.parametrize("method", ["observe", "action_mask", "state"])
def test_arrays_belong_to_the_caller_unless_out_is_given(method):
    batch = Batch(size=3, seed=0)
    read = getattr(batch, method)
    first = read()
    kept, out = first.copy(), np.ones_like(first)
    batch.step(choices(batch))
    assert read(out=out) is out
    assert np.array_equal(out, read())
    assert np.array_equal(first, kept)
    assert not np.array_equal(first, out)
    for wrong in (out[:2], out.astype(np.float64), np.asfortranarray(out)):
        with pytest.raises(BigTwoError, match="out must be"):
            read(out=wrong)


def test_writing_in_returned_arrays_leaves_the_batch_alone():
    batch = Batch(size=3, seed=0)
    for array in (batch.turn, *batch.legal()):
        array[:] = 1
    assert first_deals(batch, 1) == first_deals(Batch(size=3, seed=0), 1)


def test_the_state_adds_the_other_hands_to_the_observation():
    batch = Batch({"players": 2}, 2)
    batch.reset(hands=ENDGAMES)
    features = batch.observe().shape[1]
    assert np.array_equal(batch.state()[:, :features], batch.observe())
    assert [np.flatnonzero(row).tolist() for row in batch.state()[:, features:]] == [[5, 10, 40], [12, 16]]


def test_reset_repeats_a_seed_or_goes_on_to_the_next_deals():
    usual, batch = first_deals(Batch(size=3, seed=5)), Batch(size=3, seed=6)
    first_deals(batch, 1)
    batch.reset(seed=5)
    assert batch.records() == {}
    batch.reset()
    assert first_deals(batch, 1) == [records[1:] for records in usual]
    assert Game(seed=5).record()["hands"] == usual[0][0]["hands"]


def test_reset_with_hands():
    batch = Batch({"players": 2}, 2, seed=0)
    batch.reset(hands=ENDGAMES)
    with pytest.raises(BigTwoError, match="two hands hold 3D"):
        batch.reset(seed=1, hands=[ENDGAMES[1], ["3D", "3D"]])
    with pytest.raises(BigTwoError, match="each of the 2 rows"):
        batch.reset(hands=ENDGAMES[:1])
    for hands, (first, second) in zip(ENDGAMES, first_deals(batch), strict=True):
        assert first["hands"] == hands
        assert [len(hand.split()) for hand in second["hands"]] == [17, 17]


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda batch: pickle.loads(pickle.dumps(batch))])
def test_a_copy_plays_alike_and_apart(clone):
    batch = Batch(Rules.load("taiwan"), 3, seed=2, threads=2)
    batch.step(choices(batch))
    twin, state = clone(batch), batch.state()
    deals = first_deals(twin)
    assert np.array_equal(batch.state(), state)
    assert first_deals(batch) == deals


@pytest.mark.parametrize("seed", range(8))
def test_a_snapshot_restores_the_deals_in_play_and_those_to_come(seed):
    options = random_options(Random(seed))
    batch, twin = (Batch(options, 6, 3, skip_forced=bool(seed % 2)) for _ in range(2))
    for _ in range(20 * seed):
        batch.step(choices(batch))
    twin.restore(batch.snapshot())
    assert list(twin.views()) == list(batch.views())
    assert first_deals(twin) == first_deals(batch)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_an_observation_overwrites_all_of_its_own_array_and_nothing_beside_it(players):
    batch, padded = Batch({"players": players}, 3, seed=0), np.full((5, 1017), 7, np.int8)
    for _ in range(20):
        actions, offsets = batch.legal()
        batch.step(actions[offsets[1:] - 1])
    assert np.array_equal(batch.observe(padded[1:4]), batch.observe())
    assert set(padded[1:4].flat) == {0, 1}
    assert set(padded[[0, 4]].flat) == {7}
