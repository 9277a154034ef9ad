"""The play that a person means, who may leave out the suits."""

from bigtwo_env import IllegalPlay, NotationError, View
from bigtwo_env.notation import read_ranks

_MOST_NAMED = 12


def meant_play(view: View, typed: str) -> str:
    if (ranks := read_ranks(typed)) is None:
        return typed
    plays = [str(play) for play in view.legal if sorted(card[0] for card in play.cards) == sorted(ranks)]
    if not plays:
        raise IllegalPlay(f"none of your legal plays has the ranks {' '.join(ranks)}")
    if len(plays) > 1:
        more = f", and {len(plays) - _MOST_NAMED} more" if len(plays) > _MOST_NAMED else ""
        raise NotationError(f"give the suits too, since {ranks} may be {' or '.join(plays[:_MOST_NAMED])}{more}")
    return plays[0]
