"""Turns a rule set into the tables that kernels read."""

import numpy as np

from bigtwo_env.compiling.jit import Struct
from bigtwo_env.engine.bits import TWO
from bigtwo_env.engine.tables import (
    DRAGON,
    KINDS,
    LAST_CARDS,
    NO_PLAY,
    OPENINGS,
    PASS,
    SCORINGS,
    STRAIGHT,
    TABLES,
    index_plays,
)
from bigtwo_env.notation import RANKS
from bigtwo_env.rules.options import RuleOptions
from bigtwo_env.rules.penalties import OWN_STEPS
from bigtwo_env.rules.ranking import BOMBS, ranked_plays, run_ranks
from bigtwo_env.rules.straights import runs_of, spelled_in_order


def tabulate(rules: RuleOptions, opening_card: int) -> Struct:
    tables = np.zeros(1, TABLES)[0]
    _enter_options(tables, rules, opening_card)
    _enter_penalties(tables, rules)
    _enter_plays(tables, rules)
    _enter_bombs(tables, rules)
    _enter_ends_of_answers(tables, rules)
    _enter_grades(tables)
    index_plays(tables)
    return tables


def _enter_options(tables: Struct, rules: RuleOptions, opening_card: int) -> None:
    tables["players"], tables["hand_size"], tables["pass_locks"] = rules.players, rules.hand_size, rules.pass_locks
    tables["spare_card"] = rules.spare_card and (rules.players, rules.hand_size) == (3, 17)
    tables["opening"], tables["opening_card"] = OPENINGS.index(rules.opening), opening_card
    tables["last_card"] = LAST_CARDS.index(rules.last_card)
    tables["scoring"], tables["pairwise"] = SCORINGS.index(rules.scoring), rules.settlement == "pairwise"
    tables["twos_double"] = rules.twos_double or rules.scoring == "taiwan"
    runs = (1 << (4 * run_ranks(rules))).sum(axis=1)
    tables["runs"][: len(runs)], tables["n_runs"] = runs, len(runs)
    tables["run_starts"] = sum(1 << (4 * RANKS.index(spelled_in_order(run)[0])) for run in runs_of(rules.straights))


def _enter_penalties(tables: Struct, rules: RuleOptions) -> None:
    left = np.arange(len(tables["penalties"]))
    rates = np.ones_like(left)
    for cards, rate in (rules.penalty_steps or OWN_STEPS.get(rules.scoring, {})).items():
        rates[cards:] = rate
    tables["penalties"] = left > 0 if rules.scoring == "win" else left * rates


def _enter_plays(tables: Struct, rules: RuleOptions) -> None:
    end = 1
    for kind, (cards, strength, deciding_card) in ranked_plays(rules):
        start, end = end, end + len(cards)
        tables["kind_start"][kind], tables["kind_end"][kind] = start, end
        tables["cards"][start:end] = (1 << cards).sum(axis=1)
        tables["kind"][start:end], tables["size"][start:end] = kind, cards.shape[1]
        tables["rank"][start:end] = deciding_card // 4
        tables["answers"][start:end, 0] = start + np.searchsorted(strength, strength, side="right")
    tables["size_start"] = np.searchsorted(tables["size"][:end], np.arange(7))
    tables["n_actions"] = end


def _enter_bombs(tables: Struct, rules: RuleOptions) -> None:
    end = tables["n_actions"]
    starts = [
        tables["kind_start"][KINDS.index(kind)] for kind in rules.five_card_plays if rules.bombs and kind in BOMBS
    ]
    tables["first_bomb"] = min(starts, default=end)
    tables["dragon"] = end if rules.dragon else NO_PLAY
    if rules.dragon:
        tables["kind"][end], tables["size"][end], tables["rank"][end] = DRAGON, 13, TWO
        tables["kind_start"][DRAGON], tables["kind_end"][DRAGON] = end, end + 1
        tables["answers"][end, 0] = end
        tables["n_actions"] += 1


def _enter_ends_of_answers(tables: Struct, rules: RuleOptions) -> None:
    n, first_bomb = tables["n_actions"], tables["first_bomb"]
    kind, size = tables["kind"][:first_bomb], tables["size"][:first_bomb]
    ends = np.where(rules.same_kind & (kind >= STRAIGHT), tables["kind_end"][kind], tables["size_start"][size + 1])
    tables["answers"][:first_bomb, 1] = np.minimum(ends, first_bomb)
    tables["answers"][first_bomb:n, 1] = n
    tables["answers"][PASS] = 1, n


def _enter_grades(tables: Struct) -> None:
    plays = slice(PASS + 1, tables["n_actions"])
    kind, rank = tables["kind"][plays].astype(np.int64), tables["rank"][plays]
    tables["grade"][plays] = 1 << np.where(kind < STRAIGHT, rank, kind - STRAIGHT)
