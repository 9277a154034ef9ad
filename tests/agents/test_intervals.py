"""Each interval covers the truth about 95% of the time, at its smallest size and with skewed scores.

One long match stands for the truth. Short matches are drawn from its deals, or played with seeds of their own.
"""

import json
import math
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pytest

from bigtwo_agents import compare, evaluate, studies, tournament
from bigtwo_agents.statistics.adjustment import without_luck
from bigtwo_agents.statistics.intervals import crossed_half_width, half_width, interval, student_half_width
from bigtwo_agents.statistics.results import restored_result, stored_result
from bigtwo_agents.tournaments.ratings import ratings
from bigtwo_cli.main import main
from bigtwo_cli.text.results import print_sweep
from pickles import unpickled

SKEWED, FEWEST = "taiwan-online", 10
MATCHES = [("random", "smart"), ("smart", "greedy"), ("random", "random")]


@cache
def long_match(agent, against, fresh=False, rules=SKEWED):
    return evaluate(agent, against, rules, 6000, fresh=fresh)


def draws(deals, times=1000):
    return np.random.default_rng(0).integers(6000, size=(times, deals))


def assert_about_95(covered):
    assert 0.915 <= np.mean(covered) <= 0.995


@pytest.mark.parametrize("deals", [FEWEST, 50])
@pytest.mark.parametrize("fresh", [False, True])
@pytest.mark.parametrize(("agent", "against"), MATCHES)
def test_a_mean(agent, against, fresh, deals):
    scores = long_match(agent, against, fresh).scores.mean(axis=1)
    assert_about_95([abs(few.mean() - scores.mean()) <= half_width(few) for few in scores[draws(deals)]])


def test_a_mean_and_a_comparison_as_they_are_played():
    first, second = long_match("smart", "greedy"), long_match("random", "greedy")
    gains = [compare("smart", "random", "greedy", SKEWED, FEWEST, seed, workers=1) for seed in range(1, 101)]
    assert_about_95([abs(gain.mean - (first.mean - second.mean)) <= gain.ci95 for gain in gains])
    assert_about_95([abs(gain.first.mean - first.mean) <= gain.first.ci95 for gain in gains])


@pytest.mark.parametrize(("rules", "most"), [("standard", 1.01), (SKEWED, 1.05)])
def test_a_thousand_deals_have_nearly_the_t_interval(rules, most):
    scores = long_match("smart", "greedy", rules=rules).scores.mean(axis=1)[draws(1000, 20)]
    assert 1 < np.median([half_width(few) / student_half_width(few) for few in scores]) < most


@pytest.mark.parametrize(("agent", "against"), MATCHES[:2])
def test_a_luck_adjusted_mean(agent, against, monkeypatch):
    monkeypatch.setattr("bigtwo_agents.arena.tally.without_luck", lambda scores, luck: luck)
    result = evaluate(agent, against, SKEWED, 6000, fresh=True)
    matches = [without_luck(result.scores[few, 0], result.adjusted_scores[few]) for few in draws(FEWEST)]
    assert_about_95([abs(few.mean() - result.mean) <= half_width(few) for few in matches])


@pytest.mark.parametrize("deals", [1, 5, 20, 100])
@pytest.mark.parametrize("fresh", [False, True])
@pytest.mark.parametrize(("agent", "against"), MATCHES[:2])
def test_a_win_rate(agent, against, fresh, deals):
    whole = long_match(agent, against, fresh)
    results = [
        replace(whole, scores=won, win_rate=won.mean(), win_ci95=half_width(won.mean(1)), win_interval=(math.nan,) * 2)
        for won in whole.scores[draws(deals, 500)] > 0
    ]
    low, high = np.transpose([result.win_interval for result in results])
    assert 0 <= low.min() < high.max() <= 1
    assert np.mean((low <= whole.win_rate) & (whole.win_rate <= high)) > 0.93
    assert np.mean([abs(result.win_rate - whole.win_rate) <= result.win_ci95 for result in results]) > 0.93
    assert np.median(high - low) < 4.5 * math.sqrt(0.25 / results[0].games)


def test_no_wins_in_five_deals_leave_room_for_some_also_in_a_result_of_an_earlier_release():
    result = evaluate("random", "planner", deals=5)
    stored = json.loads(json.dumps(stored_result(result), allow_nan=False))
    earlier = {key: value for key, value in stored.items() if key != "win_interval"} | {"win_ci95": 0.0}
    for one in (result, restored_result(stored), restored_result(earlier)):
        assert (one.win_rate, *one.win_interval, one.win_ci95) == pytest.approx((0, 0, 0.192, 0.192), abs=0.001)


@pytest.mark.parametrize("name", ["objects-1.pickle", "objects-2.pickle"])
def test_a_pickled_result_of_an_earlier_release_gets_the_interval_of_its_win_rate(name):
    result = unpickled(name)["result"]
    assert result.win_interval == evaluate("smart", "greedy", deals=3, fresh=result.games == 3).win_interval


def test_duplicate_deals_narrow_the_interval_of_a_win_rate():
    result = long_match("smart", "greedy")
    assert np.diff(result.win_interval) / 2 == pytest.approx(result.win_ci95, rel=0.01)
    assert result.win_ci95 < 0.9 * 1.96 * math.sqrt(result.win_rate * (1 - result.win_rate) / result.games)


@pytest.mark.parametrize("fresh", [False, True])
def test_ratings_and_leads(fresh):
    names = ["random", "greedy", "smart"]
    whole = tournament(names, SKEWED, 2000, fresh=fresh)
    truth, covered = {row["agent"]: row for row in whole.ratings}, {"rating": [], "lead": [], "adjusted": []}
    for few in draws(FEWEST, 200) % 2000:
        results = [
            replace(one, scores=one.scores[few], adjusted_scores=one.adjusted_scores[few] if fresh else None)
            for one in whole.results
        ]
        rows = ratings(names, results)
        true = [truth[row["agent"]]["rating"] for row in rows]
        for place, row in enumerate(rows):
            covered["rating"].append(abs(row["rating"] - true[place]) <= row["ci95"])
            if row["lead"] is not None:
                covered["lead"].append(abs(row["lead"] - true[place] + true[place + 1]) <= row["lead_ci95"])
            if fresh:
                covered["adjusted"].append(abs(row["adjusted_rating"] - true[place]) <= row["adjusted_ci95"])
    for kind in filter(None, covered.values()):
        assert_about_95(kind)


@pytest.mark.parametrize("deals", [FEWEST, 200])
@pytest.mark.parametrize("between_seeds", [0.2, 0.5, 3])
@pytest.mark.parametrize("seeds", [2, 3, 5])
def test_a_mean_over_seeds_and_deals(seeds, between_seeds, deals):
    scores, rng, covered = long_match("smart", "greedy").scores.mean(axis=1), np.random.default_rng(0), []
    errors = (scores - scores.mean()) / scores.std()
    for _ in range(600):
        table = rng.normal(0, between_seeds, (seeds, 1)) + rng.choice(errors, deals)
        table += rng.choice(errors, table.shape)
        covered.append(abs(table.mean()) <= crossed_half_width(table))
    assert np.mean(covered) >= 0.925
    assert np.mean(covered) <= (0.98 if deals > FEWEST else 0.999)


NO_BOMBS = {"no bombs": {"bombs": False}}
STUDIES = {
    "rule_changes": (partial(studies.rule_changes, NO_BOMBS, "smart", SKEWED), 2),
    "rule_effects": (partial(studies.rule_effects, NO_BOMBS, "smart", SKEWED), FEWEST),
    "card_worth": (partial(studies.card_worth, "smart", SKEWED), FEWEST),
    "lead_worth": (partial(studies.lead_worth, "smart", SKEWED), FEWEST),
    "pass_rates": (partial(studies.pass_rates, "random", SKEWED), FEWEST),
    "pass_worth": (partial(studies.pass_worth, "random", SKEWED), FEWEST),
    "transfer": (partial(studies.transfer, [SKEWED, "taiwan"], "greedy"), FEWEST),
    "luck_shares": (partial(studies.luck_shares, ["smart", "random"], SKEWED), 300),
    "games_needed": (partial(studies.games_needed, "smart", "greedy", SKEWED, gaps=[1]), 300),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", STUDIES)
def test_a_study(name):
    study, deals = STUDIES[name]
    truth = study(deals=max(1000, 20 * deals))["mean"]
    frames = [study(deals=deals, seed=seed).reindex(truth.index) for seed in range(1, 26)]
    means, margins = (np.array([frame[part] for frame in frames]) for part in ("mean", "ci95"))
    given = ~np.isnan(margins)
    assert given.sum() >= 50
    assert (margins[given] > 0).all()
    assert np.mean((abs(means - truth.to_numpy()) <= margins)[given]) > 0.91
    assert name == "rule_changes" or study(deals=deals - 1)["ci95"].isna().all(axis=None)


def test_too_little_evidence_gives_no_interval():
    assert evaluate("smart", "greedy", deals=FEWEST - 1).ci95 == math.inf
    assert evaluate("smart", "greedy", deals=FEWEST).ci95 < math.inf
    assert compare("greedy", "greedy", deals=20).ci95 == math.inf
    assert crossed_half_width(np.arange(50.0)[None]) == crossed_half_width(np.full((3, 50), 0.1)) == math.inf
    assert [interval(1, bound) for bound in (None, math.nan, math.inf, 0.001)] == [*["+1.00"] * 3, "+1.00 ± 0.01"]


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("eval random --against smart --deals 1", "fewer than 10 deals"),
        ("eval random --against smart --deals 5 --fresh", "fewer than 10 deals"),
        ("eval greedy --against greedy --deals 20", "the same in every deal"),
        ("tournament random smart --deals 2 --out out", "fewer than 10 deals"),
    ],
)
def test_a_command_says_why_there_is_no_interval(command, reason, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(command.split()) == 0
    for text in (capsys.readouterr().out, *(page.read_text(encoding="utf-8") for page in tmp_path.glob("out/*.html"))):
        assert reason in text
        assert "± inf" not in text
        assert "± 0.0" not in text


def test_a_sweeps_table_tells_of_one_seed_a_failure_and_differences(capsys):
    first = {"settings": "a", "against": "smart", "mean": 1, "ci95": None, "deals": 50, "runs": ["a"]}
    second = first | {"settings": "b", "mean": 3, "difference": 2, "difference_ci95": None}
    print_sweep([first, second, first | {"settings": "c", "mean": None}], lambda row: row["settings"])
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert [line[2:] for line in lines if line[1:2] == ["1"]] == [
        ["+1.00"],
        ["+3.00"],
        ["failed"],
        ["+2.00"],
        ["failed"],
    ]
    assert "one seed has no interval" in " ".join(lines[-1])
