import io
import json
import shlex
import subprocess
import sys
import time

import numpy as np
import pytest

from bigtwo_agents import evaluate, load
from bigtwo_cli.main import main
from bigtwo_cli.text.results import print_results
from bigtwo_env import read_records, replay
from terminal import OWN_TERMINAL, press_ctrl_c
from unruly_bot import spec, survivors

BIGTWO = [sys.executable, "-m", "bigtwo_cli"]


def test_json_and_records_agree_with_python(tmp_path, capsys):
    path = tmp_path / "games.jsonl"
    args = "eval greedy --against random --against greedy --rules taiwan --deals 5 --seed 3 --json --record"
    assert main([*args.split(), str(path)]) == 0
    first, second = json.loads(capsys.readouterr().out)
    result = evaluate("greedy", "random", "taiwan", 5, 3)
    for key in ("agent", "against", "deals", "games", "mean", "win_rate"):
        assert first[key] == getattr(result, key)
    assert (first["ci95"], first["win_interval"]) == (None, list(result.win_interval))
    assert second["against"] == "greedy"
    games = list(read_records(path))
    assert len(games) == 40
    assert [replay(game).scores[game["agents"].index("greedy")] for game in games[:20]] == list(result.scores.flat)


def test_the_table_shows_names_as_text_and_whole_figures(capsys):
    opponent = load("random")
    opponent.name = "[/bold] :smile: \x1b[2J"
    print_results([result := evaluate("greedy", opponent, deals=20)])
    shown = capsys.readouterr().out
    assert "[/bold] :smile: \\x1b[2J" in shown
    assert f"{result.mean:+.2f} ± {result.ci95:.2f}" in shown


def test_what_an_agent_prints_stays_out_of_the_results(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "noisy.py").write_text(
        "print('hello')\ndef choose(view):\n print('hm')\n return view.legal[0]", "utf-8"
    )
    assert main(["eval", f"py:{tmp_path}/noisy.py:choose", "--against", "random", "--deals", "1", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)[0]["games"] == 4


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("eval greedy --against random gredy", "did you mean 'greedy'"),
        ("eval greedy --against random --deals 0", "deals must be"),
        ("eval greedy --against random --seed -1", "seed must be"),
        ("eval cmd:true --against random --timeout 0", "timeout must be"),
        ("eval greedy --against random --record mine.jsonl", "already exists"),
        ("eval greedy --against random --record no/such.jsonl", "cannot write"),
        ("bot gredy", "did you mean 'greedy'"),
    ],
)
def test_a_mistake_is_refused_before_any_play(tmp_path, monkeypatch, capsys, args, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.jsonl").write_text("mine", encoding="utf-8")
    assert main(args.split()) == 2
    printed = capsys.readouterr()
    assert cause in printed.err
    assert not printed.out
    assert (tmp_path / "mine.jsonl").read_text(encoding="utf-8") == "mine"


def test_a_crash_keeps_the_results_and_records_so_far(tmp_path, capsys):
    path, bot = tmp_path / "games.jsonl", spec("crash", 400, tmp_path)
    assert main(["eval", "random", "--against", "greedy", bot, "--deals", "30", "--json", "--record", str(path)]) == 2
    printed = capsys.readouterr()
    whole, partial = json.loads(printed.out)
    assert whole["deals"] == 30 > partial["deals"] > 0
    assert len(list(read_records(path))) == whole["games"] + partial["games"]
    assert '"legal": [' in printed.err
    assert not survivors(tmp_path)


no_sigterm = pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot catch SIGTERM")


@pytest.mark.parametrize(
    ("workers", "stop"),
    [("1", press_ctrl_c), ("3", press_ctrl_c), pytest.param("3", subprocess.Popen.terminate, marks=no_sigterm)],
)
def test_stopping_keeps_the_results_so_far_and_ends_the_bots(tmp_path, workers, stop):
    args = ["eval", "random", "--against", "greedy", spec("hang", 0, tmp_path), "--workers", workers]
    with subprocess.Popen(
        [*BIGTWO, *args, "--deals", "30", "--json", "--timeout", "250"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        **OWN_TERMINAL,
    ) as command:
        while not (tmp_path / "misbehaving").exists() and command.poll() is None:
            time.sleep(0.05)
        stop(command)
        out, err = command.communicate(timeout=100)
    assert command.returncode == 130
    assert [result["against"] for result in json.loads(out)] == ["greedy"]
    assert b"Traceback" not in err
    assert not survivors(tmp_path)


def test_our_own_bot_plays_as_the_agent_does():
    rules = {"players": 3, "last_card": "highest"}
    with load("cmd:" + shlex.join([*BIGTWO, "bot", "greedy"]), timeout=300) as bot:
        through_pipes = evaluate(bot, "random", rules, 8, workers=1)
    assert np.array_equal(through_pipes.scores, evaluate("greedy", "random", rules, 8).scores)


@pytest.mark.parametrize(("flags", "status", "replies"), [([], 2, 0), (["--keep-going"], 0, 2)])
def test_our_own_bot_goes_on_after_a_bad_request_if_told_to(flags, status, replies, monkeypatch, capsys):
    good = {"id": 2, "rules": {"hand_size": 1}, "seat": 0, "hand": "3D", "history": []}
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BytesIO(f'{{"id": 1}}\n{json.dumps(good)}'.encode()), "utf-8")
    )
    assert main(["bot", "greedy", *flags]) == status
    expected = [{"id": 1, "error": "it has no 'seat'"}, {"id": 2, "play": "3D"}]
    assert list(map(json.loads, capsys.readouterr().out.splitlines())) == expected[:replies]


def test_fresh_records_are_all_different_deals_with_the_agent_in_each_seat(capsys):
    assert main(["eval", "smart", "--against", "greedy", "random", "--deals", "8", "--fresh", "--record", "games"]) == 0
    records = list(read_records("games"))
    assert len({frozenset(record["hands"]) for record in records}) == len(records) == 16
    assert [record["agents"].index("smart") for record in records] == [0, 1, 2, 3] * 4
    capsys.readouterr()
    assert main(["tournament", "smart", "greedy", "--deals", "9", "--fresh", "--json"]) == 0
    assert [match["games"] for match in json.loads(capsys.readouterr().out)["matches"]] == [9, 9]


@pytest.mark.parametrize("deals", ["1e3", "1,000", "1_000"])
def test_deals_are_read_as_people_write_numbers(deals, capsys):
    assert main(["eval", "greedy", "--against", "greedy", "--deals", deals, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)[0]["deals"] == 1000


def test_a_search_that_loses_bounds_exploitability_by_zero(capsys):
    args = ["exploit", "ppo", "--deals", "2", "--samples", "6", "--seed", "2"]
    assert main([*args, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["mean"] < 0 == found["exploitability"]
    assert main(args) == 0
    assert "at least 0.00" in capsys.readouterr().out
