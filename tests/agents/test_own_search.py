"""The calls that a user's own search is made of."""

from pathlib import Path
from random import Random

import numpy as np
import pytest

from bigtwo_agents import evaluate, load, play_out
from bigtwo_env import Batch, BigTwoError, Game, Views, replay
from random_tables import play_on, random_game

EXAMPLE = Path(__file__).parents[2] / "examples/determinised_search.py"


def views_of(rules="standard", size=40, steps=9):
    batch, dice = Batch(rules, size, seed=2), load("random")
    for step in range(steps):
        batch.step(dice.act(batch.views(seeds=np.arange(size) + size * step)))
    return batch.views(seeds=np.arange(size))


@pytest.mark.parametrize("seed", range(10))
def test_a_sampled_batch_agrees_with_the_view_and_plays_out_as_its_games_do(seed):
    rng = Random(seed)
    game = random_game(rng)
    if not (later := play_on(game.copy(), rng, turns=seed)).over:
        game = later
    view, smart = game.view(game.turn), load("smart")
    batch = view.sample_batch(6, seed=seed)
    assert list(batch.views()) == [view] * 6
    assert np.array_equal(batch.state(), view.sample_batch(6, seed=seed).state())
    games = [replay(Game.from_raw(batch.raw, row).record()) for row in range(6)]
    for twin in games:
        while not twin.over:
            twin.play(smart.choose(twin.view(twin.turn)))
    assert play_out(batch, "smart").tolist() == [list(twin.scores) for twin in games]


def test_each_row_and_each_seed_has_its_own_guess():
    view = Game(seed=1).view(0)
    states = np.concatenate([view.sample_batch(50, seed=seed).state() for seed in (0, 1, None)])
    assert len(np.unique(states, axis=0)) == 150


def test_a_deal_that_ends_before_it_is_played_out_keeps_its_scores():
    view = Game({"opening": "free"}, hands=["3D 3H", "4C 5C 6C", "7D", "8D 9D"]).view(0)
    batch = view.sample_batch(4, seed=0)
    batch.step([view.action_of(play) for play in ("3D 3H", "3D", "3D 3H", "3H")])
    for _ in range(150):
        assert play_out(batch, "greedy")[[0, 2]].tolist() == [[6, -3, -1, -2]] * 2
        batch.step(load("greedy").act(batch.views()))
    batch.reset(seed=0)
    assert np.array_equal(play_out(batch, "greedy"), play_out(Batch(view.rules, 4, seed=0), "greedy"))


def test_each_seat_may_have_its_own_agent_and_the_batch_stays_as_it_is():
    batch = Batch(size=300, seed=0)
    before, scores = batch.state(), play_out(batch, ["random", "planner", "random", "random"])
    assert scores.mean(axis=0).argmax() == 1
    assert np.array_equal(batch.state(), before)
    assert not np.array_equal(play_out(batch, "random"), play_out(batch, "random", seed=1))


@pytest.mark.parametrize(
    "call",
    [
        lambda: Game(seed=0).view(0).sample_batch(0),
        lambda: Game(seed=0).view(0).sample_batch(2, seed=-1),
        lambda: play_on(Game(seed=0), Random(0)).view(0).sample_batch(2),
        lambda: play_out(Game(seed=0), "smart"),
        lambda: play_out(Batch(size=2), ["smart"] * 3),
        lambda: load("smart").values(Batch(size=2)),
        lambda: load("ppo").values(Batch(size=2).views()),
        lambda: load("ppo").probabilities(Batch(size=2)),
        lambda: load("ppo:temperature=-1"),
    ],
)
def test_a_wrong_call_is_refused(call):
    with pytest.raises(BigTwoError):
        call()


@pytest.mark.parametrize("spec", ["random", "smart", "ucb:rollouts=20", "ppo", "champion:samples=6,depth=1"])
def test_every_agent_gives_probabilities(spec):
    views, agent = views_of(size=12), load(spec)
    (actions, offsets), chances = views.legal(), agent.probabilities(views)
    assert chances.shape == actions.shape
    np.testing.assert_allclose(np.add.reduceat(chances, offsets[:-1]), 1)
    assert chances[actions == agent.act(views).repeat(np.diff(offsets))].min() > 0
    assert agent.probabilities(views[:0]).shape == (0,)


def test_a_policy_draws_its_plays_by_their_tempered_probabilities():
    view = max(views_of(), key=lambda view: len(view.legal))
    copies, hot = Views.of([view] * 4000, np.arange(4000)), load("ppo:temperature=4")
    tempered = load("ppo").probabilities(copies[:1]) ** (1 / 4)
    np.testing.assert_allclose(hot.probabilities(copies[:1]), tempered / tempered.sum(), atol=1e-9)
    drawn = hot.act(copies)
    shares = [np.mean(drawn == action) for action in copies[:1].legal()[0]]
    np.testing.assert_allclose(shares, tempered / tempered.sum(), atol=0.025)
    assert np.array_equal(hot.act(copies[100:200]), drawn[100:200])
    assert not np.array_equal(load("ppo:temperature=4", seed=1).act(copies), drawn)
    assert len(set(load("ppo:temperature=0").act(copies))) == 1


@pytest.mark.parametrize("rules", ["standard", {"players": 3}])
def test_views_give_their_cards_and_history_as_arrays(rules):
    def names(cards):
        return tuple("3456789TJQKA2"[card // 4] + "DCHS"[card % 4] for card in np.flatnonzero(cards))

    views = views_of(rules, steps=70)
    history = views.history()
    assert [names(cards) for cards in views.legal_cards()] == [play.cards for view in views for play in view.legal]
    assert len(set(history.lengths)) > 5
    for row, view in enumerate(views):
        assert (views.turn[row], tuple(views.counts[row]), names(views.hands()[row])) == (
            view.seat,
            view.counts,
            view.hand,
        )
        n = history.lengths[row]
        assert list(zip(history.seats[row, :n], map(names, history.cards[row, :n]), strict=True)) == [
            (seat, play.cards) for seat, play in view.history
        ]
        assert history.actions[row, :n].tolist() == [view.action_of(play) for _, play in view.history]
        assert {*history.seats[row, n:], *history.actions[row, n:]} <= {-1}
        assert not history.cards[row, n:].any()


def test_arrays_spell_out_a_dragon():
    dragons = [" ".join(rank + suit for rank in "3456789TJQKA2") for suit in "CDHS"]
    game = Game({"base": "taiwan", "scoring": "places"}, hands=dragons)
    game.play(dragons[0])
    views = Views.of([game.view(1)], [0])
    assert np.flatnonzero(views.history().cards[0, 0]).tolist() == list(range(0, 52, 4))
    assert np.flatnonzero(views.legal_cards()[-1]).tolist() == list(range(1, 52, 4))


def test_the_example_search_beats_smart():
    agent = load(f"py:{EXAMPLE}:Search")
    agent.samples = 20
    result = evaluate(agent, "smart", deals=25)
    assert result.mean > result.ci95
