"""An agent as a function. Try it: bigtwo eval py:examples/function_bot.py:choose --against greedy"""

from bigtwo_env import Play, View


def choose(view: View) -> Play:
    """Sheds as many cards as it can, as low as it can, but saves its 2s while every hand is long."""
    thrifty = [play for play in view.legal if not any(card[0] == "2" for card in play.cards)]
    plays = thrifty if thrifty and min(view.counts) > 5 else view.legal
    return max(plays, key=lambda play: len(play.cards))
