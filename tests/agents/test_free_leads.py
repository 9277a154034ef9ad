"""Agents, bots, advice and the Gymnasium environments in deals with a given leader."""

import io
import json
from random import Random

import gymnasium
import pytest

from bigtwo_agents import advise, load, transitions
from bigtwo_agents.external.protocol import requests
from bigtwo_agents.external.server import serve
from bigtwo_env import BigTwoError, Game, Rules, Views
from random_tables import play_on

ID = "bigtwo_agents:BigTwo-v0"
HAND = "4C 5D 5H 7S 8D 9C TD JH QS KD KH AC 2S"


def reply_to(request, agent):
    sink = io.BytesIO()
    serve(lambda rules: agent, Rules(), 0, io.BytesIO(json.dumps(request).encode()), sink)
    return json.loads(sink.getvalue())["play"]


@pytest.mark.parametrize("spec", ["smart", "planner", "ucb:rollouts=20", "ismcts:rollouts=20", "champion:samples=6"])
def test_agents_play_a_deal_whose_leader_lacks_the_opening_card(spec):
    game = Game("charlesworth", seed=1, leader=(Game(seed=1).turn + 1) % 4)
    agent = load(spec, game.rules)
    while not game.over:
        game.play(agent.choose(game.view(game.turn)))
    assert "3D" not in game.record()["plays"][0]


@pytest.mark.parametrize("rules", ["standard", {"players": 3}], ids=str)
def test_requests_carry_the_leader_and_our_bot_honours_it(rules):
    game, smart = Game(rules, seed=1, leader=(Game(rules, seed=1).turn + 1) % 3), load("smart")
    while not game.over:
        view = game.view(game.turn)
        request = json.loads(next(requests(Views.of([view], [0]))))
        assert request["leader"] == view.leader
        play = reply_to(request, smart)
        assert play == str(smart.choose(view))
        game.play(play)
    with pytest.raises(BigTwoError, match="turn 1: the leader is seat"):
        reply_to(request | {"leader": (view.leader + 1) % 3}, smart)


@pytest.mark.parametrize("history", ["", "6D; pass", "6D 6C 7D 7C pass"])
def test_advice_after_a_free_lead(history):
    assert len(advise(HAND, history, agent="greedy", free_lead=True)) > 1
    with pytest.raises(BigTwoError, match="turn 1"):
        advise(HAND, history, agent="greedy")
    with pytest.raises(BigTwoError, match="True or False"):
        advise(HAND, history, agent="greedy", free_lead="no")


def test_transitions_begin_with_the_leader():
    games = [play_on(Game(seed=1, leader=leader), Random(0)) for leader in (None, 0, 3)]
    found = transitions(game.record() for game in games)
    firsts = [found.views[found.record.tolist().index(number)] for number in range(3)]
    assert firsts[1:] == [Game(seed=1, leader=seat).view(seat) for seat in (0, 3)]
    assert firsts[0].leader is None


def test_gymnasium_takes_a_leader():
    env = gymnasium.make(ID, rules={"players": 3}).unwrapped
    env.reset(seed=2, options={"leader": 1, "seat": 1})
    assert env.game.record() == Game({"players": 3}, 2, leader=1).record()
    with pytest.raises(BigTwoError, match="leader must be"):
        env.reset(options={"leader": 3})
    assert env.game.view(0).leader == 1


@pytest.mark.parametrize("leader", [1, [1, 1]])
def test_the_vector_environment_takes_leaders(leader):
    envs = gymnasium.make_vec(ID, num_envs=2, rules={"players": 3})
    observations, _ = envs.reset(seed=[5, 6], options={"leader": leader, "seat": 1})
    expected = [Game({"players": 3}, seed, leader=1).view(1).observation().tolist() for seed in (5, 6)]
    assert observations.tolist() == expected
