"""Playing through the server's requests."""

import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import pytest

from bigtwo_agents import load
from bigtwo_agents.neural.luck import luck_of
from bigtwo_cli.main import main
from bigtwo_env import Game, Match, read_records, replay, write_records

NEW = {"opponent": "casual"}
RECORDED = ["--deals", "2000", "--fresh", "--record", "all.jsonl"]


def info(player, luck):
    return {"format": 1, "player": player, "opponent": "casual", "agent": "smart", "luck": luck}


def saved(state):
    return list(read_records(f"deals/{state['id']}.jsonl"))


@pytest.mark.parametrize("rules", ["standard", {"base": "taiwan-online", "players": 3}, {"players": 2}])
def test_no_reply_holds_a_hidden_card_and_each_move_is_saved(api, rules):
    state = api("tables", {"rules": rules, "opponent": "expert"})
    while not state["ending"]:
        (record,) = saved(state)
        game = replay(record)
        hidden = {card for seat in range(1, game.rules.players) for card in game.view(seat).hand} - {record["shown"]}
        table = f"tables/{state['id']}"
        replies = [
            state,
            api(table),
            api("home"),
            api("scores"),
            api.do(state, "hint"),
            api.ask(f"/api/{table}/deals/1"),
        ]
        assert not hidden & set(re.findall(r"\b[2-9TJQKA][DCHS]\b", json.dumps(replies)))
        assert "seed" not in json.dumps(replies)
        assert (tuple(state["frames"][-1]["hand"]), len(state["history"])) == (game.view(0).hand, len(record["plays"]))
        state = api.play_on(state)
    assert state["ending"]["scores"] == saved(state)[0]["scores"] == state["totals"]


def test_the_same_request_from_many_clicks_plays_once(api):
    state = api("tables", NEW)
    move = {"version": state["version"], "cards": state["legal"][-1]["cards"]}
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda _: api.ask(f"/api/tables/{state['id']}/play", move), range(6)))
    assert sorted(status for status, _ in answers) == [200] + [409] * 5
    assert api(f"tables/{state['id']}")["history"] == min(answers, key=lambda answer: answer[0])[1]["history"]


def test_a_restart_keeps_the_match_the_undo_and_the_version(start):
    api = start()
    first = api.finish(api("tables", NEW | {"player": "美", "winner_leads": True, "deals": 2}))
    before = api.do(first, "next")
    state = api.play_on(before)
    api.stop()
    api = start()
    assert api(f"tables/{state['id']}") == state | {"frames": state["frames"][-1:]}
    assert api.ask(f"/api/tables/{state['id']}/play", {"version": before["version"], "cards": []})[0] == 409
    undone = api.do(state, "undo")
    assert (undone["history"], undone["can_undo"], undone["helped"]) == (before["history"], False, True)
    assert api.play_on(undone)["history"] == state["history"]
    last = api.finish(api(f"tables/{state['id']}"))
    assert last["leader"] == first["totals"].index(max(first["totals"]))
    assert last["totals"] == [sum(scores) for scores in zip(*(record["scores"] for record in saved(last)), strict=True)]
    assert (last["match_over"], saved(last)[1]["agents"]) == (True, ["美", "smart", "smart", "smart"])
    assert api.ask(f"/api/tables/{state['id']}/next", {"version": last["version"]})[1]["cause"] == "match_over"


def test_a_move_that_cannot_be_saved_is_not_made(api):
    state = api("tables", NEW)
    (file := Path(f"deals/{state['id']}.jsonl")).unlink()
    file.mkdir()
    status, reply = api.ask(f"/api/tables/{state['id']}/play", {"version": 1, "cards": state["legal"][-1]["cards"]})
    assert (status, reply["error"][:12]) == (400, "cannot write")
    assert api(f"tables/{state['id']}")["history"] == state["history"]


def test_a_damaged_table_is_left_alone_and_the_others_open(start, capsys):
    shutil.copytree(Path(__file__).parents[1] / "stored/deals-1", "deals")
    (damaged := Path("deals/20260101-000000-00000000.jsonl")).write_text('{"rules": ')
    api = start()
    (table,) = api("home")["tables"]
    assert (table["player"], table["deal"], table["open"]) == ("Mei", 2, True)
    assert api.finish(api(f"tables/{table['id']}"))["leader"] is not None
    assert "is left out" in capsys.readouterr().err
    assert damaged.read_text(encoding="utf-8") == '{"rules": '


@pytest.mark.parametrize(
    ("plays", "cards", "cause", "card"),
    [
        ([], ["5D"], "open_with", "3D"),
        ([], [], "must_lead", ""),
        ([], ["3D", "5D"], "no_play", ""),
        (["3D", "7C", "pass"], ["9C"], "last_card", "KH"),
        (["3D", "7C", "pass"], [], "no_pass", "KH"),
        (["3D", "7C", "pass"], ["5D", "5S"], "wrong_size", ""),
    ],
)
def test_a_refused_play_says_why(api, plays, cards, cause, card):
    rules = {"players": 3, "last_card": "highest"}
    record = {"rules": rules, "hands": ["3D 5D 5S 9C KH", "7C 8C", "4C 6D"], "plays": plays}
    state = api("try-again", {"record": record, "turns": len(plays)})
    status, reply = api.ask(f"/api/tables/{state['id']}/play", {"version": state["version"], "cards": cards})
    assert (status, reply["cause"], reply["card"]) == (422, cause, card)


@pytest.mark.parametrize(
    ("lead", "answer", "cause"),
    [
        ("3D 4C 5C 6C 7C", "JD JC JH KD KC", "wrong_kind"),
        ("9D 9C 9H 9S 3D", "JD JC JH KD KC", "bomb"),
        ("9D 9C 9H 9S 3D", "2S", "bomb"),
        ("9D 9C", "2S", "size_or_bomb"),
        ("AD AC", "KD KC", "too_low"),
    ],
)
def test_a_refusal_knows_of_bombs_and_of_kinds(api, lead, answer, cause):
    hands = ["3D 4C 5C 6C 7C 9D 9C 9H 9S AD AC", "JD JC JH KD KC 8D 8C 8H 8S 2S"]
    record = {"rules": {"base": "taiwan", "players": 2}, "hands": hands, "leader": 0, "plays": [lead]}
    if cause == "bomb":  # With no answer, the player would pass without being asked.
        hands[1] = "JD JC JH JS KD KC 2S"
    state = api("try-again", {"record": record, "turns": 1})
    move = {"version": state["version"], "cards": answer.split()}
    assert api.ask(f"/api/tables/{state['id']}/play", move)[1]["cause"] == cause


@pytest.mark.parametrize("tally", ["scores", "penalties"])
def test_a_seed_gives_the_match_that_python_gives_whatever_else_goes_on(start, tally):
    api, rules = start(seed=7), {"base": "pagat", "hand_size": 6, "twos_double": True}
    terms = {"target": 20, "winner_leads": True, "tally": tally, "deals": 9}
    state, match = api("tables", NEW | terms | {"rules": rules}), Match(rules, 7, **terms)
    assert saved(api("tables", NEW))[0]["hands"] == Game(seed=207).record()["hands"]
    api.stop()
    api = start(seed=99)
    while True:
        state = api.finish(state)
        for play in (record := saved(state)[-1])["plays"]:
            match.game.play(play)
        assert (record["hands"], "seed" in json.dumps(state)) == (match.game.record()["hands"], False)
        assert (tuple(state["totals"]), state["match_over"]) == (match.totals, match.over)
        if match.over:
            break
        state = api.do(state, "next")
        match.next_deal()
    assert (tuple(state["winners"]), len(state["sheet"])) == (match.winners, match.number)
    assert match.number > 1


def test_places_have_no_penalties_to_add_up(api):
    assert api.ask("/api/tables", {"rules": {"scoring": "places"}, "tally": "penalties"})[1]["cause"] == "no_penalties"


@pytest.mark.parametrize(("folder", "tally"), [("deals-1", "scores"), ("deals-2", "penalties")])
def test_a_stored_match_goes_on(start, folder, tally):
    shutil.copytree(Path(__file__).parents[1] / "stored" / folder, "deals")
    api = start()
    (table,) = api("home")["tables"]
    first = saved(table)[0]
    state = api.do(api.finish(api(f"tables/{table['id']}")), "next")
    assert (state["deal"], state["tally"], saved(state)[0]) == (3, tally, first)
    assert state["sheet"][0] == [score if tally == "scores" else max(-score, 0) for score in first["scores"]]


def test_the_spare_card_lies_with_its_holder_until_it_is_played(api):
    (record,) = api("watch", {"rules": {"players": 3}, "agent": "casual", "opponent": "casual"})["records"]
    for frame in api("frames", {"record": record})["frames"]:
        assert frame["spare"] == [[card for card in hand if card == record["shown"]] for hand in frame["hands"]]


def test_the_review_of_a_second_try_leaves_the_earlier_turns_out(api):
    first = api.finish(api("tables", NEW | {"rules": {"hand_size": 7}}))
    deal = api(f"tables/{first['id']}/deals/1")
    _, second, *_ = (choice["turn"] for choice in api("review", {"record": deal["record"], "seat": 0})["choices"])
    again = api.finish(api("try-again", {"record": deal["record"], "turns": second - 1}))
    tried = api(f"tables/{again['id']}/deals/1")
    found = api("review", {key: tried[key] for key in ("record", "seat", "since")})
    assert (deal["since"], tried["since"], found["choices"][0]["turn"]) == (0, second - 1, second)
    assert found["summary"]["choices"] == len(found["choices"])
    assert api("records", Path(f"deals/{again['id']}.jsonl").read_bytes())["extras"][0]["since"] == second - 1


def test_an_upload_names_each_bad_deal_and_opens_the_others(api):
    good = {"rules": {"players": 2}, "hands": ["3D 9S", "4C 5H"], "plays": ["3D", "4C"]}
    faults = [{"plays": ["9S"]}, {"plays": ["3D", "2S"]}, {"hands": ["3X", "4C"]}, {"rules": "tiawan"}, {"scores": [1]}]
    data = "\n".join(json.dumps(good | fault) for fault in [*faults, {}]).encode()
    found = api("records", data)
    assert [(fault["line"], fault["cause"]) for fault in found["bad"]] == list(
        enumerate(["opening", "turn", "cards", "rules", "deal"], 1)
    )
    assert (found["bad"][1]["turn"], len(found["records"])) == ("2", 1)
    assert [record["leader"] for record in api("records/winner-leads", data)["records"]] == [0, None]


def test_one_known_hand_is_reviewed_as_in_the_whole_record(api):
    whole = saved(api.finish(api("tables", NEW | {"rules": {"hand_size": 5}})))[0]
    (record,) = api("records", json.dumps(whole | {"hands": [whole["hands"][0], None, None, None]}).encode())["records"]
    known, full = (api("review", {"record": one, "seat": 0})["choices"] for one in (record, whole))
    assert known == full != []
    assert not any(any(frame["hands"][1:]) for frame in api("frames", {"record": record})["frames"])
    assert "not known" in api.ask("/api/review", {"record": record, "seat": 1})[1]["error"]
    assert "every hand" in api.ask("/api/try-again", {"record": record, "turns": 0})[1]["error"]


def test_replies_stay_with_their_turn_in_a_log_without_forced_passes(api):
    record = {"rules": {"players": 2}, "hands": ["3D 2S 4D", "4C 5H"], "plays": ["3D", "4C", "2S", "4D"]}
    record["replies"] = [{"turn": 4, "texts": ["Play: 4D"], "valid": True}]
    assert list(api("records", json.dumps(record).encode())["extras"][0]["replies"]) == ["5"]


def test_scores_keep_helped_deals_apart(api):
    plain = [api.finish(api("tables", NEW)) for _ in range(3)]
    api.do(hinted := api("tables", NEW), "hint")
    record = api(f"tables/{api.finish(hinted)['id']}/deals/1")["record"]
    again = api("try-again", {"record": record, "turns": len(hinted["history"]), "agent": "casual"})
    assert (again["frames"][-1]["hand"], again["can_undo"]) == (hinted["frames"][-1]["hand"], False)
    api.finish(again)
    unhelped, helped = api("scores")["rows"]
    assert [(row["helped"], row["deals"]) for row in (unhelped, helped)] == [(False, 3), (True, 2)]
    assert unhelped["mean"] == pytest.approx(sum(state["totals"][0] for state in plain) / 3)
    assert unhelped["adjusted_mean"] != unhelped["mean"]
    assert unhelped["adjusted_ci95"] is None


def test_a_deal_that_is_left_counts_as_far_as_its_player_could_see(api):
    bad, rest = "3D 4C 6H", ["2S 2H 2D", "AS KH QD", "5C 7D 9S"]
    for player, others in (("Mei", rest), ("Ann", rest[::-1])):
        record = {"rules": "standard", "hands": [bad, *others], "plays": []}
        api.do(api("try-again", {"record": record, "turns": 0, "player": player}), "close")
    mei, ann = api("scores")["rows"]
    assert (mei["deals"], mei["unfinished"], mei["mean"] < -1) == (0, 1, True)
    assert mei | {"player": "Ann"} == ann


def test_names_that_look_the_same_are_one_player(api):
    for name in ("Jos\u00e9  Li", " Jose\u0301 Li"):
        api("tables", NEW | {"player": name})
    assert [row["player"] for row in api("scores")["rows"]] == ["Jos\u00e9 Li"]


@pytest.mark.slow
def test_the_intervals_of_ten_skewed_scores_cover_the_truth(start):
    assert main(["eval", "smart", "--against", "smart", "--rules", "taiwan-online", *RECORDED]) == 0
    Path("deals").mkdir()
    records, judge = read_records("all.jsonl"), load("ppo", "taiwan-online")
    for player in range(200):
        tables = [
            record | {"table": info(str(player), luck_of(replay(record).raw, judge)[0, 0])}
            for record in islice(records, 10)
        ]
        write_records(f"deals/20260101-000000-{player:08}.jsonl", tables)
    rows = start()("scores")["rows"]
    for kind in ("", "adjusted_"):  # Every seat plays alike, so the truth is 0.
        assert 0.92 <= sum(abs(row[f"{kind}mean"]) <= row[f"{kind}ci95"] for row in rows) / 200 <= 0.995


def test_open_tables_are_limited_and_closing_one_makes_room(api):
    first, *_ = (api("tables", NEW) for _ in range(100))
    assert api.ask("/api/tables", NEW)[0] == 429
    api.do(first, "close")
    api("tables", NEW)
    assert (len(api("home")["tables"]), len(saved(first))) == (100, 1)


def test_a_review_finds_the_blunder(api):
    record = {"rules": "standard", "hands": ["4D 2S", "KH", "5C 9C JD", "6C 8H QS"], "leader": 0, "plays": ["4D", "KH"]}
    found = api("review", {"record": record, "seat": 0})
    assert (found["mistakes"], found["choices"][0]["best"]["cards"]) == ([1], ["2S"])
    assert found["choices"][0]["best"]["reasons"][0]["en"] == "nothing can beat this"


def test_a_watched_agent_makes_the_play_that_it_shows_first(api):
    (record,) = api("watch", {"rules": {"hand_size": 5}, "agent": "champion", "opponent": "beginner"})["records"]
    shown = api("frames", {"record": record})
    assert len(shown["frames"]) == len(record["plays"]) + 1
    for turns, turn in enumerate(shown["history"]):
        if turn["seat"] == 0:
            assert (
                api("opinion", {"record": record, "turns": turns, "agent": "champion"})["plays"][0]["cards"]
                == turn["cards"]
            )


def test_an_agent_that_fails_shows_no_cards_and_loses_no_deal(start, capsys):
    Path("failing.py").write_text("def choose(view):\n    raise RuntimeError(view.hand)", encoding="utf-8")
    api = start(["Failing=py:failing.py:choose"], seed=next(seed for seed in range(99) if Game(seed=seed).turn == 0))
    state = api("tables", {"opponent": "Failing"})
    status, reply = api.ask(f"/api/tables/{state['id']}/play", {"version": 1, "cards": ["3D"]})
    assert (status, reply["cause"], re.findall(r"\b[2-9TJQKA][DCHS]\b", reply["error"])) == (500, "agent", [])
    assert "RuntimeError" in capsys.readouterr().err
    assert api(f"tables/{state['id']}")["version"] == 1


def test_the_beginner_leads_its_lowest_rank_and_always_answers_with_its_lowest_play(api):
    def choice(*plays):
        record = {"rules": "standard", "hands": ["3D 3C 4D 5D 6D 7D", "8D 8C 2D 2S KD", "9D", "TD"], "plays": plays}
        return api("opinion", {"record": record, "turns": len(plays), "agent": "beginner"})["plays"][0]["cards"]

    assert (choice(), choice("3D"), choice("3D 3C")) == (["3D", "3C"], ["8D"], ["8D", "8C"])
