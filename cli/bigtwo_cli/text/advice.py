"""Advice in words, for the table and for `bigtwo advise`."""

from bigtwo_agents import Advice

ADVICE_KEY = "each percentage is how much it prefers the play. It is not a chance of winning."


def advice_notes(advice: Advice) -> str:
    score = "" if advice.score is None else f"  expects {advice.score:+.1f}"
    return score + f"  ({'; '.join(advice.reasons)})" * bool(advice.reasons)
