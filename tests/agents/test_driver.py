"""Wherever agents are asked for plays, their answers are checked and their wishes are honoured."""

import sys
import threading
import time

import gymnasium
import numpy as np
import pytest

from bigtwo_agents import Agent, AgentError, MaskedAgent, advise, evaluate, load, studies, tournament
from bigtwo_env import BigTwoError, Game, IllegalPlay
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
        (lambda views: views[0].action_of("3D 4C"), AgentError, "failed: 3D 4C is not a play"),
    ],
)
def test_an_agent_that_fails_is_named(play, answer, error, cause):
    with pytest.raises(error, match=f"pponent {cause}"):
        play(answer)


class Answering(Agent):
    def __init__(self, answer):
        self.answer = answer

    def act(self, views):
        return self.answer


@pytest.mark.parametrize("answer", [[-1], [0], [2], [10**9], [1.0], [1, 1], [], None, "3D"], ids=repr)
def test_a_wrong_answer_about_one_position_is_the_agents_error(answer):
    with pytest.raises(AgentError, match=r"^Answering "):
        Answering(answer).choose(Game(hands=["3D", "4D", "5D", "6D"]).view(0))
    with pytest.raises(AgentError, match=r"^Answering "):
        advise("3D", rules={"hand_size": 1}, agent=Answering(answer))


@pytest.mark.parametrize("wrong", [lambda masks: masks.argmin(axis=1), lambda masks: [0.5]])
def test_a_masked_agents_illegal_choice_keeps_the_finished_deals(wrong):
    calls, enough = [], None

    def policy(_, masks):
        calls.append(len(masks))
        return wrong(masks) if enough and len(calls) > enough else masks.argmax(axis=1)

    whole = evaluate(MaskedAgent(policy, "cards"), "greedy", deals=256)
    enough = 2 * len(calls)
    with pytest.raises(AgentError) as caught:
        evaluate(MaskedAgent(policy, "cards"), "greedy", deals=300)
    assert isinstance(caught.value, IllegalPlay)
    assert np.array_equal(caught.value.result.scores, whole.scores)


class Low(Agent):
    def act(self, views):
        actions, offsets = views.legal()
        return actions[offsets[:-1]]


class High(Low):
    def act(self, views):
        actions, offsets = views.legal()
        return actions[offsets[1:] - 1]


def test_agents_without_names_are_named_for_their_classes_and_numbered():
    high, low = High(), Low()
    table = tournament([high, Low, low, lambda view: view.legal[0], lambda view: view.legal[-1]], deals=3)
    scores = table.to_frame()["Low"]
    assert set(scores.index) == {"High", "Low", "Low #2", "<lambda>", "<lambda> #2"}
    assert scores["High"] == scores["<lambda> #2"] > scores["Low #2"] == scores["<lambda>"] == 0
    assert (high.name, low.name) == ("High", "Low")
    with pytest.raises(BigTwoError, match="entered twice"):
        tournament([high, high])


def test_an_escape_in_a_name_stays_text_in_errors_and_results():
    broken, working = Answering([-1]), Low()
    broken.name = working.name = "a\x1b[2J"
    with pytest.raises(AgentError) as caught:
        evaluate(broken, deals=1)
    for shown in (caught.value, working, evaluate(working, deals=1), tournament([working, "greedy"], deals=1)):
        assert "a\\x1b[2J" in str(shown) and "\x1b" not in str(shown)


def test_an_agents_odd_settings_are_read_or_refused():
    agent = Low()
    agent.name = None
    assert evaluate(agent, deals=1).agent == "Low"
    agent.batch_size = 2.5
    with pytest.raises(BigTwoError, match="batch_size of Low must be a whole number"):
        evaluate(agent, deals=1)
