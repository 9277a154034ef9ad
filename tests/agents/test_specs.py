import subprocess
import sys

import pytest

from bigtwo_agents import Agent, AgentError, evaluate, load
from bigtwo_agents.loading import AGENTS
from bigtwo_agents.spec_text import command_words, runs_code
from bigtwo_env import BigTwoError, Game, IllegalPlay, Rules

MODULE = """
from bigtwo_agents import Agent

def function(view):
    return str(view.legal[-1]).lower()

class Chooser(Agent):
    closed = 0
    def choose(self, view):
        return view.legal[-1]
    def close(self):
        Chooser.closed += 1

class Batched(Agent):
    def act(self, views):
        actions, offsets = views.legal()
        return actions[offsets[1:] - 1]

class Plain:
    def choose(self, view):
        return view.legal[-1].cards

class Idle(Agent):
    pass

instance, number = Batched(), 3
"""


class Tunable(Agent):
    def __init__(self, seed: int = 0, rules: Rules | None = None, rollouts: int = 1, c: float = 0.5, policy: str = ""):
        self.given = seed, rules, rollouts, c, policy

    def act(self, views):
        raise NotImplementedError


@pytest.fixture
def own_code(tmp_path, monkeypatch):
    (tmp_path / "my_players.py").write_text(MODULE, encoding="utf-8")
    (tmp_path / "broken_players.py").write_text("\n1 / 0", encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setitem(AGENTS, "tunable", ("baselines.simple", "Tunable"))
    monkeypatch.setattr("bigtwo_agents.baselines.simple.Tunable", Tunable, raising=False)
    yield
    sys.modules.pop("my_players", None)


@pytest.mark.parametrize("module", ["my_players", "./my_players.py"])
@pytest.mark.parametrize("name", ["function", "Chooser", "Batched", "Plain", "instance"])
def test_python_agents_of_every_shape_play(own_code, module, name):
    agent, view = load(f"py:{module}:{name}"), (game := Game(seed=1)).view(game.turn)
    assert agent.choose(view) == view.legal[-1]
    assert agent.name == f"py:{module}:{name}"


def test_only_agents_loaded_for_an_evaluation_are_closed_after_it(own_code):
    evaluate("greedy", "py:my_players:Chooser", deals=1)
    chooser = sys.modules["my_players"].Chooser
    assert chooser.closed == 1
    evaluate("greedy", chooser(), deals=1)
    assert chooser.closed == 1


def test_options_are_read_as_people_write_them(own_code):
    agent = load(" Tunable: Rollouts = 2,000, c=1,policy=C:/a,b ", "taiwan", seed=4)
    assert agent.given == (4, Rules.load("taiwan"), 2000, 1.0, "C:/a,b")


def test_a_name_wins_over_a_folder(own_code, tmp_path):
    (tmp_path / "greedy").mkdir()
    assert type(load("greedy")).__name__ == "Greedy"


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("gredy", "did you mean 'greedy'"),
        ("", "unknown agent"),
        ("greedy:depth=2", "takes no options"),
        ("tunable:rolouts=2", "did you mean 'rollouts'"),
        ("tunable:500", "NAME=VALUE"),
        ("tunable:rollouts=2.5", "whole number"),
        ("tunable:c=nan", "must be a number"),
        ("tunable:c=1,c=2", "twice"),
        ("runs/none", "no run or policy"),
        ("my_players.py", "write py:my_players.py:NAME"),
        ("py:my_players", "py:MODULE:NAME"),
        ("py:nobodys_players:f", "No module named"),
        ("py:broken_players:f", "ZeroDivisionError.*line 2"),
        ("py:my_players:funtion", "did you mean 'function'"),
        ("py:my_players:number", "3 is not an agent"),
        ("py:my_players:Idle", "must define"),
        ("cmd:", "needs a command"),
        ("cmd:./no-such-bot", "no executable"),
        ("cmd:bot 'open", "quotation"),
        (None, "not an agent"),
    ],
)
def test_a_bad_spec_is_refused_with_its_cause(own_code, spec, cause):
    with pytest.raises(BigTwoError, match=cause):
        load(spec)


def test_specs_that_run_code_are_told_however_they_are_spelled():
    assert all(map(runs_code, ["py:a:b", "cmd:a", " CMD : a", "Py:a:b"]))
    assert not any(map(runs_code, ["smart", "ucb:c=1", "./py:a:b", "py"]))


def test_a_failing_function_shows_the_position():
    view = Game(hands=["3D 4C", "5D", "6D", "7D"]).view(0)
    with pytest.raises(IllegalPlay, match=r'may not pass\nposition: .*"hand": "3D 4C"'):
        load(lambda view: "pass").choose(view)
    with pytest.raises(AgentError, match=r'IndexError.*test_specs.py, line \d+\)\nposition: .*"hand": "3D 4C"'):
        load(lambda view: view.legal[9]).choose(view)


def test_evaluating_baselines_imports_no_torch():
    code = (
        "import sys, bigtwo_agents; bigtwo_agents.evaluate('greedy', 'random', deals=2); print('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


@pytest.mark.skipif(sys.platform != "win32", reason="elsewhere a backslash quotes the next character")
def test_a_command_keeps_its_backslashes_on_windows():
    words = command_words(r"""python C:\bots\a.py '\\server\b c' "d e\" #1""")
    assert words == ["python", r"C:\bots\a.py", r"\\server\b c", "d e\\", "#1"]
