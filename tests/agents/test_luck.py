import numpy as np
import pytest

from bigtwo_agents import evaluate, tournament
from bigtwo_agents.neural.luck import luck_of, shipped_judge
from bigtwo_agents.statistics.adjustment import without_luck
from bigtwo_agents.statistics.intervals import half_width
from bigtwo_env import Game, Rules


def test_it_narrows_the_interval_and_leaves_the_raw_score_alone():
    result = evaluate("planner", "planner", deals=3000, fresh=True)
    assert result.mean == result.scores.mean()
    assert result.adjusted_ci95 < 0.85 * result.ci95
    assert abs(result.adjusted_mean) < 1.5 * result.adjusted_ci95
    assert result.summary()["adjusted_mean"] == result.adjusted_mean


def test_duplicate_deals_have_none():
    result = evaluate("smart", deals=5)
    assert (result.adjusted_mean, "adjusted_mean" in result.summary()) == (None, False)


@pytest.mark.parametrize("leader", [None, 1])
@pytest.mark.parametrize("players", [3, 4])
def test_a_seats_luck_sums_to_zero_over_the_hands_that_it_might_have_got(players, leader):
    rules = Rules(players=players)
    record = Game(rules, seed=5).record()
    spare, lucks = record["shown"], []
    bare = [[card for card in hand.split() if card != spare] for hand in record["hands"]]
    for steps in range(players):
        hands = [*bare[steps:], *bare[:steps]]
        taker = leader if leader is not None else (Game(rules, seed=5).turn - steps) % players
        hands[taker] = hands[taker] + [spare] * bool(spare)
        lucks.append(luck_of(Game(rules, hands=hands, shown=spare, leader=leader).raw, shipped_judge(rules))[0])
    assert np.abs(lucks).max() > 1
    assert np.sum(lucks, axis=0) == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize(("agent", "against"), [("random", "planner"), ("planner", "greedy")])
def test_intervals_cover_the_mean_95_times_in_100(agent, against, monkeypatch):
    """One long match is cut into 400 short ones, which are each adjusted alone."""
    monkeypatch.setattr("bigtwo_agents.arena.tally.without_luck", lambda scores, luck: luck)
    result = evaluate(agent, against, deals=40_000, fresh=True)
    matches = list(map(without_luck, result.scores.reshape(400, -1), result.adjusted_scores.reshape(400, -1)))
    covered = np.mean([abs(scores.mean() - result.mean) < half_width(scores) for scores in matches])
    assert 0.92 < covered < 0.98
    assert np.var(matches) < 1.01 * result.scores.var()  # Good cards hardly help `random`, and that must do no harm.


def test_with_fresh_deals_a_ratings_interval_adds_up_those_of_its_matches():
    table = tournament(["random", "greedy", "smart"], deals=200, fresh=True)
    best = table.ratings[0]
    own = [result for result in table.results if best["agent"] in (result.agent, result.against)]
    assert best["ci95"] == pytest.approx(np.linalg.norm([result.ci95 for result in own]) / 6, rel=0.01)
    assert best["adjusted_ci95"] == pytest.approx(
        np.linalg.norm([result.adjusted_ci95 for result in own]) / 6, rel=0.01
    )
    assert sum(rating["adjusted_rating"] for rating in table.ratings) == pytest.approx(0)
