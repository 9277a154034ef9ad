import numpy as np
import pandas as pd
import pytest

from bigtwo_agents import Agent, evaluate, studies
from bigtwo_env import BigTwoError

ONE_CARD = {"hand_size": 1}  # The leader goes out at once, and scores 3.
BOMBS = {"bombs": {"bombs": True}}


class Shy(Agent):
    """Passes whenever it may."""

    def act(self, views):
        actions, offsets = views.legal()
        return actions[offsets[:-1]]


def covers(frame, row, column, value):
    return abs(frame["mean"].loc[row, column] - value) <= 1.5 * frame["ci95"].loc[row, column]


@pytest.mark.parametrize("rules", ["standard", "taiwan", {"players": 3, "scoring": "places"}])
def test_the_same_rules_change_nothing_even_for_a_random_agent(rules):
    changes = studies.rule_changes({"same": {}}, "random", rules, deals=50)
    assert (changes["mean"] == 0).all(axis=None)
    assert changes["ci95"].to_numpy() == pytest.approx(0.085, abs=0.001)  # What 50 deals cannot rule out.


def test_rules_that_cannot_bear_on_play_change_nothing():
    # Under the standard orders, a straight or a flush with the 2 of spades is the highest already.
    idle = {"supreme": {"supreme_two": True}, "scoring": {"scoring": "pagat"}}
    assert (studies.rule_changes(idle, "smart", deals=200)["mean"] == 0).all(axis=None)
    assert (studies.rule_changes({"v2": {"straights": "v2"}}, "smart", {"hand_size": 4}, 100)["mean"] == 0).all(
        axis=None
    )


def test_an_agent_of_singles_is_offered_other_plays_but_plays_the_same():
    changes = studies.rule_changes({"no triples": {"triples": False}}, "greedy", deals=200)["mean"].iloc[0]
    assert changes["legal"] > 0.2
    assert changes["played"] == changes["winner"] == 0


def test_a_winner_changes_only_where_play_does_and_play_only_where_a_choice_does():
    changes = studies.rule_changes({"v5": {"straights": "v5"}, **BOMBS}, "random", deals=300)["mean"]
    assert ((changes["winner"] > 0) & (changes["winner"] < changes["played"]) & (changes["legal"] < 1)).all()
    bombs = studies.rule_changes(BOMBS, "greedy", deals=300)["mean"].iloc[0]
    assert 0 < bombs["played"] <= bombs["legal"]


def test_a_free_opening_is_a_new_choice_in_every_deal():
    changes = studies.rule_changes({"free": {"opening": "free"}}, "greedy", deals=30)
    assert changes["mean"].iloc[0].to_dict() == {"legal": 1, "played": 0, "winner": 0}


def test_open_passes_give_an_agent_that_never_holds_back_more_turns_and_nothing_else():
    variants = {"open": {"pass_locks": False}}
    assert (studies.rule_changes(variants, "greedy", deals=100)["mean"] == 0).all(axis=None)
    effects = studies.rule_effects(variants, "greedy", deals=100)["mean"]["open"]
    assert effects["turns"] > 0
    assert (effects.drop("turns") == 0).all()


def test_effects_count_what_only_a_variant_allows():
    effects = studies.rule_effects({"open": {"pass_locks": False}, **BOMBS}, "random", deals=200)["mean"]
    assert (effects.loc["plays after passing"] > 0).tolist() == [False, True, False]
    assert (effects.loc["bombs on smaller plays"] > 0).tolist() == [False, False, True]


def test_effects_on_a_deal_of_one_card():
    effects = studies.rule_effects(BOMBS, "greedy", ONE_CARD, deals=10)["mean"]["before"]
    assert effects[["turns", "tricks", "passes by choice", "winner's score"]].tolist() == [1, 1, 0, 3]
    assert np.isnan(effects["bomb holder's score"])


def test_transfer_agrees_with_the_arena():
    travel = studies.transfer(["standard", "taiwan"], "greedy", deals=10, seed=3)
    home = evaluate("ppo-v1", "greedy", "taiwan", deals=10, seed=3)
    assert travel.loc[("score", "taiwan")][:, "taiwan"].tolist() == pytest.approx([home.mean, home.ci95])
    scores, gaps = travel["mean", "taiwan"]["score"], travel["mean", "taiwan"]["gap"]
    assert gaps.tolist() == pytest.approx([(scores["standard"] - home.mean) / home.scores.std(), 0])


def test_a_card_is_worth_what_the_odds_say():
    # With one card each, the lowest wins: the 3 of diamonds always, and the 2 of spades never.
    worth = studies.card_worth("greedy", ONE_CARD, deals=2000)
    assert covers(worth, ("3", "D"), "score", 3 * 52 / 51)
    assert covers(worth, ("2", "S"), "wins", -13 / 51)


def test_a_two_is_worth_more_than_a_four():
    worth = studies.card_worth("greedy", deals=500).xs("any", level="suit")
    assert worth["mean"].loc["2", "score"] > worth["ci95"].loc["2", "score"] > 0 > worth["mean"].loc["4", "score"]


def test_the_lead_wins_a_deal_of_one_card():
    worth = studies.lead_worth("greedy", ONE_CARD, deals=20)
    assert worth["mean"].to_numpy().tolist() == [[3, 1], [-1, 0], [-1, 0], [-1, 0]] * 2
    assert worth["ci95"].isna().all(axis=None)


def test_a_given_lead_may_be_any_play_from_any_seat():
    openings = []

    def lowest(view):
        if not view.history:
            openings.append((view.seat, {play.cards[0] for play in view.legal} == set(view.hand)))
        return view.legal[0]

    studies.lead_worth(lowest, {"players": 3}, deals=2)
    assert [seat for seat, free in openings if free] == [0, 0, 1, 1, 2, 2]


def test_a_given_lead_is_the_engines_own_and_takes_the_spare_card():
    openings = set()

    def lowest(view):
        if not view.history:
            openings.add((view.seat, view.leader, len(view.hand)))
        return view.legal[0]

    studies.lead_worth(lowest, {"players": 3}, deals=2)
    assert {opening for opening in openings if opening[1] is not None} == {(seat, seat, 18) for seat in range(3)}


@pytest.mark.parametrize(("agent", "rate"), [("greedy", 0), (Shy(), 1)])
def test_pass_rates_of_agents_that_never_and_always_pass(agent, rate):
    rates = studies.pass_rates(agent, deals=30)["mean"]
    assert (rates["passes"] == rate).all()
    chances = rates["chances"].groupby("by").sum()
    assert chances[["to beat", "cards held", "shortest other hand"]].tolist() == pytest.approx([chances["all"]] * 3)
    assert chances["lowest single"] == pytest.approx(rates["chances"]["to beat", "single"])


def test_pass_rates_without_a_chance_to_pass():
    assert studies.pass_rates("greedy", ONE_CARD, deals=5)["mean", "chances"].tolist() == [0]


def test_being_made_to_answer_turns_a_shy_agent_into_the_greedy_one():
    assert (studies.pass_worth("greedy", deals=20)["mean"] == 0).all(axis=None)
    greedy = evaluate("greedy", Shy(), "taiwan-online", deals=20)
    made = studies.pass_worth(Shy(), "taiwan-online", deals=20).loc["its lowest answer"]
    assert made.tolist() == pytest.approx([greedy.mean, greedy.ci95])


def test_the_deal_decides_all_among_copies_of_one_steady_agent():
    shares = studies.luck_shares(["greedy"], deals=400)
    assert shares["mean"].loc["whole deal", "share"] == pytest.approx(1)
    assert 0.1 < shares["mean"].loc["own hand", "share"] < 0.9
    assert covers(shares, "players", "share", 0)


def test_players_and_their_own_luck_take_a_share():
    shares = studies.luck_shares(["smart", "random"], deals=500)
    assert (shares["mean"] - shares["ci95"]).loc[["players", "the rest"], "share"].min() > 0


def test_games_needed_follow_from_the_variance():
    # Scores of 3, -1, -1 and -1 have a variance of 3, and cancel in every duplicate deal.
    games = studies.games_needed("greedy", "random", ONE_CARD, deals=10, gaps=[1, 0.5])["mean"]
    assert games["fresh"].tolist() == pytest.approx([3 * 2.8**2, 12 * 2.8**2], rel=0.01)
    assert games["duplicate"].tolist() == [0, 0]


def test_the_seed_fixes_a_study():
    first, again, other = (studies.luck_shares(["random", "greedy"], deals=20, seed=seed) for seed in (1, 1, 2))
    pd.testing.assert_frame_equal(first, again)
    assert not first.equals(other)


@pytest.mark.parametrize(
    ("study", "arguments", "message"),
    [
        (studies.rule_changes, {"variants": {"bombs": True}}, "variants must map"),
        (studies.rule_changes, {"variants": {"typo": {"bomb": True}}}, "did you mean 'bombs'"),
        (studies.rule_changes, {"variants": {"three": {"players": 3}}}, "cannot change players"),
        (studies.rule_effects, {"variants": {"before": {}}}, "cannot be named"),
        (studies.transfer, {"presets": "taiwan"}, "must be a list"),
        (studies.transfer, {"presets": ["tawian"]}, "did you mean 'taiwan'"),
        (studies.card_worth, {"deals": 1}, "deals must be"),
        (studies.lead_worth, {"seed": None}, "seed must be"),
        (studies.pass_rates, {"agent": "smrt"}, "unknown agent"),
        (studies.luck_shares, {"field": "smart"}, "must be a list"),
        (studies.games_needed, {"agent": "smart", "gaps": [0]}, "above 0"),
    ],
)
def test_bad_arguments_are_explained(study, arguments, message):
    with pytest.raises(BigTwoError, match=message):
        study(**arguments)
