import numpy as np
import pytest

from bigtwo_agents import evaluate, tournament
from bigtwo_agents.neural.luck import luck_of, shipped_judge
from bigtwo_agents.statistics.adjustment import without_luck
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


@pytest.mark.parametrize("gap", [0.0, 1e-9, 0.03, 0.3])
def test_two_games_of_nearly_equal_luck_hardly_move_the_slope(gap):
    scores, luck = np.array([-3, -3, 28, -7]), np.array([2.0, 14.0, 2.0 + gap, 11.0])
    assert without_luck(scores, luck).mean() == pytest.approx(-2.8, abs=0.2)


def test_many_games_find_the_slope_of_a_player_that_good_cards_hardly_help():
    rng = np.random.default_rng(0)
    luck, play = rng.normal(0, 7, 2000), rng.normal(0, 3, 2000)
    assert without_luck(0.2 * luck + play, luck).var() < 1.01 * play.var()


def test_with_fresh_deals_a_ratings_interval_adds_up_those_of_its_matches():
    table = tournament(["random", "greedy", "smart"], deals=1000, fresh=True)
    best = table.ratings[0]
    own = [result for result in table.results if best["agent"] in (result.agent, result.against)]
    assert best["ci95"] == pytest.approx(np.linalg.norm([result.ci95 for result in own]) / 6, rel=0.02)
    assert best["adjusted_ci95"] == pytest.approx(
        np.linalg.norm([result.adjusted_ci95 for result in own]) / 6, rel=0.02
    )
    assert sum(rating["adjusted_rating"] for rating in table.ratings) == pytest.approx(0)
