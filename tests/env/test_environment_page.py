"""Holds the tables of docs/environment.md to what the environment does."""

import re
from collections import Counter
from math import comb
from pathlib import Path

import numpy as np
import pytest

import bigtwo_env
from bigtwo_env.engine.observation import SEAT_FIELDS, TABLE_FIELDS
from bigtwo_env.engine.tables import KINDS

PAGE = (Path(__file__).parents[2] / "docs" / "environment.md").read_text(encoding="utf-8")
DECK = [rank + suit for rank in "3456789TJQKA2" for suit in "DCHS"]
HANDS = ["3D 9H KS", "4D 5C 5H", "6D 7C 2S", "8D JC JH"]
RUNS = 9
FORMULAS = {
    "pass": 1,
    "single": 52,
    "pair": 13 * comb(4, 2),
    "triple": 13 * comb(4, 3),
    "straight": RUNS * (4**5 - 4),
    "flush": 4 * (comb(13, 5) - RUNS),
    "full_house": 13 * comb(4, 3) * 12 * comb(4, 2),
    "quads": 13 * 48,
    "straight_flush": RUNS * 4,
}


def table(heading):
    """The rows under the header that starts so, each as its first cell's name and its other cells."""
    (text,) = [block for block in PAGE.split("\n\n") if block.startswith(f"| {heading} |")]
    rows = [[cell.strip() for cell in line.strip("|").split("|")] for line in text.splitlines()[2:]]
    return {name.strip('`"'): cells for name, *cells in rows}


def number(cell):
    return int(cell.replace(",", ""))


def field(observation, name, seat=None):
    """The entries that are set in a field, found by the page alone."""
    if seat is None:
        start, size = map(number, table("field")[name][:2])
    else:
        first, all_seats = map(number, table("field")["seats"][:2])
        start, size = map(number, table("seat field")[name][:2])
        start += first + seat * all_seats // 4
    return np.flatnonzero(observation[start : start + size]).tolist()


def cards(text):
    return [DECK.index(card) for card in text.split()]


def after(*plays):
    env = bigtwo_env.env(render_mode="ansi")
    env.reset(options={"hands": HANDS})
    for play in plays:
        env.step(env.game.view(0).action_of(play))
    return env


@pytest.mark.parametrize("actions", ["plays", "cards"])
def test_the_sizes_of_the_spaces(actions):
    env = bigtwo_env.env(actions=actions)
    sizes = [env.action_space("player_0").n, len(env.observe("player_0")["observation"]), len(env.state())]
    assert list(map(number, table("`actions`")[actions])) == sizes


def test_each_kind_of_play_is_counted_as_its_formula_says():
    env = bigtwo_env.env()
    view = env.game.view(0)
    kinds = [view.play_of(action).kind for action in range(env.action_space("player_0").n)]
    assert Counter(kinds) == FORMULAS
    assert list(table("kind")) == list(FORMULAS)
    for kind, (first, count, formula) in table("kind").items():
        assert number(first) == kinds.index(kind)
        assert number(count) == FORMULAS[kind] == eval(formula.replace("×", "*").replace("−", "-"))


@pytest.mark.parametrize(("heading", "fields"), [("field", TABLE_FIELDS), ("seat field", SEAT_FIELDS)])
def test_the_fields_are_the_engines_and_leave_no_gap(heading, fields):
    rows, end = table(heading), 0
    assert [(name, number(size), meaning) for name, (_, size, meaning) in rows.items()][: len(fields)] == list(fields)
    for start, size, _ in rows.values():
        assert number(start) == end
        end += number(size)
    whole = {"field": number(table("`actions`")["cards"][1]), "seat field": number(table("field")["seats"][1]) // 4}
    assert end == whole[heading]
    assert ", ".join(f"`{kind}`" for kind in KINDS) in PAGE


def test_the_page_is_enough_to_read_an_observation():
    seen = after("3D", "pass", "6D").observe("player_3")["observation"]
    assert field(seen, "hand") == cards("8D JC JH")
    assert field(seen, "rank_counts") == [4 * 5, 4 * 8, 4 * 8 + 1]
    assert (field(seen, "to_beat"), field(seen, "to_beat_kind")) == (cards("6D"), [1])
    assert [len(field(seen, "count", seat)) for seat in range(4)] == [3, 2, 3, 2]
    assert field(seen, "passed_on", 2) == [0]
    for flag, holder in {"to_move": 0, "opened": 1, "passed": 2, "owns_trick": 3}.items():
        assert [seat for seat in range(4) if field(seen, flag, seat)] == [holder]


def test_the_last_play_is_the_latest_and_not_the_first():
    env = after("3D", "4D", "6D", "8D", "9H")
    for agent, steps in (("player_0", 0), ("player_1", 3)):
        seen = env.observe(agent)["observation"]
        assert field(seen, "last_play", steps) == cards("9H")
        assert field(seen, "played", steps) == cards("3D 9H")


def test_the_printed_table_is_what_the_example_prints(capsys):
    code, printed = re.search(
        r"```python\n(env = bigtwo_env.env\(render.*?)```\n\n```text\n(.*?)```", PAGE, re.S
    ).groups()
    exec(code, {"bigtwo_env": bigtwo_env})
    assert capsys.readouterr().out == printed


def test_the_listed_examples_exist():
    scripts = {path.name for path in (Path(__file__).parents[2] / "examples").glob("*.py")}
    assert set(table("script in `examples/`")) <= scripts
