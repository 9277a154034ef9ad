"""Kernels check no bounds, so no public call may hand them what was not checked."""

import copy
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import gymnasium
import numpy as np
import pytest

import bigtwo_env
from bigtwo_agents import load
from bigtwo_env import Batch, BigTwoError, Game, View, Views, replay

ID = "bigtwo_agents:BigTwo-v0"
ODD = [
    *(None, -1, 1 << 70, 1.5, "x", b"x", object(), {}, [[0], [0, 1]], [-1, 1 << 62], [1 << 70, 0], [None, None]),
    *(np.array([9, 9], kind) for kind in ("u8", ">i8", "f4", "O")),
    np.zeros((2, 2), np.int64),
    np.broadcast_to(np.int64(1 << 40), 2),
    np.broadcast_to(np.int8(0), (2, 1017)),
]


@pytest.fixture
def together():
    """Runs jobs on threads that are switched often."""

    def run(*jobs):
        with ThreadPoolExecutor(len(jobs)) as pool:
            return [future.result() for future in [pool.submit(job) for job in jobs]]

    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield run
    sys.setswitchinterval(usual)


def highest(batch):
    actions, offsets = batch.legal()
    return actions[offsets[1:] - 1]


@pytest.mark.parametrize("odd", ODD, ids=range(len(ODD)))
def test_an_odd_argument_is_taken_or_refused_and_harms_nothing(odd):
    batch, game, random = Batch(size=2, seed=0), Game(seed=0), load("random")
    view, views = batch.view(0), batch.views()
    calls = [
        *(batch.legal, batch.observe, batch.state, batch.action_mask, batch.view, batch.views, batch.step),
        *(game.view, game.play, view.action_of, view.play_of, view.sample_game, views.__getitem__, random.choose),
        lambda odd: batch.step([0, 0], odd),
        lambda odd: random.act(batch.views(seeds=odd)),
        lambda odd: random.act(Views.of(views, odd)),
        lambda odd: Views.of(odd, [0, 0]),
        lambda odd: Batch(size=2).reset(odd),
        lambda odd: Batch(size=2).reset(hands=odd),
        lambda odd: Batch(size=2).reset(hands=[["3D", "4D", "5D", "6D"]] * 2, shown=odd),
        lambda odd: Batch(size=2).redeal(odd),
        lambda odd: Game(hands=odd),
    ]
    for call in calls:
        with suppress(BigTwoError):
            call(odd)
    assert np.array_equal(batch.state(), Batch(size=2, seed=0).state())
    assert game.record() == Game(seed=0).record()


def test_views_cannot_be_built_from_parts_that_do_not_fit():
    _, parts = Game(seed=0).view(0).__reduce__()
    for place, wrong in [(0, "standard"), (1, np.zeros(1)), (2, 1), (3, 4), (3, -1), (4, -1), (4, (1 << 52) - 1)]:
        with pytest.raises(BigTwoError):
            View(*parts[:place], wrong, *parts[place + 1 :])
    with pytest.raises(BigTwoError, match=r"Views\.of"):
        Views(parts[0], parts[1], np.full(99, -1), np.zeros(1, np.int64))


def test_views_keep_their_own_seeds_and_take_only_fitting_ones():
    batch, seeds, random = Batch(size=50, seed=0), np.arange(50), load("random")
    views = batch.views(seeds=seeds)
    usual = random.act(views)
    seeds += 1
    with pytest.raises(BigTwoError, match="50 whole numbers"):
        views.seeds = seeds[:1]
    assert np.array_equal(random.act(views), usual)
    views.seeds = seeds
    assert np.array_equal(views.seeds, seeds)
    assert np.array_equal(random.act(views), random.act(batch.views(seeds=seeds)))


@pytest.mark.parametrize("changed", ["actions", "rows"])
def test_an_array_that_changes_after_its_check_is_not_played(changed, monkeypatch):
    batch, twin = Batch(size=2, seed=0), Batch(size=2, seed=0)
    given, kind = {"actions": highest(batch), "rows": np.arange(2)}, type(batch.raw)
    twin.step(**given)
    check = kind.check
    monkeypatch.setattr(kind, "check", lambda *arguments: (check(*arguments), given[changed].fill(0)))
    batch.step(**given)
    assert np.array_equal(batch.state(), twin.state())


def test_a_step_that_ctrl_c_cuts_short_leaves_no_finished_deal_in_play(monkeypatch):
    batch, play_rows = Batch(size=1, seed=0), bigtwo_env.batch.play_rows
    batch.reset(hands=[["3D", "4D", "5D", "6D"]])

    def interrupted(*arguments):
        play_rows(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(bigtwo_env.batch, "play_rows", interrupted)
    with pytest.raises(KeyboardInterrupt):
        batch.step([1])
    assert batch.view(0).counts == (13, 13, 13, 13)


@pytest.mark.parametrize("replaced", [False, True])
def test_the_pettingzoo_environment_refuses_to_step_a_game_that_was_changed(replaced):
    env = bigtwo_env.env()
    env.reset(options={"hands": ["3D 9H", "4D", "5D", "6D"]})
    if replaced:
        env.game = Game(hands=["3C 9H", "4D", "5D", "6D"])
    else:
        env.game.play("3D")
    with pytest.raises(BigTwoError, match=r"env\.game has changed"):
        env.step(1)


@pytest.mark.parametrize("threads", [1, 2])
def test_threads_may_share_a_batch(together, threads):
    batch, records = Batch(size=64, seed=0, threads=threads), []

    def step():
        for _ in range(400):
            with suppress(BigTwoError):  # The other thread has moved since.
                batch.step(highest(batch))
            records.extend(batch.records().values())

    def read():
        for clone in [copy.copy, lambda batch: pickle.loads(pickle.dumps(batch))] * 20:
            for view in (*batch.views(), *clone(batch).views()):
                assert view.turn is not None and len(view.hand) == view.counts[view.seat]

    together(step, step, read)
    assert len(records) > 64
    assert all(replay(record).over for record in records[:300])


def test_threads_may_share_a_game(together):
    games = [Game(seed=seed) for seed in range(60)]

    def play():
        for game in games:
            while plays := game.legal_plays():
                with suppress(BigTwoError):
                    game.play(plays[-1])

    together(play, play, play)
    assert all(replay(game.record()).scores == game.scores for game in games)


@pytest.mark.parametrize("kind", ["pettingzoo", "single", "vector"])
def test_threads_may_share_an_environment(together, kind):
    """While one thread is inside a step, another's call waits for it."""
    inside, order = threading.Event(), []

    def pause(*_):
        if order == ["begin"]:
            inside.set()
            threading.Event().wait(0.3)
            order.append("stepped")

    settings = {"opponents": "greedy", "render_mode": "human"}
    env, action = {
        "pettingzoo": lambda: (bigtwo_env.env(render_mode="human"), 1),
        "single": lambda: (gymnasium.make(ID, **settings).unwrapped, 1),
        "vector": lambda: (gymnasium.make_vec(ID, 1, **settings), [1]),
    }[kind]()
    env.render, hands = pause, ["3D 9H", "4D 5C", "5D 6C", "6D 7C"]
    env.reset(options={"hands": [hands] if kind == "vector" else hands, "seat": 0})

    def read():
        inside.wait(60)
        env.state() if kind == "pettingzoo" else env.action_masks()
        order.append("read")

    order.append("begin")
    together(lambda: env.step(action), read)
    assert order == ["begin", "stepped", "read"]
