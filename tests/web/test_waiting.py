"""A table that waits holds up nothing else. Files tell the tests when an agent waits, and tell the agent to go on."""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest

from bigtwo_env import Game, read_records, replay
from terminal import press_ctrl_c

AGENTS = """
import json, os, sys, threading, time, uuid
from pathlib import Path

def wait():
    if Path("hold").exists():
        Path(f"waiting-{uuid.uuid4()}").touch()
    while Path("hold").exists():
        time.sleep(0.01)

def choose(view):
    wait()
    return view.legal[-1]

class Loading:
    def __init__(self):
        wait()

    def choose(self, view):
        return view.legal[-1]

def compiling(view):
    from numba.core.compiler_lock import global_compiler_lock

    for thread in threading.enumerate():
        if thread.name == "bigtwo-warm-up":
            thread.join()
    with global_compiler_lock:
        return choose(view)

if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        wait()
        print(json.dumps({"id": request["id"], "play": request["legal"][-1]}), flush=True)
"""
GUESTS = [
    f'Bot=cmd:"{sys.executable}" slow.py',
    "Function=py:slow.py:choose",
    "Loading=py:slow.py:Loading",
    "Compiling=py:slow.py:compiling",
]
# Seat 0 leads, and the next seat then has a choice to make.
DEAL = {"rules": "standard", "hands": ["3D 4D 5C", "6D 7D 8C", "9D TD JC", "QD KD AC"], "plays": []}
SECOND_SEAT_OPENS = next(seed for seed in count() if Game(seed=seed).turn == 1)


@pytest.fixture
def aside():
    """Makes requests that wait until the test ends, or calls `release`."""
    Path("slow.py").write_text(AGENTS, encoding="utf-8")
    with ThreadPoolExecutor(64) as pool:
        yield pool.submit
        release()


def hold():
    Path("hold").touch()


def release():
    Path("hold").unlink(missing_ok=True)


def until_waiting(agents):
    deadline = time.monotonic() + 100
    while len(list(Path().glob("waiting-*"))) < agents:
        assert time.monotonic() < deadline
        time.sleep(0.01)


def table_against(api, agent):
    return api("try-again", {"record": DEAL, "turns": 0, "agent": agent})


def lead(api, state):
    return api.ask(f"/api/tables/{state['id']}/play", {"version": state["version"], "cards": ["3D"]})


def use_the_rest_of_the_server(api):
    state = api("tables", {"opponent": "expert"})
    assert api.do(state, "hint")["plays"]
    assert api.finish(api.do(api.play_on(state), "undo"))["ending"]
    assert api("home")["tables"]
    assert api("scores")["rows"]
    assert api.ask("/main.js")[0] == 200


@pytest.mark.parametrize("agent", ["Bot", "Function", "Loading"])
def test_a_table_that_waits_to_begin_holds_up_no_other(start, aside, agent):
    api = start(GUESTS, seed=SECOND_SEAT_OPENS)
    hold()
    stuck = aside(api, "tables", {"opponent": agent})
    until_waiting(1)
    use_the_rest_of_the_server(api)
    assert not stuck.done()
    release()
    assert stuck.result()["legal"]


def test_many_tables_and_many_clicks_that_wait_hold_up_no_other(start, aside):
    api = start(GUESTS)
    tables = [table_against(api, "Bot") for _ in range(6)]
    hold()
    stuck = [aside(lead, api, state) for state in tables * 8]
    until_waiting(6)
    use_the_rest_of_the_server(api)
    assert not any(request.done() for request in stuck)
    release()
    assert sorted(request.result()[0] for request in stuck) == [200] * 6 + [409] * 42


def test_a_watched_deal_that_waits_holds_up_no_table(start, aside):
    api = start(GUESTS)
    hold()
    stuck = aside(api, "watch", {"agent": "Function"})
    until_waiting(1)
    use_the_rest_of_the_server(api)
    assert not stuck.done()


def test_a_table_that_waits_for_the_compiler_holds_up_no_other(aside, command):
    api = command("--against", *GUESTS)
    state = table_against(api, "Compiling")
    hold()
    stuck = aside(lead, api, state)
    until_waiting(1)
    use_the_rest_of_the_server(api)
    assert not stuck.done()


def test_a_bot_that_is_in_use_outlasts_any_number_of_other_opponents(start, aside):
    api = start(GUESTS)
    state = table_against(api, "Bot")
    hold()
    stuck = aside(lead, api, state)
    until_waiting(1)
    for penalty in range(2, 42):
        record = DEAL | {"rules": {"penalty_steps": {"2": penalty}}}
        api("opinion", {"record": record, "turns": 0, "agent": "casual"})
    release()
    assert stuck.result()[0] == 200


def test_tables_that_wait_to_begin_count_towards_the_limit(start, aside):
    api = start(GUESTS)
    for _ in range(99):
        table_against(api, "casual")
    hold()
    aside(table_against, api, "Loading")
    until_waiting(1)
    assert api.ask("/api/tables", {})[1]["cause"] == "too_many"


def test_a_stopped_server_saves_nothing_more(start, aside):
    api = start(GUESTS)
    state = table_against(api, "Function")
    hold()
    stuck = aside(lead, api, state)
    until_waiting(1)
    api.stop()
    assert stuck.result()[0] == 503
    api = start(GUESTS)
    release()
    assert api.finish(table_against(api, "Function"))["ending"]  # The abandoned move has had time to end.
    assert [record["plays"] for record in read_records(f"deals/{state['id']}.jsonl")] == [[]]


def test_ctrl_c_waits_for_no_agent_and_leaves_every_table_whole(aside, command):
    api = command("--against", *GUESTS)
    tables = [table_against(api, agent) for agent in ("Bot", "Function")]
    hold()
    stuck = [aside(lead, api, state) for state in tables]
    until_waiting(2)
    press_ctrl_c(api.process)
    errors = api.process.communicate(timeout=100)[1]
    assert ([line for line in errors.splitlines() if "compiling" not in line], api.process.returncode) == ([], 0)
    assert [request.result()[0] for request in stuck] == [503, 503]
    files = [file for file in Path("deals").iterdir() if file.name != ".lock"]
    assert [replay(json.loads(file.read_bytes())).record()["plays"] for file in files] == [[], []]
