"""Real histories, written in many styles, must be read rightly or refused as ambiguous. A longer run prints how often:

BIGTWO_HISTORIES=10000 pytest -s tests/env/test_history.py -k real_history
"""

import json
import os
import re
from random import Random

import pytest

from bigtwo_agents import advise
from bigtwo_env import BigTwoError, Game, NotationError
from random_tables import play_on, random_options

HAND = "4H 5D 5S 7C 8H 9D TS JC QD KH AS 2C 2S"
HISTORIES = int(os.environ.get("BIGTWO_HISTORIES", 400))


def read_position(rules, hand, history, shown=None):
    """The view that an adviser is given."""
    asked = []
    advise(hand, history, shown=shown, rules=rules, agent=lambda view: asked.append(view) or view.legal[0])
    return asked[0]


def written(view):
    return "; ".join(str(play) for _, play in view.history)


def read(history, hand=HAND, rules="standard"):
    return written(read_position(rules, hand, history))


@pytest.mark.parametrize(
    "history",
    [
        "3D,3C; pass",
        "3D、3C，pass",
        "3D，3C；過",
        "3D,3C\npass",
        "3D, 3C\r\npass\r\n",
        "3D,3C, pass",
        "3D/3C, pass",
        "3D|3C,pass",
        "3D,3C|pass",
        "3D, 3C / pass",
        "3D,3C\tpass",
        "3D 3C -> pass",
        "3D 3C. Pass.",
        "3D + 3C, skip",
        "3D - 3C, pass",
        "3D 3C, -",
        "- 3D 3C\n- pass",
        "3d3c pass",
        "[3D, 3C], pass",
        "[3D, 3C] []",
        "(3D,3C)(pass)",
        "[['3D', '3C'], []]",
        "(('3D', '3C'), ())",
        "['3D, 3C', '']",
        '"3D,3C","pass"',
        "[♦3] [♣3]\n{Pass}",
        "【方块三、梅花三】【要不起】",
        "three of diamonds and three of clubs, passes",
        ["3D,3C", "pass"],
        [["3D", "3C"], []],
    ],
    ids=ascii,
)
def test_a_pair_and_a_pass_are_read_however_they_are_written(history):
    legal = {str(advice.play) for advice in advise(HAND, history, agent="greedy")}
    assert legal == {"5D 5S", "2C 2S", "pass"}
    assert read(history) == "3D 3C; pass"


@pytest.mark.parametrize(
    ("history", "turns"),
    [
        *((text, "") for text in ("[]", "", " \n", "[ ]")),
        *((text, "3D 3C") for text in ("3D 3C", "3D  3C", "[3D 3C]", "[[3D, 3C]]", "['3D, 3C']", "3D,3C;", "3D-3C")),
        *((text, "3D; 3C") for text in ("3D, 3C", "3D，3C", "3D; 3C", "3D\n3C", "3D | 3C", "3D / 3C", "[[3D], [3C]]")),
        (["3D", "3C"], "3D; 3C"),
        ("['3D', '6C', 'pass']", "3D; 6C; pass"),
        ("['3D', '3C', 'pass']", "3D; 3C; pass"),
        ("3D,3C,pass", "3D; 3C; pass"),
        ("3D;3C, pass", "3D; 3C; pass"),
        ("3D, 4C; 6H", "3D; 4C; 6H"),
        ("3D 4C pass", "3D; 4C; pass"),
        ("3D 3C 4D 4S pass", "3D 3C; 4D 4S; pass"),
        ("3D,4C,5H,6S,7D,pass", "3D 4C 5H 6S 7D; pass"),
        ("[♦3] - [♣3]", "3D 3C"),
        ("[3D,3C] pass pass", "3D 3C; pass; pass"),
        ("3D, 4C, 5H, 6S, 7D", "3D 4C 5H 6S 7D"),
        ("♦3,4,6,7,8, pass", "3D 4D 6D 7D 8D; pass"),
        ("3D,,5C", "3D; pass; 5C"),
        ("3D, , 5C", "3D; pass; 5C"),
        ("3D 4C -", "3D; 4C; pass"),
        ("3D,3C,,", "3D; 3C; pass"),
        ("3D,,", "3D; pass; pass"),
        ("3D,4C,", "3D; 4C"),
        ("3D,\n4C,\n", "3D; 4C"),
        ("|3D||5C|", "3D; pass; 5C"),
        (["3D", "", "5C"], "3D; pass; 5C"),
    ],
    ids=ascii,
)
def test_a_history_is_divided_into_its_turns(history, turns):
    assert read(history, HAND if turns else HAND.replace("4H", "3D")) == turns


def test_the_size_of_the_hand_tells_what_is_meant():
    twelve = HAND.removesuffix(" 2S")
    assert read("3D,4C,6H,6S,", twelve) == "3D; 4C; 6H; 6S"
    assert read("3D,4C,6H,", twelve) == "3D; 4C; 6H; pass"
    assert read("3D,,5C,", twelve) == "3D; pass; 5C; pass"
    assert read("3D,,,,4D,4C,") == "3D; pass; pass; pass; 4D; 4C; pass"
    assert read("3D,4C,,6H") == "3D; 4C; 6H"
    assert read("3D, 4C, 5H, 6S, 7D", twelve) == "3D; 4C; 5H; 6S; 7D"


@pytest.mark.parametrize("hand", ["3S-7S", "♠3-7"])
def test_the_size_of_the_hand_tells_a_range_from_two_cards(hand):
    assert read_position({"hand_size": 2}, hand, "3D").hand == ("3S", "7S")


def test_a_range_in_a_history_is_a_run():
    assert read("♦3-7, pass", HAND.replace("5D", "5H")) == "3D 4D 5D 6D 7D; pass"


@pytest.mark.parametrize(
    ("history", "first", "second"),
    [
        *((text, "3D 3C", "3D; 3C") for text in ("['3D', '3C']", "[3D, 3C]", "3D,3C", "3D、3C", "3D/3C", "[♦3] [♣3]")),
        ("3D 3C pass", "3D 3C; pass", "3D; 3C; pass"),
        ("3D | 3C, pass", "3D 3C; pass", "3D; 3C; pass"),
        ("3D\n\n5C", "3D; 5C", "3D; pass; 5C"),
        (["3D", "4C", ""], "3D; 4C", "3D; 4C; pass"),
    ],
    ids=ascii,
)
def test_two_legal_readings_are_both_named(history, first, second):
    with pytest.raises(NotationError, match="ambiguous") as refusal:
        advise(HAND, history, agent="greedy")
    assert set(re.findall("'(.*?)'", str(refusal.value))) == {first, second}


@pytest.mark.parametrize(
    ("history", "cause"),
    [
        ("3D,3C; 4D,4X", "turn 2: 'X'"),
        ("3D, 4C, 6X", "turn 3: 'X'"),
        ("3D 3C, 4D 6S", "turn 2: 4D 6S is not a play"),
        ("3D 4C, 6S", "turn 1: 3D 4C is not a play"),
        ("3D - 5C", "turn 1: 3D 5C is not a play"),
        ("(3D 3C) - (4D 4S)", "turn 1: .* is not a play"),
        ("3♦-7♦", "ambiguous"),
        ("3D, ♠K (3)", "has no suit"),
        pytest.param("3D," * 4000, "limited to 10,000 characters", id="long"),
        pytest.param("[3D, " * 1900, "limited to 16 different separators", id="nested"),
        pytest.param("pass " * 1900, "fewer than 208 turns", id="passes"),
    ],
    ids=ascii,
)
def test_a_refusal_names_the_cause(history, cause):
    with pytest.raises(BigTwoError, match=cause):
        read(history)


def test_the_search_for_a_reading_has_a_limit():
    pairs = " ".join(f"{rank}{suits[0]} {rank}{suits[1]} pass" for rank in "3456789TJQKA" for suits in ("DC", "HS"))
    with pytest.raises(NotationError, match="too many readings"):
        read(f"{pairs} 3X", "2S", {"players": 2, "hand_size": 26})


RANK_NAMES = ["three 三", "four 四", "five 五", "six 六", "seven 七", "eight 八", "nine 九", "ten 十"]
RANK_NAMES = dict(zip("3456789TJQKA2", [*RANK_NAMES, "jack J", "queen Q", "king K", "ace A", "two 二"], strict=True))
SUIT_NAMES = {"D": "♦ diamonds 方块", "C": "♣ clubs 梅花", "H": "♥ hearts 紅心", "S": "♠ spades 黑桃"}
SPELLINGS = ["{r}{s}", "{n}{sign}", "{sign}{z}", "{s}{n}", "{word} of {name}", "{n}_{name}", "{zh}{number}"]
PASSES = ["pass", "Pass", "p", "skip", "過", "要不起", "-", "[]", "{Pass}"]
BETWEEN_CARDS = [" ", "", "+", " & ", "、", ",", "/", ", "]
BETWEEN_TURNS = [", ", "，", " | ", " / ", "; ", ";", " -> ", "\n", "\r\n"]


def spell(card, spelling):
    (word, number), (sign, name, zh) = RANK_NAMES[card[0]].split(), SUIT_NAMES[card[1]].split()
    names = {"word": word, "number": number, "sign": sign, "name": name, "zh": zh}
    return spelling.format(r=card[0], s=card[1], n=card[0].replace("T", "10"), z=card[0].replace("T", "0"), **names)


def real_position(rng):
    """The view of a seat to move, somewhere in a deal under random rules."""
    while True:
        game = Game(random_options(rng), seed=rng.randrange(10**9))
        if not play_on(game, rng, rng.choice([1, 2, 3, 4, rng.randrange(12), rng.randrange(80)])).over:
            return game.view(game.turn)


def write(plays, rng):
    """With one separator for cards, a stronger one for turns, and any brackets and spellings."""
    inner, brackets = rng.choice(BETWEEN_CARDS), rng.choice(["  ", "  ", "  ", "[]", "()", "{}", "''", "“”", "【】"])
    spellings = rng.sample(SPELLINGS, 3) if inner else [rng.choice(SPELLINGS[:4])]
    outer = BETWEEN_TURNS[2 * (inner == ", ") :] + [",", "|", "\t"] * (inner in BETWEEN_CARDS[:5])
    if brackets.strip():
        outer += [" ", ",", ", "]
    outer, passes = rng.choice(outer), rng.choice(PASSES)
    turns = [inner.join(spell(card, rng.choice(spellings)) for card in play.cards) or passes for play in plays]
    text = outer.join(f"{brackets[0]}{turn}{brackets[1]}".strip() for turn in turns)
    if len(plays) == 1 and inner == ", " and not brackets.strip():
        return f"{text};"  # Commas with spaces, and nothing stronger, are the documented way to separate turns.
    return rng.choice(["{}", "{}", " {}\n", "[{}]"]).format(text)


def write_plainly(plays, rng):
    """As most people and programs do."""
    cards = [list(play.cards) for play in plays]
    if rng.random() < 0.25:
        return rng.choice([repr, json.dumps])(rng.choice([cards, list(map(str, plays))]))
    inner, outer = rng.choice([(" ", ", "), (" ", "; "), (" ", "\n"), (" ", " | "), ("", ", "), (",", "; ")])
    return outer.join(inner.join(play) or "pass" for play in cards)


def write_carelessly(plays, rng):
    """With spaces alone, or with empty fields for the passes."""
    if len(plays) > 2 and rng.random() < 0.5 and any(not play.cards for play in plays):
        return " ".join(map(str, plays))
    shown = sum(not play.cards for play in plays) > 1 or all(play.cards for play in plays[-1:])
    return rng.choice([",", ", ", "; "]).join(" ".join(play.cards) if shown else str(play) for play in plays)


@pytest.mark.parametrize(("writer", "most_refused"), [(write, 0.05), (write_plainly, 0.02), (write_carelessly, 0.1)])
def test_a_real_history_is_read_rightly_or_refused(writer, most_refused):
    rng, refused = Random(0), 0
    for _ in range(HISTORIES // 8):
        view = real_position(rng)
        for _ in range(8):
            text = writer([play for _, play in view.history], rng)
            try:
                assert written(read_position(view.rules, view.hand, text, view.shown)) == written(view), text
            except BigTwoError as error:
                assert "history is ambiguous" in str(error), text
                refused += 1
    print(f"{refused} of {HISTORIES} refused")
    assert refused <= most_refused * HISTORIES
