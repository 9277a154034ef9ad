"""A tournament's defaults for outside entrants, and what it keeps when it is resumed."""

import json
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from bigtwo_agents import evaluate, tournament
from bigtwo_cli.main import main
from bigtwo_env import BigTwoError

BOT = """
import json, random, sys

share = float(open("weights.bin").read())
for request in map(json.loads, sys.stdin):
    legal = request["legal"]
    print(json.dumps({"id": request["id"], "play": CHOICE}), flush=True)
"""
CHOICES = {
    "steady": "legal[int(share * (len(legal) - 1))]",
    "random": "legal[-1] if random.random() < share else random.choice(legal)",
    "stateful": "legal[-1] if request['id'] % 10 < 10 * share else legal[0]",
}
PYTHON = shlex.join([sys.executable, "-S"])


def write(path, text):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")


def bot(kind="steady", file="bot.py"):
    write(file, BOT.replace("CHOICE", CHOICES[kind]))
    write(Path(file).with_name("weights.bin"), "0.1")
    return f"cmd:{PYTHON} {file}"


def seeds(table):
    """A sealed match that is played again has a new seed."""
    return {(result.agent, result.against): result.seed for result in table.results}


def stored(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


@pytest.mark.slow
@pytest.mark.parametrize(("flags", "sealed"), [([], True), (["--fresh"], True), (["--open"], False)])
def test_outside_entrants_are_sealed_unless_they_are_trusted(flags, sealed, capsys):
    entrants = ["tournament", bot(), "greedy", "--json"]
    assert main([*entrants, "--deals", "3", "--out", "out", *flags]) == 0
    first = json.loads(capsys.readouterr().out)
    assert (first.get("sealed", False), first["matches"][0]["games"]) == (sealed, 3 if sealed else 12)
    assert main([*entrants, "--resume", "out"]) == 0
    assert json.loads(capsys.readouterr().out)["matches"] == first["matches"]


def test_the_callers_own_objects_play_in_its_own_process():
    calls = []
    mine = {"mine": lambda view: calls.append(view) or view.legal[-1]}
    assert not tournament(mine | {"greedy": "greedy"}, deals=2).results[0].sealed
    for folder in ({"out": "out"}, {"resume": "out"}):
        calls.clear()
        assert tournament(mine | {"bot": bot()}, deals=2, **folder).results[0].sealed
        assert calls


def test_an_outside_entrant_joins_an_open_tournament_only_if_it_is_trusted():
    tournament(["greedy", "random"], deals=2, out="out")
    before = stored("out")
    with pytest.raises(BigTwoError, match="add --open"):
        tournament(["greedy", "random", bot()], resume="out")
    assert stored("out") == before
    assert len(tournament(["greedy", "random", bot()], resume="out", sealed=False).ratings) == 3


@pytest.mark.slow
@pytest.mark.parametrize("kind", CHOICES)
def test_replaced_weights_play_again_and_a_new_comment_does_not(kind):
    entrants = [bot(kind), "greedy"]
    if kind == "random":  # Chance alone has it replayed about once in 1,000 times, so each copy gets a fixed seed.
        seed = 'open("runs", "a").write("."); random.seed(open("runs").read())\nshare ='
        write("bot.py", Path("bot.py").read_text(encoding="utf-8").replace("share =", seed))
    first = seeds(tournament(entrants, deals=3, out="out", workers=1))
    write("bot.py", "# A new comment.\n" + Path("bot.py").read_text(encoding="utf-8"))
    assert seeds(tournament(entrants, resume="out", workers=1)) == first
    write("weights.bin", "0.9")
    assert set(seeds(tournament(entrants, resume="out", workers=1)).values()).isdisjoint(first.values())


@pytest.mark.skipif(sys.platform != "linux", reason="needs GNU env")
def test_a_program_that_the_command_hides_is_judged_by_its_play():
    bot(file="jun/bot.py")
    entrants = [f"cmd:env -C jun {PYTHON} bot.py", "greedy"]
    first = tournament(entrants, deals=5, out="out", sealed=False).results[0].mean
    write("jun/weights.bin", "1")
    assert tournament(entrants, resume="out").results[0].mean == evaluate(*entrants, deals=5).mean != first


def test_a_script_in_another_language_is_judged_by_its_play():
    entrants = [bot(file="bot.script"), "greedy"]
    first = seeds(tournament(entrants, deals=3, out="out"))
    write("bot.script", "# A new comment.\n" + Path("bot.script").read_text(encoding="utf-8"))
    assert seeds(tournament(entrants, resume="out")) == first


def test_python_code_that_changes_a_rare_choice_plays_again():
    entrants = [bot(), "greedy"]
    first = seeds(tournament(entrants, deals=3, out="out"))
    write(
        "bot.py",
        Path("bot.py").read_text(encoding="utf-8").replace('["legal"]', '["legal"][request["hand"] == "3D 2S" :]'),
    )
    assert seeds(tournament(entrants, resume="out")) != first


@pytest.mark.slow
def test_a_disqualified_entrant_stays_out_when_another_changes_or_leaves():
    entrants = {"jun": bot(), "broken": f"cmd:{PYTHON} -c pass", "greedy": "greedy"}
    first = tournament(entrants, deals=12, out="out")
    write("weights.bin", "1")
    for field in (entrants, {name: entrants[name] for name in ("broken", "greedy")}):
        again = tournament(field, resume="out")
        assert again.disqualified == ("broken",)
        assert json.dumps(again.faults) == json.dumps(first.faults)


@pytest.mark.slow
@pytest.mark.parametrize("later", [["new", "a", "b"], ["a", "new"], ["b", "new", "a"]])
def test_a_new_entrant_of_a_fresh_tournament_gets_new_deals(later):
    tournament({"a": "greedy", "b": "greedy"}, deals=3, fresh=True, out="out")
    tournament(dict.fromkeys(later, "greedy"), resume="out")
    tournament(dict.fromkeys(["last", "a", "b", "new"], "greedy"), resume="out")
    deals = [tuple(json.loads(file.read_bytes())["samples"][0]["hands"]) for file in Path("out/matches").iterdir()]
    assert len(set(deals)) == len(deals) == 12


@pytest.mark.parametrize("sealed", [False, True])
def test_an_entrant_can_run_in_its_own_folder(sealed):
    bot(file="my bot/bot.py")
    write("my bot/weights.bin", "1")
    write("my bot/mei.py", "place = -int(open('weights.bin').read())\nchoose = lambda view: view.legal[place]")
    terms = {"against": "greedy", "deals": 4, "seed": 10**14, "fresh": True}
    expected = evaluate(lambda view: view.legal[-1], **terms).scores
    for spec, file in ((f"cmd:cd 'my bot' && {PYTHON} bot.py", "bot"), ("py:cd my bot && mei.py:choose", "mei")):
        result = evaluate(spec, sealed=sealed, **terms)
        assert np.array_equal(result.scores, expected)
        assert f"my bot/{file}.py" in result.setup["lineup"][0]["sha256"]


@pytest.mark.parametrize("spec", ["cmd:cd nowhere && ./bot", "py:cd nowhere && bot.py:choose"])
def test_a_missing_folder_is_named(spec):
    with pytest.raises(BigTwoError, match="no folder 'nowhere'"):
        evaluate(spec)


def test_escape_characters_stay_text_in_every_file():
    program = "import sys; print('\x1b[2J', file=sys.stderr); print('\x1b[2J')"
    table = tournament(
        [f"cmd:{PYTHON} -c {shlex.quote(program)}", "a\x1b[2J=greedy", "random"], deals=12, sealed=True, out="out"
    )
    assert "\\x1b[2J" in Path("out/faults.csv").read_text(encoding="utf-8")
    assert table.disqualified
    assert not [file for file, content in stored("out").items() if b"\x1b" in content]


def test_a_stored_tournament_of_format_2_resumes_without_playing():
    shutil.copytree(Path(__file__).parents[1] / "stored/tournament-2", "out")
    write("mei.py", "choose = lambda view: view.legal[-1]  # With a new comment.")
    before = stored("out/matches")
    assert len(tournament(["Mei=py:mei.py:choose", "random"], resume="out").ratings) == 2
    assert stored("out/matches") == before
