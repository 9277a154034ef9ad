"""The manual's recipe for checking an engine must pass a right one, and catch each kind of wrong one."""

import json
from random import Random

import pytest

from bigtwo_env import Rules
from oracle import DECK, Deal, Table
from test_docs import ROOT, examples


@pytest.fixture(scope="module")
def check():
    (recipe,) = [example for example in examples(ROOT / "docs/benchmark.md") if "def check(" in example]
    names = {}
    exec(recipe, names)
    return names["check"]


def logged(options, seed):
    """A deal at random, as the oracle would write it. Cards are in the order of their text, and not in ours."""
    rng = Random(seed)
    deck = rng.sample(DECK, 52)
    hands = [" ".join(deck[seat::4]) for seat in range(4)]
    deal, turns = Deal(Table(**options), hands), []
    while deal.turn is not None:
        legal = sorted(" ".join(sorted(play)) or "pass" for play in deal.legal())
        turns.append([deal.turn, legal, rng.choice(legal)])
        deal.play(turns[-1][-1])
    return json.loads(json.dumps({"hands": hands, "turns": turns, "scores": deal.scores}))


@pytest.mark.parametrize("preset", ["standard", "taiwan-online"])
def test_a_right_engine_passes(check, preset):
    for seed in range(10):
        check(logged(Rules.load(preset).options(), seed), preset)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"pass_locks": False}, r"turn \d+: our seat to move is"),
        ({"triples": False}, r"turn \d+: you lack \{"),
        ({"four_card_plays": True}, r"turn \d+: .* we refuse \{"),
        ({"straights": "no-twos"}, r"turn \d+: you lack \{"),
        ({"twos_double": True}, "our scores are"),
    ],
    ids=str,
)
def test_an_engine_with_one_wrong_rule_is_caught(check, fault, message):
    with pytest.raises(AssertionError, match=message):
        for seed in range(50):
            check(logged(fault, seed))


def test_an_engine_that_ends_a_deal_early_is_caught(check):
    deal = logged({}, 0)
    with pytest.raises(AssertionError, match="our scores are None"):
        check(deal | {"turns": deal["turns"][:-1]})
