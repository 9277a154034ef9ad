"""Models play through the real `openai` library, against scripted servers on this machine."""

import csv
import json
import re
import shlex
import signal
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

import numpy as np
import platformdirs
import pytest

from bigtwo_agents import AgentError, advise, compare, evaluate, load, review, studies, tournament, write_chats
from bigtwo_agents.arena.origins import behaviour_of
from bigtwo_cli.main import main
from bigtwo_env import BigTwoError, read_records, replay
from bigtwo_train import Config, resume, sweep, train
from chat_server import ChatServer, Raw, completion, highest, legal_in
from terminal import OWN_TERMINAL
from tiny import tiny

KEY = "sk-usual-0123456789"


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    with ChatServer() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
        monkeypatch.setattr(platformdirs, "user_state_path", lambda name: tmp_path / name)
        yield server


def last(view):
    return view.legal[-1]


def first(view):
    return view.legal[0]


def plays_as(result, function):
    return np.array_equal(result.scores, evaluate(function, deals=result.deals).scores)


def fails_from(number):
    return lambda request: highest(request) if request["number"] < number else Raw(400)


def test_a_model_plays_what_it_replies_and_its_costs_are_counted(server):
    result = evaluate("llm:org/name:8b:temperature=0.5,max_tokens=9", deals=3)
    asked, summary = len(server.requests), result.summary()
    assert plays_as(result, last) and result.invalid_rate == summary["invalid_rate"] == 0
    assert (summary["requests"], summary["prompt_tokens"], summary["completion_tokens"]) == (
        asked,
        100 * asked,
        7 * asked,
    )
    for request in server.requests:
        assert (request["model"], request["temperature"], request["max_tokens"]) == ("org/name:8b", 0.5, 9)
        assert len(legal_in(request)) > 1 and "top_p" not in request
    assert summary["setup"]["lineup"][0]["model"]["prompt"] == "v1"


def test_a_model_is_an_agent_outside_contests_too(server):
    assert str(advise("3D 4H 5S", counts=[3, 3, 3], agent="llm:m")[0].play) == "5S"
    assert len(server.requests) == 1


def test_a_bad_reply_gets_one_retry_with_the_reason(server):
    server.script = lambda request: highest(request) if len(request["messages"]) > 1 else "Play: 3D 4C 9H"
    result = evaluate("llm:m", deals=1)
    assert plays_as(result, last) and result.invalid_rate == 0
    assert len(server.requests) == 2 * result.usage["llm:m"]["turns"]
    _, reply, correction = server.requests[-1]["messages"]
    assert reply["content"] == "Play: 3D 4C 9H" and "does not hold" in correction["content"]


@pytest.mark.parametrize(
    "script",
    [
        lambda _: "",
        lambda _: completion(None, usage=False),
        lambda request: completion(highest(request), "length"),
        lambda request: completion(None, reasoning_content=highest(request)),
    ],
    ids=["empty", "null", "cut off", "only thinking"],
)
def test_after_the_retry_the_lowest_action_is_played_and_counted(server, script):
    server.script = script
    result = evaluate("llm:m", deals=1, record="deals.jsonl")
    assert plays_as(result, first) and result.invalid_rate == 1
    assert len(server.requests) == 2 * result.usage["llm:m"]["turns"]
    assert all(message["content"] for request in server.requests for message in request["messages"])
    assert not write_chats("chats.jsonl", read_records("deals.jsonl"), "llm:m")


@pytest.mark.slow
def test_failures_of_the_server_are_retried_and_never_scored(server):
    failures = [
        Raw(429, headers=(("Retry-After", "1"),)),
        Raw(500),
        "hang",
        Raw(200, ""),
        Raw(200),
        Raw(200, "{", (), 9),
    ]
    failures += [Raw(200, '{"choices": []}'), completion("Play: pass", "error")]

    def script(request):
        failure = failures[request["number"]] if request["number"] < len(failures) else None
        if failure == "hang":
            time.sleep(3)
        return failure or highest(request)

    server.script = script
    result = evaluate("llm:m:timeout=2", deals=3)
    assert plays_as(result, last) and result.invalid_rate == 0
    assert (
        result.summary()["requests"] == result.usage["llm:m:timeout=2"]["turns"] <= len(server.requests) - len(failures)
    )
    limited, again = (request for request in server.requests if request["messages"] == server.requests[0]["messages"])
    assert again["time"] - limited["time"] >= 1


@pytest.mark.parametrize("answer", [Raw(500), Raw(200, "<html>")])
def test_a_server_that_keeps_failing_ends_the_run_without_a_score(server, answer):
    server.script = lambda _: answer
    with pytest.raises(AgentError, match=server.url) as caught:
        evaluate("llm:m:retries=1", deals=1, sealed=True)
    assert caught.value.result is None


@pytest.mark.parametrize(("status", "advice"), [(401, "OPENAI_API_KEY"), (404, "the model's name")])
def test_a_wrong_key_or_model_ends_the_run_at_once(server, capsys, status, advice):
    server.script = lambda _: Raw(status, json.dumps({"error": {"message": f"not known: {KEY}"}}))
    assert main(["eval", "llm:m:concurrency=2", "--deals", "500"]) == 2
    out, err = capsys.readouterr()
    assert not out and "not known: [key]" in err and advice in err and KEY not in err
    assert len(server.requests) <= 16


def test_as_many_requests_are_in_flight_as_the_option_says(server):
    together, flying = threading.Barrier(32, timeout=20), []

    def script(request):
        flying.append(request["number"] + 1 - len(landed))
        if request["number"] < 32:
            together.wait()
        landed.append(request)
        return highest(request)

    server.script, landed = script, []
    assert plays_as(evaluate("llm:m:retries=0", deals=10), last)
    assert max(flying) == 32


def test_a_slow_reply_holds_up_no_other_game(server):
    moved_on = threading.Event()

    def script(request):
        if request["number"] == 20:
            moved_on.set()
        return highest(request) if request["number"] or moved_on.wait(20) else Raw(400)

    server.script = script
    assert plays_as(evaluate("llm:m", deals=2), last)


@pytest.mark.parametrize(
    "command",
    [
        "eval llm:m",
        "eval smart --against llm:m",
        "eval llm:m --sealed",
        "tournament smart A=llm:m",
        "exploit llm:m --deals 2",
        "train theirs.toml",
        "train --against llm:m --final-deals 2",
        "sweep --out s --opponents llm:m --final-deals 2 --evaluations 0",
        "sweep --out s --vary opponents=self,llm:m --final-deals 2 --evaluations 0",
    ],
)
def test_nothing_is_spent_that_the_user_did_not_ask_for(server, capsys, command):
    Path("theirs.toml").write_text(
        f'against = ["llm:m:base_url={server.url},key_env=OPENAI_API_KEY"]', encoding="utf-8"
    )
    assert main(command.split()) == 2
    assert re.search("cost money|thousands of requests|a file cannot", capsys.readouterr().err)
    assert not server.requests


def test_a_resumed_run_does_not_take_its_deals_as_leave_to_spend(server):
    train(tiny(out="run"), progress=False)
    with pytest.raises(BigTwoError, match="cost money"):
        resume("run", against=["llm:m"])
    assert not server.requests


def test_a_model_under_a_name_of_its_own_needs_the_same_leave(server):
    config = Config(steps=1, against=["mine"])
    with load("llm:m") as model:
        for agent in (model, "llm:m"):
            for start in (train, partial(sweep, out="sweep")):
                with pytest.raises(BigTwoError, match="cost money"):
                    start(config, agents={"mine": agent})
    assert not server.requests


def test_python_needs_the_number_of_deals_too(server):
    with load("llm:m") as model:
        for call in (lambda: evaluate(model), lambda: compare("smart", model), lambda: tournament(["smart", model])):
            with pytest.raises(BigTwoError, match="number of deals"):
                call()
    for study in (studies.card_worth, studies.pass_rates, studies.pass_worth, studies.games_needed):
        with pytest.raises(BigTwoError, match="thousands of requests"):
            study(agent="llm:m")
    assert behaviour_of("llm:m", "standard") != behaviour_of("llm:m:temperature=1", "standard")
    assert not server.requests


def test_a_stopped_evaluation_pays_only_for_the_rest_and_a_finished_one_asks_anew(server, capsys):
    def run(spec):
        before = len(server.requests)
        status = main(["eval", spec, "--against", "greedy", "smart", "--deals", "1", "--json"])
        return status, len(server.requests) - before, capsys.readouterr()

    _, whole, printed = run("llm:m")
    expected = [(result["mean"], result["requests"]) for result in json.loads(printed.out)]
    server.script = fails_from(2 * whole - 5)
    assert run("llm:m:concurrency=1")[0] == 2
    server.script = highest
    Path("own.txt").write_text("{position}", encoding="utf-8")
    for other in ("llm:n", "llm:m:temperature=1", "llm:m:prompt=own.txt"):
        assert run(other)[:2] == (0, whole)
    status, paid, printed = run("llm:m")
    assert (status, paid) == (0, 5) and "stopped run" in printed.err
    assert [(result["mean"], result["requests"]) for result in json.loads(printed.out)] == expected
    assert run("llm:m")[:2] == (0, whole)
    assert not list(Path("bigtwo").rglob("*.jsonl"))


def test_a_stopped_comparison_keeps_the_answers_of_its_first_half(server):
    whole = evaluate("llm:a", deals=1).summary()["requests"]
    server.script = fails_from(2 * whole)
    with pytest.raises(AgentError):
        compare("llm:a", "llm:b", deals=1)
    server.script, server.requests = highest, []
    assert compare("llm:a", "llm:b", deals=1).mean == 0
    assert {request["model"] for request in server.requests} == {"b"}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it sends signals, and moves the folder of kept answers")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_a_signal_ends_it_while_requests_hang_and_loses_no_answer(server, stop):
    hanging, over = threading.Event(), threading.Event()

    def script(request):
        if request["number"] >= 10:
            hanging.set()
            over.wait(60)
        return highest(request)

    server.script = script
    command = ["eval", "llm:m:concurrency=1", "--against", "smart", "--deals", "1"]
    process = subprocess.Popen([sys.executable, "-m", "bigtwo_cli", *command], **OWN_TERMINAL)
    assert hanging.wait(60)
    process.send_signal(getattr(signal, stop))
    assert process.wait(20) in (130, -9)
    over.set()
    server.requests = []
    assert evaluate("llm:m", deals=1).summary()["requests"] == len(server.requests) + 10


def test_each_server_gets_only_its_own_key_and_no_file_gets_any(server, monkeypatch, capsys):
    monkeypatch.setenv("OTHER_KEY", "sk-other-0123456789\n")
    monkeypatch.setenv("OPENAI_ORG_ID", "org-secret")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: secret\nauthorization: Bearer secret")
    with ChatServer(lambda request: f"{request['headers']['Authorization']}\n{highest(request)}") as other:
        entrants = [f"B=llm:b:base_url={other.url},key_env=OTHER_KEY", f"C=llm:c:base_url={other.url}"]
        assert main(["tournament", *entrants, "--deals", "1", "--fresh", "--out", "out"]) == 0
    keys = {(request["model"], *request["headers"].get_all("Authorization")) for request in other.requests}
    assert keys == {("b", "Bearer sk-other-0123456789"), ("c", "Bearer none")}
    assert not any("secret" in str(request["headers"]) for request in other.requests) and not server.requests
    written = [
        *capsys.readouterr(),
        *(file.read_text(encoding="utf-8") for file in Path().rglob("*") if file.is_file()),
    ]
    assert not any("sk-other" in text or KEY in text for text in written)
    assert any("Bearer [key]" in text for text in written)


def test_the_usual_server_gets_the_usual_key(server):
    evaluate("llm:m", deals=1, fresh=True)
    assert {request["headers"]["Authorization"] for request in server.requests} == {f"Bearer {KEY}"}


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("llm:", "needs a model"),
        ("llm:temperature=1", "needs a model"),
        (f"llm:m:key_env={KEY}", "environment variable"),
        (f"llm:m:api_key={KEY}", "unknown llm option"),
        (f"llm:m:base_url=http://me:{KEY}@127.0.0.1:1/v1", "no key in it"),
        ("llm:m:base_url=127.0.0.1:1", "such as http"),
        ("llm:m:concurrency=0", "concurrency"),
        ("llm:m:prompt=v0", "cannot read v0"),
    ],
)
def test_wrong_options_are_refused_without_showing_a_key(spec, cause):
    with pytest.raises(BigTwoError, match=cause) as caught:
        load(spec)
    assert KEY not in str(caught.value)


@pytest.mark.slow
def test_a_resumed_tournament_asks_a_model_again_only_if_it_has_changed(server, capsys):
    Path("own.txt").write_text("{position}", encoding="utf-8")
    assert main(["tournament", "smart", "greedy", "M=llm:m:prompt=own.txt", "--deals", "1", "--out", "out"]) == 0
    asked, resume = len(server.requests), ["tournament", "smart", "greedy", "M=llm:m:prompt=own.txt,concurrency=3"]
    assert f"M: no legal play on 0.0% of {asked} turns; {asked} requests" in capsys.readouterr().out
    assert main([*resume, "--resume", "out"]) == 0 and len(server.requests) == asked
    rows = list(csv.DictReader(Path("out/matches.csv").read_text(encoding="utf-8").splitlines()))
    assert sum(int(row["requests"] or 0) for row in rows) == asked and not rows[0]["requests"]
    Path("own.txt").write_text("Win!\n{position}", encoding="utf-8")
    assert main([*resume, "--resume", "out"]) == 0 and len(server.requests) == 2 * asked


def test_a_model_cannot_join_a_tournament_of_the_default_length_unasked(server):
    tournament(["random", "greedy"], out="out")
    with pytest.raises(BigTwoError, match="number of deals"):
        tournament(["random", "greedy", "llm:m"], resume="out")


@pytest.mark.slow
def test_a_model_meets_a_sealed_entrant_that_forfeits(server):
    """The deals are secret, so the entrant waits until the model has been asked."""
    asked = Path("asked").resolve()
    choice = f"'oops' if os.path.exists({str(asked)!r}) else view.legal[0]"
    Path("bot.py").write_text(f"import os\ndef choose(view):\n    return {choice}\n", encoding="utf-8")
    server.script = lambda request: asked.touch() or highest(request)
    result = evaluate("llm:m", "py:bot.py:choose", deals=2, sealed=True)
    assert result.faults and result.summary()["requests"] == len(server.requests) > 0


def test_records_keep_each_reply_however_long(server, capsys):
    server.script = lambda request: completion(highest(request), reasoning_content="想" * 40_000)
    evaluate("llm:m", deals=1, fresh=True, record="deals.jsonl")
    record = json.loads(Path("deals.jsonl").read_text(encoding="utf-8"))
    assert main(["replay", "deals.jsonl"]) == 0 and "> I had a think." in capsys.readouterr().out
    assert replay(record).over and len(record["replies"]) == len(server.requests)
    for replies in record["replies"]:
        assert replies["texts"][0].endswith(f"想</think>\nI had a think.\nPlay: {record['plays'][replies['turn'] - 1]}")


@pytest.mark.slow
def test_points_lost_per_choice_are_those_of_a_review():
    table = {"players": 2, "hand_size": 5}
    result = evaluate("random", rules=table, deals=10, review=True, record="deals.jsonl")
    losses = [choice.loss for choice in review(read_records("deals.jsonl")).choices if choice.player == "random"]
    assert result.loss_per_choice == pytest.approx(np.mean(losses))
    assert 0 < result.loss_ci95 < 2 * result.loss_per_choice
    assert evaluate("random", deals=1).loss_per_choice is None


@pytest.mark.slow
def test_the_commands_of_the_manual_run(server):
    page = (Path(__file__).parents[2] / "docs/language-models.md").read_text(encoding="utf-8")
    lines = page.replace("http://localhost:8080/v1", server.url).splitlines()
    commands = [shlex.split(line)[1:] for line in lines if line.startswith("bigtwo ")]
    statuses = [main(words + ["--deals", "1"] * ("--deals" in words)) for words in commands]
    assert statuses == [0] * 4


def test_the_library_is_optional_and_an_open_model_does_not_hold_up_the_exit():
    program = """
import sys, bigtwo_agents, bigtwo_cli.main, bigtwo_cli.commands.eval
assert "openai" not in sys.modules
sys.modules["openai"] = None
assert bigtwo_cli.main.main(["eval", "llm:m", "--deals", "1"]) == 2
del sys.modules["openai"]
model = bigtwo_agents.load("llm:m")
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=60)
    assert done.returncode == 0 and "pip install openai" in done.stderr and "Traceback" not in done.stderr
