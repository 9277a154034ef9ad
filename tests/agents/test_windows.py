"""What Windows needs, as far as any system can show it."""

import sys
import threading
import time

from bigtwo_agents import Agent, evaluate
from bigtwo_agents.spec_text import command_words
from bigtwo_env.support.threads import side_by_side


def test_a_command_keeps_its_backslashes(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    words = command_words(r"""python C:\bots\a.py '\\server\b c' "d e\" #1""")
    assert words == ["python", r"C:\bots\a.py", r"\\server\b c", "d e\\", "#1"]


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
