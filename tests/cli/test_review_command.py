import json
from pathlib import Path

from bigtwo_cli.main import main
from bigtwo_env import write_records

DEAL = {"rules": "standard", "hands": ["4D 2S", "KH", "5C 9C JD", "6C 8H QS"], "leader": 0}
DEALS = [
    DEAL | {"plays": ["2S", "pass", "pass", "pass", "4D"]},
    DEAL | {"plays": ["4D", "KH"], "agents": ["[bold]Mei\x1b[2J", "b", "c", "d"]},
]


def test_json_lists_each_choice(capsys):
    write_records("deals.jsonl", DEALS)
    assert main(["review", "deals.jsonl", "--json"]) == 0
    rows = [
        [row[key] for key in ("line", "turn", "seat", "play", "best", "grade")]
        for row in json.loads(capsys.readouterr().out)
    ]
    assert rows == [[1, 1, 0, "2S", "2S", "good"], [2, 1, 0, "4D", "2S", "blunder"], [2, 2, 1, "KH", "KH", "good"]]


def test_the_text_gives_the_mistake_its_reasons_and_the_players(capsys):
    write_records("deals.jsonl", DEALS)
    assert main(["review", "deals.jsonl", "--line", "2", "--seat", "0"]) == 0
    text = capsys.readouterr().out
    assert "Line 2, turn 1, seat 0 ([bold]Mei" in text
    assert "best    2S  (nothing can beat this" in text
    assert "agreement" in text
    assert "no interval unless a player has 10 different deals" in text
    assert "\x1b" not in text


def test_deals_that_share_a_line_are_numbered(capsys):
    Path("deals.json").write_text(json.dumps(DEALS), encoding="utf-8")
    assert main(["review", "deals.json"]) == 0
    assert "Deal 2, turn 1" in capsys.readouterr().out


def test_a_line_without_a_deal_is_refused(capsys):
    write_records("deals.jsonl", DEALS)
    assert main(["review", "deals.jsonl", "--line", "3"]) == 2
    assert "no deal on line 3" in capsys.readouterr().err


def test_a_mistake_names_its_file_if_there_are_several(capsys):
    write_records("a.jsonl", DEALS[:1])
    write_records("b.jsonl", DEALS[1:])
    assert main(["review", "a.jsonl", "b.jsonl"]) == 0
    assert "b.jsonl, line 1, turn 1" in capsys.readouterr().out
