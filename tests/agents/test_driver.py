"""Wherever agents are asked for plays, their answers are checked and their wishes are honoured."""

import sys
import threading
import time

import gymnasium
import numpy as np
import pytest

from bigtwo_agents import Agent, AgentError, evaluate, load, studies
from bigtwo_env import IllegalPlay
from bigtwo_train import train
from tiny import tiny


class Opponent(Agent):
    """The trainer makes one for each thread, so what they note is shared."""

    name, batch_size = "opponent", 8
    answer = sizes = threads = None

    def act(self, views):
        self.threads.append(threading.get_ident())
        time.sleep(0.0002)
        self.sizes.append((len(views), len(self.threads)))
        self.threads.pop()
        return self.answer(views)


def in_the_arena():
    evaluate("greedy", Opponent, deals=8, workers=2)


def in_gymnasium():
    gymnasium.make_vec("BigTwo-v0", 64, opponents=Opponent).reset(seed=0)


def in_a_study():
    studies.card_worth(Opponent, deals=30)


def in_training():
    train(tiny(opponents=["py:the_opponent:Opponent"], steps=100, evaluations=0))


@pytest.fixture(params=[in_the_arena, in_gymnasium, in_a_study, in_training])
def play(request, monkeypatch):
    monkeypatch.setitem(sys.modules, "the_opponent", sys.modules[__name__])

    def playing(answer):
        for name, value in {"answer": staticmethod(answer), "sizes": [], "threads": []}.items():
            monkeypatch.setattr(Opponent, name, value)
        request.param()

    return playing


def test_an_agent_gets_no_more_than_its_batch_size_and_one_thread_at_a_time(play):
    play(load("greedy").act)
    sizes, threads = zip(*Opponent.sizes, strict=True)
    assert 1 < max(sizes) <= Opponent.batch_size
    assert max(threads) == 1


@pytest.mark.parametrize(
    ("answer", "error", "cause"),
    [
        (lambda views: np.full(len(views), -1), IllegalPlay, "played illegally: there is no action -1"),
        (lambda views: [], AgentError, "must return a whole number for each"),
        (lambda views: 1 / 0, AgentError, "raised ZeroDivisionError"),
    ],
)
def test_an_agent_that_fails_is_named(play, answer, error, cause):
    with pytest.raises(error, match=f"pponent {cause}"):
        play(answer)
