"""What a class needs of a tournament: names, resuming, resubmissions and twenty entrants."""

import json
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from bigtwo_agents import evaluate, tournament
from bigtwo_cli.main import main
from bigtwo_env import BigTwoError, __version__
from unruly_bot import spec, survivors

COUNTING = """
from style import PLACE

def choose(view):
    return view.legal[PLACE]
"""


def played(capsys, *args):
    assert main(["tournament", *args, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def by_pair(summary):
    return {(match["agent"], match["against"]): match for match in summary["matches"]}


def submit(place):
    Path("mei.py").write_text(COUNTING, encoding="utf-8")
    Path("style.py").write_text(f"PLACE = {place}", encoding="utf-8")


def test_entrants_have_names_and_the_json_says_what_they_were(capsys):
    submit(0)
    summary = played(
        capsys, "美 = py:mei.py:choose", "b=ucb:rollouts=2", "ucb:rollouts=2", "c＝ppo", "--open", "--deals", "1"
    )
    assert summary["agents"] == ["美", "b", "ucb:rollouts=2", "c"]
    setup = by_pair(summary)["美", "c"]["setup"]
    assert (setup["version"], setup["lineup"][0]["spec"]) == (__version__, "py:mei.py:choose")
    assert sorted(setup["lineup"][0]["sha256"]) == ["mei.py", "style.py"]
    assert setup["lineup"][1]["spec"].startswith("ppo-v")


def test_a_path_with_an_equals_sign_stays_a_path():
    Path("width=64").mkdir()
    with pytest.raises(BigTwoError, match=r"width=64[/\\]policy"):
        tournament(["width=64", "greedy"])


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("a=greedy a=smart", "'a' is entered twice"),
        ("=greedy smart", "name must be"),
        ("a= smart", "needs an agent"),
        ("greedy smart --resume nowhere", "no tournament to resume"),
        ("greedy smart --resume out --deals 4", "has deals = 3"),
        ("greedy smart --resume out --rules taiwan", "has rules = standard"),
        ("greedy smart --resume out --sealed", "has fresh|has sealed"),
        ("greedy smart --resume out --out other", "leave out --out"),
        ("--resume out", "list its entrants again"),
        ("greedy smart --open --sealed", "leave one of them out"),
        ("greedy smart --out out", "use --resume"),
    ],
)
def test_a_mistake_is_refused(args, cause, capsys):
    tournament(["greedy", "random"], deals=3, out="out")
    assert main(["tournament", *args.split()]) == 2
    error = capsys.readouterr().err
    assert any(part in error for part in cause.split("|"))


def test_an_open_tournament_that_grows_is_the_same_as_one_played_at_once(capsys):
    first = played(capsys, "random", "greedy", "--deals", "20", "--seed", "4", "--rules", "taiwan", "--out", "out")
    grown = played(capsys, "--resume", "out", "random", "greedy", "smart")
    assert by_pair(first).items() <= by_pair(grown).items()
    whole = tournament(["random", "greedy", "smart"], "taiwan", 20, 4)
    assert (grown["ratings"], grown["styles"]) == (whole.ratings, whole.styles)
    assert grown == json.loads(Path("out/tournament.json").read_text(encoding="utf-8"))


@pytest.mark.slow
def test_a_resubmission_replays_only_its_own_matches_with_new_seeds(capsys):
    entrants = ["Mei=py:mei.py:choose", "greedy", "random"]
    submit(0)
    first = by_pair(played(capsys, *entrants, "--sealed", "--deals", "6", "--out", "out"))
    submit(0)
    assert by_pair(played(capsys, "--resume", "out", *entrants)) == first
    submit(-1)
    second = by_pair(played(capsys, "--resume", "out", *entrants))
    assert {pair for pair in first if first[pair] == second[pair]} == {("greedy", "random"), ("random", "greedy")}
    assert len({match["seed"] for match in [*first.values(), *second.values()]}) == 6 + 4
    match = second["random", "greedy"]
    assert evaluate("random", "greedy", deals=6, seed=match["seed"], sealed=True).mean == match["mean"]


@pytest.mark.slow
def test_a_disqualified_entrant_stays_out_until_it_changes(capsys):
    entrants = ["py:mei.py:choose", "greedy", "random"]
    submit("")
    first = played(capsys, *entrants, "--sealed", "--deals", "4", "--out", "out")
    assert played(capsys, "--resume", "out", *entrants)["faults"] == first["faults"] != []
    submit(0)
    mended = played(capsys, "--resume", "out", *entrants)
    assert (mended["faults"], mended["disqualified"], len(mended["ratings"])) == ([], [], 3)


def test_a_damaged_match_is_played_again(capsys):
    first = tournament({"a": "random", "b": "greedy"}, deals=5, out="out")
    next(Path("out/matches").iterdir()).write_text('{"format": 1, "result": 3}')
    assert tournament({"a": "random", "b": "greedy"}, resume="out").ratings == first.ratings
    assert "is damaged, so that match is played again" in capsys.readouterr().err
    assert Path("out/report.html").read_text(encoding="utf-8") == first.to_html()


def test_the_ranking_of_twenty_comes_first_and_fits_100_columns(capsys):
    Path("short.toml").write_text("hand_size = 2", encoding="utf-8")
    for count in (5, 12, 20):
        entrants = [f"{'a student with a very long name ' * 3}{number}=random" for number in range(count)]
        assert main(["tournament", *entrants, "--deals", "2", "--fresh", "--rules", "short.toml"]) == 0
        lines = capsys.readouterr().out.splitlines()
        assert lines[0].startswith("Ratings")
        assert max(map(len, lines)) <= 100


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_twenty_entrants_with_bad_ones_among_them_survive_a_kill(tmp_path):
    sources = {
        "spins": "def choose(view):\n    open('spinning', 'w').close()\n    while True: pass",
        "exits": "def choose(view): raise SystemExit",
        "typo": "def choose(view) return",
        "first": "def choose(view): return view.legal[0]",
        "last": "def choose(view): return view.legal[-1]",
    }
    for name, source in sources.items():
        Path(f"{name}.py").write_text(source, encoding="utf-8")
    entrants = [f"{name}{number}={name}" for name in ("random", "greedy", "smart") for number in range(3)]
    entrants += ["planner", *(f"{name}=py:{name}.py:choose" for name in sources)]
    entrants += [f"{fault}={spec(fault, 1, tmp_path)}" for fault in ("hang", "flood", "illegal", "crash", "none")]
    command = [sys.executable, "-m", "bigtwo_cli", "tournament", *entrants, "--json"]
    contest = psutil.Popen([*command, "--sealed", "--deals", "12", "--timeout", "0.5", "--out", "out"])
    while not Path("spinning").exists():
        assert contest.poll() is None
        time.sleep(0.01)
    children, kept = (
        contest.children(recursive=True),
        {file: file.read_bytes() for file in Path("out/matches").glob("*.json")},
    )
    contest.kill()
    contest.wait()
    for child in children:
        (tmp_path / f"{child.pid}.pid").touch()
    assert kept
    assert not survivors(tmp_path)

    summary = json.loads(subprocess.run([*command, "--resume", "out"], check=True, stdout=subprocess.PIPE).stdout)
    assert summary["disqualified"] == ["spins", "exits", "typo", "hang", "flood", "illegal", "crash"]
    assert (summary["complete"], len(summary["ratings"]), len(summary["matches"])) == (True, 13, 13 * 12)
    assert summary["ratings"][-1]["agent"] == "first"
    assert all(file.read_bytes() == content for file, content in kept.items())
    assert not survivors(tmp_path)
