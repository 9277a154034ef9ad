"""From a deal's scores back to the penalties that were settled."""

from collections.abc import Sequence

from bigtwo_env.rules.options import RuleOptions


def penalties_of(rules: RuleOptions, scores: Sequence[int]) -> tuple[int, ...]:
    if rules.settlement == "pairwise":
        return tuple((max(scores) - score) // rules.players for score in scores)
    return tuple(max(-score, 0) for score in scores)
