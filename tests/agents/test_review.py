import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from bigtwo_agents import advise, load, review
from bigtwo_agents.statistics.intervals import half_width
from bigtwo_env import BigTwoError, Game, replay, write_records

# Seat 0 can win for certain with the 2 and then the 4. The next seat holds one card, which is likely to beat a 4.
ENDGAME = {"rules": "standard", "hands": ["4D 2S", "KH", "5C 9C JD", "6C 8H QS"], "leader": 0}
BLUNDER, WIN = ENDGAME | {"plays": ["4D", "KH"]}, ENDGAME | {"plays": ["2S", "pass", "pass", "pass", "4D"]}
SHORT, SKEWED = {"hand_size": 6}, "taiwan-online"


def played(agent="smart", rules=SHORT, seed=1, turns=999, **options):
    game, player = Game(rules, seed, **options), load(agent, rules)
    while not game.over and len(game.view(0).history) < turns:
        game.play(player.choose(game.view(game.turn)))
    return game.record()


def judged(found):
    return [(c.seat, str(c.play), str(c.best), c.loss, c.ci95, c.grade, c.expected, c.reasons) for c in found.choices]


def test_a_planted_blunder_is_found_and_explained():
    found = review(BLUNDER, seat=0)
    (choice,) = found.choices
    assert (choice.line, choice.turn, str(choice.play), str(choice.best)) == (1, 1, "4D", "2S")
    assert choice.grade == "blunder"
    assert choice.loss - choice.ci95 > 4
    assert choice.expected + choice.loss == pytest.approx(7)  # The other seats keep 1, 3 and 3 cards.
    assert "can be beaten" in choice.reasons
    assert "nothing can beat this" in choice.best_reasons
    assert found.mistakes == [choice]


def test_the_best_play_loses_nothing_and_forced_turns_are_left_out():
    (choice,) = review(WIN).choices
    assert (choice.best, choice.loss, choice.ci95, choice.grade, choice.agrees) == (choice.play, 0, 0, "good", True)


def test_a_pass_in_place_of_going_out_is_the_biggest_mistake_of_a_whole_deal():
    record = next(r for r in (played(rules="standard", seed=seed) for seed in range(20)) if r["plays"][-2] != "pass")
    game = replay(record | {"plays": record["plays"][:-1], "scores": None})
    view = game.view(game.turn)
    game.play("pass")
    worst = review(game.record(), seat=view.seat).mistakes[0]
    assert (worst.turn, worst.best, worst.grade) == (len(view.history) + 1, view.legal[-1], "blunder")


@pytest.mark.parametrize("rules", [SHORT, {"players": 3, "hand_size": 7}, {"players": 2, "hand_size": 8}])
def test_swapping_hidden_cards_changes_nothing(rules):
    record = played(rules=rules, turns=6)
    swapped = replay(record).view(1).sample_game(5).record()
    assert swapped["hands"] != record["hands"]
    assert judged(review(swapped, seat=1)) == judged(review(record, seat=1)) != []


@pytest.mark.slow
def test_a_finding_depends_on_the_seed_but_not_on_what_is_reviewed_beside_it():
    records = [played(seed=seed) for seed in (1, 2)]
    write_records("deals.jsonl", records)
    whole = review("deals.jsonl", workers=2)
    part = review("deals.jsonl", line=2, seat=3, workers=1)
    assert part.choices
    assert judged(part) == [
        row for row, c in zip(judged(whole), whole.choices, strict=True) if (c.line, c.seat) == (2, 3)
    ]
    assert judged(review(records[1], seat=3, seed=1)) != judged(part)


@pytest.mark.slow
def test_grades_follow_the_intervals():
    choices = review([played("random", seed=seed) for seed in range(4)]).choices
    assert {choice.grade for choice in choices} >= {"good", "mistake", "blunder"}
    worst_good = max(choice.loss + choice.ci95 for choice in choices if choice.grade == "good")
    least = {grade: min(choice.loss for choice in choices if choice.grade == grade) for grade in ("mistake", "blunder")}
    assert 0 < worst_good < least["mistake"] < least["blunder"]
    assert all(choice.loss > choice.ci95 for choice in choices if choice.grade in least)


@pytest.mark.slow
def test_a_loss_whose_interval_includes_the_limit_is_unclear():
    choices = review(played(rules="standard", seed=3)).choices
    assert {choice.grade for choice in choices if abs(choice.loss - 0.5) < choice.ci95} == {"unclear"}


@pytest.mark.slow
def test_players_are_summed_up_by_name_and_ranked():
    records = [played(name, seed=seed) | {"agents": [name] * 4} for name in ("random", "ppo") for seed in range(3)]
    found = review(records)
    good, bad = found.players
    assert (good["player"], good["deals"], good["agreement"], bad["player"]) == ("ppo", 12, 1, "random")
    assert bad["loss"] > 2 * good["loss"]
    assert bad["loss"] * 12 == pytest.approx(sum(c.loss for c in found.choices if c.player == "random"))
    assert sum(bad["grades"].values()) == bad["choices"]
    assert (bad["score"], bad["luck"]) == pytest.approx((0, 0), abs=1e-6)
    assert np.all(np.diff([choice.loss for choice in found.mistakes]) <= 0)
    assert json.loads(found.to_frame().to_json(orient="records"))[0]["player"] == "random"


@pytest.mark.slow
def test_a_player_has_an_interval_from_ten_different_deals():
    records = [played("random", {"players": 2, "hand_size": 4}, seed) | {"agents": ["Mei"] * 2} for seed in range(10)]
    assert review(records[:9]).players[0]["ci95"] is None
    once, twice = (review(records * times).players[0]["ci95"] for times in (1, 2))
    assert 0 < once == pytest.approx(twice)


@pytest.mark.slow
def test_a_players_interval_covers_the_truth_at_ten_deals_with_skewed_losses():
    records = [played("planner", SKEWED, seed) for seed in range(50)]
    choices = review(records, seat=0).choices
    losses = np.bincount([choice.deal - 1 for choice in choices], [choice.loss for choice in choices], 50)
    assert review(records[:10], seat=0).players[0]["ci95"] == pytest.approx(half_width(losses[:10]))
    draws = losses[np.random.default_rng(0).integers(50, size=(2000, 10))]
    assert 0.92 <= np.mean([abs(few.mean() - losses.mean()) <= half_width(few) for few in draws]) <= 0.995


@pytest.mark.slow
def test_the_interval_of_a_choice_covers_the_mean_of_many_reviews():
    records = [played("smart", SKEWED, seed, turns=8) for seed in range(3)]
    reviews = [review(records, seed=seed).choices for seed in range(12)]
    losses, widths = (np.array([[getattr(c, name) for c in one] for one in reviews]) for name in ("loss", "ci95"))
    in_doubt = np.ptp(losses, axis=0) > 1e-9
    assert in_doubt.sum() >= 8
    covered = np.abs(losses - losses.mean(axis=0)) <= widths + 0.005  # Figures are printed with two decimals.
    assert covered[:, in_doubt].mean() >= 0.92


@pytest.fixture
def without_belief():
    """`ppo-v2` as a run that learnt no belief would store it."""
    replace(load("ppo-v2").stored, belief=None).save(Path("mine.safetensors"))
    assert load("mine.safetensors").belief is None
    return "mine.safetensors"


def test_a_policy_without_a_belief_reads_the_table_with_the_shipped_one(without_belief):
    record = played(rules="standard", turns=14)
    assert judged(review(record, seat=1, agent=without_belief)) == judged(review(record, seat=1)) != []
    load("ppo-v2").stored.save(Path("whole.safetensors"))
    for champion in ("champion-v1", "champion-v2"):
        mine, whole = (
            advise(record=record, agent=f"{champion}:policy={file}") for file in (without_belief, "whole.safetensors")
        )
        assert mine == whole


def test_good_cards_are_luck():
    hands = ["2D 2C 2H 2S AS AH", "3D 5C 7H 9S JD 4C", "3C 5D 7S 9H JC 4D", "3H 5S 7D 9C JH 6D"]
    by_player = {player["player"]: player for player in review(played(hands=hands)).players}
    assert by_player["seat 0"]["luck"] > 5
    assert all(by_player[f"seat {seat}"]["luck"] < 0 for seat in (1, 2, 3))


def test_turns_are_numbered_as_the_log_has_them():
    full = played(seed=4)
    game, kept = Game(SHORT, hands=full["hands"]), []
    for play in full["plays"]:
        kept += [play] * (len(game.legal_plays()) > 1 or play != "pass")
        game.play(play)
    found = review(full | {"plays": kept})
    assert len(kept) < len(full["plays"])
    assert judged(found) == judged(review(full))
    assert all(kept[choice.turn - 1] == str(choice.play) for choice in found.choices)
    assert "leaves forced passes out" in found.notes[0]


def test_a_deal_with_no_turns_has_a_summary():
    found = review(Game(seed=0).record(), seat=2)
    assert (found.choices, len(found.to_frame())) == ([], 0)
    assert (found.players[0]["agreement"], found.players[0]["score"]) == (None, None)


def test_a_file_past_the_limit_is_refused_before_any_deal_is_replayed():
    Path("many.jsonl").write_text((json.dumps(WIN | {"plays": ["KH"]}) + "\n") * 10_001, encoding="utf-8")
    with pytest.raises(BigTwoError, match=r"at most 10,000 deals.*split"):
        review("many.jsonl")


@pytest.mark.parametrize(
    ("records", "options", "message"),
    [
        ([WIN, WIN | {"plays": ["KH"]}], {}, "record 2: turn 1"),
        (WIN, {"seat": 4}, "seat"),
        (WIN, {"line": 1}, "needs a file"),
        (WIN, {"agent": "smart"}, "trained policy"),
        (7, {}, "a file of records"),
        ("missing.jsonl", {}, "cannot read"),
    ],
)
def test_bad_input_is_refused(records, options, message):
    with pytest.raises(BigTwoError, match=message):
        review(records, **options)
