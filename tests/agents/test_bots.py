import io
import json
import re
import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from bigtwo_agents import Agent, AgentError, evaluate, load
from bigtwo_agents.external.protocol import requests
from bigtwo_agents.external.server import serve
from bigtwo_env import Batch, BigTwoError, Game, Rules, Views
from unruly_bot import spec, survivors

EXAMPLES = Path(__file__).parents[2] / "examples"
LAUNCHER = "on Windows, the launcher of a virtual environment keeps the output open"
DRAGONS = [" ".join(rank + suit for rank in "3456789TJQKA2") for suit in "CDHS"]
REQUEST = {
    "id": 7,
    "rules": "standard",
    "seat": 1,
    "hand": "4C 4S 6D 7S 8D 9C TD JH QS QD KH AC 2S",
    "counts": [11, 13, 13, 13],
    "history": [[0, "3D 3C"]],
    "legal": ["pass", "4C 4S", "QD QS"],
}


def told(view):
    return {
        "protocol": 1,
        "game": view.game_id,
        "rules": {
            name: on for name, on in view.rules.options().items() if on or name not in ("penalty_steps", "twos_double")
        },
        "seat": view.seat,
        "hand": " ".join(view.hand),
        "shown": view.shown,
        "counts": list(view.counts),
        "history": [[seat, str(play)] for seat, play in view.history],
        "to_beat": None if view.to_beat is None else str(view.to_beat),
        "legal": [str(play) for play in view.legal],
    }


def served(*lines, sink=None, agent="greedy", keep_going=False):
    sink = sink or io.BytesIO()
    text = "\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)
    serve(lambda rules: load(agent, rules), Rules(), 0, io.BytesIO(text.encode()), sink, keep_going)
    return [json.loads(line) for line in sink.getvalue().splitlines()]


@pytest.mark.parametrize("rules", ["standard", "taiwan-online", {"players": 3, "scoring": "places"}, {"players": 2}])
def test_requests_hold_the_view_and_are_answered_as_the_agent_would(rules):
    batch, dice, greedy = Batch(rules, 3, seed=1), load("random"), load("greedy")
    for step in range(90):
        views = batch.views(seeds=np.arange(3) + 3 * step)
        lines = list(requests(views, 5))
        assert [json.loads(line) for line in lines] == [told(v) | {"id": n} for n, v in enumerate(views, 5)]
        assert served(*lines) == [{"id": n, "play": str(greedy.choose(v))} for n, v in enumerate(views, 5)]
        batch.step(dice.act(views))


def test_requests_spell_out_dragons():
    game = Game({"base": "taiwan", "scoring": "places"}, hands=DRAGONS)
    for hand in DRAGONS[:3]:
        view = game.view(game.turn)
        (line,) = requests(Views.of([view], [0]))
        assert json.loads(line) == told(view) | {"id": 0}
        assert len(served(line)) == 1
        game.play(hand)


def test_our_bot_reads_untidy_requests_and_returns_any_id():
    untidy = "\ufeff" + json.dumps(REQUEST | {"id": ["a", None], "clock": 3, "rules": {"base": "Standard"}}) + "\r"
    assert served(untidy, "", REQUEST) == [{"id": ["a", None], "play": "4C 4S"}, {"id": 7, "play": "4C 4S"}]


every_bad_request = pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("hello", "not a JSON object"),
        ("[" * 100_000, "not a JSON object"),
        ("x" * 2_000_000, "longer than the limit"),
        ({"id": 1}, "no 'seat'"),
        (REQUEST | {"protocol": 2}, "newer"),
        (REQUEST | {"rules": "house.toml"}, "unknown preset"),
        (REQUEST | {"history": ["3D 3C"]}, r"\[seat, play\]"),
        (REQUEST | {"history": [[0, "3D 5C"]]}, "turn 1"),
        (REQUEST | {"legal": ["pass"]}, "disagree on 4C 4S"),
    ],
    ids=range(9),
)


@every_bad_request
def test_our_bot_can_reply_with_the_error_and_go_on(bad, cause):
    first, refusal, last = served(REQUEST | {"id": "a"}, bad, REQUEST | {"id": "z"}, keep_going=True)
    assert [first, last] == [{"id": name, "play": "4C 4S"} for name in "az"]
    assert refusal == {"id": bad["id"] if isinstance(bad, dict) else None, "error": refusal["error"]}
    assert re.search(cause, refusal["error"])


def test_an_agent_that_fails_at_one_table_still_answers_the_others():
    class Picky(Agent):
        def act(self, views):
            return np.array([view.action_of("4C 4S") for view in views])

    other = REQUEST | {"id": 8, "hand": REQUEST["hand"].replace("4C", "5C"), "legal": None}
    first, refusal, last = served(REQUEST, other, REQUEST, agent=Picky, keep_going=True)
    assert first == last == {"id": 7, "play": "4C 4S"}
    assert refusal["id"] == 8 and "Picky played illegally" in refusal["error"]
    with pytest.raises(AgentError, match="line 2: Picky played illegally"):
        served(REQUEST, other, agent=Picky)


@every_bad_request
def test_our_bot_answers_up_to_a_bad_request_and_names_its_line(bad, cause):
    sink = io.BytesIO()
    with pytest.raises(BigTwoError, match=f"line 2: .*{cause}"):
        served(REQUEST, bad, sink=sink)
    assert json.loads(sink.getvalue()) == {"id": 7, "play": "4C 4S"}


@pytest.mark.parametrize(("fault", "workers"), [("none", 3), ("untidy", 1)])
def test_a_bot_scores_as_the_agent_that_it_plays_like(tmp_path, fault, workers):
    result = evaluate(spec(fault, 0, tmp_path), "random", deals=15, workers=workers)
    assert np.array_equal(result.scores, evaluate("greedy", "random", deals=15).scores)
    assert len(list(tmp_path.glob("*.pid"))) <= 2 * workers
    assert not survivors(tmp_path)


def test_more_requests_than_a_pipe_holds_can_be_sent_ahead(tmp_path):
    views = Batch(size=8000, seed=0).views()
    with load(spec("none", 0, tmp_path)) as bot:
        assert np.array_equal(bot.act(views), load("greedy").act(views))
    assert not survivors(tmp_path)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("crash", r"(?s)exited with status 1.*RuntimeError: out of \\x1b\[2Jideas"),
        pytest.param("close", "closed its output", marks=pytest.mark.skipif(sys.platform == "win32", reason=LAUNCHER)),
        ("flood", "flooded its output"),
        ("blanks", "flooded its output"),
        ("chatter", "replied `thinking`"),
        ("illegal", "played illegally: .*4D"),
        ("error", r"replied with an error: no such \\x1b\[2Jtable"),
        ("number", "7 is not cards"),
        ("id", "should have the id"),
    ],
)
def test_a_failing_bot_shows_the_request_and_keeps_the_results_so_far(tmp_path, fault, cause):
    with pytest.raises(AgentError, match=cause) as caught:
        evaluate(spec(fault, 150, tmp_path), "random", deals=200, workers=2)
    message, kept = str(caught.value), caught.value.result
    assert len(message) < 4000
    assert json.loads(message.splitlines()[1].removeprefix("request: "))["hand"]
    assert np.array_equal(kept.scores, evaluate("greedy", "random", deals=kept.deals).scores)
    assert not survivors(tmp_path)


@pytest.mark.parametrize("fault", ["hang", "drip", "complain"])
def test_a_silent_bot_runs_out_of_time(tmp_path, fault):
    bot = load(spec(fault, 0, tmp_path), timeout=1.5)
    with pytest.raises(AgentError, match=r"time limit of 1\.5 s.*\nrequest: ") as caught:
        evaluate(bot, "random", deals=50, workers=1)
    assert len(str(caught.value)) < 4000
    assert not survivors(tmp_path)


@pytest.mark.parametrize("sealed", [False, True])
@pytest.mark.parametrize("fault", ["none", "crash"])
def test_a_child_in_a_process_group_of_its_own_ends_with_the_bot(tmp_path, fault, sealed):
    with suppress(AgentError):
        evaluate(spec(f"detached-{fault}", 5, tmp_path), "random", deals=2, sealed=sealed)
    assert not survivors(tmp_path)


def test_a_bots_start_up_is_no_part_of_its_time_per_move(monkeypatch, tmp_path):
    """The clock moves only when a program starts."""
    monkeypatch.setattr(time, "perf_counter", lambda: float(len(list(tmp_path.glob("*.pid")))))
    for sealed in (False, True):
        assert evaluate(spec("none", 0, tmp_path), "random", deals=2, sealed=sealed, workers=1).ms_per_move == 0


def test_the_example_function_beats_greedy():
    result = evaluate(f"py:{EXAMPLES / 'function_bot.py'}:choose", "greedy", deals=40)
    assert result.mean > result.ci95


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_the_example_program_beats_greedy():
    result = evaluate(f"cmd:node '{EXAMPLES / 'node_bot.js'}'", "greedy", deals=40)
    assert result.mean > result.ci95
