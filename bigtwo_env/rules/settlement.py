"""Between a deal's scores and its penalties, for score sheets and records that have only one of the two."""

from collections.abc import Sequence

from bigtwo_env.rules.options import RuleOptions


def penalties_of(rules: RuleOptions, scores: Sequence[int]) -> tuple[int, ...]:
    if rules.settlement == "pairwise":
        return tuple((max(scores) - score) // rules.players for score in scores)
    return tuple(max(-score, 0) for score in scores)


def scores_of(rules: RuleOptions, penalties: Sequence[int]) -> tuple[int, ...]:
    if rules.settlement == "pairwise":
        return tuple(sum(penalties) - rules.players * penalty for penalty in penalties)
    return tuple(-penalty or sum(penalties) for penalty in penalties)
