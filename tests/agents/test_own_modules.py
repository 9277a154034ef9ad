"""Bots in different folders may give their modules the same names."""

import copy
import pickle
import sys
from pathlib import Path

import pytest

from bigtwo_agents import AgentError, evaluate, load
from bigtwo_agents.external.imports import custom_parts
from bigtwo_env import BigTwoError, Game

PLACES = {"a": 0, "b": -1}  # Each bot makes the legal play at this place, which its helper names.
CHOOSE = "def choose(view):\n    {first}\n    return view.legal[helper.PLACE]\n"
ADD_LIB = "import os, sys\nsys.path.insert(0, os.path.join(os.path.dirname(__file__), 'lib'))\n"
LAYOUTS = {
    "a module": ("helper.py", "import helper", "pass"),
    "a package": ("helper/__init__.py", "import helper", "pass"),
    "a package without __init__": ("tools/helper.py", "from tools import helper", "pass"),
    "a folder that it adds": ("lib/helper.py", ADD_LIB + "import helper", "pass"),
    "a late import": ("helper.py", "", "import helper"),
    "a late submodule": ("tools/helper.py", "import tools", "from tools import helper"),
    "importlib": ("helper.py", "import importlib", "helper = importlib.import_module('helper')"),
}


@pytest.fixture(autouse=True)
def _leave_no_modules(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield
    for name in [name for name in sys.modules if name.partition(".")[0] in ("helper", "tools", "bot")]:
        del sys.modules[name]


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")


def write_bots(file="helper.py", top="import helper", first="pass"):
    for folder, place in PLACES.items():
        write(f"{folder}/{file}", f"PLACE = {place}\nprint('loaded {folder}')")
        write(f"{folder}/bot.py", f"{top}\n{CHOOSE.format(first=first)}")
    return [f"py:{folder}/bot.py:choose" for folder in PLACES]


@pytest.fixture
def view():
    game = Game(seed=1)
    return game.view(game.turn)


@pytest.mark.parametrize(
    "layout", [pytest.param(name, marks=[pytest.mark.slow] * (n > 1)) for n, name in enumerate(LAYOUTS)]
)
def test_each_bot_gets_its_own_helper_once(layout, view, capfd):
    first, second = write_bots(*LAYOUTS[layout])
    with load(first) as low, load(second) as high:
        assert [agent.choose(view) for agent in [low, high] * 2] == [view.legal[0], view.legal[-1]] * 2
        expected = evaluate(lambda view: view.legal[-1], lambda view: view.legal[0], deals=2).mean
        assert evaluate(high, low, deals=2).mean == expected > 0
    assert "".join(capfd.readouterr()).replace("\r\n", "\n") == "loaded a\nloaded b\n"


def test_a_bot_plays_apart_as_it_would_here_and_its_crash_is_named():
    bot = "import helper, random\nluck = random.Random(helper.PLACE)\nchoose = lambda view: luck.choice(view.legal)\n"
    for folder in PLACES:
        write(f"{folder}/helper.py", "PLACE = 1")
        write(f"{folder}/bot.py", bot + "fail = lambda view: 1 / 0")
    here, apart = (evaluate(f"py:{folder}/bot.py:choose", "greedy", deals=150, workers=2) for folder in PLACES)
    assert here.scores.tolist() == apart.scores.tolist()
    with pytest.raises(AgentError, match=r"py:b/bot.py:fail raised ZeroDivisionError.*line 4"):
        evaluate("py:b/bot.py:fail", deals=1)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_training_code_gets_its_own_helper_or_is_refused(layout):
    file, top, first = LAYOUTS[layout]
    for folder, place in PLACES.items():
        write(f"{folder}/{file}", f"PLACE = {place}")
        write(f"{folder}/idea.py", f"{top}\ndef objective():\n    {first}\n    return helper.PLACE")
    objectives = [custom_parts("a/idea.py")["objective"]]
    if first == "pass":
        objectives += [custom_parts(f"{folder}/idea.py")["objective"] for folder in "bab"]
        assert [objective() for objective in objectives] == [0, -1, 0, -1]
    else:
        with pytest.raises(BigTwoError, match="import it at the top of the file"):
            custom_parts("b/idea.py")
        assert objectives[0]() == 0


def test_modules_are_found_by_name_in_each_current_folder(view, monkeypatch, tmp_path):
    write_bots()
    for folder, place in PLACES.items():
        monkeypatch.chdir(tmp_path / folder)
        assert load("py:bot:choose").choose(view) == view.legal[place]


def test_a_bot_that_lacks_its_helper_does_not_get_anothers():
    first, second = write_bots()
    Path("b/helper.py").unlink()
    load(first)
    with pytest.raises(BigTwoError, match=r"No module named 'helper' \(.*bot.py, line 1"):
        load(second)


def test_the_caller_keeps_its_own_helper(view, monkeypatch, tmp_path):
    write("mine/helper.py", "PLACE = 0")
    monkeypatch.syspath_prepend(tmp_path / "mine")
    mine = __import__("helper")
    assert load(write_bots(top="", first="import helper")[1]).choose(view) == view.legal[-1]
    assert sys.modules["helper"] is mine


@pytest.mark.slow
def test_agents_from_files_with_one_name_can_be_copied_and_played_on_threads(view):
    for folder, place in PLACES.items():
        write(f"{folder}/helper.py", f"PLACE = {place}")
        write(
            f"{folder}/bot.py",
            "from bigtwo_agents import Agent\n"
            "class Bot(Agent):\n"
            "    thread_safe, batch_size = True, 4\n"
            "    def act(self, views):\n"
            "        return [view.action_of(view.legal[__import__('helper').PLACE]) for view in views]",
        )
    low, high = (load(f"py:{folder}/bot.py:Bot") for folder in PLACES)
    for clone in (copy.deepcopy, lambda agent: pickle.loads(pickle.dumps(agent))):
        assert [clone(low).choose(view), clone(high).choose(view)] == [view.legal[0], view.legal[-1]]
    expected = evaluate(lambda view: view.legal[-1], lambda view: view.legal[0], deals=8).scores
    assert evaluate(high, low, deals=8, workers=4).scores.tolist() == expected.tolist()
