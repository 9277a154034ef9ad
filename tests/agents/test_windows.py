"""What we assume of Windows, checked with stand-ins."""

import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from bigtwo_agents import Agent, AgentError, evaluate, load
from bigtwo_env import Batch
from bigtwo_env.support.threads import side_by_side

NEW_GROUP = 0x200


@pytest.fixture
def started(monkeypatch):
    """The commands and options with which a bot's programs would be started. A silent one runs in their place."""
    calls, popen, views = [], subprocess.Popen, Batch(size=1).views()
    views.legal()

    def start(command, **options):
        calls.append((command, options))
        return popen([sys.executable, "-S", "-c", "import sys; sys.stdin.read()"], **options | {"creationflags": 0})

    def ask(spec):
        with monkeypatch.context() as windows, pytest.raises(AgentError, match="no reply"):
            windows.setattr(sys, "platform", "win32")
            windows.setattr(subprocess, "CREATE_NEW_PROCESS_GROUP", NEW_GROUP, raising=False)
            windows.setattr(subprocess, "Popen", start)
            windows.setattr(subprocess, "run", lambda command, **options: calls.append((command, options)))
            windows.setattr(shutil, "which", lambda name: str(Path("venv/Scripts", f"{name}.exe").absolute()))
            load(spec, timeout=0.1).act(views)
        return calls

    return ask


def test_a_bot_is_the_program_that_the_path_names_and_keeps_its_backslashes(started):
    command, _ = started(r"""cmd:python C:\bots\a.py '\\server\b c' "d e\" #1""")[0]
    assert command == [str(Path("venv/Scripts/python.exe").absolute()), r"C:\bots\a.py", r"\\server\b c", "d e\\", "#1"]


def test_a_bot_has_its_own_process_group_and_is_killed_with_its_children(started):
    (_, options), (killer, _) = started("cmd:python bot.py")
    assert options["creationflags"] == NEW_GROUP
    assert killer[:4] == ["taskkill", "/F", "/T", "/PID"]


class Slow(Agent):
    thread_safe = True

    def act(self, views):
        time.sleep(0.005)
        actions, offsets = views.legal()
        return actions[offsets[1:] - 1]


def test_the_main_thread_never_waits_for_work_without_a_time_limit(monkeypatch):
    """There, Ctrl-C cannot end such a wait. Waiting for a new thread to start takes no time."""
    limits, wait = [], threading.Condition.wait

    def noting(condition, timeout=None):
        starting = sys._getframe(2).f_code is threading.Thread.start.__code__  # noqa: SLF001
        if threading.current_thread() is threading.main_thread() and not starting:
            limits.append(timeout)
        return wait(condition, timeout)

    monkeypatch.setattr(threading.Condition, "wait", noting)
    evaluate(Slow(), "greedy", deals=2, workers=2)
    side_by_side(time.sleep, [0, 0.2])
    assert limits and all(limit is not None and limit <= 1 for limit in limits)
