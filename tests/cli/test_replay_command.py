import json

import pytest

from bigtwo_cli.main import main

DEAL = {"rules": {"players": 2}, "hands": ["3D 9S", "4C 5H KD"], "plays": ["3D", "4C", "9S"]}
WRONG = DEAL | {"plays": ["3D", "KD", "9S"]}


@pytest.fixture
def replay(tmp_path, capsys):
    def run(records, *flags):
        (path := tmp_path / "deals.jsonl").write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
        return main(["replay", str(path), *flags]), *capsys.readouterr()

    return run


def test_deals_are_shown_and_counted(replay):
    status, out, _ = replay([DEAL, DEAL | {"plays": ["3D"]}])
    assert status == 0
    for part in ("seat 1: 4C 5H KD", "3. seat 0  9S", "scores: +2 -2", "seat 1 to move", "2 deals", "1 unfinished"):
        assert part in out


def test_quiet_only_checks(replay):
    assert replay([DEAL], "--quiet")[:2] == (0, "1 deal checked, none wrong\n")


def test_a_wrong_deal_is_named_by_line_and_turn(replay):
    status, out, err = replay([DEAL, WRONG], "--quiet")
    assert (status, out) == (2, "")
    assert "deals.jsonl, line 2: turn 3: 9S (single) does not beat KD (single)" in err


def test_one_line_can_be_picked(replay):
    status, out, _ = replay([WRONG, DEAL, WRONG], "--line", "2")
    assert (status, out.count("Line"), out.startswith("Line 2")) == (0, 1, True)
    assert "no deal on line 5" in replay([DEAL], "--line", "5")[2]


def test_the_deals_of_an_array_are_named_by_their_number(replay):
    status, out, err = replay([[DEAL, DEAL, WRONG]], "--line", "1")
    assert (status, out.count("Line 1, item")) == (2, 2)
    assert "deals.jsonl, line 1, item 3: turn 3" in err


def test_an_empty_or_missing_file_is_a_mistake(replay, tmp_path, capsys):
    assert replay([])[0] == 2
    assert main(["replay", str(tmp_path / "missing.jsonl")]) == 2
    assert "cannot read" in capsys.readouterr().err


def test_names_stay_text(replay):
    out = replay([DEAL | {"agents": ["\x1b[2J[red]", "小明"]}])[1]
    assert "(\\x1b[2J[red])" in out
    assert "(小明)" in out


def test_a_seat_may_have_no_name(replay):
    status, out, _ = replay([DEAL | {"agents": [None, "Bob "]}])
    assert (status, out.count("  ("), "(Bob)" in out, "None" in out) == (0, 1, True, False)


def test_a_models_replies_are_shown_as_text_under_their_turn(replay):
    out = replay([DEAL | {"replies": [{"turn": 2, "texts": ["Hm\x1b[2J\nPlay: 2S", ""], "valid": False}]}])[1]
    shown = [line.strip() for line in out.partition("2. seat 1  4C\n")[2].splitlines()]
    assert shown[:3] == ["> Hm\\x1b[2J", "> Play: 2S", "> (no reply)"]
    assert shown[3].startswith("No legal play could be read")
