import io
import json
from itertools import accumulate
from pathlib import Path

import pytest

from bigtwo_cli.main import main
from bigtwo_env import Game, Match, read_records, replay

HAND = "4C 5D 5H 7S 8D 9C TD JH QS KD KH AC 2S"
LEADS = next(seed for seed in range(99) if Game(seed=seed).turn == 0)


@pytest.fixture
def play(monkeypatch, capsys):
    def typing(*lines, rules="standard", seed=LEADS, flags=()):
        typed = b"\n".join(line if isinstance(line, bytes) else line.encode() for line in lines)
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(typed), encoding="utf-8"))
        args = ["--against", "greedy", "--hints", "planner", "--rules", rules, "--seed", str(seed), "--record", "mine"]
        assert main(["play", *args, *flags]) == 0
        return " ".join(capsys.readouterr().out.split()), list(read_records("mine"))

    return typing


def test_mistakes_are_explained_and_asked_again(play):
    missing = Game(seed=LEADS).view(1).hand[0]
    shown, (record,) = play("3X", missing, "pass", "undo", "hint", "plays", "方塊3", "quit")
    for words in ("neither a rank nor a suit", f"does not hold {missing}", "may not pass", "nothing to undo", "100%"):
        assert words in shown
    assert record["plays"][0] == "3D"
    assert not replay(record).over


def test_a_line_in_another_encoding_is_asked_for_again(play):
    shown, (record,) = play("過".encode("gbk"), "3D", "quit")
    assert "unreadable characters" in shown
    assert record["plays"][0] == "3D"


@pytest.fixture
def lead(play):
    """Leads from the hand 3D 3S 4D 5D 6H 7D 9D 9C 9H TD TC QD KS."""
    Path("free.toml").write_text('opening = "free"', encoding="utf-8")
    return lambda *lines: play(*lines, rules="free.toml", seed=3316)


@pytest.mark.parametrize(
    ("typed", "meant"), [("33", "3D 3S"), ("9 9 9", "9D 9C 9H"), ("99933", "3D 3S 9D 9C 9H"), ("Q", "QD")]
)
def test_ranks_alone_make_the_one_play_that_they_allow(lead, typed, meant):
    assert lead(typed)[1][0]["plays"][0] == meant


@pytest.mark.parametrize(
    ("typed", "answer"),
    [
        ("34567", "may be 3D 4D 5D 6H 7D or 3S 4D 5D 6H 7D"),
        ("3-7", "may be 3D 4D 5D 6H 7D or 3S 4D 5D 6H 7D"),
        ("99", "may be 9D 9C or 9D 9H or 9C 9H"),
        ("KK", "none of your legal plays has the ranks K K"),
        ("q", "Type quit to leave, or Q to play a queen"),
    ],
)
def test_ranks_with_no_single_reading_are_asked_for_again(lead, typed, answer):
    shown, (record,) = lead(typed, "QD")
    assert answer in shown
    assert record["plays"][0] == "QD"


def test_undo_goes_back_to_the_last_choice(play):
    _, (record,) = play("3D", "UNDO")
    assert record["plays"] == []


def test_the_score_runs_on_from_deal_to_deal(play, tmp_path):
    (tmp_path / "short.toml").write_text("hand_size = 1", encoding="utf-8")
    games = [Game("short.toml", seed=seed) for seed in (0, 1, 2)]
    lines = [line for game in games for line in [*game.view(0).hand * (game.turn == 0), "y"]]
    shown, records = play(*lines[:-1], "n", rules="short.toml", seed=0)
    scores = [replay(record).scores[0] for record in records]
    assert len(scores) == 3
    assert f"you {scores[-1]:+} {sum(scores):+}" in shown
    assert records[0]["agents"] == ["you", "greedy", "greedy", "greedy"]


def test_advise_prints_json_best_first(capsys):
    assert main(["advise", "--hand", HAND, "--history", "3D 3H，過", "--agent", "greedy", "--json"]) == 0
    best = json.loads(capsys.readouterr().out)[0]
    assert (best["play"], best["probability"]) == ("5D 5H", 1)


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_advise_shows_what_it_read_apart_from_its_advice(capsys, flags):
    assert (
        main(["advise", "--hand", HAND, "--history", "3h,3d; p", "--rules", "Pagat", "--agent", "greedy", *flags]) == 0
    )
    out, err = capsys.readouterr()
    for part in (
        "Rules: pagat",
        "History: 3D 3H; pass",
        "seat 0: 11",
        "seat 2 (you): 13",
        HAND,
        "To beat: 3D 3H (pair)",
    ):
        assert part in " ".join(err.split())
    assert "3D" not in out


def test_advise_names_the_turn_of_an_impossible_history(capsys):
    assert main(["advise", "--hand", HAND, "--history", "3D, 6C, 4D"]) == 2
    assert "turn 3: 4D (single) does not beat 6C" in capsys.readouterr().err


@pytest.fixture
def match(play):
    """Plays a match in which the person tries to pass, and then each card, until one is accepted."""
    tries = ["pass", *(rank + suit for rank in "3456789TJQKA2" for suit in "DCHS")]
    return lambda *flags: play(*tries * 200, flags=flags)


def test_each_winner_leads_the_next_deal_of_a_match(match):
    shown, records = match("--winner-leads", "--deals", "4")
    winners = [record["scores"].index(max(record["scores"])) for record in records]
    assert [replay(record).view(0).leader for record in records] == [None, *winners[:3]]
    for words in ("Deal 4 of 4", "The last winner leads", "The match is over"):
        assert words in shown


def test_a_match_ends_when_a_total_reaches_the_target(match):
    shown, records = match("--target", "30")
    totals = [list(accumulate(record["scores"][seat] for record in records)) for seat in range(4)]
    *earlier, last = map(max, zip(*totals, strict=True))
    assert max(earlier) < 30 <= last
    assert f"Winner, with +{last}" in shown
    assert not any(record["leader"] is not None for record in records)


def test_the_table_keeps_the_sheet_of_penalties_of_the_same_match_in_python(match):
    shown, records = match("--tally", "penalties", "--target", "25", "--winner-leads")
    same = Match(seed=LEADS, target=25, winner_leads=True, tally="penalties")
    for record in records:
        if same.game.over:
            same.next_deal()
        for play in record["plays"]:
            same.game.play(play)
        assert same.game.record()["hands"] == record["hands"]
    assert len(records) > 1
    assert same.over
    assert f"with {min(same.totals)}: " in shown


@pytest.mark.parametrize("flag", ["--deals", "--target"])
def test_a_match_that_could_not_begin_is_refused(flag, capsys):
    assert main(["play", flag, "0", "--record", "mine"]) == 2
    assert f"{flag[2:]} must be a whole number of 1 or more" in capsys.readouterr().err
    assert not Path("mine").exists()


def test_advice_takes_a_free_lead(capsys):
    assert main(["advise", "--hand", HAND, "--history", "6D", "--agent", "greedy", "--free-lead"]) == 0
    assert "Free lead:  seat 0" in capsys.readouterr().err


def test_the_table_marks_the_next_seat_and_last_cards_and_labels_its_hints(play):
    Path("short.toml").write_text("hand_size = 1", encoding="utf-8")
    seed = next(seed for seed in range(99) if Game("short.toml", seed=seed).turn == 0)
    shown, _ = play("hint", "quit", rules="short.toml", seed=seed)
    assert "1 greedy: 1 (next, one card!); 2 greedy: 1 (one card!)" in shown
    assert "Hints of planner: each percentage is how much it prefers the play" in shown
