"""Records as players and other programs have them."""

import json
import pickle
from pathlib import Path
from random import Random

import numpy as np
import pytest

from bigtwo_agents import review, transitions
from bigtwo_cli.main import main
from bigtwo_env import BigTwoError, Game, read_records, replay, write_records
from oracle import Table
from random_tables import play_on, random_deck, random_leader, random_options

DEAL = {"rules": {"players": 2}, "hands": ["3D QH AS", "4C 5H KD 2S"], "plays": ["3D", "4C", "QH", "KD", "AS"]}
WON = DEAL | {"scores": [2, -2]}
WRONG = DEAL | {"plays": ["3D", "KD", "QH"]}


def known_to(record, *seats):
    return record | {"hands": [hand if seat in seats else None for seat, hand in enumerate(record["hands"])]}


def finished(rules="standard", seed=0, leader=None):
    return play_on(Game(rules, seed, leader=leader), Random(seed))


@pytest.fixture
def run(capsys):
    def command(name, lines, *flags):
        text = "\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)
        Path("deals.jsonl").write_text(text, "utf-8")
        return main([name, "deals.jsonl", *flags]), *capsys.readouterr()

    return command


def test_under_any_rules_the_known_hands_give_their_seats_the_views_of_the_whole_record():
    rng, read = Random(3), 0
    for _ in range(120):
        table = Table(**(options := random_options(rng)))
        hands, shown = table.deal(random_deck(rng), leader := random_leader(rng, table.players))
        game = play_on(Game(options, hands=hands, shown=shown, leader=leader), rng, rng.choice([20, 1000, 1000]))
        seats = rng.sample(range(table.players), rng.randrange(1, table.players))
        record = known_to(game.record(), *seats)
        if leader is None and not any(play.cards for seat, play in game.view(0).history if seat in seats):
            continue  # It may be unclear who opened.
        partly, read = replay(record), read + 1
        assert [partly.view(seat) for seat in seats] == [game.view(seat) for seat in seats]
        assert (partly.scores, partly.record()) == (game.scores, record)
    assert read > 100


def test_an_unknown_hand_is_never_made_up():
    game = finished("taiwan-online", 3)
    partly = pickle.loads(pickle.dumps(replay(known_to(game.record(), 1) | {"scores": None})))
    assert (partly.over, partly.scores, partly.copy().record()["hands"].count(None)) == (True, None, 3)
    with pytest.raises(BigTwoError, match="the hand of seat 0 is not known"):
        partly.view(0)


@pytest.mark.parametrize("rules", ["standard", "taiwan-online"])
def test_scores_that_the_counts_rule_out_are_refused(rules):
    record = known_to(finished(rules, 3).record(), 1)
    with pytest.raises(BigTwoError, match="the scores are stated as"):
        replay(record | {"scores": [3 * score for score in record["scores"]]})


@pytest.mark.parametrize(
    ("plays", "cause"),
    [
        (["3D"], "seat 1 or seat 2 or seat 3 may have opened"),
        (["3D", "4C", "4C"], "turn 3: seat . cannot hold 4C"),
        (["3D", "KD", "QH"], "turn 3: QH .single. does not beat"),
        (["4C"], "must include 3D"),
    ],
)
def test_unknown_hands_do_not_excuse_everything(plays, cause):
    with pytest.raises(BigTwoError, match=cause):
        replay({"rules": "standard", "hands": ["S56789 H56789 DTJQ", None, None, None], "plays": plays})


def test_one_known_hand_gets_the_grades_and_the_rows_of_the_whole_record():
    record = finished({"base": "taiwan-online", "hand_size": 6}, 2).record()
    whole, own = review(record, seat=1), review(known_to(record, 1))
    assert own.choices == whole.choices != []
    assert own.players[0]["score"] == whole.players[0]["score"]
    rows, own_rows = transitions([record], seats=[1]), transitions([known_to(record, 1)])
    for name in ("observations", "actions", "rewards"):
        assert np.array_equal(getattr(rows, name), getattr(own_rows, name))
    with pytest.raises(BigTwoError, match="no record gives the hand"):
        review(known_to(record, 1), seat=0)


def test_the_stored_records_with_unknown_hands_open():
    games = list(map(replay, read_records(Path(__file__).parents[1] / "stored/records-2-unknown-hands.jsonl")))
    assert [(game.scores, game.view(1).hand) for game in games] == [((4, -4), ("5H", "2S")), (None, ("5H", "2S"))]


def as_object(card):
    rank = {"Q": "Queen", "K": 13, "A": "ACE"}.get(card[0], card[0])
    return {"Rank": rank, "suit": {"D": "Diamonds", "C": "c", "H": "♥", "S": "SPADES"}[card[1]], "image": "1.png"}


@pytest.mark.parametrize(
    "written",
    [
        {"hands": ["diamond3 heart12 spade1", "club4 heart5 diamond13 spade2"]},
        {"hands": [["3D", "12H", "14S"], "4c,5h,13d,15s"], "plays": ["3D", "4C", "12 of hearts", "13♦", ["14S"]]},
        {"hands": [list(map(as_object, hand.split())) for hand in DEAL["hands"]]},
        {"plays": [[as_object("3D")], *map(as_object, DEAL["plays"][1:])]},
        {"scores": [0, 2]},
        {"scores": [0, -2]},
        {"plays": [*DEAL["plays"], "pass", []]},
    ],
    ids=str,
)
def test_other_ways_to_write_a_deal_give_the_same_deal(written):
    assert replay(WON | written).record() == replay(WON).record()


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ({"hands": ["D345 H12", "2S"]}, "12 may be the rank Q, or the ranks A and 2"),
        ({"hands": [[{"rank": 3, "suit": 0}], "2S"]}, "number the suits in different orders"),
        ({"hands": [[{"rank": 0, "suit": "D"}], "2S"]}, "is not a card"),
        ({"hands": [[{"rank": "3"}], "2S"]}, "is not a card"),
        ({"hands": [None, None]}, "at least one must be known"),
        ({"scores": [2, 0]}, r"the plays give \[2, -2\], or the penalties \[0, 2\]"),
        ({"plays": [*DEAL["plays"], "pass", "2S"]}, "turn 7: the deal is over"),
    ],
)
def test_what_has_two_readings_or_none_is_refused(written, cause):
    with pytest.raises(BigTwoError, match=cause):
        replay(WON | written)


def test_penalties_are_settled_as_the_rules_say():
    game = finished({"scoring": "pagat", "settlement": "pairwise", "twos_double": True}, 1)
    owed = [Table(scoring="pagat", twos_double=True).penalty(game.view(seat).hand, None) for seat in range(4)]
    assert replay(game.record() | {"scores": owed}).scores == game.scores
    assert replay(known_to(game.record(), 2) | {"scores": owed}).scores == game.scores


@pytest.mark.parametrize("rules", ["hong-kong", {"players": 3}, {"players": 2}], ids=str)
@pytest.mark.parametrize("seats", [range(4), [0]], ids=["whole", "one hand"])
def test_the_first_play_gives_the_leader_only_if_the_winner_leads(run, rules, seats):
    leader = (Game(rules, 5).turn + 1) % 2
    record = known_to(finished(rules, 5, leader).record(), *seats)
    assert replay(record | {"leader": None}, winner_leads=True).record() == record
    status, _, err = run("replay", [record | {"leader": None}])
    assert (status, "--winner-leads" in err) == (2, True)
    assert f"free lead: seat {leader}" in run("replay", [WON, record | {"leader": None}], "--winner-leads")[1]


@pytest.mark.parametrize("command", ["replay", "review"])
def test_each_bad_deal_is_named_and_the_others_are_done(run, command):
    cut, twice = json.dumps(WON)[:50], json.dumps(WON)[:-1] + ', "plays": []}'
    lines = [WRONG, cut, WON, {"rules": "standard"}, twice, WON]
    status, out, err = run(command, lines)
    assert [f"line {line}:" in err for line in range(1, 7)] == [True, True, False, True, True, False]
    assert (status, "4 of 6 deals are bad" in err) == (2, True)
    assert ("Line 3" in out and "Line 6" in out) or "of 8 choices" in out
    status, out, err = run(command, lines, "--skip-bad")
    assert (status, "4 of 6 deals are bad and left out" in out + err) == (0, True)
    assert run(command, [WRONG], "--skip-bad")[0] == 2


@pytest.mark.parametrize("read", [transitions, review])
def test_in_python_bad_deals_are_counted_and_refused_unless_skipped(read, capsys):
    with pytest.raises(BigTwoError, match=r"(?s)record 1: turn 3.*2 of 3 deals are bad"):
        read([WRONG, WON, WRONG])
    read([WRONG, WON, WRONG], skip_bad=True)
    assert "2 of 3 deals are bad and left out" in capsys.readouterr().err


def test_a_season_follows_one_player_through_files_and_seats(capsys):
    write_records("may.jsonl", [WON | {"agents": ["Mei", "Jun"]}, WON | {"agents": ["Ann", "Jun"]}])
    write_records("june.jsonl", [DEAL | {"agents": ["Jun", "Mei"], "plays": ["3D", "4C"]}])
    write_records("july.jsonl", [])
    assert main(["review", "july.jsonl"]) == 2
    assert main(["review", "may.jsonl", "june.jsonl", "july.jsonl", "./may.jsonl", "--player", "Mei ", "--json"]) == 0
    choices = json.loads(capsys.readouterr().out)
    assert {(choice["player"], choice["deal"], choice["seat"]) for choice in choices} == {("Mei", 1, 0), ("Mei", 3, 1)}
    assert main(["review", "may.jsonl", "--player", "mei"]) == 2
    assert "they name ['Ann', 'Jun', 'Mei']" in capsys.readouterr().err


def test_the_spare_card_tells_whether_the_known_seat_opened():
    dealt = Game({"players": 3}, 1)
    record, other = dealt.record(), (dealt.turn + 1) % 3
    assert replay(known_to(record, dealt.turn)).turn == dealt.turn
    with pytest.raises(BigTwoError, match="must be in the hand of the leader"):
        replay(known_to(record, dealt.turn) | {"leader": other})
    with pytest.raises(BigTwoError, match="unless every hand is known"):
        Game({"players": 3}, hands=known_to(record, 0)["hands"])
