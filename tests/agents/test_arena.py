import json
import math
import time
import tracemalloc
from pathlib import Path

import numba
import numpy as np
import pytest

from bigtwo_agents import Agent, AgentError, compare, evaluate, evaluate_lineup, load, tournament
from bigtwo_agents.arena.evaluation import evaluate_on
from bigtwo_agents.arena.origins import behaviour_of
from bigtwo_agents.statistics.intervals import half_width, t95
from bigtwo_agents.tournaments.ratings import ratings
from bigtwo_cli.main import main
from bigtwo_env import BigTwoError, Game, IllegalPlay, Rules, read_records, replay
from bigtwo_env.support.seeds import Purpose
from remembering import played_by


def highest(view):
    return view.legal[-1]


def records(agent, against, rules, deals):
    Path("rules.toml").write_text(
        "".join(f"{k} = {json.dumps(v)}\n" for k, v in Rules.load(rules).options().items()), encoding="utf-8"
    )
    assert main(f"eval {agent} --against {against} --rules rules.toml --deals {deals} --record games".split()) == 0
    return list(read_records("games"))


@pytest.mark.parametrize("rules", ["standard", {"players": 3, "scoring": "places"}, {"players": 2}, {"hand_size": 1}])
def test_results_are_those_of_playing_each_deal_from_each_seat_by_hand(rules):
    players = Rules.load(rules).players
    lineup = [load(highest), *[load("greedy")] * (players - 1)]
    deals = records("greedy", "greedy", rules, 6)[::players]
    for place, result in enumerate(evaluate_lineup(lineup, rules, 6)):
        scores, left = np.zeros((6, players)), np.zeros((6, players))
        for number, seat in np.ndindex(scores.shape):
            game = Game(rules, hands=deals[number]["hands"], shown=deals[number]["shown"])
            while not game.over:
                game.play(lineup[(game.turn - seat + place) % players].choose(game.view(game.turn)))
            scores[number, seat], left[number, seat] = game.scores[seat], game.view(0).counts[seat]
        assert np.array_equal(result.scores, scores)
        expected = scores.mean(), half_width(scores.mean(axis=1)), (scores > 0).mean(), left.mean()
        assert (result.mean, result.ci95, result.win_rate, result.cards_left) == pytest.approx(expected, rel=1e-3)
        assert (result.placings[0], sum(result.placings)) == pytest.approx((result.win_rate, 1))


def test_records_replay_and_name_who_sat_where():
    for game, record in enumerate(records("greedy", "random", "standard", 2)):
        assert replay(record).over
        assert record["agents"] == np.roll(["greedy", "random", "random", "random"], game).tolist()


def test_an_agent_without_luck_draws_exactly_with_itself():
    result = evaluate("greedy", "greedy", deals=100)
    assert (result.mean, result.ci95, result.win_rate) == (0, 0, 0.25)
    assert result.placings == pytest.approx([0.25] * 4)


def test_numbers_depend_on_neither_workers_nor_batches_nor_length():
    usual, small = evaluate("random", "greedy", deals=900, workers=1), load("random")
    small.batch_size = 300
    for agent, workers in [("random", 2), ("random", 7), (small, 3)]:
        result = evaluate(agent, "greedy", deals=900, workers=workers)
        assert np.array_equal(result.scores, usual.scores)
        assert (result.ci95, result.win_rate, result.cards_left) == (usual.ci95, usual.win_rate, usual.cards_left)
    assert np.array_equal(evaluate("random", "greedy", deals=10).scores, usual.scores[:10])
    assert not np.array_equal(evaluate("random", "greedy", deals=10, seed=1).scores, usual.scores[:10])


def test_each_purpose_has_its_own_deals():
    purposes = Purpose.EVALUATION_DEALS, Purpose.MONITORING_DEALS, Purpose.TRAINING_DEALS, Purpose.DEALS

    def watcher(view):
        hands[purpose].add(frozenset([*view.hand, *played_by(view, view.seat)]))
        return view.legal[-1]

    hands = {purpose: set() for purpose in purposes}
    for purpose in purposes:
        evaluate_on(purpose, watcher, "greedy", "standard", 20)
    assert len(set().union(*hands.values())) == 4 * 20 * 4
    assert frozenset(Game(seed=0).view(0).hand) in hands[Purpose.DEALS]


@pytest.mark.parametrize("rules", ["standard", {"players": 2}, {"hand_size": 3}])
def test_behaviour_tells_agents_apart_by_their_choices_alone(rules):
    digests = [behaviour_of(agent, rules) for agent in ("random", "greedy", highest)]
    assert len(set(digests)) == 3
    assert digests == [behaviour_of(agent, rules) for agent in ("random", load("greedy"), lambda v: v.legal[-1])]


def test_a_slow_agent_is_asked_about_few_positions():
    class Slow(Agent):
        batch_size = 4

        def act(self, views):
            asked.append(len(views))
            return load("greedy").act(views)

    asked = []
    behaviour_of(Slow(), {"hand_size": 1})
    assert asked == [4] * 8


def test_every_move_has_its_own_seed_and_an_agent_is_asked_once_for_all_its_seats():
    class Watcher(Agent):
        def act(self, views):
            asked.append(views.seeds)
            return load("greedy").act(views)

    asked, watcher = [], Watcher()
    evaluate(watcher, watcher, deals=300)
    assert len(asked[0]) == watcher.batch_size
    assert len(np.unique(np.concatenate(asked))) == sum(map(len, asked))


@pytest.mark.slow
def test_intervals_cover_a_known_mean_95_times_in_100():
    """By symmetry, `random` scores 0 against itself and wins a quarter of its games."""
    results = [evaluate("random", "random", {"hand_size": 6}, 50, seed, workers=1) for seed in range(600)]
    assert 0.925 < np.mean([abs(result.mean) <= result.ci95 for result in results]) < 0.975
    assert 0.925 < np.mean([abs(result.win_rate - 0.25) <= result.win_ci95 for result in results]) < 0.975


def test_few_deals_get_wide_intervals():
    assert [t95(n) for n in (1, 4, 5, 10, 30, 1000)] == pytest.approx([12.706, 2.776, 2.571, 2.228, 2.042, 1.962], 3e-4)
    one = evaluate("greedy", "random", deals=1)
    assert (one.ci95, one.summary()["ci95"]) == (math.inf, None)


def test_a_paired_comparison_is_sharper_than_two_separate_ones():
    def nearly_greedy(view):
        return view.legal[-1 if len(view.hand) < 4 else len(view.legal) > 1 and not view.legal[0].cards]

    paired = compare(nearly_greedy, "greedy", "random", deals=80)
    assert paired.mean == pytest.approx(paired.first.mean - paired.second.mean)
    assert paired.ci95 == pytest.approx(half_width(paired.first.scores.mean(1) - paired.second.scores.mean(1)))
    assert 0 < paired.ci95 < math.hypot(paired.first.ci95, paired.second.ci95)


def test_memory_does_not_grow_with_the_deals():
    def peak(deals):
        tracemalloc.start()
        evaluate("greedy", "greedy", {"hand_size": 3}, deals, workers=1)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(10_000) < 1.25 * peak(1000)


@pytest.mark.parametrize(
    ("act", "error", "cause"),
    [
        (lambda views: np.zeros(len(views), int), IllegalPlay, 'may not pass\nposition: .*"hand"'),
        (lambda views: np.full(len(views), 10**6), IllegalPlay, "no action 1000000"),
        (lambda views: np.zeros(len(views)), AgentError, "whole number for each"),
        (lambda views: 1 / 0, AgentError, "raised ZeroDivisionError"),
    ],
)
def test_a_failing_batched_agent_is_named(act, error, cause):
    faulty = type("Faulty", (Agent,), {"act": staticmethod(act), "name": "faulty", "thread_safe": True})
    with pytest.raises(error, match=f"faulty .*{cause}"):
        evaluate("greedy", ["greedy", faulty, "random"], deals=2000, workers=2)


@pytest.mark.parametrize(
    "mistake", [{"deals": 0}, {"deals": 10**12}, {"seed": -1}, {"workers": 0}, {"against": ["greedy"]}]
)
def test_a_bad_argument_is_named(mistake):
    with pytest.raises(BigTwoError, match=next(iter(mistake))):
        evaluate("greedy", **{"against": "random"} | mistake)


def test_ratings_are_the_least_squares_fit_with_intervals_over_deals():
    names = ["random", "highest", "greedy"]
    agents = dict(zip(names, ["random", highest, "greedy"], strict=True))
    results = [evaluate(agents[one], agents[other], deals=20) for one in names for other in names if one != other]
    design = [[(name == result.agent) - (name == result.against) for name in names] for result in results]
    fit = dict(zip(names, np.linalg.lstsq(design, [r.scores.mean(axis=1) for r in results])[0], strict=True))
    rated = ratings(names, results)
    for entry in rated:
        assert (entry["rating"], entry["ci95"]) == pytest.approx(
            (fit[entry["agent"]].mean(), half_width(fit[entry["agent"]]))
        )
    assert rated[-1]["agent"] == "random"
    gap = fit[rated[0]["agent"]] - fit[rated[1]["agent"]]
    assert (rated[0]["lead"], rated[0]["lead_ci95"]) == pytest.approx((gap.mean(), half_width(gap)))


def test_style_figures_are_those_counted_turn_by_turn():
    passes, led, twos = [], [], []
    for row, record in enumerate(records("random", "greedy", "standard", 10)):
        seat = row % 4
        game = Game(hands=record["hands"])
        for play in record["plays"]:
            view = game.view(seat)
            if len(view.legal) > 1 and view.to_beat:
                passes.append(play == "pass")
            elif len(view.legal) > 1:
                led.append(game.rules.kind(play))
            if game.turn == seat:
                twos += ["early" if len(view.hand) > 8 else "middle" if len(view.hand) > 4 else "late"] * play.count(
                    "2"
                )
            game.play(play)
        twos += ["never"] * "".join(game.view(seat).hand).count("2")
    found = tournament(["random", "greedy"], deals=10).styles[0]
    assert found["voluntary_passes"] == pytest.approx(np.mean(passes))
    assert found["kinds_led"] == pytest.approx({kind: led.count(kind) / len(led) for kind in found["kinds_led"]})
    assert found["twos_spent"] == pytest.approx({stage: twos.count(stage) / 40 for stage in found["twos_spent"]})


def test_time_per_move_leaves_out_the_making_of_kernels(monkeypatch):
    """The clock moves by a millisecond for each move, and by an hour for a kernel."""

    class Compiling(Agent):
        def act(self, views):
            if not twice.signatures:
                clock.append(3600)
            clock.append(twice(len(views)) / 2000)
            return load("greedy").act(views)

    clock, twice = [], numba.njit(lambda number: 2 * number)
    monkeypatch.setattr(time, "perf_counter", lambda: sum(clock))
    assert evaluate(Compiling(), "greedy", deals=5).ms_per_move == pytest.approx(1)


def test_the_seeds_of_views_can_seed_numpy():
    class Lucky(Agent):
        def act(self, views):
            actions, offsets = views.legal()
            return actions[np.random.default_rng(views.seeds).integers(offsets[:-1], offsets[1:])]

    assert evaluate(Lucky(), "greedy", deals=50).mean < 0


@pytest.mark.slow
@pytest.mark.parametrize("workers", [1, 2])
def test_fresh_deals_are_played_once_each_from_seats_in_turn(workers):
    slow = load("smart")
    slow.batch_size = 7
    fresh, duplicate = (
        evaluate(slow, "greedy", deals=30, fresh=True, workers=workers),
        evaluate("smart", "greedy", deals=30),
    )
    assert (fresh.deals, fresh.games, fresh.summary()["fresh"]) == (30, 30, True)
    assert fresh.scores[:, 0].tolist() == [duplicate.scores[deal, deal % 4] for deal in range(30)]
    assert fresh.win_rate == np.mean(fresh.scores > 0)
    assert "fresh" not in duplicate.summary()
