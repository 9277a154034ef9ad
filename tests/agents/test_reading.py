"""Guessed hands that explain the opponents' plays, and the search that uses them."""

import json
import random

import numpy as np
import pytest

from bigtwo_agents import load
from bigtwo_agents.champion.evidence import Evidence
from bigtwo_agents.champion.guesses import Guesser
from bigtwo_agents.champion.v2 import exploiter
from bigtwo_cli.main import main
from bigtwo_env import Batch, BigTwoError, Game, Views
from bigtwo_env.deals.arrays import Deals
from random_tables import play_on, random_game


def views_of(game):
    return Views.of([game.view(game.turn)], [1])


def played_by(spec, rules, until):
    game, agent = Game(rules, seed=3), load(spec, rules)
    while sum(game.view(0).counts) > until or len(game.legal_plays()) < 2:
        game.play(agent.choose(game.view(game.turn)))
    return game


def total_likelihoods(view, model, deals):
    others = np.flatnonzero(np.arange(view.rules.players) != view.turn[0])
    each = Evidence(view, model, deals[0]).log_likelihoods(np.tile(others, len(deals)), deals[:, others].ravel())
    return each.reshape(len(deals), -1).sum(axis=1)


def test_no_guess_explains_a_known_agents_plays_much_better_than_the_real_hands():
    game = played_by("smart", "standard", until=35)
    view = views_of(game)
    deals = np.vstack([game.raw.hands, view.raw.sample_hands(200, view.seeds)[0]])
    real, *guessed = total_likelihoods(view, load("smart"), deals)
    assert real > np.quantile(guessed, 0.95)


def test_an_opponent_unlike_the_model_is_hardly_read():
    def spread(spec):
        view = views_of(played_by(spec, "standard", until=30))
        return total_likelihoods(view, load("smart"), view.raw.sample_hands(300, view.seeds)[0]).std()

    assert spread("smart") > 1.5 * spread("random")


@pytest.mark.slow
@pytest.mark.parametrize("with_belief", [False, True])
def test_with_enough_steps_the_guesses_follow_the_likelihood_whatever_the_belief(with_belief):
    policy, view = load("ppo-v1"), views_of(played_by("ppo-v1", "standard", until=47))
    even = view.raw.sample_hands(20_000, view.seeds)[0]
    weights = np.exp(total_likelihoods(view, policy, even))
    assert weights.sum() ** 2 / (weights**2).sum() > 50  # Enough of the even deals count.
    guessed = Guesser(view, policy, policy.belief if with_belief else None, 60, stream=0).deals(300)
    holds = [(deals[..., None] >> np.arange(52)) & 1 for deals in (even, guessed)]
    expected = np.average(holds[0], axis=0, weights=weights)
    assert np.abs(holds[1].mean(axis=0) - expected).max() < 0.17 < np.abs(holds[0].mean(axis=0) - expected).max()


def test_under_any_rules_each_guess_could_have_been_played_so():
    rng, checked = random.Random(11), 0
    while checked < 40:
        if (game := play_on(random_game(rng), rng, rng.randrange(25))).over:
            continue
        view, checked = views_of(game), checked + 1
        guessed = view.raw.with_hands(Guesser(view, load("greedy"), None, 2, stream=checked).deals(8)[None])
        assert (np.bitwise_count(guessed.hands) == guessed.positions["counts"]).all()
        assert (guessed.hands[:, game.turn] == view.raw.held).all()
        assert Deals.from_plays(guessed.book, guessed.as_plays()).positions.tobytes() == guessed.positions.tobytes()


@pytest.mark.parametrize("model", ["ppo-v1", "random"])
def test_a_choice_depends_on_neither_the_hidden_cards_nor_the_other_views(model):
    view = (game := played_by("smart", "standard", until=40)).view(game.turn)
    search, guessed = (
        exploiter(load(model), view.rules, 0, samples=8),
        view.sample_batch(3, seed=0).views(seeds=[5] * 3),
    )
    alone = search.act(Views.of([view], [5]))
    assert search.act(guessed).tolist() == alone.tolist() * 3
    mixed = Views.of([Batch(size=1, seed=0).view(0), view], [0, 5])
    assert search.act(mixed)[1] == alone[0]


@pytest.mark.slow
def test_exploit_finds_a_gain_against_a_weak_agent(capsys):
    assert main(["exploit", "greedy", "--deals", "12", "--samples", "8", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["against"], found["deals"]) == ("greedy", 12)
    assert found["mean"] - found["ci95"] > 2


def test_exploit_refuses_too_few_samples(capsys):
    assert main(["exploit", "greedy", "--samples", "1"]) == 2
    assert "samples must be" in capsys.readouterr().err


def test_a_budget_in_time_plays_one_round_at_least_and_all_at_most():
    views = Batch(size=4, seed=0).views()

    def scores(options):
        return [np.nan_to_num(load(f"champion:{options}").weigh_plays(view).scores).tolist() for view in views]

    assert scores("seconds=1e-9,samples=96") == scores("seconds=1e-9,samples=960") != scores("samples=96")
    assert scores("seconds=3600,samples=96") == scores("samples=96")
    with pytest.raises(BigTwoError, match="seconds must be"):
        load("champion:seconds=0")
