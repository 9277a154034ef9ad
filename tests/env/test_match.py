from itertools import pairwise
from random import Random

import pytest

from bigtwo_env import BigTwoError, Game, Match
from oracle import Table
from random_tables import play_on


def played(match, rng):
    """Each deal as it ends, with the totals then."""
    while True:
        yield play_on(match.game, rng), match.totals
        if match.over:
            return
        assert match.winners == ()
        match.next_deal()


@pytest.mark.parametrize("house", [{}, {"settlement": "pairwise"}, {"players": 3, "twos_double": True}], ids=str)
@pytest.mark.parametrize("seed", range(3))
def test_penalties_rise_until_one_seat_reaches_the_target_and_the_lowest_wins(house, seed):
    options = {"scoring": "pagat"} | house
    match, table = Match(options, seed, target=101, tally="penalties"), Table(**options)
    games, sheet = zip(*played(match, Random(seed)), strict=True)
    for game, (before, after) in zip(games, pairwise([[0] * table.players, *sheet]), strict=True):
        owed = [table.penalty(game.view(seat).hand, None) for seat in range(table.players)]
        assert [now - then for then, now in zip(before, after, strict=True)] == owed
    assert max(sheet[-2]) < 101 <= max(sheet[-1])
    assert [match.totals[seat] for seat in match.winners] == [min(sheet[-1])] * sheet[-1].count(min(sheet[-1]))


def test_each_deal_has_the_next_seed_and_the_last_winner_leads_it():
    match, leader, totals = Match({"players": 3}, 5, deals=4, winner_leads=True), None, [0, 0, 0]
    for seed, (game, _) in enumerate(played(match, Random(0)), 5):
        dealt = Game({"players": 3}, seed, leader=leader).record()
        assert (game.record()["hands"], game.view(0).leader) == (dealt["hands"], leader)
        leader = game.view(0).counts.index(0)
        totals = [total + score for total, score in zip(totals, game.scores, strict=True)]
    assert (match.number, match.totals, match.winners) == (4, tuple(totals), (totals.index(max(totals)),))
    with pytest.raises(BigTwoError, match="the match is over"):
        match.next_deal()


@pytest.mark.parametrize(("tally", "totals"), [("scores", (0, 0)), ("penalties", (2, 2))])
def test_a_restored_match_may_end_in_a_tie_and_be_undone(tally, totals):
    match = Match({"players": 2}, deals=2, tally=tally)
    match.restore([[-2, 2]], Game(match.rules, hands=["3D", "4C 5H"]))
    before = match.game.copy()
    match.game.play("3D")
    assert (match.over, match.totals, match.winners) == (True, totals, (0, 1))
    match.game = before
    assert (match.over, match.totals[0]) == (False, 2 if tally == "penalties" else -2)
    with pytest.raises(BigTwoError, match="deal 2 is not over"):
        match.next_deal()


@pytest.mark.parametrize(
    ("terms", "cause"),
    [
        ({"target": 0}, "target must be"),
        ({"deals": 2.5}, "deals must be"),
        ({"tally": "penalty"}, "did you mean 'penalties'"),
        ({"winner_leads": "no"}, "True or False"),
        ({"rules": {"scoring": "places"}, "tally": "penalties"}, "has no penalties"),
    ],
)
def test_impossible_terms_are_refused(terms, cause):
    with pytest.raises(BigTwoError, match=cause):
        Match(**terms)
