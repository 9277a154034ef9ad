"""When an agent passes although it could answer, and whether that pays."""

import numpy as np
import pandas as pd

from bigtwo_agents.agent import Agent, ask
from bigtwo_agents.arena.evaluation import evaluate
from bigtwo_agents.loading import Spec, loaded
from bigtwo_agents.studies.deals import deal, read_deals, refuse_models
from bigtwo_agents.studies.estimates import ratio, table
from bigtwo_agents.studies.turns import count_by_deal, play_and_log
from bigtwo_env import Rules, Views
from bigtwo_env.engine.tables import KINDS, PASS, SINGLE
from bigtwo_env.notation import RANKS
from bigtwo_env.rules import RulesLike
from bigtwo_env.rules.playbook import playbook


def pass_rates(agent: Spec = "ppo", rules: RulesLike = "standard", deals: int = 1000, seed: int = 0) -> pd.DataFrame:
    """The turns per deal on which a seat could answer or pass (`chances`), and the share that it passed (`passes`).

    The rows give `all` such turns, and group them by the kind of play `to beat`, the `cards held`, the `shortest other
    hand`, the rank of the `lowest single` that would answer, and how many of that rank it holds (`lowest single is`).
    """
    dealt = deal(rules, deals, seed)
    with loaded([agent], dealt.rules, seed) as (player,):
        turns = play_and_log(dealt, player)[1].query("may_pass")
    passed, rows = turns["action"] == PASS, {}
    for by, situations in _situations(turns, dealt.rules).items():
        for situation in situations.remove_unused_categories().categories:
            chances, passes = (
                count_by_deal(turns, which & (situations == situation), len(dealt)) for which in (True, passed)
            )
            rows[by, situation] = {"chances": chances, "passes": ratio(passes, chances)}
    if not rows:
        rows["all", "all"] = {"chances": np.zeros(len(dealt)), "passes": np.full(len(dealt), np.nan)}
    return table(rows, "by", "situation")


def pass_worth(agent: Spec = "ppo", rules: RulesLike = "standard", deals: int = 1000, seed: int = 0) -> pd.DataFrame:
    """The change in one seat's `score`, on duplicate deals, when it is made to answer where it would pass.

    In the row `its lowest answer` it is always forced, and in `its only answer` only when it has exactly one.
    """
    refuse_models(agent)
    rules, deals = Rules.load(rules), read_deals(deals)
    with loaded([agent], rules, seed) as (player,):
        free = evaluate(player, player, rules, deals, seed).scores
        made = {
            "its only answer": evaluate(_Eager(player, only=True), player, rules, deals, seed).scores,
            "its lowest answer": evaluate(_Eager(player, only=False), player, rules, deals, seed).scores,
        }
    return table({name: {"score": (scores - free).mean(axis=1)} for name, scores in made.items()}, "made to play")


class _Eager(Agent):
    """Makes the lowest answer where an agent would pass; with `only`, just where there is no other answer."""

    def __init__(self, agent: Agent, only: bool) -> None:
        self._agent, self._only = agent, only
        self.name, self.thread_safe, self.batch_size = agent.name, agent.thread_safe, agent.batch_size

    def act(self, views: Views) -> np.ndarray:
        chosen, (legal, offsets) = ask(self._agent, views), views.legal()
        answers = np.diff(offsets) - 1
        overruled = (chosen == PASS) & (answers == 1 if self._only else answers >= 1)
        return np.where(overruled, legal[offsets[:-1] + overruled], chosen)


def _situations(turns: pd.DataFrame, rules: Rules) -> dict[str, pd.Categorical]:
    tables, hands = playbook(rules).tables, turns["hand"].to_numpy()
    single, rank = tables["kind"][turns["lowest"]] == SINGLE, tables["rank"][turns["lowest"]].astype(np.int64)
    of_rank = np.bitwise_count((hands >> (4 * rank)) & 15).astype(np.int64)
    return {
        "all": pd.Categorical.from_codes(np.zeros(len(turns), np.int8), ["all"]),
        "to beat": pd.Categorical.from_codes(tables["kind"][turns["to_beat"]], KINDS),
        "cards held": pd.Categorical(np.bitwise_count(hands)),
        "shortest other hand": pd.Categorical(turns["shortest"]),
        "lowest single": pd.Categorical.from_codes(np.where(single, rank, -1), list(RANKS)),
        "lowest single is": pd.Categorical.from_codes(
            np.where(single, of_rank - 1, -1), ["alone", "one of two", "one of three", "one of four"]
        ),
    }
