"""The README's jobs, typed as a user types them, in a folder and with names that are not ASCII.

`emulate.sh` runs them on Windows and on Arm.
"""

import json
import os
import platform
import shutil
import subprocess
import sys
import time
from pathlib import Path
from urllib.request import urlopen

import psutil
import pytest

from bigtwo_env import Game
from bigtwo_train import Run
from terminal import OWN_TERMINAL, press_ctrl_c
from tiny import flags, untimed, weights
from unruly_bot import spec, survivors

pytestmark = pytest.mark.slow

# The program that pip installs. An install for another machine has none.
PROGRAM = shutil.which("bigtwo", path=Path(sys.executable).parent)
BIGTWO = [PROGRAM] if PROGRAM else [sys.executable, "-m", "bigtwo_cli"]
LONG_RUN = flags(steps=150_000)
CRASHES_IN_A_WORKER = """
import os, sys
def objective(scores):
    return os._exit(7) if "worker_program" in sys.argv[0] else scores
"""
TELL_OF_IMPORT = """
import sys
if "worker_program" in sys.orig_argv[-1]:
    sys.addaudithook(lambda event, details: event == "import" and details[0] == "torch" and open("importing", "w"))
"""


@pytest.fixture(autouse=True)
def _in_a_chinese_folder(monkeypatch):
    Path("我的 牌局").mkdir()
    monkeypatch.chdir("我的 牌局")


def start(*words):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return psutil.Popen([*BIGTWO, *map(str, words)], text=True, **pipes, **OWN_TERMINAL)


def bigtwo(*words, typed=""):
    process = start(*words)
    output, errors = process.communicate(typed)
    assert process.returncode == 0, errors
    return output


def stop_when(process, ready):
    """Returns what it said. None of its processes may be left."""
    while not ready():
        assert process.poll() is None, process.communicate()[1]
        time.sleep(0.02)
    for child in [process, *process.children(recursive=True)]:
        Path(f"{child.pid}.pid").touch()
    press_ctrl_c(process)
    errors = process.communicate()[1]
    assert "Traceback" not in errors, errors
    assert not survivors(Path())
    return errors


def has_trained(pattern):
    return lambda: any(file.read_bytes().count(b"\n") > 3 for file in Path().glob(f"{pattern}/metrics.jsonl"))


def test_a_seed_gives_the_same_scores():
    opponents = ["random", "greedy", "smart", "planner", "ppo-v1"]
    results = json.loads(bigtwo("eval", "ppo-v2", "--against", *opponents, "--deals", 50, "--json"))
    assert [result["mean"] for result in results] == pytest.approx([14.405, 8.045, 4.155, 2.105, 0.135], abs=1e-9)


def test_a_stopped_run_resumes_here_and_from_other_systems():
    training = start("train", *LONG_RUN, "--out", "第一次 訓練")
    assert "--resume" in stop_when(training, has_trained("第一次 訓練"))
    assert training.returncode == 130
    exchange = Path(os.environ.get("BIGTWO_STOPPED_RUNS", "stopped"))
    own = exchange / f"{sys.platform} {platform.machine()}"
    shutil.rmtree(own, ignore_errors=True)
    shutil.move("第一次 訓練", own)

    bigtwo("train", *LONG_RUN, "--out", "whole")
    for stopped in exchange.iterdir():
        run = Run(shutil.copytree(stopped, stopped.name))
        before = run.metrics
        bigtwo("train", "--resume", run.folder)
        assert before[-1]["progress"] < 1 == run.metrics[-1]["progress"]
        assert run.metrics[: len(before)] == before
        print("resumed the run of", stopped.name)
    assert (weights(own.name), untimed(Run(own.name))) == (weights("whole"), untimed(Run("whole")))


def test_a_sweep_of_own_code_stops_and_goes_on_in_two_processes():
    Path("想法.py").write_text("def objective(scores):  # 只求勝出\n    return (scores > 0) * 1.0\n", encoding="utf-8")
    sweep = ["sweep", "--vary", "code=none,想法.py", "--seeds", 2, "--jobs", 2, "--out", "比較"]
    sweep += flags(steps=60_000, final_deals=10, threads=1)
    stop_when(start(*sweep), has_trained("比較/**"))
    assert any(Path("比較").glob("**/checkpoints/*.safetensors"))
    bigtwo(*sweep)
    runs = [Run(file.parent) for file in Path("比較").glob("**/metrics.jsonl")]
    assert [run.metrics[-1]["progress"] for run in runs] == [1] * 4


def test_a_run_that_kills_its_process_costs_a_sweep_no_other_run():
    Path("當機.py").write_text(CRASHES_IN_A_WORKER, encoding="utf-8")
    sweep = ["sweep", "--vary", "code=當機.py,none", "--seeds", 2, "--jobs", 2, "--out", "比較"]
    errors = start(*sweep, *flags(final_deals=10, threads=1)).communicate()[1]
    assert (errors.count("its process exited with status 7"), errors.count("is done")) == (2, 2), errors


def test_a_sweep_stops_quietly_while_its_workers_import_torch(monkeypatch):
    Path("sitecustomize.py").write_text(TELL_OF_IMPORT, encoding="utf-8")
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()), prepend=os.pathsep)
    sweep = start("sweep", "--vary", "width=8,16", "--jobs", 2, "--out", "比較", *flags(threads=1, final_deals=10))
    stop_when(sweep, Path("importing").exists)
    assert sweep.returncode == 130


def test_a_tournament_outlasts_a_bot_that_hangs():
    Path("小明.py").write_text("def choose(view):\n    print('輪到我')\n    return view.legal[-1]\n", encoding="utf-8")
    entrants = ["小明=py:小明.py:choose", f"慢吞吞={spec('hang', 1, Path.cwd())}", "planner", "ppo"]
    assert "Ratings" in bigtwo("tournament", *entrants, "--deals", 5, "--timeout", 2, "--out", "班級 比賽")
    summary = json.loads(Path("班級 比賽/tournament.json").read_bytes())
    assert summary["disqualified"] == ["慢吞吞"]
    assert len(summary["matches"]) == 6
    assert "小明" in Path("班級 比賽/report.html").read_text(encoding="utf-8")
    assert not survivors(Path())


def test_recorded_deals_are_replayed_and_reviewed():
    bigtwo("eval", "小明=smart", "--against", "greedy", "--deals", 1, "--record", "紀錄.jsonl")
    assert "pass" in bigtwo("replay", "紀錄.jsonl")
    assert "lost" in bigtwo("review", "紀錄.jsonl", "--seat", 0)


def test_the_terminal_shows_a_hand():
    assert "hand" in bigtwo("play", "--seed", 1, typed="quit\n").lower()


def test_the_server_keeps_a_deal_that_was_played():
    def ask(path, **body):
        return json.load(urlopen(f"{link}api/{path}", json.dumps(body).encode()))

    server = start("serve", "--port", 0, "--no-browser", "--folder", "牌桌")
    try:
        link = server.stdout.readline().split()[-1]
        assert urlopen(f"{link}pages/table.js").headers.get_content_type() == "text/javascript"
        table = ask("try-again", record=Game(seed=0).record(), turns=0, agent="beginner")
        while not table["ending"]:
            table = ask(f"tables/{table['id']}/play", version=table["version"], cards=table["legal"][-1]["cards"])
    finally:
        stop_when(server, lambda: True)
    assert server.returncode == 0
    assert json.loads(Path(f"牌桌/{table['id']}.jsonl").read_bytes())["scores"]
