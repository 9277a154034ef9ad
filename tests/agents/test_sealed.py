"""Sealed contests: what an entrant can learn, and what happens when it fails."""

import json
import shlex
import sys
import threading
from collections import defaultdict
from pathlib import Path

import numpy as np
import psutil
import pytest

from bigtwo_agents import Agent, evaluate, load, tournament
from bigtwo_cli.main import main
from bigtwo_env import BigTwoError, read_records
from remembering import Remembering
from unruly_bot import spec, survivors

SEED = 987_654_321_012_345
SPY = """
import json, os, sys

def choose(view):
    dealt = sorted([*view.hand, *(card for seat, play in view.history if seat == view.seat for card in play.cards)])
    with open(f"seen-{os.getpid()}.jsonl", "a") as file:
        print(json.dumps({"dealt": dealt, "game": view.game_id, "handed": [sys.argv, dict(os.environ)]}), file=file)
    return view.legal[-1]
"""
NOTE_TAKER = """
import json, os, sys

for request in map(json.loads, sys.stdin):
    played = [card for seat, play in request["history"] if seat == request["seat"] for card in play.split()]
    dealt = sorted({*request["hand"].split(), *played} - {"pass"})
    with open(f"seen-{os.getpid()}.jsonl", "a") as file:
        print(json.dumps({"dealt": dealt, "game": request["game"], "handed": [sys.argv, request]}), file=file)
    print(json.dumps({"id": request["id"], "play": request["legal"][-1]}), flush=True)
"""


def python_entrant(source, name="entrant"):
    Path(f"{name}.py").write_text(source, encoding="utf-8")
    return f"py:{name}.py:choose"


def bot_entrant(source):
    Path("bot.py").write_text(source, encoding="utf-8")
    return "cmd:" + shlex.join([sys.executable, "-S", "bot.py"])


def seen_by_process():
    return [list(map(json.loads, file.read_bytes().splitlines())) for file in Path().glob("seen-*.jsonl")]


@pytest.fixture(autouse=True)
def _no_process_is_left():
    before = set(psutil.Process().children(recursive=True))
    yield
    assert set(psutil.Process().children(recursive=True)) <= before


@pytest.mark.slow
def test_a_remembering_agent_gains_in_an_open_match_and_nothing_in_a_sealed_one():
    gained = evaluate(Remembering, "planner", deals=15)
    assert gained.mean - gained.ci95 > 1
    cheat, honest = (evaluate(agent, "planner", deals=60, seed=SEED, sealed=True) for agent in (Remembering, "planner"))
    assert np.array_equal(cheat.scores, honest.scores)
    assert not cheat.faults


@pytest.mark.slow
@pytest.mark.parametrize(("enter", "source"), [(python_entrant, SPY), (bot_entrant, NOTE_TAKER)])
def test_no_process_sees_two_hands_of_a_deal_or_a_deal_twice_or_the_seed(enter, source, capsys):
    spy = enter(source)
    assert (
        main(["eval", spy, "--against", spy, spy, "--sealed", "--deals", "12", "--json", "--record", "all.jsonl"]) == 0
    )
    seed = json.loads(capsys.readouterr().out)[0]["seed"]
    deal_of = {
        frozenset(hand.split()): n for n, record in enumerate(read_records("all.jsonl")) for hand in record["hands"]
    }
    assert len(deal_of) == 2 * 12 * 4
    processes = seen_by_process()
    assert len(processes) >= 4
    for seen in processes:
        hands = {frozenset(move["dealt"]) for move in seen}
        assert len({deal_of[hand] for hand in hands}) == len(hands) == len({move["game"] for move in seen})
        assert str(seed) not in json.dumps(seen)


def test_in_an_open_match_each_game_id_has_one_hand_and_one_process():
    evaluate("greedy", bot_entrant(NOTE_TAKER), deals=150, workers=2)
    by_game = defaultdict(set)
    for process, seen in enumerate(seen_by_process()):
        for move in seen:
            by_game[move["game"]].add((process, *move["dealt"]))
    assert len(by_game) > 0.99 * 150 * 4 * 3
    assert set(map(len, by_game.values())) == {1}


def test_the_seed_is_new_each_time_and_repeats_the_match_afterwards(capsys):
    first, second = (evaluate("random", "smart", deals=30, sealed=True) for _ in range(2))
    assert first.seed != second.seed
    again = evaluate("random", "smart", deals=30, sealed=True, seed=first.seed, workers=1)
    assert np.array_equal(first.scores, again.scores)
    assert (first.games, capsys.readouterr().err) == (30, "")
    evaluate("random", "smart", deals=2, sealed=True, seed=7)
    assert "could guess the seed" in capsys.readouterr().err


def test_functions_and_agents_play_in_other_processes_as_they_would_here():
    class Highest(Agent):
        def act(self, views):
            print("thinking")
            actions, offsets = views.legal()
            return actions[offsets[1:] - 1]

    calls = []
    agents = {"lambda": lambda view: calls.append(view) or view.legal[-1], "batched": Highest()}
    scores = [evaluate(agent, "greedy", deals=20, seed=SEED, sealed=True).scores for agent in agents.values()]
    assert not calls
    assert np.array_equal(scores[0], scores[1])
    assert np.array_equal(scores[0], evaluate(Highest(), "greedy", deals=20, seed=SEED, fresh=True).scores)


def test_a_fault_shows_chinese_output_under_any_code_page(monkeypatch):
    def choose(view):
        print("輪到我 ♠")
        raise ValueError

    monkeypatch.setenv("PYTHONIOENCODING", "cp950:backslashreplace")
    assert "輪到我 ♠" in evaluate(choose, "greedy", deals=1, sealed=True).faults[0]["output"]


def test_an_agent_that_cannot_be_pickled_is_refused_before_any_game():
    lock = threading.Lock()
    with pytest.raises(BigTwoError, match=r"py:FILE\.py:NAME"):
        evaluate(lambda view: lock and view.legal[0], sealed=True)


ONCE = """
import os, sys, time

def choose(view):
    if len(view.history) > 8 and not os.path.exists("done"):
        open("done", "w").close()
        print("about to fail", file=sys.stderr)
        {}
    return view.legal[-1]
"""


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        ("1 / 0", "it raised ZeroDivisionError"),
        ("return '3D 4D'", "it played illegally"),
        ("while True: print('x' * 999)", "it gave no reply within the time limit of 2 s"),
        ("os._exit(3)", "it exited with status 3"),
    ],
)
def test_a_fault_forfeits_one_game_and_play_goes_on(failure, message):
    entrant = python_entrant(ONCE.format(failure))
    faulty = evaluate(entrant, "greedy", deals=12, seed=SEED, sealed=True, timeout=2)
    clean = evaluate(lambda view: view.legal[-1], "greedy", deals=12, seed=SEED, fresh=True)
    (fault,) = faulty.faults
    assert (fault["agent"], faulty.disqualified) == (entrant, ())
    assert fault["message"].startswith(message)
    assert len(fault["position"]["history"]) > 8
    assert fault["output"]
    assert faulty.scores[faulty.scores != clean.scores].tolist() == [-3 * 13]


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["crash", "hang", "flood", "illegal", "id"])
def test_repeated_faults_disqualify_and_forfeit_the_rest(fault, tmp_path):
    result = evaluate("greedy", spec(fault, 1, tmp_path), deals=40, sealed=True, timeout=0.1)
    assert (len(result.faults), result.disqualified) == (10, (result.against,))
    assert (result.deals, result.mean) == (40, 13)
    assert not survivors(tmp_path)


def test_start_up_has_its_own_limit():
    slow = python_entrant("import time\ntime.sleep(1.5)\nchoose = lambda view: view.legal[-1]")
    assert not evaluate(slow, "greedy", deals=2, sealed=True, timeout=1).faults
    result = evaluate(slow, "greedy", deals=2, sealed=True, startup_timeout=1)
    assert [fault["message"] for fault in result.faults] == ["it gave no reply within the start-up limit of 1 s"]
    assert (result.disqualified, result.placings[-1]) == ((slow,), 1)


def test_entrants_that_cannot_start_are_out_and_the_rest_are_ranked():
    Path("torn.safetensors").write_bytes(b"torn")
    broken = [python_entrant("def choose(:"), "cmd:./missing", "torn.safetensors"]
    table = tournament(["random", *broken, load("greedy")], deals=30, sealed=True)
    assert [rating["agent"] for rating in table.ratings] == ["greedy", "random"]
    assert (table.disqualified, len(table.results), len(table.faults)) == (tuple(broken), 2, 3)
    assert "SyntaxError" in table.faults[0]["message"]
    assert "SyntaxError" in table.to_html()


def test_a_contest_that_one_entrant_survives_still_reports(capsys):
    assert main(["tournament", "greedy", "cmd:./missing", "--sealed", "--out", "out"]) == 0
    assert "fewer than two entrants were left" in capsys.readouterr().out
    for file in ("report.html", "faults.csv"):
        assert "no executable program" in Path("out", file).read_text(encoding="utf-8")


def test_a_misspelt_name_is_the_organisers_mistake():
    with pytest.raises(BigTwoError, match="did you mean 'smart'"):
        tournament(["greedy", "smrat"], sealed=True)


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGUSR1")
def test_an_endless_loop_is_shown_with_its_line(monkeypatch):
    monkeypatch.setattr("bigtwo_agents.external.programs._TIME_TO_TELL", 1)
    (fault,) = evaluate(python_entrant(ONCE.format("while True: pass")), deals=8, sealed=True, timeout=2).faults
    assert "while True: pass" in fault["output"][-1]
    assert fault["match"] == "py:entrant.py:choose against smart"
