import hashlib
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest

from bigtwo_agents import compare, evaluate, load
from bigtwo_env import Batch, BigTwoError, Game, Rules, Views
from bigtwo_env.rules.presets import PRESETS

SEARCHERS = ["ucb", "ismcts"]
LADDER = ["random", "greedy", "smart", "planner", "ucb:rollouts=40", "ismcts:rollouts=40"]
MIXES = [
    {"players": 2, "hand_size": 26, "four_card_plays": True, "bombs": True, "dragon": True, "scoring": "taiwan"},
    {"players": 3, "scoring": "places", "last_card": "highest", "opening": "single"},
    {"players": 2, "five_card_plays": [], "triples": False, "scoring": "win", "opening": "free"},
    {"scoring": "places", "pass_locks": False, "last_card": "highest-or-pass", "bombs": True, "same_kind": True},
    {"hand_size": 1, "opening_card": "2S"},
    {"hand_size": 5, "straights": [], "settlement": "pairwise", "scoring": "mainland", "supreme_two": True},
    {"players": 3, "spare_card": False, "five_card_plays": ["quads", "flush"], "bombs": True, "triples": False},
]
RANKS = "3456789TJQKA2"


def played(agent, rules, size):
    """The views and choices of each turn, until every row has finished a deal. `step` refuses an illegal choice."""
    batch, rows, turns = Batch(rules, size, seed=5), np.arange(size), []
    while len(rows):
        views = batch.views(rows, seeds=rows + size * len(turns))
        turns.append((views, agent.act(views)))
        rows = rows[~batch.step(turns[-1][1], rows)[1]]
    return turns


def choices(agent, rules, size):
    return np.concatenate([actions for _, actions in played(agent, rules, size)]).tolist()


def game_after(hands, plays=(), rules="patwa"):
    game = Game(rules, hands=hands)
    for play in plays:
        game.play(play)
    return game


def choice(spec, game):
    return str(load(spec, game.rules).choose(game.view(game.turn)))


@pytest.mark.parametrize("rules", [*PRESETS, *MIXES], ids=str)
@pytest.mark.parametrize("spec", LADDER)
def test_finishes_deals(spec, rules):
    for views, actions in played(load(spec, rules), rules, 8):
        legal, offsets = views.legal()
        assert all(action in plays for action, plays in zip(actions, np.split(legal, offsets[1:-1]), strict=True))


@pytest.mark.parametrize("spec", ["smart", "planner", *SEARCHERS])
def test_goes_out_with_a_dragon(spec):
    dragon = "3C 4D 5H 6S 7C 8D 9H TS JC QD KH AS 2C"
    assert choice(spec, game_after([dragon, "4S 5S", "6D 7D", "8C 9C"], rules="taiwan")) == dragon


@pytest.mark.parametrize(("leader", "bombs"), [("3C 4H 6H 8H TH", False), ("3C 4H", True)])
def test_the_planner_keeps_a_bomb_until_a_hand_is_short(leader, bombs):
    game = Game("taiwan", hands=[leader, "5C 9C 9D 9H 9S 3D 3H 4D 4S 6D 6S", "7C 7D JC QC KC", "8C 8D JD QD KD"])
    game.play("3C")
    assert (choice("planner", game).count("9") == 4) == bombs


# People publish figures against these choices. A baseline that plays otherwise needs a new name.
FROZEN = {
    "random": "8741370a3e086a7f",
    "greedy": "6795363bc9d39fd4",
    "smart": "931e76d8cac83c2c",
    "planner": "49a49aef0f11aea0",
    "ucb": "177eb321c125e736",
    "ismcts": "3afa521ef4bdc79e",
}


def digest(spec):
    tables = ["patwa", "taiwan-online", "charlesworth", *MIXES[:2]]
    size = 2 if spec in SEARCHERS else 40
    made = [choices(load(spec, rules, seed=1), rules, size) for rules in tables]
    return hashlib.sha256(repr(made).encode()).hexdigest()[:16]


@pytest.mark.parametrize("spec", FROZEN)
def test_choices_are_frozen(spec):
    assert digest(spec) == FROZEN[spec]


@pytest.mark.parametrize("spec", ["random", "ucb:rollouts=40", "ismcts:rollouts=40"])
def test_luck_comes_from_the_seed(spec):
    first, again, other = (choices(load(spec, seed=seed), "standard", 6) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("spec", LADDER)
def test_a_choice_does_not_depend_on_the_rest_of_the_batch(spec):
    agent = load(spec)
    for views, actions in played(agent, "standard", 4):
        assert agent.act(Views.of(list(views)[::-1], views.seeds[::-1])).tolist() == actions.tolist()[::-1]


@pytest.mark.parametrize("scoring", ["cards", "win", "taiwan", "places"])
@pytest.mark.parametrize("spec", ["planner", *SEARCHERS])
def test_finds_a_forced_win(spec, scoring):
    """Every opponent holds one card, so the 3 must go last."""
    game = game_after(["3D 5C 5H 2S", "4D", "8C", "KH"], rules=Rules(opening="free", scoring=scoring))
    while not game.over:
        game.play(choice(spec if game.turn == 0 else "greedy", game))
    assert game.view(0).counts[0] == 0
    assert game.scores[0] == max(game.scores)


def test_planner_keeps_to_its_split():
    hands = ["3D 9S TS JS QS QH KD AD", "4D 5C 6H 7S 8D JC KH", "4C 5D 6C 7D 8C 9D TC", "4H 5H 6D 7C 8H 9C TD"]
    assert choice("planner", game_after(hands, ["3D"])) == "JC"


def test_planner_answers_high_before_a_last_card():
    hands = ["3D 6S 7S 9S", "4D 6C 9H AS", "8C", "5H 6D 7C TD"]
    assert choice("planner", game_after(hands, ["3D"])) == "AS"


def is_big_break(hand, cards):
    before, taken = Counter(card[0] for card in hand), Counter(card[0] for card in cards)
    split = [before[rank] for rank in taken if taken[rank] < before[rank]]
    full_house = max(before.values()) >= 3 and sum(n >= 2 for n in before.values()) >= 2
    suits, suits_taken = Counter(card[1] for card in hand), Counter(card[1] for card in cards)
    runs = [RANKS[low : low + 5] for low in range(8) if set(RANKS[low : low + 5]) <= set(before)]
    return len(cards) <= 3 and (
        4 in split
        or (full_house and bool(split))
        or any(n >= 5 > n - suits_taken[suit] for suit, n in suits.items())
        or any(taken[rank] == before[rank] for run in runs for rank in run)
    )


def table_cost(hand, cards):
    if len(cards) == len(hand):
        return -1000
    two, big, small = (10, 20, 8) if len(hand) >= 11 else (5, 8, 4) if len(hand) >= 6 else (0, 4, 0)
    left = Counter(card[0] for card in hand if card not in cards)
    cost = sum(0.8 * RANKS.index(rank) - 4 + two * (rank == "2") for rank, _ in cards)
    cost += 6 * sum(left[rank] == 1 for rank in "34567")
    small_break = len(cards) == 1 and left[cards[0][0]] >= 2
    return round(cost + (big if is_big_break(hand, cards) else small * small_break), 1)


def plain_smart(view):
    plays = [play for play in view.legal if play.cards]
    if not plays:
        return "pass"
    best = min(plays, key=lambda play: table_cost(view.hand, play.cards))
    if len(plays) == len(view.legal):
        return str(best)
    under_bomb = view.to_beat.kind in ("quads", "straight_flush")
    if len(view.hand) >= 11 and sum(rank == "2" for rank, _ in best.cards) >= 2:
        return "pass" if table_cost(view.hand, best.cards) + 25 * under_bomb > 30 else str(best)
    return "pass" if under_bomb else str(best)


@pytest.mark.parametrize(("rules", "size"), [("patwa", 60), ("taiwan", 20), ({"players": 3, "bombs": True}, 20)])
def test_smart_follows_its_table_of_costs(rules, size):
    for views, actions in played(load("smart"), rules, size):
        for view, action in zip(views, actions, strict=True):
            assert str(view.play_of(int(action))) == plain_smart(view)


@pytest.mark.parametrize(
    ("lead", "hand", "answer"),
    [
        ("3D", "4D 4C 9H", "9H"),  # A 4 costs 0.8 − 4 + 6 for the one left, and the 9 costs 4.8 − 4.
        ("3D", "8D 9C TH JS QD KC", "8D"),  # Each card breaks a run, so the lowest is cheapest.
        ("3D", "8D 9C TH JS QD 2C", "8D"),  # 4 − 4 + 8, against 9.6 − 4 + 5.
        ("3D", "8D 8C 8H 9S 9D KC", "KC"),  # 8 − 4, against 4 − 4 + 8 for breaking the full house.
        ("3D 3C", "4D 8D 9C TH QS KD KC 2D 2C", "KD KC"),
        ("3D 3C", "4D 8D 9C TH QS KD AC 2D 2C", "2D 2C"),
        ("3D 3C", "4D 5C 8D 9C TH QS KD AC 3H 2D 2C", "pass"),  # 19.2 − 8 + 20 + 18 is above 30.
        ("3D 3C 3H 3S 4C", "9D 9C 9H 9S 5D", "pass"),  # Even with a winning answer.
    ],
)
def test_smart_in_worked_positions(lead, hand, answer):
    assert choice("smart", game_after([f"{lead} 6S", hand, "7D", "7C"], [lead])) == answer


@pytest.mark.parametrize(
    ("agent", "against", "wins", "wins_ci", "score", "score_ci"),
    [
        ("greedy", "random", 0.575, 0.031, 5.79, 0.54),
        ("smart", "random", 0.731, 0.027, 9.41, 0.58),
        ("smart", "greedy", 0.396, 0.030, 2.89, 0.55),
        ("greedy", "smart", 0.137, 0.021, -2.25, 0.40),
        ("random", "greedy", 0.055, 0.014, -3.69, 0.25),
        ("random", "smart", 0.022, 0.009, -5.36, 0.22),
    ],
)
def test_agrees_with_the_outside_figures(agent, against, wins, wins_ci, score, score_ci):
    result = evaluate(agent, against, "patwa", deals=4000, seed=0)
    assert abs(result.mean - score) < np.hypot(score_ci, result.ci95)
    assert abs(result.win_rate - wins) < wins_ci


@pytest.mark.parametrize(
    ("spec", "deals", "target"),
    [("planner", 500, 1.0), ("ucb:rollouts=100", 150, 1.0), ("ismcts:rollouts=100", 150, 1.5)],
)
def test_beats_smart(spec, deals, target):
    result = evaluate(spec, "smart", "patwa", deals=deals, seed=0)
    assert result.mean - result.ci95 > target


@pytest.mark.slow
@pytest.mark.parametrize("name", SEARCHERS)
def test_more_rollouts_are_stronger(name):
    gain = compare(f"{name}:rollouts=250", f"{name}:rollouts=10", "smart", "patwa", deals=250, seed=0)
    assert gain.mean > gain.ci95


@pytest.mark.parametrize("option", ["rollouts=0", "rollouts=1000001", "c=-0.1", "c=101", "c=nan"])
@pytest.mark.parametrize("name", SEARCHERS)
def test_options_have_limits(name, option):
    with pytest.raises(BigTwoError, match=f"{option.partition('=')[0]} must be"):
        load(f"{name}:{option}")


def test_baselines_never_import_torch():
    code = f"""
import sys
from bigtwo_agents import load
from bigtwo_env import Game
game = Game(seed=0)
for spec in {LADDER}:
    game.play(load(spec).choose(game.view(game.turn)))
sys.exit("torch" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
